"""Events, and the sums over them."""

import sqlalchemy as sa
from alembic import op

revision, down_revision = "0002", "0001"
_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_BYTEWISE = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "bins",
        sa.Column("store_id", _ID, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("bin", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("sku", sa.Text()),
        sa.Column("count", sa.Integer()),
        sa.Column("sensor", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["store_id"], ["stores.id"], name="fk_bins_store_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("store_id", "source", "bin", name="pk_bins"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "events",
        sa.Column("store_id", _ID, nullable=False),
        sa.Column("id", _BYTEWISE, nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("shopper", sa.Text()),
        sa.Column("zone", sa.Text()),
        sa.Column("received", sa.Double(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["store_id"], ["stores.id"], name="fk_events_store_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", "store_id", name="pk_events"),
    )
    op.create_index("ix_events_shopper_store_id", "events", ["shopper", "store_id"])
    op.create_index("ix_events_type_store_id_received", "events", ["type", "store_id", "received"])
    op.create_index("ix_events_type_store_id_time", "events", ["type", "store_id", "time"])
    op.create_table(
        "heat",
        sa.Column("store_id", _ID, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("days", sa.Integer(), nullable=False),
        sa.Column("block", sa.Integer(), nullable=False),
        sa.Column("people", sa.Integer(), nullable=False),
        sa.Column("seconds", sa.LargeBinary(), nullable=False),
        sa.Column("picture", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["store_id"], ["stores.id"], name="fk_heat_store_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("store_id", "source", "days", "block", name="pk_heat"),
        sqlite_with_rowid=True,
    )
    op.create_table(
        "quarter_hours",
        sa.Column("store_id", _ID, nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("place", sa.Text(), nullable=False),
        sa.Column("quarter", sa.Integer(), nullable=False),
        sa.Column("people", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["store_id"], ["stores.id"], name="fk_quarter_hours_store_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("store_id", "topic", "place", "quarter", name="pk_quarter_hours"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "seals",
        sa.Column("store_id", _ID, nullable=False),
        sa.Column("day", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["store_id"], ["stores.id"], name="fk_seals_store_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("store_id", name="pk_seals"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "sensors",
        sa.Column("store_id", _ID, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["store_id"], ["stores.id"], name="fk_sensors_store_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("store_id", "source", name="pk_sensors"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "shopper_rules",
        sa.Column("store_id", _ID, nullable=False),
        sa.Column("rules", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["store_id"], ["stores.id"], name="fk_shopper_rules_store_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("store_id", name="pk_shopper_rules"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "spent_ids",
        sa.Column("store_id", _ID, nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["store_id"], ["stores.id"], name="fk_spent_ids_store_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("store_id", "digest", name="pk_spent_ids"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tallies",
        sa.Column("store_id", _ID, nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("days", sa.Integer(), nullable=False),
        sa.Column("block", sa.Integer(), nullable=False),
        sa.Column("place", sa.Text(), nullable=False),
        sa.Column("item", sa.Text(), nullable=False),
        sa.Column("people", sa.Double(), nullable=False),
        sa.Column("stopped", sa.Double(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("squares", sa.Double(), nullable=False),
        sa.Column("cut_off", sa.Double(), nullable=False),
        sa.Column("compared", sa.Double(), nullable=False),
        sa.Column("came_back", sa.Double(), nullable=False),
        sa.Column("touched", sa.Double(), nullable=False),
        sa.Column("picked_up", sa.Double(), nullable=False),
        sa.Column("put_back", sa.Double(), nullable=False),
        sa.Column("kept", sa.Double(), nullable=False),
        sa.Column("units_taken", sa.Double(), nullable=False),
        sa.Column("units_returned", sa.Double(), nullable=False),
        sa.Column("unnamed", sa.Double(), nullable=False),
        sa.Column("unclear", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["store_id"], ["stores.id"], name="fk_tallies_store_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("store_id", "topic", "days", "block", "place", "item", name="pk_tallies"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "watched",
        sa.Column("store_id", _ID, nullable=False),
        sa.Column("until", sa.Double(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("place", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("start", sa.Double(), nullable=False),
        sa.Column("category", sa.Text(), nullable=False),
        sa.Column("skus", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["store_id"], ["stores.id"], name="fk_watched_store_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("store_id", "until", "kind", "place", "digest", name="pk_watched"),
        sqlite_with_rowid=True,
    )
