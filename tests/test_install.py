"""What a fresh or an offline machine needs."""

import os
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

import cv2
import numpy as np
import pytest

from endcap.shelf.straightening import straightening

WATCHED = """
import sys
outward = ("socket.connect", "socket.get", "subprocess.Popen")
sys.addaudithook(lambda event, _: event.startswith(outward) and print(event))
from endcap.models.people import person_network, pose_network
person_network().ready(), pose_network().ready()
"""


def test_pulled_models_are_all_that_a_machine_without_internet_needs(run, tmp_path, monkeypatch):
    status, output, _ = run("models", "pull", "--out", tmp_path / "models")
    assert status == 0 and sorted(map(Path, output.splitlines())) == sorted((tmp_path / "models").iterdir())
    bare = {"ENDCAP_MODELS": str(tmp_path / "models"), "ENDCAP_CACHE": str(tmp_path), "HF_HOME": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", WATCHED], env=os.environ | bare, text=True) == ""

    os.truncate(tmp_path / "models/detr-resnet-50.safetensors", 10**6)
    monkeypatch.setenv("ENDCAP_MODELS", bare["ENDCAP_MODELS"])
    status, _, messages = run("models", "pull")
    assert status == 2 and "detr-resnet-50.safetensors is damaged" in messages


def test_there_is_one_opencv_and_it_needs_no_display():
    names = {one.name.lower().replace("_", "-") for one in distributions()}
    assert {name for name in names if name.startswith("opencv")} == {"opencv-python-headless"}
    assert [line.split()[-1] for line in cv2.getBuildInformation().splitlines() if "GUI:" in line] == ["NONE"]


@pytest.mark.parametrize("shape", [(-1, 4), (-1, 1, 4)])
def test_lines_give_the_same_angle_in_either_shape_that_opencv_has_used(monkeypatch, shape):
    grey, detector = np.zeros((300, 400), np.uint8), cv2.createLineSegmentDetector(cv2.LSD_REFINE_NONE)
    for y in range(30, 300, 60):
        cv2.line(grey, (0, y), (399, y + 40), 255, 8, cv2.LINE_AA)

    class Reshaped:
        def detect(self, picture):
            return [detector.detect(picture)[0].reshape(shape)]

    monkeypatch.setattr(cv2, "createLineSegmentDetector", lambda _: Reshaped())
    ends = straightening(grey)[0] @ [[0, 399], [150, 190], [1, 1]]
    assert np.ptp(ends[1] / ends[2]) < 3


def test_help_loads_nothing_heavy():
    script = "import sys, endcap.cli.main; print(*{'numpy', 'cv2', 'pydantic', 'sqlalchemy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
