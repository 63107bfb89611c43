"""Tracking many recordings, on any number of machines."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from types import GenericAlias
from typing import Any, get_type_hints

from endcap.cluster.journal import Journal, digest, release
from endcap.cluster.storage import Storage
from endcap.cluster.workers import LOCAL, workers
from endcap.core.errors import EndcapError, nothing_readable
from endcap.core.product import Problem
from endcap.core.progress import Progress, silent
from endcap.core.tracks import Tracks
from endcap.core.traffic import Traffic
from endcap.io.folders import PathLike, is_video, name_key, places_in
from endcap.io.streams import without_secrets
from endcap.reports.films import write_annotated_video
from endcap.reports.traffic import write_traffic
from endcap.shoppers.camera import Camera, camera_from
from endcap.shoppers.following import is_live_source
from endcap.shoppers.tracking import track

_ANNOTATED = "annotated.mp4"
_PLAIN = {name: kind for name, kind in get_type_hints(Traffic).items() if name not in ("tracks", "scene")}


@dataclass(frozen=True)
class Tracked:
    traffic: Traffic
    """Without its tracks and scene, which are beside the report."""
    report: str
    was_done: bool
    """By an earlier run."""


@dataclass(frozen=True)
class ClusterTraffic:
    recordings: tuple[Tracked, ...]
    failures: tuple[Problem, ...]


def track_on_cluster(
    sources: PathLike | Iterable[PathLike],
    out: PathLike,
    camera: Camera | PathLike | None = None,
    *,
    cluster: str = LOCAL,
    duration_s: float | None = None,
    annotate: bool = False,
    on_traffic: Callable[[Traffic], object] | None = None,
    progress: Progress = silent,
) -> ClusterTraffic:
    """Track videos, folders of them or folders of frames, resuming an earlier run into the same `out`.

    One recording named outright is written to `out`, and otherwise each gets a folder in it. `on_traffic` is given
    each one's whole result.
    """
    storage, (out,), places, camera = Storage(), places_in(out), places_in(sources), camera_from(camera)
    if live := next(filter(is_live_source, places), None):
        raise EndcapError(f"{without_secrets(live)} is live; a cluster, or several sources, must be recordings")
    jobs = [
        _Job(source, Journal(storage, out if [source] == places else f"{out}/{name}"), camera, duration_s, annotate)
        for source, name in _recordings(storage, places)
    ]
    if camera.start and len(jobs) > 1:
        raise EndcapError("the camera file's start fits one recording; leave it out, and put each time in a file name")
    done, failures = list[Tracked](), list[Problem]()
    with workers(cluster) as spread:
        Journal(storage, out).ensure_writable()
        for result in spread(_Job.run, jobs, progress, "Tracking"):
            if isinstance(result, Problem):
                failures.append(result)
                continue
            if on_traffic:
                on_traffic(result.traffic)
            done.append(replace(result, traffic=replace(result.traffic, tracks=Tracks.joined([]), scene=None)))
            failures += result.traffic.failures
    if not done:
        raise nothing_readable(failures)
    return ClusterTraffic(tuple(done), tuple(failures))


def _recordings(storage: Storage, places: list[str]) -> Iterator[tuple[str, str]]:
    """Each with a name of its own. A folder that holds no video is a folder of frames."""
    found, taken = dict[str, str](), Counter[str]()
    for place in places:
        for source in [file for file in storage.files_under(place) if _is_footage(file)] or [place]:
            name = source[len(place) + 1 :] or Path(place).name
            found.setdefault(source, name.rpartition(".")[0] if is_video(name) else name)
    for source, name in found.items():
        taken[key := name_key(name)] += 1
        yield source, name if taken[key] == 1 else f"{name} ({taken[key]})"


def _is_footage(file: str) -> bool:
    return is_video(file) and not file.endswith(f"/{_ANNOTATED}")


@dataclass(frozen=True)
class _Job:
    source: str
    journal: Journal
    camera: Camera
    duration_s: float | None
    annotate: bool

    def __str__(self) -> str:
        return self.source

    def run(self) -> Tracked:
        storage, report = self.journal.storage, f"{self.journal.out}/report.html"
        files = list(storage.files_under(self.source)) or [self.source]
        basis = digest(release(), files, list(map(storage.stamp, files)), self.camera, self.duration_s, self.annotate)
        shape: Any = GenericAlias(tuple, tuple(_PLAIN.values()))
        if (done := self.journal.recall("tracks", basis, shape)) and storage.exists(report):
            plain, arrays = dict(zip(_PLAIN, done[0], strict=True)), done[1]
            return Tracked(Traffic(tracks=Tracks(arrays["rows"]), scene=arrays.get("scene"), **plain), report, True)
        with storage.fetched(self.source, files) as copy, storage.filling(self.journal.out) as folder:
            traffic = track(copy, self.camera, duration_s=self.duration_s)
            if self.annotate:
                write_annotated_video(traffic, folder / _ANNOTATED, self.camera)
            write_traffic(traffic := self._as_named(traffic, copy), folder, self.camera)
        scene = {} if traffic.scene is None else {"scene": traffic.scene}
        self.journal.note(
            "tracks", basis, [getattr(traffic, n) for n in _PLAIN], {"rows": traffic.tracks.rows, **scene}
        )
        return Tracked(traffic, report, False)

    def _as_named(self, traffic: Traffic, copy: Path) -> Traffic:
        warnings, failures = (
            tuple(replace(one, file=one.file.replace(str(copy), self.source, 1)) for one in problems)
            for problems in (traffic.warnings, traffic.failures)
        )
        recording = replace(traffic.recording, source=self.source)
        return replace(traffic, recording=recording, warnings=warnings, failures=failures)
