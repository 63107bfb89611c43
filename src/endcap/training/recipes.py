"""How each shipped network was made, and how a user's labels refine the detector."""

import math
from functools import partial
from pathlib import Path

import numpy as np

from endcap.core.progress import Progress, silent
from endcap.io.files import whole_file
from endcap.models import detector, features, verifier
from endcap.models.alignment import EVIDENCE_CHANNELS
from endcap.training.detector import Detector, detector_loss
from endcap.training.examples import draw_families, draw_shelves
from endcap.training.export import export, load_exported
from endcap.training.features import Families, Features, features_loss
from endcap.training.loop import Schedule, fit
from endcap.training.own_labels import labelled_tiles
from endcap.training.superpixels import GapNetworks, draw_graphs, gap_loss, with_svm
from endcap.training.verifier import Verifier, draw_trials, verifier_loss
from endcap.training.workshop import drawn_once, workshop


def train_detector(out: Path, steps: int | None = None, fonts: Path | None = None, progress: Progress = silent) -> None:
    schedule = Schedule(steps or 10_000, 1.2e-3, 5e-3)
    with workshop(out, "detector", schedule, fonts) as folder:
        network = Detector()
        network.backbone.load_imagenet()
        shelves = drawn_once(draw_shelves, math.ceil(schedule.steps / 100), fonts, folder, progress)
        export(
            fit(network, partial(detector_loss, shelves), schedule, folder / "checkpoint.pt", progress),
            detector.OUTPUTS,
            out,
        )


def fine_tune_detector(
    labels: Path,
    photos: Path,
    out: Path,
    steps: int | None = None,
    fonts: Path | None = None,
    progress: Progress = silent,
) -> None:
    """Start from the shipped detector. Every pack in the photos must be boxed, or lie in an `iscrowd` region."""
    schedule, own = Schedule(steps or 400, 3e-4, 1.5e-3), labelled_tiles(labels, photos, progress)
    with workshop(out, labels.read_bytes(), photos.resolve(), schedule, fonts) as folder:
        network = Detector()
        load_exported(network, detector.SHIPPED)
        # Drawn shelves stay a third of the diet, so that gaps, labels and other aisles are not forgotten.
        drawn = drawn_once(draw_shelves, math.ceil(schedule.steps / 150), fonts, folder, progress)
        shelves = own * math.ceil(2 * len(drawn) / len(own)) + drawn * max(1, len(own) // (2 * len(drawn)))
        export(
            fit(network, partial(detector_loss, shelves), schedule, folder / "checkpoint.pt", progress),
            detector.OUTPUTS,
            out,
        )


def train_features(out: Path, steps: int | None = None, fonts: Path | None = None, progress: Progress = silent) -> None:
    schedule = Schedule(steps or 5000, 1.5e-3, 6e-3)
    with workshop(out, "features", schedule, fonts) as folder:
        network = Features()
        network.backbone.load_imagenet()
        families = Families(drawn_once(draw_families, math.ceil(schedule.steps / 84), fonts, folder, progress))
        export(
            fit(network, partial(features_loss, families), schedule, folder / "checkpoint.pt", progress),
            features.OUTPUTS,
            out,
        )


def train_verifier(out: Path, steps: int | None = None, fonts: Path | None = None, progress: Progress = silent) -> None:
    """It reads the shipped features, so it must be trained again whenever they change."""
    schedule = Schedule(steps or 3000, 3e-3, 0)
    with workshop(out, features.feature_network().fingerprint, schedule, fonts) as folder:
        trials = drawn_once(draw_trials, math.ceil(schedule.steps / 125), fonts, folder, progress)
        trained = fit(Verifier(), partial(verifier_loss, trials), schedule, folder / "checkpoint.pt", progress)
        export(trained, verifier.OUTPUTS, out, EVIDENCE_CHANNELS)


def train_superpixels(
    out: Path, steps: int | None = None, fonts: Path | None = None, progress: Progress = silent
) -> None:
    """It reads the shipped detector's features, so it must be trained again whenever they change."""
    schedule = Schedule(steps or 2000, 3e-3, 0)
    with workshop(out, detector.shipped_detector().fingerprint, schedule, fonts) as folder:
        graphs = drawn_once(draw_graphs, math.ceil(schedule.steps / 400), fonts, folder, progress)
        trained = fit(GapNetworks(), partial(gap_loss, graphs), schedule, folder / "checkpoint.pt", progress)
        weights = {name: values.astype(np.float16) for name, values in with_svm(trained, graphs, progress).items()}
        with whole_file(out) as draft, draft.open("wb") as file:
            np.savez(file, allow_pickle=False, **weights)
