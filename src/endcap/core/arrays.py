"""Names for the arrays that stages hand each other."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Pixels = NDArray[Any]
"""An upright uint8 picture, height x width x RGB or RGBA."""
Boxes = NDArray[Any]
"""n x 4 floats, each row x0, y0, x1, y1 in pixels."""
