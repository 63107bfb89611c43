"""What one shopper adds to the store's figures. Every sum over time is made of these."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import Literal, NamedTuple, TypeVar

from endcap.core.events import ActionEvent, CrossingEvent, Event, TripEvent, VisitEvent

STOP_S, MOST_ACTIONS = 3.0, 6
DWELL_BANDS_S = (0, 1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 45, 60, 90, 120, 180, 300)
TRIP_BANDS_S = tuple(60 * minutes for minutes in (0, 1, 2, 3, 5, 7, 10, 15, 20, 30, 45, 60, 90))
Topic = Literal[
    "in", "out", "zone", "category", "product", "height", "dwell", "actions", "path", "trip", "sold", "till"
]


class Counts(NamedTuple):
    """Shoppers, unless said otherwise."""

    people: float = 0
    stopped: float = 0
    seconds: float = 0
    squares: float = 0
    """Of each shopper's seconds, for the interval of their mean."""
    cut_off: float = 0
    compared: float = 0
    """Those of whom it is known whether they had come before."""
    came_back: float = 0
    touched: float = 0
    picked_up: float = 0
    put_back: float = 0
    kept: float = 0
    units_taken: float = 0
    units_returned: float = 0
    unnamed: float = 0
    """Actions by nobody in particular."""
    unclear: float = 0
    """Reaches in which the sensor could not see what the hand held."""


class Entry(NamedTuple):
    topic: Topic
    time: float
    place: str
    item: str
    counts: Counts


_ONE = Counts(people=1)
_Event = TypeVar("_Event")
_Key = TypeVar("_Key")


def entries(events: Sequence[Event]) -> Iterator[Entry]:
    """For all the events of one shopper, or for a single event that names nobody."""
    seen, trip, refills = list[VisitEvent | ActionEvent](), None, 0
    for event in sorted(events, key=attrgetter("time", "id")):
        if isinstance(event, CrossingEvent):
            yield Entry(event.direction, event.time, event.line, "", _ONE)
        elif isinstance(event, ActionEvent) and event.kind == "refill":
            refills += 1
        elif isinstance(event, VisitEvent | ActionEvent):
            seen.append(event)
        elif isinstance(event, TripEvent):
            trip = event
    actions = [event for event in seen if isinstance(event, ActionEvent)]
    if refills and refills >= len(actions):  # Staff.
        return
    shopper = _Shopper(actions, trip)
    for zone, own in _by(seen, attrgetter("zone")).items():
        yield Entry("zone", own[0].time, zone, "", shopper.counts(own))
    for category, own in _by(seen, _category).items():
        yield Entry("category", time := own[0].time, category, "", counts := shopper.counts(own))
        if counts.people:
            yield Entry("dwell", time, category, _band(counts.seconds, DWELL_BANDS_S), counts)
        if counts.people and counts.touched:
            made = sum(isinstance(event, ActionEvent) for event in own)
            yield Entry("actions", time, category, str(min(made, MOST_ACTIONS)), counts)
    for (zone, sku), moves in _by(actions, lambda action: (action.zone, action.sku or "")).items():
        yield Entry("product", moves[0].time, zone, sku, shopper.counts(moves))
    for (category, height), moves in _by(actions, lambda action: (_category(action), action.height or "")).items():
        yield Entry("height", moves[0].time, category, height, shopper.counts(moves))
    stops = [event for event in seen if isinstance(event, VisitEvent) and event.dwell_s >= STOP_S]
    steps = {(_category(one), _category(following)): following.time for one, following in pairwise(stops)}
    yield from (Entry("path", time, *step, _ONE) for step, time in steps.items() if step[0] != step[1])
    if trip:
        whole = Counts(1, 0, trip.dwell_s, trip.dwell_s**2, 0, *shopper.known, kept=bool(shopper.basket))
        yield Entry("trip", trip.time, "", _band(trip.dwell_s, TRIP_BANDS_S), whole)


def units_of(action: ActionEvent) -> int:
    """Taken from the shelf. The kind gives the sign."""
    return {"pick_up": 1, "put_back": -1}.get(action.kind, 0) * abs(action.units or 1)


class _Shopper:
    def __init__(self, actions: list[ActionEvent], trip: TripEvent | None) -> None:
        # A pack that is put back in another bay was not kept either.
        self.basket = {sku for sku, own in _by(actions, attrgetter("sku")).items() if sum(map(units_of, own)) > 0}
        self.known = (0, 0) if trip is None or trip.returning is None else (1, int(trip.returning))

    def counts(self, events: Sequence[VisitEvent | ActionEvent]) -> Counts:
        visits, passed = [event for event in events if isinstance(event, VisitEvent)], Counts()
        if visits:
            seconds, cut_off = sum(visit.dwell_s for visit in visits), any(visit.cut_off for visit in visits)
            passed = Counts(1, seconds >= STOP_S, seconds, seconds**2, cut_off, *self.known)
        if len(visits) == len(events):
            return passed
        actions = [event for event in events if isinstance(event, ActionEvent)]
        moves = [(action.sku, units_of(action)) for action in actions]
        unclear = sum(action.kind == "touch" and action.units is None for action in actions)
        taken, returned = sum(max(units, 0) for _, units in moves), sum(max(-units, 0) for _, units in moves)
        if events[0].shopper is None:
            return Counts(units_taken=taken, units_returned=returned, unnamed=1, unclear=unclear)
        kept = any(units > 0 and sku in self.basket for sku, units in moves)
        return Counts(*passed[:7], 1, taken > 0, returned > 0, kept, taken, returned, 0, unclear)


def _by(events: Sequence[_Event], key: Callable[[_Event], _Key]) -> dict[_Key, list[_Event]]:
    groups = defaultdict(list)
    for event in events:
        groups[key(event)].append(event)
    return groups


def _category(event: VisitEvent | ActionEvent) -> str:
    return event.category or event.zone


def _band(seconds: float, bands: Sequence[int]) -> str:
    return str(bands[bisect_right(bands, seconds) - 1])
