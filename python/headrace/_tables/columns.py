"""One converter per requested column, from what a file stores to what the role promises."""

import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

from headrace._tables.cells import (
    BadCell,
    first_true,
    first_uncastable,
    null_where,
    trimmed,
    try_cast,
    without_missing,
)
from headrace._tables.numbers import DecimalClues, NumberColumn, is_number
from headrace._tables.options import Settings
from headrace._tables.table import Role
from headrace._tables.timestamps import TimestampColumn


class Converter:
    """Leaves a column as it is. Subclasses survey chunks until `settled`, then convert them."""

    @property
    def settled(self) -> bool:
        return True

    def survey(self, cells: pa.Array) -> int | None:
        """Learn from a chunk. Return the index of a cell that still reads two ways, if any."""
        return None

    def conclude(self) -> str | None:
        """End the survey. Return the problem if the doubtful cells stay so."""
        return None

    def convert(self, cells: pa.Array) -> pa.Array:
        return cells


class TextKeys(Converter):
    """Keeps the text, apart from blanks around it and the way its accents are encoded."""

    def convert(self, cells: pa.Array) -> pa.Array:
        cells = trimmed(cells)
        if pc.string_is_ascii(cells).false_count:
            encoded = cells.dictionary_encode()
            composed = [unicodedata.normalize("NFC", key) for key in encoded.dictionary.to_pylist()]
            cells = pa.array(composed, pa.string()).take(encoded.indices)
        return null_where(pc.equal(cells, ""), cells)


class ParsedText(Converter):
    """Parses numbers or, for a time column whose first cell is not a number, dates."""

    def __init__(self, role: Role, settings: Settings, clues: DecimalClues) -> None:
        self._settings = settings
        self._parser: NumberColumn | TimestampColumn = NumberColumn(settings, clues)
        self._may_be_dates = role == "time"

    @property
    def settled(self) -> bool:
        return self._parser.settled

    def survey(self, cells: pa.Array) -> int | None:
        cells = without_missing(cells.cast(pa.string()))
        if self._may_be_dates and (first := first_true(cells.is_valid())) is not None:
            self._may_be_dates = False
            if not is_number(cells[first].as_py()):
                self._parser = TimestampColumn(self._settings)
        return self._parser.survey(cells)

    def conclude(self) -> str | None:
        return self._parser.conclude()

    def convert(self, cells: pa.Array) -> pa.Array:
        return self._parser.convert(without_missing(cells.cast(pa.string())))


class _Cast(Converter):
    def __init__(self, target: pa.DataType) -> None:
        self._target = target

    def convert(self, cells: pa.Array) -> pa.Array:
        if pa.types.is_dictionary(cells.type):
            cells = cells.dictionary_decode()
        if pa.types.is_decimal(cells.type) and self._target == pa.float64():
            # Arrow's direct cast can miss the nearest float.
            cells = cells.cast(pa.string())
        if (converted := try_cast(cells, self._target)) is None:
            raise BadCell(
                first_uncastable(cells, self._target),
                f"does not fit in {self._target}, so it cannot be read exactly. Scale the column.",
            )
        if self._target == pa.float64():
            return null_where(pc.is_nan(converted), converted)
        return converted


def converter_for_stored(stored: pa.DataType, role: Role, settings: Settings) -> Converter | None:
    """Return None if a column of this type cannot play the role."""
    kind = pa.types
    if kind.is_dictionary(stored) and role != "key":
        stored = stored.value_type
    if role == "key":
        return None if kind.is_nested(stored) else Converter()
    if stored in (pa.string(), pa.large_string(), pa.string_view()):
        return ParsedText(role, settings, DecimalClues())
    if kind.is_integer(stored) or kind.is_null(stored):
        return _Cast(pa.int64())
    if kind.is_decimal(stored):
        return _Cast(pa.float64() if stored.scale > 0 else pa.int64())
    if kind.is_floating(stored):
        return _Cast(pa.float64())
    if role == "value":
        return _Cast(pa.int64()) if kind.is_boolean(stored) else None
    if kind.is_date(stored):
        return _Cast(pa.timestamp("us"))
    return _Cast(stored) if kind.is_timestamp(stored) else None
