"""Calling the engine."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from headrace import _core
from headrace._errors import InputError
from headrace._windows.axis import Axis, TimeAxis
from headrace._windows.blocks import Array


class Overflow(InputError):
    """A time, or a sum of integers, has left the range of 64 bits."""


def run(axis: Axis, settings: Mapping[str, Any], columns: Mapping[str, Array]) -> dict[str, Any]:
    window = {"length": axis.length, "slide": axis.slide}
    if isinstance(axis, TimeAxis):
        window |= {"by_time": True, "origin": axis.origin, "lateness": axis.lateness}
        columns = {**columns, "times": axis.ticks}
    else:
        window |= {"partial": axis.partial}
    named = {f"window.{name}": measure for name, measure in window.items()}
    with errors_as_input_errors():
        # Pinning suits a measurement, not a library call in someone else's process.
        return _core.window_table({"pin": "none", **named, **settings}, columns)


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
