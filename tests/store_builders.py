"""Audits for the store whose right answers are known, and that no network made."""

from dataclasses import replace
from datetime import timedelta
from itertools import count
from unittest.mock import Mock

import numpy as np
from builders import audit_of, save, save_plan

from endcap import check, read_planogram
from endcap.catalog.index import Catalog
from endcap.core.product import Product
from endcap.store.columns import now
from endcap.store.recording import record_audit

_numbers = count(1)


def ago(**span):
    return now() - timedelta(**span)


def with_photo(audit, folder):
    """Each gets a photo of its own."""
    photo, bay, number = audit.photos[0], audit.bays[0], next(_numbers)
    pixels = np.full((photo.height, photo.width, 3), 120, np.uint8)
    file = str(
        save(folder / f"{number}.png", np.vstack([pixels[1:], np.full_like(pixels[:1], (*divmod(number, 256), 0))]))
    )
    views = (replace(bay.views[0], file=file),)
    return replace(audit, photos=(replace(photo, file=file),), bays=(replace(bay, views=views),))


def visit(database, *rows, bay="Cereal", store="roma", at=None, plan=None, products=()):
    """Stores an audit of shelves written as for `audit_of`, and gives its id."""
    audit = with_photo(audit_of(*rows, products=products), database.folder.parent / "photos")
    if plan:
        skus = {sku for row in plan for sku in row.split()}
        catalog = Mock(Catalog, products={sku: Product(sku) for sku in skus}, skus=skus)
        audit = check(audit, read_planogram(save_plan(database.folder.parent / "plan.csv", *plan)), catalog)
    return record_audit(audit, database, store=store, bay=bay, taken_at=at or now())[0].id


def open_gaps(client, store="roma"):
    return client.get(f"/api/stores/{store}/gaps").json()


def closed_gaps(client):
    return client.get("/api/stores/roma/gaps?closed=true").json()


def post_photos(client, *paths, bay="Cereal", store="roma", **data):
    files = [("photos", (path.name, path.read_bytes())) for path in paths]
    return client.post(f"/api/stores/{store}/audits", data={"bay": bay, **data}, files=files)


def post_catalog(client, folder):
    return client.post("/api/catalog", files=[("files", (path.name, path.read_bytes())) for path in folder.iterdir()])
