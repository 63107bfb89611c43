"""MobileNetV3-Large, with its batch normalisation folded into the convolutions."""

from typing import Any, cast

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from endcap.models.downloads import IMAGENET, hub_weights

# Per stage: kernel, stride, output channels, and each block's inner and squeeze channels.
_STAGES = [
    (3, 1, 16, [(16, 0)]),
    (3, 2, 24, [(64, 0), (72, 0)]),
    (5, 2, 40, [(72, 24), (120, 32), (120, 32)]),
    (3, 2, 80, [(240, 0), (200, 0), (184, 0), (184, 0)]),
    (3, 1, 112, [(480, 120), (672, 168)]),
    (5, 2, 160, [(672, 168), (960, 240), (960, 240)]),
]


def conv(inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1, dilation: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, dilation * (kernel // 2), dilation, groups)


def doubled(maps: Tensor) -> Tensor:
    return functional.interpolate(maps, scale_factor=2.0)


class _Block(nn.Module):
    def __init__(self, inputs: int, inner: int, squeeze: int, outputs: int, kernel: int, stride: int) -> None:
        super().__init__()
        self.activate = nn.Hardswish() if outputs > 40 else nn.ReLU(inplace=True)
        self.expand = conv(inputs, inner) if inner != inputs else None
        # Learning these filters would take a fifth of a CPU's time, for a fiftieth of the weights.
        self.filter = conv(inner, inner, kernel, stride, groups=inner).requires_grad_(False)
        self.gate = (
            nn.Sequential(conv(inner, squeeze), nn.ReLU(), conv(squeeze, inner), nn.Hardsigmoid()) if squeeze else None
        )
        self.project = conv(inner, outputs)
        self.residual = stride == 1 and inputs == outputs

    def forward(self, given: Tensor) -> Tensor:
        maps = self.activate(self._filtered(self.activate(self.expand(given)) if self.expand else given))
        if self.gate:
            maps = maps * self.gate(maps.mean((2, 3), keepdim=True))
        projected: Tensor = self.project(maps)
        return given + projected if self.residual else projected

    def _filtered(self, maps: Tensor) -> Tensor:
        own, step = self.filter, self.filter.stride[0]
        if step == 1 or not (self.training and maps.requires_grad):
            return cast(Tensor, own(maps))
        # On a CPU the gradient of a strided filter takes ten times as long as that of one thinned afterwards.
        dense = functional.conv2d(maps, own.weight, own.bias, padding=own.padding, groups=own.groups)
        return functional.avg_pool2d(dense, 1, step)


class Backbone(nn.Module):
    """Takes RGB from 0 to 255 and gives each stage's maps, at strides 2, 4, 8, 16, 16 and 32."""

    def __init__(self, stages: int) -> None:
        super().__init__()
        self.stem = conv(3, 16, 3, 2)
        self.stages = nn.ModuleList()
        inputs = 16
        for kernel, stride, outputs, blocks in _STAGES[:stages]:
            stage = nn.Sequential()
            for inner, squeeze in blocks:
                stage.append(_Block(inputs, inner, squeeze, outputs, kernel, 1 if len(stage) else stride))
                inputs = outputs
            self.stages.append(stage)
        # The first layers cost the most to train and already know real photos.
        for early in (self.stem, *self.stages[:2]):
            early.requires_grad_(False)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        maps = [functional.hardswish(self.stem((pixels - 114) / 57.6))]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        return maps[1:]

    def load_imagenet(self) -> None:
        weights = load_file(hub_weights(IMAGENET))

        def fold(target: Any, name: str, norm: str) -> None:
            gain = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
            target.weight.copy_(weights[f"{name}.weight"] * gain[:, None, None, None])
            target.bias.copy_(weights[f"{norm}.bias"] - gain * weights[f"{norm}.running_mean"])

        with torch.no_grad():
            fold(self.stem, "conv_stem", "bn1")
            for name, block in self.stages.named_modules(prefix="blocks"):
                if not isinstance(block, _Block):
                    continue
                layers = [layer for layer in (block.expand, block.filter, block.project) if layer]
                sources = ("conv_pw", "conv_dw", "conv_pwl") if block.expand else ("conv_dw", "conv_pw")
                for number, (layer, source) in enumerate(zip(layers, sources, strict=True), start=1):
                    fold(layer, f"{name}.{source}", f"{name}.bn{number}")
                if block.gate:
                    for index, source in ((0, "conv_reduce"), (2, "conv_expand")):
                        block.gate[index].load_state_dict(
                            {k: weights[f"{name}.se.{source}.{k}"] for k in ("weight", "bias")}
                        )
