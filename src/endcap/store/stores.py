"""Stores and their bays."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from sqlalchemy import Connection, func, select

from endcap.core.errors import EndcapError
from endcap.store.columns import now
from endcap.store.database import NotFoundError, upsert
from endcap.store.schema import bays, stores

MOST_LETTERS = 200
_KEPT = {"photo_days": 90, "history_days": None, "track_hours": 24}


@dataclass(frozen=True)
class Store:
    id: int
    key: str
    """Its name in addresses, roles and alerts."""
    name: str
    timezone: str
    photo_days: int | None
    """How long photos are kept; None for ever."""
    history_days: int | None
    track_hours: int
    """How long anything about a single shopper is kept."""

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def day_of(self, moment: datetime | None = None) -> date:
        return (moment or now()).astimezone(self.zone).date()

    def start_of(self, day: date) -> datetime:
        return datetime.combine(day, time(), self.zone)


@dataclass(frozen=True)
class StoreBay:
    id: int
    store_id: int
    name: str
    aisle: str | None
    category: str | None
    walk_order: int
    planogram_id: int | None


def monday_of(day: date) -> date:
    return day - timedelta(day.weekday())


def clean_name(text: str, what: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if not name or len(name) > MOST_LETTERS or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise EndcapError(f"{what} needs 1 to {MOST_LETTERS} printable letters")
    return name


def store_key(name: str) -> str:
    """ "Via Roma 12" and "via-roma-12" are one store."""
    if not (key := "-".join(re.findall(r"[^\W_]+", clean_name(name, "a store's name").casefold()))):
        raise EndcapError("a store's name needs a letter or a digit")
    return key


@cache
def timezones() -> list[str]:
    return sorted(available_timezones() - {"localtime"})


def all_stores(connection: Connection) -> list[Store]:
    return [Store(*row) for row in connection.execute(select(stores).order_by(stores.c.name))]


def get_store(connection: Connection, key: str) -> Store:
    if (row := connection.execute(select(stores).where(stores.c.key == store_key(key))).first()) is None:
        raise NotFoundError(f"there is no store called {key}")
    return Store(*row)


def save_store(connection: Connection, key: str, **changes: Any) -> Store:
    """Make the store if it is new, and set the given fields."""
    if changes.get("timezone", "UTC") not in timezones():
        raise EndcapError(f"{changes['timezone']!r} is no time zone; give one such as Europe/Rome")
    if "name" in changes:
        changes["name"] = clean_name(changes["name"], "a store's name")
    fresh = {"key": store_key(key), "name": clean_name(key, "a store's name"), "timezone": "UTC", **_KEPT}
    connection.execute(upsert(connection, stores).values(fresh).on_conflict_do_nothing())
    if changes:
        connection.execute(stores.update().where(stores.c.key == fresh["key"]).values(changes))
    return get_store(connection, key)


def bays_of(connection: Connection, store: Store) -> list[StoreBay]:
    """In walking order."""
    query = select(bays).where(bays.c.store_id == store.id).order_by(bays.c.walk_order, bays.c.id)
    return [StoreBay(*row) for row in connection.execute(query)]


def get_bay(connection: Connection, store: Store, bay_id: int) -> StoreBay:
    if (
        row := connection.execute(select(bays).where(bays.c.store_id == store.id, bays.c.id == bay_id)).first()
    ) is None:
        raise NotFoundError(f"{store.name} has no such bay")
    return StoreBay(*row)


def save_bay(connection: Connection, store: Store, name: str, **changes: Any) -> StoreBay:
    """Make the bay, at the end of the walk, if it is new, and set the given fields."""
    name, here = clean_name(name, "a bay's name"), bays.c.store_id == store.id
    last = select(func.coalesce(func.max(bays.c.walk_order), 0)).where(here).scalar_subquery()
    fresh = {"store_id": store.id, "name": name, "walk_order": last + 1}
    connection.execute(upsert(connection, bays).values(fresh).on_conflict_do_nothing())
    if changes:
        connection.execute(bays.update().where(here, bays.c.name == name).values(changes))
    return StoreBay(*connection.execute(select(bays).where(here, bays.c.name == name)).one())
