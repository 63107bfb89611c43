"""Simulated shopping trips, as the tracks and reaches that three overhead cameras would report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from endcap.core.arrays import Array
from endcap.core.tracks import WIDTH, Tracks
from endcap.core.traffic import Reach, ReachKind
from endcap.io.tables import write_csv
from endcap.shoppers.appearance import SAME_PERSON, unit
from endcap.shoppers.camera import Camera, Line, Wall, Zone
from endcap.synthetic.chance import Dice

DOOR, SIZE_WH = "Entrance", (640, 400)
_BOARDS_MM, _BAY_X, _PACE, _FPS = (1300, 750, 200), ((40, 300), (340, 600)), 130, 2
_SHELF_PULL = 3, 5, 2


@dataclass(frozen=True)
class Walk:
    """One track. Its times, and its reaches', are Unix times."""

    camera: str
    rows: Tracks
    reaches: tuple[Reach, ...]
    look: Array
    bought: tuple[str, ...] = ()


class Shopping:
    """Each bay has six products, two to a shelf. Two bays face each other's ends under one camera."""

    def __init__(self, bays: dict[str, list[str]], folder: Path, seed: int) -> None:
        self._bays, self._dice, self._random, self._tracks = bays, Dice(seed), np.random.default_rng(seed), 0
        self._aisles = {f"Aisle {n // 2 + 1}": list(bays)[n : n + 2] for n in range(0, len(bays), 2)}
        self._regulars = [self._new_look() for _ in range(40)]
        door = Line(name="door", points=((0, 200), (640, 200)), inward=(0, 1))
        self.cameras = {DOOR: Camera(view="overhead", lines=(door,))}
        for aisle, names in self._aisles.items():
            zones, walls = [], []
            for bay, (left, right) in zip(names, _BAY_X, strict=False):
                places = [(n // 2 + 1, n % 2 + 1, sku) for n, sku in enumerate(bays[bay])]
                write_csv(
                    plan := folder / f"{len(self.cameras)}-{left}.csv", ["shelf_from_top", "position", "sku"], places
                )
                zones.append(Zone(name=bay, points=((left, 60), (right, 60), (right, 220), (left, 220))))
                ends = (left, 50), (right, 50)
                walls.append(
                    Wall(
                        name=f"{bay} shelves",
                        points=ends,
                        height_mm=1800,
                        shelves_mm=_BOARDS_MM,
                        planogram=plan,
                        zone=bay,
                    )
                )
            self.cameras[aisle] = Camera(view="overhead", zones=tuple(zones), walls=tuple(walls))

    def trip(self, start: float, pulls: dict[str, float]) -> Iterator[Walk]:
        """`pulls` is each bay's chance of drawing a shopper who walks its aisle."""
        dice, x = self._dice, self._dice.uniform(220, 420)
        look = dice.choice(self._regulars) if dice.chance(0.3) else self._new_look()
        yield self._walk(DOOR, [(start, x, 20), (start + 3, x + dice.uniform(-60, 60), 380)], look)
        time = start + dice.uniform(20, 90)
        for aisle in sorted(self._aisles, reverse=dice.chance(0.3)):
            if dice.chance(0.85):
                yield (walk := self._along(aisle, time, pulls, look))
                time = walk.rows.times[-1] + dice.expovariate(1 / 150) + 10
        time += dice.uniform(40, 200)
        yield self._walk(DOOR, [(time, x + dice.uniform(-60, 60), 380), (time + 3, x, 20)], look)

    def _along(self, aisle: str, time: float, pulls: dict[str, float], look: Array) -> Walk:
        dice, path, reaches, bought = self._dice, [(time, 5.0, 310.0)], list[Reach](), list[str]()

        def go(x: float, y: float) -> float:
            path.append((path[-1][0] + 0.5 + np.hypot(x - path[-1][1], y - path[-1][2]) / _PACE, x, y))
            return path[-1][0]

        for bay, (left, right) in zip(self._aisles[aisle], _BAY_X, strict=False):
            if not dice.chance(pulls[bay]):
                go(right, dice.uniform(260, 350))
                continue
            along, stops = dice.betavariate(2.5, 2), dice.chance(0.68)
            time = go(x := left + along * (right - left), y := dice.uniform(85, 140) if stops else 195)
            for kind, shelf in self._acts() if stops else ():
                time, height = time + dice.uniform(2, 7), _BOARDS_MM[shelf] + dice.uniform(80, 350)
                reach = Reach(time, f"{bay} shelves", self._tracks + 1, kind, along, height, 0.9, time - 1, time + 1)
                reaches.append(reach)
                sku = self._bays[bay][2 * shelf + (along > 0.5)]
                bought = [*bought, sku] if kind == "pick_up" else bought[:-1] if kind == "put_back" else bought
            path.append((time + 0.1 + stops * dice.lognormvariate(1.4, 0.8), x + dice.uniform(-15, 15), y))
        go(635, 310)
        return self._walk(aisle, path, look, reaches, bought)

    def _acts(self) -> Iterator[tuple[ReachKind, int]]:
        dice = self._dice
        while dice.chance(0.55):
            shelf = dice.choices(range(3), _SHELF_PULL)[0]
            yield (kind := dice.choice(("pick_up", "pick_up", "pick_up", "touch"))), shelf
            if kind == "pick_up" and dice.chance(0.15 + 0.1 * shelf):
                yield "put_back", shelf

    def _walk(
        self,
        camera: str,
        path: list[tuple[float, float, float]],
        look: Array,
        reaches: Sequence[Reach] = (),
        bought: Sequence[str] = (),
    ) -> Walk:
        stops, xs, ys = np.array(path).T
        times, self._tracks = np.arange(stops[0], stops[-1] + 0.01, 1 / _FPS), self._tracks + 1
        rows = np.full((len(times), WIDTH), np.nan)
        middles = self._random.normal(np.column_stack([np.interp(times, stops, axis) for axis in (xs, ys)]), 3)
        rows[:, 0], rows[:, 1], rows[:, 2:6] = times, self._tracks, np.hstack([middles - 30, middles + 30])
        return Walk(camera, Tracks(rows), tuple(reaches), look, tuple(bought))

    def _new_look(self) -> Array:
        return unit(self._random.normal(size=max(SAME_PERSON)))
