"""Looks for a picture that a shopper shows: a whole pack, or a brand's logo."""

from pathlib import Path

import cv2
import numpy as np

from endcap.catalog.cutout import read_cutout
from endcap.catalog.index import Catalog
from endcap.core.arrays import Pixels
from endcap.core.audit import Audit, PhotoAudit
from endcap.core.boxes import as_boxes, corners, sizes
from endcap.core.facing import Facing
from endcap.core.pixels import cut, scaled, stretched
from endcap.io.images import read_picture
from endcap.models.features import describe, fitted
from endcap.models.matching import match_scores
from endcap.shelf.identify import name_picture
from endcap.shelf.keypoints import THUMBNAIL, Pattern, PatternIndex, find_keypoints, fitted_frame
from endcap.shelf.recognition import looks_in
from endcap.shelf.votes.filters import spread_out

_SURE_NAME, _SAME_PACK = 0.7, 0.75
_LOGO_SIDE, _PACK_SIDE, _LEAST_POINTS, _LEAST_LIKENESS = 300, 400, 6, 0.45
_MOST_OF_THE_PACK = 0.6


class PictureQuery:
    """A picture of a listed pack means that product. Any other is also tried as a logo, on every pack."""

    def __init__(self, path: Path, catalog: Catalog | None) -> None:
        pixels, self._catalog = read_cutout(path), catalog
        self._look, self._logo = describe([fitted(pixels)]), _Logo(pixels)
        self._by_group: dict[int, float] = {}
        self._sku = None
        if catalog and (verdict := name_picture(pixels, catalog)).confidence >= _SURE_NAME:
            shot = next(shot for shot in catalog.shots if shot.sku == verdict.skus[0])
            if not 0 < self._logo.share_of(read_cutout(Path(shot.file))) < _MOST_OF_THE_PACK:
                self._sku = shot.sku

    def skus(self, audit: Audit) -> set[str]:
        """A logo is looked for on pack shots, where it is clearest."""
        if self._sku or self._catalog is None:
            return {self._sku} if self._sku else set()
        seen = {product.sku for product in audit.products}
        shots = [shot for shot in self._catalog.shots if shot.sku in seen]
        return {shot.sku for shot in shots if 0 < self._logo.share_of(read_cutout(Path(shot.file))) < _MOST_OF_THE_PACK}

    def unnamed_in(self, photo: PhotoAudit) -> list[Facing]:
        unknown = [facing for facing in photo.facings if facing.status == "unknown"]
        if self._sku or not unknown:
            return []
        pixels = read_picture(Path(photo.file)).pixels
        boxes = as_boxes([facing.box for facing in unknown]) * pixels.shape[1] / photo.width
        scores = match_scores(self._look, looks_in(pixels, corners(boxes)))
        if scores.max() >= _SAME_PACK:  # Sisters match well too, but not as well as the pack itself.
            return [
                facing
                for facing, score in zip(unknown, scores, strict=True)
                if score >= max(_SAME_PACK, scores.max() - 0.12)
            ]
        for row in np.argsort(-sizes(boxes).prod(1)):
            if (group := unknown[row].group or 0) not in self._by_group:
                self._by_group[group] = self._logo.share_of(
                    cut(pixels, corners(boxes[row]), *sizes(boxes[row]).astype(int).tolist())
                )
        return [facing for facing in unknown if 0 < self._by_group[facing.group or 0] < _MOST_OF_THE_PACK]


class _Logo:
    def __init__(self, pixels: Pixels) -> None:
        self._pixels = scaled(pixels, _LOGO_SIDE / max(pixels.shape[:2]))
        # A logo is often printed in white on a dark pack.
        self._indexes = [
            PatternIndex([Pattern(0, find_keypoints(shown, "sift", 700), np.array(shown.shape[1::-1]), shown)], "sift")
            for shown in (self._pixels, 255 - self._pixels)
        ]

    def share_of(self, pack: Pixels) -> float:
        """How much of the pack it covers; 0 if it is not there."""
        pack = scaled(pack, _PACK_SIDE / max(pack.shape[:2]))
        scene = find_keypoints(pack, "sift", 1500)
        for index in self._indexes:
            matches, _ = index.match(scene)
            near = (
                np.linalg.norm(matches.centres[:, None] - matches.centres, axis=2)
                < 0.1 * _LOGO_SIDE * matches.scales[:, None]
            )
            near &= np.abs(np.log(matches.scales[:, None] / matches.scales)) < 0.3
            if near.sum(1).max(initial=0) < _LEAST_POINTS:
                continue
            matches, pattern = matches[near[near.sum(1).argmax()]], index.patterns[0]
            here, there = scene.xy[matches.scene_rows], index.keypoints.xy[matches.pattern_rows]
            frame = fitted_frame(there, here, pattern.size_wh, 4) if spread_out(here) else None
            if (
                frame is not None
                and _likeness(cut(pack, frame, THUMBNAIL, THUMBNAIL), pattern.thumbnail) > _LEAST_LIKENESS
            ):
                return float(cv2.contourArea(frame.astype(np.float32)) / pack[..., 0].size)
        return 0


def _likeness(patch: Pixels, logo: Pixels) -> float:
    """Of the fine detail alone, since the colour behind a logo changes from pack to pack."""
    greys = [
        cv2.cvtColor(p, cv2.COLOR_RGB2GRAY).astype(np.float32) for p in (patch, stretched(logo, THUMBNAIL, THUMBNAIL))
    ]
    here, there = (cv2.GaussianBlur(grey, (0, 0), 0.7) - cv2.GaussianBlur(grey, (0, 0), 3) for grey in greys)
    return float(cv2.matchTemplate(here, there, cv2.TM_CCOEFF_NORMED)[0, 0])
