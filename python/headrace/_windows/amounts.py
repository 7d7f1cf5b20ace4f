"""Lengths, slides and latenesses as exact numbers."""

import math
import numbers
import re
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

DAY_S = 86400
SECONDS_IN = {
    "s": Fraction(1),
    "ms": Fraction(1, 10**3),
    "us": Fraction(1, 10**6),
    "ns": Fraction(1, 10**9),
}
"""The units that a timestamp can have, coarsest first."""

_NUMPY_UNITS = SECONDS_IN | {"m": 60, "h": 3600, "D": DAY_S, "W": 7 * DAY_S}
# "m" is left out: it could be minutes or months.
_TYPED_UNITS = SECONDS_IN | {
    spelling: seconds
    for spellings, seconds in {
        "µs μs": SECONDS_IN["us"],
        "sec second seconds": Fraction(1),
        "min minute minutes": Fraction(60),
        "h hour hours": Fraction(3600),
        "d D day days": Fraction(DAY_S),
        "w W week weeks": Fraction(7 * DAY_S),
    }.items()
    for spelling in spellings.split()
}
_COUNT_UNITS = {"k": 10**3, "M": 10**6}
# The digits are bounded because the arithmetic is exact.
_NUMBER = r"(?:\d{1,40}(?:\.\d{0,40})?|\.\d{1,40})(?:[eE][-+]?\d{1,3})?"
_TERM = rf"({_NUMBER}) ?([^\W\d]+) ?"
_DIGITS_OF_A_FLOAT = 15


@dataclass(frozen=True)
class Amount:
    number: Fraction
    in_seconds: bool = False


def parse_amount(given: object, *, counts: bool = False) -> Amount | None:
    """Return None unless `given` is a finite number or duration. `counts` allows "10k"."""
    if isinstance(given, str):
        return _parse_text(given.strip().replace("_", ""), counts)
    if isinstance(given, pd.Timedelta):
        given = given.to_timedelta64()
    if isinstance(given, np.timedelta64):
        unit = seconds_per_step(given.dtype)
        return None if unit is None or np.isnat(given) else Amount(steps_of(given) * unit, True)
    if isinstance(given, timedelta):
        return Amount(given // timedelta(microseconds=1) * SECONDS_IN["us"], True)
    if isinstance(given, pd.offsets.Tick | pd.offsets.Day):
        return Amount(given.nanos * SECONDS_IN["ns"], True)
    if isinstance(given, bool):
        return None
    if isinstance(given, numbers.Rational):
        return Amount(Fraction(int(given.numerator), int(given.denominator)))
    if isinstance(given, float) and math.isfinite(given):
        return Amount(_as_meant(float(given)))
    return _parse_text(str(given), False) if isinstance(given, Decimal | np.floating) else None


def seconds_per_step(dtype: np.dtype[Any]) -> Fraction | None:
    """The step of a datetime64 or timedelta64, unless it varies or is below a nanosecond."""
    unit, count = np.datetime_data(dtype)
    return Fraction(_NUMPY_UNITS[unit] * count) if unit in _NUMPY_UNITS else None


def steps_of(moment: np.datetime64 | np.timedelta64) -> int:
    return int(moment.astype(np.int64))


def _as_meant(number: float) -> Fraction:
    """The decimal that was typed; or, for a computed float such as 1 / 3, the simple fraction."""
    if number.is_integer() or float(f"{number:.{_DIGITS_OF_A_FLOAT}g}") == number:
        return Fraction(repr(number))
    simple = Fraction(number).limit_denominator(10**6)
    # A large number is near some such fraction by chance.
    is_meant = abs(simple - Fraction(number)) <= 2 * math.ulp(number) < 1e-13
    return simple if is_meant else Fraction(repr(number))


def _parse_text(text: str, counts: bool) -> Amount | None:
    sign = -1 if text.startswith("-") else 1
    text = text[1:] if text.startswith(("-", "+")) else text
    if re.fullmatch(_NUMBER, text):
        return Amount(sign * Fraction(text))
    if not re.fullmatch(f"(?:{_TERM}){{1,8}}", text):
        return None
    terms = [(sign * Fraction(number), unit) for number, unit in re.findall(_TERM, text)]
    if counts and len(terms) == 1 and terms[0][1] in _COUNT_UNITS:
        return Amount(terms[0][0] * _COUNT_UNITS[terms[0][1]])
    if any(unit not in _TYPED_UNITS for _, unit in terms):
        return None
    return Amount(sum((number * _TYPED_UNITS[unit] for number, unit in terms), Fraction()), True)
