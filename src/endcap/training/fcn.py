"""The fully convolutional classifier of Varadarajan and Srivastava: its layers, its batches and its loss."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from endcap.core.arrays import Array
from endcap.core.boxes import areas
from endcap.core.pixels import stretched
from endcap.shelf.pyramid import PACK_PX, STRIDE
from endcap.synthetic.chance import Dice
from endcap.synthetic.optics import photographed
from endcap.training.backbone import conv
from endcap.training.encoder import WORDS, Encoder, vocabulary
from endcap.training.examples import unpacked
from endcap.training.loop import quick_forward
from endcap.training.own_examples import NamedShelf, Range

_CROP, _BATCH, _WIDTH = 288, 6, 96
_RIGHT_SIZE, _WRONG_SIZE = math.log(1.45), math.log(1.9)


class Fcn(nn.Module):
    """Per window: class scores, how near its middle is to a pack's, and the distances to that pack's four edges."""

    def __init__(self, products: Range) -> None:
        super().__init__()
        self.backbone, self.words = Encoder(), vocabulary(products.templates)
        self.from_words = nn.Sequential(nn.MaxPool2d(2), nn.ReLU(), conv(WORDS, _WIDTH), nn.BatchNorm2d(_WIDTH))
        self.from_maps = nn.Sequential(
            nn.Conv2d(96, 64, 2, 2), nn.BatchNorm2d(64), nn.ReLU(), conv(64, 64, 3), nn.BatchNorm2d(64)
        )
        self.window = nn.Conv2d(_WIDTH + 64, len(products.skus) + 6, (7, 5), padding=(3, 2))

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        cells, maps = self.backbone(pixels)
        scores = self.window(torch.cat([self.from_words(self.words(cells)), self.from_maps(maps).relu()], 1))
        return scores[:, 5:] / 2, scores[:, :1] / 6 - 2, PACK_PX / 2 * (scores[:, 1:5] / 12).clamp(-4, 2).exp()


def fcn_loss(shelves: Sequence[NamedShelf], network: nn.Module, dice: Dice, device: torch.device) -> Tensor:
    """Every window of a drawn shelf is a training crop."""
    batch = [_example(dice.choice(shelves), dice) for _ in range(_BATCH)]
    pixels, true_classes, true_centres, true_reaches, counted = (
        torch.from_numpy(np.stack(part)).to(device) for part in zip(*batch, strict=True)
    )
    classes, centres, reaches = quick_forward(network, pixels.permute(0, 3, 1, 2).float())
    shared, hull = (pick(reaches.permute(0, 2, 3, 1), true_reaches) for pick in (torch.minimum, torch.maximum))
    misfit = ((hull[..., :2] + hull[..., 2:]) / (shared[..., :2] + shared[..., 2:])).log().sum(3)
    central = counted * true_centres
    box_loss = (central * misfit).sum() / central.sum().clamp(min=1)
    return mask_loss(classes, centres, true_classes, true_centres, counted) + box_loss


def mask_loss(classes: Tensor, centres: Tensor, true_classes: Tensor, true_centres: Tensor, counted: Tensor) -> Tensor:
    """Cross-entropy per cell. A pack's middle counts most, and the plentiful background least."""
    weights = counted * torch.where(true_centres > 0, 0.4 + 3 * true_centres, 0.3)
    misnamed = functional.cross_entropy(classes, true_classes, reduction="none")
    off_centre = functional.binary_cross_entropy_with_logits(centres[:, 0], true_centres, counted)
    return (weights * misnamed).mean() + 3 * off_centre


def true_maps(shelf: NamedShelf, xy: Array, frame: Array) -> tuple[Array, Array, Array, Array]:
    """At points of a shelf seen within `frame`: class, nearness to the centre, reaches, and whether they count."""
    x, y = xy.astype(int).clip(0, len(shelf.owners) - 1).transpose(2, 0, 1)
    rows, boxes = shelf.owners[y, x], shelf.boxes.clip(np.tile(frame[:2], 2), np.tile(frame[2:], 2))
    reaches = np.dstack([xy - boxes[rows, :2], boxes[rows, 2:] - xy]).clip(1).astype(np.float32)
    near, far = (pick(reaches[..., :2], reaches[..., 2:]) for pick in (np.minimum, np.maximum))
    showing = shelf.visible * areas(boxes) / areas(shelf.boxes)
    return (
        shelf.classes[rows],
        np.sqrt((near / far).prod(2)) * (rows > 0),
        reaches,
        (showing[rows] > 0.35) | (rows == 0),
    )


def _example(shelf: NamedShelf, dice: Dice) -> tuple[Array, ...]:
    """Packs far too large or small are background, so that each is found only at its own levels of the pyramid."""
    side = len(shelf.owners)
    zoom = dice.spread(*dice.choices([(0.78, 1.35), (0.12, 0.45), (2.2, 4)], [86, 7, 7])[0])
    size = (side * zoom * dice.spread(0.87, 1.15) ** np.array([1, -1])).astype(int)
    corner = np.array([dice.randint(0, max(0, length - _CROP)) for length in size.tolist()])
    pixels = stretched(unpacked(shelf.jpeg), *size.tolist())[corner[1] :, corner[0] :][:_CROP, :_CROP]
    pixels = np.pad(pixels, [(0, _CROP - length) for length in pixels.shape[:2]] + [(0, 0)], "wrap")
    if dice.chance(0.3):  # A distant shelf has few pixels.
        pixels = cv2.resize(stretched(pixels, *[round(_CROP * dice.spread(0.4, 0.8))] * 2), (_CROP, _CROP))

    scale, steps = size / side, np.arange(STRIDE / 2, _CROP, STRIDE)
    xy = (np.dstack(np.meshgrid(steps, steps)) + corner) % size / scale
    classes, centres, reaches, counted = true_maps(
        shelf, xy, np.concatenate([corner, corner + _CROP]) / [*scale, *scale]
    )
    reaches = (reaches * np.tile(scale, 2)).astype(np.float32)
    misfit = np.abs(np.log((reaches[..., :2] + reaches[..., 2:]).prod(2) / PACK_PX**2)) / 2
    wrong = (centres == 0) | counted & (misfit > _WRONG_SIZE) | (zoom > 2)
    counted = wrong | counted & (misfit < _RIGHT_SIZE)
    return photographed(pixels, dice), classes * ~wrong, centres * ~wrong, reaches, counted.astype(np.float32)
