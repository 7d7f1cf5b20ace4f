"""The key that says how often a disturbed trial is run again. It is no part of a point's work."""

import os
from typing import cast

from headrace._errors import InputError
from headrace._schema.key import Key
from headrace._schema.values import Count, Point

_DEFAULT = 2
_VARIABLE = "HEADRACE_RETRIES"

RETRIES = Key(
    "retries",
    Count(0, 100),
    f"How often a sweep runs a disturbed trial again; unset, {_VARIABLE} or {_DEFAULT}. Each one "
    "allows the whole sweep a quarter more trials.",
    for_engine=False,
)


def retries_of(point: Point) -> int:
    try:
        given = point.get(RETRIES.name, os.environ.get(_VARIABLE) or _DEFAULT)
        return cast(int, RETRIES.parse(given))
    except InputError as error:
        raise InputError(f"In {_VARIABLE}: {error}") from None
