"""The one reader of pictures, which gives upright sRGB whatever the file holds, and their writer."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, tzinfo
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from endcap.core.arrays import Array, Pixels
from endcap.core.errors import BadFileError
from endcap.io.files import whole_file

MAX_PIXELS = 500_000_000
MAX_BYTES = 2_000_000_000
WORKING_PIXELS = 13_000_000
"""Larger pictures are reduced on reading, so that time and memory stop growing."""

_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_HEIC_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1", b"ftypmsf1")
_FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF"]

# Pillow's own limit refuses a 200 MP phone photo, and can only be set for the whole process.
Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


@dataclass(frozen=True)
class Picture:
    pixels: Pixels
    width: int
    height: int
    """Width and height are the upright original's; `pixels` may be fewer."""


def read_picture(path: Path, most_pixels: int = WORKING_PIXELS, keep_alpha: bool = False) -> Picture:
    """RGB, with anything transparent turned white; or RGBA, if asked for and the file has it."""
    with _reading(path) as image:
        return _decode(image, most_pixels, keep_alpha)


def read_levels(path: Path) -> Array:
    """The numbers as they are stored, for pictures that hold measurements: depth frames and masks."""
    with _reading(path) as image:
        if image.width * image.height > WORKING_PIXELS:
            raise BadFileError(path, f"over the limit of {WORKING_PIXELS // 10**6} megapixels for depth and masks")
        return np.asarray(image)


def holds_depth(path: Path) -> bool:
    """Whether it has one channel of 16 bits."""
    with suppress(BadFileError), _reading(path) as image:
        return image.mode.startswith("I")
    return False


@contextmanager
def _reading(path: Path) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore"), _open(path) as image:
            yield image
    except Image.DecompressionBombError as error:
        raise BadFileError(path, f"over the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except UnidentifiedImageError as error:
        raise BadFileError(path, "not a picture in a format that Endcap reads") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        reason = getattr(error, "strerror", None) or f"damaged ({str(error).strip()})"
        raise BadFileError(path, reason) from error


def time_taken(path: Path, zone: tzinfo) -> datetime | None:
    """As the camera noted it. `zone` is for one that noted none."""
    with suppress(Exception), warnings.catch_warnings(action="ignore"), _open(path) as image:  # EXIF is often broken.
        notes = image.getexif().get_ifd(ExifTags.IFD.Exif)
        clock, offset = notes[ExifTags.Base.DateTimeOriginal], notes.get(ExifTags.Base.OffsetTimeOriginal, "")
        moment = datetime.fromisoformat(clock.strip("\0").replace(":", "-", 2) + offset.strip("\0 :"))
        return moment.replace(tzinfo=moment.tzinfo or zone)
    return None


def pixels_to_decode(path: Path) -> int:
    """What reading it would hold in memory at once, from its header alone; 0 if that cannot be read."""
    with suppress(Exception), warnings.catch_warnings(action="ignore"), _open(path) as image:
        image.draft(None, (3000, 3000))
        return image.width * image.height
    return 0


def jpeg_bytes(pixels: Pixels, quality: int = 85) -> bytes:
    """Carries no metadata, so a photo's GPS position goes no further."""
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, "JPEG", quality=quality)
    return encoded.getvalue()


def write_picture(path: Path, pixels: Pixels) -> None:
    with whole_file(path) as draft:
        Image.fromarray(pixels).save(draft, quality=88)


def on_white(pixels: Pixels) -> Pixels:
    if pixels.shape[2] == 3:
        return pixels
    picture = Image.fromarray(pixels)
    return np.asarray(Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB"))


def check_file_size(path: Path) -> None:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise BadFileError(path, f"{size / 1e9:.1f} GB is over the limit of {MAX_BYTES / 1e9:.0f} GB")


def _open(path: Path) -> Image.Image:
    check_file_size(path)
    with path.open("rb") as file:
        is_heic = file.read(12)[4:] in _HEIC_BRANDS
    if is_heic:
        if find_spec("pillow_heif") is None:
            raise BadFileError(path, 'a HEIC photo needs the heic extra: pip install ".[heic]"')
        import_module("pillow_heif").register_heif_opener()
    Image.init()
    image = Image.open(path, formats=[name for name in _FORMATS if name in Image.OPEN])
    if image.width * image.height > MAX_PIXELS:
        image.close()
        raise BadFileError(
            path, f"{image.width} x {image.height} is over the limit of {MAX_PIXELS // 10**6} megapixels"
        )
    return image


def _decode(image: Image.Image, most_pixels: int, keep_alpha: bool) -> Picture:
    width, height = image.size
    shrink = min(1, math.sqrt(most_pixels / (width * height)))
    # A JPEG decodes far quicker at a half, a quarter or an eighth; landing a little short is worth that.
    drafted = image.draft(None, (math.ceil(width * shrink * 0.8), math.ceil(height * shrink * 0.8)))
    image.load()
    if not drafted:
        width, height = image.size  # Pillow turns a TIFF upright as it loads.
    orientation = None
    with suppress(SyntaxError, ValueError, OSError):  # Broken EXIF spoils nothing else.
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    profile = image.info.get("icc_profile")

    if image.mode.startswith("I"):
        image = image.convert("I").point(lambda level: level / 257).convert("L")
    if image.has_transparency_data:
        image = image.convert("RGBA")
    elif image.mode not in ("RGB", "CMYK"):
        image = image.convert("RGB")
    if (scale := math.sqrt(most_pixels / (image.width * image.height))) < 1:
        size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
        image = image.resize(size, Image.Resampling.BILINEAR, reducing_gap=2)
    image = _in_srgb(image, profile)
    if orientation in _TO_UPRIGHT:
        image = image.transpose(_TO_UPRIGHT[orientation])
        width, height = (height, width) if orientation > 4 else (width, height)
    pixels = np.asarray(image)
    return Picture(pixels if keep_alpha else on_white(pixels), width, height)


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    mode = "RGBA" if image.mode == "RGBA" else "RGB"
    if profile:
        with suppress(ImageCms.PyCMSError, OSError):  # A broken profile counts as none.
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            if not (source.profile.profile_description or "").startswith("sRGB"):
                image = (
                    ImageCms.profileToProfile(image, source, ImageCms.createProfile("sRGB"), outputMode=mode) or image
                )
    return image if image.mode == mode else image.convert(mode)
