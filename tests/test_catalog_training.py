"""The two methods that train on a catalogue: the pyramid FCN and the parts classifier."""

import json
import shutil
import subprocess
import sys
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from builders import save, save_catalog, shot_of

import endcap
from endcap.catalog.trained import model_folder, trained_model
from endcap.core.boxes import as_boxes, iou
from endcap.shelf.fcn import split
from endcap.shelf.naming import name_by_chances
from endcap.shelf.part_choice import PART_CELLS, PARTS, SEQUENCE_WH, part_corners, part_sequence
from endcap.shelf.pyramid import Maps, merged

needs_torch = pytest.mark.skipif(find_spec("torch") is None, reason="needs the train extra")
FORMATS = Path(__file__).parent / "formats"


def maps_of(boxes, classes, cells, sureness=1.0):
    """What a faultless classifier of three classes would give for boxes in fractions of the photo."""
    steps = (np.arange(cells) + 0.5) / cells
    xy = np.stack(np.meshgrid(steps, steps))
    chances, centres, reaches = np.zeros((4, cells, cells)), np.zeros((1, cells, cells)), np.zeros((4, cells, cells))
    for box, number in zip(as_boxes(boxes)[..., None, None], classes, strict=True):
        own = np.vstack([xy - box[:2], box[2:] - xy])
        inside = (own > 0).all(0)
        nearness = (np.minimum(own[:2], own[2:]) / np.maximum(own[:2], own[2:])).prod(0)[inside] ** 0.5
        chances[number, inside], centres[0, inside], reaches[:, inside] = sureness, sureness * nearness, own[:, inside]
    chances[0] = 1 - chances[1:].sum(0)
    return Maps(*(part.astype(np.float32) for part in (chances, centres, reaches)))


@pytest.mark.parametrize("seed", range(8))
def test_touching_facings_of_one_product_are_split(seed):
    random = np.random.default_rng(seed)
    edges = np.cumsum([0.05, *random.uniform(0.1, 0.17, 5)])
    boxes = as_boxes([[left, 0.3, right, 0.55] for left, right in pairwise(edges)])
    found, _, chances = split(maps_of(boxes, [2] * 5, 64))
    assert (iou(boxes, found).max(1) > 0.99).all()
    assert (iou(boxes, found).max(0) > 0.99).all()
    assert (chances.argmax(1) == 2).all()


def test_one_right_level_is_not_drowned_by_the_silent_ones():
    box = [0.2, 0.2, 0.5, 0.6]
    levels = [maps_of([box], [3], cells, 1 if cells == 24 else 0.02) for cells in (54, 36, 24, 16, 11, 7)]
    found, _, chances = split(merged(levels))
    assert iou(as_boxes(box), found).min() > 0.9
    assert chances[:, 3].min() > 0.9


def test_empty_maps_give_no_boxes():
    assert [len(part) for part in split(merged([maps_of([], [], 8)]))] == [0, 0, 0]


def test_a_classifiers_doubts_are_states_of_their_own(catalog):
    chances = np.array([[0.02, 0.9, 0.04, 0.02, 0.02], [0.02, 0.02, 0.5, 0.44, 0.02], [0.96, 0.01, 0.01, 0.01, 0.01]])
    clear, torn, stranger = name_by_chances(as_boxes([[0, 0, 10, 20]] * 3), chances, catalog)
    assert (clear.status, clear.skus) == ("named", ("oats",))
    assert (torn.status, torn.skus) == ("ambiguous", ("rice", "soap"))
    assert stranger.status == "unknown"


def test_parts_go_where_the_rivals_differ():
    random = np.random.default_rng(0)
    crop = np.kron(random.integers(0, 255, (32, 32, 3)), np.ones((5, 4, 1))).astype(np.uint8)
    cells, telling = random.normal(size=(20, 16, 64)).astype(np.float32), np.linspace(1e-3, 1, 16) * np.ones((20, 1))
    to_the_right, to_the_left = (part_corners(crop, cells, side) for side in (telling, telling[:, ::-1]))
    assert to_the_right[:, 0].mean() > to_the_left[:, 0].mean() + 1
    assert len(np.unique(to_the_right, axis=0)) == PARTS
    assert (np.diff(to_the_right[:, 1]) >= 0).all()


def test_a_blank_crop_gets_its_parts_from_a_grid():
    cells = np.full((64, 20, 16), 1 / PART_CELLS, np.float32)
    sequence = part_sequence(np.zeros((160, 128, 3), np.uint8), cells, np.ones((20, 16)))
    assert sequence.shape == (*SEQUENCE_WH[::-1], 64)


@pytest.mark.parametrize(
    ("arguments", "method"),
    [
        (("audit", "--method", "fcn"), "fcn"),
        (("audit", "--recogniser", "parts"), "parts"),
        (("identify", "--method", "parts"), "parts"),
    ],
)
def test_an_untrained_method_gives_the_command_to_run(arguments, method, packs, shelf, tmp_path, run):
    folder, photo = save_catalog(tmp_path / "my packs", {"new": packs["tea"]}), save(tmp_path / "a.png", shelf.pixels)
    status, _, messages = run(*arguments, photo, "--catalog", folder, "--out", tmp_path / "out")
    assert status == 2
    assert messages.strip().endswith(f"endcap train {method} --catalog '{folder}'")


def test_the_first_format_still_opens_and_a_later_one_is_refused(tmp_path, monkeypatch):
    """The fixture's networks take and give what trained ones do, but are tiny: they only tell red from blue."""
    monkeypatch.setenv("ENDCAP_CACHE", str(tmp_path / "cache"))
    shutil.copytree(FORMATS / "trained-1" / "trained", tmp_path / "cache" / "trained")
    catalog = endcap.Catalog(FORMATS / "trained-1" / "catalog")
    pixels = np.full((400, 400, 3), 128, np.uint8)
    pixels[150:250, 150:250] = 200, 30, 30
    (facing,) = endcap.audit(save(tmp_path / "a.png", pixels), catalog, method="fcn").photos[0].facings
    assert facing.sku == "red"
    assert iou(as_boxes(facing.box), as_boxes([150, 150, 250, 250])) > 0.5
    (image,) = endcap.identify(save(tmp_path / "b.png", pixels[150:250, 150:250, ::-1]), catalog, method="parts").images
    assert image.sku == "blue"

    manifest = model_folder(catalog, "fcn") / "model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 2}))
    with pytest.raises(endcap.EndcapError, match="needs a newer Endcap"):
        trained_model(catalog, "fcn")


@needs_torch
def test_deterministic_dropout_keeps_the_units_that_tell_the_classes_apart():
    import torch

    from endcap.training.dropout import DeterministicDropout

    torch.manual_seed(0)
    dropout = DeterministicDropout(8, range(3, 4))
    for _ in range(3):
        classes, activations = torch.randint(2, (256,)), torch.rand(256, 8)
        activations[:, ::2] += classes[:, None]
        assert torch.equal(dropout(activations), activations)
        dropout.observe(classes)
    assert dropout.eval()(torch.ones(1, 8)).tolist() == [[2, 0] * 4]


def assert_mostly_right(audit, boxes, skus):
    """So short a training comes out a little differently on each kind of CPU."""
    named = [facing for facing in audit.photos[0].facings if facing.sku]
    hits = (iou(boxes, as_boxes([f.box for f in named])) > 0.6) & np.equal.outer(skus, [f.sku for f in named])
    assert 2 * hits.any(1).sum() / (len(named) + len(skus)) >= 0.75


class Interrupted(Exception):
    pass


@pytest.fixture(scope="module")
def brands(packs, tmp_path_factory):
    """Two classes, each of two unrelated packs."""
    folder = tmp_path_factory.mktemp("brands")
    for sku, brand in {"oats": "Acme", "rice": "Acme", "tea": "Zenith", "soap": "Zenith"}.items():
        save(folder / brand / f"{sku}.png", shot_of(packs[sku]))
    return folder


@pytest.fixture(scope="module")
def fcn_model(brands):
    """Its training is cut off once, and resumed."""
    from endcap.training.catalog_recipes import train_fcn

    def cut_off(items, description):
        yield from items[:100]
        if description == "Training":
            raise Interrupted

    with pytest.raises(Interrupted):
        train_fcn(brands, 120, cut_off)
    with pytest.raises(endcap.EndcapError, match="not trained"):
        trained_model(endcap.Catalog(brands), "fcn")
    stages = []
    model = train_fcn(brands, 120, lambda items, description: stages.append((description, items)) or items)
    assert ("Training", range(100, 120)) in stages
    return model


@needs_torch
def test_fcn_finds_each_facing_of_a_brand_without_pytorch(fcn_model, brands, shelf, tmp_path):
    photo = save(tmp_path / "a.png", shelf.pixels)
    without_torch = "import sys; sys.modules['torch'] = None; from endcap.cli.main import main; main()"
    arguments = "audit", photo, "--catalog", brands, "--method", "fcn", "--out", tmp_path / "out"
    subprocess.run([sys.executable, "-c", without_torch, *arguments], check=True)
    skus = ["Acme" if sku in ("oats", "rice") else "Zenith" for sku in shelf.skus]
    assert_mostly_right(endcap.read_audit(tmp_path / "out" / "audit.json"), shelf.boxes, skus)


@needs_torch
@pytest.mark.parametrize("size", [(1, 1), (20, 900), (300, 300)])
def test_fcn_names_nothing_in_a_blank_photo_of_any_shape(fcn_model, brands, size, tmp_path):
    photo = save(tmp_path / "a.png", np.full((*size, 3), 128, np.uint8))
    assert not endcap.audit(photo, brands, method="fcn").photos[0].facings


@needs_torch
def test_a_model_follows_its_pictures_and_no_others(fcn_model, brands, packs, tmp_path):
    moved = shutil.copytree(brands, tmp_path / "moved")
    (moved / "products.csv").write_text("sku,price\nAcme,2\nZenith,3\n")
    assert trained_model(endcap.Catalog(moved), "fcn") == fcn_model
    save(moved / "Acme" / "oats.png", shot_of(packs["tea"]))
    with pytest.raises(endcap.EndcapError, match=r"have changed.*endcap train fcn"):
        trained_model(endcap.Catalog(moved), "fcn")


@needs_torch
def test_a_damaged_model_is_refused(fcn_model, brands, tmp_path, monkeypatch):
    monkeypatch.setenv("ENDCAP_CACHE", str(tmp_path))
    copy = shutil.copytree(fcn_model.folder, tmp_path / "trained" / fcn_model.folder.name)
    (copy / "conv_ae.onnx").write_bytes(b"")
    with pytest.raises(endcap.EndcapError, match=r"conv_ae\.onnx: is damaged.*endcap train fcn"):
        trained_model(endcap.Catalog(brands), "fcn")


@needs_torch
def test_parts_names_single_packs_and_facings(catalog, packs, shelf, tmp_path, run):
    assert run("train", "parts", "--catalog", catalog.folder, "--steps", 60)[0] == 0
    for sku, pack in packs.items():
        save(tmp_path / "crops" / f"{sku}.jpg", shot_of(pack))
    arguments = tmp_path / "crops", "--catalog", catalog.folder, "--method", "parts", "--out", tmp_path / "a.csv"
    assert run("identify", *arguments)[0] == 0
    rows = [line.split(",") for line in (tmp_path / "a.csv").read_text().splitlines()[1:]]
    assert [(Path(row[0]).stem, row[1]) for row in rows] == [(sku, sku) for sku in sorted(packs)]

    found = endcap.audit(save(tmp_path / "a.png", shelf.pixels), catalog, recogniser="parts")
    assert_mostly_right(found, shelf.boxes, shelf.skus)
    bare = endcap.audit(save(tmp_path / "b.png", np.full((200, 200, 3), 128, np.uint8)), catalog, recogniser="parts")
    assert not bare.photos[0].facings


def test_the_eleven_point_map_is_that_of_voc_2007():
    from endcap.evaluation.facings import _average_precisions

    area, eleven = _average_precisions([(0.9, True), (0.8, False), (0.7, True)], 4)
    assert (area, eleven) == pytest.approx(((1 + 2 / 3) / 4, (3 + 3 * 2 / 3) / 11))
    assert _average_precisions([], 3) == (0, 0)


@needs_torch
def test_a_network_with_equal_weights_loads_back(tmp_path):
    import torch

    from endcap.training.export import export, load_exported

    written, read = (torch.nn.Sequential(torch.nn.Conv2d(3, 3, 1), torch.nn.Conv2d(3, 3, 1)) for _ in range(2))
    written[1].load_state_dict(written[0].state_dict())
    export(written, ("maps",), tmp_path / "a.onnx")
    load_exported(read, tmp_path / "a.onnx")
    assert torch.allclose(read[1].weight, written[1].weight, atol=1e-3)
