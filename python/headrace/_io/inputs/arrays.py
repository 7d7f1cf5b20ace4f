"""Turning a table's columns into the flat arrays that the engine reads, a chunk at a time."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import feather

from headrace import _core
from headrace._errors import InputError
from headrace._io.inputs.part import Part
from headrace._io.inputs.source import Source
from headrace._io.inputs.times import TimeColumn
from headrace._io.tables.cells import decoded, without_views
from headrace._io.tables.reader import open_table
from headrace._io.tables.source import Source as Content
from headrace._io.tables.table import ColumnRequest, TableFile
from headrace._io.tables.text import Text
from headrace._schema.read_options import check_options

_ROWS_PER_BLOCK = 2**20
_NOTHING = pa.scalar("", pa.large_string())
_GAP = (
    "has no finite value, and this workload needs one in every row. Fill it in, or remove the row."
)
_ROUNDED = (
    "has an integer that a trial would round, since it computes in 64-bit floats. Subtract a "
    "common offset from the column, or use `headrace windows`, which keeps integers exact."
)


def write_columns(source: Source, folder: Path) -> dict[str, Any]:
    """Write a cache entry's files into `folder`, and return what its index says of them."""
    table = open_table(source.path, source.options, spell=_as_key)
    chunks = table.read(_requests(source, table))
    first = next((chunk for chunk in chunks if len(chunk[0])), None)
    if first is None:
        raise _no_rows(source)
    times = None
    if source.time is not None:
        times = TimeColumn(table, source, first[-1].type)
    part = Part(source, times)

    rows_read = rows = 0
    keys = _KeyEncoder(folder / "keys", [table.resolve(name) for name in source.key])
    for chunk in itertools.chain([first], chunks):
        values, others = _as_rows(chunk, len(source.values)), chunk[len(source.values) :]
        if times:
            places = times.nanoseconds(others.pop(), rows_read)
        else:
            places = np.arange(rows_read, rows_read + len(values))
        inside = part.holds(places)
        for name, cells, floats in zip(source.values, chunk, values.T, strict=False):
            column = f"column {table.resolve(name)!r}"
            table.refuse_rows(_rounded(cells, floats) & inside, f"{column} {_ROUNDED}", rows_read)
            if not source.may_lack_values:
                table.refuse_rows(~np.isfinite(floats) & inside, f"{column} {_GAP}", rows_read)
        rows_read += len(values)
        rows += int(inside.sum())
        _append(folder / "values", values[inside].ravel())
        if times:
            _append(folder / "nanoseconds", places[inside])
        others = [without_views(decoded(column)).filter(inside) for column in others]
        for number in range(len(source.texts)):
            _append_texts(folder, number, others.pop(0))
        if others:
            keys.append(others)
    if rows == 0:
        raise InputError(
            f"{part.text} selects none of the {rows_read:,} rows of {source.path}. Widen the part."
        )

    index: dict[str, Any] = {"rows": rows, "distinct_keys": 1, "times": None, "notes": table.notes}
    if source.key:
        labels = keys.finish()
        feather.write_feather(labels, folder / "labels")
        index["distinct_keys"] = len(labels)
    if times:
        index["times"] = survey_times(folder / "nanoseconds") | {
            "zone": times.zone,
            "offsets_differ": times.offsets_differ,
        }
    return index


def write_lines(source: Source, folder: Path) -> dict[str, Any]:
    """As `write_columns`, for a file of text."""
    rows = 0
    for block in Text(Content(source.path), check_options(source.options, _as_key)).blocks():
        _append_texts(folder, 0, pa.array(block.lines()))
        rows += block.line_count
    if rows == 0:
        raise _no_rows(source)
    return {"rows": rows, "distinct_keys": 1, "times": None}


def _as_key(option: str) -> str:
    return f"input.{option}="


def _no_rows(source: Source) -> InputError:
    return InputError(
        f"{source.path} has no rows, so there is nothing to measure. Give another file."
    )


def write_ticks(nanoseconds: Path, earliest_ns: int, tick_ns: int, path: Path) -> None:
    with path.open("wb") as file:
        for block in _since(earliest_ns, nanoseconds):
            file.write((block // np.uint64(tick_ns)).data)


def _requests(source: Source, table: TableFile) -> list[ColumnRequest]:
    if not source.values and (
        source.needs_values or not (source.texts or source.key or source.time)
    ):
        raise InputError(
            f"input.path={source.path} needs input.values, to say where its values are. Its "
            f"columns are: {', '.join(table.columns)}."
        )
    for key, given in (("input.values", source.values), ("input.key", source.key)):
        names = [table.resolve(name) for name in given]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise InputError(f"{key} names the column {repeated[0]!r} twice. Name it once.")
    return [
        *(ColumnRequest(name, "value") for name in source.values),
        *(ColumnRequest(name, "key") for name in (*source.texts, *source.key)),
        *([] if source.time is None else [ColumnRequest(source.time, "time")]),
    ]


def _as_rows(columns: Sequence[pa.Array], count: int) -> NDArray[np.float64]:
    rows = np.empty((len(columns[0]), count))
    for floats, column in zip(rows.T, columns, strict=False):
        floats[:] = pc.cast(column, pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return rows


def _rounded(cells: pa.Array, floats: NDArray[np.float64]) -> NDArray[np.bool_]:
    rounded = np.zeros(len(floats), bool)
    if pa.types.is_integer(cells.type) and (large := np.abs(floats) >= 2**53).any():
        # Unsigned, since the largest integers round to 2^63.
        sizes = np.abs(cells.filter(large).to_numpy()).view(np.uint64)
        rounded[large] = np.abs(floats[large]).astype(np.uint64) != sizes
    return rounded


def _append(path: Path, array: NDArray[Any]) -> None:
    with path.open("ab") as file:
        file.write(array.data)


def _append_texts(folder: Path, number: int, cells: pa.Array) -> None:
    texts = cells.cast(pa.large_string(), safe=False).fill_null("")
    joined = pc.binary_join(pa.LargeListArray.from_arrays([0, len(texts)], texts), _NOTHING)
    _append(folder / f"text{number}", np.frombuffer(joined[0].as_buffer(), np.uint8))
    _append(folder / f"text{number}_sizes", pc.binary_length(texts).to_numpy())


def survey_times(path: Path) -> dict[str, Any]:
    earliest, latest, worst_lateness = _core.time_spread(np.memmap(path, np.int64, "r"))
    grain = np.gcd.reduce([np.gcd.reduce(block) for block in _since(earliest, path)])
    return {
        "earliest_ns": earliest,
        "span_ns": latest - earliest,
        "grain_ns": int(grain),
        "worst_lateness_ns": worst_lateness,
    }


def _since(earliest_ns: int, path: Path) -> Iterator[NDArray[np.uint64]]:
    """Unsigned, since two times can be further apart than an int64 holds."""
    times = np.memmap(path, np.uint64, "r")
    for first in range(0, len(times), _ROWS_PER_BLOCK):
        yield times[first : first + _ROWS_PER_BLOCK] - np.uint64(earliest_ns % 2**64)


def _number_rows(columns: Sequence[pa.Array]) -> tuple[NDArray[np.uint32], list[pa.Array]]:
    """Number distinct rows in order of appearance; return each row's number, and those rows."""
    ids = None
    for column in columns:
        encoded = pc.dictionary_encode(column, null_encoding="encode")
        if ids is not None:
            pairs = ids.astype(np.int64) * len(encoded.dictionary) + encoded.indices.to_numpy()
            encoded = pc.dictionary_encode(pairs)
        ids = encoded.indices.to_numpy()
    assert ids is not None
    firsts = np.searchsorted(np.maximum.accumulate(ids), np.arange(ids.max(initial=-1) + 1))
    return ids.astype(np.uint32), [column.take(firsts) for column in columns]


class _KeyEncoder:
    """Numbers keys within each chunk, then renumbers the file once all are known."""

    def __init__(self, path: Path, names: Sequence[str]) -> None:
        self._path = path
        self._names = names
        self._chunks: list[tuple[int, list[pa.Array]]] = []

    def append(self, columns: Sequence[pa.Array]) -> None:
        ids, labels = _number_rows(columns)
        _append(self._path, ids)
        self._chunks.append((len(ids), labels))

    def finish(self) -> pa.Table:
        """Return each id's label, in a column for each of the key's. Null is a label too."""
        by_column = zip(*(labels for _, labels in self._chunks), strict=True)
        global_ids, merged = _number_rows([pa.concat_arrays(parts) for parts in by_column])
        with self._path.open("r+b") as file:
            for rows, labels in self._chunks:
                start = file.tell()
                local_ids = np.frombuffer(file.read(rows * global_ids.itemsize), np.uint32)
                file.seek(start)
                file.write(global_ids[local_ids].data)
                global_ids = global_ids[len(labels[0]) :]
        return pa.table(merged, names=self._names)
