"""Calling the engine."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from headrace import _core
from headrace._errors import InputError
from headrace._windows.axis import Axis, TimeAxis
from headrace._windows.blocks import Array
from headrace._windows.statistics import Statistic
from headrace._windows.values import Values


class Overflow(InputError):
    """A time, or a sum of integers, has left the range of 64 bits."""


def run(
    axis: Axis,
    settings: Mapping[str, Any],
    keys: Mapping[str, Array],
    values: Sequence[Values],
    statistics: Sequence[Statistic],
) -> dict[str, Any]:
    """Make one pass. The result is as that of `_core.window_table`."""
    columns, window = dict(keys), {"length": axis.length, "slide": axis.slide}
    if isinstance(axis, TimeAxis):
        window |= {"by_time": True, "origin": axis.origin, "lateness": axis.lateness}
        window |= {"gap": axis.length} if axis.sessions else {}
        columns["times"] = axis.ticks
        settings = {**settings, "has_late_rows": axis.has_late_rows}
    else:
        window |= {"partial": axis.partial}
    named = {f"window.{name}": measure for name, measure in window.items()}
    numbers: dict[tuple[Any, ...], int] = {}

    def number_of(column: int, aggregate: str) -> int:
        arrays = values[column].engine_columns(aggregate)
        number = numbers.setdefault((column, *arrays), len(numbers))
        columns.update({f"{form}{number}": array for form, array in arrays.items()})
        return number

    wanted = []
    for each in statistics:
        own = [number_of(column, each.aggregate) for column in each.columns]
        wanted.append((each.aggregate, own[0], own[-1], each.level))
    with errors_as_input_errors():
        # Pinning suits a measurement, not a library call in someone else's process.
        return _core.window_table({"pin": "none", **named, **settings}, columns, wanted)


@contextmanager
def errors_as_input_errors() -> Iterator[None]:
    """Except for KeysNotDense."""
    try:
        yield
    except OverflowError as error:
        remedy = "Bring the times nearer to zero, or give a shorter window."
        raise Overflow(f"{_as_sentence(error)} {remedy}") from None
    except (ValueError, _core.Unsupported, RuntimeError) as error:  # The last: a refused thread.
        raise InputError(_as_sentence(error)) from None


def _as_sentence(error: Exception) -> str:
    text = str(error).rstrip(".")
    return f"{text[:1].upper()}{text[1:]}."
