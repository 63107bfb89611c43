"""The names by which users choose stages."""

from typing import Literal, get_args

from endcap.core.errors import EndcapError

Method = Literal["detector", "votes", "exemplar", "fcn"]
Recogniser = Literal["patches", "votes", "fcn", "parts"]
IdentifyMethod = Literal["patches", "parts"]
TrainedMethod = Literal["fcn", "parts"]
Suppression = Literal["graph", "greedy"]
GapMethod = Literal["combined", "detector", "holes", "superpixels"]
BasketMethod = Literal["reach", "pack-rmpf"]
Points = Literal["both", "box", "wrists"]


def ensure_choice(choice: str, choices: object) -> None:
    if choice not in get_args(choices):
        raise EndcapError(f"{choice!r} is not one of {', '.join(get_args(choices))}")
