"""Prints the figures of docs/chain.md, from two Ray nodes of one core each and an S3 server, all on loopback.

python benchmarks/chain.py overhead SET... [--photos N]    # each set has catalog/ and photos/
python benchmarks/chain.py memory [--photos N]             # small drawn photos; Linux only
"""

import argparse
import filecmp
import os
import shutil
import subprocess
import sys
import tempfile
from itertools import cycle
from pathlib import Path

import numpy as np
from accuracy import header, row
from speed import COMMAND, timed

from endcap.io.folders import find_pictures
from endcap.io.images import write_picture

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from builders import family, save_catalog, shelf_of
from clusters import ray_cluster, s3_client, s3_server


def overhead(sets, count, scratch, runs):
    """Every machine has indexed the catalogue before the clock starts."""
    photos, packs, out = scratch / "photos", scratch / "packs", scratch / "out"
    photos.mkdir(), packs.mkdir()
    for folder in sets:
        for shot in find_pictures(folder / "catalog"):
            shutil.copy(shot, packs)
    originals = [file for folder in sets for file in find_pictures(folder / "photos")]
    for number, file in zip(range(count), cycle(originals)):
        shutil.copy(file, photos / f"{number:04}{file.suffix}")
    warm_up = "audit", *find_pictures(photos)[:10], "--catalog"
    header("Run", "Photos", "Seconds", "The same as a local run")
    if "local" in runs:
        timed("index", packs)
        row("Local", count, timed("audit", photos, "--catalog", packs, "--out", out)[0], None)
    if runs == ["local"]:
        return
    with ray_cluster() as cluster:
        cluster.add_node()
        spread = "--cluster", cluster.address
        if "folders" in runs:
            timed(*warm_up, packs, "--out", scratch / "warm", *spread)
            seconds, _ = timed("audit", photos, "--catalog", packs, "--out", scratch / "spread", *spread)
            same = filecmp.cmp(out / "audit.json", scratch / "spread/audit.json", False) if out.exists() else None
            row("Cluster, folders", count, seconds, same)
        if "s3" in runs:
            with s3_server() as env:
                os.environ |= env
                s3_client(env).mkdir("chain")
                for file in (*photos.iterdir(), *packs.iterdir()):
                    s3_client(env).put_file(str(file), f"chain/{file.parent.name}/{file.name}")
                timed(*warm_up, "s3://chain/packs", "--out", "s3://chain/warm", *spread)
                places = "s3://chain/photos", "--catalog", "s3://chain/packs", "--out", "s3://chain/out"
                row("Cluster, S3", count, timed("audit", *places, *spread)[0], None)


def own_megabytes(process):
    """Without the memory that it shares."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.partition("RssAnon:")[2].split()[0]) // 1024


def workers_of(raylet):
    children = [n for task in Path(f"/proc/{raylet}/task").glob("*/children") for n in task.read_text().split()]
    return [n for n in children if Path(f"/proc/{n}/cmdline").read_bytes().startswith(b"ray::")]


def memory(count, scratch):
    """Three packs a photo, a third of them not in the catalogue."""
    packs, random = {f"p{seed}": family(seed)[0] for seed in range(12)}, np.random.default_rng(0)
    save_catalog(scratch / "packs", dict(list(packs.items())[:8]))
    shelves = [shelf_of(packs, [random.choice(list(packs), 3).tolist()], 0.3).pixels for _ in range(100)]
    for number, pixels in zip(range(count), cycle(shelves)):
        grainy = (pixels + random.normal(0, 3, pixels.shape)).clip(0, 255).astype(np.uint8)
        write_picture(scratch / f"photos/{number // 100}/{number}.jpg", grainy)
    header("Done", "Starting machine, MB", "Largest worker, MB")
    with ray_cluster() as cluster:
        nodes = cluster.head, cluster.add_node()
        command = "audit", "photos", "--catalog", "packs", "--out", "out", "--cluster", cluster.address
        with subprocess.Popen([COMMAND, *command], cwd=scratch, stderr=subprocess.PIPE, text=True) as run:
            for line in run.stderr:
                if line.strip().endswith("%"):
                    largest = max((own_megabytes(n) for node in nodes for n in workers_of(node)), default=0)
                    row(line.strip(), own_megabytes(run.pid), largest)
                elif not line.startswith("warning"):
                    print(line, end="")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("figure", choices=["overhead", "memory"])
    parser.add_argument("sets", type=Path, nargs="*")
    parser.add_argument("--photos", type=int)
    parser.add_argument("--runs", nargs="+", default=["local", "folders", "s3"], choices=["local", "folders", "s3"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.figure == "memory":
            memory(arguments.photos or 10_000, Path(folder))
        else:
            overhead(arguments.sets, arguments.photos or 60, Path(folder), arguments.runs)
