"""Runs the networks on OpenVINO."""

import hashlib
import os
import threading
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

from endcap.core.arrays import Array
from endcap.core.errors import BadFileError

WEIGHTS = Path(__file__).parent / "weights"
_FIRST_USE = threading.Lock()
"""OpenVINO's bindings can deadlock if two threads use them for the first time at once."""


class Runner:
    """A graph that is compiled on first use. Threads may share it."""

    def __init__(self, compile: Callable[[], Any], outputs: tuple[str, ...]) -> None:
        self._compile, self._outputs = compile, outputs
        self._compiled: Any = None
        self._own, self._has_run = threading.local(), False

    def ready(self) -> Self:
        with _FIRST_USE:
            self._compiled = self._compiled or self._compile()
        return self

    def __call__(self, *inputs: Array) -> list[Array]:
        if not hasattr(self._own, "request"):
            self._own.request = self.ready()._compiled.create_infer_request()
        with nullcontext() if self._has_run else _FIRST_USE:
            results = self._own.request.infer(list(inputs))
            self._has_run = True
        return [results[name] for name in self._outputs]


class Network(Runner):
    """An ONNX file of Endcap's own. It takes uint8 pictures x height x width x channels."""

    def __init__(self, path: Path, outputs: tuple[str, ...], size_wh: tuple[int, int] | None = None) -> None:
        super().__init__(self._from_file, outputs)
        self.path, self._size_wh = path, size_wh

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.path.read_bytes()).hexdigest()[:12]

    def _from_file(self) -> Any:
        openvino = load_openvino()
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
def load_openvino() -> Any:
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # It reports its use as it is imported, unless told first.
    import openvino

    return openvino
