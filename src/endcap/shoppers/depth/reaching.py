"""Follows each thing that pierces a wall until it is gone, then asks what the hand held going in and coming out."""

from collections import Counter, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.core.traffic import Reach, ReachKind
from endcap.shoppers.depth.crops import hand_crop
from endcap.shoppers.depth.floor import Floor
from endcap.shoppers.depth.walls import Piercing, Sheet
from endcap.shoppers.trails import Trail

_OUTSIDE_S, _GONE_S, _LONGEST_HIDDEN_S = 0.25, 0.35, 4.0
_SAME_MM, _ARMS_LENGTH_MM, _LEAST_HAND = 230, 650, 0.5
_PAIRS: dict[tuple[bool, bool], ReachKind] = {(False, True): "pick_up", (True, False): "put_back"}


@dataclass(frozen=True)
class Moment:
    time_s: float
    depth: Array
    heights: Array
    foreground: Array
    colour: Callable[[], Pixels | None]
    """Decoded only if it is asked for."""


@dataclass
class _Contact:
    start_s: float
    entry: Array
    place: Array
    going_in: list[Moment]
    coming_out: list[Moment] = field(default_factory=list)
    owners: Counter[Trail] = field(default_factory=Counter)
    seen_s: float = 0
    possible_s: float = 0
    """The last time that it was seen, or could have been there unseen."""


class WallWatch:
    def __init__(self, sheet: Sheet, floor: Floor, classify: Callable[[list[Pixels]], Array]) -> None:
        """`classify` gives each crop's chances of a product, an empty hand, no hand and a refill."""
        self._sheet, self._floor, self._classify = sheet, floor, classify
        self._lately, self._open = deque[Moment](), list[_Contact]()
        self._refilled_s: dict[int | None, float] = {}

    def update(self, now: Moment, crowns: Mapping[Trail, Array]) -> list[Reach]:
        self._lately.append(now)
        while now.time_s - self._lately[0].time_s > _OUTSIDE_S:
            self._lately.popleft()
        for piercing in self._sheet.piercings(now.depth, now.heights, now.foreground):
            self._note(piercing, now, crowns)
        for contact in self._open:
            if contact.seen_s == now.time_s:  # Earlier frames would show a hand that is still in the shelf.
                contact.coming_out = [now]
            elif now.time_s - contact.seen_s < _LONGEST_HIDDEN_S and self._sheet.hides(contact.place, now.depth):
                contact.possible_s, contact.coming_out = now.time_s, [contact.coming_out[0], now]
            elif now.time_s - contact.possible_s <= _OUTSIDE_S:
                contact.coming_out.append(now)
        return self.close(now.time_s)

    def close(self, time_s: float = np.inf) -> list[Reach]:
        over = [contact for contact in self._open if time_s - contact.possible_s > _GONE_S]
        self._open = [contact for contact in self._open if time_s - contact.possible_s <= _GONE_S]
        reaches = []
        for reach in filter(None, (self._judged(contact) for contact in over if contact.seen_s > contact.start_s)):
            # A carton pierces the wall in several places, beside the hand that unpacks it.
            if reach.kind == "refill" and reach.start_s < self._refilled_s.get(reach.track, -np.inf) + _GONE_S:
                continue
            if reach.kind == "refill":
                self._refilled_s = {reach.track: reach.end_s}
            reaches.append(reach)
        return reaches

    def _note(self, piercing: Piercing, now: Moment, crowns: Mapping[Trail, Array]) -> None:
        near = (c for c in self._open if np.linalg.norm(c.place - piercing.place) < _SAME_MM)
        if (contact := next(near, None)) is None:
            self._open.append(contact := _Contact(now.time_s, piercing.place, piercing.place, list(self._lately)))
        contact.place = piercing.place
        contact.seen_s = contact.possible_s = now.time_s
        apart = {trail: float(np.linalg.norm(crown[:2] - piercing.body_xy)) for trail, crown in crowns.items()}
        if apart and apart[owner := min(apart, key=apart.__getitem__)] < _ARMS_LENGTH_MM:
            contact.owners[owner] += 1

    def _judged(self, contact: _Contact) -> Reach | None:
        # Only first and last is it the hand that is in the wall, and not a sloping arm. A pack stands above the hand.
        place = min(contact.entry, contact.place, key=lambda end: end[2])
        views = [(moment, contact.entry) for moment in contact.going_in]
        views += [(moment, contact.place) for moment in contact.coming_out]
        crops = [hand_crop(self._floor, seen.heights, seen.colour(), at, self._sheet.outward) for seen, at in views]
        verdict = judge(*np.split(self._classify(crops), [len(contact.going_in)]))
        track = next((trail.id for trail, _ in contact.owners.most_common() if trail.id), None)
        if verdict is None or (verdict[0] == "unknown" and track is None):
            return None
        times = np.round([(contact.start_s + contact.seen_s) / 2, contact.start_s, contact.seen_s], 3).tolist()
        along, height = round(self._sheet.along(place), 3), round(place[2])
        return Reach(
            times[0], self._sheet.wall.name, track, verdict[0], along, height, round(verdict[1], 3), *times[1:]
        )


def judge(going_in: Array, coming_out: Array) -> tuple[ReachKind, float] | None:
    """The frames of each way vote, by how sure they are. None for a shoulder or a trolley."""
    hands = [float(1 - way[:, 2].min()) for way in (going_in, coming_out)]
    if min(hands) < _LEAST_HAND:
        return ("unknown", max(hands)) if max(hands) > 0.95 else None
    product, empty, _, refill = np.concatenate([going_in, coming_out]).sum(0)
    if (refilling := float(refill / (product + empty + refill))) > 0.5:
        return "refill", refilling
    odds = [
        np.log((way[:, 0] + 0.03) / (way[:, 1] + 0.03)) @ (1 - way[:, 2]) / len(way) ** 0.5
        for way in (going_in, coming_out)
    ]
    sureness = float(np.prod(1 / (1 + np.exp(-np.abs(odds)))))
    return _PAIRS.get((odds[0] > 0, odds[1] > 0), "touch"), min(0.99, sureness * (1 - refilling) ** 0.5)
