"""The figures in docs/live.md and docs/analytics.md, on simulated events, with real servers on loopback.

python benchmarks/live.py fill DIR [EVENTS]     a year of a busy store, 10 million events unless given
python benchmarks/live.py pages DIR             every shopper page over that year
python benchmarks/live.py intake [DIR]          events a second over HTTP, into that store or an empty one
python benchmarks/live.py kills [COUNT]         kill the server or the watcher while load cells report
python benchmarks/live.py latency               from a weight step to the basket on the page
python benchmarks/live.py shelf                 the live shelf's processor time and memory
Set DATABASE to a PostgreSQL URL, or to "postgres" for a throwaway server.
"""

import http.client
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice
from pathlib import Path

from endcap.core.events import Batch
from endcap.store.database import Database
from endcap.store.schema import gaps, products
from endcap.store.shoppers.ingest import add_events
from endcap.store.shoppers.stays import Counts
from endcap.store.shoppers.till import save_sales
from endcap.store.stores import save_bay, save_store

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from live_parts import ENDCAP, Cells, shelf_toml, store_toml
from services import endcap_server, free_port, is_listening, mosquitto, postgres_server, program, wait_for

ZONES, SKUS_A_ZONE, DAYS, EVENTS_A_SHOPPER = [f"Bay {n + 1}" for n in range(24)], 80, 365, 17.2
PAGES = ["footfall", "shoppers", "shoppers/funnel?place=Bay+1", "shoppers/compare?measure=bought&control_place=Bay+2"]
PAGES += [f"shoppers/{name}" for name in ("funnel", "shelf", "heat", "paths", "gaps", "till", "data")]
PAGES += ["live", "sensors", "sensors/rules", "gaps"]
stack = ExitStack()


def database_url():
    url = os.environ.get("DATABASE")
    return stack.enter_context(postgres_server()) if url == "postgres" else url


def day_of_events(opens, shoppers, run, dice):
    """Each shopper passes 10 of 24 bays, and handles about four of 1,920 products. Each camera fails once a day."""
    for shopper in range(shoppers):
        start = now = opens + 13 * 3600 * (shopper + dice.random()) / shoppers
        own = [{"type": "crossing", "time": now, "line": "door", "direction": "in"}]
        for zone in dice.sample(ZONES, 10):
            now, dwell = now + dice.uniform(10, 80), round(dice.lognormvariate(1.5, 1), 1)
            own.append({"type": "visit", "time": now, "zone": zone, "dwell_s": dwell})
            while dice.random() < 0.3:
                sku, units = int(SKUS_A_ZONE * dice.random() ** 2), dice.choice((1, 1, 1, 2, -1, 0))
                kind = "pick_up" if units > 0 else "put_back" if units else "touch"
                product = {"sku": f"{zone[4:]}-{sku}", "bin": f"A{sku}", "height": ("top", "middle", "bottom")[sku % 3]}
                own.append({"type": "shelf", "time": now + 1, "zone": zone, "kind": kind, "units": units, **product})
        own.append({"type": "crossing", "time": now + 60, "line": "door", "direction": "out"})
        own.append({"type": "trip", "time": start, "dwell_s": now + 60 - start, "returning": dice.random() < 0.3})
        key = f"{dice.getrandbits(64):016x}"
        for n, event in enumerate(own):
            yield event | {"id": f"{run}:{shopper:05}:{n}", "source": event.get("zone", "door"), "shopper": key}
    for zone in ("door", *ZONES):
        skus = [f"{zone[4:]}-{sku}" for sku in range(SKUS_A_ZONE)]
        places = {"lines": [zone]} if zone == "door" else {"zones": [zone], "shelves": {zone: skus}}
        day = {"source": zone, "time": opens, "until": opens + 86_400 - dice.uniform(10, 900)}
        cells = [[x, y, dice.uniform(0, 50)] for x in range(4, 28) for y in range(6, 18)]
        yield {"type": "coverage", "id": f"{run}:{zone}", **day, **places}
        yield {"type": "presence", "id": f"{run}:{zone}+", **day, "people": 600, "cells": cells, "size": [640, 480]}


def fill(folder, events=10_000_000):
    """The last week goes through the intake. The shoppers of earlier days are copies of it, which is far quicker."""
    dice, shoppers, firsts = random.Random(0), round(int(events) / DAYS / EVENTS_A_SHOPPER), {}
    with Database(folder, database_url()) as database:
        with database.writing() as connection:
            store = save_store(connection, "big", timezone="Europe/Rome", track_hours=24 * 400)
            bays = [save_bay(connection, store, zone) for zone in ZONES]
            skus = [f"{zone[4:]}-{sku}" for zone in ZONES for sku in range(SKUS_A_ZONE)]
            connection.execute(products.insert(), [{"sku": s, "name": f"Pack {s}", "listed": True} for s in skus])
        for ago in range(1, DAYS + 1):
            opens = store.start_of(day := store.day_of() - timedelta(ago)) + timedelta(hours=8)
            told = list(day_of_events(opens.timestamp(), shoppers * (ago <= 7), day, dice))
            with database.writing() as connection:
                for start in range(0, len(told), 10_000):
                    add_events(connection, store, Batch(events=told[start : start + 10_000]).events)
                if ago <= 7:
                    save_sales(connection, store, Counter((day, e["sku"]) for e in told if e.get("kind") == "pick_up"))
                    firsts[ago % 7] = opens
                connection.execute(gaps.insert(), [a_gap(bay, opens, ago, dice) for bay in dice.sample(bays, 20)])
        with database.writing() as connection:
            copy_weeks(connection, min(firsts.values()).timestamp() - 8 * 3600)
            add_events(
                connection, store, Batch(events=list(day_of_events(time.time() - 3600, 1, "now", dice))[:1]).events
            )
            print(f"{connection.exec_driver_sql('SELECT count(*) FROM events').scalar():,} events")


def copy_weeks(connection, start):
    run, counts = connection.exec_driver_sql, ", ".join(Counts._fields)
    run("DELETE FROM tallies WHERE days > 1"), run("DELETE FROM seals")  # The next event adds the blocks up again.
    run("CREATE TEMPORARY TABLE weeks (n INTEGER)")
    run(f"INSERT INTO weeks VALUES {', '.join(f'({n})' for n in range(1, DAYS // 7 + 1))}")
    run(f"INSERT INTO tallies SELECT store_id, topic, 1, block - 7 * n, place, item, {counts} FROM weeks, tallies")
    run("INSERT INTO quarter_hours SELECT store_id, topic, place, quarter - 672 * n, people FROM weeks, quarter_hours")
    run(f"CREATE TEMPORARY TABLE week AS SELECT * FROM events WHERE time >= {start} AND shopper > '' ORDER BY id")
    for n in range(1, DAYS // 7 + 1):
        moved = f"'{n:02}' || id, revision, type, time - {604_800 * n}, '{n:02}' || shopper"
        run(f"INSERT INTO events SELECT store_id, {moved}, zone, received + {n}, body FROM week")


def a_gap(bay, opens, days_ago, dice):
    seen, hours = opens + timedelta(hours=dice.uniform(0, 8)), dice.expovariate(1 / 30)
    closed = seen + timedelta(hours=hours) if hours < 24 * (days_ago - 1) else None
    place = {"store_id": bay.store_id, "bay_id": bay.id, "section": 0, "shelf": 1, "position": 1}
    return place | {"first_seen": seen, "last_seen": seen, "closed_at": closed, "outcome": closed and "refilled"}


def server(folder, url, port=None):
    arguments = ["--data", folder, *(["--database", url] if url else [])]
    stack.enter_context(endcap_server(port := port or free_port(), *arguments, stderr=subprocess.DEVNULL))
    return port


def ask(port, path, body=None):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        connection.request("POST" if body else "GET", path, body, {"content-type": "application/json"})
        answer = connection.getresponse()
        assert answer.status == 200, (path, answer.status, answer.read()[:300])
        return answer.read()


def pages(folder):
    port, today = server(folder, database_url()), datetime.now(UTC).date()
    ask(port, "/healthz")
    print(f"{'ms: first, and median of 3':60}" + "".join(f"{days:>7} days" for days in (7, 30, DAYS)))
    for page in PAGES:
        print(f"{page:60}", end="")
        for days in (7, 30, DAYS):
            period, times = f"first={today - timedelta(days)}&last={today - timedelta(1)}", []
            for _ in range(3):
                start = time.perf_counter()
                ask(port, f"/stores/big/{page}{'&' if '?' in page else '?'}{period}")
                times.append(1000 * (time.perf_counter() - start))
            print(f"{times[0]:7.0f}{statistics.median(times):5.0f}", end="")
        print()


def intake(folder=None, events=20_000):
    folder, url = folder or stack.enter_context(tempfile.TemporaryDirectory()), database_url()
    with Database(folder, url) as database, database.writing() as connection:
        save_store(connection, "big")
    port = server(folder, url)
    for size, count in ((100, events // 4), (500, events), (5000, events)):
        day = day_of_events(time.time() - 14 * 3600, count // 15, f"intake-{time.time()}", random.Random())
        told = sorted(islice(day, count), key=lambda event: event["time"])
        bodies = [json.dumps({"events": told[start : start + size]}) for start in range(0, count, size)]
        start = time.perf_counter()
        stored = sum(json.loads(ask(port, "/api/stores/big/events", body))["stored"] for body in bodies)
        print(f"batches of {size}: {stored / (time.perf_counter() - start):,.0f} events a second")


class Rig:
    """A server, a broker, a watcher and eight bins that report 10 times a second."""

    def __init__(self):
        self.folder, url = Path(stack.enter_context(tempfile.TemporaryDirectory())), database_url()
        with Database(self.folder, url) as database, database.writing() as connection:
            save_store(connection, "roma")
        self.port, broker = free_port(), free_port()
        stack.enter_context(mosquitto(broker))
        config = store_toml(self.folder, self.port, broker, bins=8)
        serve = ["serve", "--port", str(self.port), "--data", self.folder, *(["--database", url] if url else [])]
        self.commands, self.processes, self.started = {"server": serve, "watcher": ["watch", config]}, {}, {}
        for name in self.commands:
            self.start(name)
            stack.callback(self.kill, name)
        self.cells = stack.enter_context(Cells(broker, bins=8))
        wait_for(partial(self.is_at_work, "watcher"))

    def is_at_work(self, name):
        if not is_listening(self.port):
            return False
        heard = (datetime.fromisoformat(sensor["heard"]).timestamp() for sensor in self.live()["sensors"])
        return name == "server" or max(heard, default=0) > self.started[name]

    def start(self, name):
        self.started[name] = time.time()
        self.processes[name] = subprocess.Popen([*ENDCAP, *self.commands[name]], stderr=subprocess.DEVNULL)

    def kill(self, name):
        self.processes[name].kill()
        self.processes[name].wait()

    def live(self):
        return json.loads(ask(self.port, "/api/stores/roma/live"))


def kills(count=50):
    """Beside the watcher, a client posts 1,000 crossings a second, and repeats each batch until it is confirmed."""
    rig, dice, stop, confirmed, taken = Rig(), random.Random(1), threading.Event(), [0], Counter()

    def post():
        while not stop.wait(0.2):
            crossing = {"type": "crossing", "time": time.time(), "source": "c", "line": "door", "direction": "in"}
            body = json.dumps({"events": [crossing | {"id": str(confirmed[0] + n)} for n in range(200)]})
            while True:
                try:
                    ask(rig.port, "/api/stores/roma/events", body)
                    break
                except (OSError, http.client.HTTPException):
                    time.sleep(0.05)
            confirmed[0] += 200

    def shop():
        while not stop.wait(0.6):
            rig.cells.take(bin := taken.total() % 8)
            taken[f"B{bin}"] += 1

    threads, killed = [threading.Thread(target=job) for job in (post, shop)], Counter()
    for thread in threads:
        thread.start()
    for _ in range(int(count)):
        name = dice.choice(list(rig.commands))
        if dice.random() < 0.8:  # The others may fall in its start.
            wait_for(partial(rig.is_at_work, name))
        time.sleep(dice.uniform(0, 2))
        rig.kill(name), rig.start(name), killed.update([name])
    stop.set()
    for thread in threads:
        thread.join()
    time.sleep(3)
    rig.started["watcher"] = time.time()
    wait_for(partial(rig.is_at_work, "watcher"))
    rows = [line.split(",") for line in ask(rig.port, "/api/stores/roma/shoppers/events.csv").decode().splitlines()]
    found = Counter(row[12] for row in rows if row[11] == "pick_up" and row[14] == "1")
    summed = sum(day["entered"] or 0 for day in json.loads(ask(rig.port, "/api/stores/roma/shoppers/days")))
    stock = {bin["bin"]: Cells.OPENING - bin["count"] for bin in rig.live()["stock"]}
    kinds = Counter(row[1] for row in rows)
    print(f"killed {dict(killed)}")
    print(f"crossings: {confirmed[0]} confirmed, {kinds['crossing']} stored, {summed} in the sums")
    print(f"pick-ups: {taken.total()} made, {kinds['shelf']} stored, {(taken - found).total()} lost, ", end="")
    print(f"{(found - taken).total()} doubled; the stock is {'right' if stock == taken else 'WRONG'}")


def latency(count=20):
    from playwright.sync_api import sync_playwright

    rig, playwright = Rig(), stack.enter_context(sync_playwright())
    page = stack.enter_context(playwright.chromium.launch(executable_path=program("chromium"))).new_page()
    page.goto(f"http://127.0.0.1:{rig.port}/stores/roma/live")
    waits = []
    for done in range(int(count)):
        time.sleep(random.uniform(0.2, 0.7))
        start = time.time()
        rig.cells.take(done % 8)
        units = "[...document.querySelectorAll('.basket .badge')].reduce((n, b) => n + +b.textContent.slice(2), 0)"
        while page.evaluate(units) <= done:
            time.sleep(0.03)
        waits.append(time.time() - start)
    print(f"from the step to the page: median {statistics.median(waits):.2f} s, worst {max(waits):.2f} s")


def shelf(bins=8, hours=0.5):
    """As fast as it will go, in the watcher's own steps, with a take every 20 s."""
    import numpy as np

    from endcap.edge.shelf import LiveShelf, Memory
    from endcap.edge.shoppers import Shoppers
    from endcap.edge.view import View
    from endcap.io.settings import read_settings
    from endcap.scales.as_events import ShelfEvents
    from endcap.scales.layout import Layout

    bins, steps, noise = int(bins), int(float(hours) * 18_000), np.random.default_rng(0)
    layout = read_settings(shelf_toml(Path(stack.enter_context(tempfile.TemporaryDirectory())), bins), Layout)
    live = LiveShelf(layout, ShelfEvents("shelf", layout, "run"), Memory(), View(Shoppers()))
    grams, start = np.full(bins, 90_000.0), time.process_time()
    for step in range(1, steps + 1):
        grams[step // 100 % bins] -= 100 * (step % 100 == 0)
        for tick in (2 * step, 2 * step + 1):
            live.add((f"B{n}", 1.8e9 + tick / 10, g) for n, g in enumerate(noise.normal(grams, 1).tolist()))
        live.news(heartbeat=step % 50 == 0)
        if step % (steps // 3) == 0:
            share, peak = (time.process_time() - start) / (step / 5), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            print(f"{bins} bins, {step / 300:.0f} min: {share:.1%} of a core, {peak / 1000:.0f} MB")


if __name__ == "__main__":
    with stack:
        {job.__name__: job for job in (fill, pages, intake, kills, latency, shelf)}[sys.argv[1]](*sys.argv[2:])
