"""The variables that tune a malloc. No other inherited one is recorded: it may hold a secret."""

import functools
import os
import re
import shlex
from collections.abc import Mapping

from headrace._schema.allocators import MALLOCS

# Python's own choice of allocator, which decides whether a script uses malloc at all.
_OF_PYTHON = "PYTHONMALLOC"
# Importing Polars puts options for its own jemalloc before the user's. Each process that led to
# ours may have done so, as a notebook has for a command in one of its cells.
_OF_RUST = "_RJEM_MALLOC_CONF"
_ADDED_BY_POLARS = re.compile(
    r"\A(dirty_decay_ms:500,muzzy_decay_ms:(1000|-1)(,thp:always,metadata_thp:always)?(,|\Z))+"
)


@functools.cache
def malloc_tuned_by(variable: str) -> str | None:
    readers = (name for name, each in MALLOCS.items() if re.fullmatch(each.variables, variable))
    return next(readers, None)


def inherited_variables() -> dict[str, str]:
    """Those of ours that a measured process gets."""
    variables = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    if options := _ADDED_BY_POLARS.sub("", variables.pop(_OF_RUST, "")):
        variables[_OF_RUST] = options
    return variables


def malloc_settings(own: Mapping[str, str]) -> str | None:
    """Spell those of a process that has `own` on top of our variables, as a shell would take them.

    The variables of every malloc count, since a program may have any of them built in.
    """
    words = [
        f"{name}={shlex.quote(value)}"
        for name, value in sorted({**inherited_variables(), **own}.items())
        if name == _OF_PYTHON or malloc_tuned_by(name)
    ]
    return " ".join(words) or None


def variables_in(settings: str) -> dict[str, str]:
    """Undo `malloc_settings`. Raises ValueError for other text."""
    variables = dict(word.split("=", 1) for word in shlex.split(settings))
    if not all(name == _OF_PYTHON or malloc_tuned_by(name) for name in variables):
        raise ValueError(settings)
    return variables
