"""The three networks that read overhead depth cameras."""

from functools import cache
from pathlib import Path
from typing import Literal, get_args

from endcap.models.runtime import WEIGHTS, Network

HandClass = Literal["product", "empty", "neutral", "refill"]
HAND_CLASSES: tuple[HandClass, ...] = get_args(HandClass)
OverheadNetwork = Literal["heads", "hands", "looks"]
OUTPUTS: dict[OverheadNetwork, tuple[str, ...]] = {"heads": ("heads",), "hands": ("classes",), "looks": ("look",)}


def shipped(name: OverheadNetwork) -> Path:
    return WEIGHTS / f"{name}.onnx"


@cache
def overhead_network(name: OverheadNetwork, own: Path | None = None) -> Network:
    """`own` is a file from `endcap train`, in place of the shipped one."""
    return Network(own or shipped(name), OUTPUTS[name])
