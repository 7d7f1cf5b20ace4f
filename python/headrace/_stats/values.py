"""The values of keys: how they compare, sort and read."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from headrace._messages import printable
from headrace._schema.keys import KEYS
from headrace._schema.values import Seconds
from headrace._stats.units import SECONDS_IN

_QUANTITY = re.compile(r"(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)\s*(k|M|ns|us|ms|s|min|h|d)?")
_COUNTS = {None: 1.0, "k": 1e3, "M": 1e6}
# Keys whose numbers are seconds. A time of a user's file is stored with its unit.
TIME_KEYS = {name for name, key in KEYS.items() if isinstance(key.read, Seconds)}


def plain(value: Any) -> Hashable:
    """Return `value` as a hashable built-in: None for any null, a tuple for a list."""
    if isinstance(value, list | tuple | np.ndarray):
        return tuple(plain(item) for item in value)
    if isinstance(value, np.generic):
        value = value.item()
    if pd.isna(value):
        return None
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return value if isinstance(value, int | float) else str(value)


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def meaning(value: Any) -> tuple[str, float | str]:
    """Return a form that is equal for all spellings of a value, such as 100000 and "100k"."""
    value = plain(value)
    text = str(value) if is_number(value) else _spell(value)
    if match := _QUANTITY.fullmatch(text):
        number, suffix = float(match[1]), match[2]
        kind, factor = ("time", SECONDS_IN[suffix]) if suffix in SECONDS_IN else ("count", 1.0)
        return kind, float(f"{number * _COUNTS.get(suffix, factor):.15g}")
    return "text", text


def natural_order(value: Hashable) -> tuple[int, float, list[str]]:
    """Sort key: counts, then times, then text with its digits in numeric order."""
    kind, content = meaning(value)
    if isinstance(content, float):
        return (0 if kind == "count" else 1), content, []
    parts = re.split(r"(\d+)", content)
    return 2, 0.0, [part.zfill(20) if part.isdigit() else part for part in parts]


def show_value(value: Any) -> str:
    """Return a key's value as a user would type it, safe to print."""
    return printable(_spell(plain(value)))


def _spell(value: Hashable) -> str:
    if value is None:
        return "n/a"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple):
        return f"[{','.join(_spell(item) for item in value)}]"
    if isinstance(value, int) and abs(value) >= 10_000:
        if abs(value) >= 10**6 and value % 10**4 == 0:
            return f"{value / 10**6:.12g}M"
        if value % 1000 == 0:
            return f"{value // 1000}k"
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def show_setting(key: str, value: Any) -> str:
    """Like `show_value`, with the unit that the key's numbers have."""
    if key not in TIME_KEYS or not is_number(value):
        return show_value(value)
    return f"{value * 1e6:.12g}us" if 0 < value < 0.001 else f"{show_value(value)}s"


def shorten(text: str, most: int) -> str:
    """Cut the middle out of a long text: names tend to differ at their ends."""
    half = (most - 1) // 2
    return text if len(text) <= most else f"{text[:half]}…{text[-half:]}"
