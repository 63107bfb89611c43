"""Prints the tables on real photos in docs/speed.md: whole commands, from a cold start, with the catalogue indexed."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from accuracy import header, row, sets_under

import endcap
from endcap.io.folders import find_pictures
from endcap.io.images import write_picture
from endcap.synthetic.chance import Dice
from endcap.synthetic.lettering import Typefaces
from endcap.synthetic.packs import draw_family
from endcap.synthetic.solids import pack_shot

COMMAND = shutil.which("endcap")
# A process inherits its parent's peak memory, so a small one starts the command.
_TIMER = """
import resource, subprocess, sys, time
start = time.perf_counter()
if (done := subprocess.run(sys.argv[1:], capture_output=True, text=True)).returncode:
    sys.exit(done.stderr)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def timed(*arguments):
    """Seconds and peak megabytes of one `endcap` command."""
    seconds, kilobytes = subprocess.check_output([sys.executable, "-c", _TIMER, COMMAND, *map(str, arguments)]).split()
    return float(seconds), round(int(kilobytes) / 1024)


def audited(folder, catalog, scratch):
    """Seconds a photo, peak megabytes and F1."""
    seconds, megabytes = timed("audit", folder / "photos", "--catalog", catalog, "--out", scratch / "out")
    result = endcap.read_audit(scratch / "out/audit.json")
    return seconds / len(result.photos), megabytes, endcap.evaluate(result, folder / "truth.json").f1


def against_baseline(sets, baseline, most_photos, scratch):
    header("Set", "Products", "Command, s a photo", "Peak MB", "Python, s a photo", "Baseline, s a photo", "Faster by")
    for folder in sets:
        catalog = endcap.Catalog(folder / "catalog")
        seconds, megabytes, _ = audited(folder, catalog.folder, scratch)
        start = time.perf_counter()
        in_python = len(endcap.audit(folder / "photos", catalog).photos)
        in_python = (time.perf_counter() - start) / in_python
        slow = None
        if baseline:
            some = Path(tempfile.mkdtemp(dir=scratch))
            for photo in find_pictures(folder / "photos")[:most_photos]:
                shutil.copy(photo, some)
            printed = subprocess.check_output([sys.executable, baseline, some, catalog.folder, scratch / "b.json"])
            slow = json.loads(printed)["seconds_per_photo"]
        row(folder.name, len(catalog.products), seconds, megabytes, in_python, slow, slow and slow / seconds)


def draw_products(folder, count):
    """Kept between runs, since drawing takes longer than indexing."""
    for seed in range(-(-count // 3)):
        if not (folder / f"drawn-{seed}-2.jpg").exists():
            dice = Dice(1_000_000 + seed)
            for number, pack in enumerate(draw_family(dice, Typefaces(), 3, 300)):
                write_picture(folder / f"drawn-{seed}-{number}.jpg", pack_shot(pack, dice)[0].pixels)
    return find_pictures(folder)[:count]


def at_scale(folder, products, drawn, scratch):
    header("Products", "Indexing, s", "Opening, s", "Command, s a photo", "Peak MB", "F1")
    catalog = shutil.copytree(folder / "catalog", scratch / "catalog", copy_function=shutil.copyfile)
    catalog.chmod(0o755)
    os.environ["ENDCAP_CACHE"] = str(scratch / "cache")
    for extra in ([], draw_products(drawn, products - len(find_pictures(catalog)))):
        for file in extra:
            shutil.copy(file, catalog)
        shutil.rmtree(scratch / "cache", ignore_errors=True)
        indexing, _ = timed("index", catalog)
        start = time.perf_counter()
        count = len(endcap.Catalog(catalog).products)
        row(count, indexing, time.perf_counter() - start, *audited(folder, catalog, scratch))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--baseline", type=Path, help="a script run as SCRIPT PHOTOS CATALOG OUT.json")
    parser.add_argument("--baseline-photos", type=int, help="time the baseline on only this many photos a set")
    parser.add_argument("--products", type=int, help="pad the first set's catalogue to this size with drawn packs")
    parser.add_argument("--drawn", type=Path, default=Path("build/drawn"), help="where to keep the drawn packs")
    arguments = parser.parse_args()
    sets = [folder for folder in sets_under(arguments.folders, "truth.json") if (folder / "catalog").is_dir()]
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.products:
            at_scale(sets[0], arguments.products, arguments.drawn, Path(scratch))
        else:
            against_baseline(sets, arguments.baseline, arguments.baseline_photos, Path(scratch))
