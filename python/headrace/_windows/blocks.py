"""Passes over long arrays that Ctrl-C can stop: Python sees a signal only between calls."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
_Result = TypeVar("_Result")

BLOCK_ROWS = 1 << 16


def blocks(rows: int) -> Iterator[slice]:
    """Cover `rows` with at least one slice."""
    for start in range(0, max(rows, 1), BLOCK_ROWS):
        yield slice(start, min(start + BLOCK_ROWS, rows))


def mapped(function: Callable[..., Any], dtype: DTypeLike, *arrays: Any) -> Array:
    """Apply an elementwise function. Its temporaries are no longer than a block."""
    result = np.empty(len(arrays[0]), dtype)
    for block in blocks(len(result)):
        result[block] = function(*(array[block] for array in arrays))
    return result


def contiguous(array: Array, dtype: DTypeLike) -> Array:
    """Return `array` as the engine reads it, copied only if it is not so already."""
    if array.dtype == dtype and array.flags.c_contiguous and array.flags.aligned:
        return array
    return mapped(lambda block: block, dtype, array)


def selected(array: Array, keep: Array | None) -> Array:
    """Return the items where `keep` is true; all of them for None."""
    if keep is None:
        return array
    result = np.empty(np.count_nonzero(keep), array.dtype)
    filled = 0
    for block in blocks(len(array)):
        part = array[block][keep[block]]
        result[filled : filled + len(part)] = part
        filled += len(part)
    return result


def joined(parts: list[Array]) -> Array:
    if len(parts) == 1:
        return parts[0]
    result = rest = np.empty(sum(map(len, parts)), np.result_type(*{part.dtype for part in parts}))
    for part in parts:
        for block in blocks(len(part)):
            rest[block] = part[block]
        rest = rest[len(part) :]
    return result


def extremes(array: Array) -> tuple[Any, Any]:
    """The least and the greatest item as Python numbers: NaN if any is, and 0 if there is none."""
    if not len(array):
        return 0, 0
    found = np.array([(array[block].min(), array[block].max()) for block in blocks(len(array))])
    return found.min().item(), found.max().item()


def interruptibly(rows: int, call: Callable[[], _Result]) -> _Result:
    """Wait for a library call that releases the GIL but cannot be split into blocks.

    After Ctrl-C the call runs to its end on its own thread, and its result is thrown away.
    """
    if rows <= BLOCK_ROWS:
        return call()
    outcome: Future[_Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=run, name="headrace-windows", daemon=True)
    thread.start()
    # With a timeout, because the signal may be delivered to another thread.
    while thread.is_alive():
        thread.join(0.1)
    return outcome.result()
