"""Stores, shelves and accounts."""

import sqlalchemy as sa
from alembic import op

revision, down_revision = "0001", None
_ID, _TIME = sa.BigInteger().with_variant(sa.Integer(), "sqlite"), sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "accounts",
        sa.Column("id", _ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_accounts"),
        sa.UniqueConstraint("name", name="uq_accounts_name"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_accounts_secret", "accounts", ["secret"])
    op.create_table(
        "channels", sa.Column("name", sa.Text(), nullable=False), sa.PrimaryKeyConstraint("name", name="pk_channels")
    )
    op.create_table(
        "corrections",
        sa.Column("id", _ID, nullable=False),
        sa.Column("sku", sa.Text()),
        sa.Column("author", sa.Text()),
        sa.Column("made_at", _TIME, nullable=False),
        sa.Column("undone_at", _TIME),
        sa.PrimaryKeyConstraint("id", name="pk_corrections"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "outbox",
        sa.Column("id", _ID, nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("made_at", _TIME, nullable=False),
        sa.Column("alert", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_outbox"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "planograms",
        sa.Column("id", _ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("facings", sa.Integer(), nullable=False),
        sa.Column("uploaded_at", _TIME, nullable=False),
        sa.Column("plan", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_planograms"),
        sa.UniqueConstraint("name", name="uq_planograms_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "products",
        sa.Column("sku", sa.Text(), nullable=False),
        sa.Column("name", sa.Text()),
        sa.Column("gtin", sa.Text()),
        sa.Column("brand", sa.Text()),
        sa.Column("category", sa.Text()),
        sa.Column("width_mm", sa.Float()),
        sa.Column("height_mm", sa.Float()),
        sa.Column("price", sa.Float()),
        sa.Column("weekly_units", sa.Float()),
        sa.Column("listed", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("sku", name="pk_products"),
    )
    op.create_table(
        "stores",
        sa.Column("id", _ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("timezone", sa.Text(), nullable=False),
        sa.Column("photo_days", sa.Integer()),
        sa.Column("history_days", sa.Integer()),
        sa.Column("track_hours", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_stores"),
        sa.UniqueConstraint("key", name="uq_stores_key"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "bays",
        sa.Column("id", _ID, nullable=False),
        sa.Column("store_id", _ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("aisle", sa.Text()),
        sa.Column("category", sa.Text()),
        sa.Column("walk_order", sa.Integer(), nullable=False),
        sa.Column("planogram_id", _ID),
        sa.ForeignKeyConstraint(["planogram_id"], ["planograms.id"], name="fk_bays_planogram_id", ondelete="SET NULL"),
        sa.ForeignKeyConstraint(["store_id"], ["stores.id"], name="fk_bays_store_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_bays"),
        sa.UniqueConstraint("store_id", "name", name="uq_bays_store_id_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "pack_shots",
        sa.Column("id", _ID, nullable=False),
        sa.Column("sku", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("correction_id", _ID),
        sa.Column("thumbnail", sa.LargeBinary(), nullable=False),
        sa.Column("picture", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["correction_id"], ["corrections.id"], name="fk_pack_shots_correction_id", ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_pack_shots"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_pack_shots_correction_id", "pack_shots", ["correction_id"])
    op.create_index("ix_pack_shots_sku", "pack_shots", ["sku"])
    op.create_table(
        "roles",
        sa.Column("account_id", _ID, nullable=False),
        sa.Column("store", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name="fk_roles_account_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("account_id", "store", name="pk_roles"),
    )
    op.create_table(
        "sessions",
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("account_id", _ID, nullable=False),
        sa.Column("ends_at", _TIME, nullable=False),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name="fk_sessions_account_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("secret", name="pk_sessions"),
    )
    op.create_table(
        "audits",
        sa.Column("id", _ID, nullable=False),
        sa.Column("store_id", _ID, nullable=False),
        sa.Column("bay_id", _ID, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("taken_at", _TIME, nullable=False),
        sa.Column("received_at", _TIME, nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("week", sa.Date(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("author", sa.Text()),
        sa.Column("photo_names", sa.JSON(), nullable=False),
        sa.Column("advice", sa.JSON(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("is_stale", sa.Boolean(), nullable=False),
        sa.Column("is_latest", sa.Boolean(), nullable=False),
        sa.Column("is_weekly", sa.Boolean(), nullable=False),
        sa.Column("planogram", sa.Text()),
        sa.Column("facings", sa.Integer()),
        sa.Column("unnamed", sa.Integer()),
        sa.Column("present", sa.Integer()),
        sa.Column("listed", sa.Integer()),
        sa.Column("correct", sa.Integer()),
        sa.Column("checked", sa.Integer()),
        sa.Column("planned", sa.Integer()),
        sa.ForeignKeyConstraint(["bay_id"], ["bays.id"], name="fk_audits_bay_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["store_id"], ["stores.id"], name="fk_audits_store_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_audits"),
        sa.UniqueConstraint("bay_id", "key", name="uq_audits_bay_id_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_audits_bay_id_taken_at", "audits", ["bay_id", "taken_at"])
    op.create_index("ix_audits_is_stale", "audits", ["is_stale"])
    op.create_index("ix_audits_state", "audits", ["state"])
    op.create_index("ix_audits_store_id_day", "audits", ["store_id", "day"])
    op.create_index("ix_audits_store_id_is_latest", "audits", ["store_id", "is_latest"])
    op.create_index("ix_audits_week_is_weekly", "audits", ["week", "is_weekly"])
    op.create_table(
        "brand_shares",
        sa.Column("audit_id", _ID, nullable=False),
        sa.Column("week", sa.Date(), nullable=False),
        sa.Column("store_id", sa.Integer(), nullable=False),
        sa.Column("category", sa.Text(), nullable=False),
        sa.Column("brand", sa.Text(), nullable=False),
        sa.Column("facings", sa.Integer(), nullable=False),
        sa.Column("length_mm", sa.Float()),
        sa.ForeignKeyConstraint(["audit_id"], ["audits.id"], name="fk_brand_shares_audit_id", ondelete="CASCADE"),
    )
    op.create_index("ix_brand_shares_audit_id", "brand_shares", ["audit_id"])
    op.create_index("ix_brand_shares_week_category_store_id", "brand_shares", ["week", "category", "store_id"])
    op.create_table(
        "photos",
        sa.Column("id", _ID, nullable=False),
        sa.Column("audit_id", _ID, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("width", sa.Integer(), nullable=False),
        sa.Column("height", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["audit_id"], ["audits.id"], name="fk_photos_audit_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_photos"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_photos_audit_id", "photos", ["audit_id"])
    op.create_table(
        "results",
        sa.Column("audit_id", _ID, nullable=False),
        sa.Column("audit_json", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["audit_id"], ["audits.id"], name="fk_results_audit_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("audit_id", name="pk_results"),
    )
    op.create_table(
        "gaps",
        sa.Column("id", _ID, nullable=False),
        sa.Column("store_id", _ID, nullable=False),
        sa.Column("bay_id", _ID, nullable=False),
        sa.Column("section", sa.Integer(), nullable=False),
        sa.Column("shelf", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("facings", sa.Integer()),
        sa.Column("sku", sa.Text()),
        sa.Column("lost_sales", sa.Float()),
        sa.Column("photo_id", _ID),
        sa.Column("box", sa.JSON()),
        sa.Column("first_seen", _TIME, nullable=False),
        sa.Column("last_seen", _TIME, nullable=False),
        sa.Column("closed_at", _TIME),
        sa.Column("outcome", sa.Text()),
        sa.Column("audit_id", _ID),
        sa.Column("part", sa.Integer()),
        sa.Column("bay_box", sa.JSON()),
        sa.ForeignKeyConstraint(["audit_id"], ["audits.id"], name="fk_gaps_audit_id", ondelete="SET NULL"),
        sa.ForeignKeyConstraint(["bay_id"], ["bays.id"], name="fk_gaps_bay_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["photo_id"], ["photos.id"], name="fk_gaps_photo_id", ondelete="SET NULL"),
        sa.ForeignKeyConstraint(["store_id"], ["stores.id"], name="fk_gaps_store_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_gaps"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_gaps_audit_id", "gaps", ["audit_id"])
    op.create_index("ix_gaps_bay_id", "gaps", ["bay_id"])
    op.create_index("ix_gaps_photo_id", "gaps", ["photo_id"])
    op.create_index("ix_gaps_store_id_closed_at", "gaps", ["store_id", "closed_at"])
    op.create_table(
        "look_groups",
        sa.Column("id", _ID, nullable=False),
        sa.Column("last_seen", _TIME, nullable=False),
        sa.Column("waiting", sa.Integer(), nullable=False),
        sa.Column("dismissal_id", _ID),
        sa.Column("photo_id", _ID, nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.Column("crop", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["dismissal_id"], ["corrections.id"], name="fk_look_groups_dismissal_id", ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(["photo_id"], ["photos.id"], name="fk_look_groups_photo_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_look_groups"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_look_groups_last_seen", "look_groups", ["last_seen"])
    op.create_index("ix_look_groups_photo_id", "look_groups", ["photo_id"])
    op.create_index("ix_look_groups_waiting", "look_groups", ["waiting"])
    op.create_table(
        "pictures",
        sa.Column("photo_id", _ID, nullable=False),
        sa.Column("preview", sa.LargeBinary(), nullable=False),
        sa.Column("jpeg", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["photo_id"], ["photos.id"], name="fk_pictures_photo_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("photo_id", name="pk_pictures"),
    )
    op.create_table(
        "facings",
        sa.Column("id", _ID, nullable=False),
        sa.Column("audit_id", _ID, nullable=False),
        sa.Column("part", sa.Integer(), nullable=False),
        sa.Column("bay_box", sa.JSON(), nullable=False),
        sa.Column("photo_id", _ID, nullable=False),
        sa.Column("box", sa.JSON(), nullable=False),
        sa.Column("shelf", sa.Integer()),
        sa.Column("position", sa.Integer()),
        sa.Column("length_mm", sa.Float()),
        sa.Column("confidence", sa.Float(), nullable=False),
        sa.Column("sku", sa.Text()),
        sa.Column("found_sku", sa.Text()),
        sa.Column("candidates", sa.JSON(), nullable=False),
        sa.Column("kin_sku", sa.Text()),
        sa.Column("near_sku", sa.Text()),
        sa.Column("is_reviewed", sa.Boolean(), nullable=False),
        sa.Column("group_id", _ID),
        sa.ForeignKeyConstraint(["audit_id"], ["audits.id"], name="fk_facings_audit_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["group_id"], ["look_groups.id"], name="fk_facings_group_id", ondelete="SET NULL"),
        sa.ForeignKeyConstraint(["photo_id"], ["photos.id"], name="fk_facings_photo_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_facings"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_facings_audit_id", "facings", ["audit_id"])
    op.create_index("ix_facings_group_id", "facings", ["group_id"])
    op.create_index("ix_facings_photo_id", "facings", ["photo_id"])
    op.create_index("ix_facings_sku", "facings", ["sku"])
    op.create_table(
        "fixes",
        sa.Column("id", _ID, nullable=False),
        sa.Column("audit_id", _ID, nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("section", sa.Integer(), nullable=False),
        sa.Column("shelf", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("facings", sa.Integer()),
        sa.Column("sku", sa.Text()),
        sa.Column("lost_sales", sa.Float()),
        sa.Column("photo_id", _ID),
        sa.Column("box", sa.JSON()),
        sa.Column("gap_id", _ID),
        sa.Column("done_at", _TIME),
        sa.Column("done_by", sa.Text()),
        sa.ForeignKeyConstraint(["audit_id"], ["audits.id"], name="fk_fixes_audit_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["gap_id"], ["gaps.id"], name="fk_fixes_gap_id", ondelete="SET NULL"),
        sa.ForeignKeyConstraint(["photo_id"], ["photos.id"], name="fk_fixes_photo_id", ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id", name="pk_fixes"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_fixes_audit_id", "fixes", ["audit_id"])
    op.create_index("ix_fixes_gap_id", "fixes", ["gap_id"])
    op.create_index("ix_fixes_photo_id", "fixes", ["photo_id"])
    op.create_table(
        "corrected",
        sa.Column("correction_id", _ID, nullable=False),
        sa.Column("facing_id", _ID, nullable=False),
        sa.ForeignKeyConstraint(
            ["correction_id"], ["corrections.id"], name="fk_corrected_correction_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["facing_id"], ["facings.id"], name="fk_corrected_facing_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("correction_id", "facing_id", name="pk_corrected"),
    )
    op.create_index("ix_corrected_facing_id", "corrected", ["facing_id"])
