"""Writes shoppers' trips through the store, beside each camera's own results."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from statistics import median
from urllib.parse import quote

from endcap.io.folders import PathLike
from endcap.io.tables import write_records
from endcap.reports.rendering import render
from endcap.reports.traffic import write_traffic
from endcap.shoppers.journeys import Leg
from endcap.shoppers.site import SiteJourneys, Trip

_MOST_PATHS = 30


def write_journeys(found: SiteJourneys, out: PathLike, links: Mapping[str, str] | None = None) -> Path:
    """Write the tables and the report, whose path is returned. `links` are further pages for it to lead to."""
    folder = Path(out)
    for name, traffic in found.traffic.items():
        write_traffic(traffic, folder / "cameras" / name, found.cameras[name])
    write_records(folder / "trips.csv", Trip, found.trips)
    write_records(folder / "legs.csv", Leg, found.legs)
    stays = [trip.time_in_store_s for trip in found.trips if trip.time_in_store_s is not None]
    render(
        "journeys.html",
        folder / "report.html",
        found=found,
        links={f"Camera {name}": f"cameras/{quote(name)}/report.html" for name in found.traffic} | dict(links or {}),
        entered=sum(trip.entered is not None for trip in found.trips),
        whole=len(stays),
        stay_s=median(stays) if stays else None,
        returning=[trip.returning for trip in found.trips if trip.returning is not None],
        ambiguous=sum(leg.linked_by == "ambiguous" for leg in found.legs),
        paths=Counter(trip.path for trip in found.trips if trip.path).most_common(_MOST_PATHS),
    )
    return folder / "report.html"
