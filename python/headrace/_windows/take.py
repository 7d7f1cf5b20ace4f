"""Some rows of an Arrow column of any type."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headrace._io.tables.cells import without_views
from headrace._windows.blocks import Array


def take(cells: pa.ChunkedArray, rows: Array) -> pa.ChunkedArray:
    """Arrow's own `take` would first join all the chunks."""
    order = np.argsort(rows, kind="stable")
    ends = np.cumsum([len(chunk) for chunk in cells.chunks], dtype=np.intp)
    groups = np.split(rows[order], np.searchsorted(rows[order], ends))
    parts = [
        _take_from_chunk(chunk, group - (end - len(chunk)))
        for chunk, end, group in zip(cells.chunks, ends, groups, strict=False)
        if len(group)
    ] or [_take_from_chunk(pa.nulls(0, cells.type), rows)]
    return pa.chunked_array(parts).take(np.argsort(order))


def _take_from_chunk(chunk: pa.Array, rows: Array) -> pa.Array:
    chunk = chunk[: rows.max(initial=0) + 1]  # Most keys appear early, so little is converted.
    if pa.types.is_run_end_encoded(chunk.type):
        chunk = pc.run_end_decode(chunk)
    if not pa.types.is_dictionary(chunk.type):
        return without_views(chunk).take(rows)
    indices, entries = chunk.indices.take(rows), without_views(chunk.dictionary)
    if chunk.type.ordered:
        return pa.DictionaryArray.from_arrays(indices.cast(pa.int32()), entries, ordered=True)
    return entries.take(indices)
