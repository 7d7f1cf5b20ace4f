"""Turning Arrow columns into CSV text, a block of rows at a time."""

from collections.abc import Callable, Iterator
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from headrace._io.tables.cells import try_cast
from headrace._io.tables.dates import spell_offset

_ROWS_PER_BLOCK = 1 << 16
_PLAIN_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def csv_blocks(table: pa.Table) -> Iterator[memoryview]:
    """Yield the header line, then the rows."""
    if not table.num_columns:
        return
    yield _join_lines([_format_text(pa.array([name])) for name in table.column_names])
    columns = [_decoded(column) for column in table.columns]
    formatters = [_formatter_for(column) for column in columns]
    for start in range(0, table.num_rows, _ROWS_PER_BLOCK):
        yield _join_lines(
            [
                format_cells(column.slice(start, _ROWS_PER_BLOCK).combine_chunks())
                for format_cells, column in zip(formatters, columns, strict=True)
            ]
        )


def _join_lines(columns: list[pa.Array]) -> memoryview:
    # A lone empty cell is quoted, or its line would pass for a blank one.
    empty = '""' if len(columns) == 1 else ""
    *others, last = (column.fill_null(empty) for column in columns)
    lines = pc.binary_join_element_wise(*others, _concatenate(last, "\n"), ",")
    size = pc.sum(pc.binary_length(lines)).as_py()
    return memoryview(lines.buffers()[2])[:size]


def _decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def _formatter_for(column: pa.ChunkedArray) -> Callable[[pa.Array], pa.Array]:
    if pa.types.is_floating(column.type):
        return _format_floats
    if pa.types.is_timestamp(column.type):
        return partial(_format_timestamps, unit=_coarsest_exact_unit(column))
    if pa.types.is_integer(column.type):
        return lambda cells: cells.cast(pa.string())
    return _format_text


def _format_floats(cells: pa.Array) -> pa.Array:
    text = cells.cast(pa.float64()).cast(pa.string())
    # Without ".0", a column of whole floats would come back as integers.
    whole = pc.ascii_is_decimal(pc.ascii_ltrim(text, "-"))
    return pc.if_else(whole, _concatenate(text, ".0"), text) if whole.true_count else text


def _coarsest_exact_unit(column: pa.ChunkedArray) -> str:
    kinds = (pa.timestamp(unit, column.type.tz) for unit in ("s", "ms", "us"))
    return next((kind.unit for kind in kinds if try_cast(column, kind) is not None), "ns")


def _format_timestamps(cells: pa.Array, unit: str) -> pa.Array:
    cells = cells.cast(pa.timestamp(unit, cells.type.tz))
    local = pc.local_timestamp(cells) if cells.type.tz else cells
    text = pc.replace_substring(local.cast(pa.string()), " ", "T")
    if not cells.type.tz:
        return text
    offsets = pc.subtract(local, cells.cast(local.type)).cast(pa.duration("s"))
    offsets = offsets.cast(pa.int64()).dictionary_encode()
    spelt = pa.array(map(spell_offset, offsets.dictionary.to_pylist()), pa.string())
    return _concatenate(text, spelt.take(offsets.indices))


def _format_text(cells: pa.Array) -> pa.Array:
    if not (pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)):
        spelt = [None if cell is None else str(cell) for cell in cells.to_pylist()]
        cells = pa.array(spelt, pa.string())
    # Keys repeat, so each distinct text is examined once.
    encoded = cells.cast(pa.string()).dictionary_encode()
    text = encoded.dictionary
    formula = pc.and_not(
        pc.match_substring_regex(text, r"^(\s*[=+\-@]|[\t\r])"),
        pc.match_substring_regex(text, _PLAIN_NUMBER),
    )
    text = pc.if_else(formula, _concatenate("'", text), text)
    # Other delimiters are quoted too: a spreadsheet set to split on them could expose a formula.
    needs_quotes = pc.match_substring_regex(text, r'[",;\t\r\n]|^ | $|^$')
    quoted = _concatenate('"', pc.replace_substring(text, '"', '""'), '"')
    return pc.if_else(needs_quotes, quoted, text).take(encoded.indices)


def _concatenate(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")
