"""What every table is built from."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, Column, DateTime, Dialect, ForeignKey, Integer, MetaData, TypeDecorator

from endcap.core.boxes import Box

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    }
)
Id = BigInteger().with_variant(Integer, "sqlite")


class UtcTime(TypeDecorator[datetime]):
    """Takes a time in any zone, and gives it back in UTC."""

    impl, cache_ok = DateTime(timezone=True), True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=value.tzinfo or UTC).astimezone(UTC)


class StoredBox(TypeDecorator[Box]):
    impl, cache_ok = JSON(none_as_null=True), True

    def process_result_value(self, value: Any, dialect: Dialect) -> Box | None:
        return tuple(value) if value else None


def now() -> datetime:
    return datetime.now(UTC)


def key() -> Column[int]:
    return Column("id", Id, primary_key=True)


def needed(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def owner(name: str, table: str, **options: Any) -> Column[int]:
    """The row goes when its owner does."""
    return Column(name, Id, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, **options)


def link(name: str, table: str, **options: Any) -> Column[int]:
    """Empty once the other row has gone."""
    return Column(name, Id, ForeignKey(f"{table}.id", ondelete="SET NULL"), **options)
