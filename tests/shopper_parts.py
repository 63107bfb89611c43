"""Events as an integrator would write them."""

from datetime import UTC, datetime
from itertools import count

DAY, API = "2025-10-20", "/api/stores/roma/shoppers"
NINE = datetime(2025, 10, 20, 7, tzinfo=UTC).timestamp()
"""In Rome."""
MIDNIGHT = NINE - 9 * 3600
_ids = count()


def _event(kind, time, /, **fields):
    return {"type": kind, "id": f"e{next(_ids):06}", "time": time, "source": "sensor", **fields}


def crossing(time, direction="in", line="door", shopper=None):
    return _event("crossing", time, line=line, direction=direction, shopper=shopper)


def visit(shopper, zone, time=NINE, dwell_s=5, **more):
    return _event("visit", time, shopper=shopper, zone=zone, dwell_s=dwell_s, **more)


def act(shopper, kind, zone, time=NINE, sku="a", units=1, **more):
    return _event("shelf", time, shopper=shopper, kind=kind, zone=zone, sku=sku, units=units, **more)


def trip(shopper, time, dwell_s, returning=None):
    return _event("trip", time, shopper=shopper, dwell_s=dwell_s, returning=returning)


def watching(start=MIDNIGHT, hours=24, **places):
    usual = {"lines": ["door"], "zones": ["Tea", "Jam"], "shelves": {"Tea": ["a", "b"], "Jam": ["a", "b"]}}
    return _event("coverage", start, until=start + 3600 * hours, **(places or usual))


def post(client, events, store="roma"):
    answer = client.post(f"/api/stores/{store}/events", json={"events": events})
    assert answer.status_code == 200, answer.text
    return answer.json()


def report(client, name, store="roma", **query):
    answer = client.get(f"/api/stores/{store}/shoppers/{name}", params={"first": DAY, "last": DAY} | query)
    assert answer.status_code == 200, answer.text
    return answer.json()
