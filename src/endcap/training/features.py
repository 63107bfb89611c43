"""The network that describes a pack cell by cell: its layers, its batches and its loss."""

from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from endcap.core.arrays import Array
from endcap.models.features import CELL_XY, CROP_SHARE, DRIFT_COST, GRID_WH
from endcap.synthetic.chance import Dice
from endcap.synthetic.sprites import OFF_PRINT
from endcap.training.backbone import Backbone, conv
from endcap.training.examples import SISTERS, DrawnProduct
from endcap.training.framing import framed

_FAMILIES, _VIEWS_PER_FAMILY = 8, 3


class Features(nn.Module):
    """Per 8 x 8 cell: a unit descriptor, whether it is on the pack, and how telling it is. Also one unit vector."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = Backbone(stages=5)
        self.from_16, self.from_8, self.from_4 = conv(192, 96), conv(40, 96), nn.Conv2d(24, 96, 2, 2)
        self.from_colour = conv(6, 96)
        self.mix = nn.Sequential(nn.ReLU(), conv(96, 96, 3, groups=96), conv(96, 128), nn.ReLU(), conv(128, 96))
        self.describe, self.judge = conv(96, 64), conv(96, 2)
        regions = np.array([(x / 3, y / 4) for y in np.arange(0.5, 4) for x in np.arange(0.5, 3)])
        self.pooling = torch.tensor(np.exp(-np.square((regions[:, None] - CELL_XY) * (3, 4) / 0.8).sum(2))).float()

    def maps(self, pixels: Tensor) -> Tensor:
        """Of a picture of any size."""
        _, at_4, at_8, early_16, at_16 = self.backbone(pixels)
        # ImageNet features half forget colour, which is often all that parts two flavours.
        colour = functional.avg_pool2d(pixels, 8)
        colour = torch.cat([colour / 64 - 2, 12 * (colour + 12) / (colour + 12).sum(1, keepdim=True) - 4], 1)
        coarse = functional.interpolate(
            self.from_16(torch.cat([early_16, at_16], 1)), scale_factor=2.0, mode="bilinear"
        )
        maps = (coarse + self.from_8(at_8) + self.from_4(at_4)) / 3 + self.from_colour(colour)
        return cast(Tensor, maps + self.mix(maps))

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        maps = self.maps(pixels)
        on_pack, telling = self.judge(maps).split(1, 1)
        weights = on_pack.detach().sigmoid() * (0.15 + telling.sigmoid())
        cells = functional.normalize(self.describe(maps)).flatten(2).transpose(1, 2)
        weights = weights.flatten(1) / weights.sum((1, 2, 3))[:, None]
        regions = self.pooling.to(cells) @ (cells * weights[..., None])
        vector = functional.normalize((regions / (regions.norm(dim=2, keepdim=True) + 1e-6).sqrt()).flatten(1))
        return cells, on_pack.flatten(1), weights, vector


class Families:
    """Hands out families of similar colours together, since telling red from blue teaches nothing."""

    def __init__(self, families: Sequence[Sequence[DrawnProduct]]) -> None:
        self._families = families
        fronts = [cv2.resize(family[0].front, (2, 3), interpolation=cv2.INTER_AREA) for family in families]
        self._colours = np.reshape(fronts, (len(families), -1)).astype(np.float32)

    def sample(self, dice: Dice) -> list[Sequence[DrawnProduct]]:
        distances = np.square(self._colours - self._colours[dice.randrange(len(self._colours))]).sum(1)
        near = np.argsort(distances)[: dice.choice([30, 200, len(distances)])]
        return [self._families[row] for row in dice.sample(near.tolist(), _FAMILIES)]


def features_loss(families: Families, network: nn.Module, dice: Dice, device: torch.device) -> Tensor:
    pixels, print_xy, truth, differs = (torch.from_numpy(part).to(device) for part in _batch(families, dice))
    cells, on_pack, weights, vectors = network(pixels.permute(0, 3, 1, 2).float())
    known = _FAMILIES * SISTERS  # The pack shots come first, then the shelf views.
    showing = print_xy[..., 0] > OFF_PRINT / 2
    outline_loss = functional.binary_cross_entropy_with_logits(on_pack, showing.float())
    likeness = vectors[known:] @ vectors[:known].T
    shortlist_loss = functional.cross_entropy(likeness * 16, truth)

    # Each view meets its own product, then the sisters, then the stranger most like it.
    kin = (truth[:, None] // SISTERS) * SISTERS + (truth[:, None] + torch.arange(SISTERS, device=device)) % SISTERS
    rivals = torch.cat([kin, likeness.detach().scatter(1, kin, -1).argmax(1, keepdim=True)], 1)
    rival_cells = cells[rivals]
    scores = _match_scores(cells[known:], weights[known:], rival_cells, weights[rivals])
    # A fixed rival stands for "unknown", so that scores mean the same from one pack to the next.
    naming_loss = functional.cross_entropy(40 * functional.pad(scores, (0, 1), value=0.6), torch.zeros_like(truth))
    stranger_loss = functional.softplus(20 * (scores[:, 1:] - 0.68)).mean()

    # A cell should find its own spot of print, and not that spot on a sister printed otherwise there.
    picked = torch.multinomial(showing[known:].float() + 1e-4, 64)[..., None]
    view_xy = print_xy[known:].gather(1, picked.expand(-1, -1, 2))
    distance = torch.cdist(view_xy, print_xy[rivals].flatten(1, 2)).view(len(truth), 64, SISTERS + 1, -1)
    logits = 14 * cells[known:].take_along_dim(picked, 1) @ rival_cells.flatten(1, 2).mT
    logits = logits.view_as(distance)
    usable = (view_xy[..., 0] > OFF_PRINT / 2) & (distance[:, :, 0].min(2).values < 0.06)
    spot = (view_xy.clamp(0, 0.999) * view_xy.new_tensor(GRID_WH)).long()
    unlike = differs.gather(1, (spot[..., 1] * GRID_WH[0] + spot[..., 0])[..., None].expand(-1, -1, SISTERS + 1))
    right = (logits[:, :, 0] - (distance[:, :, 0] / 0.05).square()).logsumexp(2)
    wrong = logits.masked_fill((distance < 0.11) & ~unlike[..., None], -99).logsumexp((2, 3))
    cell_loss = functional.softplus(wrong - right)[usable].sum() / usable.sum().clamp(min=1)
    total: Tensor = naming_loss + (outline_loss + shortlist_loss + stranger_loss + cell_loss) / 2
    return total


def _match_scores(cells: Tensor, weights: Tensor, rival_cells: Tensor, rival_weights: Tensor) -> Tensor:
    """Patch matching, views x rivals. Only the best pairs need gradients, so they are found without."""
    grid = cells.new_tensor(CELL_XY)
    drift = DRIFT_COST * torch.cdist(grid, grid).square()
    with torch.no_grad():
        partners = [(drift - view @ shots.mT) for view, shots in zip(cells, rival_cells, strict=True)]
        in_shot, in_view = (torch.stack([costs.min(axis).indices for costs in partners]) for axis in (2, 1))
    own, view_cells = torch.arange(len(grid), device=cells.device), cells[:, None].expand_as(rival_cells)

    def best(these: Tensor, those: Tensor, partner: Tensor) -> Tensor:
        return (these * those.gather(2, partner[..., None].expand_as(those))).sum(3) - drift[own, partner]

    of_view, of_shot = best(view_cells, rival_cells, in_shot), best(rival_cells, view_cells, in_view)
    return torch.lerp((of_shot * rival_weights).sum(2), (of_view * weights[:, None]).sum(2), CROP_SHARE)


def _batch(families: Families, dice: Dice) -> tuple[Array, Array, Array, Array]:
    shots, views, truth, differs = [], [], [], []
    order = dice.sample(range(3), 3)
    for number, family in enumerate(families.sample(dice)):
        style = dice.choice([0, 0, 1, 2, 2])
        from_shelf = dice.chance(0.2)  # Some catalogues are cut from shelf photos.
        for product in family:
            if from_shelf and len(product.on_shelf) > 1:
                shots.append(framed(product.on_shelf[0], order, dice, looseness=0.6, harshness=0.7))
            else:
                shots.append(framed(product.pack_shots[style], order, dice, dice.choice([0.1, 0.1, 0.6]), 0.35))
        for _ in range(_VIEWS_PER_FAMILY):
            own = dice.choice([n for n, product in enumerate(family) if product.on_shelf])
            seen = family[own].on_shelf
            view = dice.choice(seen[1:] if from_shelf and len(seen) > 1 else seen)
            views.append(framed(view, order, dice, looseness=dice.choice([0.5, 1, 1, 2]), harshness=1.2))
            truth.append(number * SISTERS + own)
            kin = [_unlike(family[own], family[(own + step) % SISTERS]) for step in range(SISTERS)]
            differs.append(np.column_stack([*kin, np.ones_like(kin[0])]))
    pixels, print_xy = zip(*shots, *views, strict=True)
    return np.stack(pixels), np.stack(print_xy), np.array(truth), np.stack(differs)


def _unlike(one: DrawnProduct, other: DrawnProduct) -> Array:
    change = cv2.absdiff(one.front, other.front).max(2)
    return np.asarray(cv2.resize(change, GRID_WH, interpolation=cv2.INTER_AREA).ravel() > 22)
