"""What drawn people do: pass through a door, alone or in a crush, and shop at a shelf."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from endcap.core.arrays import Array
from endcap.core.traffic import ReachKind
from endcap.shoppers.camera import Wall
from endcap.shoppers.depth.floor import Floor
from endcap.synthetic.chance import Dice
from endcap.synthetic.overhead.films import FPS, Act, Actor
from endcap.synthetic.overhead.people import Figure
from endcap.synthetic.overhead.reaching import Reacher
from endcap.synthetic.overhead.things import Shelving

OFFSTAGE_MM = 2400
_ELBOW_ROOM_MM, _PACE = 520, 1000


def passer(figure: Figure, start_s: float, way: int, y_mm: float = 0, pushes: int | None = None) -> Actor:
    """Walks along x, and is under the camera 2.4 s later."""
    heading, end_s = 0 if way > 0 else np.pi, start_s + 2 * OFFSTAGE_MM / _PACE
    path = [[start_s, -way * OFFSTAGE_MM, y_mm, heading], [end_s, way * OFFSTAGE_MM, y_mm, heading]]
    return Actor(figure, np.array(path), pushes=pushes)


def crush(dice: Dice, per_square_metre: float, width_mm: float, seconds: float) -> list[Actor]:
    """Two streams along x, one each way, in which people jostle and overtake."""
    length, chance = 2 * OFFSTAGE_MM + seconds * _PACE, dice.arrays()
    count = round(per_square_metre * length * width_mm / 1e6)
    ys = chance.uniform(-width_mm / 2, width_mm / 2, count)
    ways = np.sign(ys + chance.normal(0, 60, count))
    places = np.column_stack([ways * (OFFSTAGE_MM - chance.permutation(count) / count * length), ys])
    wishes = np.column_stack([ways * chance.uniform(0.65, 1.1, count) * _PACE / FPS, np.zeros(count)])
    frames = []
    for frame in range(-40, round(seconds * FPS) + 1):
        places = _jostled(places + (frame > 0) * wishes, width_mm)
        frames += [places] * (frame >= 0)
    actors, times = [], np.arange(len(frames)) / FPS
    for path, way in zip(np.swapaxes(frames, 0, 1), ways, strict=True):
        rows = np.column_stack([times, path, np.full(len(times), (way < 0) * np.pi + dice.gauss(0, 0.2))])
        if len(onstage := rows[np.abs(path[:, 0]) < OFFSTAGE_MM]) > 2:
            actors.append(Actor(Figure.chosen(dice), onstage))
    return actors


def shopper(
    dice: Dice, figure: Figure, shelving: Shelving, start_s: float, wants: Sequence[tuple[ReachKind, int, int]]
) -> Actor:
    """Comes from the left, does each thing at its shelf and position, both from 0, and leaves to the right."""
    lane, share = dice.uniform(950, 1150), shelving.width_mm / len(shelving.packs[0])
    ends = (shelving.place(shelving.width_mm / 2 + way * OFFSTAGE_MM, lane, 0)[:2] for way in (-1, 1))
    path, acts = [[start_s, *next(ends), shelving.heading + np.pi / 2]], list[Act]()

    def walk(place: Array, heading: float) -> None:
        path.append([path[-1][0] + 0.2 + float(np.linalg.norm(place - path[-1][1:3])) / _PACE, *place, heading])

    for kind, shelf, position in wants:
        height = shelving.boards_mm[shelf] + dice.uniform(70, 150)
        reacher = Reacher.chosen(dice, figure, shelving, (position + dice.uniform(0.25, 0.75)) * share, height)
        if not acts:
            walk(shelving.place(reacher.along_mm - 700, lane, 0)[:2], shelving.heading + np.pi / 2)
        walk(reacher.stands_xy, shelving.heading + reacher.turn)
        act = Act(0, kind, reacher, shelving.packs[shelf][position], dice.uniform(0.45, 0.9), dice.uniform(0.2, 1))
        acts.append(replace(act, time_s=path[-1][0] + act.half_s))
        path.append([path[-1][0] + 2 * act.half_s, *path[-1][1:]])
    if acts:
        walk(shelving.place(acts[-1].reacher.along_mm + 500, lane, 0)[:2], shelving.heading + np.pi / 2)
    walk(next(ends), shelving.heading + np.pi / 2)
    return Actor(figure, np.array(path), tuple(acts))


def wishes(dice: Dice, figure: Figure, shelving: Shelving, positions: range) -> list[tuple[ReachKind, int, int]]:
    """One to three things, on shelves that they can reach. Only what was taken is put back."""
    shelves = [n for n, board in enumerate(shelving.boards_mm) if board < figure.height_mm - 100]
    wants: list[tuple[ReachKind, int, int]] = []
    for _ in range(dice.randint(1, 3)):
        if wants and wants[-1][0] == "pick_up" and dice.chance(0.6):
            wants.append(("put_back", *wants[-1][1:]))
        else:
            wants.append(("pick_up" if dice.chance(0.65) else "touch", dice.choice(shelves), dice.choice(positions)))
    return wants


def wall_before(name: str, shelving: Shelving, floor: Floor) -> Wall:
    left, right = (
        floor.seen_at(np.array([shelving.place(along, 0, 0) for along in (0, shelving.width_mm)]))[:, :2]
        .round(1)
        .tolist()
    )
    return Wall(name=name, points=(left, right), height_mm=shelving.boards_mm[0] + 280, shelves_mm=shelving.boards_mm)


def _jostled(places: Array, width_mm: float) -> Array:
    for _ in range(3):
        apart = places[:, None] - places
        distances = np.linalg.norm(apart, axis=2, keepdims=True).clip(1)
        places = places + 0.25 * (apart / distances * (_ELBOW_ROOM_MM - distances).clip(0)).sum(1)
        places[:, 1] = places[:, 1].clip(-width_mm / 2, width_mm / 2)
    return places
