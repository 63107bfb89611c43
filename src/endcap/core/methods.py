"""The names by which users choose stages."""

from typing import Literal

Method = Literal["detector", "votes", "exemplar"]
Recogniser = Literal["patches", "votes"]
Suppression = Literal["graph", "greedy"]
GapMethod = Literal["combined", "detector", "holes", "superpixels"]
BasketMethod = Literal["reach", "pack-rmpf"]
Points = Literal["both", "box", "wrists"]
