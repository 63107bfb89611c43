"""A simulated smart shelf with its shoppers, for the demo, tests and benchmarks."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from endcap.baskets.files import fill_baskets
from endcap.core.arrays import Array
from endcap.core.baskets import Baskets
from endcap.core.tracks import Tracks
from endcap.io.files import write_text
from endcap.io.folders import PathLike
from endcap.io.tables import write_csv
from endcap.io.tracks_csv import write_tracks
from endcap.reports.baskets import write_baskets
from endcap.synthetic.chance import Dice
from endcap.synthetic.demo_folder import claim_folder

PRODUCTS = {"Tea": 50, "Biscuits": 200, "Coffee": 300, "Crisps": 130, "Pasta": 500, "Jam": 370, "Soup": 420, "Nuts": 85}
"""Unit grams. Their bins A1 to B4 stand in two rows of four."""
BINS = [f"{row}{column}" for row in "AB" for column in range(1, 5)]
_BOXES = np.array([[300 + 170 * x, 250 + 130 * y, 460 + 170 * x, 350 + 130 * y] for y in range(2) for x in range(4)])
_OPENING, _HEIGHT, _PACE, _FPS = 40, 460, 300, 10


@dataclass(frozen=True)
class Act:
    time: float
    bin: int
    units: int
    """Taken; 0 for a touch."""
    product: int


@dataclass
class Visit:
    """A shopper who walks in from the left, stands at each of the places in turn, and leaves to the right."""

    places: list[tuple[float, float]]
    """Times and x."""
    acts: list[Act] = field(default_factory=list)
    hidden: tuple[float, float] = (0, 0)
    """Unseen between these times, and under a new track number afterwards."""


def simulate(folder: Path, visits: list[Visit], rate_hz: float = 10, camera_lead_s: float = 0, seed: int = 0) -> None:
    """Write shelf.toml, weights.csv and tracks.csv. Visit n, from 1, is track 2n - 1, and 2n after hiding."""
    random, end = np.random.default_rng(seed), max(visit.places[-1][0] for visit in visits) + 10
    entry = '[[bins]]\nid = "{}"\nsku = "{}"\nunit_grams = {}\ncount = {}\nbox = {}\n'
    entries = (
        entry.format(id, *product, _OPENING, box)
        for id, product, box in zip(BINS, PRODUCTS.items(), _BOXES.tolist(), strict=True)
    )
    write_text(folder / "shelf.toml", "\n".join(entries))

    times, units = np.arange(0, end, 1 / rate_hz), np.array(list(PRODUCTS.values()))
    grams = (
        _OPENING * units
        + random.normal(0, 1.2, (len(times), len(BINS)))
        + np.outer(times, random.normal(0, 0.003, len(BINS)))
    )
    for act in (act for visit in visits for act in visit.acts):
        moved = (
            act.units * units[act.product] * random.normal(1, 0.01) * np.interp(times - act.time, (-0.1, 0.2), (0, 1))
        )
        grams[:, act.bin] += random.uniform(60, 150) * np.exp(-(((times - act.time) / 0.25) ** 2)) - moved
    grams[random.random(grams.shape) < 0.002] = 23_000
    write_csv(folder / "weights.csv", ["time", *BINS], np.column_stack([times.round(3), grams.round(1)]).tolist())

    tracks = Tracks.joined([_seen(visit, 2 * number + 1, random) for number, visit in enumerate(visits)])
    tracks.times[:] += camera_lead_s
    write_tracks(folder / "tracks.csv", tracks)


def _seen(visit: Visit, track: int, random: np.random.Generator) -> Tracks:
    (first, left), (last, right) = visit.places[0], visit.places[-1]
    stops, xs = np.array([(first - (left - 70) / _PACE, 70), *visit.places, (last + (1210 - right) / _PACE, 1210)]).T
    frames = np.arange(np.ceil(stops[0] * _FPS), stops[-1] * _FPS)
    times = frames / _FPS
    x, top = np.interp(times, stops, xs), 170 + 25 * (track % 3)
    hands = np.column_stack([x, np.full(len(x), top + 0.52 * _HEIGHT)])[:, None] + [[-45, 0], [45, 0]]
    for act in visit.acts:
        target = _BOXES[act.bin].reshape(2, 2).mean(0) + random.normal(0, 12, 2)
        hand = int(target[0] > np.interp(act.time, stops, xs))
        hands[:, hand] += (target - hands[:, hand]) * np.interp(np.abs(times - act.time), (0.35, 0.9), (1, 0))[:, None]
    boxes: Array = x[:, None] * [1, 0, 1, 0] + [-70, top, 70, top + _HEIGHT]
    wrists = np.dstack([random.normal(hands, 5), random.uniform(0.5, 0.95, (len(x), 2))]).reshape(-1, 6)
    ids = track + (times >= visit.hidden[1]) * (visit.hidden[1] > 0)
    rows = np.column_stack([times, ids, random.normal(boxes, 3), wrists, frames + 1])
    return Tracks(rows[(times <= visit.hidden[0]) | (times >= visit.hidden[1])])


def random_visits(count: int, seed: int = 0) -> list[Visit]:
    dice, visits, arrival = Dice(seed), [], 5.0
    last_used = np.full(len(BINS), -9.0)
    for _ in range(count):
        visit, held, time = Visit([]), list[int](), (arrival := arrival + dice.uniform(3, 18))
        for _ in range(dice.randint(1, 4)):
            back = held and dice.chance(0.35)
            product = held.pop() if back else dice.randrange(len(BINS))
            bin = dice.randrange(len(BINS)) if back and dice.chance(0.2) else product
            time, units = (
                max(time + dice.uniform(4, 7), last_used[bin] + 4),
                -1 if back else dice.choice([1, 1, 1, 2, 0]),
            )
            last_used[bin], x = time, _BOXES[bin, ::2].mean() + dice.uniform(-150, 150)
            held += [product] * units
            visit.acts.append(Act(time, bin, units, product))
            visit.places += [(time - 1.3, x), (time + 1.3, x)]
        visits.append(visit)
    return visits


@dataclass(frozen=True)
class BasketsDemo:
    baskets: Baskets
    report: Path


def demo_baskets(out: PathLike = "endcap-demo") -> BasketsDemo:
    """Write simulated inputs under `out/smart-shelf`, with a camera clock 7 s fast, and the results in `out`."""
    folder = Path(out)
    claim_folder(
        folder,
        "smart-shelf",
        *(f"{name}.csv" for name in ["events", "baskets", "stock", "shoppers", "products", "hot_spots"]),
    )
    simulate(inputs := folder / "smart-shelf", random_visits(25), camera_lead_s=7)
    result = fill_baskets(inputs / "weights.csv", inputs / "shelf.toml", inputs / "tracks.csv")
    return BasketsDemo(result, write_baskets(result, folder))
