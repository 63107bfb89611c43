"""Places boxes and crops on the report's page."""

from itertools import groupby

import numpy as np

from endcap.core.audit import Audit
from endcap.core.boxes import Box, around, as_boxes
from endcap.core.compliance import Position


def placed(box: Box, width: float, height: float) -> str:
    x0, y0, x1, y1 = box
    x, y = 100 / width, 100 / height
    return f"left:{x0 * x:.2f}%;top:{y0 * y:.2f}%;width:{(x1 - x0) * x:.2f}%;height:{(y1 - y0) * y:.2f}%"


def window(box: Box, width: float, height: float, margin: float = 0) -> str:
    """A crop is a window onto its photo, so that no pixel is stored twice."""
    x0, y0, x1, y1 = (np.array(box) + margin * (box[3] - box[1]) * np.array([-2, -0.4, 2, 0.4])).clip(
        0, [width, height] * 2
    )
    zoom = 96 / max(y1 - y0, (x1 - x0) / 2, 1)
    size = f"width:{(x1 - x0) * zoom:.0f}px;height:{(y1 - y0) * zoom:.0f}px"
    return f"{size};background-size:{width * zoom:.0f}px;background-position:{-x0 * zoom:.0f}px {-y0 * zoom:.0f}px"


def plan_drawing(audit: Audit) -> tuple[list[tuple[Position, str]], float]:
    """Each planned facing with its place, and the drawing's width over its height."""
    positions = audit.compliance.positions if audit.compliance else ()
    if not positions:
        return [], 1
    boxes = as_boxes([p.planned_box for p in positions if p.planned_box] or _as_seen(positions, audit))
    extent = around(boxes.reshape(-1, 2))
    margin = 0.02 * (extent[2:] - extent[:2]).max()
    width, height = extent[2:] - extent[:2] + 2 * margin
    boxes = boxes - np.tile(extent[:2] - margin, 2)
    return [
        (position, placed(tuple(box), width, height)) for position, box in zip(positions, boxes, strict=True)
    ], width / height


def _as_seen(positions: tuple[Position, ...], audit: Audit) -> list[Box]:
    """A position list has no drawing, so its packs are given the sizes that they have in the photos."""
    sizes = {f.sku: (f.box[2] - f.box[0], f.box[3] - f.box[1]) for bay in audit.bays for f in bay.facings}
    usual = np.median(list(sizes.values()) or [(2, 3)], axis=0).tolist()
    boxes: list[Box] = []
    for _, section in groupby(positions, lambda p: p.section):
        left, top = max((box[2] + usual[0] / 2 for box in boxes), default=0), 0.0
        for _, shelf in groupby(section, lambda p: p.shelf):
            stacks = [[sizes.get(p.sku, usual) for p in stack] for _, stack in groupby(shelf, lambda p: p.position)]
            x, top = left, top + max(sum(height for _, height in stack) for stack in stacks) + usual[1] / 5
            for stack in stacks:
                foot = top
                for width, height in stack:
                    boxes.append((x, foot - height, x + width, foot))
                    foot -= height
                x += stack[0][0]
    return boxes
