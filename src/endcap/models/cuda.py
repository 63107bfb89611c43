"""Runs ONNX graphs on an NVIDIA GPU, through ONNX Runtime."""

import os
import sys
from contextlib import redirect_stdout
from typing import Any, Self

from endcap.core.arrays import Array
from endcap.core.errors import EndcapError
from endcap.models.batching import Batcher

# TF32 would round products to 10 bits. Picture sizes vary too much to search for the best convolution for each.
PROVIDER: tuple[str, dict[str, str]] = "CUDAExecutionProvider", {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}


class Session:
    """Answers as a model compiled by OpenVINO does. Calls from several threads are batched."""

    def __init__(self, graph: Any) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        if PROVIDER[0] not in onnxruntime.get_available_providers():
            raise EndcapError('an NVIDIA GPU needs the gpu extra, and no other onnxruntime: pip install ".[gpu]"')
        onnxruntime.disable_telemetry_events()
        onnxruntime.set_default_logger_severity(4)
        if PROVIDER[0].startswith("CUDA"):
            with redirect_stdout(sys.stderr):  # It prints what is missing, and results may be going there.
                onnxruntime.preload_dlls()
        try:
            session = onnxruntime.InferenceSession(graph.SerializeToString(), providers=[PROVIDER], enable_fallback=0)
        except Exception as error:  # Its errors share no base class.
            raise EndcapError(f"CUDA does not start: {' '.join(str(error).split())[-300:]}") from error
        if session.get_providers()[0] != PROVIDER[0]:
            raise EndcapError("CUDA does not start; check NVIDIA's driver and CUDA's libraries")
        names = [one.name for one in session.get_inputs()]
        self._outputs = [one.name for one in session.get_outputs()]
        self._run = Batcher(lambda inputs: session.run(None, dict(zip(names, inputs, strict=True))))

    def create_infer_request(self) -> Self:
        return self

    def infer(self, inputs: list[Array]) -> dict[str, Array]:
        return dict(zip(self._outputs, self._run(inputs), strict=True))
