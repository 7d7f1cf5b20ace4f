"""Units and their prefixes."""

import math

_DECIMAL = [(1.0, ""), (1e3, "k"), (1e6, "M"), (1e9, "G"), (1e12, "T")]
_TIMES = [(1e-9, "ns"), (1e-6, "µs"), (1e-3, "ms"), (1.0, "s")]
SECONDS_IN = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0}
_LARGE_NUMBERS = {"k": "thousands", "M": "millions", "G": "billions", "T": "trillions"}
_BYTES = [(1.0, "B"), (2.0**10, "KiB"), (2.0**20, "MiB"), (2.0**30, "GiB"), (2.0**40, "TiB")]


def multiples_of(unit: str) -> list[tuple[float, str]]:
    if unit in SECONDS_IN:
        return [(seconds / SECONDS_IN[unit], name) for seconds, name in _TIMES]
    if unit == "B":
        return _BYTES
    if unit in ("W", "J"):
        return [(1e-3, f"m{unit}")] + [(factor, prefix + unit) for factor, prefix in _DECIMAL]
    return [(factor, f"{prefix} {unit}".strip()) for factor, prefix in _DECIMAL]


def best_unit(value: float, unit: str) -> tuple[float, str]:
    """Return the multiple of `unit` in which `value` reads best, and its name."""
    multiples = multiples_of(unit)
    # What would be rounded to 1000 moves up to the next prefix.
    size = abs(value) * 1.0005 if value else 1.0005
    return next((each for each in reversed(multiples) if each[0] <= size), multiples[0])


def scaled_heading(name: str, typical: float, unit: str) -> tuple[float, str]:
    """Return the multiple of `unit` in which `typical` reads best, and `name` with it."""
    factor, unit = best_unit(typical, unit)
    return factor, f"{name} ({_LARGE_NUMBERS.get(unit, unit)})" if unit else name


def three_digits(value: float) -> str:
    """Format to three significant digits, without an exponent."""
    if value == 0:
        return "0"
    magnitude = math.floor(math.log10(abs(float(f"{value:.3g}"))))
    return f"{value:.{max(0, 2 - magnitude)}f}"


def show_quantity(value: float, unit: str = "") -> str:
    """Format as "1.25 ms", or as "12.5M" without a unit. A null is a dash."""
    if not math.isfinite(value):
        return "-"
    factor, name = best_unit(value, unit)
    return f"{three_digits(value / factor)}{' ' if unit else ''}{name}"
