"""The call that writes a report."""

import os
from pathlib import Path

from headrace._errors import InputError
from headrace._files import user_path
from headrace._render.pages import write_report


def report(folder: str | os.PathLike[str], to: str | os.PathLike[str] | None = None) -> Path:
    """Write one HTML page on a run or a folder of figures, and return its path.

    `to` is report.html in the folder by default. The page needs no other file and no network.
    """
    return write_report(_path("folder", folder), None if to is None else _path("to", to))


def _path(name: str, given: object) -> Path:
    if not isinstance(given, str | os.PathLike):
        hint = ' A frame of trials has its own in attrs["folder"].' * hasattr(given, "attrs")
        raise InputError(f"{name} is a {type(given).__name__}, but must be a path.{hint}")
    return user_path(given)
