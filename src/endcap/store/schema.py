"""The tables of stores, shelves and accounts. A change here needs a migration."""

from typing import Any

from sqlalchemy import JSON, Boolean, Column, Date, Float, Index, Integer, LargeBinary, Table, Text, UniqueConstraint

from endcap.store.columns import StoredBox, UtcTime, key, link, metadata, needed, owner


def _table(name: str, *parts: Any) -> Table:
    """An id is never used twice, so a link or a cached picture cannot come to mean another row."""
    return Table(name, metadata, key(), *parts, sqlite_autoincrement=True)


stores = _table(
    "stores",
    needed("key", Text, unique=True),
    needed("name", Text),
    needed("timezone", Text),
    Column("photo_days", Integer),
    Column("history_days", Integer),
    needed("track_hours", Integer),
)
planograms = _table(
    "planograms",
    needed("name", Text, unique=True),
    needed("facings", Integer),
    needed("uploaded_at", UtcTime),
    needed("plan", JSON),
)
bays = _table(
    "bays",
    owner("store_id", "stores"),
    needed("name", Text),
    Column("aisle", Text),
    Column("category", Text),
    needed("walk_order", Integer),
    link("planogram_id", "planograms"),
    UniqueConstraint("store_id", "name"),
)

products = Table(
    "products",
    metadata,
    Column("sku", Text, primary_key=True),
    *(Column(name, Text) for name in ("name", "gtin", "brand", "category")),
    *(Column(name, Float) for name in ("width_mm", "height_mm", "price", "weekly_units")),
    needed("listed", Boolean),  # False for one known only by a file's name.
)
corrections = _table(
    "corrections",
    Column("sku", Text),  # Empty for "none of ours".
    Column("author", Text),
    needed("made_at", UtcTime),
    Column("undone_at", UtcTime),
)
pack_shots = _table(
    "pack_shots",
    needed("sku", Text, index=True),
    needed("digest", Text),
    link("correction_id", "corrections", index=True),
    needed("thumbnail", LargeBinary),
    needed("picture", LargeBinary),
)

audits = _table(
    "audits",
    owner("store_id", "stores"),
    owner("bay_id", "bays"),
    needed("key", Text),
    needed("taken_at", UtcTime),
    needed("received_at", UtcTime),
    needed("day", Date),  # In the store's zone, like the week's Monday.
    needed("week", Date),
    needed("state", Text),
    Column("author", Text),
    needed("photo_names", JSON),
    needed("advice", JSON),
    needed("attempts", Integer, default=0),
    needed("is_stale", Boolean, default=False, index=True),
    needed("is_latest", Boolean, default=False),
    needed("is_weekly", Boolean, default=False),
    Column("planogram", Text),
    *(Column(name, Integer) for name in ("facings", "unnamed", "present", "listed", "correct", "checked", "planned")),
    UniqueConstraint("bay_id", "key"),
    Index(None, "state"),
    Index(None, "bay_id", "taken_at"),
    Index(None, "store_id", "day"),
    Index(None, "store_id", "is_latest"),
    Index(None, "week", "is_weekly"),
)
results = Table("results", metadata, owner("audit_id", "audits", primary_key=True), needed("audit_json", LargeBinary))
photos = _table(
    "photos",
    owner("audit_id", "audits", index=True),
    needed("name", Text),
    needed("width", Integer),
    needed("height", Integer),
)
pictures = Table(
    "pictures",
    metadata,
    owner("photo_id", "photos", primary_key=True),
    needed("preview", LargeBinary),
    needed("jpeg", LargeBinary),
)
look_groups = _table(
    "look_groups",
    needed("last_seen", UtcTime, index=True),
    needed("waiting", Integer, index=True),  # Its facings that are yet to be reviewed.
    link("dismissal_id", "corrections"),
    owner("photo_id", "photos", index=True),
    needed("vector", LargeBinary),
    needed("crop", LargeBinary),
)
facings = _table(
    "facings",
    owner("audit_id", "audits", index=True),
    needed("part", Integer),  # Which of the audit's joined pictures, from 1.
    needed("bay_box", StoredBox),
    owner("photo_id", "photos", index=True),
    needed("box", StoredBox),
    Column("shelf", Integer),
    Column("position", Integer),
    Column("length_mm", Float),
    needed("confidence", Float),
    Column("sku", Text, index=True),
    Column("found_sku", Text),  # Before any correction.
    needed("candidates", JSON),  # What else it could be.
    Column("kin_sku", Text),  # A candidate, where all are of one brand.
    Column("near_sku", Text),  # The nearest named pack, which lends its category.
    needed("is_reviewed", Boolean, default=False),
    link("group_id", "look_groups", index=True),
)
corrected = Table(
    "corrected",
    metadata,
    owner("correction_id", "corrections", primary_key=True),
    owner("facing_id", "facings", primary_key=True, index=True),
)
brand_shares = Table(
    "brand_shares",
    metadata,
    owner("audit_id", "audits", index=True),
    needed("week", Date),
    needed("store_id", Integer),
    needed("category", Text),
    needed("brand", Text),
    needed("facings", Integer),
    Column("length_mm", Float),
    Index(None, "week", "category", "store_id"),
)


def _place() -> list[Column[Any]]:
    return [
        *(needed(name, Integer) for name in ("section", "shelf", "position")),
        Column("facings", Integer),
        Column("sku", Text),
        Column("lost_sales", Float),  # A week's.
        link("photo_id", "photos", index=True),
        Column("box", StoredBox),
    ]


gaps = _table(
    "gaps",
    owner("store_id", "stores"),
    owner("bay_id", "bays", index=True),
    *_place(),
    needed("first_seen", UtcTime),
    needed("last_seen", UtcTime),
    Column("closed_at", UtcTime),
    Column("outcome", Text),
    link("audit_id", "audits", index=True),  # The last to see it.
    Column("part", Integer),
    Column("bay_box", StoredBox),
    Index(None, "store_id", "closed_at"),
)
fixes = _table(
    "fixes",
    owner("audit_id", "audits", index=True),
    needed("action", Text),
    needed("text", Text),
    *_place(),
    link("gap_id", "gaps", index=True),
    Column("done_at", UtcTime),
    Column("done_by", Text),
)

channels = Table("channels", metadata, Column("name", Text, primary_key=True))
outbox = _table("outbox", needed("channel", Text), needed("made_at", UtcTime), needed("alert", JSON))

accounts = _table(
    "accounts", needed("name", Text, unique=True), needed("kind", Text), needed("secret", Text, index=True)
)
roles = Table(
    "roles",
    metadata,
    owner("account_id", "accounts", primary_key=True),
    Column("store", Text, primary_key=True),  # A store's key, or "*".
    needed("role", Text),
)
sessions = Table(
    "sessions",
    metadata,
    Column("secret", Text, primary_key=True),
    owner("account_id", "accounts"),
    needed("ends_at", UtcTime),
)
