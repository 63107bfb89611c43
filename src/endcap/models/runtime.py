"""Runs the networks on OpenVINO."""

import hashlib
import os
import threading
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

from endcap.core.arrays import Array
from endcap.core.errors import BadFileError

WEIGHTS = Path(__file__).parent / "weights"


class Network:
    """An ONNX graph that takes a batch of pictures. It is compiled on first use, and threads may share it."""

    def __init__(self, path: Path, outputs: tuple[str, ...], size_wh: tuple[int, int] | None = None) -> None:
        self.path, self._outputs, self._size_wh = path, outputs, size_wh
        self._compiled: Any = None
        self._lock, self._own = threading.Lock(), threading.local()

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.path.read_bytes()).hexdigest()[:12]

    def ready(self) -> Self:
        with self._lock:
            self._compiled = self._compiled or self._compile()
        return self

    def __call__(self, pixels: Array) -> list[Array]:
        """`pixels` is uint8, pictures x height x width x channels."""
        if not hasattr(self._own, "request"):
            self._own.request = self.ready()._compiled.create_infer_request()
        results = self._own.request.infer([pixels])
        return [results[name] for name in self._outputs]

    def _compile(self) -> Any:
        openvino = _openvino()
        core = openvino.Core()
        try:
            model = core.read_model(self.path)
            for name in self._outputs:
                model.output(name)
        except RuntimeError as error:
            raise BadFileError(self.path, "not a network written by `endcap train`") from error
        if self._size_wh:
            model.reshape([-1, model.input().partial_shape[1].get_length(), *self._size_wh[::-1]])
        steps = openvino.preprocess.PrePostProcessor(model)
        steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
        steps.input().model().set_layout(openvino.Layout("NCHW"))
        # Left alone it would use 16-bit floats on some CPUs, and a close call would depend on the machine.
        settings = {"INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY", "ENABLE_CPU_PINNING": False}
        return core.compile_model(steps.build(), "CPU", settings)


@cache
def _openvino() -> Any:
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # It reports its use as it is imported, unless told first.
    import openvino

    return openvino
