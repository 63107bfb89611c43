"""Prints the figures of docs/store.md and docs/web-app.md.

python benchmarks/store.py corrections SET...   # each with catalog/, photos/ and truth.json
python benchmarks/store.py reshoots SET...      # each with photos/
python benchmarks/store.py uploads SET          # one at a time, then twenty at once
python benchmarks/store.py kills
python benchmarks/store.py pages DATA           # fills that data folder with a chain's history, once
"""

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import httpx2 as httpx
import numpy as np
from accuracy import header, row
from sqlalchemy import select

import endcap
from endcap.core.audit import Audit, PhotoAudit
from endcap.core.boxes import as_boxes, corners, iou
from endcap.core.pixels import scaled, shrunk
from endcap.core.planes import bounds
from endcap.io.coco import by_name, read_labels
from endcap.io.folders import find_pictures
from endcap.io.images import jpeg_bytes, read_picture, write_picture
from endcap.store import schema
from endcap.store.auditor import Auditor
from endcap.store.catalog import add_to_catalog
from endcap.store.columns import now
from endcap.store.database import Database
from endcap.store.inbox import folder_of, submit_photos
from endcap.store.questions.audits import stored_audit
from endcap.store.questions.floor import gaps_of
from endcap.store.reviews import Naming, correct_facing, name_group
from endcap.store.settling import use_anyway
from endcap.store.stores import monday_of, save_store
from endcap.store.tallies import tally
from endcap.synthetic.chance import Dice
from endcap.synthetic.optics import photographed

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from builders import family, shelf_of
from services import endcap_server, free_port, wait_for


def open_store(database, catalog):
    add_to_catalog(database, [(str(f.relative_to(catalog)), f) for f in sorted(catalog.rglob("*")) if f.is_file()])
    with database.writing() as connection:
        return save_store(connection, "test")


def audited(database, store, photos, bay):
    """Each photo's stored facings."""
    ids = {photo: submit_photos(database, store, f"{bay} {photo.name}", [(photo.name, photo)]).id for photo in photos}
    Auditor(database).drain()
    for audit_id in ids.values():
        use_anyway(database, store, audit_id)
    with database.reading() as connection:
        return {photo: stored_audit(connection, store, audit_id).facings for photo, audit_id in ids.items()}


def review(database, store, found, labels):
    """The labels stand in for a person: a click for each group, and one for each pair of products mixed up."""
    groups, mixed_up, named = defaultdict(list), {}, by_name(list(map(str, found)))
    for truth in labels.photos:
        for facing in found[Path(file)] if (file := truth.find_among(named)) else ():
            fits = iou(as_boxes(facing.box), truth.boxes)[0]
            sku = truth.skus[fits.argmax()] if fits.max(initial=0) >= 0.5 else None
            if facing.group_id:
                groups[facing.group_id].append(sku)
            elif sku and facing.sku and facing.sku != sku:
                mixed_up.setdefault((facing.sku, sku), facing.id)
    names = {group: sku for group, skus in groups.items() if (sku := Counter(skus).most_common(1)[0][0])}
    for group, sku in names.items():
        name_group(database, group, Naming(sku))
    for (_, sku), facing_id in mixed_up.items():
        correct_facing(database, store, facing_id, Naming(sku))
    right = [sku == names[group] for group in names for sku in groups[group] if sku]
    return Counter(clicks=len(names) + len(mixed_up), right=sum(right), named=len(right))


def corrections(sets):
    """Half the photos are reviewed and the other half scored, and then the other way round."""
    header(
        "Set",
        "Clicks",
        "Named rightly by them",
        "F1 before",
        "after",
        "Precision before",
        "after",
        "Recall before",
        "after",
    )
    for folder in sets:
        photos, labels = find_pictures(folder / "photos"), read_labels(folder / "truth.json")
        before, after, counts = {}, {}, Counter()
        for seen, other in ((photos[::2], photos[1::2]), (photos[1::2], photos[::2])):
            with TemporaryDirectory() as data, Database(data) as database:
                store = open_store(database, folder / "catalog")
                before |= (found := audited(database, store, seen, "seen"))
                counts += review(database, store, found, labels)
                after |= audited(database, store, other, "other")
        old, new = (endcap.evaluate(as_audit(found), folder / "truth.json") for found in (before, after))
        pairs = (getattr(scores, name) for name in ("f1", "precision", "recall") for scores in (old, new))
        row(folder.name, counts["clicks"], f"{counts['right']} of {counts['named']}", *pairs)


def as_audit(found):
    return Audit(tuple(PhotoAudit(str(photo), 0, 0, tuple(facings)) for photo, facings in found.items()))


def reshoots(folders, most=24):
    """Each bay is shot again, unchanged, from a simulated other spot and in other light. No gap should close."""
    header("Set", "Bays", "Gaps", "Seen again", "Out of sight", "Closed", "New", "New where one was open")
    for folder in folders:
        dice, counts, photos = Dice(0), Counter(), find_pictures(folder / "photos")
        with TemporaryDirectory() as data, Database(data) as database:
            with database.writing() as connection:
                store = save_store(connection, "test")
            for photo in photos[:: 1 + (len(photos) - 1) // most]:
                pixels = shrunk(read_picture(photo).pixels, 2000)
                size = pixels.shape[1::-1]
                frame = corners(as_boxes([0, 0, *size]))[0]
                inward = np.sign(frame.mean(0) - frame) * size * dice.arrays().uniform(0, 0.1, (4, 2))
                warp = cv2.getPerspectiveTransform(np.float32(frame + inward), np.float32(frame))
                write_picture(
                    again := Path(data, photo.name), photographed(cv2.warpPerspective(pixels, warp, size), dice, 0.4)
                )
                first, second = (gaps_after(database, store, shot) for shot in (photo, again))
                old = as_boxes(
                    [
                        first[gap.id].box
                        for gap in second.values()
                        if gap.id in first and (gap.is_unseen or gap.closed_at)
                    ]
                )
                old = bounds(warp, old * size[0] / read_picture(photo).width)
                counts.update(bays=1, gaps=len(first))
                for gap in second.values():
                    counts[
                        "new"
                        if gap.id not in first
                        else "closed"
                        if gap.closed_at
                        else "unseen"
                        if gap.is_unseen
                        else "same"
                    ] += 1
                    counts["doubled"] += gap.id not in first and iou(as_boxes(gap.box), old).max(initial=0) > 0.3
        row(folder.name, *(counts[name] for name in ("bays", "gaps", "same", "unseen", "closed", "new", "doubled")))


def gaps_after(database, store, photo):
    audited(database, store, [photo], "bay")
    with database.reading() as connection:
        found = [gap for closed in (False, True) for gap in gaps_of(connection, store, closed=closed)]
    return {gap.id: gap for gap in found if gap.bay == f"bay {photo.name}"}


API = "/api/stores/test"
PAGES = ["", "/audits", "/gaps", "/trends", "/find?q=brand", "/share", "/review", "/catalog"]


@contextmanager
def served(data, url, *arguments):
    port = free_port()
    place = ["--data", data, *(["--database", url] if url else [])]
    with (
        endcap_server(port, *place, *arguments, stderr=subprocess.DEVNULL, process_group=0) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False) as client,
    ):
        yield server, client


def timed(work, *arguments):
    start = time.perf_counter()
    return work(*arguments), time.perf_counter() - start


def post(client, bay, jpeg):
    answer = client.post(f"{API}/audits", data={"bay": bay}, files={"photos": ("photo.jpg", jpeg)})
    return answer.raise_for_status().json()["id"]


def waiting(client):
    return sum(audit["state"] == "waiting" for audit in client.get(f"{API}/audits?limit=25").json())


def uploads(folder, url):
    """The set's photos, enlarged to a phone's 12 megapixels."""
    pictures = [read_picture(photo).pixels for photo in find_pictures(folder / "photos")[:7]]
    jpegs = [jpeg_bytes(scaled(pixels, (12e6 / pixels[..., 0].size) ** 0.5), 92) for pixels in pictures] * 3
    with TemporaryDirectory() as data:
        with Database(data, url) as database:
            open_store(database, folder / "catalog")
        with served(data, url) as (_, client), ThreadPoolExecutor(20) as pool:

            def result(bay, jpeg):
                post(client, bay, jpeg)
                wait_for(lambda: not waiting(client))

            first, *later = [timed(result, f"alone {n}", jpeg)[1] for n, jpeg in enumerate(jpegs[:4])]
            header("First result s", "Later results s, median")
            row(first, float(np.median(later)))

            start, times = time.perf_counter(), []
            posts = [pool.submit(timed, post, client, f"bay {n}", jpeg) for n, jpeg in enumerate(jpegs[:20])]
            while not all(one.done() for one in posts) or waiting(client):
                answer, seconds = timed(client.get, f"/stores/test{PAGES[len(times) % len(PAGES)]}")
                times.append(1000 * seconds if answer.raise_for_status() else 0)
                time.sleep(0.15)
            states = Counter(audit["state"] for audit in client.get(f"{API}/audits?limit=20").json())
            header("Twenty at once", "All acknowledged s", "All audited s", "Pages", "Median ms", "95% ms", "Most ms")
            figures = np.quantile(times, (0.5, 0.95, 1)).round().astype(int)
            row(dict(states), max(one.result()[1] for one in posts), time.perf_counter() - start, len(times), *figures)


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        with suppress(OSError, ValueError):  # Its sender was killed.
            self.server.alerts.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.end_headers()

    def log_message(self, *_):
        pass


def kills(url, count):
    """SIGKILL, by turns while photos arrive and while they are audited. Each photo has one gap, in a bay of its own."""
    packs, dice = {str(seed): family(seed)[0] for seed in range(1, 5)}, random.Random(0)
    pixels = shelf_of(packs, [["1", "2-", "2-", "3"], ["4", "3", "3", "2"]], 0.6).pixels
    receiver = ThreadingHTTPServer(("127.0.0.1", 0), Receiver)
    receiver.alerts, hook = [], f"--webhook=http://127.0.0.1:{receiver.server_port}/"
    threading.Thread(target=receiver.serve_forever, daemon=True).start()
    unsent, acknowledged, cut_short, upload_s = [], {}, 0, 0.2

    def send(client, bay):
        with suppress(httpx.TransportError):
            acknowledged[bay] = post(client, bay, jpeg_bytes(pixels))

    with TemporaryDirectory() as data, Database(data, url) as database, ThreadPoolExecutor(8) as pool:
        with database.writing() as connection:
            save_store(connection, "test")
        for turn in range(count):
            with served(data, url, hook) as (server, client):
                unsent += [f"bay {turn}.{n}" for n in range(2)]
                start, sending = time.perf_counter(), [pool.submit(send, client, bay) for bay in unsent]
                if turn % 2:
                    _, upload_s = [one.result() for one in sending], time.perf_counter() - start
                    before = len(receiver.alerts)
                    wait_for(lambda: len(receiver.alerts) > before + 1 or not waiting(client))  # noqa: B023
                time.sleep(dice.uniform(0, upload_s * (3 if turn % 2 else 1)))
                (os.killpg if dice.random() < 0.5 else os.kill)(server.pid, signal.SIGKILL)
                unsent = [
                    bay for bay, one in zip(unsent, sending, strict=True) if one.result() or bay not in acknowledged
                ]
                cut_short += len(unsent)
        with served(data, url, hook) as (_, client):
            for bay in unsent:
                send(client, bay)
            wait_for(
                lambda: all(f"{name}_waiting 0.0" in client.get("/metrics").text for name in ("audits", "alerts")), 900
            )
            stored = [
                client.get(f"{API}/audits/{one['id']}").json() for one in client.get(f"{API}/audits?limit=9999").json()
            ]
            gaps = [gap["id"] for gap in client.get(f"{API}/gaps").json()]
        left = len(list(folder_of(database).glob("[0-9]*")))
    whole = {
        one["audit"]["id"]
        for one in stored
        if [p["is_kept"] for p in one["photos"]] == [True] and len(one["facings"]) == 6
    }
    alerted = Counter({alert["id"]: alert["gap"] for alert in receiver.alerts}.values())
    header(
        "Kills",
        "Acknowledged",
        "Cut short",
        "Lost",
        "Doubled",
        "Gaps",
        "With one alert",
        "Sent twice",
        "Left in the inbox",
    )
    lost, doubled = len(set(acknowledged.values()) - whole), len(stored) - len(acknowledged)
    once = sum(alerted[gap] == 1 for gap in gaps)
    row(
        count,
        len(acknowledged),
        cut_short,
        lost,
        doubled,
        len(gaps),
        once,
        len(receiver.alerts) - alerted.total(),
        left,
    )


def fill_chain(database, stores=50, bays=40, weeks=8, packs=60, products=20_000):
    """Rows alone, with no pictures."""
    dice, today = random.Random(0), now().date()
    with database.writing() as connection:

        def insert(table, rows):
            connection.execute(table.insert(), rows)

        listed = (
            {"sku": str(n), "name": f"Brand{n // 10} flavour {n % 10}", "brand": f"Brand{n // 10}"}
            for n in range(products)
        )
        insert(
            schema.products, [{**p, "category": f"C{int(p['sku']) * bays // products}", "listed": True} for p in listed]
        )
        audit = 0
        for number in range(stores):
            store = save_store(connection, f"test {number}" if number else "test")
            insert(schema.bays, [{"store_id": store.id, "name": f"Bay {n}", "walk_order": n} for n in range(bays)])
            rows = defaultdict(list)
            for back, bay in ((back, bay) for back in reversed(range(weeks)) for bay in range(bays)):
                audit, at, day = audit + 1, now() - timedelta(weeks=back), today - timedelta(weeks=back)
                place, box = {"store_id": store.id, "bay_id": number * bays + bay + 1}, [0, 0, 90, 90]
                figures = dict.fromkeys(("facings", "present", "listed", "correct", "checked", "planned"), packs)
                times = {"taken_at": at, "received_at": at, "day": day, "week": monday_of(day)}
                rest = {"state": "done", "photo_names": [], "advice": [], "is_latest": not back, "is_weekly": True}
                rows["audits"].append({"key": str(audit), **place, **figures, **times, **rest})
                rows["photos"].append({"audit_id": audit, "name": "photo", "width": 900, "height": 900})
                seen = {"audit_id": audit, "photo_id": audit, "part": 1, "box": box, "bay_box": box, "shelf": 1}
                for n in range(packs):
                    sku = str(bay * products // bays + dice.randrange(150))
                    rows["facings"].append({**seen, "position": n + 1, "sku": sku, "confidence": 1, "candidates": []})
                spell = {"first_seen": at, "last_seen": at, "closed_at": at + timedelta(hours=5) if back else None}
                rows["gaps"] += [
                    {**seen, **place, **spell, "section": 1, "position": 1, "outcome": "refilled" if back else None}
                ] * 3
            for table, some in rows.items():
                insert(getattr(schema, table), some)
        tally(connection, select(schema.audits.c.id))
        if not database.is_sqlite:
            connection.exec_driver_sql("ANALYZE")
    return audit, audit * packs


def pages(data, url):
    with Database(data, url) as database:
        with database.reading() as connection:
            is_empty = connection.scalar(select(schema.stores.c.id)) is None
        if is_empty:
            print("Audits and facings:", *fill_chain(database))
    week = monday_of(now().date())
    more = ["/audits/300", "/trends?days=365", "/find?q=brand7+flavour", "/share?view=all", "/share?view=stores"]
    more += [f"/share/crops?week={week}&category=C0&brand=Brand1&view=all", "/catalog?q=flavour+7", "/export.xlsx"]
    with served(data, url) as (_, client):
        header("Page", "First ms", "Median of 5 ms")
        for path in ["/stores", *(f"/stores/test{end}" for end in (*PAGES, *more))]:
            times = [1000 * timed(lambda: client.get(path).raise_for_status())[1] for _ in range(6)]  # noqa: B023
            row(path, round(times[0]), round(np.median(times[1:])))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["corrections", "reshoots", "uploads", "kills", "pages"])
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--database", help="An empty PostgreSQL database.")
    parser.add_argument("--kills", type=int, default=50)
    given = parser.parse_args()
    {
        "corrections": lambda: corrections(given.folders),
        "reshoots": lambda: reshoots(given.folders),
        "uploads": lambda: uploads(given.folders[0], given.database),
        "kills": lambda: kills(given.database, given.kills),
        "pages": lambda: pages(given.folders[0], given.database),
    }[given.what]()
