"""DETR-R50 (Carion et al., 2020) as an OpenVINO graph, with its ResNet in 8-bit integers."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np

from endcap.core.arrays import Array
from endcap.models.runtime import load_openvino

OUTPUTS = ("chances", "boxes")
WIDTH, _HEADS, _BLOCKS = 256, 8, (3, 4, 6, 3)
_RESNET = "model.backbone.conv_encoder.model."
_MEAN, _DEVIATION = np.array([123.7, 116.3, 103.5]), np.array([58.4, 57.1, 57.4])
_SIGMAS = 6.0
"""How far above its mean an activation may go before it is clipped."""


class DetrGraph:
    """Takes a uint8 picture and its position codes. Gives each query's chance per class, and its centre and size."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self._openvino, self._op, self._weights = load_openvino(), import_module("openvino.opset13"), weights

    def model(self) -> Any:
        op = self._op
        pixels, places = op.parameter([1, -1, -1, 3], np.uint8), op.parameter([1, -1, WIDTH], np.float32)
        picture = (op.convert(pixels, np.float32) - self._constant(_MEAN)) / self._constant(_DEVIATION)
        maps = self._resnet(op.transpose(picture, np.array([0, 3, 1, 2])))
        cells = op.transpose(op.reshape(maps, np.array([0, WIDTH, -1]), True), np.array([0, 2, 1]))
        for name in (f"model.encoder.layers.{n}." for n in range(6)):
            cells = self._feed(name, self._attend(name + "self_attn", cells, cells + places, cells + places, cells))
        slots = self._constant(self._weights["model.query_position_embeddings.weight"][None])
        found = self._constant(np.zeros((1, 100, WIDTH)))
        for name in (f"model.decoder.layers.{n}." for n in range(6)):
            found = self._attend(name + "self_attn", found, found + slots, found + slots, found)
            found = self._feed(name, self._attend(name + "encoder_attn", found, found + slots, cells + places, cells))
        found = boxes = self._norm("model.decoder.layernorm", found)
        for layer in range(3):
            boxes = self._linear(f"bbox_predictor.layers.{layer}", op.relu(boxes) if layer else boxes)
        outputs = [op.softmax(self._linear("class_labels_classifier", found), 2), boxes]
        for output, name in zip(outputs, OUTPUTS, strict=True):
            output.output(0).get_tensor().set_names({name})
        return self._openvino.Model(outputs, [pixels, places])

    def _resnet(self, picture: Any) -> Any:
        op = self._op
        maps, mean, variance = self._normed("conv1", "bn1", self._rounded(picture, -2.7, 2.7), 2)
        maps = op.max_pool(self._relu(maps, mean, variance), [2, 2], [1, 1], [1, 1], [1, 1], [3, 3]).output(0)
        for stage, blocks in enumerate(_BLOCKS, start=1):
            for block in range(blocks):
                name, stride = f"layer{stage}.{block}.", 2 if stage > 1 and not block else 1
                inner = self._relu(*self._normed(name + "conv1", name + "bn1", maps, 1))
                inner = self._relu(*self._normed(name + "conv2", name + "bn2", inner, stride))
                inner, added_mean, added_variance = self._normed(name + "conv3", name + "bn3", inner, 1)
                if not block:
                    maps, mean, variance = self._normed(name + "downsample.0", name + "downsample.1", maps, stride)
                    reach = float((np.abs(mean) + _SIGMAS * np.sqrt(variance)).max())
                    maps = self._rounded(maps, -reach, reach)
                mean, variance = mean + added_mean, variance + added_variance
                maps = op.add(inner, maps)
                maps = op.relu(maps) if stage == 4 and block == blocks - 1 else self._relu(maps, mean, variance)
                mean = mean.clip(0)
        weights, bias = (self._weights[f"model.input_projection.{part}"] for part in ("weight", "bias"))
        return self._convolved(maps, self._constant(weights), bias, 1, 1)

    def _normed(self, name: str, norm: str, maps: Any, stride: int) -> tuple[Any, Array, Array]:
        """With each channel's mean and variance, which the batch norm knows, so that rounding needs no sample."""
        scale, shift, mean, variance = (
            self._weights[f"{_RESNET}{norm}.{part}"] for part in ("weight", "bias", "running_mean", "running_var")
        )
        gain = scale / np.sqrt(variance + 1e-5)
        weights = self._weights[f"{_RESNET}{name}.weight"] * gain[:, None, None, None]
        # Seven bits, since a CPU without VNNI overflows on eight.
        step = np.abs(weights).max((1, 2, 3), keepdims=True).clip(1e-12) / 63
        rounded = self._op.convert(self._op.constant((weights / step).round().astype(np.int8)), np.float32)
        return (
            self._convolved(maps, rounded * self._constant(step), shift - gain * mean, weights.shape[2], stride),
            shift,
            scale**2,
        )

    def _convolved(self, maps: Any, weights: Any, bias: Array, kernel: int, stride: int) -> Any:
        padding = [kernel // 2] * 2
        return self._op.convolution(maps, weights, [stride] * 2, padding, padding, [1, 1]) + self._constant(
            bias[None, :, None, None]
        )

    def _relu(self, maps: Any, mean: Array, variance: Array) -> Any:
        return self._rounded(self._op.relu(maps), 0, float((mean + _SIGMAS * np.sqrt(variance)).max()))

    def _rounded(self, maps: Any, low: float, high: float) -> Any:
        return self._op.fake_quantize(
            maps, *(self._constant(np.array(end)) for end in (low * 128 / 127, high) * 2), 256
        )

    def _attend(self, name: str, given: Any, queries: Any, keys: Any, values: Any) -> Any:
        op, swap = self._op, np.array([0, 2, 1, 3])
        heads = [
            op.transpose(
                op.reshape(self._linear(f"{name}.{part}_proj", rows), np.array([0, -1, _HEADS, WIDTH // _HEADS]), True),
                swap,
            )
            for part, rows in zip("qkv", (queries, keys, values), strict=True)
        ]
        mixed = op.reshape(op.transpose(op.scaled_dot_product_attention(*heads), swap), np.array([0, -1, WIDTH]), True)
        return self._norm(f"{name}_layer_norm", given + self._linear(f"{name}.out_proj", mixed))

    def _feed(self, name: str, rows: Any) -> Any:
        change = self._linear(name + "fc2", self._op.relu(self._linear(name + "fc1", rows)))
        return self._norm(name + "final_layer_norm", rows + change)

    def _linear(self, name: str, rows: Any) -> Any:
        weights, bias = (self._constant(self._weights[f"{name}.{part}"]) for part in ("weight", "bias"))
        return self._op.matmul(rows, weights, False, True) + bias

    def _norm(self, name: str, rows: Any) -> Any:
        gain, bias = (self._constant(self._weights[f"{name}.{part}"]) for part in ("weight", "bias"))
        return self._op.mvn(rows, np.array([2]), True, 1e-5, "inside_sqrt") * gain + bias

    def _constant(self, values: Array) -> Any:
        return self._op.constant(np.asarray(values, np.float32))
