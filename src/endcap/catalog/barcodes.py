"""Barcodes in their many spellings, brought to one 14-digit GTIN."""

import re
from contextlib import suppress


def read_gtin(text: str, upc_e: bool = False) -> str:
    """Raises ValueError with the cause. Eight digits are an EAN-8 unless declared UPC-E or valid only as that."""
    from biip import ParseError  # Slow to import, and many catalogues have no barcodes.
    from biip.checksums import gs1_standard_check_digit
    from biip.upc import Upc

    if re.fullmatch(r"\d[.,]?\d*e\+?\d+", text, re.IGNORECASE):
        raise ValueError(
            f"barcode {text} has lost digits in a spreadsheet; format the column as text and enter it again"
        )
    digits = re.sub(r"[\s-]|[.,]0+$", "", text)
    if not re.fullmatch("[0-9]{6,14}", digits):
        raise ValueError(f"barcode {text!r} is not 8 to 14 digits")
    expected = gs1_standard_check_digit(digits[:-1])
    valid = digits[-1] == str(expected)
    if len(digits) in (7, 8) and (upc_e or not valid):
        with suppress(ParseError):  # A spreadsheet drops the leading zero.
            return Upc.parse(digits.zfill(8)).as_gtin_14()
    if not valid or (upc_e and len(digits) <= 8):
        raise ValueError(f"barcode {text} has a wrong check digit")
    return digits.zfill(14)


def gtin_in(name: str) -> str | None:
    """The GTIN that a SKU or file name spells, if it does."""
    if re.fullmatch("[0-9]{8}|[0-9]{11,14}", name):
        with suppress(ValueError):
            return read_gtin(name)
    return None
