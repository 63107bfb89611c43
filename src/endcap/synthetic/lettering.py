"""Made-up words and small pictures, in whatever fonts the caller brings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from endcap.core.errors import BadFileError
from endcap.synthetic.chance import Dice

_SYLLABLES = [c + v for c in [*"bcdfghjklmnprstvwz", "ch", "st", "br", "kr"] for v in [*"aeiou", "ee", "an", "or"]]
_FOOD_AND_ANIMALS = [*range(0x1F330, 0x1F380), *range(0x1F400, 0x1F43D), *range(0x1F950, 0x1F970)]
_SYMBOL_FONTS = ("emoji", "symbol", "d050000l", "math")


@dataclass(frozen=True)
class Typefaces:
    """With no files, Pillow's own font is used, so that a drawing is the same on every machine."""

    files: Sequence[Path] = ()
    emoji: Path | None = None

    @classmethod
    def under(cls, folder: Path) -> "Typefaces":
        found = sorted(folder.rglob("*.[ot]tf"))
        text = [f for f in found if not any(word in f.name.lower() for word in _SYMBOL_FONTS)]
        if not text:
            raise BadFileError(folder, "holds no .ttf or .otf fonts")
        return cls(tuple(text), next((f for f in found if f.name == "NotoColorEmoji.ttf"), None))

    def pick(self, dice: Dice) -> Path | None:
        return dice.choice(self.files) if self.files else None

    def clip_art(self, dice: Dice) -> Image.Image | None:
        return _emoji(self.emoji, dice.choice(_FOOD_AND_ANIMALS)) if self.emoji else None


def word(dice: Dice) -> str:
    text = "".join(dice.choices(_SYLLABLES, k=dice.randint(2, 3)))
    return text.upper() if dice.chance(0.4) else text.title()


@lru_cache(maxsize=512)
def text_mask(text: str, file: Path | None, weight: int = 0) -> Image.Image:
    """The text as a tight coverage mask, for the caller to stretch into place."""
    font = _font(file)
    left, top, right, bottom = (int(edge) for edge in font.getbbox(text))
    mask = Image.new("L", (right - left + 6, bottom - top + 6))
    pen = ImageDraw.Draw(mask)
    pen.text((3 - left, 3 - top), text, 255, font, stroke_width=weight)
    return mask


@cache
def _font(file: Path | None) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.truetype(file, 48, layout_engine=ImageFont.Layout.BASIC) if file else ImageFont.load_default(48)


@cache
def _emoji(file: Path, code: int) -> Image.Image:
    picture = Image.new("RGBA", (136, 128))
    ImageDraw.Draw(picture).text((0, 0), chr(code), font=ImageFont.truetype(file, 109), embedded_color=True)
    return picture
