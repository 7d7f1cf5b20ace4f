"""One converter per requested column, from what a file stores to what the role promises."""

import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

from headrace._io.tables.cells import (
    Converter,
    cast_or_refuse,
    decoded,
    first_true,
    null_where,
    trimmed,
    without_missing,
)
from headrace._io.tables.numbers import NumberColumn, is_number
from headrace._io.tables.table import Role
from headrace._io.tables.timestamps import TimestampColumn, in_zone
from headrace._schema.read_options import Settings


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

    def __init__(self, role: Role, settings: Settings, points_are_doubtful: bool = False) -> None:
        self._settings = settings
        self._parser: Converter = NumberColumn(settings, points_are_doubtful, role == "time")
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
        self.offsets_differ = self._parser.offsets_differ
        return self._parser.conclude()

    def convert(self, cells: pa.Array) -> pa.Array:
        return self._parser.convert(without_missing(cells.cast(pa.string())))


class _Cast(Converter):
    def __init__(self, target: pa.DataType, zone: str | None = None) -> None:
        self._target = target
        self._zone = zone

    def convert(self, cells: pa.Array) -> pa.Array:
        cells = decoded(cells)
        if pa.types.is_decimal(cells.type) and self._target == pa.float64():
            # Arrow's direct cast can miss the nearest float.
            cells = cells.cast(pa.string())
        problem = f"does not fit in {self._target}, so it cannot be read exactly. Scale the column."
        converted = cast_or_refuse(cells, self._target, problem)
        if self._target == pa.float64():
            return null_where(pc.is_nan(converted), converted)
        return in_zone(converted, self._zone)


def converter_for_stored(stored: pa.DataType, role: Role, settings: Settings) -> Converter | None:
    """Return None if a column of this type cannot play the role."""
    kind = pa.types
    if kind.is_dictionary(stored) and role != "key":
        stored = stored.value_type
    if role == "key":
        return None if kind.is_nested(stored) else Converter()
    if stored in (pa.string(), pa.large_string(), pa.string_view()):
        return ParsedText(role, settings)
    if kind.is_integer(stored) or kind.is_null(stored):
        return _Cast(pa.int64())
    if kind.is_decimal(stored):
        fractional = stored if role == "time" else pa.float64()
        return _Cast(fractional if stored.scale > 0 else pa.int64())
    if kind.is_floating(stored):
        return _Cast(pa.float64())
    if role == "value":
        return _Cast(pa.int64()) if kind.is_boolean(stored) else None
    if kind.is_date(stored):
        return _Cast(pa.timestamp("us"), settings.time_zone)
    return _Cast(stored, settings.time_zone) if kind.is_timestamp(stored) else None
