"""The errors that users are meant to see."""

import os

from endcap.core.product import Problem


class EndcapError(Exception):
    """Something the user can put right. The message is one line that names the cause."""


class BadFileError(EndcapError):
    """One input cannot be used; the others may still be."""

    def __init__(self, file: str | os.PathLike[str], reason: str) -> None:
        super().__init__(file, reason)
        self.problem = Problem(os.fspath(file), reason)

    def __str__(self) -> str:
        return str(self.problem)


def nothing_readable(failures: list[Problem]) -> EndcapError:
    others = f"; nor can the other {len(failures) - 1} be read" if len(failures) > 1 else ""
    return EndcapError(f"{failures[0]}{others}")
