"""What must not get into a page that is passed on: other files, local paths, the host's name."""

import os
import platform
import re
from pathlib import Path

from headrace._stats.values import shorten

_LONGEST_MESSAGE = 1200
_PART = r"""[^\s/'"`,;:()<>\[\]]+"""
# A folder's name may hold a space, if the next word goes on with the path.
_ABSOLUTE_PATH = re.compile(
    rf"(?:file://|(?<![\w.~/<…}}]))(?:/{_PART}(?: {_PART}(?=/))?)+/(?P<name>{_PART})"
)
_ALIKE_EVERYWHERE = ("/proc/", "/sys/", "/dev/")


def inside(folder: Path, *names: str) -> Path | None:
    """Return the path of what exists there, unless a link leads it out of `folder`."""
    path = folder.joinpath(*names)
    stays = Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))
    return path if stays and os.path.exists(path) else None  # noqa: PTH110 (never raises)


def shareable(message: str, typed: str = "") -> str:
    """Cut the paths in a message down to their last name, except those that were `typed`."""

    def cut(found: re.Match[str]) -> str:
        is_public = found[0].rstrip(".") in typed or found[0].startswith(_ALIKE_EVERYWHERE)
        return found[0] if is_public else f"…/{found['name']}"

    message = _ABSOLUTE_PATH.sub(cut, message.strip())
    if host := platform.node():
        names = "|".join(map(re.escape, (host, host.partition(".")[0])))
        word = re.compile(rf"(?<![\w-])(?:{names})(?![\w-])")
        message = message if word.search(typed) else word.sub("(host)", message)
    return shorten(message, _LONGEST_MESSAGE)
