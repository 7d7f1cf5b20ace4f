"""Float times as integer ticks, such that 0.3 lies exactly on the bound 3 * 0.1."""

from fractions import Fraction

import numpy as np
import pyarrow as pa

from headrace._windows.blocks import Array, contiguous, mapped

FINE = 32
"""Ticks between two marks, which keep the order of the floats that lie between them."""

_MOST_MARKS = 2**52
# Leaves room for the engine to multiply the slide by any number of workers.
_SLIDES_IN_REACH = 128
_LARGEST_POWER = 290


def as_printed(floats: Array) -> Array:
    """Widen to float64 by way of the shortest decimal, so that float32's 0.7 stays 0.7."""
    if floats.itemsize >= 8:
        return contiguous(floats, np.float64)
    if floats.itemsize == 2:
        return mapped(lambda block: block.astype(str).astype(float), np.float64, floats)
    narrow = contiguous(floats, np.float32)
    return mapped(lambda block: pa.array(block).cast("string").cast("f8"), np.float64, narrow)


def marks_per_step(denominator: int, farthest: Fraction, slide: Fraction) -> Fraction:
    """The densest decimal marks, `denominator` times a power of ten, that floats tell apart."""
    reach = max(farthest, _SLIDES_IN_REACH * slide)
    marks = Fraction(denominator)
    while reach * marks > _MOST_MARKS:
        marks /= 10
    while reach * marks * 10 <= _MOST_MARKS and marks < 10**_LARGEST_POWER:
        marks *= 10
    return marks


def time_of(marks: Array, per_step: Fraction) -> Array:
    """The float nearest to each mark: both operands are exact, and so one rounding is all."""
    return marks * float(per_step.denominator) / float(per_step.numerator)


def to_ticks(times: Array, per_step: Fraction) -> Array:
    def convert(block: Array) -> Array:
        marks = np.floor(block * float(per_step))
        marks += time_of(marks + 1, per_step) <= block
        marks -= time_of(marks, per_step) > block
        beyond = np.ceil((block - time_of(marks, per_step)) * float(per_step * FINE))
        ticks: Array = marks.astype(np.int64) * FINE + np.minimum(beyond, FINE - 1).astype(np.int64)
        return ticks

    return mapped(convert, np.int64, times)
