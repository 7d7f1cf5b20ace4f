"""Numbers as people write them: either decimal mark, grouped digits, several minus signs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from headrace._tables.cells import (
    MISSING,
    BadCell,
    first_true,
    first_uncastable,
    try_cast,
)
from headrace._tables.options import Settings

_OTHER_MARK = {".": ",", ",": "."}
_MARK_NAMES = {".": "point", ",": "comma"}
_SPACERS = " '\u2019\u00a0\u202f\u2009"
_MINUS = "[-\u2212\u2013]"


def _grammar(mark: str) -> str:
    """Return a pattern that Python and Arrow both understand."""
    group = f"[{_OTHER_MARK[mark]}{_SPACERS}]"
    western = f"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+"
    indian = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    digits = f"(?:(?:[0-9]+|{western}{indian})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
    size = f"(?:{digits}(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))"
    return rf"^(?:(?:\+|{_MINUS})?{size}|{size}{_MINUS}|\({size}\))$"


_GRAMMARS = {mark: _grammar(mark) for mark in _OTHER_MARK}
_COMPILED = {mark: re.compile(grammar) for mark, grammar in _GRAMMARS.items()}


def is_number(cell: str) -> bool:
    return any(grammar.match(cell) for grammar in _COMPILED.values())


def marks_in_use(columns: Iterable[Iterable[str]]) -> frozenset[str]:
    """Return the decimal marks that sample columns of numbers show beyond doubt."""
    shown = set()
    for column in columns:
        cells = {cell for cell in column if cell not in MISSING}
        marks = [mark for mark, grammar in _COMPILED.items() if all(map(grammar.match, cells))]
        if len(marks) == 1:
            shown.add(marks[0])
    return frozenset(shown)


@dataclass(frozen=True)
class DecimalClues:
    """What the rest of a file says about a column in which every number reads both ways."""

    delimiter: str = ","
    marks_elsewhere: frozenset[str] = frozenset()

    def likely_mark(self, seen: str, among_plain_integers: bool) -> str | None:
        """Pick the decimal mark for cells like 1.234, whose only mark is `seen`."""
        if seen == "." and self.delimiter == ",":
            return None if self.marks_elsewhere == {","} else "."
        if len(self.marks_elsewhere) == 1:
            return next(iter(self.marks_elsewhere))
        doubtful = self.marks_elsewhere or among_plain_integers or self.delimiter == ";"
        return "." if seen == "." and not doubtful else None


class NumberColumn:
    """Learns a column's decimal mark and type from its cells, then converts them."""

    def __init__(self, settings: Settings, clues: DecimalClues) -> None:
        self._settings = settings
        self._clues = clues
        self._mark = settings.decimal
        self._proof = ""
        # The marks that would make some cell seen so far a float.
        self._fractional: set[str] = set()
        self._doubtful_marks: set[str] = set()
        self._has_plain_integers = False

    @property
    def settled(self) -> bool:
        return self._mark in self._fractional

    def survey(self, cells: pa.Array) -> int | None:
        """Learn from a chunk. Return the index of a cell that still reads both ways, if any."""
        if _are_plain_integers(cells):
            self._has_plain_integers |= cells.null_count < len(cells)
            return None
        if self._mark is None:
            self._look_for_proof(cells)
        for mark in self._mark or _OTHER_MARK:
            if pc.match_substring_regex(cells, f"[{mark}eEiI]").true_count:
                self._fractional.add(mark)
        if self._mark is not None:
            self._check(cells, self._mark)
            return None
        self._has_plain_integers |= pc.ascii_is_decimal(cells).true_count > 0
        self._doubtful_marks.update(
            mark for mark in _OTHER_MARK if pc.match_substring(cells, mark).true_count
        )
        return first_true(pc.match_substring_regex(cells, "[.,]"))

    def conclude(self) -> str | None:
        """End the survey. Return the problem if the doubtful cells stay so."""
        if self._mark is None and not self._doubtful_marks:
            self._mark = "."
        elif self._mark is None and len(self._doubtful_marks) == 1:
            (seen,) = self._doubtful_marks
            self._mark = self._clues.likely_mark(seen, self._has_plain_integers)
        if self._mark is not None:
            return None
        option = self._settings.spell("decimal")
        return (
            "could have a decimal mark or a thousands separator, and no other cell tells which. "
            f"Give the decimal mark: {option}point or {option}comma."
        )

    def convert(self, cells: pa.Array) -> pa.Array:
        assert self._mark is not None
        if self._mark in self._fractional:
            floats = try_cast(cells, pa.float64()) if self._mark == "." else None
            return self._plain(cells, self._mark).cast(pa.float64()) if floats is None else floats
        if not _are_plain_integers(cells):
            cells = self._plain(cells, self._mark)
        if (integers := try_cast(cells, pa.int64())) is None:
            raise BadCell(
                first_uncastable(cells, pa.int64()),
                "is not a 64-bit integer, so it cannot be read exactly. "
                "Scale the column, or add a decimal mark to read it as floats.",
            )
        return integers

    def _look_for_proof(self, cells: pa.Array) -> None:
        misfits = {mark: _first_misfit(cells, mark) for mark in _OTHER_MARK}
        found = {mark: index for mark, index in misfits.items() if index is not None}
        if found:
            # If the same cell fits neither mark, the check that follows reports it.
            refuted = min(found, key=found.__getitem__)
            self._mark = _OTHER_MARK[refuted]
            self._proof = cells[found[refuted]].as_py()

    def _check(self, cells: pa.Array, mark: str) -> None:
        if (index := _first_misfit(cells, mark)) is None:
            return
        if not is_number(cells[index].as_py()):
            raise BadCell(index, "is not a number. Correct the cell, or empty it if it is missing.")
        option = self._settings.spell("decimal")
        name, other = _MARK_NAMES[mark], _MARK_NAMES[_OTHER_MARK[mark]]
        if self._proof:
            raise BadCell(
                index,
                f"needs {option}{other}, but {self._proof!r} above it needs {option}{name}. "
                "Write the whole column with one decimal mark.",
            )
        raise BadCell(index, f"is not a number with {option}{name}. Try {option}{other}.")

    def _plain(self, cells: pa.Array, mark: str) -> pa.Array:
        """Rewrite the numbers in the one form that Arrow parses."""
        self._check(cells, mark)
        cells = pc.replace_substring(cells, _OTHER_MARK[mark], "")
        if mark == ",":
            cells = pc.replace_substring(cells, ",", ".")
        if pc.match_substring_regex(cells, "[^-0-9.eE]|-$").true_count:
            cells = pc.replace_substring_regex(cells, rf"^\+|[{_SPACERS})]", "")
            cells = pc.replace_substring_regex(cells, rf"\(|{_MINUS}", "-")
            cells = pc.replace_substring_regex(cells, "^(.*)-$", r"-\1")
        return cells


def _are_plain_integers(cells: pa.Array) -> bool:
    digits = pc.ascii_is_decimal(cells)
    if digits.false_count:
        digits = pc.match_substring_regex(cells, "^-?[0-9]+$")
    return not digits.false_count


def _first_misfit(cells: pa.Array, mark: str) -> int | None:
    return first_true(pc.invert(pc.match_substring_regex(cells, _GRAMMARS[mark])))
