"""Finds people in a picture, and their wrists."""

from functools import cache, lru_cache
from typing import Any

import cv2
import numpy as np
from scipy.special import expit

from endcap.core.arrays import Array, Boxes, Pixels
from endcap.core.boxes import centres, sizes
from endcap.models.detr_graph import OUTPUTS, WIDTH, DetrGraph
from endcap.models.downloads import detr_weights, pose_weights
from endcap.models.runtime import Runner, load_openvino, on_cpu, on_device

_PERSON = 1
_POSE_SIDE, _POSE_MARGIN, _WRISTS = 256, 1.5, [15, 16]
_HIPS, _CROWN, _SURE, _WORTH_A_SECOND_LOOK = 33, 34, 0.8, 130
SEARCHES_AT_ONCE = 2
_SETTINGS: dict[str, object] = {"NUM_STREAMS": SEARCHES_AT_ONCE}


@cache
def person_network() -> Runner:
    def compiled() -> Any:
        from safetensors.numpy import load_file

        return on_device(DetrGraph(load_file(detr_weights())).model(), _SETTINGS)

    return Runner(compiled, OUTPUTS)


@cache
def pose_network() -> Runner:
    def compiled() -> Any:
        openvino = load_openvino()
        whole = openvino.Core().read_model(pose_weights())
        # Its mask and heat maps are of no use here.
        model = openvino.Model([whole.output(name).get_node() for name in names], whole.get_parameters())
        steps = openvino.preprocess.PrePostProcessor(model)
        steps.input().tensor().set_element_type(openvino.Type.u8)
        steps.input().preprocess().convert_element_type(openvino.Type.f32).scale(255)
        return on_cpu(steps.build(), _SETTINGS)  # It is too small to gain from a GPU.

    names = "Identity", "Identity_1"
    return Runner(compiled, names)


def find_people(pixels: Pixels) -> tuple[Boxes, Array]:
    """A hundred boxes, each with the chance that it is a person. The picture's sides are multiples of 32."""
    height, width = pixels.shape[:2]
    (chances,), (boxes,) = person_network()(pixels[None], _position_codes(height // 32, width // 32))
    middles, extents = np.split(expit(boxes.astype(float)) * [width, height, width, height], 2, axis=1)
    return np.hstack([middles - extents / 2, middles + extents / 2]), chances[:, _PERSON]


def find_wrists(pixels: Pixels, box: Array) -> Array:
    """Left and right x (x, y, score). A hidden wrist is still given a place, so read the score."""
    points, is_person = _pose(pixels, centres(box), np.array([0, -_POSE_MARGIN * sizes(box).max() / 2]))
    if is_person < _SURE and sizes(box).max() > _WORTH_A_SECOND_LOOK:
        # It expects the hips in the middle and the head upwards, and says where it thinks those are.
        again = _pose(pixels, points[_HIPS, :2], 1.25 * (points[_CROWN, :2] - points[_HIPS, :2]))
        points, is_person = max((points, is_person), again, key=lambda pose: pose[1])
    return np.column_stack([points[_WRISTS, :2], expit(points[_WRISTS, 3:]).min(1) * is_person**0.5])


def _pose(pixels: Pixels, middle: Array, up: Array) -> tuple[Array, float]:
    """Points x (x, y, depth, visibility, presence), and the chance that it is a person."""
    turn = np.array([[-up[1], -up[0]], [up[0], -up[1]]]) * 2 / _POSE_SIDE
    warp = np.column_stack([turn, middle - turn.sum(1) * _POSE_SIDE / 2])
    crop = cv2.warpAffine(pixels, warp, (_POSE_SIDE, _POSE_SIDE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    points, is_person = pose_network()(crop[None])
    points = points.reshape(-1, 5)
    return np.hstack([points[:, :2] @ turn.T + warp[:, 2], points[:, 2:]]), is_person.item()


@lru_cache(32)
def _position_codes(rows: int, columns: int) -> Array:
    waves = 10_000 ** (np.arange(0, WIDTH // 2, 2) / (WIDTH // 2))
    angles = (np.indices((rows, columns)).reshape(2, -1).T + 1)[..., None] / [[rows], [columns]] * 2 * np.pi / waves
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(1, -1, WIDTH).astype(np.float32)
