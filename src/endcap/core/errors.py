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
