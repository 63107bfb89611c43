"""The network that tells a product from its sisters: its layers, its examples and its loss."""

from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional

from endcap.core.arrays import Array, Pixels
from endcap.models.alignment import EVIDENCE_CHANNELS, overlay
from endcap.models.features import CROP_WH, describe
from endcap.synthetic.artwork import Sheet
from endcap.synthetic.chance import Dice
from endcap.synthetic.fixtures import flash, price_label, tray_front
from endcap.synthetic.lettering import Typefaces, word
from endcap.training.backbone import conv
from endcap.training.examples import DrawnProduct, draw_families
from endcap.training.framing import framed

Trial = tuple[Array, Array]
"""The evidence of one view laid over its own pack shot, and over a sister's."""
_BATCH = 48


class Verifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.cell = nn.Sequential(conv(2 * EVIDENCE_CHANNELS, 48), nn.ReLU(), conv(48, 24), nn.ReLU())
        self.region = nn.Sequential(conv(24, 32, 3, 2), nn.ReLU(), conv(32, 32, 3), nn.ReLU())
        self.verdict = nn.Sequential(nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, evidence: Tensor) -> Tensor:
        maps = evidence / 48 - 2.6
        # A cell is odd only against the rest of its pack, whose light and blur it shares.
        maps = self.region(self.cell(torch.cat([maps, maps - maps.mean((2, 3), keepdim=True)], 1)))
        sameness: Tensor = self.verdict(torch.cat([maps.mean((2, 3)), maps.amax((2, 3))], 1))
        return sameness[:, 0]


def verifier_loss(trials: Sequence[Trial], network: nn.Module, dice: Dice, device: torch.device) -> Tensor:
    evidence = torch.from_numpy(np.concatenate(dice.choices(trials, k=_BATCH))).to(device)
    colours = dice.sample(range(3), 3)  # The last six channels are two colours, and no hue is special.
    channels = [*range(EVIDENCE_CHANNELS - 6), *(start + colour for start in (-6, -3) for colour in colours)]
    own, sister = network(evidence[..., channels].permute(0, 3, 1, 2).float()).view(-1, 2).T
    return functional.softplus(-own).mean() + functional.softplus(sister).mean()


def draw_trials(seed: int, faces: Typefaces) -> list[Trial]:
    # Far from the features' own seeds: they match what they trained on too well.
    dice = Dice(seed)
    return [trial for family in draw_families(10_000 + seed, faces) for trial in _trials(family, dice, faces)]


def _trials(family: Sequence[DrawnProduct], dice: Dice, faces: Typefaces) -> list[Trial]:
    order, style, clean = [0, 1, 2], dice.choice([0, 0, 1, 2]), dice.chance(0.5)
    shots = [framed(each.pack_shots[style], order, dice, 0.1, 0.1 if clean else 0.35)[0] for each in family]
    views = [(own, view) for own, each in enumerate(family) for view in [*each.on_shelf, each.pack_shots[0]]]
    crops = [
        framed(view, order, dice, dice.choice([0.3, 0.5, 1]), dice.choice([0.3, 0.7, 1.2]))[0] for _, view in views
    ]
    looks = describe([_dressed(pixels, dice, faces) for pixels in [*shots, *crops]])
    pairs = [
        (len(family) + row, own, (own + step) % len(family))
        for (row, (own, _)), step in product(enumerate(views), range(1, len(family)))
    ]
    crop_rows, own_rows, sister_rows = np.array(pairs).T
    own, sister = (overlay(looks[crop_rows], looks[rows]).evidence for rows in (own_rows, sister_rows))
    return list(zip(own, sister, strict=True))


def _dressed(pixels: Pixels, dice: Dice, faces: Typefaces) -> Pixels:
    """The changes that make no new product: an offer along an edge or in a corner, a label in the way, glare."""
    sheet = Sheet(*CROP_WH, (0, 0, 0))
    sheet.image.paste(Image.fromarray(pixels))

    def stick(picture: Pixels, *area: float) -> None:
        x, y, width, height = area
        sheet.stick(
            Image.fromarray(cv2.blur(picture, (dice.randint(1, 3),) * 2)).convert("RGBA"), (x, y, width, height)
        )

    if dice.chance(0.14):
        height = dice.uniform(0.08, 0.24)
        stick(
            tray_front(dice.colour(), word(dice), dice, faces),
            0.5,
            dice.choice([height / 2, 1 - height / 2]),
            1,
            height,
        )
    if dice.chance(0.16):
        size = dice.uniform(0.25, 0.5)
        stick(flash(dice, faces), dice.choice([0.15, 0.85]), dice.choice([0.1, 0.9, dice.random()]), size, size * 0.7)
    if dice.chance(0.05):
        stick(price_label(dice, faces), dice.random(), dice.choice([0.03, 0.97]), dice.uniform(0.4, 1), 0.3)
    glare = np.clip(dice.field(*CROP_WH, 5) - 0.9, 0, 0.7) * dice.chance(0.15)
    return cv2.blendLinear(np.full_like(pixels, 255), sheet.pixels(), glare, 1 - glare)
