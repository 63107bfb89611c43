"""Names that people give to packs. Each teaches the catalogue a view, and can be undone, in any order."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, select

from endcap.core.errors import EndcapError
from endcap.io.folders import name_key
from endcap.store.catalog import products_by_sku, shot_values, skus_named
from endcap.store.columns import now
from endcap.store.database import Database, NotFoundError
from endcap.store.drafts import clarity
from endcap.store.pictures import cropped, decoded
from endcap.store.planograms import check_again
from endcap.store.schema import (
    audits,
    corrected,
    corrections,
    facings,
    look_groups,
    pack_shots,
    photos,
    pictures,
    products,
)
from endcap.store.stores import Store, clean_name
from endcap.store.tallies import tally, tally_groups

_LEAST_SIDE = 16


@dataclass(frozen=True)
class Naming:
    product: str | None
    """A SKU, a barcode or a product's whole name. None says that the packs are nothing to be named."""
    by: str | None = None
    is_new: bool = False
    """Whether a product that is not in the catalogue may be made. Otherwise it is taken for a slip of the hand."""
    teaches: bool = True


def name_group(database: Database, group_id: int, naming: Naming, but_not: Collection[int] = ()) -> int:
    """Names the group's facings that are yet to be reviewed. Returns the correction's id."""
    which = [facings.c.group_id == group_id, ~facings.c.is_reviewed, facings.c.id.not_in(but_not)]
    with database.writing(alone=True) as connection:
        made = _correct(connection, [*which, audits.c.state == "done"], naming)
        if naming.product is None and not but_not:  # More of them should not come back for review.
            connection.execute(look_groups.update().where(look_groups.c.id == group_id).values(dismissal_id=made))
        _apply(connection, made)
    return made


def correct_facing(database: Database, store: Store, facing_id: int, naming: Naming) -> int:
    with database.writing(alone=True) as connection:
        made = _correct(connection, [facings.c.id == facing_id, audits.c.store_id == store.id], naming)
        _apply(connection, made)
    return made


def undo(database: Database, correction_id: int, only_in: Store | None = None) -> None:
    """With `only_in`, a correction that reaches past that store is refused."""
    with database.writing(alone=True) as connection:
        if only_in:
            reach = select(audits.c.store_id).select_from(corrected.join(facings).join(audits)).distinct()
            stores = connection.scalars(reach.where(corrected.c.correction_id == correction_id)).all()
            taught = connection.scalar(select(pack_shots.c.id).where(pack_shots.c.correction_id == correction_id))
            if stores != [only_in.id] or taught:
                raise NotFoundError("that correction is shared by all stores, so it needs the write role in all")
        live = corrections.update().where(corrections.c.id == correction_id)
        if not connection.execute(live.values(undone_at=now())).rowcount:
            raise NotFoundError("there is no such correction")
        connection.execute(pack_shots.delete().where(pack_shots.c.correction_id == correction_id))
        connection.execute(look_groups.update().filter_by(dismissal_id=correction_id).values(dismissal_id=None))
        _apply(connection, correction_id)
        # A product that was made for it goes too.
        uses = (select(table.c.id).where(table.c.sku == products.c.sku).exists() for table in (pack_shots, facings))
        named = select(corrections.c.sku).filter_by(id=correction_id)
        connection.execute(
            products.delete().where(products.c.sku.in_(named), ~products.c.listed, *(~use for use in uses))
        )


def _correct(connection: Connection, which: list[Any], naming: Naming) -> int:
    rows = connection.execute(select(facings).join(audits).where(*which)).all()
    if not rows:
        raise NotFoundError("none of those packs is left to name")
    sku = naming.product and _sku_for(connection, clean_name(naming.product, "a product"), naming.is_new)
    entry = corrections.insert().values(sku=sku, author=naming.by, made_at=now()).returning(corrections.c.id)
    made: int = connection.execute(entry).scalar_one()
    connection.execute(corrected.insert(), [{"correction_id": made, "facing_id": row.id} for row in rows])
    # A view that an earlier name for these packs taught would go on teaching the mistake.
    others = corrected.alias()
    earlier = select(others.c.correction_id).join(corrected, corrected.c.facing_id == others.c.facing_id)
    earlier = earlier.where(corrected.c.correction_id == made)
    if naming.teaches and (view := _view_of(connection, rows)):
        connection.execute(
            pack_shots.delete().filter_by(digest=view["digest"]).where(pack_shots.c.correction_id.in_(earlier))
        )
        if sku:
            connection.execute(pack_shots.insert().values(sku=sku, correction_id=made, **view))
    return made


def _sku_for(connection: Connection, text: str, is_new: bool) -> str:
    known = products_by_sku(connection)
    by_name = [sku for sku, product in known.items() if name_key(product.name or "") == name_key(text)]
    if text not in known and len(by_name) == 1:
        return by_name[0]
    if (sku := skus_named(connection, [text])[0]) not in known and not is_new:
        cause = "several products are" if by_name else "no product is"
        raise EndcapError(f"{cause} called {text!r}: give a SKU, or add it as a new product")
    return sku


def _view_of(connection: Connection, rows: Sequence[Row[Any]]) -> dict[str, object] | None:
    """The clearest of them whose photo is still kept."""
    for row in sorted(rows, key=lambda row: -clarity(row.box, row.confidence)):
        query = select(pictures.c.jpeg, photos.c.width).join(photos).where(photos.c.id == row.photo_id)
        if photo := connection.execute(query).first():
            crop = cropped(decoded(photo.jpeg), row.box, photo.width)
            return shot_values(crop) if min(crop.shape[:2]) >= _LEAST_SIDE else None
    return None


def _apply(connection: Connection, correction_id: int) -> None:
    """Each of its facings takes the newest name that stands, or else the one that was found."""
    touched = facings.c.id.in_(select(corrected.c.facing_id).where(corrected.c.correction_id == correction_id))
    standing = select(corrections.c.sku).select_from(corrections.join(corrected)).correlate(facings)
    standing = standing.where(corrected.c.facing_id == facings.c.id, corrections.c.undone_at.is_(None))
    newest = standing.order_by(corrections.c.id.desc()).limit(1).scalar_subquery()
    connection.execute(facings.update().where(touched).values(sku=facings.c.found_sku, is_reviewed=False))
    connection.execute(facings.update().where(touched, standing.exists()).values(sku=newest, is_reviewed=True))
    audit_ids = select(facings.c.audit_id).where(touched)
    tally(connection, audit_ids)
    tally_groups(connection, select(facings.c.group_id).where(touched))
    check_again(connection, audits.c.id.in_(audit_ids))
