"""Weights and tracks to Baskets, for a recording or a live shelf."""

from collections import defaultdict

import numpy as np

from endcap.baskets import ledger
from endcap.baskets.attribution import attribute
from endcap.baskets.clocks import camera_lead
from endcap.baskets.linking import Person, people_in
from endcap.baskets.movements import movements
from endcap.baskets.pack_rmpf import track_at
from endcap.baskets.reaches import Crowd, Suspect
from endcap.baskets.sensors import sensor_states
from endcap.core.arrays import Array
from endcap.core.baskets import Baskets, Shopper
from endcap.core.boxes import as_boxes, centres
from endcap.core.methods import BasketMethod, Points, ensure_choice
from endcap.core.scales import BinLog, WeightChange
from endcap.core.tracks import Span, Tracks
from endcap.io.folders import PathLike
from endcap.io.settings import read_settings
from endcap.scales.layout import Layout
from endcap.scales.weighing import Scales

_SLACK_S, _LONGEST_DOUBT_S = 0.25, 30.0


class SmartShelf:
    """Give it readings with `scales.add` and people with `add_tracks`, and ask for `baskets` at any time."""

    def __init__(self, layout: Layout | PathLike, method: BasketMethod = "reach", points: Points = "both") -> None:
        ensure_choice(method, BasketMethod)
        ensure_choice(points, Points)
        self.layout = layout if isinstance(layout, Layout) else read_settings(layout, Layout)
        self.scales, self._bins = Scales(self.layout), {bin.id: bin for bin in self.layout.bins}
        self._method, self._points, self._tracks = method, points, list[Tracks]()

    def add_tracks(self, tracks: Tracks) -> None:
        self._tracks.append(tracks)

    def baskets(self, tracks: Tracks | None = None) -> Baskets:
        """Of everything so far. Later evidence may still change who made a recent event."""
        return self.explain(*self.scales.so_far(), Tracks.joined([*self._tracks, *([tracks] if tracks else [])]))

    def explain(self, changes: list[WeightChange], logs: list[BinLog], tracks: Tracks) -> Baskets:
        """Of these changes alone."""
        moves, times = movements(changes, self._bins), defaultdict(list)
        for move in moves:
            times[move.bin].append(move.time)
        event_times = {bin: np.array(own) for bin, own in times.items()}

        by_reach = self._method == "reach"
        people = people_in(tracks) if by_reach else [Person(own, (0, 0)) for _, own in tracks.one_by_one()]
        crowd = Crowd(people)
        reaches = {bin.id: crowd.reach_times(bin.box) for bin in self._bins.values() if bin.box}
        leads = camera_lead(event_times, reaches) if by_reach else None
        lead = 0.0 if leads is None else float(np.median(leads[1]))
        suspects = self._by_reach(moves, crowd, leads) if by_reach else self._as_published(moves, tracks, people)
        events = ledger.with_refills(attribute(moves, suspects, self._bins), self._bins)
        sensors = sensor_states(logs, {bin: own - lead for bin, own in reaches.items()}, event_times)
        return Baskets(
            tuple(events),
            ledger.basket_lines(events),
            ledger.with_actions(_shoppers(people, lead), events),
            ledger.stock_lines(events, self._bins, sensors),
            ledger.product_interest(events),
            ledger.hot_spots(events, logs, sensors),
            tuple(logs),
            self.scales.span or Span(0, 0),
            None if leads is None else round(lead, 2),
        )

    def _by_reach(
        self, moves: list[WeightChange], crowd: Crowd, leads: tuple[Array, Array] | None
    ) -> list[list[Suspect]]:
        suspects = []
        for move in moves:
            time = move.time + (0 if leads is None else float(np.interp(move.time, *leads)))
            # The hand is surely in the bin only in the middle of a short disturbance.
            doubt = max(_SLACK_S * (1 + 2 * (leads is None)), (move.end - move.start) / 2 - 0.6)
            known = doubt < _LONGEST_DOUBT_S
            suspects.append(crowd.suspects(self._bins[move.bin].box, time - doubt, time + doubt) if known else [])
        return suspects

    def _as_published(self, moves: list[WeightChange], tracks: Tracks, people: list[Person]) -> list[list[Suspect]]:
        """Its choice is final, so it is given evidence that nothing can outweigh."""
        landmarks = centres(as_boxes([bin.box for bin in self._bins.values() if bin.box]))
        shoppers = {int(person.tracks.ids[0]): number for number, person in enumerate(people, start=1)}
        boxes = (self._bins[move.bin].box for move in moves)
        chosen = (
            box and track_at(move.end, box, tracks, landmarks, self._points)
            for move, box in zip(moves, boxes, strict=True)
        )
        return [[] if track is None else [Suspect(shoppers[track], track, 100)] for track in chosen]


def _shoppers(people: list[Person], lead: float) -> tuple[Shopper, ...]:
    return tuple(
        Shopper(
            number,
            tuple(dict.fromkeys(person.tracks.ids.tolist())),
            round(float(person.tracks.times[0]) - lead, 3),
            round(float(person.tracks.times[-1]) - lead, 3),
        )
        for number, person in enumerate(people, start=1)
    )
