"""Readers that turn text or a Python value into the one form that results hold.

Each accepts its own output. Each raises ValueError with the end of a sentence that begins
"KEY=VALUE ...".
"""

import math
import numbers
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from fractions import Fraction

from headrace._messages import did_you_mean

Value = bool | int | float | str | tuple[str, ...]
Point = dict[str, Value | None]

NO_TIME = "0s"

_COUNT_UNITS = {"": 1, "k": 10**3, "M": 10**6}
_TIME_UNITS = {
    "": Fraction(1),
    "ns": Fraction(1, 10**9),
    "us": Fraction(1, 10**6),
    "ms": Fraction(1, 10**3),
    "s": Fraction(1),
    "min": Fraction(60),
    "h": Fraction(3600),
    "d": Fraction(86400),
}
_NANOSECONDS = {unit: int(seconds * 10**9) for unit, seconds in _TIME_UNITS.items() if unit}
# The digits are bounded because the arithmetic is exact.
_QUANTITY = re.compile(
    r"(?P<number>[-+]?(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE][-+]?\d{1,3})?) ?(?P<unit>[a-zA-Z]*)"
)
_SHORT_NUMBER = re.compile(r"0|-?[1-9]\d{0,14}|-?(?:0|[1-9]\d{0,6})\.\d{0,3}[1-9]", re.ASCII)
_NAMED_RATES = ("max", "sustainable", "replay", "trace")
_HIGHEST_RATE = 10**11
_HIGHEST_CPU = 65535


def _quantity(given: object, units: Mapping[str, int | Fraction], expected: str) -> Fraction:
    if isinstance(given, str | numbers.Real):
        match = _QUANTITY.fullmatch(str(given).strip().replace("_", ""))
        if match and match["unit"] in units:
            return Fraction(match["number"]) * units[match["unit"]]
    raise ValueError(f"is not {expected}.")


def in_one_unit(given: Sequence[object]) -> tuple[list[Fraction], str]:
    """Read counts, which then have no unit, or times or multiples, in the smallest of theirs."""
    typed = {match["unit"] for each in given if (match := _QUANTITY.fullmatch(str(each)))}
    sizes = {"x": 1} if "x" in typed else _NANOSECONDS
    unit = min(typed & sizes.keys(), key=sizes.__getitem__, default="")
    units = {name: Fraction(size, sizes[unit]) for name, size in sizes.items()} if unit else {}
    expected = "in the units of the others"
    return [
        Fraction(0) if each == 0 else _quantity(each, units or _COUNT_UNITS, expected)
        for each in given
    ], unit


@dataclass(frozen=True)
class Count:
    least: int
    most: int

    def __call__(self, given: object) -> int:
        if span := re.fullmatch(r"(\d{1,9})(?:-|:|\.\.)(\d{1,9})", str(given)):
            raise ValueError(
                f"is not a count. To sweep, give 'range({span[1]},{int(span[2]) + 1})'."
            )
        number = _quantity(given, _COUNT_UNITS, "a count. Give one such as 8, 100k or 2M")
        if number.denominator != 1 or not self.least <= number <= self.most:
            raise ValueError(
                f"is out of range. Give a whole number from {self.least:,} to {self.most:,}."
            )
        return int(number)


@dataclass(frozen=True)
class Number:
    least: float
    most: float

    def __call__(self, given: object) -> float:
        number = _quantity(given, _COUNT_UNITS, "a number. Give one such as 1 or 0.5")
        if not Fraction(str(self.least)) <= number <= Fraction(str(self.most)):
            raise ValueError(
                f"is out of range. Give a number from {self.least:,} to {self.most:,}."
            )
        return float(number)


@dataclass(frozen=True)
class Seconds:
    """A time. A number without a unit is in seconds."""

    may_be_zero: bool = False
    least: str = "1ns"
    most: str = "365d"

    def __call__(self, given: object) -> float:
        if isinstance(given, timedelta):
            given = given.total_seconds()
        expected = "a time. Give one such as 0.5s, in ns, us, ms, s, min, h or d"
        seconds = _quantity(given, _TIME_UNITS, expected)
        least = "0s" if self.may_be_zero else self.least
        if not nanoseconds(least) <= seconds * 10**9 <= nanoseconds(self.most):
            raise ValueError(f"is out of range. Give a time from {least} to {self.most}.")
        return float(seconds)


def nanoseconds(given: object) -> int:
    """Read a time that has a unit."""
    if isinstance(given, timedelta):
        return given // timedelta(microseconds=1) * 1000 + getattr(given, "nanoseconds", 0)
    expected = "a time. Give one such as 10ms, in ns, us, ms, s, min, h or d"
    number = _quantity(given, _NANOSECONDS, expected)
    if number.denominator != 1:
        raise ValueError("is not a whole number of nanoseconds. Round it.")
    return int(number)


@dataclass(frozen=True)
class ExactTime:
    """A time as text, in the largest unit that keeps it whole: 1.5s is 1500ms."""

    least: str
    most: str

    def __call__(self, given: object) -> str:
        time = nanoseconds(given)
        if not nanoseconds(self.least) <= time <= nanoseconds(self.most):
            raise ValueError(f"is out of range. Give a time from {self.least} to {self.most}.")
        unit = next(unit for unit, size in reversed(_NANOSECONDS.items()) if time % size == 0)
        return f"{time // _NANOSECONDS[unit]}{unit}" if time else NO_TIME


@dataclass(frozen=True)
class CountOrTime:
    """The unit decides. Zero needs none."""

    count: Count
    time: ExactTime

    def __call__(self, given: object) -> int | str:
        if isinstance(given, timedelta):
            return self.time(given)
        expected = "a count, such as 1000 or 2k, or a time, such as 10ms, 5min or 1h"
        _quantity(given, _COUNT_UNITS | _NANOSECONDS, expected)
        if str(given).strip().endswith(tuple(_NANOSECONDS)):
            return self.time(given)
        return self.count(given) or NO_TIME


@dataclass(frozen=True)
class Choice:
    """One of some names. `options` returns them, each with its meaning."""

    options: Callable[[], Mapping[str, str]]

    def __call__(self, given: object) -> str:
        names = self.options()
        if not isinstance(given, str) or given not in names:
            raise ValueError(
                f"is not known.{did_you_mean(str(given), names)} Choose from {', '.join(names)}."
            )
        return given


def one_of(**meanings: str) -> Choice:
    return Choice(lambda: meanings)


def flag(given: object) -> bool:
    spelling = str(given).lower()
    if spelling not in ("true", "false"):
        raise ValueError("is neither true nor false. Give one of those.")
    return spelling == "true"


def rate(given: object) -> str | int | float:
    if isinstance(given, str) and given in _NAMED_RATES:
        return given
    expected = (
        f"a rate.{did_you_mean(str(given), _NAMED_RATES)} Give {', '.join(_NAMED_RATES)}, or "
        "tuples a second such as 100k"
    )
    number = _quantity(given, _COUNT_UNITS, expected)
    if not Fraction(1, 1000) <= number <= _HIGHEST_RATE:
        raise ValueError(f"is out of range. Give max, or a rate from 0.001 to {_HIGHEST_RATE:,}.")
    return int(number) if number.denominator == 1 else float(number)


def peak(given: object) -> str | int | float:
    """Read a rate, or a multiple such as 1.5x."""
    expected = "a peak. Give tuples a second, such as 2M, or a multiple of a capacity, such as 1.5x"
    if isinstance(given, str) and given.strip().endswith("x"):
        multiple = _quantity(given, {"x": 1}, expected)
        if not Fraction(1, 10**6) <= multiple <= 1000:
            raise ValueError("is out of range. Give a multiple from 0.000001x to 1000x.")
        return f"{float(multiple):.15g}x"
    number = _quantity(given, _COUNT_UNITS, expected)
    if not 1 <= number <= _HIGHEST_RATE:
        raise ValueError(f"is out of range. Give a rate from 1 to {_HIGHEST_RATE:,}.")
    return int(number) if number.denominator == 1 else float(number)


def percentage(given: object) -> str:
    """A bare 0.5 could be meant as a share or as a percentage, so the sign is needed."""
    expected = "a percentage. Give one such as 2% or 0.5%, with its sign"
    if not str(given).strip().endswith("%"):
        raise ValueError(f"is not {expected}.")
    number = _quantity(str(given).strip().removesuffix("%"), {"": 1}, expected)
    if not 0 < number < 100:
        raise ValueError("is out of range. Give more than 0% and less than 100%.")
    return f"{float(number):.15g}%"


def text(given: object) -> str:
    if isinstance(given, os.PathLike):
        given = os.fspath(given)
    if isinstance(given, bool) or not isinstance(given, str | numbers.Integral):
        raise ValueError("is not one piece of text. Give a single name or path.")
    if given == "" or "\0" in str(given):
        raise ValueError("is empty or holds a NUL. Give a name or path, or leave the key out.")
    return str(given)


def word(given: object) -> str:
    """Read one argument of a program, which may be empty and hold any byte but NUL."""
    if isinstance(given, str | bytes | os.PathLike):
        spelt = os.fsdecode(given)
    elif isinstance(given, bool):
        spelt = str(given).lower()
    elif isinstance(given, numbers.Real):
        spelt = str(given)
    else:
        raise ValueError(f"holds a {type(given).__name__}. Give text, a path or a number.")
    try:
        if b"\0" not in os.fsencode(spelt):
            return spelt
    except UnicodeError:
        pass
    raise ValueError("holds a character that no program can be given, such as NUL. Remove it.")


def text_or_number(given: object) -> Value:
    """A number makes a better axis, but only if it is passed on just as it was typed."""
    spelt = word(given)
    if not _SHORT_NUMBER.fullmatch(spelt):
        return spelt
    return float(spelt) if "." in spelt else int(spelt)


def columns(given: object) -> str | tuple[str, ...]:
    names = tuple(map(text, given if isinstance(given, list | tuple) else [given]))
    if not names:
        raise ValueError("names no column. Name one, or leave the key out.")
    return names if len(names) > 1 else names[0]


def column_names(value: Value | None) -> tuple[str, ...]:
    """Return what `columns` read, or a key that is not set, as a tuple."""
    if value is None:
        return ()
    return value if isinstance(value, tuple) else (str(value),)


def place_in_file(given: object) -> int | float | str:
    """Read a number, or a date and time in ISO 8601, since 01/02/2024 reads two ways."""
    if isinstance(given, date):
        return given.isoformat()
    try:
        number = _quantity(given, _COUNT_UNITS, "a number")
    except ValueError:
        try:
            datetime.fromisoformat(str(given))
        except ValueError:
            raise ValueError(
                "is neither a number nor a time such as 2024-01-31T09:30. Give one of those."
            ) from None
        return str(given)
    if abs(number) >= 2**52:
        # A float would move the place. Times this large are whole, so this selects the same rows.
        number = Fraction(math.ceil(number))
    if abs(number) >= 2**63:
        raise ValueError("is out of range. Give a number that fits in 64 bits.")
    return int(number) if number.denominator == 1 else float(number)


def cpu_numbers(given: object) -> list[int]:
    """Read CPUs as Linux writes them, such as `0-3,8`, or a list of such parts."""
    parts = given if isinstance(given, list | tuple | range) else str(given).split(",")
    cpus: set[int] = set()
    for part in parts or [""]:
        match = re.fullmatch(r"(\d{1,5})(?:-(\d{1,5}))?", str(part).strip())
        if not match or not int(match[1]) <= int(match[2] or match[1]) <= _HIGHEST_CPU:
            raise ValueError("is not a set of CPUs. Give one such as 0-3 or [0,2,8-11].")
        cpus.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return sorted(cpus)


def cpu_set(given: object) -> str:
    cpus = set(cpu_numbers(given))
    firsts = sorted(cpu for cpu in cpus if cpu - 1 not in cpus)
    lasts = sorted(cpu for cpu in cpus if cpu + 1 not in cpus)
    return ",".join(
        str(first) if first == last else f"{first}-{last}"
        for first, last in zip(firsts, lasts, strict=True)
    )
