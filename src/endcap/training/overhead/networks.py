"""VRAI-Net 1, 2 and 3 (Paolanti et al. 2020), narrowed until one small PC can run them for several cameras."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from endcap.models.overhead import HAND_CLASSES
from endcap.training.backbone import Backbone, doubled

_ENCODER, _DECODER = (16, 32, 48, 64, 80), (16, 24, 32, 48, 80)


def _layer(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    filters = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(filters, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class HeadNet(nn.Module):
    """A U-Net whose narrow decoder adds the encoder's maps. It gives logits of heads, and of their middles."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(nn.Sequential(_layer(a, b, 4, 2), _layer(b, b)) for a, b in pairwise((8, *_ENCODER)))
        self.skips = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in zip(_ENCODER[-2::-1], _DECODER[-2::-1], strict=True))
        self.narrow = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in pairwise(_DECODER[::-1]))
        self.up = nn.ModuleList(_layer(width, width) for width in _DECODER[-2::-1])
        self.out = nn.Conv2d(_DECODER[0], 2 * 4, 1)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        heights, holes = pixels[:, :1], pixels[:, 1:]
        # A head stands a tenth of the range above its shoulders. Waves make that step large at any height.
        waves = [wave(heights / period) for period in (3, 7, 16) for wave in (torch.sin, torch.cos)]
        maps = [torch.cat([heights / 60 - 2, holes / 128, *waves], 1)]
        for block in self.down:
            maps.append(block(maps[-1]))
        joined = maps.pop()
        for skip, narrow, up in zip(self.skips, self.narrow, self.up, strict=True):
            joined = up(doubled(narrow(joined)) + skip(functional.dropout2d(maps.pop(), 0.03, self.training)))
        return [functional.pixel_shuffle(self.out(joined), 2)]


class _Inception(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        part = outputs // 4
        self.branches = nn.ModuleList(
            [
                _layer(inputs, part, 1),
                _layer(inputs, 2 * part),
                nn.Sequential(_layer(inputs, part, 1), _layer(part, part, 5)),
            ]
        )

    def forward(self, maps: Tensor) -> Tensor:
        return torch.cat([branch(maps) for branch in self.branches], 1)


class _CropNet(nn.Module):
    """Inception modules over a crop's colour and height, then a global average."""

    def __init__(self, stages: tuple[tuple[int, ...], ...], outputs: int) -> None:
        super().__init__()
        width, self.body = 32, nn.Sequential(_layer(8, 32, 4, 2))
        for stage in stages:
            self.body.append(nn.MaxPool2d(2))
            for wider in stage:
                self.body.append(_Inception(width, wider))
                width = wider
        self.out = nn.Linear(width, outputs)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        waves = [wave(pixels[:, 3:] / period) for period in (4, 14) for wave in (torch.sin, torch.cos)]
        return [self.out(self.body(torch.cat([pixels / 64 - 2, *waves], 1)).mean((2, 3)))]


class ProfileNet(nn.Module):
    """For angled cameras: features averaged in stripes from head to foot.

    One backbone learns from drawn people to ignore pose, light and backdrop. Another stays as photos trained it, and
    knows real cloth. Together they name a tenth more people than either.
    """

    def __init__(self) -> None:
        super().__init__()
        self.backbone, self.kept = Backbone(5), Backbone(5).requires_grad_(False)
        self.backbone.load_imagenet()
        self.kept.load_imagenet()
        self.centring = nn.BatchNorm2d(80 + 112, affine=False, momentum=0.02)
        self.fine, self.coarse = nn.Conv2d(40, 32, 1), nn.Conv2d(80 + 112, 96, 1)
        self.heed = nn.Conv2d(80 + 112, 1, 1)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        *_, fine, middle, deep = self.backbone(pixels)
        deep = torch.cat([middle, deep], 1)
        cells = torch.cat([functional.avg_pool2d(self.fine(fine), 2), self.coarse(deep)], 1)
        stripes = (functional.normalize(cells) * (0.1 * self.heed(deep)).sigmoid()).sum(3, keepdim=True)
        if self.training:
            self.centring(self._kept_cells(pixels[:8]))
            return [_paired(stripes)]
        kept = (self.centring(self._kept_cells(pixels)) * pixels.new_tensor([1, 3, 3, 1])).sum(3, keepdim=True)
        return [torch.cat([_paired(stripes), 1.2 * _paired(functional.normalize(kept))], 1)]

    def _kept_cells(self, pixels: Tensor) -> Tensor:
        return torch.cat(self.kept(pixels)[-2:], 1)


def _paired(stripes: Tensor) -> Tensor:
    """Neighbours overlap, since no two boxes are cut alike."""
    return functional.normalize(functional.avg_pool2d(stripes, (2, 1), 1).flatten(1))


def hand_net() -> nn.Module:
    """Logits of what is at the wall."""
    return _CropNet(((64, 64), (96, 128)), len(HAND_CLASSES))


def look_net() -> nn.Module:
    """A vector that is alike for one person, so that a new shopper needs no training."""
    return _CropNet(((64,), (96, 128), (192,)), 128)
