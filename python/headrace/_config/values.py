"""Readers that turn text or a Python value into the one form that results hold.

Each accepts its own output. Each raises ValueError with the end of a sentence that begins
"KEY=VALUE ...".
"""

import numbers
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from fractions import Fraction

from headrace._messages import did_you_mean

Value = bool | int | float | str
Point = dict[str, Value | None]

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
# The digits are bounded because the arithmetic is exact.
_QUANTITY = re.compile(
    r"(?P<number>[-+]?(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE][-+]?\d{1,3})?) ?(?P<unit>[a-zA-Z]*)"
)
_LONGEST_TIME_S = 365 * 86400
_HIGHEST_RATE = 10**11
_HIGHEST_CPU = 65535


def _quantity(given: object, units: Mapping[str, int | Fraction], expected: str) -> Fraction:
    if isinstance(given, str | numbers.Real):
        match = _QUANTITY.fullmatch(str(given).strip().replace("_", ""))
        if match and match["unit"] in units:
            return Fraction(match["number"]) * units[match["unit"]]
    raise ValueError(f"is not {expected}.")


@dataclass(frozen=True)
class Count:
    least: int
    most: int

    def __call__(self, given: object) -> int:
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
        number = _quantity(given, {"": 1}, "a number. Give one such as 1 or 0.5")
        if not self.least <= number <= self.most:
            raise ValueError(f"is out of range. Give a number from {self.least} to {self.most}.")
        return float(number)


@dataclass(frozen=True)
class Seconds:
    """A time. A number without a unit is in seconds."""

    may_be_zero: bool = False

    def __call__(self, given: object) -> float:
        if isinstance(given, timedelta):
            given = given.total_seconds()
        expected = "a time. Give one such as 0.5s, in ns, us, ms, s, min, h or d"
        seconds = _quantity(given, _TIME_UNITS, expected)
        least = 0 if self.may_be_zero else _TIME_UNITS["ns"]
        if not least <= seconds <= _LONGEST_TIME_S:
            raise ValueError(
                f"is out of range. Give a time from {'0s' if least == 0 else '1ns'} to 365d."
            )
        return float(seconds)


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
    if isinstance(given, str) and given == "max":
        return given
    number = _quantity(given, _COUNT_UNITS, "a rate. Give max, or tuples a second such as 100k")
    if not Fraction(1, 1000) <= number <= _HIGHEST_RATE:
        raise ValueError(f"is out of range. Give max, or a rate from 0.001 to {_HIGHEST_RATE:,}.")
    return int(number) if number.denominator == 1 else float(number)


def text(given: object) -> str:
    if isinstance(given, os.PathLike):
        given = os.fspath(given)
    if isinstance(given, bool) or not isinstance(given, str | numbers.Integral):
        raise ValueError("is not one piece of text. Give a single name or path.")
    if given == "" or "\0" in str(given):
        raise ValueError("is empty or holds a NUL. Give a name or path, or leave the key out.")
    return str(given)


def column(given: object) -> str:
    if isinstance(given, list | tuple):
        if len(given) != 1:
            raise ValueError(f"names {len(given)} columns, but a trial reads one. Name just one.")
        given = given[0]
    return text(given)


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
