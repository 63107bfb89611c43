"""Turns an audit into rows. This is the slow part of storing one, and holds no lock."""

import json
import zlib
from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection

from endcap.core.audit import Audit
from endcap.core.bay import Bay
from endcap.core.boxes import Box, areas, as_boxes, iou
from endcap.core.compliance import Spot
from endcap.core.facing import Facing
from endcap.core.product import Product
from endcap.io.audit_json import FORMAT_VERSION
from endcap.planogram.shares import measured, nearest_skus
from endcap.store.blurring import shelves_alone
from endcap.store.database import Database
from endcap.store.groups import Sample, join_group, recognised
from endcap.store.pictures import as_stored, cropped
from endcap.store.schema import facings, photos, pictures, results

_AUDIT = TypeAdapter(Audit)


def clarity(box: Box, confidence: float) -> float:
    return float(areas(as_boxes(box))[0] * confidence**4)


def _renamed(audit: Audit, names: dict[str, str]) -> Audit:
    """With the photos called by these names, and no trace of the folders that they were in."""
    plain = json.loads(
        _AUDIT.dump_json(replace(audit, failures=())),
        object_hook=lambda part: part | {"file": names.get(part["file"], "")} if "file" in part else part,
    )
    return _AUDIT.validate_python(plain)


def _packed(audit: Audit) -> bytes:
    return zlib.compress(json.dumps({"format_version": FORMAT_VERSION, **vars(audit)}, default=vars).encode())


def unpacked(stored: bytes) -> Audit:
    return _AUDIT.validate_json(zlib.decompress(stored))


@dataclass
class _Entry:
    file: str
    look: object
    """The same for packs with no name that look the same."""
    is_ambiguous: bool
    values: dict[str, Any]


class Draft:
    def __init__(self, database: Database, audit: Audit, names: dict[str, str]) -> None:
        """`names` says what to call each photo. The photos are read again, and people in them blurred."""
        self.audit = _renamed(audit, names)
        self._entries = [entry for n, bay in enumerate(audit.bays, start=1) for entry in _entries(audit, bay, n)]
        ranked = sorted(self._entries, key=lambda entry: clarity(entry.values["box"], entry.values["confidence"]))
        clearest = {entry.look: entry for entry in ranked if entry.look is not None}
        self._pictures: dict[str, dict[str, bytes]] = {}
        self._samples: list[tuple[_Entry, Sample]] = []
        for photo in audit.photos:
            pixels, own = shelves_alone(photo), [entry for entry in clearest.values() if entry.file == photo.file]
            self._pictures[photo.file] = as_stored(pixels)
            crops = [cropped(pixels, entry.values["box"], photo.width) for entry in own]
            with database.reading() as connection:
                samples = recognised(connection, crops, [entry.is_ambiguous for entry in own]) if own else []
            self._samples += zip(own, samples, strict=True)

    def save(self, connection: Connection, audit_id: int) -> None:
        connection.execute(results.insert().values(audit_id=audit_id, audit_json=_packed(self.audit)))
        ids = {}
        for (file, stored), photo in zip(self._pictures.items(), self.audit.photos, strict=True):
            row = photos.insert().values(audit_id=audit_id, name=photo.file, width=photo.width, height=photo.height)
            ids[file] = connection.execute(row.returning(photos.c.id)).scalar_one()
            connection.execute(pictures.insert().values(photo_id=ids[file], **stored))
        groups = {entry.look: join_group(connection, sample, ids[entry.file]) for entry, sample in self._samples}
        rows = [
            {"audit_id": audit_id, "photo_id": ids[entry.file], "group_id": groups.get(entry.look), **entry.values}
            for entry in self._entries
        ]
        if rows:
            connection.execute(facings.insert(), rows)


def _entries(audit: Audit, bay: Bay, part: int) -> list[_Entry]:
    """In the order of `bay.facings`."""
    products = {product.sku: product for product in audit.products}
    seen = {photo.file: as_boxes([facing.box for facing in photo.facings]) for photo in audit.photos}
    planned = {position.spot: position.sku for position in audit.compliance.positions} if audit.compliance else {}
    entries = []
    for (facing, _, length), near in zip(measured(bay), nearest_skus(bay), strict=True):
        file, box = bay.photographed(facing.box)
        if (fits := iou(as_boxes(box), seen[file])[0]).max(initial=0) > 0.5:  # The photo's own box is tighter.
            box = tuple(seen[file][fits.argmax()].tolist())
        values = {name: getattr(facing, name) for name in ("shelf", "position", "confidence", "sku")}
        values["candidates"] = _alternatives(facing, planned.get(Spot(part, facing.box)))
        values |= {"part": part, "bay_box": facing.box, "box": box, "found_sku": facing.sku, "near_sku": near}
        values |= {"length_mm": bay.mm_per_pixel and bay.mm_per_pixel * length, "kin_sku": _kin(facing, products)}
        # Two packs that could be the same two sisters may be one of each.
        entries.append(_Entry(file, object() if facing.candidates else facing.group, bool(facing.candidates), values))
    return entries


def _alternatives(facing: Facing, planned: str | None) -> list[str]:
    likely = [*facing.candidates, planned, *(sku for sku, _ in facing.chances if facing.could_be(sku))]
    return [sku for sku in dict.fromkeys(likely) if sku and sku != facing.sku][:3]


def _kin(facing: Facing, products: dict[str, Product]) -> str | None:
    return facing.candidates[0] if len({products[sku].brand for sku in facing.candidates}) == 1 else None
