"""The tables of shoppers. Only `events` is about single people. A change here needs a migration."""

from typing import Any

from sqlalchemy import JSON, Column, Double, Index, Integer, LargeBinary, PrimaryKeyConstraint, Table, Text

from endcap.store.columns import metadata, needed, owner
from endcap.store.shoppers.stays import Counts


def _table(name: str, keys: dict[str, Any], *parts: Any, has_long_rows: bool = False) -> Table:
    """Short rows lie in the order of their key, so that a period is read in one sweep. Times are Unix seconds."""
    key = (Column(column, kind, primary_key=True, autoincrement=False) for column, kind in keys.items())
    store = owner("store_id", "stores", primary_key=True)
    return Table(name, metadata, store, *key, *parts, sqlite_with_rowid=has_long_rows)


# No index begins with the store: while a store is new, PostgreSQL would take any such index for any query.
events = Table(
    "events",
    metadata,
    owner("store_id", "stores"),
    needed("id", Text().with_variant(Text(collation="C"), "postgresql")),
    needed("revision", Integer),
    needed("type", Text),
    needed("time", Double),
    Column("shopper", Text),
    Column("zone", Text),
    needed("received", Double),
    needed("body", Text),
    PrimaryKeyConstraint("id", "store_id"),
    Index(None, "shopper", "store_id"),
    Index(None, "type", "store_id", "time"),
    Index(None, "type", "store_id", "received"),
)
spent_ids = _table("spent_ids", {"digest": LargeBinary})
tallies = _table(
    "tallies",
    {"topic": Text, "days": Integer, "block": Integer, "place": Text, "item": Text},
    *(needed(name, Double) for name in Counts._fields),
)
seals = _table("seals", {}, needed("day", Integer))
quarter_hours = _table("quarter_hours", {"topic": Text, "place": Text, "quarter": Integer}, needed("people", Integer))
heat = _table(
    "heat",
    {"source": Text, "days": Integer, "block": Integer},
    needed("people", Integer),
    needed("seconds", LargeBinary),
    needed("picture", JSON),
    has_long_rows=True,
)
watched = _table(
    "watched",
    {"until": Double, "kind": Text, "place": Text, "digest": Text},
    needed("start", Double),
    needed("category", Text),
    needed("skus", Text),
    has_long_rows=True,
)
sensors = _table("sensors", {"source": Text}, needed("time", Double))
bins = _table(
    "bins",
    {"source": Text, "bin": Text},
    needed("time", Double),
    Column("sku", Text),
    Column("count", Integer),
    needed("sensor", Text),
)
shopper_rules = _table("shopper_rules", {}, needed("rules", JSON))
