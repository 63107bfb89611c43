import shutil

import numpy as np
import pytest

import endcap
from endcap.io.images import write_picture
from endcap.models.overhead import PROFILE_WH, overhead_network
from endcap.synthetic.chance import Dice
from endcap.synthetic.overhead.casting import Sight
from endcap.synthetic.overhead.demo import FLOOR
from endcap.synthetic.overhead.films import Film
from endcap.synthetic.overhead.people import Figure
from endcap.synthetic.overhead.scripts import shopper, wall_before
from endcap.synthetic.overhead.sensors import Sensor
from endcap.synthetic.overhead.things import Shelving

recipes = pytest.importorskip("endcap.training.overhead.recipes", exc_type=ImportError)


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    """Depth with masks, and the crops that the camera saved."""
    folder, dice = tmp_path_factory.mktemp("labelled"), Dice(4)
    shelving, sensor = Shelving.chosen(dice, -np.pi / 2, 400, 1600), Sensor.chosen(dice, "structured light")
    actor = shopper(dice, Figure.chosen(dice), shelving, -1, [("pick_up", 2, 1)])
    film = Film(Sight.of_floor(FLOOR, dice).with_solids(shelving.solids(), sensor.light), sensor, [actor], 6)
    film.write(folder)
    for row in 20, 30:
        write_picture(folder / "masks" / f"{row + 1:06}.png", film.sight(row).heads * np.uint8(255))
    walls = (wall_before("w", shelving, FLOOR),)
    endcap.track(folder, endcap.Camera(view="overhead", fps=10, focal_px=210, walls=walls, save_crops=folder))
    shutil.copytree(next((folder / "people").iterdir()), folder / "people/another")
    return folder


@pytest.mark.parametrize(
    ("name", "labels", "shape"),
    [
        ("heads", ".", (64, 64, 2)),
        ("hands", "hands", (64, 64, 4)),
        ("looks", "people", (64, 64, 4)),
        ("profiles", "people", (*PROFILE_WH[::-1], 3)),
    ],
)
def test_own_labels_refine_the_shipped_network(labelled, tmp_path, name, labels, shape):
    recipes.train_overhead(name, tmp_path / "own.onnx", labelled / labels, steps=2)
    given = np.random.default_rng(0).integers(60, 180, (1, *shape), np.uint8)
    own, shipped = (overhead_network(name, path)(given)[0].ravel() for path in (tmp_path / "own.onnx", None))
    assert (own != shipped).any()
    assert np.nextafter(0.0, 1.0) > 0, "training left tiny numbers flushed to zero"
    assert np.corrcoef(own, shipped)[0, 1] > 0.8


def test_a_folder_that_is_no_class_is_named(labelled, tmp_path):
    with pytest.raises(endcap.EndcapError, match="must be named product, empty, neutral or refill"):
        recipes.train_overhead("hands", tmp_path / "own.onnx", labelled / "people")
