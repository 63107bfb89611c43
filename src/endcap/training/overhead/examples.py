"""Examples for the overhead networks: drawn, or read from a user's labelled folders."""

import cv2
import numpy as np

from endcap.core.arrays import Array
from endcap.models.overhead import HAND_CLASSES
from endcap.shoppers.depth.floor import Floor
from endcap.shoppers.depth.relief import head_view, relief
from endcap.synthetic.chance import Dice
from endcap.synthetic.overhead.people import Figure
from endcap.synthetic.overhead.profiles import profile
from endcap.synthetic.overhead.stills import Doorway, crowd, hands
from endcap.training.overhead.losses import HandExample, HeadExample, LookExample

_FIRST_SEED = 10**9
"""Tests and benchmarks draw from smaller seeds, so they meet other people and other rooms."""
_MIDDLE = 0.55


def draw_heads(shard: int, *_: object) -> list[HeadExample]:
    dice = Dice(_FIRST_SEED + shard)
    crowds = (crowd(dice, dice.choice([0.3, 0.6, 1, 1.5, 3])) for _ in range(100))
    return [head_example(each.floor, each.depth, each.heads, dice.spread(0.72, 1.3)) for each in crowds]


def draw_hands(shard: int, *_: object) -> list[HandExample]:
    dice = Dice(2 * _FIRST_SEED + shard)
    return [(crop, HAND_CLASSES.index(kind)) for _ in range(30) for crop, kind in hands(dice, 30)]


def draw_looks(shard: int, *_: object) -> list[LookExample]:
    dice = Dice(3 * _FIRST_SEED + shard)
    doorways, figures = [Doorway(dice) for _ in range(40)], [Figure.chosen(dice) for _ in range(200)]
    return [[doorway.crop(figure, dice) for doorway in dice.sample(doorways, 4)] for figure in figures]


def draw_profiles(shard: int, *_: object) -> list[LookExample]:
    dice = Dice(4 * _FIRST_SEED + shard)
    return [[profile(figure, dice) for _ in range(3)] for figure in (Figure.chosen(dice) for _ in range(300))]


def head_example(floor: Floor, depth: Array, heads: Array, zoom: float) -> HeadExample:
    """`heads` numbers each pixel's head."""
    size, middles = head_view(floor, zoom).size_wh, np.zeros(heads.shape, bool)
    for head in np.unique(heads)[1:]:
        inside = cv2.distanceTransform((heads == head).view(np.uint8), cv2.DIST_L2, 3)
        middles |= inside > (1 - _MIDDLE) * inside.max()
    truth = cv2.resize(np.dstack([heads > 0, middles]).astype(np.uint8) * 255, size)
    return np.dstack([relief(floor.heights(depth), size), truth])
