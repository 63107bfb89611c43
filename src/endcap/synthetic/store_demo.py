"""Two drawn stores with some weeks of history. Every photo goes through the real upload, audit and planogram check."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from endcap.core.arrays import Pixels
from endcap.core.errors import EndcapError
from endcap.core.progress import Progress, silent
from endcap.io.images import write_picture
from endcap.io.tables import write_csv
from endcap.store.auditor import Auditor
from endcap.store.catalog import add_to_catalog
from endcap.store.columns import now
from endcap.store.database import Database
from endcap.store.inbox import submit_photos
from endcap.store.planograms import add_planogram, set_up_bay
from endcap.store.questions.floor import gaps_of
from endcap.store.settling import tick_gap
from endcap.store.stores import Store, all_stores, save_store
from endcap.synthetic.canvas import Canvas
from endcap.synthetic.chance import Dice
from endcap.synthetic.lettering import Typefaces
from endcap.synthetic.optics import photographed
from endcap.synthetic.packs import Pack, Shape, draw_family, resized
from endcap.synthetic.painter import BayPainter
from endcap.synthetic.solids import Placement, pack_shot
from endcap.synthetic.stocking import Shelf, Unit, Upkeep

_STORES = {"via-roma": "Via Roma", "harbour-road": "Harbour Road"}
_BAYS: dict[str, tuple[Shape, str]] = {
    "Cereal": ("box", "1"),
    "Snacks": ("bag", "1"),
    "Juice": ("carton", "2"),
    "Drinks": ("bottle", "2"),
}
_WIDTH_MM, _PACK_MM, _SHELVES, _PHOTO_WH = 1150, 240, 3, (1280, 1060)
_SEED = 3


@dataclass(frozen=True)
class _Block:
    """A product's planned facings, side by side."""

    sku: str
    pack: Pack
    shelf: int
    facings: int


def fill_demo(database: Database, progress: Progress = silent) -> None:
    """Does nothing if it is there already, and refuses a database that holds other stores."""
    with database.reading() as connection:
        keys = {store.key for store in all_stores(connection)}
    if keys - set(_STORES):
        raise EndcapError(f"{database} holds real stores; give the demo a --data folder of its own")
    if len(keys) == len(_STORES):
        return
    dice, auditor = Dice(_SEED), Auditor(database)
    plans = {bay: list(_plan(shape, 101 + 6 * n, dice)) for n, (bay, (shape, _)) in enumerate(_BAYS.items())}
    with TemporaryDirectory() as scratch:
        _upload_catalog(database, plans, Path(scratch), dice)
        for number, (key, name) in enumerate(_STORES.items()):
            store, sold_out = _open_store(database, key, name), {bay: set[str]() for bay in plans}
            for bay, moment in progress(_visits(store, is_daily=not number), f"Auditing {name}"):
                sold_out[bay] = _next_sold_out(plans[bay], sold_out[bay], (now() - moment).days, dice)
                write_picture(photo := Path(scratch, "photo.jpg"), _photo(plans[bay], sold_out[bay], dice))
                submit_photos(database, store, bay, [(photo.name, photo)], moment)
                auditor.drain()
            if not number:
                _finish_morning(database, store)


def _plan(shape: Shape, first_sku: int, dice: Dice) -> Iterator[_Block]:
    """A brand to a shelf, in two flavours."""
    for shelf in range(_SHELVES):
        while (family := draw_family(dice, Typefaces(), 2, 400, shape))[0].width_mm > 0.75 * family[0].height_mm:
            pass
        family = [resized(pack, _PACK_MM * dice.uniform(0.95, 1) / family[0].height_mm) for pack in family]
        room = int(_WIDTH_MM / (1.05 * max(pack.width_mm for pack in family)))
        for n, (pack, facings) in enumerate(zip(family, (room - room // 2, room // 2), strict=True)):
            yield _Block(f"E{first_sku + 2 * shelf + n}", pack, shelf, facings)


def _upload_catalog(database: Database, plans: dict[str, list[_Block]], folder: Path, dice: Dice) -> None:
    rows = []
    for bay, blocks in plans.items():
        for block in blocks:
            sizes = round(block.pack.width_mm), round(block.pack.height_mm)
            sales = dice.randint(1, 4) + 0.49, dice.randint(20, 90)
            rows.append([block.sku, block.pack.name, block.pack.name.split()[0], bay, *sizes, *sales])
            if bay not in ("Cereal", "Snacks") or block is not blocks[-1]:  # Launches, left for the review.
                write_picture(folder / "catalog" / f"{block.sku}.png", pack_shot(block.pack, dice)[0].pixels)
        places = [[block.shelf + 1, n, block.sku, block.facings] for n, block in enumerate(blocks, start=1)]
        write_csv(folder / f"{bay}.csv", ["shelf_from_top", "position", "sku", "facings"], places)
        add_planogram(database, folder / f"{bay}.csv")
    columns = ["sku", "name", "brand", "category", "width_mm", "height_mm", "price", "weekly_units"]
    write_csv(folder / "catalog" / "products.csv", columns, rows)
    add_to_catalog(database, [(path.name, path) for path in sorted(folder.glob("catalog/*"))])


def _open_store(database: Database, key: str, name: str) -> Store:
    with database.writing(alone=True) as connection:
        store = save_store(connection, key, name=name, timezone="Europe/Rome")
        for bay, (_, aisle) in _BAYS.items():
            set_up_bay(connection, store, bay, aisle=aisle, category=bay, planogram=bay)
    return store


def _visits(store: Store, is_daily: bool) -> list[tuple[str, datetime]]:
    """Each bay weekly, or lately every other day, and once more a few hours ago."""
    visits = []
    for days in (28, 21, *range(14, 0, -1), 0) if is_daily else (14, 7, 0):
        morning = datetime.combine(store.day_of() - timedelta(days), time(9), store.zone)
        for n, bay in enumerate(_BAYS):
            if not is_daily or not 0 < days < 14 or n % 2 == days % 2:
                visits.append((bay, min(morning, now() - timedelta(hours=4)) + timedelta(minutes=7 * n)))
    return visits


def _next_sold_out(blocks: list[_Block], before: set[str], days_ago: int, dice: Dice) -> set[str]:
    still = {sku for sku in sorted(before) if dice.chance(0.35)}
    return still | ({dice.choice(blocks[:-1]).sku} if dice.chance(0.55) or not days_ago else set())


def _photo(blocks: list[_Block], sold_out: set[str], dice: Dice) -> Pixels:
    """From a slightly different spot each time."""
    eye = np.array([dice.uniform(-150, 150), dice.uniform(-150, 0), -1900])
    canvas = Canvas(
        np.full((*_PHOTO_WH[::-1], 3), 205, np.uint8), dice.uniform(0.88, 0.94) * _PHOTO_WH[0] / _WIDTH_MM, eye
    )
    painter = BayPainter(canvas, Upkeep(0, 0, 0, 1), Dice(int(blocks[0].sku[1:])), Typefaces())
    shelves, pitch = [], _PACK_MM + 50 + painter.rail_mm
    for number in range(_SHELVES):
        top, own = (number - _SHELVES / 2) * pitch, [block for block in blocks if block.shelf == number]
        shelf = Shelf(-_WIDTH_MM / 2, _WIDTH_MM / 2, top, top + _PACK_MM + 50, _PACK_MM)
        x, step = shelf.left, _WIDTH_MM / sum(block.facings for block in own)
        for block in own:
            left = (block.facings // 2) * (int(block.sku[1:]) % 3 == 0) if block.sku in sold_out else block.facings
            places = [Placement(x + step * (n + 0.5), shelf.floor, dice.uniform(8, 25)) for n in range(left)]
            shelf.units += [Unit(block.pack, place, 0) for place in places]
            shelf.runs.append((x, x := x + step * block.facings, block.pack))
        shelves.append(shelf)
    return photographed(painter.paint([shelves]).pixels, dice, harshness=0.25)


def _finish_morning(database: Database, store: Store) -> None:
    with database.reading() as connection:
        gaps = gaps_of(connection, store)
    for gap in gaps[1:2]:
        tick_gap(database, store, gap.id, True, None)
