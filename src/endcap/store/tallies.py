"""Sums that are kept beside the audits, so that pages need not count facings."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from sqlalchemy import Connection, Select, case, func, literal_column, select

from endcap.store.schema import audits, brand_shares, facings, look_groups, products
from endcap.store.stores import Store, monday_of

_own, _near = products.alias("own"), products.alias("near")
_NOT_KNOWN: Any = literal_column("''")
NAMED_FACINGS = (
    facings.join(audits)
    .outerjoin(_own, _own.c.sku == func.coalesce(facings.c.sku, facings.c.kin_sku))
    .outerjoin(_near, _near.c.sku == facings.c.near_sku)
)
BRAND = func.coalesce(_own.c.brand, _NOT_KNOWN)
CATEGORY = func.coalesce(case((_own.c.sku.is_(None), _near.c.category), else_=_own.c.category), _NOT_KNOWN)
"""A pack with no name counts in the category of the nearest that has one."""


def tally(connection: Connection, audit_ids: Sequence[int] | Select[Any]) -> None:
    """After their facings' names, or the products' brands, have changed."""
    unnamed = select(func.count()).where(facings.c.audit_id == audits.c.id, facings.c.sku.is_(None))
    connection.execute(audits.update().where(audits.c.id.in_(audit_ids)).values(unnamed=unnamed.scalar_subquery()))
    connection.execute(brand_shares.delete().where(brand_shares.c.audit_id.in_(audit_ids)))
    keys = audits.c.id, audits.c.week, audits.c.store_id, CATEGORY, BRAND
    sums = select(*keys, func.count(), func.sum(facings.c.length_mm)).select_from(NAMED_FACINGS)
    sums = sums.where(audits.c.id.in_(audit_ids), audits.c.is_weekly).group_by(*keys)
    connection.execute(brand_shares.insert().from_select(list(brand_shares.c.keys()), sums))


def tally_groups(connection: Connection, group_ids: Sequence[int] | Select[Any]) -> None:
    waiting = select(func.count()).select_from(facings.join(audits)).where(audits.c.state == "done")
    waiting = waiting.where(facings.c.group_id == look_groups.c.id, ~facings.c.is_reviewed)
    count = case((look_groups.c.dismissal_id.is_(None), waiting.scalar_subquery()), else_=0)
    connection.execute(look_groups.update().where(look_groups.c.id.in_(group_ids)).values(waiting=count))


def rank(connection: Connection, bay_id: int, week: date) -> None:
    """Marks the bay's latest audit, and its last of that week, which alone counts in share of shelf."""
    _mark_last(connection, "is_latest", audits.c.bay_id == bay_id)
    tally(connection, _mark_last(connection, "is_weekly", audits.c.bay_id == bay_id, audits.c.week == week))


def _mark_last(connection: Connection, flag: str, *among: Any) -> Sequence[int]:
    """Gives the audits whose flag changed."""
    done = select(audits.c.id).where(*among, audits.c.state == "done")
    last = connection.scalar(done.order_by(audits.c.taken_at.desc(), audits.c.id.desc()).limit(1))
    wrong = audits.update().where(*among, audits.c[flag] != (audits.c.id == (last or 0)))
    return connection.scalars(wrong.values({flag: ~audits.c[flag]}).returning(audits.c.id)).all()


def refile(connection: Connection, store: Store) -> None:
    """After the store's time zone has changed."""
    for audit in connection.execute(select(audits).where(audits.c.store_id == store.id)).all():
        if (day := store.day_of(audit.taken_at)) != audit.day:
            connection.execute(audits.update().where(audits.c.id == audit.id).values(day=day, week=monday_of(day)))
            for week in {audit.week, monday_of(day)} if audit.week != monday_of(day) else ():
                rank(connection, audit.bay_id, week)
                tally(connection, [audit.id])
