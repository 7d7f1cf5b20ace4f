"""Dates and clock times as people write them. pandas reads each distinct date."""

import re
from collections.abc import Callable
from datetime import tzinfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from headrace._io.tables.cells import null_where

_UNAMBIGUOUS = ("%Y %m %d", "%Y %m", "%Y %b %d", "%d %b %Y", "%b %d %Y", "%b %d %y")
FORMATS = {
    "dmy": ("%d %m %Y", "%d %m %y", "%d %b %y", *_UNAMBIGUOUS),
    "mdy": ("%m %d %Y", "%m %d %y", "%d %b %y", *_UNAMBIGUOUS),
    "ymd": ("%y %m %d", "%y %b %d", *_UNAMBIGUOUS),
}

_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    "sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_PART = rf"(?:[0-9]{{1,4}}(?:st|nd|rd|th)?|{_MONTH})"
_GRAMMAR = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
    rf"(?P<date>{_PART}(?:[-/ ]|\. ?){_PART}(?:[-/ ]|[.,] ?)[0-9]{{1,4}}|[0-9]{{4}}-[0-9]{{2}}$)\.?"
    r"(?:(?:[t_]|,? +(?:at )?)(?P<hours>[0-9]{1,2})(?:[:.](?P<minutes>[0-5][0-9])"
    r"(?:[:.](?P<seconds>[0-5][0-9])(?:[.,](?P<fraction>[0-9]{1,9})[0-9]*)?)?)?"
    "[ \u00a0\u202f]?(?:(?P<half>[ap])[.]?m[.]?)? ?"
    r"(?P<zone>z|utc|gmt|(?:utc|gmt)?[-+](?:[01]?[0-9]|2[0-3])(?::?[0-5][0-9])?)?)?$"
)
_COMPACT = r"^([0-9]{4})([0-9]{2})([0-9]{2})[T ]([0-9]{2}):?([0-9]{2}):?([0-9]{2})"
_ANY_FORM = re.compile(f"{_GRAMMAR}|{_COMPACT}")


def looks_like_date(cell: str) -> bool:
    return _ANY_FORM.match(cell) is not None


def offset_seconds(zone: str) -> int:
    match = re.search(r"([-+][0-9]{1,2}?):?([0-9]{2})?$", zone)
    return int(match[1]) * 3600 + int(match[1][0] + (match[2] or "0")) * 60 if match else 0


def spell_offset(offset_s: int) -> str:
    minutes, seconds = divmod(abs(offset_s), 60)
    text = f"{'-' if offset_s < 0 else '+'}{minutes // 60:02}:{minutes % 60:02}"
    return f"{text}:{seconds:02}" if seconds else text


def on_wall_clock(seconds: NDArray[np.int64], zone: tzinfo | str | None) -> NDArray[np.int64]:
    """What a zone's clocks show at these instants. Both count from 1970."""
    instants = pd.DatetimeIndex(seconds.view("datetime64[s]"), tz="UTC")
    return instants.tz_convert(zone).tz_localize(None).to_numpy().view(np.int64)


class DateParts:
    """The fields of a chunk of cells, each null where the cell is missing or malformed."""

    def __init__(self, cells: pa.Array) -> None:
        self._fields = pc.extract_regex(cells, _GRAMMAR)
        if self._fields.null_count > cells.null_count:
            cells = pc.replace_substring_regex(cells, _COMPACT, r"\1-\2-\3T\4:\5:\6")
            self._fields = pc.extract_regex(cells, _GRAMMAR)

    def __getitem__(self, name: str) -> pa.Array:
        return pc.struct_field(self._fields, name)

    def nanoseconds(self) -> pa.Array:
        return pc.ascii_rpad(self["fraction"], 9, "0").cast(pa.int64())

    def seconds(self, order: str) -> pa.Array:
        """Count from 1970 in UTC. A cell that is no time with its date in this order is null."""
        hours = self._each("hours")
        half = self._each("half", lambda text: {"a": 0, "p": 12}.get(text.lower()))
        on_dial = null_where(pc.greater(hours, 12), pc.if_else(pc.equal(hours, 12), 0, hours))
        hours = pc.if_else(half.is_valid(), pc.add(on_dial, half), hours)
        minutes = pc.add(pc.multiply(hours, 60), self._each("minutes"))
        clock = pc.add(pc.multiply(minutes, 60), self._each("seconds"))
        clock = null_where(pc.greater(clock, 86_400), clock)
        return pc.add(
            self._midnights(order), pc.subtract(clock, self._each("zone", offset_seconds))
        )

    def _midnights(self, order: str) -> pa.Array:
        dates = self["date"].dictionary_encode()
        words = pc.replace_substring_regex(dates.dictionary, r"(?i)([a-z]{3})[a-z]*", r"\1")
        words = pc.replace_substring_regex(words, r"(?i)([0-9])(?:st|nd|rd|th)", r"\1")
        words = pc.replace_substring_regex(words, "[-/., ]+", " ").to_pandas()
        readings = (pd.to_datetime(words, format=each, errors="coerce") for each in FORMATS[order])
        midnights = pc.coalesce(*(pa.array(each).cast("timestamp[s]") for each in readings))
        return midnights.cast(pa.int64()).take(dates.indices)

    def _each(
        self, name: str, value_of: Callable[[str], int | None] = lambda text: int(text or 0)
    ) -> pa.Array:
        """Apply a function to a field, once for each of its few distinct texts."""
        field = self[name].dictionary_encode()
        return pa.array(map(value_of, field.dictionary.to_pylist()), pa.int64()).take(field.indices)
