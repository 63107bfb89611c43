"""The pack detector: its network, its batches and its loss."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from endcap.core.arrays import Array, Boxes
from endcap.synthetic.chance import Dice
from endcap.synthetic.optics import photographed
from endcap.training.backbone import Backbone, conv, doubled
from endcap.training.examples import LabelledShelf, unpacked
from endcap.training.loop import quick_forward

_STRIDE, _CROP, _BATCH = 8, 320, 8
_KIND_WEIGHTS = (1.0, 0.4, 0.1)  # packs, gaps, price labels
_REGION_WEIGHTS = (1.0, 4.0, 2.0, 2.0)  # shelf edges, empty shelf, obstacles, seams


class Detector(nn.Module):
    """Per 8 x 8 cell: a score and four distances each for pack, gap and price label, and a score per region."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = Backbone(stages=6)
        self.from_32 = nn.Sequential(conv(160, 96), nn.ReLU(), conv(96, 96, 3, dilation=2), nn.ReLU())
        self.from_16, self.from_8, self.from_4 = conv(112, 96), conv(40, 64), conv(24, 64, 3, 2)
        self.mix_16 = nn.Sequential(nn.ReLU(), conv(96, 96, 3), nn.ReLU(), conv(96, 64, 3))
        self.mix_8 = nn.Sequential(nn.ReLU(), conv(64, 64, 3), nn.ReLU(), conv(64, 64, 3), nn.ReLU())
        self.head = conv(64, 19)
        with torch.no_grad():
            assert self.head.bias is not None
            self.head.bias[:7] = -3

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        _, at_4, at_8, _, at_16, at_32 = self.backbone(pixels)
        coarse = self.mix_16(self.from_16(at_16) + doubled(self.from_32(at_32)))
        features = self.mix_8(self.from_8(at_8) + self.from_4(at_4) / 2 + doubled(coarse))
        maps = self.head(features)
        return maps[:, :3], 24 * maps[:, 7:].clamp(-4, 4).exp(), maps[:, 3:7], features


def detector_loss(shelves: Sequence[LabelledShelf], network: nn.Module, dice: Dice, device: torch.device) -> Tensor:
    batch = [_example(dice.choice(shelves), dice) for _ in range(_BATCH)]
    pixels, true_reaches, centrality, counted, true_regions = (
        torch.from_numpy(np.stack(part)).to(device).float() for part in zip(*batch, strict=True)
    )
    scores, reaches, regions, _ = quick_forward(network, pixels.permute(0, 3, 1, 2))
    reaches = torch.unflatten(reaches, 1, (3, 4)).permute(0, 1, 3, 4, 2)
    known = (true_regions >= 0) * pixels.new_tensor(_REGION_WEIGHTS) * len(_REGION_WEIGHTS)
    total = functional.binary_cross_entropy_with_logits(regions.permute(0, 2, 3, 1), true_regions.clamp(min=0), known)
    for kind, kind_weight in enumerate(_KIND_WEIGHTS):
        inside = centrality[:, kind] > 0
        weight = centrality[:, kind][inside]
        overlap, generalised = _overlaps(reaches[:, kind][inside], true_reaches[:, kind][inside])
        # A cell's score should say how well its box fits, so that the best box wins suppression.
        wanted = torch.zeros_like(scores[:, kind])
        wanted[inside] = weight * (0.3 + 0.7 * overlap.detach())
        focus = (scores[:, kind].sigmoid() - wanted).square() * counted[:, kind]
        missed = functional.binary_cross_entropy_with_logits(scores[:, kind], wanted, reduction="none")
        # Large packs cover more cells; without this they would drown the small.
        weight = weight * (48 / _area(true_reaches[:, kind][inside]).sqrt()).clamp(0.3, 2)
        loss = 2 * (focus * missed).sum() + 2 * (weight * (1 - generalised)).sum()
        total = total + kind_weight * loss / weight.sum().clamp(min=50)
    return total


def _area(reaches: Tensor) -> Tensor:
    return (reaches[:, :2] + reaches[:, 2:]).prod(1)


def _overlaps(found: Tensor, true: Tensor) -> tuple[Tensor, Tensor]:
    shared, hull = _area(torch.minimum(found, true)), _area(torch.maximum(found, true))
    union = _area(found) + _area(true) - shared
    return shared / union, shared / union - (hull - union) / hull


def _example(shelf: LabelledShelf, dice: Dice) -> tuple[Array, Array, Array, Array, Array]:
    source = unpacked(shelf.jpeg)
    size = np.array(source.shape[1::-1])
    scale = dice.spread(0.86, 1.2) * dice.spread(0.85, 1.25) ** np.array([1, -1])
    shift = (_CROP - size * scale) * [dice.random(), dice.random()]
    if dice.chance(0.3):
        scale[0], shift[0] = -scale[0], _CROP - shift[0]
    warp = np.column_stack([np.diag(scale), shift + (scale - 1) / 2])
    pixels = cv2.warpAffine(source, warp, (_CROP, _CROP), borderValue=(114, 114, 114))
    if dice.chance(0.4):
        pixels = np.ascontiguousarray(pixels[..., dice.sample(range(3), 3)])

    cells = _CROP // _STRIDE
    reaches, centrality = np.ones((3, cells, cells, 4), np.float32), np.zeros((3, cells, cells), np.float32)
    counted = np.ones((3, cells, cells), np.float32)
    for kind, boxes in enumerate((shelf.packs, shelf.gaps, shelf.price_labels)):
        if boxes is None:
            counted[kind] = 0
            continue
        whole = _moved(boxes, scale, shift)
        cut = whole.clip(0, _CROP)
        showing = (cut[:, 2:] - cut[:, :2]).prod(1) / (whole[:, 2:] - whole[:, :2]).prod(1)
        kept = showing > (0.1 if kind == 1 else 0.4)
        ignored = [*cut[~kept & (showing > 0.15)], *(_moved(shelf.ignored, scale, shift) if kind == 0 else ())]
        for x0, y0, x1, y1 in (np.reshape(ignored, (-1, 4)).clip(0, _CROP) / _STRIDE).round().astype(int):
            counted[kind, y0:y1, x0:x1] = 0
        _mark(cut[kept], reaches[kind], centrality[kind])
    counted[centrality > 0] = 1

    regions: Array = np.full((cells, cells, len(_REGION_WEIGHTS)), -1, np.float32)
    if shelf.regions is not None:
        moved = cv2.warpAffine(cv2.resize(shelf.regions, source.shape[1::-1]), warp, (_CROP, _CROP))
        regions = cv2.resize(moved, (cells, cells), interpolation=cv2.INTER_AREA) / np.float32(255)
    return photographed(pixels, dice), reaches, centrality, counted, regions


def _moved(boxes: Boxes, scale: Array, shift: Array) -> Boxes:
    return np.sort(boxes.reshape(-1, 2, 2) * scale + shift, axis=1).reshape(-1, 4)


def _mark(boxes: Boxes, reaches: Array, centrality: Array) -> None:
    """Give each cell near the middle of a box to that box."""
    if not len(boxes):
        return
    centres = (np.arange(len(centrality), dtype=np.float32) + 0.5) * _STRIDE
    x0, y0, x1, y1 = boxes.astype(np.float32).T[..., None]

    def nearness(low: Array, high: Array) -> Array:
        near = np.exp(-(((centres - (low + high) / 2) / (0.3 * (high - low))) ** 2))
        return np.asarray(near / near.max(1, keepdims=True).clip(1e-6))

    near = nearness(y0, y1)[:, :, None] * nearness(x0, x1)[:, None, :]
    owners, x, y = boxes[near.argmax(0)], centres[None, :], centres[:, None]
    reaches[:] = np.dstack([x - owners[..., 0], y - owners[..., 1], owners[..., 2] - x, owners[..., 3] - y]).clip(0.5)
    centrality[:] = near.max(0) * (near.max(0) > 0.15)
