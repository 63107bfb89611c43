"""Decides what stands where on one shelf."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from endcap.synthetic.chance import Dice
from endcap.synthetic.packs import Pack, resized
from endcap.synthetic.solids import Placement

Family = Sequence[Pack]


@dataclass(frozen=True)
class Unit:
    pack: Pack
    place: Placement
    rank: int
    """0 for a facing, 1 for the pack behind it, and so on."""


@dataclass
class Shelf:
    left: float
    right: float
    top: float
    floor: float
    pack_height: float
    units: list[Unit] = field(default_factory=list)
    gaps: list[tuple[float, float]] = field(default_factory=list)
    runs: list[tuple[float, float, Pack]] = field(default_factory=list)

    def leave_empty(self, start: float, end: float) -> None:
        joined = self.gaps and self.gaps[-1][1] == start
        self.gaps.append((self.gaps.pop()[0] if joined else start, end))


@dataclass(frozen=True)
class Upkeep:
    """How a bay is kept."""

    disorder: float
    gap_share: float
    spacing: float
    longest_run: int
    hanging: bool = False

    @classmethod
    def random(cls, dice: Dice) -> "Upkeep":
        spacing = dice.choice([0.0, 0.01, 0.03, 0.06, dice.uniform(0, 0.35)])
        gap_share = dice.choice([0, 0.05, 0.1, 0.1, 0.15, 0.25, 0.03, 0.15, 0, 0.6])
        return cls(dice.spread(0.2, 2), gap_share, spacing, dice.choice([1, 2, 3, 4, 8]), dice.chance(0.05))


def stock_shelf(
    families: Sequence[Family], span: tuple[float, float], top: float, heights: Dice, upkeep: Upkeep, dice: Dice
) -> Shelf:
    """The same families and `heights` give the same clearance."""
    left, right = span
    tallest = max(pack.height_mm for family in families for pack in family)
    tiers = heights.choice([1, 1, 1, 2, 2, 3]) if tallest < 190 and not upkeep.hanging else 1
    shelf = Shelf(left, right, top, top + tallest * tiers + heights.spread(8, 150), tallest * tiers)
    x, family = left + dice.uniform(0, 20), dice.choice(families)
    while True:
        family = dice.choice(families) if dice.chance(0.4) else family
        pack = dice.choice(family)
        pitch = pack.width_mm * (1 + upkeep.spacing) + 1
        if pack.shape == "bag" and upkeep.disorder and not upkeep.hanging:
            pitch *= dice.uniform(0.62, 1)
        if upkeep.disorder and 0.5 * pitch < right - x < pitch:  # Stores find something to fill the last space.
            pack, pitch = resized(pack, (right - x) / pitch), (right - x) * 0.999
        empty = dice.chance(upkeep.gap_share)
        count = min(1 if empty and dice.chance(0.5) else dice.randint(1, upkeep.longest_run), int((right - x) / pitch))
        if count < 1:
            if not shelf.runs or right - x > 0.9 * shelf.runs[-1][2].width_mm:
                shelf.leave_empty(x, right)
            return shelf
        end = x + count * pitch
        if empty:
            shelf.leave_empty(x, end)
            if upkeep.disorder and dice.chance(0.2):  # A stray right at the back fills no gap.
                shelf.units.append(Unit(pack, Placement(dice.uniform(x, end), shelf.floor, dice.uniform(330, 400)), 4))
        else:
            stackable = pack.shape in ("box", "can", "tub", "jar", "multipack")
            for column in range(count):
                high = max(1, tiers - dice.chance(0.2)) if stackable else 1
                shelf.units += _column(pack, x + (column + 0.5) * pitch, shelf, high, upkeep, dice)
            shelf.runs.append((x, end, pack))
        x = end


def in_sizes(families: Sequence[Family], height_mm: float, dice: Dice) -> list[Family]:
    """The families, brought to about one height, as shelf-mates are."""
    factors = [height_mm * dice.choice([1, 1, dice.uniform(0.6, 1)]) / family[0].height_mm for family in families]
    return [[resized(pack, factor) for pack in family] for family, factor in zip(families, factors, strict=True)]


def _column(pack: Pack, x: float, shelf: Shelf, high: int, upkeep: Upkeep, dice: Dice) -> Iterator[Unit]:
    mess, soft = upkeep.disorder, pack.shape == "bag"
    z = 8 + abs(dice.gauss(0, 8 * mess)) + (dice.uniform(40, 200) if dice.chance(0.07 * mess) else 0)
    floor = shelf.top + pack.height_mm + 12 if upkeep.hanging else shelf.floor
    if high == 1 and not upkeep.hanging and dice.chance(0.012 * mess):
        pack = _fallen(pack) if dice.chance(0.4) else _turned(pack)
    for rank in range(dice.choice([1, 2, 3, 4])):
        for tier in range(high):
            place = Placement(
                x + dice.gauss(0, pack.width_mm * mess * (0.04 if soft or rank else 0.01)),
                floor - tier * pack.height_mm,
                z + rank * (pack.depth_mm + 4),
                yaw=dice.gauss(0, mess * (0.25 if soft else 0.07)),
                lean=abs(dice.gauss(0, 0.2 * mess)) if soft else 0,
                roll=dice.gauss(0, mess * (0.07 if soft or upkeep.hanging else 0.005)),
            )
            if place.z < 400:
                yield Unit(pack, replace(place, yaw=math.copysign(min(abs(place.yaw), 0.9), place.yaw)), rank)


def _fallen(pack: Pack) -> Pack:
    """On its side, and small enough to stay in its own column."""
    if pack.shape not in ("box", "bag"):
        return pack
    lying = replace(pack, front=np.rot90(pack.front).copy(), width_mm=pack.height_mm, height_mm=pack.width_mm, name="")
    return resized(lying, min(1, pack.width_mm / pack.height_mm * 1.2, pack.height_mm / pack.width_mm))


def _turned(pack: Pack) -> Pack:
    return replace(pack, front=pack.back, name="")
