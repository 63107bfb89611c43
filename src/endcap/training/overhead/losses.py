"""How each overhead network's examples are varied, and what it is asked to get right."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from endcap.core.arrays import Array, Pixels
from endcap.core.pixels import stretched
from endcap.models.overhead import PROFILE_WH
from endcap.synthetic.chance import Dice
from endcap.training.loop import quick_forward

HeadExample = Pixels
"""A relief's two channels, then 255 on heads, then 255 on their middles."""
HandExample = tuple[Pixels, int]
LookExample = Sequence[Pixels]
"""Crops of one person."""

_TILE, _TILES, _HANDS, _PEOPLE = 96, 24, 48, 40


def heads_loss(examples: Sequence[HeadExample], network: nn.Module, dice: Dice, device: torch.device) -> Tensor:
    tiles = _batch([_turned(_tile(example, dice), dice) for example in dice.choices(examples, k=_TILES)], device)
    (logits,), truth = quick_forward(network, tiles[:, :2]), tiles[:, 2:] / 255
    chances = logits.sigmoid()
    overlap = (2 * (chances * truth).sum((0, 2, 3)) + 1) / ((chances + truth).sum((0, 2, 3)) + 1)
    return 4 * functional.binary_cross_entropy_with_logits(logits, truth) + (1 - overlap).mean()


def hands_loss(examples: Sequence[HandExample], network: nn.Module, dice: Dice, device: torch.device) -> Tensor:
    crops, classes = zip(*dice.choices(examples, k=_HANDS), strict=True)
    varied = [_shifted(crop[:, :: dice.choice([-1, 1])], dice) for crop in crops]
    (logits,) = quick_forward(network, _batch([_relit(crop, dice, 0.25, 0.07) for crop in varied], device))
    return functional.cross_entropy(logits, torch.tensor(classes, device=device), label_smoothing=0.02)


def looks_loss(examples: Sequence[LookExample], network: nn.Module, dice: Dice, device: torch.device) -> Tensor:
    pairs = [dice.sample(person, 2) for person in dice.sample(examples, min(_PEOPLE, len(examples)))]
    lacks = dice.choices([(1, 0), (0, 1), (0, 0)], [0.1, 0.2, 0.7])[0]
    crops = [_relit(_turned(_shifted(crop, dice), dice), dice, *lacks) for pair in pairs for crop in pair]
    return _pairs_loss(crops, network, device)


def profiles_loss(examples: Sequence[LookExample], network: nn.Module, dice: Dice, device: torch.device) -> Tensor:
    people = dice.sample(examples, min(_PEOPLE, len(examples)))
    crops = [
        stretched(_tinted(crop, dice), *PROFILE_WH)[:, :: dice.choice([-1, 1])]
        for person in people
        for crop in dice.sample(person, 2)
    ]
    return _pairs_loss(crops, network, device)


def _pairs_loss(crops: list[Pixels], network: nn.Module, device: torch.device) -> Tensor:
    """Each crop must be nearer to the other crop of its pair than to anybody else's."""
    looks = functional.normalize(quick_forward(network, _batch(crops, device))[0])
    likeness = (looks @ looks.T).fill_diagonal_(-9) / 0.07
    return functional.cross_entropy(likeness, torch.arange(len(crops), device=device) ^ 1)


def _batch(pictures: list[Array], device: torch.device) -> Tensor:
    return torch.from_numpy(np.stack(pictures)).to(device).permute(0, 3, 1, 2).float()


def _tile(example: HeadExample, dice: Dice) -> Pixels:
    """Some reach over the picture's edge, as the network's padding will."""
    framed = cv2.copyMakeBorder(example, 8, 8, 8, 8, cv2.BORDER_CONSTANT, value=(0, 255, 0, 0))
    framed = np.pad(framed, [(0, max(0, _TILE - side)) for side in framed.shape[:2]] + [(0, 0)])
    y, x = (int(np.clip(dice.randint(-20, side - _TILE + 20), 0, side - _TILE)) for side in framed.shape[:2])
    return framed[y : y + _TILE, x : x + _TILE]


def _turned(picture: Pixels, dice: Dice) -> Pixels:
    return np.rot90(picture[:: dice.choice([-1, 1])], dice.randrange(4))


def _shifted(crop: Pixels, dice: Dice) -> Pixels:
    warp = cv2.getRotationMatrix2D((32, 32), dice.gauss(0, 4), dice.spread(0.92, 1.1))
    warp[:, 2] += np.array([dice.uniform(-2, 2), dice.uniform(-2, 2)])
    return cv2.warpAffine(crop, warp, crop.shape[1::-1], flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)


def _relit(crop: Pixels, dice: Dice, no_colour: float, no_depth: float) -> Pixels:
    """A camera may give only one of the two."""
    gains, lack = [dice.spread(0.96, 1.04) for _ in range(3)], dice.random()
    light = 0 if lack < no_colour else dice.spread(0.85, 1.15)
    return cv2.multiply(np.ascontiguousarray(crop), np.array([*np.multiply(gains, light), lack <= 1 - no_depth]))


def _tinted(crop: Pixels, dice: Dice) -> Pixels:
    """Two cameras differ in white balance, haze and saturation far more than two frames of one do."""
    grey, gains = dice.uniform(-0.25, 0.5), np.exp([[dice.gauss(0, 0.07)] for _ in range(3)]) * dice.uniform(0.75, 1.1)
    haze = [dice.gauss(0, 7) for _ in range(3)] + np.array(dice.uniform(-20, 25))
    return cv2.transform(crop, np.column_stack([gains * ((1 - grey) * np.eye(3) + grey / 3), haze]))
