"""The three networks that read overhead cameras, and the one that knows people again from the side."""

from functools import cache
from pathlib import Path
from typing import Literal, get_args

from endcap.models.runtime import WEIGHTS, Network

HandClass = Literal["product", "empty", "neutral", "refill"]
HAND_CLASSES: tuple[HandClass, ...] = get_args(HandClass)
OverheadNetwork = Literal["heads", "hands", "looks", "profiles"]
OUTPUTS = {name: (name,) for name in get_args(OverheadNetwork)}
"""Named apart, so that one network's file is never taken for another's."""
PROFILE_WH = (64, 192)


def shipped(name: OverheadNetwork) -> Path:
    return WEIGHTS / f"{name}.onnx"


@cache
def overhead_network(name: OverheadNetwork, own: Path | None = None) -> Network:
    """`own` is a file from `endcap train`, in place of the shipped one."""
    return Network(own or shipped(name), OUTPUTS[name])
