"""Opening a table file."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from headrace._errors import InputError
from headrace._tables.options import ReadOptions, Spell, check_options, spell_as_keyword
from headrace._tables.table import ColumnRequest, TableFile


class _CleanTable(TableFile):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._is_text = path.suffix != ".parquet"
        self._table = (pa.csv.read_csv if self._is_text else pa.parquet.read_table)(path)
        super().__init__(str(path), self._table.column_names)

    def read(self, wanted: Sequence[ColumnRequest]) -> Iterator[list[pa.Array]]:
        yield [self._column(self.resolve(each.name), each.role) for each in wanted]

    def locate(self, row: int) -> str:
        return f"line {row + 2}" if self._is_text else f"row {row + 1}"

    def _column(self, name: str, role: str) -> pa.Array:
        column = self._table[name].combine_chunks()
        if role == "key" and self._is_text:
            options = pa.csv.ConvertOptions(
                column_types={name: pa.string()}, null_values=[""], strings_can_be_null=True
            )
            return pa.csv.read_csv(self._path, convert_options=options)[name].combine_chunks()
        if role == "key" or (role == "time" and pa.types.is_timestamp(column.type)):
            return column
        return column.cast(pa.int64() if pa.types.is_integer(column.type) else pa.float64())


def open_table(
    path: str | os.PathLike[str],
    options: ReadOptions = ReadOptions(),  # noqa: B008 (frozen)
    *,
    spell: Spell = spell_as_keyword,
) -> TableFile:
    """Open a CSV or Parquet file."""
    check_options(options, spell)
    try:
        return _CleanTable(Path(path))
    except (OSError, pa.ArrowInvalid) as error:
        raise InputError(f"Cannot read {path}: {error}") from None
