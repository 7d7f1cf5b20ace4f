"""An open table of any format, read in two passes: a survey of types, then the conversion."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa

from headrace._errors import InputError
from headrace._io.tables.cells import BadCell, Converter, quoted
from headrace._messages import did_you_mean

Role = Literal["key", "value", "time"]

_MOST_COLUMNS_LISTED = 40


class ColumnRequest(NamedTuple):
    """A column, by any name that `TableFile.resolve` accepts, and what it is read for."""

    name: str
    role: Role


class UnfitColumn(InputError):
    """A column holds lists, or something else that cannot play its role."""


class Chunk(NamedTuple):
    """Cells as the file stores them, and the line or row number of each row."""

    columns: list[pa.Array]
    places: Sequence[int]


class TableFile(ABC):
    """It can be read any number of times and needs no closing."""

    notes: Sequence[str] = ()
    """What the user must be told of how the file is read. Each goes on from the file's name."""
    _place_word = "line"

    def __init__(self, label: str, names: Sequence[str], naming_advice: str = "") -> None:
        self.label = label
        self.columns = distinct_names(names)
        self._naming_advice = naming_advice
        self._surveyed: dict[ColumnRequest, Converter] = {}

    @abstractmethod
    def _chunks(self, wanted: Sequence[ColumnRequest]) -> Iterator[Chunk]:
        """Yield at least one chunk, with a column for each request."""

    @abstractmethod
    def _converter(self, request: ColumnRequest) -> Converter: ...

    def read(self, wanted: Sequence[ColumnRequest]) -> Iterator[list[pa.Array]]:
        """Yield the rows in chunks: one array per request, of the same type in every chunk.

        A table without rows yields one empty chunk. A bad cell raises InputError,
        possibly after earlier chunks were yielded.
        """
        wanted = [ColumnRequest(self.resolve(each.name), each.role) for each in wanted]
        self._survey([each for each in wanted if each not in self._surveyed])
        for chunk in self._chunks(wanted):
            arrays = []
            for request, cells in zip(wanted, chunk.columns, strict=True):
                try:
                    arrays.append(self._surveyed[request].convert(cells))
                except BadCell as bad:
                    raise self._refusal(request, cells, chunk, bad) from None
            yield arrays

    def locate(self, row: int) -> str:
        """Say where a row is, as "line 17" or "row 15". `row` counts from 0 over all chunks."""
        places = chain.from_iterable(chunk.places for chunk in self._chunks([]))
        return f"{self._place_word} {next(islice(places, row, None))}"

    def refuse_rows(self, bad: Any, problem: str, first_row: int = 0) -> None:
        """Raise InputError for the first row that `bad` marks, if any. It starts at `first_row`."""
        if len(rows := np.flatnonzero(bad)):
            raise InputError(f"{self.label}, {self.locate(first_row + int(rows[0]))}: {problem}")

    def offsets_differ(self, name: str) -> bool:
        """Whether a column of times, once read, is in UTC only because it has no one offset."""
        return self._surveyed[ColumnRequest(self.resolve(name), "time")].offsets_differ

    def resolve(self, name: str) -> str:
        """Return the file's own name for a column typed exactly, loosely or as a number from 1."""
        if name in self.columns:
            return name
        for simplify in (_without_case_and_spaces, _without_word_breaks):
            alike = [column for column in self.columns if simplify(column) == simplify(name)]
            if len(alike) == 1:
                return alike[0]
            if alike:
                raise InputError(
                    f"{self.label}: {name!r} could be column {' or '.join(map(repr, alike))}. "
                    "Give the exact name or the column's number."
                )
        if name.strip().isdecimal() and 1 <= int(name) <= len(self.columns):
            return self.columns[int(name) - 1]
        raise InputError(self._describe_unknown(name))

    def _survey(self, wanted: Sequence[ColumnRequest]) -> None:
        converters = {request: self._converter(request) for request in wanted}
        unsettled = [request for request, each in converters.items() if not each.settled]
        first_doubts: dict[ColumnRequest, InputError] = {}
        for chunk in self._chunks(unsettled) if unsettled else ():
            for request, cells in zip(unsettled, chunk.columns, strict=True):
                try:
                    doubt = (
                        None if converters[request].settled else converters[request].survey(cells)
                    )
                except BadCell as bad:
                    raise self._refusal(request, cells, chunk, bad) from None
                if doubt is not None and request not in first_doubts:
                    first_doubts[request] = self._refusal(request, cells, chunk, BadCell(doubt, ""))
            if all(each.settled for each in converters.values()):
                break
        for request, converter in converters.items():
            if problem := converter.conclude():
                raise InputError(f"{first_doubts[request]}{problem}")
        self._surveyed.update(converters)

    def _refusal(
        self, request: ColumnRequest, cells: pa.Array, chunk: Chunk, bad: BadCell
    ) -> InputError:
        place = f"{self._place_word} {chunk.places[bad.index]}"
        text = quoted(cells.slice(bad.index, 1).cast(pa.string())[0].as_py())
        return InputError(f"{self.label}, {place}, column {request.name!r}: {text} {bad.problem}")

    def _describe_unknown(self, name: str) -> str:
        guess = did_you_mean(name, self.columns, _without_word_breaks)
        advice = "" if guess else self._naming_advice
        return (
            f"{self.label} has no column {name!r}.{guess} Its columns are: "
            f"{listed(self.columns, str)}.{advice}"
        )


def listed(names: Sequence[object], spell: Callable[[object], str] = repr) -> str:
    more = len(names) - _MOST_COLUMNS_LISTED
    text = ", ".join(map(spell, names[:_MOST_COLUMNS_LISTED])) or "none"
    return f"{text} and {more} more" if more > 0 else text


def distinct_names(names: Sequence[str]) -> list[str]:
    """Name a nameless column by its number, and add the number to a repeated name."""
    distinct = [name or str(number) for number, name in enumerate(names, 1)]
    while len(uses := Counter(distinct)) < len(distinct):
        distinct = [
            f"{name} ({number})" if uses[name] > 1 else name
            for number, name in enumerate(distinct, 1)
        ]
    return distinct


def _without_case_and_spaces(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def _without_word_breaks(name: str) -> str:
    return re.sub(r"(?<=\w)[_-](?=\w)", "", _without_case_and_spaces(name))
