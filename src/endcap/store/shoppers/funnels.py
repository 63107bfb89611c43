"""From passed to kept, for each bay and each product."""

from typing import Any

from endcap.store.shoppers.estimates import Estimate, Row, proportion
from endcap.store.shoppers.measures import Place
from endcap.store.shoppers.schema import tallies
from endcap.store.shoppers.scope import Scope
from endcap.store.shoppers.stays import Counts

_STEPS = ("touched", "picked_up", "put_back", "kept")
_UNITS = ("units_taken", "units_returned", "unnamed")


class BayFunnel(Row):
    zone: str
    """The floor in front of a bay or a display."""
    withheld: bool
    """Too few shoppers passed for their figures to be shown."""
    passed: int | None
    """Shoppers who were in the zone. Empty with no camera."""
    stopped: int | None
    """Those who stayed 3 s or more."""
    touched: int | None
    """Shoppers who touched, took or put back. Empty with no sensor, or if it can name nobody."""
    picked_up: int | None
    """Shoppers who took something."""
    put_back: int | None
    """Shoppers who put something back."""
    kept: int | None
    """Shoppers who took more of a product than they put back anywhere."""
    units_taken: int | None
    """Units, whoever took them. Refills are left out."""
    units_returned: int | None
    """Units that were put back."""
    unnamed: int | None
    """Actions for which no shopper could be named. They count in units, and not in shoppers."""
    kept_share: Estimate | None
    """Of a bay, shoppers who kept over those who passed. Of a product, over those who picked it up."""
    camera_coverage: float | None
    """The share of the opening hours in which the zone was watched."""
    shelf_coverage: float | None
    """The same for the products' sensors."""


class ProductFunnel(BayFunnel):
    sku: str | None
    """Empty for what could not be named."""
    name: str | None
    """From the catalogue."""


def bays(scope: Scope, place: str | None = None) -> list[BayFunnel]:
    """The funnel by bay."""
    rows = [
        BayFunnel(
            **_passers(zone, own),
            **_actions(own, own.total),
            kept_share=own.estimate("bought"),
            shelf_coverage=scope.shelf_share([zone]),
        )
        for zone, own in _places(scope, place).items()
    ]
    return sorted(rows, key=lambda row: (-(row.kept or 0), -(row.passed or 0)))


def products(scope: Scope, place: str | None = None) -> list[ProductFunnel]:
    """The funnel by product. Those who passed and stopped are its bay's."""
    totals, rows = scope.totals("product", place, ("place", "item"), (*_STEPS, *_UNITS)), []
    for zone, own in _places(scope, place).items():
        watched, passers = scope.coverage.products(zone, scope.open_hours), _passers(zone, own)
        for sku in sorted({*watched, *(sku for where, sku in totals if where == zone)}):
            counts = totals.get((zone, sku), Counts())
            rows.append(
                ProductFunnel(
                    **passers,
                    **_actions(own, counts),
                    sku=sku or None,
                    name=scope.names.get(sku),
                    kept_share=None if passers["withheld"] else proportion(counts.kept, counts.picked_up),
                    shelf_coverage=watched.get(sku, 0),
                )
            )
    return sorted(rows, key=lambda row: -(row.units_taken or 0))


def _places(scope: Scope, zone: str | None) -> dict[str, Place]:
    daily = scope.daily("zone", *([tallies.c.place == zone] if zone else []))
    zones = [zone] if zone else sorted({*daily, *scope.coverage.categories})
    return {name: Place(scope, [name], daily.get(name)) for name in zones}


def _passers(zone: str, own: Place) -> dict[str, Any]:
    shown = own.has_camera and not _is_small(own)
    return {
        "zone": zone,
        "withheld": _is_small(own),
        "passed": round(own.total.people) if shown else None,
        "stopped": round(own.total.stopped) if shown else None,
        "camera_coverage": own.scope.share(own.cameras),
    }


def _actions(own: Place, counts: Counts) -> dict[str, Any]:
    named = own.names_shoppers and not _is_small(own)
    known = dict.fromkeys(_STEPS, named and own.sees_takes) | dict.fromkeys(_UNITS, own.sees_takes)
    known |= {"touched": named, "unnamed": own.has_shelf}
    return {name: round(getattr(counts, name)) if is_known else None for name, is_known in known.items()}


def _is_small(own: Place) -> bool:
    return own.scope.is_small(max(own.total.people, own.total.touched))
