"""Windows in the engine's whole numbers: along rows, or along ticks of time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from headrace._windows.blocks import Array, blocks
from headrace._windows.request import Request


@dataclass(frozen=True)
class RowAxis:
    """`length` and `slide` are cut to what the table can fill; `full_length` is as asked."""

    rows: int
    length: int
    slide: int
    full_length: int
    partial: bool
    keep: None = None

    def bounds(self, starts: Array, ends: None) -> tuple[Array, Array]:
        return starts, starts + self.full_length


@dataclass(frozen=True)
class TimeAxis:
    """`ticks` are those of the rows in `keep`. `to_columns` gives `start` and `end` their type.

    The gap of `sessions` is both their `length` and their `slide`.
    """

    ticks: Array
    span: int
    length: int
    slide: int
    origin: int
    lateness: int
    keep: Array | None
    to_columns: Callable[[Array, Array], tuple[Any, Any]]
    without_time: int
    sessions: bool
    has_late_rows: bool
    late_already: int = 0

    @property
    def rows(self) -> int:
        return len(self.ticks)

    def bounds(self, starts: Array, ends: Array | None) -> tuple[Any, Any]:
        return self.to_columns(starts, starts + self.length if ends is None else ends)


Axis = RowAxis | TimeAxis


def row_axis(request: Request, rows: int) -> RowAxis:
    length, slide = (int(request.amount(name).number) for name in ("length", "slide"))
    return RowAxis(
        rows=rows,
        length=min(length, rows + 1),
        slide=min(slide, rows + 1),
        full_length=length,
        partial=bool(request.partial),
    )


def timely_rows(ticks: Array, lateness: int) -> Array:
    """Mark the rows that are not late, as the engine decides it."""
    timely = np.empty(len(ticks), bool)
    latest = np.iinfo(np.int64).min
    for block in blocks(len(ticks)):
        seen = np.maximum(np.maximum.accumulate(ticks[block]), latest)
        timely[block] = (seen - ticks[block]).view(np.uint64) <= lateness
        latest = seen.max(initial=latest)
    return timely
