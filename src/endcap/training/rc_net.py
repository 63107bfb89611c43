"""RC-Net, the object level of Santra's fine-grained classifier: its layers, its batches and its loss."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from endcap.core.arrays import Array, Pixels
from endcap.models.features import CELL_DEPTH, GRID_WH
from endcap.synthetic.chance import Dice
from endcap.training.backbone import conv
from endcap.training.dropout import DeterministicDropout
from endcap.training.encoder import WORDS, Encoder, vocabulary
from endcap.training.framing import framed
from endcap.training.loop import quick_forward
from endcap.training.own_examples import STRANGER, NamedView, Range

BATCH, _UNITS = 32, 512
SMOOTHING = 0.05


class RcNet(nn.Module):
    """Gives class scores and the encoder's cells. Only training runs the decoder."""

    def __init__(self, products: Range, steps: int, decoder: bool, deterministic: bool) -> None:
        super().__init__()
        self.backbone, self.words = Encoder(), vocabulary(products.templates)
        epoch = max(1, steps // 6)
        self.dense = nn.Sequential(nn.BatchNorm1d(WORDS))
        for inputs in (WORDS, _UNITS):
            # The last third keeps one mask, for the averaged weights to settle on.
            dropout = DeterministicDropout(_UNITS, range(epoch, 5 * epoch, epoch)) if deterministic else nn.Dropout()
            self.dense.extend(nn.Sequential(nn.Linear(inputs, _UNITS), nn.BatchNorm1d(_UNITS), nn.ReLU(), dropout))
        self.dense.append(nn.Linear(_UNITS, len(products.skus) + 1))
        layers = conv(CELL_DEPTH, 32, 3), nn.BatchNorm2d(32), nn.ReLU(), nn.Upsample(scale_factor=2), conv(32, 3, 3)
        self.decoder = nn.Sequential(*layers) if decoder else None

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        cells, maps = self.backbone(pixels)
        on_pack = self.backbone.judge(maps)[:, :1].sigmoid()
        found = functional.max_pool2d(self.words(cells * on_pack), GRID_WH[::-1]).flatten(1)
        return self.dense(found.relu()), cells


def crops_of(views: Sequence[NamedView], dice: Dice) -> tuple[Pixels, Array]:
    """As imperfect boxes and cameras would give them, with the spot of print in each cell."""
    crops = [framed(named.view, [0, 1, 2], dice, dice.choice([0.5, 1, 1, 2]), harshness=0.9) for named in views]
    pixels, print_xy = map(np.stack, zip(*crops, strict=True))
    return pixels, print_xy


def rc_net_loss(
    products: Range, views: Sequence[NamedView], network: nn.Module, dice: Dice, device: torch.device
) -> Tensor:
    assert isinstance(network, RcNet)
    batch = dice.choices(views, k=BATCH)
    shots = np.array([named.shot for named in batch])
    pixels, print_xy, classes, templates, own = (
        torch.from_numpy(part).to(device)
        for part in (*crops_of(batch, dice), products.classes[shots], products.templates[shots], shots != STRANGER)
    )
    scores, cells = quick_forward(network, pixels.permute(0, 3, 1, 2).float())
    for layer in network.dense:
        if isinstance(layer, DeterministicDropout):
            layer.observe(classes)
    loss = functional.cross_entropy(scores, classes, label_smoothing=SMOOTHING)
    if network.decoder:
        errors = (network.decoder(cells) - _clean(templates, print_xy)).square().mean((1, 2, 3))
        loss = loss + (errors * own).mean()
    return loss


def _clean(templates: Tensor, print_xy: Tensor) -> Tensor:
    """Each pack shot laid where its pack lies in the crop, with no light, wear or background."""
    spots = print_xy.view(len(templates), *GRID_WH[::-1], 2).permute(0, 3, 1, 2)
    spots = functional.interpolate(spots, scale_factor=2.0, mode="bilinear").permute(0, 2, 3, 1)
    small = functional.avg_pool2d(templates.permute(0, 3, 1, 2).float(), 4)
    return functional.grid_sample((small - 114) / 57.6, 2 * spots - 1, align_corners=False)
