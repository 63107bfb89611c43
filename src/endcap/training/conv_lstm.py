"""The part level of Santra's fine-grained classifier: a convolutional LSTM over a pack's parts."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from endcap.core.arrays import Pixels
from endcap.shelf.part_choice import LEVELS, PARTS
from endcap.shelf.parts import PartsClassifier
from endcap.synthetic.chance import Dice
from endcap.synthetic.lettering import Typefaces
from endcap.training.backbone import conv
from endcap.training.encoder import WORDS
from endcap.training.loop import quick_forward
from endcap.training.own_examples import NamedView, Range
from endcap.training.rc_net import BATCH, SMOOTHING, crops_of

_WIDTH = 96


class ConvLstm(nn.Module):
    """Takes a `part_sequence`. `words` is the encoder's last layer, and stays frozen like the rest of it."""

    def __init__(self, words: nn.Module, classes: int) -> None:
        super().__init__()
        self.words = words.requires_grad_(False)
        self.narrow = nn.Sequential(
            nn.MaxPool2d(4), nn.ReLU(), nn.Dropout(0.3), conv(WORDS, _WIDTH), nn.BatchNorm2d(_WIDTH)
        )
        self.gates = nn.ModuleList(conv(2 * _WIDTH, 4 * _WIDTH, 3) for _ in range(2))
        self.classify = nn.Sequential(nn.BatchNorm1d(_WIDTH), nn.Linear(_WIDTH, classes))

    def forward(self, sequence: Tensor) -> tuple[Tensor]:
        steps = list(self.narrow(self.words((sequence - 128) / LEVELS)).split(2, 2))
        for gates in self.gates:
            hidden = memory = torch.zeros_like(steps[0])
            for step in range(PARTS + 1):
                admit, keep, reveal, news = gates(torch.cat([steps[step], hidden], 1)).split(_WIDTH, 1)
                memory = (keep + 2).sigmoid() * memory + admit.sigmoid() * news.tanh()  # It starts out remembering.
                steps[step] = hidden = reveal.sigmoid() * memory.tanh()
        return (self.classify(hidden.mean((2, 3))),)


def draw_sequences(
    products: Range, views: Sequence[NamedView], shards: int, classifier: PartsClassifier, seed: int, _: Typefaces
) -> list[tuple[Pixels, int]]:
    """One shard's share of the views, as the trained object level hands them on."""
    dice, own, sequences = Dice(seed), views[seed::shards], list[Pixels]()
    for start in range(0, len(own), 8):
        sequences += list(classifier.up_to_parts(crops_of(own[start : start + 8], dice)[0])[1])
    return list(zip(sequences, products.classes[[named.shot for named in own]], strict=True))


def conv_lstm_loss(
    examples: Sequence[tuple[Pixels, int]], network: nn.Module, dice: Dice, device: torch.device
) -> Tensor:
    sequences, classes = (
        torch.from_numpy(np.stack(part)).to(device) for part in zip(*dice.choices(examples, k=BATCH), strict=True)
    )
    (scores,) = quick_forward(network, sequences.permute(0, 3, 1, 2).float())
    return functional.cross_entropy(scores, classes, label_smoothing=SMOOTHING)
