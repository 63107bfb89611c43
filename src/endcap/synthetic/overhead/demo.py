"""A drawn store with a door and an aisle, run through the whole chain."""

from dataclasses import dataclass, replace
from pathlib import Path

from endcap.baskets.walls import wall_baskets
from endcap.core.baskets import Baskets
from endcap.core.progress import Progress, silent
from endcap.core.traffic import ReachKind
from endcap.io.files import write_text
from endcap.io.folders import PathLike
from endcap.io.tables import write_csv
from endcap.reports.baskets import write_baskets
from endcap.reports.journeys import write_journeys
from endcap.shoppers.depth.floor import Floor
from endcap.shoppers.site import SiteJourneys, journeys
from endcap.synthetic.chance import Dice
from endcap.synthetic.demo_folder import claim_folder
from endcap.synthetic.overhead.casting import Sight
from endcap.synthetic.overhead.films import FPS, Film
from endcap.synthetic.overhead.people import Figure
from endcap.synthetic.overhead.scripts import passer, shopper, wall_before
from endcap.synthetic.overhead.sensors import Sensor
from endcap.synthetic.overhead.things import Shelving

FLOOR = Floor((320, 240), 210, (159.5, 119.5), (0, 0, 1), 3100)
_PRODUCTS = (
    "Tea Coffee Cocoa Honey Oats Muesli Flakes Bran Jam Nuts Raisins Dates Rice Pasta Flour Sugar Oil Salt Beans Soup"
)
TRIPS: list[tuple[float, list[tuple[ReachKind, int, int]]]] = [
    (0, [("pick_up", 1, 1), ("pick_up", 2, 2)]),
    (7, [("pick_up", 0, 1), ("put_back", 0, 1)]),
    (15, [("touch", 1, 2), ("pick_up", 1, 3)]),
    (23, [("refill", 1, 1), ("refill", 1, 2)]),
]
"""When each person comes in, and what they do at which shelf and position."""
_CAMERA = f'view = "overhead"\nfps = {FPS}\nfocal_px = {FLOOR.focal_px}\nstart = 2027-01-04T09:00:00Z\n\n'
_DOOR = '[[lines]]\nname = "entrance"\npoints = [[160, 0], [160, 239]]\ninward = [1, 0]\n'
_AISLE = """[[zones]]
name = "breakfast"
points = [[20, 0], [300, 0], [300, 240], [20, 240]]

[[walls]]
name = "breakfast"
points = {}
height_mm = {:g}
shelves_mm = {}
planogram = "planogram.csv"
"""
_SITE = """[[cameras]]
name = "door"
source = "door"
camera = "door.toml"

[[cameras]]
name = "aisle"
source = "aisle"
camera = "aisle.toml"

[journeys]
entrances = ["door/entrance"]

[[journeys.handovers]]
between = ["door", "aisle"]
seconds = [0.5, 4]
"""


@dataclass(frozen=True)
class ShoppersDemo:
    journeys: SiteJourneys
    baskets: Baskets
    report: Path


def demo_shoppers(out: PathLike = "endcap-demo", progress: Progress = silent) -> ShoppersDemo:
    """Write drawn frames and their settings under `out/depth-store`, and the results under `out/shoppers`."""
    folder = Path(out)
    claim_folder(folder, "depth-store", "shoppers")
    found = journeys(draw_store(folder / "depth-store", progress), progress)
    baskets = wall_baskets(found.traffic["aisle"], found.cameras["aisle"])
    write_baskets(baskets, folder / "shoppers" / "baskets")
    return ShoppersDemo(found, baskets, write_journeys(found, folder / "shoppers", {"Baskets": "baskets/report.html"}))


def draw_store(folder: Path, progress: Progress = silent) -> Path:
    """Returns the file that lists its cameras."""
    dice, at_door, in_aisle = Dice(4), [], []
    shelving = Shelving.chosen(dice, -1.5708, 450, 1600)
    for start_s, wants in TRIPS:
        figure = replace(Figure.chosen(dice), height_mm=dice.uniform(1620, 1850))
        in_aisle.append(visit := shopper(dice, figure, shelving, start_s + 4, wants))
        at_door += [passer(figure, start_s, 1, 350), passer(figure, visit.path[-1, 0] - 0.5, -1, -350)]
    seconds, sensor = at_door[-1].path[-1, 0], Sensor.chosen(dice, "structured light")
    aisle = Sight.of_floor(FLOOR, dice).with_solids(shelving.solids(), sensor.light)
    Film(Sight.of_floor(FLOOR, dice), sensor, at_door, seconds, colour=False).write(folder / "door", progress)
    Film(aisle, sensor, in_aisle, seconds).write(folder / "aisle", progress)

    wall, names = wall_before("breakfast", shelving, FLOOR), iter(_PRODUCTS.split())
    rows = [(shelf + 1, position + 1, next(names)) for shelf in range(len(shelving.packs)) for position in range(4)]
    write_csv(folder / "planogram.csv", ["shelf_from_top", "position", "sku"], rows)
    write_text(folder / "door.toml", _CAMERA + _DOOR)
    write_text(
        folder / "aisle.toml",
        _CAMERA + _AISLE.format(list(map(list, wall.points)), wall.height_mm, list(wall.shelves_mm)),
    )
    write_text(folder / "site.toml", _SITE)
    return folder / "site.toml"
