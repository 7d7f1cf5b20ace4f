"""Refusing a result that cannot fit in memory, by ever dearer estimates of its size."""

from dataclasses import replace

import numpy as np

from headrace import _core
from headrace._errors import InputError
from headrace._machine import memory
from headrace._windows import engine
from headrace._windows.axis import Axis, RowAxis, TimeAxis, timely_rows
from headrace._windows.blocks import BLOCK_ROWS, Array, blocks, extremes
from headrace._windows.keys import Keys
from headrace._windows.request import Request
from headrace._windows.statistics import Statistic
from headrace._windows.values import Values

# While the engine sorts its results it holds each of them twice.
_ENGINE_BYTES_PER_WINDOW = 64
_BYTES_PER_CELL = 8
# Reading the limits takes half a millisecond, as long as some results of this size do.
_TOO_LITTLE_TO_CHECK = 1 << 25


def check_size(axis: Axis, keys: Keys, columns: int, request: Request) -> None:
    """`columns` are of 8 bytes a window. Raises KeysNotDense if it finds that to be so."""
    if request.gap is not None:
        return  # Sessions are no more than the rows.
    window_bytes = _ENGINE_BYTES_PER_WINDOW + _BYTES_PER_CELL * columns
    if _most_windows(axis, keys.limit) * window_bytes <= _TOO_LITTLE_TO_CHECK:
        return
    free = memory.free_bytes()
    affordable = free // window_bytes
    if _most_windows(axis, keys.limit) <= affordable:
        return
    if keys.ids is not None and not keys.checked:
        if (largest := extremes(keys.ids)[1]) >= keys.limit:
            raise _core.KeysNotDense
        keys = replace(keys, limit=largest + 1)
        if _most_windows(axis, keys.limit) <= affordable:
            return
    if isinstance(axis, RowAxis):
        windows = count_row_windows(axis, keys)
    else:
        windows = count_time_windows(axis, keys, stop_above=affordable)
    if windows > affordable:
        raise InputError(
            f"{request.shown('length')} with {request.shown('slide')} gives at least {windows:,} "
            f"windows. They need {_in_gib(windows * window_bytes)} of memory, but "
            f"{_in_gib(free)} is free. Give a longer slide, or a part of the data at a time."
        )


def count_row_windows(axis: RowAxis, keys: Keys) -> int:
    room = keys.rows_of_each(axis.rows) - (1 if axis.partial else axis.length)
    return int((room[room >= 0] // axis.slide + 1).sum())


def count_time_windows(axis: TimeAxis, keys: Keys, stop_above: int) -> int:
    """Count exactly, unless a part of the rows already gives more than `stop_above`.

    A key's earliest row in a slide is in every window that its other rows there are in. So only
    those rows are kept, and they are never more than the windows.
    """
    timely = timely_rows(axis.ticks, axis.lateness)
    ids, ticks, windows = np.empty(0, np.uint32), np.empty(0, np.int64), 0
    part = slice(0, 0)
    while part.stop < axis.rows:
        # Growing, so that a wild request is refused at once; capped, so that counting fits.
        step = max(BLOCK_ROWS, min(3 * part.stop, stop_above // 8))
        part = slice(part.stop, part.stop + step)
        ticks = np.concatenate([ticks, axis.ticks[part][timely[part]]])
        new_ids = np.zeros(len(timely[part]), np.uint32) if keys.ids is None else keys.ids[part]
        ids = np.concatenate([ids, new_ids[timely[part]].astype(np.uint32)])
        if len(ticks):
            ids, ticks = _earliest_in_each_slide(axis, ids, ticks, keys.limit)
        if (windows := _windows_holding(axis, ids, ticks)) > stop_above:
            break
    return windows


def _most_windows(axis: Axis, keys: int) -> int:
    if isinstance(axis, RowAxis):
        return axis.rows // axis.slide + min(keys, axis.rows)
    overlap = -(-axis.length // axis.slide)
    return min(axis.rows * overlap, keys * (axis.span // axis.slide + overlap + 1))


def _earliest_in_each_slide(
    axis: TimeAxis, ids: Array, ticks: Array, key_limit: int
) -> tuple[Array, Array]:
    lateness = min(_core.time_spread(ticks)[2], np.iinfo(np.int64).max)
    slides = replace(axis, ticks=ticks, length=min(axis.length, axis.slide), lateness=lateness)
    settings, earliest = {"pattern": "seq", "key_limit": key_limit}, Statistic("", "min", (0,))
    found = engine.run(slides, settings, {"keys32": ids}, [Values("times", ticks)], [earliest])
    return found["keys"], found["results"][0][0]


def _windows_holding(axis: TimeAxis, ids: Array, ticks: Array) -> int:
    """The rows are sorted by key and time, and each is in a window."""
    total = 0
    for block in blocks(len(ticks)):
        with_previous = slice(max(block.start - 1, 0), block.stop)
        offsets, keys = ticks[with_previous] - axis.origin, ids[with_previous]
        last = offsets // axis.slide
        before_first = (offsets - axis.length) // axis.slide
        counted = np.where(keys[1:] == keys[:-1], last[:-1], before_first[1:])
        before_first[1:] = np.maximum(before_first[1:], counted)
        total += sum((last - before_first)[block.start - with_previous.start :].tolist())
    return total


def _in_gib(size: int) -> str:
    return f"{size / 2**30:,.2f} GiB"
