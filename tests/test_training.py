"""The renderer and the training commands."""

from functools import partial
from importlib.util import find_spec

import numpy as np
import pytest
from builders import save

import endcap
from endcap.models.detector import SHIPPED, detector_network, run_detector
from endcap.synthetic.bays import tidy_bay, write_labels
from endcap.synthetic.chance import Dice
from endcap.synthetic.lettering import Typefaces
from endcap.synthetic.packs import SHAPES, draw_family
from endcap.synthetic.shelves import random_scene

needs_torch = pytest.mark.skipif(find_spec("torch") is None, reason="needs the train extra")


def scene_of(seed, shape):
    dice = Dice(seed)
    return random_scene([draw_family(dice, Typefaces(), 2, shape=shape)], 256, 80, dice, Typefaces())


@pytest.mark.parametrize("shape", SHAPES)
def test_scenes_repeat_with_their_seed_and_their_boxes_are_tight(shape):
    scene = scene_of(4, shape)
    assert (scene.pixels == scene_of(4, shape).pixels).all()
    assert (scene.pixels != scene_of(5, shape).pixels).any()
    assert scene.facings
    for facing in scene.facings:
        rows, columns = np.nonzero(scene.owners == facing.owner)
        assert facing.box == (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)


@needs_torch
def test_fine_tuning_gives_a_detector_that_audit_can_use(packs, shelf, tmp_path, run):
    scene = tidy_bay([[list(packs.values())]], (800, 600), 1200)
    save(tmp_path / "a.jpg", scene.pixels)
    write_labels(tmp_path / "labels.json", {"a.jpg": scene}, {pack.name: sku for sku, pack in packs.items()})
    assert (
        run("train", "detector", "--labels", tmp_path / "labels.json", "--steps", 3, "--out", tmp_path / "own.onnx")[0]
        == 0
    )
    shelf.read_by(endcap.audit(save(tmp_path / "b.png", shelf.pixels), detector=tmp_path / "own.onnx").facings)
    own, shipped = (
        run_detector(detector_network(path), scene.pixels).regions for path in (tmp_path / "own.onnx", SHIPPED)
    )
    assert 0 < np.abs(own - shipped).mean() < 0.02


@needs_torch
def test_the_feature_loss_knows_the_shipped_weights_from_random_ones():
    import torch

    from endcap.models.features import feature_network
    from endcap.training.examples import draw_families
    from endcap.training.export import load_exported
    from endcap.training.features import Families, Features, features_loss

    network = Features()
    loss = partial(features_loss, Families(draw_families(999, Typefaces())), network, device=torch.device("cpu"))
    untrained = loss(Dice(0)).item()
    load_exported(network, feature_network().path)
    assert loss(Dice(0)).item() < 0.6 * untrained


@needs_torch
def test_interrupted_training_resumes_to_the_same_weights(tmp_path):
    import torch

    from endcap.training.loop import Schedule, fit

    def trained(checkpoint, progress):
        torch.manual_seed(0)

        def loss(network, dice, device):
            return (network(torch.full((1, 2), dice.random(), device=device)) - 1).square().sum()

        return fit(torch.nn.Linear(2, 1), loss, Schedule(150, 0.01, 0), checkpoint, progress).weight

    resumed_at = []
    trained(tmp_path / "cut.pt", lambda steps, _: steps[:120])
    resumed = trained(tmp_path / "cut.pt", lambda steps, _: resumed_at.append(steps[0]) or steps)
    assert resumed_at == [100]
    assert torch.equal(resumed, trained(tmp_path / "whole.pt", lambda steps, _: steps))


@needs_torch
def test_an_unreachable_model_hub_gets_one_line(tmp_path, monkeypatch, run):
    from huggingface_hub import constants

    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    status, _, messages = run("train", "detector", "--out", tmp_path / "a.onnx")
    notice, error = messages.splitlines()
    assert status == 2
    assert "Downloading" in notice
    assert "cannot get" in error
