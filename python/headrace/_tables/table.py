"""What every open table offers, whatever its format."""

from __future__ import annotations

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from headrace._errors import InputError
from headrace._messages import did_you_mean

if TYPE_CHECKING:
    import pyarrow as pa

Role = Literal["key", "value", "time"]

_MOST_COLUMNS_LISTED = 40


@dataclass(frozen=True)
class ColumnRequest:
    """A column, by any name that `TableFile.resolve` accepts, and what it is read for."""

    name: str
    role: Role


class TableFile(ABC):
    """An open table. It can be read any number of times and needs no closing."""

    def __init__(self, label: str, names: Sequence[str], naming_advice: str = "") -> None:
        self.label = label
        self.columns = distinct_names(names)
        self._naming_advice = naming_advice

    @abstractmethod
    def read(self, wanted: Sequence[ColumnRequest]) -> Iterator[list[pa.Array]]:
        """Yield the rows in chunks: one array per request, of the same type in every chunk.

        A table without rows yields one empty chunk. A bad cell raises InputError,
        possibly after earlier chunks were yielded.
        """

    @abstractmethod
    def locate(self, row: int) -> str:
        """Say where a row is, as "line 17" or "row 15". `row` counts from 0 over all chunks."""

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

    def _describe_unknown(self, name: str) -> str:
        guess = did_you_mean(name, self.columns, _without_word_breaks)
        listed = ", ".join(self.columns[:_MOST_COLUMNS_LISTED])
        if len(self.columns) > _MOST_COLUMNS_LISTED:
            listed += f" and {len(self.columns) - _MOST_COLUMNS_LISTED} more"
        advice = "" if guess else self._naming_advice
        return f"{self.label} has no column {name!r}.{guess} Its columns are: {listed}.{advice}"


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
