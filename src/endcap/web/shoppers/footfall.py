"""The page of people through the doors."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import mean

from fastapi import APIRouter, Request, Response

from endcap.store.shoppers import footfall
from endcap.store.shoppers.scope import Scope
from endcap.web.charts import Chart
from endcap.web.shoppers.periods import Period, Place, period_page

router = APIRouter(include_in_schema=False)
_HOURLY_DAYS, _TYPICAL_DAYS, _WHOLE = 7, 56, 0.9


@router.get("/stores/{store}/footfall")
def footfall_page(request: Request, scope: Period, place: Place = None) -> Response:
    days, lines = footfall.days(scope, place), [place] if place else scope.entrances
    lately = Scope.at_most(scope.connection, scope.store, scope.first, scope.last, _TYPICAL_DAYS)
    hours = footfall.hours(lately, place)
    if len(days) <= _HOURLY_DAYS:
        layout = "%a %H:%M" if len(days) > 1 else "%H:%M"
        chart = _chart([f"{hour.hour:{layout}}" for hour in hours], hours)
    else:
        chart = _chart([f"{day.day.day} {day.day:%b}" for day in days], days)
    by_hour = defaultdict(list)
    for hour in hours:
        if hour.entered is not None and (hour.coverage or 0) >= _WHOLE:
            by_hour[hour.hour.hour].append(hour.entered)
    typical = [round(mean(by_hour[hour]), 1) if hour in by_hour else None for hour in range(24)]
    return period_page(
        request,
        "footfall",
        scope,
        place=place,
        lines=lines,
        rows=days,
        hourly=len(days) <= _HOURLY_DAYS,
        chart=chart,
        typical=Chart([f"{hour:02}:00" for hour in range(24)], {"Entered": typical}),
        typical_days=len(lately.days),
        busiest=max(by_hour, key=lambda hour: mean(by_hour[hour]), default=None),
        coverage=scope.share([scope.coverage.of("line", line) for line in lines]),
    )


def _chart(labels: list[str], rows: Sequence[footfall.Hour | footfall.Day]) -> Chart:
    """A count from part of the time has its own colour, so that it does not pass for a quiet spell."""
    short = [row.coverage is not None and row.coverage < _WHOLE for row in rows]
    whole, partial = (
        [row.entered if is_short == wanted else None for row, is_short in zip(rows, short, strict=True)]
        for wanted in (False, True)
    )
    has_partial = any(count is not None for count in partial)
    return Chart(labels, {"Entered": whole} | ({"Entered, partly watched": partial} if has_partial else {}))
