"""Deterministic dropout (Santra, Paul and Mukherjee), with a plain random forest to rank the units."""

import torch
from sklearn.ensemble import RandomForestClassifier
from torch import Tensor, nn

_REMEMBERED, _TREES = 768, 100


class DeterministicDropout(nn.Module):
    """Drops the half of the units that tell the forest least, in training and in use."""

    mask: Tensor
    activations: Tensor
    classes: Tensor
    batches: Tensor

    def __init__(self, units: int, rank_at: range) -> None:
        """`rank_at` counts batches. Nothing is dropped before the first."""
        super().__init__()
        self._rank_at = rank_at
        # As buffers these are in the checkpoint, so a resumed run ranks as an unbroken one would.
        self.register_buffer("mask", torch.ones(units))
        self.register_buffer("activations", torch.zeros(_REMEMBERED, units))
        self.register_buffer("classes", torch.zeros(_REMEMBERED, dtype=torch.long))
        self.register_buffer("batches", torch.tensor(0))

    def forward(self, activations: Tensor) -> Tensor:
        if self.training:  # Unmasked, so that a dropped unit can return.
            self.activations = torch.cat([activations.detach().float(), self.activations])[:_REMEMBERED]
        return activations * self.mask

    def observe(self, classes: Tensor) -> None:
        """The true classes of the batch that has just passed."""
        self.classes, self.batches = torch.cat([classes, self.classes])[:_REMEMBERED], self.batches + 1
        if int(self.batches) in self._rank_at:
            forest = RandomForestClassifier(_TREES, max_samples=0.5, max_depth=16, random_state=0)
            forest.fit(self.activations.cpu().numpy(), self.classes.cpu().numpy())
            kept = torch.tensor(forest.feature_importances_).topk(len(self.mask) // 2).indices
            self.mask = torch.zeros_like(self.mask).index_fill(0, kept.to(self.mask.device), 2)
