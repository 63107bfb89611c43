"""The page of people through the doors."""

from collections import defaultdict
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
        chart = Chart([f"{hour.hour:{layout}}" for hour in hours], {"Entered": [hour.entered for hour in hours]})
    else:
        chart = Chart([f"{day.day.day} {day.day:%b}" for day in days], {"Entered": [day.entered for day in days]})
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
