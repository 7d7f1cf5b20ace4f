"""Dates and clock times as people write them, taken apart into arrays of numbers."""

import re
from collections.abc import Callable
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

ORDERS = ("dmy", "mdy", "ymd")
INVALID_OFFSET = 1 << 20

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES, 1)
    for spelling in (name, name[:3], name[:4])
}
_MONTH = "|".join(sorted(_MONTHS, key=len, reverse=True))
_ZONE = r"z|utc|gmt|(?:utc|gmt)?[-+][0-9]{1,2}(?::?[0-9]{2})?"
_SPACE = "[ \u00a0\u202f]"
_GRAMMAR = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
    rf"(?P<first>[0-9]{{1,4}}|{_MONTH})(?:st|nd|rd|th)?(?P<separator>[-/ ]|\. ?)"
    rf"(?P<second>[0-9]{{1,2}}|{_MONTH})(?:st|nd|rd|th)?(?:[-/ ]|[.,] ?)"
    r"(?P<third>[0-9]{1,4})\.?"
    r"(?:(?:[t_]|,? +(?:at )?)(?P<hours>[0-9]{1,2})"
    r"(?:[:.](?P<minutes>[0-9]{2})(?:[:.](?P<seconds>[0-9]{2})(?:[.,](?P<fraction>[0-9]+))?)?)?"
    rf"{_SPACE}?(?:(?P<half>[ap])\.?m\.?)? ?(?P<zone>{_ZONE})?)?$"
)
_COMPACT = r"^([0-9]{4})([0-9]{2})([0-9]{2})[T ]([0-9]{2}):?([0-9]{2}):?([0-9]{2})"
_YEAR_AND_MONTH = r"^([0-9]{4}-[0-9]{2})$"
_ANY_FORM = re.compile(f"{_GRAMMAR}|{_COMPACT}|{_YEAR_AND_MONTH}")


def looks_like_date(cell: str) -> bool:
    return _ANY_FORM.match(cell) is not None


def offset_seconds(zone: str) -> int:
    """Return a zone's distance from UTC, or INVALID_OFFSET."""
    match = re.search(r"([-+])([0-9]{1,2}?):?([0-9]{2})?$", zone)
    if not match:
        return 0
    hours, minutes = int(match[2]), int(match[3] or 0)
    if hours > 23 or minutes > 59:
        return INVALID_OFFSET
    return (hours * 3600 + minutes * 60) * (-1 if match[1] == "-" else 1)


class DateParts:
    """The fields of a chunk of cells. Entries for null or malformed cells mean nothing."""

    def __init__(self, cells: pa.Array) -> None:
        fields = pc.extract_regex(cells, _GRAMMAR)
        if fields.null_count > cells.null_count:
            cells = pc.replace_substring_regex(cells, _COMPACT, r"\1-\2-\3T\4:\5:\6")
            cells = pc.replace_substring_regex(cells, _YEAR_AND_MONTH, r"\1-01")
            fields = pc.extract_regex(cells, _GRAMMAR)
        self._fields = fields
        self.present: Mask = cells.is_valid().to_numpy(zero_copy_only=False)
        self._matched: Mask = fields.is_valid().to_numpy(zero_copy_only=False)
        self.zoned = self._each("zone", len) > 0
        self.offsets_s = self._each("zone", offset_seconds)
        self.dotted = self._each("separator", lambda text: "." in text) > 0
        names = ("first", "second", "third")
        self._values = [self._each(name, _date_value) for name in names]
        # A month's name has no digits.
        self._digits = [self._each(name, lambda text: len(text) * text.isdigit()) for name in names]

    @property
    def _has_short_years(self) -> Mask:
        return (self._digits[0] <= 2) & (self._digits[2] <= 2)

    @property
    def may_start_with_short_year(self) -> Mask:
        """Cells such as 24-01-31. With slashes, dots or a month's name, years go last."""
        dashed = self._each("separator", lambda text: text == "-") > 0
        return dashed & self._has_short_years & (self._digits[1] > 0) & self._matched

    @cached_property
    def nanoseconds(self) -> Integers:
        digits = pc.utf8_slice_codeunits(self._field("fraction"), 0, 9)
        return np.asarray(pc.ascii_rpad(digits, 9, "0").cast(pa.int64()))

    def clock(self) -> tuple[Integers, Mask]:
        """Return the seconds since midnight, and which cells have a possible clock time."""
        hours, minutes, seconds = (
            self._each(name, lambda text: int(text or 0))
            for name in ("hours", "minutes", "seconds")
        )
        half = self._each("half", lambda text: {"a": 1, "p": 2}.get(text.lower(), 0))
        valid = (half == 0) | (hours <= 12)
        hours = np.where(half > 0, hours % 12 + 12 * (half - 1), hours)
        total = hours * 3600 + minutes * 60 + seconds
        valid &= (minutes < 60) & (seconds < 60) & (total <= 86400)
        return total, valid & self._matched & (self.offsets_s != INVALID_OFFSET)

    def days(self, order: str) -> tuple[Integers, Mask]:
        """Return the days since 1970, and which cells are real dates in this order.

        A cell that shows its own order, by a leading full year or a month's name, keeps it.
        """
        first, second, third = self._values
        first_digits, second_digits, third_digits = self._digits
        named_first, named_second = first_digits == 0, second_digits == 0
        short_year_first = self._has_short_years & ~named_first & (order == "ymd")
        year_first = (first_digits == 4) | short_year_first
        month_first = ~year_first & (named_first | (~named_second & (order == "mdy")))
        year = np.where(year_first, first, third)
        year_digits = np.where(year_first, first_digits, third_digits)
        year = year + (year_digits == 2) * np.where(year < 69, 2000, 1900)
        month = np.where(month_first, first, second)
        day = np.where(year_first, third, np.where(month_first, second, first))

        months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
        start = months.astype("datetime64[D]").astype(np.int64)
        length = (months + np.timedelta64(1, "M")).astype("datetime64[D]").astype(np.int64) - start
        valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= length) & (year >= 1)
        valid &= ((year_digits == 2) | (year_digits == 4)) & ~(named_first & named_second)
        if order == "ymd":
            valid &= year_first | named_first | named_second
        return start + day - 1, valid & self._matched

    def _field(self, name: str) -> pa.Array:
        return pc.struct_field(self._fields, name).fill_null("")

    def _each(self, name: str, value_of: Callable[[str], int]) -> Integers:
        """Apply a function to a field, once for each of its few distinct texts."""
        encoded = self._field(name).dictionary_encode()
        values = np.array([value_of(text) for text in encoded.dictionary.to_pylist()], np.int64)
        return values.take(np.asarray(encoded.indices))


def _date_value(text: str) -> int:
    return int(text) if text.isdigit() else _MONTHS.get(text.lower(), 0)
