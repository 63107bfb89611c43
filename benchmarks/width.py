"""Prints the table of docs/speed.md: each feature on a usual input and on one ten times as large, by each interface.

python benchmarks/width.py [FEATURE...] [--video FILE] [--by command python http]

The inputs are drawn or simulated, and kept in build/width. Tracking loops the video that it is given.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache
from itertools import count, cycle, islice
from pathlib import Path

import av
import cv2
import httpx2
import numpy as np
from accuracy import header, row
from joins import write_parts
from people import write_day
from speed import draw_products, timed

import endcap
from endcap.core.tracks import WIDTH, Tracks
from endcap.io.audit_json import write_audit
from endcap.io.folders import find_pictures
from endcap.io.images import read_picture, write_picture
from endcap.io.tracks_csv import write_tracks
from endcap.reports.results import write_figures
from endcap.synthetic.bays import tidy_bay
from endcap.synthetic.chance import Dice
from endcap.synthetic.lettering import Typefaces
from endcap.synthetic.packs import draw_family
from endcap.synthetic.stocking import in_sizes

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from builders import audit_of, save_plan
from services import endcap_server, free_port

INPUTS = Path(os.environ.get("WIDTH_INPUTS", "build/width"))
PACKS, BAY = INPUTS / "demo/catalog", INPUTS / "demo/photos/bay.jpg"
OUT = Path(tempfile.mkdtemp())
NAMES = (f"n{number}" for number in count())


@dataclass
class Job:
    size: str
    command: tuple
    python: object = None
    http: object = None


def made(name, make):
    """`make` fills a folder, once."""
    if not (folder := INPUTS / name).exists():
        (draft := INPUTS / "draft").mkdir(parents=True, exist_ok=True)
        make(draft)
        draft.rename(folder)
    return folder


@cache
def catalog():
    return endcap.Catalog(PACKS)


@cache
def demo_audit():
    return endcap.audit(BAY, catalog())


def sent(client, url, field, files, **data):
    parts = [(field, (file.name, file.read_bytes())) for file in files]
    return client.post(url, files=parts, data=data).raise_for_status()


def audited_over_http(client, photos):
    """Until the result can be read."""
    place = sent(client, "/api/stores/s/audits", "photos", photos, bay=next(NAMES)).headers["location"]
    while '"state":"waiting"' in client.get(place).text:
        time.sleep(0.02)


def audit_job(size, folder, bay=False):
    photos = find_pictures(folder)
    return Job(
        size,
        ("audit", folder, "--catalog", PACKS, "--out", OUT, *["--bay"] * bay),
        lambda: endcap.write_results(endcap.audit(folder, catalog(), bay=bay), OUT, catalog()),
        lambda client: audited_over_http(client, photos),
    )


def start(scale):
    return Job("`--help`", ("--help",)) if scale == 1 else None


def index(scale):
    def make(folder):
        for number, shot in zip(range(100 * scale), cycle(draw_products(INPUTS / "drawn", 300))):
            write_picture(folder / f"{number}.jpg", np.roll(read_picture(shot).pixels, number // 300, 2)[scale:])

    folder = made(f"index-{scale}", make)
    return Job(
        f"{100 * scale:,} pack shots",
        ("index", folder),
        lambda: endcap.check_catalog(endcap.Catalog(folder)),
        lambda client: sent(client, "/api/catalog", "files", find_pictures(folder)),
    )


def photo(scale):
    zoom = (5 * scale / 3.2) ** 0.5

    def make(folder):
        write_picture(folder / "a.jpg", cv2.resize(read_picture(BAY).pixels, None, None, zoom, zoom))

    return audit_job(f"one photo of {5 * scale} MP", made(f"photo-{scale}", make))


def bay(scale):
    def make(folder):
        dice, width = Dice(scale), 1700 * (0.7 * scale + 0.3)
        families = [[draw_family(dice, Typefaces(), 2, 300, "box") for _ in range(4 * scale)] for _ in range(6)]
        scene = tidy_bay([in_sizes(some, 250, dice) for some in families], (round(width), 2200), width)
        write_parts(scene.pixels, 2 * scale, folder, np.random.default_rng(0))

    return audit_job(f"{2 * scale} photos joined", made(f"bay-{scale}", make), bay=True)


def check(scale):
    rows = [
        [f"E{101 + n % 22}" for n in np.random.default_rng(s).integers(0, 22, 9 * scale).repeat(3)] for s in range(8)
    ]
    rows = [own[: 25 * scale] for own in rows]

    def make(folder):
        save_plan(folder / f"plan-{scale}.csv", *map(" ".join, rows))
        seen = (" ".join("_" if n % 20 == 7 else sku for n, sku in enumerate(own)) for own in rows)
        write_audit(audit_of(*seen), folder / "audit.json")

    folder = made(f"check-{scale}", make)
    stored, plan = folder / "audit.json", folder / f"plan-{scale}.csv"
    return Job(
        f"{200 * scale:,} positions",
        ("check", stored, "--planogram", plan, "--catalog", PACKS, "--out", OUT),
        lambda: endcap.write_results(endcap.check(endcap.read_audit(stored), plan, catalog()), OUT, catalog()),
        lambda client: sent(client, "/api/planograms", "file", [plan]),
    )


def repeated_audit(scale):
    def make(folder):
        (one,), (whole,) = demo_audit().photos, demo_audit().bays
        files = [str(INPUTS / f"report-{scale}/{number}.jpg") for number in range(50 * scale)]
        for file in files:
            os.link(BAY, folder / Path(file).name)
        bays = tuple(replace(whole, views=(replace(whole.views[0], file=file),)) for file in files)
        many = replace(demo_audit(), photos=tuple(replace(one, file=file) for file in files), bays=bays)
        write_audit(many, folder / "audit.json")

    return made(f"report-{scale}", make) / "audit.json"


def report(scale):
    stored = repeated_audit(scale)
    return Job(f"{50 * scale} photos", (), lambda: endcap.write_results(endcap.read_audit(stored), OUT, catalog()))


def export(scale):
    stored = endcap.read_audit(repeated_audit(scale))
    return Job(f"{len(stored.facings):,} facings", (), lambda: write_figures(stored, OUT))


def find(scale):
    stored, query = repeated_audit(scale), "E122"
    return Job(f"{50 * scale} stored photos", (), lambda: endcap.find(query, endcap.read_audit(stored), catalog()))


def identify(scale):
    def make(folder):
        pixels = read_picture(BAY).pixels
        for number, facing in zip(range(20 * scale), cycle(demo_audit().facings)):
            x0, y0, x1, y1 = map(int, facing.box)
            write_picture(folder / f"{number}.jpg", pixels[y0:y1, x0:x1])

    folder = made(f"crops-{scale}", make)
    command = "identify", folder, "--catalog", PACKS, "--out", OUT / "names.csv"
    return Job(f"{20 * scale} crops", command, lambda: endcap.identify(folder, catalog()))


def track(scale):
    def frames():
        while True:
            with av.open(str(arguments.video)) as source:
                yield from (frame.to_ndarray(format="rgb24") for frame in source.decode(video=0))

    def make(folder):
        with av.open(str(folder / "a.mp4"), "w") as film:
            height, width, _ = next(frames()).shape
            stream = film.add_stream("h264", 10, {"preset": "ultrafast"}, width=width, height=height)
            for pixels in islice(frames(), 120 * scale):
                film.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
            film.mux(stream.encode())

    if not arguments.video:
        return None
    video = made(f"video-{arguments.video.parent.name}-{scale}", make) / "a.mp4"
    return Job(
        f"{12 * scale} s of video",
        ("track", video, "--out", OUT),
        lambda: endcap.write_traffic(endcap.track(video), OUT),
    )


def recount(scale):
    def make(folder):
        """Five people at a time, each crossing the picture in 20 s."""
        frame, place = np.divmod(np.arange(18_000 * scale), 5)
        turn, step = np.divmod(frame + 40 * place, 200)
        rows = np.full((len(frame), WIDTH), np.nan)
        x, y = 3 * step, 60 * place
        rows[:, :6] = np.column_stack([frame / 10, 1 + 5 * turn + place, x, y, x + 40, y + 120])
        write_tracks(folder / "tracks.csv", Tracks(rows))
        (folder / "camera.toml").write_text('[[lines]]\nname = "door"\npoints = [[320, 0], [320, 479]]\n')

    folder = made(f"tracks-{scale}", make)
    given = folder / "tracks.csv", folder / "camera.toml"
    command = "track", "--tracks", given[0], "--camera", given[1], "--out", OUT
    return Job(
        f"{6 * scale} min of tracks", command, lambda: endcap.write_traffic(endcap.recount(*given), OUT, given[1])
    )


def baskets(scale):
    folder = made(f"weights-{scale}", lambda folder: write_day(2.4 * scale, folder, 50))
    given = folder / "day.csv", folder / "shelf.toml"
    command = "baskets", "--weights", given[0], "--layout", given[1], "--out", OUT
    return Job(f"{2.4 * scale:g} h of 50 bins", command, lambda: endcap.write_baskets(endcap.fill_baskets(*given), OUT))


FEATURES = {
    f.__name__: f for f in (start, photo, bay, check, report, export, find, identify, index, track, recount, baskets)
}


def seconds(call, *given):
    started = time.perf_counter()
    call(*given)
    return time.perf_counter() - started


def web_client(stack):
    """A server that has the catalogue, and has audited one photo."""
    port = free_port()
    stack.enter_context(endcap_server(port, "--data", OUT / "data", stderr=subprocess.DEVNULL))
    client = stack.enter_context(httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False))
    client.put("/api/stores/s", json={}).raise_for_status()
    sent(client, "/api/catalog", "files", sorted(PACKS.iterdir()))
    audited_over_http(client, [BAY])
    return client


def measure(features, interfaces):
    header("Feature", "Input", "Command, s", "Its peak, MB", "Python, s", "HTTP, s")
    with ExitStack() as stack:
        client = cache(lambda: web_client(stack))
        for name, job in ((name, FEATURES[name](scale)) for name in features for scale in (1, 10)):
            if job is None:
                continue
            usual = os.environ.copy()
            caches = ({"ENDCAP_CACHE": str(OUT / next(NAMES))} if name == "index" else {} for _ in count())
            os.environ.update(next(caches))
            command = timed(*job.command) if job.command and "command" in interfaces else (None, None)
            os.environ.update(next(caches))
            python = seconds(job.python) if job.python and "python" in interfaces else None
            os.environ.clear(), os.environ.update(usual)
            http = seconds(job.http, client()) if job.http and "http" in interfaces else None
            row(name, job.size, *("" if figure is None else figure for figure in (*command, python, http)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("features", nargs="*", default=list(FEATURES), help=", ".join(FEATURES))
    parser.add_argument("--video", type=Path)
    parser.add_argument("--by", nargs="*", default=["command", "python", "http"], help="none only makes the inputs")
    arguments = parser.parse_args()
    if not PACKS.exists():
        endcap.demo(INPUTS / "demo")
    demo_audit()  # Python's times are those of a program that has loaded the networks.
    measure(arguments.features, arguments.by)
    shutil.rmtree(OUT)
