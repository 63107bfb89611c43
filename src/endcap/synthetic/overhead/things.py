"""Drawn shelves, packs, trolleys and other furniture."""

from dataclasses import dataclass, replace

import numpy as np

from endcap.core.arrays import Array
from endcap.synthetic.chance import Dice, shaded
from endcap.synthetic.overhead.casting import Paint, Solid, level_axes


@dataclass(frozen=True)
class Pack:
    half_sizes: tuple[float, float, float]
    """Deep, wide and high."""
    paint: Paint
    boxy: bool

    @classmethod
    def chosen(cls, dice: Dice) -> "Pack":
        boxy, wide = dice.chance(0.55), dice.spread(32, 100)
        sizes = dice.uniform(20, 45) if boxy else min(wide, dice.uniform(33, 55)), wide, dice.spread(45, 140)
        return cls(sizes, Paint.printed(dice, dice.colour(), dice.colour(), dice.spread(1, 4)), boxy)

    def at(self, centre: Array, heading: float) -> Solid:
        return Solid(centre, level_axes(heading, self.half_sizes), self.paint, self.boxy)

    def held(self, hand: Array, heading: float, roll: float) -> Solid:
        """In front of the palm, tipped forwards by `roll`."""
        forward, side, up = level_axes(heading, (1, 1, 1))
        axes = np.array([forward * np.cos(roll) - up * np.sin(roll), side, up * np.cos(roll) + forward * np.sin(roll)])
        centre = hand + (15 + self.half_sizes[0]) * forward - 0.3 * self.half_sizes[2] * up
        return Solid(centre, axes * np.array(self.half_sizes)[:, None], self.paint, self.boxy)


@dataclass(frozen=True)
class Shelving:
    left_xy: Array
    """The left end of its foot, as a shopper sees it."""
    heading: float
    """The way a shopper faces it."""
    width_mm: float
    boards_mm: tuple[float, ...]
    """From the top."""
    packs: tuple[tuple[Pack, ...], ...]
    """Each shelf's products, which share its width equally."""
    paint: Paint

    @classmethod
    def chosen(cls, dice: Dice, heading: float, away_mm: float, width_mm: float) -> "Shelving":
        forward, side, _ = level_axes(heading, (1, 1, 1))
        boards = tuple(np.linspace(dice.uniform(1350, 1600), dice.uniform(220, 350), dice.randint(4, 5)).round())
        packs = tuple(tuple(Pack.chosen(dice) for _ in range(round(width_mm / 400))) for _ in boards)
        return cls(
            (away_mm * forward - width_mm / 2 * side)[:2], heading, width_mm, boards, packs, Paint(dice.grey(40))
        )

    def place(self, along_mm: float, out_mm: float, height_mm: float) -> Array:
        forward, side, _ = level_axes(self.heading, (1, 1, 1))
        return np.asarray(np.append(self.left_xy, height_mm) + along_mm * side - out_mm * forward)

    def solids(self) -> list[Solid]:
        def slab(out: float, height: float, deep: float, high: float) -> Solid:
            axes = level_axes(self.heading, (deep, self.width_mm / 2, high))
            return Solid(self.place(self.width_mm / 2, out, height), axes, self.paint, True)

        top = self.boards_mm[0] + 280
        solids = [slab(-470, top / 2, 20, top / 2), slab(-225, self.boards_mm[-1] / 2, 225, self.boards_mm[-1] / 2)]
        for board, packs in zip(self.boards_mm, self.packs, strict=True):
            solids.append(slab(-225, board - 18, 225, 18))
            share = self.width_mm / len(packs)
            for number, pack in enumerate(packs):
                deep, wide, high = pack.half_sizes
                count = max(1, int(share / (2 * wide + 6)))
                rows = (0, 1, 2) if board == self.boards_mm[0] else (0,)
                solids += [
                    pack.at(self.place((number + x) * share, -10 - deep * (1 + 2.1 * row), board + high), self.heading)
                    for x in (np.arange(count) + 0.5) / count
                    for row in rows
                ]
        return solids


def open_box(centre: Array, heading: float, half_sizes: tuple[float, float, float], paint: Paint) -> list[Solid]:
    forward, side, up = axes = level_axes(heading, half_sizes)
    return [
        Solid(centre - up, axes * [[1], [1], [0.05]], paint, True),
        *(Solid(centre + sign * forward, axes * [[0.04], [1], [1]], paint, True) for sign in (-1, 1)),
        *(Solid(centre + sign * side, axes * [[1], [0.05], [1]], paint, True) for sign in (-1, 1)),
    ]


def carton(dice: Dice, centre: Array, heading: float) -> list[Solid]:
    """Brown, open, and full of one product."""
    sizes = dice.uniform(130, 180), dice.uniform(160, 230), dice.uniform(70, 130)
    pack, axes = (
        replace(Pack.chosen(dice), half_sizes=(sizes[0] / 2.4, sizes[1] / 3.5, sizes[2])),
        level_axes(heading, sizes),
    )
    goods = [pack.at(centre + (x, y, 0) @ axes, heading) for x in (-0.47, 0.47) for y in (-0.62, 0, 0.62)]
    brown = Paint(shaded((175, 135, 90), dice.uniform(0.75, 1.2)))
    return open_box(centre, heading, sizes, brown) + [solid for solid in goods if dice.chance(0.8)]


def trolley(dice: Dice, place_xy: Array, heading: float) -> list[Solid]:
    centre, sizes = np.append(place_xy, dice.uniform(680, 800)), (dice.uniform(330, 450), dice.uniform(220, 270), 220)
    wires = open_box(centre, heading, sizes, Paint.printed(dice, dice.grey(120), dice.grey(20, 90), 20))
    spots = [
        (dice.uniform(-0.7, 0.7), dice.uniform(-0.6, 0.6), dice.uniform(-0.7, 0.5)) for _ in range(dice.randint(0, 8))
    ]
    goods = [Pack.chosen(dice).at(centre + spot @ level_axes(heading, sizes), dice.uniform(0, 3)) for spot in spots]
    return [replace(wire, swallows=dice.uniform(0, 0.6)) for wire in wires] + goods


def furniture(dice: Dice, place_xy: Array, ceiling_mm: float) -> list[Solid]:
    """A cabinet, a table with things on it, a plant, or a stand with something round on top."""
    heading, paint = dice.uniform(0, np.pi), Paint.printed(dice, dice.colour(), dice.grey(), 2)
    high, kind = min(dice.uniform(400, 2200), ceiling_mm - 350), dice.random()
    wide = (dice.spread(60, 700), dice.spread(100, 1200)) if kind < 0.75 else (dice.spread(15, 120),) * 2
    solids = [Solid(np.append(place_xy, high / 2), level_axes(heading, (*wide, high / 2)), paint, True)]
    for _ in range(0 if kind < 0.4 else dice.randint(1, 9) if kind < 0.92 else 1):
        spot = np.array([dice.uniform(-1, 1), dice.uniform(-1, 1), 0]) @ level_axes(
            heading, (*np.maximum(wide, 150), 0)
        )
        sizes = [dice.spread(40, 200) for _ in range(3)]
        centre = np.append(place_xy, high + dice.uniform(-100, 60)) + spot
        solids.append(Solid(centre, level_axes(dice.uniform(0, 3), sizes), Paint(dice.colour()), dice.chance(0.5)))
    return solids
