"""The part of a file between input.from and input.to."""

import numpy as np
from numpy.typing import NDArray

from headrace._errors import InputError
from headrace._io.inputs.source import Source
from headrace._io.inputs.times import TimeColumn
from headrace._schema.values import Value

_KEYS = ("input.from", "input.to")


class Part:
    """A half-open range of places: times if there is a column of them, else rows from 0."""

    def __init__(self, source: Source, times: TimeColumn | None) -> None:
        pairs = zip(_KEYS, source.bounds, strict=True)
        given = {key: bound for key, bound in pairs if bound is not None}
        place_of = times.bound if times else _row_number
        places = {key: place_of(key, bound) for key, bound in given.items()}
        self._first, self._end = map(places.get, _KEYS)
        self.text = " ".join(f"{key}={bound}" for key, bound in given.items())
        if self._first is not None and self._end is not None and self._first >= self._end:
            raise InputError(f"{self.text} selects nothing. Give an input.to after input.from.")

    def holds(self, places: NDArray[np.int64]) -> NDArray[np.bool_]:
        inside = np.ones(len(places), bool)
        if self._first is not None:
            inside &= places >= self._first
        if self._end is not None:
            inside &= places < self._end
        return inside


def _row_number(key: str, given: Value) -> int:
    if not isinstance(given, int) or given < 0:
        raise InputError(
            f"{key}={given} is not a row number. Give one from 0, or name the column of times "
            "in input.time."
        )
    return given
