"""The ConvAE that refines the pyramid's maps: its layers, its examples and its loss."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from endcap.core.arrays import Array
from endcap.models.runtime import Network
from endcap.shelf.fcn import as_picture
from endcap.shelf.pyramid import merged, pyramid
from endcap.synthetic.chance import Dice
from endcap.synthetic.lettering import Typefaces
from endcap.synthetic.optics import photographed
from endcap.training.backbone import conv
from endcap.training.examples import unpacked
from endcap.training.fcn import mask_loss, true_maps
from endcap.training.own_examples import Range

_CELLS, _BATCH = 48, 8
_UNSEEN_SEEDS = 10_000


class ConvAe(nn.Module):
    """Its output is a correction to its input: a few dozen filters could not carry a hundred classes through."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for inputs, outputs in pairwise((channels, 16, 24, 32)):
            self.layers.extend(nn.Sequential(conv(inputs, outputs, 3), nn.ReLU(), nn.MaxPool2d(2)))
        for inputs, outputs in pairwise((32, 32, 24, 16)):
            widen = nn.Upsample(scale_factor=2, mode="bilinear")
            self.layers.extend(nn.Sequential(nn.ConvTranspose2d(inputs, outputs, 3, padding=1), nn.ReLU(), widen))
        self.correct = nn.ConvTranspose2d(16, channels, 1)
        for weights in self.correct.parameters():
            nn.init.zeros_(weights)

    def forward(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        roots = (maps + 0.5) / 256
        scores = 2 * roots.log() + self.correct(self.layers(roots))
        return scores[:, 1:], scores[:, :1] - (1 - roots[:, :1] * roots[:, :1]).log()


def draw_maps(products: Range, fcn: Network, seed: int, faces: Typefaces) -> list[list[Array]]:
    """What the FCN makes of shelves that it has not seen, each with the truth."""
    dice, examples = Dice(seed), []
    for shelf in products.draw_shelves(_UNSEEN_SEEDS + seed, faces):
        photo = photographed(unpacked(shelf.jpeg), dice, harshness=1.4)
        picture = as_picture(merged(pyramid(photo, fcn, dice.spread(0.9, 1.35))))
        steps = (np.arange(len(picture)) + 0.5) * len(photo) / len(picture)
        classes, centres, _, counted = true_maps(
            shelf, np.dstack(np.meshgrid(steps, steps)), np.array([0, 0, *photo.shape[:2]])
        )
        short = [(0, max(0, _CELLS - len(picture)))] * 2
        parts = picture, classes, centres, counted.astype(np.float32)
        examples.append([np.pad(part, [*short, (0, 0)][: part.ndim]) for part in parts])
    return examples


def conv_ae_loss(examples: Sequence[Sequence[Array]], network: nn.Module, dice: Dice, device: torch.device) -> Tensor:
    batch = []
    for example in dice.choices(examples, k=_BATCH):
        y, x = (dice.randint(0, len(example[0]) - _CELLS) for _ in range(2))
        batch.append([part[y : y + _CELLS, x : x + _CELLS] for part in example])
    maps, *truth = (torch.from_numpy(np.stack(part)).to(device) for part in zip(*batch, strict=True))
    return mask_loss(*network(maps.permute(0, 3, 1, 2).float()), *truth)
