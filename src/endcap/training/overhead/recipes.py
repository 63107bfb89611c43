"""How the overhead networks were made, and how a user's labelled folders refine them."""

import hashlib
import math
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import nn

from endcap.core.progress import Progress, silent
from endcap.io.folders import PathLike
from endcap.models.overhead import OUTPUTS, PROFILE_WH, OverheadNetwork, shipped
from endcap.shoppers.camera import Camera, camera_from
from endcap.training.export import export, load_exported
from endcap.training.loop import Schedule, fit
from endcap.training.overhead import examples, losses, networks, own_folders
from endcap.training.workshop import drawn_once, workshop

_OWN_STEPS, _OWN_RATE, _RATE, _BACKBONE_RATE = 600, 5e-4, 3e-3, 1.5e-3


@dataclass(frozen=True)
class _Recipe:
    network: Callable[[], nn.Module]
    channels: int
    draw: Callable[..., list[Any]]
    read: Callable[[Path, Camera], list[Any]]
    loss: Callable[..., torch.Tensor]
    steps: int
    steps_a_shard: int


_RECIPES: dict[OverheadNetwork, _Recipe] = {
    "heads": _Recipe(networks.HeadNet, 2, examples.draw_heads, own_folders.own_heads, losses.heads_loss, 9000, 225),
    "hands": _Recipe(networks.hand_net, 4, examples.draw_hands, own_folders.own_hands, losses.hands_loss, 7000, 140),
    "looks": _Recipe(networks.look_net, 4, examples.draw_looks, own_folders.own_looks, losses.looks_loss, 5000, 125),
    "profiles": _Recipe(
        networks.ProfileNet, 3, examples.draw_profiles, own_folders.own_profiles, losses.profiles_loss, 600, 40
    ),
}


def train_overhead(
    name: OverheadNetwork,
    out: Path,
    labels: Path | None = None,
    camera: Camera | PathLike | None = None,
    steps: int | None = None,
    progress: Progress = silent,
) -> None:
    """From nothing on drawn scenes; or, given a folder of one's own `labels`, onwards from the shipped network."""
    recipe = _RECIPES[name]
    own = recipe.read(labels, camera_from(camera)) if labels else None
    schedule = Schedule(steps or (_OWN_STEPS if own else recipe.steps), _OWN_RATE if own else _RATE, _BACKBONE_RATE)
    with workshop(out, name, schedule, own and hashlib.sha256(pickle.dumps(own)).hexdigest()) as folder:
        network = recipe.network()
        diet = drawn_once(recipe.draw, math.ceil(schedule.steps / recipe.steps_a_shard), None, folder, progress)
        if own:
            load_exported(network, shipped(name))
            # Drawn scenes stay a third of the diet, so that crowds, hats and trolleys are not forgotten.
            diet = own * math.ceil(2 * len(diet) / len(own)) + diet
        loss = partial(recipe.loss, diet)
        trained = fit(network, loss, schedule, folder / "checkpoint.pt", progress)
        export(trained, OUTPUTS[name], out, recipe.channels, PROFILE_WH if name == "profiles" else (128, 160))
