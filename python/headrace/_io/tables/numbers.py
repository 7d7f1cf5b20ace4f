"""Numbers as people write them: either decimal mark, grouped digits, several minus signs."""

import re
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from headrace._io.tables.cells import (
    BadCell,
    Converter,
    cast_or_refuse,
    first_true,
    refuse,
    try_cast,
)
from headrace._schema.read_options import Settings

# The decimals that a time in each unit can have, down to a nanosecond.
DIGITS_BELOW = {"s": 9, "ms": 6, "us": 3, "ns": 0}

_BEYOND_FLOATS = "is too large or too small for a float. Scale the column."
_OTHER_MARK = {".": ",", ",": "."}
_MARK_NAMES = {".": "point", ",": "comma"}
_SPACERS = " '\u2019\u00a0\u202f\u2009"
_MINUS = "[-\u2212\u2013]"
# A float holds 15 digits and a mark. Times such as 1700000000.999999999 have more that count.
_FLOAT_WIDTH = 16
_LONG_TIME = "^[^0-9]?(?:[0-9][^0-9eE]?){7,}[.,][0-9]+$"
_WITH_EXPONENT = "^[-+]?[0-9]+[.,]?[0-9]*[eE][-+]?[0-9]{1,3}$"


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


def needs_decimal_comma(cell: str) -> bool:
    return "," in cell and is_number(cell) and not _COMPILED["."].match(cell)


def decimal_steps(decimals: pa.Array, digits: int) -> pa.Array:
    """Count Arrow's decimals in int64 steps of 10^-digits, rounding down."""
    floored = pc.round(decimals, digits, "down").cast(pa.decimal128(38, digits))
    return floored.view(pa.decimal128(38, 0)).cast(pa.int64())


class NumberColumn(Converter):
    """Learns a column's decimal mark and type from its own cells, then converts them.

    With `points_are_doubtful`, a column of cells like 1.234 needs the option as 1,234 always does.
    """

    def __init__(self, settings: Settings, points_are_doubtful: bool, holds_times: bool) -> None:
        self._settings = settings
        self._points_are_doubtful = points_are_doubtful
        self._holds_times = holds_times
        self._mark = settings.decimal
        self._proof = ""
        # The marks that would make some cell seen so far a float.
        self._fractional: set[str] = set()
        self._has_commas = self._has_points = self._has_long_times = False

    @property
    def settled(self) -> bool:
        return self._mark in self._fractional and self._has_long_times == self._holds_times

    def survey(self, cells: pa.Array) -> int | None:
        if self._holds_times and (pc.max(pc.binary_length(cells)).as_py() or 0) > _FLOAT_WIDTH:
            self._has_long_times = self._has_long_times or _has_long_times(cells)
        if self._mark in self._fractional or _are_plain_integers(cells):
            return None
        if self._mark is None:
            self._look_for_proof(cells)
        marks = self._mark or _OTHER_MARK
        self._fractional.update(mark for mark in marks if _any_match(cells, f"[{mark}eEiI]"))
        if self._mark is not None:
            self._check(cells, self._mark)
            return None
        self._has_commas |= _any_match(cells, ",")
        self._has_points |= _any_match(cells, "[.]")
        return first_true(pc.match_substring_regex(cells, "[.,]"))

    def conclude(self) -> str | None:
        is_doubtful = self._has_commas or (self._has_points and self._points_are_doubtful)
        if self._mark is None and is_doubtful:
            option = self._settings.spell("decimal")
            return (
                "could have a decimal mark or a thousands separator, and no other cell of the "
                f"column tells which. Give the decimal mark: {option}point or {option}comma."
            )
        self._mark = self._mark or "."
        return None

    def convert(self, cells: pa.Array) -> pa.Array:
        assert self._mark is not None
        if self._mark not in self._fractional:
            return cast_or_refuse(
                cells if _are_plain_integers(cells) else self._plain(cells, self._mark),
                pa.int64(),
                "is not a 64-bit integer, so it cannot be read exactly. "
                "Scale the column, or add a decimal mark to read it as floats.",
            )
        if self._mark != "." or (floats := try_cast(cells, pa.float64())) is None:
            cells = self._plain(cells, self._mark)
            floats = cast_or_refuse(cells, pa.float64(), _BEYOND_FLOATS)
        if self._has_long_times:
            refuse(pc.greater(pc.abs(floats), 1e28), "is too large for a time. Correct the cell.")
            return cells.cast(pa.decimal128(38, 9), safe=False)
        _refuse_changed(cells, floats)
        return floats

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


def _refuse_changed(cells: pa.Array, floats: pa.Array) -> None:
    """A float may round a fraction, but not overflow, nor stand for another integer."""
    if not (large := pc.greater_equal(pc.abs(floats), 2.0**53)).true_count:
        return
    overflows = pc.and_(pc.is_inf(floats), pc.match_substring_regex(cells, "[0-9]"))
    refuse(overflows, _BEYOND_FLOATS)
    whole = pc.and_(large, pc.match_substring_regex(cells, "^[-+]?[0-9]+$"))
    for index in pc.indices_nonzero(whole).to_pylist():
        number = floats[index].as_py()
        if Decimal(cells[index].as_py()) not in (Decimal(number), Decimal(repr(number))):
            raise BadCell(
                index,
                "would be rounded, since other cells make this a column of floats. Write all of "
                "them as integers, or add a decimal mark to this one.",
            )


def _has_long_times(cells: pa.Array) -> bool:
    with_exponent = cells.filter(pc.match_substring_regex(cells, _WITH_EXPONENT))
    return _any_match(cells, _LONG_TIME) or any(map(_outdoes_a_float, with_exponent.to_pylist()))


def _outdoes_a_float(cell: str) -> bool:
    """Tell a long time from a float that was printed with more digits than it has, as by NumPy."""
    typed = Decimal(cell.replace(",", "."))
    printed = f"{float(typed):.{len(typed.as_tuple().digits) - 1}e}"
    return 6 <= typed.adjusted() < 28 and Decimal(printed) != typed


def _any_match(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.match_substring_regex(cells, pattern).true_count)


def _are_plain_integers(cells: pa.Array) -> bool:
    digits = pc.ascii_is_decimal(cells)
    if digits.false_count:
        digits = pc.match_substring_regex(cells, "^-?[0-9]+$")
    return not digits.false_count


def _first_misfit(cells: pa.Array, mark: str) -> int | None:
    return first_true(pc.invert(pc.match_substring_regex(cells, _GRAMMARS[mark])))
