"""Stored photos, and the crops and pack shots cut from them."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from sqlalchemy import Connection, select

from endcap.core.arrays import Pixels
from endcap.core.errors import BadFileError
from endcap.core.pixels import scaled, shrunk
from endcap.core.planes import shift
from endcap.io.images import jpeg_bytes, pixels_to_decode
from endcap.store.database import NotFoundError
from endcap.store.schema import audits, photos, pictures
from endcap.store.stores import Store

_STORED_SIDE, _PREVIEW_SIDE, _CROP_SIDE = 4096, 1600, 440
_SHARP_ENOUGH, _OUTSIDE = 100, (237, 241, 239)
_MOST_BYTES, _MOST_PIXELS = 60_000_000, 70_000_000
_PACK_SHOT_PIXELS = 120_000


def check_upload(path: Path) -> None:
    """A small file can hold a picture that would fill the server's memory."""
    if path.stat().st_size > _MOST_BYTES or pixels_to_decode(path) > _MOST_PIXELS:
        limits = f"{_MOST_BYTES // 10**6} MB or, unless a JPEG, {_MOST_PIXELS // 10**6} megapixels"
        raise BadFileError(path, f"over the limit of {limits}")


def as_stored(pixels: Pixels) -> dict[str, bytes]:
    return {"jpeg": jpeg_bytes(shrunk(pixels, _STORED_SIDE)), "preview": jpeg_bytes(shrunk(pixels, _PREVIEW_SIDE), 78)}


def as_pack_shot(cutout: Pixels) -> dict[str, bytes]:
    """The clear border tells the catalogue that nothing is left to trim."""
    small = scaled(cutout, min(1, (_PACK_SHOT_PIXELS / cutout[..., 0].size) ** 0.5))
    framed = np.pad(cv2.cvtColor(small, cv2.COLOR_RGB2BGRA), ((2, 2), (2, 2), (0, 0)))
    return {"picture": cv2.imencode(".png", framed)[1].tobytes(), "thumbnail": jpeg_bytes(shrunk(cutout, 240))}


def decoded(jpeg: bytes) -> Pixels:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB))


_recently_decoded = lru_cache(6)(decoded)


def cropped(pixels: Pixels, box: Sequence[float], width: int) -> Pixels:
    """The box is in a copy that is `width` wide. At least one pixel."""
    size = np.array(pixels.shape[1::-1])
    edges = np.round(np.multiply(box, size[0] / width)).clip(0, np.tile(size, 2)).astype(int)
    x0, y0 = np.minimum(edges[:2], size - 1)
    return pixels[y0 : max(edges[3], y0 + 1), x0 : max(edges[2], x0 + 1)]


def photo_jpeg(
    connection: Connection,
    store: Store,
    photo_id: int,
    box: Sequence[float] | None = None,
    whole: bool = False,
    small: bool = False,
) -> bytes:
    """The preview, the whole stored photo, or a crop."""
    query = select(photos).join(audits).where(photos.c.id == photo_id, audits.c.store_id == store.id)
    if (photo := connection.execute(query).first()) is None:
        raise NotFoundError("there is no such photo")
    if box:
        whole = max(box[2] - box[0], box[3] - box[1]) * _PREVIEW_SIDE < _SHARP_ENOUGH * max(photo.width, photo.height)
    elif small:
        box = 0, 0, photo.width, photo.height
    column = pictures.c.jpeg if whole else pictures.c.preview
    if (jpeg := connection.scalar(select(column).where(pictures.c.photo_id == photo_id))) is None:
        raise NotFoundError("that photo is no longer kept")
    return jpeg_bytes(_framed(_recently_decoded(jpeg), box, photo.width)) if box else bytes(jpeg)


def _framed(pixels: Pixels, box: Sequence[float], width: int) -> Pixels:
    """Small, and grey where the box runs off the photo."""
    edges = np.multiply(box, pixels.shape[1] / width)
    size = (edges[2:] - edges[:2]).clip(1)
    zoom, part = min(1, _CROP_SIDE / size.max()), cropped(pixels, box, width)
    x, y = zoom * (-edges[:2]).clip(0)
    canvas = (zoom * size).round().clip(1).astype(int).tolist()
    return cv2.warpAffine(scaled(part, zoom), shift(round(x), round(y))[:2], canvas, borderValue=_OUTSIDE)
