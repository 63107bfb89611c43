"""How the two methods that learn from a user's own pack shots are trained."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from endcap.catalog.index import Catalog, opened
from endcap.catalog.trained import FORMAT_VERSION, TrainedModel, classes_of, keep, model_folder
from endcap.core.errors import BadFileError
from endcap.core.progress import Progress, silent
from endcap.io.folders import PathLike
from endcap.models.features import CELL_DEPTH
from endcap.models.runtime import Network
from endcap.shelf.fcn import CONV_AE_FILE, CONV_AE_OUTPUTS
from endcap.shelf.part_choice import SEQUENCE_WH
from endcap.shelf.parts import OBJECT_FILE, OBJECT_OUTPUTS, PART_FILE, PART_OUTPUTS, PartsClassifier
from endcap.shelf.pyramid import FCN_FILE, FCN_OUTPUTS
from endcap.training.conv_ae import ConvAe, conv_ae_loss, draw_maps
from endcap.training.conv_lstm import ConvLstm, conv_lstm_loss, draw_sequences
from endcap.training.export import export
from endcap.training.fcn import Fcn, fcn_loss
from endcap.training.loop import Schedule, fit
from endcap.training.own_examples import Range
from endcap.training.rc_net import RcNet, rc_net_loss
from endcap.training.workshop import drawn_once, workshop

MOST_CLASSES, MOST_PACK_SHOTS = 1000, 5000
_MOST_SHARDS = 80
"""More steps than these serve go over the same examples again, which bounds the memory."""


def train_fcn(catalog: Catalog | PathLike, steps: int | None = None, progress: Progress = silent) -> TrainedModel:
    """For `audit(method="fcn")`. The default `steps` grow with the catalogue."""
    catalog = _trainable(catalog, progress)
    steps, model = steps or 700 + 10 * _effort(catalog), TrainedModel(model_folder(catalog, "fcn"), classes_of(catalog))
    with _workshop(model, steps) as folder:
        products = Range(catalog)
        shelves = drawn_once(products.draw_shelves, _shards(steps, 60), None, folder / "shelves", progress)
        fcn = fit(Fcn(products), partial(fcn_loss, shelves), Schedule(steps, 1.5e-3, 3e-3), folder / "fcn.pt", progress)
        export(fcn, FCN_OUTPUTS, folder / FCN_FILE)

        draw = partial(draw_maps, products, Network(folder / FCN_FILE, FCN_OUTPUTS))
        loss = partial(conv_ae_loss, drawn_once(draw, _shards(steps, 300), None, folder / "maps", progress))
        channels, schedule = len(model.skus) + 2, Schedule(1 + steps // 4, 2e-3, 0)
        conv_ae = fit(ConvAe(channels), loss, schedule, folder / "conv_ae.pt", progress)
        export(conv_ae, CONV_AE_OUTPUTS, folder / CONV_AE_FILE, channels)
    return model


def train_parts(
    catalog: Catalog | PathLike,
    steps: int | None = None,
    progress: Progress = silent,
    *,
    decoder: bool = True,
    deterministic_dropout: bool = True,
) -> TrainedModel:
    """For `identify(method="parts")` and `audit(recogniser="parts")`. The default `steps` grow with the catalogue."""
    catalog = _trainable(catalog, progress)
    steps = steps or 400 + 6 * _effort(catalog)
    model = TrainedModel(model_folder(catalog, "parts"), classes_of(catalog))
    with _workshop(model, steps, decoder, deterministic_dropout) as folder:
        products = Range(catalog)
        views = drawn_once(products.draw_views, _shards(steps, 60), None, folder / "views", progress)
        network, loss = RcNet(products, steps, decoder, deterministic_dropout), partial(rc_net_loss, products, views)
        rc_net = fit(network, loss, Schedule(steps, 1.5e-3, 2e-3), folder / "rc_net.pt", progress)
        export(rc_net, OBJECT_OUTPUTS, folder / OBJECT_FILE)

        shards = _shards(steps, 60)
        draw = partial(
            draw_sequences, products, views, shards, PartsClassifier(TrainedModel(folder, model.skus), catalog)
        )
        loss = partial(conv_lstm_loss, drawn_once(draw, shards, None, folder / "sequences", progress))
        lstm = ConvLstm(rc_net.get_submodule("words"), len(model.skus) + 1)
        trained = fit(lstm, loss, Schedule(1 + steps * 2 // 3, 3e-3, 0), folder / "conv_lstm.pt", progress)
        export(trained, PART_OUTPUTS, folder / PART_FILE, CELL_DEPTH, SEQUENCE_WH)
    return model


def _trainable(given: Catalog | PathLike, progress: Progress) -> Catalog:
    catalog = opened(given, progress)
    if len(classes_of(catalog)) > MOST_CLASSES or len(catalog.shots) > MOST_PACK_SHOTS:
        limits = f"{MOST_CLASSES} products and {MOST_PACK_SHOTS} pictures"
        raise BadFileError(catalog.folder, f"over the limit of {limits} for training; the default method has none")
    return catalog


def _effort(catalog: Catalog) -> int:
    """A further picture of a class asks for less than a further class."""
    return (3 * len(classes_of(catalog)) + len(catalog.shots)) // 4


def _shards(steps: int, steps_a_shard: int) -> int:
    return min(-(-steps // steps_a_shard), _MOST_SHARDS)


@contextmanager
def _workshop(model: TrainedModel, *settings: object) -> Iterator[Path]:
    """An earlier model of the same catalogue stays in use until the new one is whole."""
    with workshop(model.folder, model.folder.name, FORMAT_VERSION, *settings) as folder:
        yield folder
        keep(folder, model)
