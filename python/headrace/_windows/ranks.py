"""Numbering the cells of one key column in their sorted order, with missing cells last."""

import numbers
from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from headrace import _core
from headrace._errors import InputError
from headrace._io.tables.cells import without_views
from headrace._windows.blocks import Array, blocks, contiguous, interruptibly, mapped
from headrace._windows.distinct import Distinct, distinct_cells
from headrace._windows.plain import arrow_form, plain
from headrace._windows.table import Column
from headrace._windows.take import take


@dataclass(frozen=True)
class Ranks:
    """An unsigned id of up to 32 bits for each row, below `limit`. Some below it may go unused."""

    ids: Array
    limit: int
    known_rows: Array | None = None

    def first_rows(self) -> Array:
        """A row for each id, from which its label keeps whatever type the column has."""
        if self.known_rows is not None:
            return self.known_rows
        rows = np.full(self.limit if len(self.ids) else 0, -1, np.int64)
        for block in blocks(len(self.ids)):
            _core.note_first_rows(rows, contiguous(self.ids[block], np.uint32), block.start)
            if len(rows) <= block.stop - block.start and (rows >= 0).all():
                break
        return rows.clip(0)


def rank(column: Column) -> Ranks:
    cells = column.cells
    if isinstance(cells, pd.Categorical):
        return _rank_codes(cells.codes, len(cells.categories))
    if isinstance(cells, pd.arrays.StringArray):
        cells = np.asarray(cells)
    chunked = arrow_form(cells)
    if (distinct := distinct_cells(cells if chunked is None else chunked)) is None:
        return _rank_every_cell(column)
    few = cells[distinct.rows] if chunked is None else take(chunked, distinct.rows)
    return _spread(_rank_every_cell(Column(column.name, few)), distinct)


def rank_numbers(values: Array) -> Ranks:
    return rank(Column(None, values))


def _spread(few: Ranks, distinct: Distinct) -> Ranks:
    for block in blocks(len(distinct.ids)):
        _core.renumber(distinct.ids[block], few.ids)
    return Ranks(distinct.ids, few.limit, distinct.rows[few.first_rows()])


def _rank_codes(codes: Array, categories: int) -> Ranks:
    ids = contiguous(codes, codes.dtype).view(f"u{codes.itemsize}")
    if len(ids) and codes.min() >= 0:
        return Ranks(ids, categories)
    # The code of a missing cell is -1, which as an unsigned number is the largest.
    return Ranks(
        mapped(lambda block: np.minimum(block, categories), ids.dtype, ids), categories + 1
    )


def _rank_every_cell(column: Column) -> Ranks:
    cells = column.cells
    chunked = arrow_form(cells)
    if chunked is not None and not pa.types.is_floating(chunked.type):
        try:
            return _rank_arrow(column, chunked)
        except (pa.ArrowNotImplementedError, pa.ArrowTypeError):
            return _rank_objects(column)
    has_objects = chunked is None and cells.dtype.kind == "O"
    if has_objects or (read := plain(column)) is None:
        return _rank_objects(column)
    return _rank_plain(read.values, read.missing)


def _rank_plain(values: Array, missing: Array | None) -> Ranks:
    if values.dtype.kind in "fMm":
        missing = mapped(np.isnan, bool, values)
    if values.dtype.kind == "f":
        values = mapped(lambda block: block + 0.0, np.float64, values)  # -0.0 becomes 0.0.
    values = contiguous(values, values.dtype.newbyteorder("="))
    if values.dtype.kind in "Mm":
        values = values.view(np.int64)
    return _rank_by_hashing(pa.chunked_array([pa.array(values, mask=missing)]))


def _rank_arrow(column: Column, cells: pa.ChunkedArray) -> Ranks:
    if not pa.types.is_dictionary(cells.type):
        return _rank_by_hashing(cells)
    if not len(cells):
        return Ranks(np.empty(0, np.uint32), 1)
    if cells.type.ordered:
        cells = cells.unify_dictionaries()
        entries = len(cells.chunk(0).dictionary)
        ranks = np.arange(entries + 1, dtype=np.uint32)
        return Ranks(_looked_up(cells.chunks, [ranks] * cells.num_chunks), entries + 1)
    dictionaries: list[pa.Array] = []
    starts, entries = [], 0
    for chunk in cells.chunks:
        if not dictionaries or not chunk.dictionary.equals(dictionaries[-1]):
            dictionaries.append(chunk.dictionary)
            entries += len(chunk.dictionary)
        starts.append(entries - len(chunk.dictionary))
    with_null = pa.chunked_array([*dictionaries, pa.nulls(1, cells.type.value_type)])
    ranked = rank(Column(column.name, with_null))
    return Ranks(_looked_up(cells.chunks, [ranked.ids[start:] for start in starts]), ranked.limit)


def _rank_by_hashing(cells: pa.ChunkedArray) -> Ranks:
    if not len(cells) or cells.null_count == len(cells):
        return Ranks(np.zeros(len(cells), np.uint32), 1)
    encoded = interruptibly(len(cells), cells.dictionary_encode)
    distinct = without_views(encoded.chunks[-1].dictionary)
    order = interruptibly(len(distinct), lambda: pc.sort_indices(distinct)).to_numpy()
    ranks = np.full(len(order) + 1, len(order), np.uint32)
    for block in blocks(len(order)):
        ranks[order[block]] = np.arange(block.start, block.stop)
    return Ranks(_looked_up(encoded.chunks, [ranks] * encoded.num_chunks), len(ranks))


def _looked_up(chunks: list[pa.DictionaryArray], tables: list[Array]) -> Array:
    """Translate each chunk's indices by its table, whose last item stands for a missing cell."""
    ids = np.empty(sum(map(len, chunks)), np.uint32)
    start = 0
    for chunk, table in zip(chunks, tables, strict=True):
        for block in blocks(len(chunk)):
            indices = chunk.indices[block]
            if indices.null_count:
                indices = indices.cast(pa.int64()).fill_null(-1)
            ids[start:][block] = table.take(indices.to_numpy().astype(np.intp))
        start += len(chunk)
    return ids


def _rank_objects(column: Column) -> Ranks:
    seen = defaultdict[Any, int](count().__next__)

    def number(cells: Any) -> Array:
        items = cells.to_pylist() if isinstance(cells, pa.ChunkedArray) else cells.tolist()
        return np.fromiter(map(seen.__getitem__, items), np.uint32, len(items))

    try:
        ids = mapped(number, np.uint32, column.cells)
    except TypeError as error:
        raise InputError(
            f"The {column} cannot be a key, since its cells are not single values ({error}). "
            "Convert them to text or tuples."
        ) from None
    distinct = np.fromiter(seen, object, len(seen))
    present = np.flatnonzero(~mapped(pd.isna, bool, distinct))
    order = present[_sorted_order(distinct[present].tolist())]
    ranks = np.full(len(distinct), len(order), np.uint32)
    ranks[order] = np.arange(len(order))
    return Ranks(mapped(ranks.take, np.uint32, ids), len(order) + 1)


def _sorted_order(keys: list[Any]) -> Array:
    if set(map(type, keys)) == {str} and all(map(str.isascii, keys)):
        texts = pa.array(keys, pa.large_string())
        return np.asarray(interruptibly(len(keys), lambda: pc.sort_indices(texts)))
    positions = range(len(keys))
    try:
        return np.array(sorted(positions, key=keys.__getitem__), np.intp)
    except TypeError:
        return np.array(sorted(positions, key=lambda at: _across_types(keys[at])), np.intp)


def _across_types(key: object) -> tuple[str, Any]:
    """Numbers by value, and then each other type by its text."""
    return ("", key) if isinstance(key, numbers.Real) else (type(key).__name__, str(key))
