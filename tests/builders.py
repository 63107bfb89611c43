"""Drawn inputs whose right answers are known."""

import struct
from dataclasses import dataclass
from itertools import count

import numpy as np
from PIL import Image

from endcap.core import bay
from endcap.core.audit import Audit, PhotoAudit
from endcap.core.boxes import as_boxes, iou
from endcap.core.facing import Facing, Gap, Stretch
from endcap.core.product import Product
from endcap.synthetic import fixtures
from endcap.synthetic.canvas import Canvas, upright
from endcap.synthetic.chance import Dice
from endcap.synthetic.lettering import Typefaces
from endcap.synthetic.packs import draw_family
from endcap.synthetic.solids import Placement, pack_shot, paint_pack
from endcap.synthetic.sprites import pose


def family(seed, count=1, shape="box"):
    """Upright look-alikes, with no two seeds alike."""
    dice = Dice(seed)
    while True:
        packs = draw_family(dice, Typefaces(), count, 320, shape)
        if packs[0].width_mm < packs[0].height_mm and 180 < packs[0].height_mm < 260:
            return packs


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **{"quality": 95} | options)
    return path


def shot_of(pack):
    return pack_shot(pack, Dice(0))[0].pixels


def save_catalog(folder, packs):
    for sku, pack in packs.items():
        save(folder / f"{sku}.png", shot_of(pack))
    return folder


@dataclass
class Shelf:
    pixels: np.ndarray
    skus: list
    boxes: np.ndarray

    def read_by(self, facings):
        """For each true pack, the one facing on it."""
        overlaps = iou(self.boxes, as_boxes([facing.box for facing in facings]))
        assert len(facings) == len(self.boxes)
        assert (overlaps.max(1) > 0.7).all()
        return [facings[row] for row in overlaps.argmax(1)]


def shelf_of(packs, rows, px_per_mm=1.0):
    """Each row is a shelf's SKUs from the left. With "*" after it a SKU is stacked two high; with "-", sold out."""
    dice, skus = Dice(0), []
    tiers = [[(sku.rstrip("*-"), 1 + sku.endswith("*") - sku.endswith("-")) for sku in row] for row in rows]
    width = max(sum(packs[sku].width_mm + 8 for sku, _ in row) for row in tiers) + 80
    clearances = [max(packs[sku].height_mm * max(high, 1) for sku, high in row) + 50 for row in tiers]
    height = sum(clearances) + 35 * len(rows)
    back = np.full((round(height * px_per_mm), round(width * px_per_mm), 3), 70, np.uint8)
    canvas = Canvas(back, px_per_mm, np.array([0, 0, -4.0 * max(width, height)]))
    y = -height / 2
    for row, clearance in zip(tiers, clearances, strict=True):
        x, y = 40 - width / 2, y + clearance
        for sku, high in row:
            pack = packs[sku]
            for tier in range(high):
                skus.append(sku)
                place = Placement(x + pack.width_mm / 2, y - tier * pack.height_mm, 0)
                paint_pack(
                    canvas, pack, pose(pack, round(pack.height_mm * px_per_mm), dice, 0.5), place, 0.9, len(skus)
                )
            x += pack.width_mm + 8
        canvas.paint(fixtures.rail((215, 215, 215), dice, Typefaces()), upright(-width / 2, y, width / 2, y + 35))
        y += 35
    places = [np.argwhere(canvas.owners == owner)[:, ::-1] for owner in range(1, len(skus) + 1)]
    return Shelf(canvas.pixels, skus, as_boxes([[*xy.min(0), *xy.max(0) + 1] for xy in places]))


def audit_of(*rows, products=(), runs_off=(False, False)):
    """An audit that no network made. Each row is a shelf's stacks, 100 pixels wide: "A B/B _ ? A|B ~".

    "/" stacks packs, "_" is a gap, "~" is hidden, "?" is unknown, "|" is ambiguous, and "B:2" is twice as wide.
    """
    shelves, numbers = [], count(1)
    for number, row in enumerate(rows, start=1):
        x, floor, facings, gaps, hidden, positions = 50, 300 * number, [], [], [], count(1)
        for stack, width in (word.partition(":")[::2] for word in row.split()):
            left, x = x, x + 100 * float(width or 1)
            if stack == "_":
                gaps.append(Gap((left, floor - 100, x, floor), 0.9, number, next(numbers), round((x - left) / 100)))
            elif stack == "~":
                hidden.append(Stretch((left, floor - 100, x, floor), 0.9, number))
            else:
                place = {"shelf": number, "position": next(positions)}
                for tier, name in enumerate(stack.split("/"), start=1):
                    box = (left, floor - 100 * tier, x, floor - 100 * (tier - 1))
                    status = "unknown" if name == "?" else "ambiguous" if "|" in name else "named"
                    could_be = tuple(name.split("|")) if status == "ambiguous" else ()
                    sku = name if status == "named" else None
                    facings.append(Facing(box, sku, 0.9, status, could_be, tier=tier, **place))
        box = (50, floor - 280, x, floor + 20)
        shelves.append(bay.Shelf(number, box, 0.9, tuple(facings), tuple(gaps), tuple(hidden), runs_off))
    size = int(max(shelf.box[2] for shelf in shelves)) + 50, 300 * len(rows) + 50
    whole = bay.Bay((bay.View("a.jpg", *size, ((1, 0, 0), (0, 1, 0), (0, 0, 1))),), *size, tuple(shelves))
    skus = {sku for facing in whole.facings for sku in (facing.sku, *facing.candidates) if sku}
    listed = {sku: Product(sku) for sku in skus} | {product.sku: product for product in products}
    photo = PhotoAudit("a.jpg", *size, tuple(whole.facings), tuple(whole.gaps))
    return Audit((photo,), tuple(listed.values()), bays=(whole,))


def save_plan(path, *rows):
    """A position list. Each row is a shelf's stacks, written as for `audit_of`."""
    lines = [
        f"{shelf},{position},{tier},{sku}\n"
        for shelf, row in enumerate(rows, start=1)
        for position, stack in enumerate(row.split(), start=1)
        for tier, sku in enumerate(stack.split("/"), start=1)
    ]
    path.write_text("".join(["shelf,position,tier,sku\n", *lines]), encoding="utf-8")
    return path


def press_profile():
    """A CMYK profile whose cyan and magenta plates are swapped, so that ignoring it turns red to green."""
    inks = np.stack(np.meshgrid(*[np.linspace(0, 1, 9)] * 4, indexing="ij"), -1).reshape(-1, 4)
    rgb = (1 - inks[:, [1, 0, 2]]) * (1 - inks[:, 3:])
    to_xyz = np.array([[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]])
    grid = (rgb**2.2 @ to_xyz.T * 32768).astype(">u2").tobytes()
    identity, ramp = (np.eye(3) * 65536).astype(">i4").tobytes(), struct.pack(">2H", 0, 65535)
    table = b"mft2" + struct.pack(">4x3Bx", 4, 3, 9) + identity + struct.pack(">2H", 2, 2) + ramp * 4 + grid + ramp * 3
    header = struct.pack(
        ">I4xI4s4s4s12x4s28x3i48x",
        144 + len(table),
        0x02100000,
        b"prtr",
        b"CMYK",
        b"XYZ ",
        b"acsp",
        63190,
        65536,
        54061,
    )
    return header + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table
