"""Runs the networks: on OpenVINO, or on CUDA where there is an NVIDIA GPU and the gpu extra."""

import hashlib
import logging
import os
import shutil
import threading
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from endcap.core.arrays import Array
from endcap.core.errors import BadFileError, EndcapError

WEIGHTS = Path(__file__).parent / "weights"
_FIRST_USE = threading.Lock()
"""OpenVINO's bindings can deadlock if two threads use them for the first time at once."""
_DEVICES = ("auto", "cpu", "cuda", "intel-gpu")
_log = logging.getLogger(__name__)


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
        settings: dict[str, object] = {"INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
        return on_device(steps.build(), settings, self.path)


def on_device(model: Any, settings: dict[str, object], onnx_file: Path | None = None) -> Any:
    """Compile for the device that ENDCAP_DEVICE names. CUDA reads the file that the model came from, if any."""
    device = os.environ.get("ENDCAP_DEVICE") or "auto"
    if device not in _DEVICES:
        raise EndcapError(f"ENDCAP_DEVICE is {device!r}; choose from {', '.join(_DEVICES)}")
    if device == "intel-gpu":
        if not any(name.startswith("GPU") for name in load_openvino().Core().available_devices):
            raise EndcapError("OpenVINO finds no Intel GPU; install Intel's OpenCL driver, or unset ENDCAP_DEVICE")
        return load_openvino().Core().compile_model(model, "GPU", settings)
    has_extra = find_spec("onnxruntime") and find_spec("onnx")
    if device == "cuda" and not has_extra:
        raise EndcapError('an NVIDIA GPU needs the gpu extra: pip install ".[gpu]"')
    if device == "cuda" or (device == "auto" and has_extra and shutil.which("nvidia-smi")):
        from endcap.models import cuda, onnx_graphs

        try:
            return cuda.Session(onnx_graphs.taking_pixels(onnx_file) if onnx_file else onnx_graphs.translated(model))
        except EndcapError as error:
            if device == "cuda":
                raise
            _warn_once(f"working on the CPU: {error}")
    return on_cpu(model, settings)


def on_cpu(model: Any, settings: dict[str, object]) -> Any:
    """OMP_NUM_THREADS, which Ray sets for each worker, caps the threads."""
    threads = os.environ.get("OMP_NUM_THREADS", "")
    sharing = {"ENABLE_CPU_PINNING": False, "INFERENCE_NUM_THREADS": int(threads) if threads.isdecimal() else 0}
    return load_openvino().Core().compile_model(model, "CPU", settings | sharing)


@cache
def _warn_once(message: str) -> None:
    _log.warning(message)


@cache
def load_openvino() -> Any:
    os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"  # It reports its use as it is imported, unless told first.
    import openvino

    return openvino
