"""A file as a Table."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from headrace._io.tables.cells import without_missing
from headrace._io.tables.numbers import is_number
from headrace._io.tables.table import ColumnRequest, Role, TableFile, UnfitColumn
from headrace._windows.plain import holds_numbers
from headrace._windows.table import Column, Table

_CELLS_LOOKED_AT = 100


class FileTable(Table):
    def __init__(self, file: TableFile) -> None:
        super().__init__(file.columns)
        self._file = file
        self.notes = [f"{file.label} {note}" for note in file.notes]

    def find(self, name: Any) -> int:
        return self._file.columns.index(self._file.resolve(str(name)))

    def locate(self, row: int) -> str:
        return f"{self._file.locate(row)} of {self._file.label}"

    def read(self, wanted: Sequence[tuple[int, Role]]) -> list[Column]:
        requests = [ColumnRequest(self._file.columns[position], role) for position, role in wanted]
        chunks = [[_compact(cells) for cells in chunk] for chunk in self._file.read(requests)]
        return [
            Column(
                name, pa.chunked_array(parts), role == "time" and self._file.offsets_differ(name)
            )
            for (name, role), parts in zip(requests, zip(*chunks, strict=True), strict=True)
        ]

    def holds_numbers(self, position: int) -> bool:
        """Go by the first cells, so that a bad cell is an error and not a reason to look away."""
        name = self._file.columns[position]
        try:
            [cells] = next(self._file.read([ColumnRequest(name, "key")]))
        except UnfitColumn:
            return False
        if not pa.types.is_string(cells.type):
            return holds_numbers(Column(name, pa.chunked_array([cells])))
        first = without_missing(cells).drop_null()[:_CELLS_LOOKED_AT]
        return any(map(is_number, first.to_pylist()))


def _compact(cells: pa.Array) -> pa.Array:
    is_text = pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)
    return cells.dictionary_encode() if is_text else cells
