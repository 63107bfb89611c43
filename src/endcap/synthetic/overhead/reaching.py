"""A drawn person at a shelf, with one arm on its way in or out."""

from dataclasses import dataclass

import numpy as np

from endcap.core.arrays import Array
from endcap.synthetic.chance import Dice
from endcap.synthetic.overhead.casting import Solid, level_axes
from endcap.synthetic.overhead.people import Figure, Pose, body
from endcap.synthetic.overhead.things import Pack, Shelving, carton

AT_REST_MM = 430
"""How far before the shelf a hand is when the reach begins."""


@dataclass(frozen=True)
class Reacher:
    figure: Figure
    shelving: Shelving
    along_mm: float
    height_mm: float
    side: int
    stands_xy: Array
    turn: float
    roll: float
    seed: int

    @classmethod
    def chosen(cls, dice: Dice, figure: Figure, shelving: Shelving, along_mm: float, height_mm: float) -> "Reacher":
        side = 1 if dice.chance(0.75) else -1
        back = (dice.uniform(500, 620) + 0.28 * max(0, 0.6 * figure.height_mm - height_mm)) * figure.scale**0.5
        stands = shelving.place(along_mm - side * dice.uniform(130, 330), back, 0)[:2]
        turn, roll = dice.gauss(0, 0.2), dice.uniform(0, 1.2)
        return cls(figure, shelving, along_mm, height_mm, side, stands, turn, roll, dice.new_seed())

    def hand(self, out_mm: float) -> Array:
        """It travels level near the shelf, and sinks to the waist farther out."""
        resting = float(np.interp(out_mm, (200, AT_REST_MM), (0, 1)))
        waist = 0.62 * self.figure.height_mm - self._crouch_mm
        return self.shelving.place(self.along_mm, out_mm, self.height_mm + resting * 0.6 * (waist - self.height_mm))

    def pose(self, out_mm: float, ease: float) -> Pose:
        """`ease` runs from 0, while they still stand upright, to 1."""
        bend = np.interp(self.height_mm / self.figure.height_mm, (0.2, 0.7), (0.6, 0.05))
        bend += np.interp(out_mm, (-100, AT_REST_MM), (0.12, 0))
        heading = self.shelving.heading + self.turn
        return Pose(
            self.stands_xy,
            heading,
            0,
            0.06 + ease * (float(bend) - 0.06),
            ease * self._crouch_mm,
            0.25,
            hands={self.side: self.hand(out_mm)},
        )

    def solids(self, out_mm: float, pack: Pack | None, with_carton: bool, number: int, ease: float = 1) -> list[Solid]:
        pose = self.pose(out_mm, ease)
        solids = [pack.held(pose.hands[self.side], pose.heading, self.roll)] if pack else []
        if with_carton:
            centre = np.append(self.stands_xy, 0.6 * self.figure.height_mm - self._crouch_mm)
            centre += np.array([250 + 150 * pose.bend, -70 * self.side, 0]) @ level_axes(pose.heading, (1, 1, 1))
            pose.hands[-self.side] = centre - level_axes(pose.heading, (0, 200 * self.side, 0))[1]
            solids += carton(Dice(self.seed), centre, pose.heading)
        return solids + body(self.figure, pose, number)

    @property
    def _crouch_mm(self) -> float:
        return float(np.interp(self.height_mm / self.figure.height_mm, (0.2, 0.5), (480, 0))) * self.figure.scale
