"""Reducing a long key column to one row for each distinct cell, by hashing its bytes in place."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from headrace import _core
from headrace._windows.blocks import Array, blocks

# With fewer rows to a key than this, the reduced column would not be much shorter.
_FEWEST_ROWS_PER_KEY = 8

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
        return list(_arrow_parts(cells))
    if type(cells) is not np.ndarray or cells.dtype.kind not in "OiufMmSU" or not cells.nbytes:
        return []
    return [(len(cells), partial(_add_numpy, cells))]


def _add_numpy(cells: Array, numbers: _core.KeyNumbers, ids: Array, block: slice) -> None:
    if cells.dtype.kind == "O":
        numbers.add_objects(ids, cells[block])
    else:
        cell_bytes = np.ascontiguousarray(cells[block]).view(np.uint8)
        numbers.add_fixed(ids, None, cell_bytes, cells.itemsize)


def _arrow_parts(cells: pa.ChunkedArray) -> Iterator[tuple[int, _Add]]:
    kind = cells.type
    if kind in (pa.string(), pa.binary()):
        add = partial(_add_texts, np.dtype(np.uint32))
    elif kind in (pa.large_string(), pa.large_binary()):
        add = partial(_add_texts, np.dtype(np.uint64))
    elif kind in (pa.string_view(), pa.binary_view()):
        add = partial(_add_views)
    elif pa.types.is_primitive(kind) and kind not in (pa.bool_(), pa.null()):
        add = partial(_add_fixed, kind.byte_width)
    else:
        return
    for chunk in filter(len, cells.chunks):
        yield len(chunk), partial(add, _Buffers(chunk))


class _Buffers:
    def __init__(self, chunk: pa.Array) -> None:
        self._offset, self._has_nulls = chunk.offset, chunk.null_count > 0
        self._bitmap, self._cells, *self.texts = (
            np.frombuffer(b"" if buffer is None else buffer, np.uint8) for buffer in chunk.buffers()
        )

    def valid(self, block: slice) -> tuple[Array, int] | None:
        return (self._bitmap, self._offset + block.start) if self._has_nulls else None

    def cells(self, block: slice, width: int, more: int = 0) -> Array:
        first, end = self._offset + block.start, self._offset + block.stop + more
        return self._cells[first * width : end * width]


def _add_fixed(
    width: int, chunk: _Buffers, numbers: _core.KeyNumbers, ids: Array, block: slice
) -> None:
    numbers.add_fixed(ids, chunk.valid(block), chunk.cells(block, width), width)


def _add_texts(
    offset: np.dtype[Any], chunk: _Buffers, numbers: _core.KeyNumbers, ids: Array, block: slice
) -> None:
    offsets = np.require(chunk.cells(block, offset.itemsize, more=1).view(offset), None, "A")
    numbers.add_texts(ids, chunk.valid(block), offsets, chunk.texts[0])


def _add_views(chunk: _Buffers, numbers: _core.KeyNumbers, ids: Array, block: slice) -> None:
    numbers.add_views(ids, chunk.valid(block), chunk.cells(block, 16), chunk.texts)
