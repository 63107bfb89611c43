"""One store over some days: its sums, its coverage and its rules, each read once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from functools import cached_property

import numpy as np
from sqlalchemy import ColumnElement, Connection, func, select, union_all

from endcap.core.arrays import Array
from endcap.core.errors import EndcapError
from endcap.store.schema import products
from endcap.store.shoppers.blocks import tiling
from endcap.store.shoppers.coverage import Coverage, Watch, any_of, share, together
from endcap.store.shoppers.rules import rules_of
from endcap.store.shoppers.schema import tallies
from endcap.store.shoppers.stays import Counts, Topic
from endcap.store.shoppers.sums import sealed_day
from endcap.store.stores import Store

MOST_DAYS, USUAL_DAYS = 800, 7
_FIRST_DAY, _LAST_DAY = date(2000, 1, 1), date(2100, 1, 1)


class Scope:
    """From `first` to `last`, both included. By default, the week up to the latest day with figures."""

    def __init__(self, connection: Connection, store: Store, first: date | None = None, last: date | None = None):
        self.connection, self.store, self.rules = connection, store, rules_of(connection, store)
        if not all(_FIRST_DAY <= day <= _LAST_DAY for day in (first, last) if day):
            raise EndcapError("a period must lie between 2000 and 2100")
        self.last = last or max(first or _FIRST_DAY, self._latest_day())
        first = first or self.last - timedelta(USUAL_DAYS - 1)
        if not 0 <= (self.last - first).days < MOST_DAYS:
            raise EndcapError(f"a period must end after it starts, and last at most {MOST_DAYS} days")
        self.first = min(self.last, max(first, earliest_day(store)))
        self.days = [self.first + timedelta(n) for n in range((self.last - self.first).days + 1)]
        self.midnights = np.array([store.start_of(day).timestamp() for day in [*self.days, self.last + timedelta(1)]])
        self.whole_days = np.column_stack([self.midnights[:-1], self.midnights[1:]])

    @classmethod
    def at_most(cls, connection: Connection, store: Store, first: date, last: date, days: int = MOST_DAYS) -> "Scope":
        """The end of the period, if it is longer than `days`."""
        return cls(connection, store, min(last, max(first, last - timedelta(days - 1))), last)

    @cached_property
    def open_hours(self) -> Array:
        """For each day, when the store opens and closes."""
        rules, hours = self.rules, []
        for day in self.days:
            opens = datetime.combine(day, rules.opens, self.store.zone)
            closes = datetime.combine(day + timedelta(rules.closes <= rules.opens), rules.closes, self.store.zone)
            hours.append([opens.timestamp(), (opens if day.weekday() in rules.closed_on else closes).timestamp()])
        return np.array(hours)

    @cached_property
    def coverage(self) -> Coverage:
        return Coverage(self.connection, self.store, self.midnights[0], self.midnights[-1])

    @cached_property
    def line_names(self) -> list[str]:
        return sorted({*self.coverage.places("line"), *self.places("in"), *self.places("out")})

    @cached_property
    def entrances(self) -> list[str]:
        return self.rules.entrances_among(self.line_names)

    @cached_property
    def doors(self) -> list[Watch]:
        return [self.coverage.of("line", line) for line in self.entrances]

    @cached_property
    def entrants(self) -> Array:
        counts = self.daily("in", tallies.c.place.in_(self.entrances)).values()
        return np.asarray(np.reshape([own.people for own in counts], (-1, len(self.days))).sum(0))

    def zones_of(self, category: str | None) -> list[str]:
        """Those that were watched; of all categories for None."""
        return [zone for zone, own in self.coverage.categories.items() if category in (None, own)]

    def cameras(self, zones: Iterable[str]) -> list[Watch]:
        return [self.coverage.of("zone", zone) for zone in zones]

    def share(self, watches: Sequence[Watch]) -> float | None:
        """Of the opening hours."""
        return share(watches, self.open_hours)

    def together(self, watches: Sequence[Watch]) -> Array:
        """For each day. Where none ran in the opening hours, as on a closed day, the whole day decides."""
        in_hours = any_of(watches).seconds(self.open_hours) > 0
        return together(watches, np.where(in_hours[:, None], self.open_hours, self.whole_days))

    def shelf_share(self, zones: Iterable[str]) -> float | None:
        """The mean over each zone's products, and then over the zones."""
        means = [np.mean([s or 0 for s in self.coverage.products(z, self.open_hours).values()] or 0) for z in zones]
        return round(float(np.mean(means)), 6) if means else self.share([])

    def places(self, topic: Topic) -> list[str]:
        return sorted(self.connection.scalars(select(tallies.c.place).where(*self._days_of(topic)).distinct()))

    def daily(self, topic: Topic, *conditions: ColumnElement[bool]) -> dict[str, Counts]:
        """By place, with an array over the days in each field."""
        c, first = tallies.c, self.first.toordinal()
        fields = Counts._fields[:1] if topic == "in" else Counts._fields
        query = select(c.place, c.block, *(c[name] for name in fields))
        rows = self.connection.execute(query.where(*self._days_of(topic), *conditions)).all()
        found = defaultdict[str, Array](lambda: np.zeros((len(self.days), len(Counts._fields))))
        for place, day, *counts in rows:
            found[place][day - first, : len(fields)] = counts
        return {place: Counts(*table.T) for place, table in found.items() if table.any()}

    def totals(
        self,
        topic: Topic,
        place: str | None = None,
        by: Sequence[str] = ("item",),
        fields: Sequence[str] = Counts._fields,
        days: Sequence[date] | None = None,
    ) -> dict[tuple[str, ...], Counts]:
        """For one place or for all. Only `fields` are filled."""
        c, here = tallies.c, [] if place is None else [tallies.c.place == place]
        own = select(*(c[name] for name in (*by, *fields))).where(*self._of(topic), *here)
        rows = union_all(
            *(own.where(blocks) for blocks in tiling(tallies, self.days if days is None else days, self._sealed))
        ).subquery()
        keys = [rows.c[name] for name in by]
        sums = self.connection.execute(select(*keys, *(func.sum(rows.c[name]) for name in fields)).group_by(*keys))
        found = {row[: len(by)]: Counts(**dict(zip(fields, row[len(by) :], strict=True))) for row in sums.all()}
        return {key: counts for key, counts in found.items() if max(counts) > 0.5}

    def is_small(self, people: float) -> bool:
        """Figures on so few could be traced to them."""
        return 0 < people < self.rules.least_group

    @cached_property
    def names(self) -> dict[str, str]:
        """By SKU."""
        return product_names(self.connection)

    @cached_property
    def _sealed(self) -> int:
        return sealed_day(self.connection, self.store)

    def _of(self, topic: Topic) -> tuple[ColumnElement[bool], ...]:
        return tallies.c.store_id == self.store.id, tallies.c.topic == topic

    def _days_of(self, topic: Topic) -> tuple[ColumnElement[bool], ...]:
        within = tallies.c.block.between(self.first.toordinal(), self.last.toordinal())
        return *self._of(topic), tallies.c.days == 1, within

    def _latest_day(self) -> date:
        today = self.store.day_of()
        latest = select(func.max(tallies.c.block)).where(tallies.c.days == 1, tallies.c.block <= today.toordinal())
        found = [self.connection.scalar(latest.where(*self._of(topic))) for topic in ("in", "zone")]
        return max((date.fromordinal(day) for day in found if day), default=today)


def earliest_day(store: Store) -> date:
    kept = store.history_days
    return _FIRST_DAY if kept is None else store.day_of() - timedelta(min(kept, 9000))


def product_names(connection: Connection) -> dict[str, str]:
    return dict(connection.execute(select(products.c.sku, products.c.name).where(products.c.name.is_not(None))).all())
