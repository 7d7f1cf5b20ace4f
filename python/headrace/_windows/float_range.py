"""Sums and squares that leave the range of floats, although their window's result does not.

The engine's loops test for none of this. Such windows are computed again, on scaled values.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from headrace._windows.blocks import Array, blocks, mapped
from headrace._windows.values import Values

_DEGREES = {"sum": 1, "mean": 1, "std": 1, "var": 2}
# Between these, no sum or square overflows or underflows. The scale brings any float within them.
_TINY, _HUGE = 2.0**-450, 2.0**450
_SCALE = 600


def within_range(
    results: Array, fold: Callable[[Values], Array], values: Values, aggregate: str
) -> Array:
    """`fold` gives the aggregate of each window, as `results` has it for `values`."""
    if values.numbers.dtype != np.float64 or aggregate not in _DEGREES:
        return results

    def rescaled(exponent: int) -> Array:
        numbers = mapped(lambda block: np.ldexp(block, exponent), np.float64, values.numbers)
        again: Array = np.ldexp(
            fold(replace(values, numbers=numbers)), -exponent * _DEGREES[aggregate]
        )
        return again

    with np.errstate(all="ignore"):
        if _any(lambda block: ~np.isfinite(block), results) and _has_sizes(values, _HUGE, np.inf):
            results = np.where(np.isfinite(results), results, rescaled(-_SCALE))
        is_small = aggregate == "std" and _any(lambda block: block < _TINY, results)
        if is_small and _has_sizes(values, 0, _TINY):
            again = rescaled(_SCALE)
            results = np.where((results < _TINY) & np.isfinite(again), again, results)
    return results


def _has_sizes(values: Values, above: float, below: float) -> bool:
    return _any(lambda block: ((size := np.abs(block)) > above) & (size < below), values.numbers)


def _any(test: Callable[[Array], Array], array: Array) -> bool:
    return any(test(array[block]).any() for block in blocks(len(array)))
