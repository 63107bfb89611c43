"""SLIC superpixels (Achanta et al., 2012). scikit-image has them too, for 60 MB of install."""

from itertools import product

import cv2
import numpy as np

from endcap.core.arrays import Array, Pixels

_COMPACTNESS, _ROUNDS = 10, 5


def slic(pixels: Pixels, side: int) -> Array:
    """Each pixel's superpixel, numbered from 0. They start as a grid of squares."""
    height, width = pixels.shape[:2]
    rows, columns = -(-height // side), -(-width // side)
    padded = np.pad(pixels, ((0, rows * side - height), (0, columns * side - width), (0, 0)), "edge")
    colours = cv2.cvtColor(padded / np.float32(255), cv2.COLOR_RGB2LAB).transpose(2, 0, 1) / _COMPACTNESS
    points = np.vstack([colours, np.indices(padded.shape[:2], np.float32) / side]).reshape(5, rows, side, columns, side)
    squares = np.ascontiguousarray(points.transpose(1, 3, 2, 4, 0)).reshape(rows * columns, side * side, 5)
    grid = np.pad(np.arange(rows * columns).reshape(rows, columns), 1, "edge")
    near = np.stack([grid[y : y + rows, x : x + columns].ravel() for y, x in product(range(3), repeat=2)], axis=1)
    middles = squares.mean(1)
    for _ in range(_ROUNDS):
        rivals = middles[near]
        distances = np.square(rivals).sum(2)[:, None] - 2 * squares @ rivals.transpose(0, 2, 1)
        labels = np.take_along_axis(near, distances.argmin(2), 1).ravel()
        counts = np.bincount(labels, minlength=len(middles))
        sums = np.column_stack([np.bincount(labels, values, len(middles)) for values in squares.reshape(-1, 5).T])
        middles[counts > 0] = sums[counts > 0] / counts[counts > 0, None]
    laid = labels.reshape(rows, columns, side, side).transpose(0, 2, 1, 3).reshape(padded.shape[:2])[:height, :width]
    whole = cv2.medianBlur(laid.astype(np.float32), 5)  # Stray pixels join what surrounds them.
    return np.unique(whole, return_inverse=True)[1].reshape(height, width)
