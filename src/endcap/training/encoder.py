"""The light encoder that stands in for VGG: the shipped features, and a vocabulary of the catalogue's own print."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from endcap.core.arrays import Pixels
from endcap.models.features import CELL_DEPTH, describe, feature_network
from endcap.training.backbone import conv
from endcap.training.export import load_exported
from endcap.training.features import Features

WORDS = 1024


class Encoder(Features):
    """Per 8 x 8 cell of a picture of any size: a unit descriptor, and the maps that it is made from."""

    def __init__(self) -> None:
        super().__init__()
        load_exported(self, feature_network().path)
        self.backbone.stages[2].requires_grad_(False)  # It would take two fifths of the time.

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        maps = self.maps(pixels)
        return functional.normalize(self.describe(maps)), maps


def vocabulary(templates: Pixels) -> nn.Conv2d:
    """Each word starts as one telling cell of a pack shot, and answers above 0 to cells like it.

    A few minutes' training then starts from patch matching, and not from nothing.
    """
    random = np.random.default_rng(0)
    looks = describe(list(random.permutation(templates)[:WORDS]))
    each = -(-WORDS // len(looks))
    picked = [
        random.choice(cells, each, replace=each > len(cells), p=weights / weights.sum())
        for cells, weights in zip(looks.cells, looks.weights.astype(float) + 1e-6, strict=True)
    ]
    words = conv(CELL_DEPTH, WORDS)
    start = torch.from_numpy(np.stack(picked, 1).reshape(-1, CELL_DEPTH, 1, 1)[:WORDS])
    words.load_state_dict({"weight": 4 * start, "bias": torch.full((WORDS,), -1.6)})
    return words
