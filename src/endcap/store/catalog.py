"""The catalogue that all stores share."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from pathlib import Path, PurePosixPath

from sqlalchemy import ColumnElement, Connection, or_, select

from endcap.catalog.cutout import read_cutout
from endcap.catalog.folder import CatalogFolder, Register
from endcap.catalog.index import Catalog
from endcap.catalog.product_list import read_product_list
from endcap.core.arrays import Pixels
from endcap.core.errors import BadFileError
from endcap.core.product import Problem, Product
from endcap.io.files import whole_file
from endcap.io.folders import is_picture, name_key
from endcap.io.tables import WORKBOOK_SUFFIXES
from endcap.store.database import Database, upsert
from endcap.store.pictures import as_pack_shot, check_upload
from endcap.store.schema import corrections, facings, fixes, gaps, pack_shots, products
from endcap.store.stores import clean_name
from endcap.store.tallies import tally

_FIELDS = [field.name for field in fields(Product)]
_SKU_COLUMNS = [table.c.sku for table in (pack_shots, corrections, gaps, fixes)]
_SKU_COLUMNS += [facings.c[name] for name in ("sku", "found_sku", "kin_sku", "near_sku")]


@dataclass(frozen=True)
class CatalogChange:
    products: int
    """Rows read from product lists."""
    pack_shots: int
    """Those that were new."""
    problems: list[Problem]


def products_by_sku(connection: Connection, *conditions: ColumnElement[bool]) -> dict[str, Product]:
    query = select(*(products.c[name] for name in _FIELDS)).where(*conditions)
    return {row[0]: Product(*row) for row in connection.execute(query)}


def add_to_catalog(database: Database, files: Iterable[tuple[str, Path]]) -> CatalogChange:
    """Product lists and pack shots, in any order, by the names that they have in a catalogue folder."""
    listed: list[Product] = []
    shots, problems = [], []
    for name, path in files:
        parts = PurePosixPath(name).parts
        try:
            if not parts or any(part.startswith((".", "~$")) or part == "Thumbs.db" for part in parts):
                continue
            if is_picture(name):
                check_upload(path)
                stem = parts[0] if len(parts) > 1 else parts[0].rpartition(".")[0]
                shots.append((clean_name(stem, "a pack shot's name"), shot_values(read_cutout(path))))
            elif name.lower().endswith((".csv", ".tsv", *WORKBOOK_SUFFIXES)):
                some, faults = read_product_list(path)
                listed += some
                problems += [replace(fault, file=name) for fault in faults]
            else:
                problems.append(Problem(name, "neither a picture nor a CSV or XLSX product list"))
        except BadFileError as error:
            problems.append(replace(error.problem, file=name))
    with database.writing(alone=True) as connection:
        _list(connection, listed)
        skus = skus_named(connection, [stem for stem, _ in shots])
        added = sum(add_view(connection, sku, values) for sku, (_, values) in zip(skus, shots, strict=True))
    return CatalogChange(len(listed), added, problems)


def skus_named(connection: Connection, names: Iterable[str]) -> list[str]:
    """The product that each SKU or barcode means, which is made if it is new."""
    register = Register(list(products_by_sku(connection).values()))
    skus = [register.sku_for(name) for name in names]
    _save(connection, register.products[len(register.products) - len(register.unlisted) :], listed=False)
    return skus


def shot_values(cutout: Pixels) -> dict[str, object]:
    stored = as_pack_shot(cutout)
    return {"digest": hashlib.sha256(stored["picture"]).hexdigest()[:32], **stored}


def add_view(connection: Connection, sku: str, values: dict[str, object]) -> bool:
    same = select(pack_shots.c.id).where(pack_shots.c.sku == sku, pack_shots.c.digest == values["digest"])
    if is_new := connection.scalar(same.limit(1)) is None:
        connection.execute(pack_shots.insert().values(sku=sku, **values))
    return is_new


def remove_view(database: Database, shot_id: int) -> None:
    with database.writing(alone=True) as connection:
        connection.execute(pack_shots.delete().where(pack_shots.c.id == shot_id))


class IndexedCatalog:
    """The catalogue as the audit needs it. It is opened anew only when it has changed."""

    def __init__(self, database: Database) -> None:
        self._database, self._folder = database, database.folder / "pack-shots"
        self._contents = CatalogFolder({}, [], [])
        self._catalog: Catalog | None = None

    def current(self) -> Catalog | None:
        """None while there are no pack shots."""
        with self._database.reading() as connection:
            shots = connection.execute(select(pack_shots.c.id, pack_shots.c.sku, pack_shots.c.digest).order_by("id"))
            files = {shot.id: (shot.sku, f"{self._folder}/{shot.digest}.png") for shot in shots}
            contents = CatalogFolder(products_by_sku(connection), list(files.values()), [])
            if contents == self._contents:
                return self._catalog
            for shot_id, (_, file) in files.items():
                if not Path(file).exists():
                    picture = connection.scalar(select(pack_shots.c.picture).where(pack_shots.c.id == shot_id))
                    with whole_file(Path(file)) as draft:
                        draft.write_bytes(picture or b"")
        self._catalog, self._contents = Catalog(self._folder, contents=contents) if files else None, contents
        return self._catalog


def _list(connection: Connection, rows: list[Product]) -> None:
    """A row changes its product in the columns that the list has. What was known by a file's name joins its row."""
    if not rows:
        return
    known = products_by_sku(connection)
    by_sku, by_gtin = {name_key(sku): sku for sku in known}, {p.gtin: p.sku for p in known.values()}
    rows = [replace(p, sku=by_sku.get(name_key(p.sku), p.sku) or by_gtin.get(p.gtin) or str(p.gtin)) for p in rows]
    absent = [name for name in _FIELDS if all(getattr(row, name) is None for row in rows)]
    rows = [replace(p, **{name: getattr(known.get(p.sku, p), name) for name in absent}) for p in rows]
    register = Register(rows)
    _save(connection, register.products, listed=True)
    moved = [p.sku for p in rows if (old := known.get(p.sku)) and (old.brand, old.category) != (p.brand, p.category)]
    for name in products_by_sku(connection, ~products.c.listed):
        if (sku := register.sku_for(name)) != name:
            moved.append(sku)
            connection.execute(products.delete().where(products.c.sku == name))
            for column in _SKU_COLUMNS:
                connection.execute(column.table.update().where(column == name).values({column: sku}))
    for start in range(0, len(moved), 5000):
        some = moved[start : start + 5000]
        showing = select(facings.c.audit_id).where(or_(facings.c.sku.in_(some), facings.c.kin_sku.in_(some)))
        tally(connection, showing)


def _save(connection: Connection, rows: list[Product], listed: bool) -> None:
    if rows:
        insert = upsert(connection, products)
        changes = {name: insert.excluded[name] for name in (*_FIELDS[1:], "listed")}
        connection.execute(
            insert.on_conflict_do_update(index_elements=["sku"], set_=changes),
            list({row.sku: {**vars(row), "listed": listed} for row in rows}.values()),
        )


def remember_products(connection: Connection, mentioned: Iterable[Product]) -> None:
    """Those of an audit that was made with another catalogue. What is known already stays."""
    if rows := [{**vars(product), "listed": bool(product.name)} for product in mentioned]:
        connection.execute(upsert(connection, products).on_conflict_do_nothing(), rows)
