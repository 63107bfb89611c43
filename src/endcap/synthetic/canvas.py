"""A pinhole camera that paints flat pictures in space, far to near.

Space is in millimetres: x to the right, y down, z into the shelf, whose front is at z = 0.
"""

import math

import cv2
import numpy as np

from endcap.core.arrays import Array, Pixels
from endcap.synthetic.chance import Colour


class Canvas:
    def __init__(
        self, background: Pixels, px_per_mm: float, eye: Array, squareness: float = 0, roll: float = 0
    ) -> None:
        """The origin lands mid-picture. The camera faces it at `squareness` 0, and is parallel to the shelf at 1."""
        self.pixels, self.eye, self.px_per_mm = background, eye, px_per_mm
        self.owners = np.zeros(background.shape[:2], np.int32)
        forward = np.array([eye[0] * squareness, eye[1] * squareness, 0]) - eye
        forward /= np.linalg.norm(forward)
        right = np.cross([math.sin(roll), math.cos(roll), 0], forward)
        right /= np.linalg.norm(right)
        self._axes = np.stack([right, np.cross(forward, right), forward], axis=1)
        origin = -eye @ self._axes
        self._focal = px_per_mm * origin[2]
        self._centre = np.array(background.shape[1::-1]) / 2 - px_per_mm * origin[:2]

    def project(self, points: Array) -> Array:
        seen = (points - self.eye) @ self._axes
        return np.asarray(self._focal * seen[:, :2] / np.maximum(seen[:, 2:], 50) + self._centre, np.float32)

    def sees(self, corners: Array) -> bool:
        return self._window(self.project(corners)) is not None

    def paint(self, picture: Pixels, corners: Array, gain: float = 1, owner: int = 0) -> Array | None:
        """Paint RGB or RGBA between corners listed clockwise from the top left.

        Returns the map from picture to canvas, or None if nothing showed.
        """
        quad = self.project(corners)
        if (window := self._window(quad)) is None:
            return None
        left, top, right, bottom = window
        height, width = picture.shape[:2]
        if picture.shape[2] == 3:
            picture = cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA)
        # A transparent rim of the edge's own colour gives smooth edges with no dark fringe.
        picture = cv2.copyMakeBorder(picture, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        picture[:: height + 1, :, 3] = picture[:, :: width + 1, 3] = 0
        frame = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
        warp = cv2.getPerspectiveTransform(frame + 0.5, quad - np.array([left + 0.5, top + 0.5], np.float32))
        warped = cv2.warpPerspective(picture, warp, (right - left, bottom - top), borderMode=cv2.BORDER_REPLICATE)
        alpha = warped[..., 3].astype(np.float32) / 255
        colours = cv2.convertScaleAbs(cv2.cvtColor(warped, cv2.COLOR_RGBA2RGB), alpha=gain)
        under = self.pixels[top:bottom, left:right]
        under[:] = cv2.blendLinear(colours, under, alpha, 1 - alpha)
        self.owners[top:bottom, left:right][alpha > 0.35] = owner
        return cv2.getPerspectiveTransform(frame, quad)

    def fill(self, colour: Colour, corners: Array) -> None:
        outline = (self.project(corners).clip(-2e4, 2e4) * 16).astype(np.int32)
        cv2.fillConvexPoly(self.pixels, outline, colour, cv2.LINE_AA, 4)
        cv2.fillConvexPoly(self.owners, outline, 0, cv2.LINE_8, 4)

    def _window(self, quad: Array) -> tuple[int, int, int, int] | None:
        x, y, width, height = cv2.boundingRect(quad)
        right, bottom = min(x + width, self.pixels.shape[1]), min(y + height, self.pixels.shape[0])
        left, top = max(x, 0), max(y, 0)
        return (left, top, right, bottom) if right - left > 1 and bottom - top > 1 else None


def upright(x0: float, y0: float, x1: float, y1: float, z: float = 0) -> Array:
    return np.array([[x0, y0, z], [x1, y0, z], [x1, y1, z], [x0, y1, z]])


def level(x0: float, x1: float, y: float, near: float, far: float) -> Array:
    return np.array([[x0, y, far], [x1, y, far], [x1, y, near], [x0, y, near]])


def sideways(x: float, y0: float, y1: float, near: float, far: float) -> Array:
    return np.array([[x, y0, near], [x, y0, far], [x, y1, far], [x, y1, near]])
