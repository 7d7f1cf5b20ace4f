"""The variables that tune a malloc. No other inherited one is recorded: it may hold a secret."""

import functools
import os
import re
import shlex
from collections.abc import Mapping

from headrace._schema.allocators import MALLOCS

# Python's own choice of allocator, which decides whether a script uses malloc at all.
_OF_PYTHON = "PYTHONMALLOC"


@functools.cache
def malloc_tuned_by(variable: str) -> str | None:
    readers = (name for name, each in MALLOCS.items() if re.fullmatch(each.variables, variable))
    return next(readers, None)


def malloc_settings(own: Mapping[str, str]) -> str | None:
    """Spell those of a process that has `own` on top of our variables, as a shell would take them.

    The variables of every malloc count, since a program may have any of them built in.
    """
    words = [
        f"{name}={shlex.quote(value)}"
        for name, value in sorted({**os.environ, **own}.items())
        if name == _OF_PYTHON or malloc_tuned_by(name)
    ]
    return " ".join(words) or None


def variables_in(settings: str) -> dict[str, str]:
    """Undo `malloc_settings`. Raises ValueError for other text."""
    variables = dict(word.split("=", 1) for word in shlex.split(settings))
    if not all(name == _OF_PYTHON or malloc_tuned_by(name) for name in variables):
        raise ValueError(settings)
    return variables
