"""Stretches of time, joined and taken from each other."""

from collections.abc import Iterable, Iterator

from endcap.core.tracks import Span


def joined(spans: Iterable[Span], slack_s: float = 0) -> list[Span]:
    """In order, with those that overlap or nearly touch made one."""
    whole = list[Span]()
    for span in sorted(spans, key=lambda span: span.start):
        if whole and span.start <= whole[-1].end + slack_s:
            whole[-1] = Span(whole[-1].start, max(whole[-1].end, span.end))
        else:
            whole.append(span)
    return whole


def without(whole: Span, holes: Iterable[Span]) -> Iterator[Span]:
    start = whole.start
    for hole in joined([*holes, Span(whole.end, float("inf"))]):
        if start < hole.start:
            yield Span(start, hole.start)
        start = max(start, hole.end)
