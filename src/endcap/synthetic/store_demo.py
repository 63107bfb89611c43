"""Two drawn stores with some weeks of history. Every photo goes through the real upload, audit and planogram check."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from endcap.core.errors import EndcapError
from endcap.core.progress import Progress, silent
from endcap.core.threads import each
from endcap.io.files import write_text
from endcap.io.images import write_picture
from endcap.io.tables import write_csv
from endcap.store.auditor import Auditor
from endcap.store.catalog import add_to_catalog
from endcap.store.columns import now
from endcap.store.database import Database
from endcap.store.inbox import submit_photos
from endcap.store.planograms import add_planogram, set_up_bay
from endcap.store.stores import Store, all_stores, save_store
from endcap.synthetic import store_demo_shoppers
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
_WIDTH_MM, _PACK_MM, _SHELVES, _PHOTO_WH = 1150, 240, 3, (1120, 930)
_WATCHED, _LAUNCHES = "via-roma", ("Cereal", "Snacks")
"""A launch has no pack shot, and is left for the review."""
_SEED, _FIXTURE_SEED = 3, 11
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Shoot:
    bay: str
    at: datetime
    sold_out: set[str]
    seed: int


@dataclass(frozen=True)
class _Block:
    """A product's planned facings, side by side."""

    sku: str
    pack: Pack
    shelf: int
    facings: int


@contextmanager
def demo_running(database: Database, progress: Progress = silent) -> Iterator[None]:
    """Fills the stores, and keeps shoppers coming until the block ends."""
    stop = threading.Event()
    arguments = database, fill_demo(database, progress), stop
    threading.Thread(target=store_demo_shoppers.play, args=arguments, daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def fill_demo(database: Database, progress: Progress = silent) -> Store:
    """Gives the store that has cameras. Does nothing twice, and refuses a database that holds real stores."""
    with database.reading() as connection:
        known = {store.key: store for store in all_stores(connection)}
    marker = database.folder / "demo.txt"
    if known and not (marker.exists() and marker.read_text(encoding="utf-8") == str(database)):
        raise EndcapError(f"{database} holds real stores; give the demo a --data folder of its own")
    if set(_STORES) - set(known):
        write_text(marker, str(database))
        _log.info("Drawing two stores and auditing their photos; this is done once")
        dice, auditor = Dice(_SEED), Auditor(database)
        plans = {bay: _plan(bay, 101 + 6 * number, dice) for number, bay in enumerate(_BAYS)}
        with TemporaryDirectory() as scratch:
            _upload_catalog(database, plans, Path(scratch), dice)
            for key, name in _STORES.items():
                store = known[key] = _open_store(database, key, name)
                shoots = _shoots(_visits(store, is_daily=key == _WATCHED), plans, dice)
                photos = each(partial(_photo, plans, Path(scratch)), shoots, progress, f"Auditing {name}")
                for shoot, photo in zip(shoots, photos, strict=True):
                    submit_photos(database, store, shoot.bay, [("photo", Path(str(photo)))], shoot.at)
                    auditor.drain()
                if key == _WATCHED:
                    store_demo_shoppers.fill(database, store)
    return known[_WATCHED]


def _plan(bay: str, first_sku: int, dice: Dice) -> list[_Block]:
    """A brand to a shelf, in two flavours. In some bays the last place goes to a launch from another brand."""
    packs: list[Pack] = []
    for count in (2, 2, 1, 1) if bay in _LAUNCHES else (2, 2, 2):
        while (family := draw_family(dice, Typefaces(), count, 400, _BAYS[bay][0]))[0].width_mm > 0.75 * family[
            0
        ].height_mm:
            pass
        packs += [resized(pack, _PACK_MM / pack.height_mm) for pack in family]
    blocks = []
    for n, pack in enumerate(packs):
        room = int(_WIDTH_MM / (1.05 * max(pack.width_mm, packs[n ^ 1].width_mm)))
        blocks.append(_Block(f"E{first_sku + n}", pack, n // 2, (room + 1 - n % 2) // 2))
    return blocks


def _upload_catalog(database: Database, plans: dict[str, list[_Block]], folder: Path, dice: Dice) -> None:
    rows = []
    for bay, blocks in plans.items():
        for block in blocks:
            sizes = round(block.pack.width_mm), round(block.pack.height_mm)
            sales = dice.randint(1, 4) + 0.49, dice.randint(20, 90)
            rows.append([block.sku, block.pack.name, block.pack.name.split()[0], bay, *sizes, *sales])
            if bay not in _LAUNCHES or block is not blocks[-1]:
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


def _shoots(visits: list[tuple[str, datetime]], plans: dict[str, list[_Block]], dice: Dice) -> list[_Shoot]:
    """Products sell out at random, and most are back by the next visit."""
    shoots, sold_out = [], {bay: set[str]() for bay in plans}
    for number, (bay, at) in enumerate(visits, start=-len(visits)):
        sold_out[bay] = {sku for sku in sorted(sold_out[bay]) if dice.chance(0.35)}
        if dice.chance(0.55) or number >= -len(plans):
            sold_out[bay].add(dice.choice(plans[bay][:-1]).sku)
        shoots.append(_Shoot(bay, at, sold_out[bay], dice.new_seed()))
    return shoots


def _photo(plans: dict[str, list[_Block]], folder: Path, shoot: _Shoot) -> Path:
    """From a slightly different spot each time."""
    blocks, sold_out, dice = plans[shoot.bay], shoot.sold_out, Dice(shoot.seed)
    eye, zoom = np.array([dice.uniform(-150, 150), dice.uniform(-150, 0), -1900]), dice.uniform(0.88, 0.94)
    canvas = Canvas(np.full((*_PHOTO_WH[::-1], 3), 205, np.uint8), zoom * _PHOTO_WH[0] / _WIDTH_MM, eye)
    painter = BayPainter(canvas, Upkeep(0, 0, 0, 1), Dice(_FIXTURE_SEED), Typefaces())
    shelves, pitch = [], _PACK_MM + 50 + painter.rail_mm
    for number in range(_SHELVES):
        top, own = (number - _SHELVES / 2) * pitch, [block for block in blocks if block.shelf == number]
        shelf = Shelf(-_WIDTH_MM / 2, _WIDTH_MM / 2, top, top + _PACK_MM + 50, _PACK_MM)
        x, step = shelf.left, _WIDTH_MM / sum(block.facings for block in own)
        for block in own:
            left = (block.facings // 2) * (int(block.sku[1:]) % 3 > 0) if block.sku in sold_out else block.facings
            places = [Placement(x + step * (n + 0.5), shelf.floor, dice.uniform(8, 25)) for n in range(left)]
            shelf.units += [Unit(block.pack, place, 0) for place in places]
            shelf.runs.append((x, x := x + step * block.facings, block.pack))
        shelves.append(shelf)
    write_picture(
        path := folder / f"{shoot.seed}.jpg", photographed(painter.paint([shelves]).pixels, dice, harshness=0.2)
    )
    return path
