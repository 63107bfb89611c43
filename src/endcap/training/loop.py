"""The training loop that every network shares: scheduled, averaged and resumable."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from endcap.core.progress import Progress, silent
from endcap.io.files import whole_file
from endcap.synthetic.chance import Dice

Loss = Callable[[nn.Module, Dice, torch.device], Tensor]
"""Draws one batch with the dice and gives the network's loss on it."""


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float
    backbone_rate: float
    """As a share of each filter's own size, since folding leaves filters of very different sizes."""


def fit(network: nn.Module, loss: Loss, schedule: Schedule, checkpoint: Path, progress: Progress = silent) -> nn.Module:
    """Train on a GPU if there is one, and return the running average of the weights."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    average = copy.deepcopy(network)
    learning = {name: weights for name, weights in network.named_parameters() if weights.requires_grad}
    rates = {name: _rate(name, weights, schedule) for name, weights in learning.items()}
    optimiser = torch.optim.Adam(learning.values(), 1.0, betas=(0.9, 0.99), fused=True)
    parts = {"network": network, "average": average, "optimiser": optimiser}
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device)
        done = saved["done"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])  # type: ignore[attr-defined]

    for step in progress(range(done, schedule.steps), "Training"):
        optimiser.zero_grad()
        loss(network, Dice(step), device).backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(learning.values(), 5.0)
        pace = min(1, (step + 1) / 60, math.sqrt(2 * (1 - step / schedule.steps)))
        with torch.no_grad():
            before = {name: weights.clone() for name, weights in learning.items()}
            optimiser.step()
            for name, weights in learning.items():  # Adam's rate is one number; ours is one a filter.
                weights.copy_(before[name].lerp_(weights, rates[name] * pace))
            for mean, weights in zip(average.parameters(), network.parameters(), strict=True):
                mean.lerp_(weights, max(0.004, 8 / (step + 8)))
            for kept, latest in zip(average.buffers(), network.buffers(), strict=True):
                kept.copy_(latest)
        if (step + 1) % 100 == 0 or step + 1 == schedule.steps:
            with whole_file(checkpoint) as draft:
                torch.save({"done": step + 1} | {k: v.state_dict() for k, v in parts.items()}, draft)  # type: ignore[attr-defined]
    return average.cpu()


def quick_forward(network: nn.Module, pixels: Tensor) -> list[Tensor]:
    """In 16-bit floats where the hardware has them. The loss still gets 32."""
    supported = torch.cuda.is_bf16_supported() if pixels.is_cuda else torch.cpu._is_avx512_bf16_supported()
    with torch.autocast(pixels.device.type, torch.bfloat16, enabled=supported):
        return [maps.float() for maps in network(pixels)]


def _rate(name: str, weights: Tensor, schedule: Schedule) -> Tensor:
    if not name.startswith("backbone."):
        return weights.new_tensor(schedule.rate)
    if weights.dim() == 1:
        return weights.new_tensor(schedule.backbone_rate / 2)
    return schedule.backbone_rate * weights.detach().square().mean((1, 2, 3), keepdim=True).sqrt()
