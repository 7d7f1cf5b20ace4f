"""Calling the engine."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from headrace import _core
from headrace._errors import InputError
from headrace._windows.blocks import Array


class SumOverflow(InputError):
    """The engine's message cannot name the column, so the caller words this one."""


def run(settings: Mapping[str, Any], columns: Mapping[str, Array]) -> dict[str, Any]:
    with errors_as_input_errors():
        # Pinning suits a measurement, not a library call in someone else's process.
        return _core.window_table({"pin": "none", **settings}, columns)


@contextmanager
def errors_as_input_errors() -> Iterator[None]:
    """Except for KeysNotDense."""
    try:
        yield
    except OverflowError as error:
        if "sum" in str(error):
            raise SumOverflow(str(error)) from None
        raise InputError(
            f"{_as_sentence(error)} Bring the times nearer to zero, or give a shorter window."
        ) from None
    except (ValueError, _core.Unsupported, RuntimeError) as error:  # The last: a refused thread.
        raise InputError(_as_sentence(error)) from None


def _as_sentence(error: Exception) -> str:
    text = str(error).rstrip(".")
    return f"{text[:1].upper()}{text[1:]}."
