"""How the overhead networks were made, and how a user's labelled folders refine them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import nn

from endcap.core.progress import Progress, silent
from endcap.models.overhead import OUTPUTS, OverheadNetwork, shipped
from endcap.synthetic.chance import Dice
from endcap.training.export import export, load_exported
from endcap.training.loop import Schedule, fit
from endcap.training.overhead import examples, losses, networks
from endcap.training.workshop import drawn_once, workshop

_OWN_STEPS, _OWN_RATE, _SETTLING_BATCHES = 600, 5e-4, 60


@dataclass(frozen=True)
class _Recipe:
    network: Callable[[], nn.Module]
    channels: int
    draw: Callable[..., list[Any]]
    loss: Callable[..., torch.Tensor]
    steps: int
    steps_a_shard: int


_RECIPES: dict[OverheadNetwork, _Recipe] = {
    "heads": _Recipe(networks.HeadNet, 2, examples.draw_heads, losses.heads_loss, 9000, 225),
    "hands": _Recipe(networks.hand_net, 4, examples.draw_hands, losses.hands_loss, 7000, 140),
    "looks": _Recipe(networks.look_net, 4, examples.draw_looks, losses.looks_loss, 5000, 125),
}


def train_overhead(
    name: OverheadNetwork,
    out: Path,
    own: list[Any] | None = None,
    steps: int | None = None,
    progress: Progress = silent,
) -> None:
    """From nothing on drawn scenes; or, given examples of one's `own`, onwards from the shipped network."""
    recipe = _RECIPES[name]
    schedule = Schedule(steps or _OWN_STEPS, _OWN_RATE, 0) if own else Schedule(steps or recipe.steps, 3e-3, 0)
    with workshop(out, name, schedule, own and (len(own), out.resolve())) as folder:
        network = recipe.network()
        diet = drawn_once(recipe.draw, math.ceil(schedule.steps / recipe.steps_a_shard), None, folder, progress)
        if own:
            load_exported(network, shipped(name))
            # Drawn scenes stay a third of the diet, so that crowds, hats and trolleys are not forgotten.
            diet = own * math.ceil(2 * len(diet) / len(own)) + diet
        loss = partial(recipe.loss, diet)
        trained = fit(network, loss, schedule, folder / "checkpoint.pt", progress)
        with torch.no_grad():  # The averaged weights need their own batch statistics.
            for step in range(_SETTLING_BATCHES):
                loss(trained.train(), Dice(-step), torch.device("cpu"))
        export(trained, OUTPUTS[name], out, recipe.channels)
