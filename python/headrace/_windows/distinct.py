"""Reducing a long key column to one row for each distinct cell, by hashing its bytes in place."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from headrace import _core
from headrace._windows.blocks import Array, blocks

# With fewer rows to a key than this, the reduced column would not be much shorter.
_FEWEST_ROWS_PER_KEY = 8

_NARROW_TEXTS = (pa.string(), pa.binary())
_TEXTS = (*_NARROW_TEXTS, pa.large_string(), pa.large_binary())
_VIEWS = (pa.string_view(), pa.binary_view())
_VIEW_BYTES = 16

_Add = Callable[[_core.KeyNumbers, Array, slice], None]


@dataclass(frozen=True)
class Distinct:
    """Row `i` has the same cell as row `rows[ids[i]]`. Some of those may still be equal keys."""

    ids: Array
    rows: Array


def distinct_cells(cells: Any) -> Distinct | None:
    """Return None if the cells are of another kind, or if too many of them differ."""
    parts = _parts_of(cells)
    if not parts:
        return None
    numbers, ids, start = _core.KeyNumbers(), np.empty(len(cells), np.uint32), 0
    for rows, add in parts:
        for block in blocks(rows):
            add(numbers, ids[start:][block], block)
            if len(numbers) * _FEWEST_ROWS_PER_KEY > len(ids):
                return None
        start += rows
    return Distinct(ids, numbers.first_rows())


def _parts_of(cells: Any) -> list[tuple[int, _Add]]:
    if isinstance(cells, pa.ChunkedArray):
        is_fixed = pa.types.is_primitive(cells.type) and cells.type not in (pa.bool_(), pa.null())
        if not is_fixed and cells.type not in (*_TEXTS, *_VIEWS):
            return []
        return [(len(chunk), _adder_of(chunk)) for chunk in cells.chunks if len(chunk)]
    if type(cells) is not np.ndarray or cells.dtype.kind not in "OiufMmSU" or not cells.nbytes:
        return []
    return [(len(cells), partial(_add_numpy, cells))]


def _add_numpy(cells: Array, numbers: _core.KeyNumbers, ids: Array, block: slice) -> None:
    if cells.dtype.kind == "O":
        numbers.add_objects(ids, cells[block])
    else:
        cell_bytes = np.ascontiguousarray(cells[block]).view(np.uint8)
        numbers.add_fixed(ids, None, cell_bytes, cells.itemsize)


def _adder_of(chunk: pa.Array) -> _Add:
    kind = chunk.type
    bitmap, cells, *texts = (
        np.frombuffer(b"" if buffer is None else buffer, np.uint8) for buffer in chunk.buffers()
    )

    def add(numbers: _core.KeyNumbers, ids: Array, block: slice) -> None:
        first, end = chunk.offset + block.start, chunk.offset + block.stop
        valid = (bitmap, first) if chunk.null_count else None
        if kind in _TEXTS:
            width = 4 if kind in _NARROW_TEXTS else 8
            offsets = cells[first * width : (end + 1) * width].view(f"u{width}")
            numbers.add_texts(ids, valid, np.require(offsets, None, "A"), texts[0])
        elif kind in _VIEWS:
            numbers.add_views(ids, valid, cells[first * _VIEW_BYTES : end * _VIEW_BYTES], texts)
        else:
            width = kind.byte_width
            numbers.add_fixed(ids, valid, cells[first * width : end * width], width)

    return add
