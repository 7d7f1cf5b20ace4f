"""JSON Lines: an object on each line, read as text cells like those of a CSV file."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import pyarrow as pa

from headrace._errors import InputError
from headrace._io.tables.cells import BLANKS, Converter, quoted
from headrace._io.tables.columns import ParsedText, TextKeys
from headrace._io.tables.table import Chunk, ColumnRequest, TableFile, UnfitColumn, distinct_names
from headrace._io.tables.text import Text
from headrace._schema.read_options import Settings

_SAMPLE_ROWS = 1000
_CHUNK_ROWS = 1 << 14


class _Float(str):
    """A JSON number with a fraction, as typed. Its point is never a thousands separator."""


_DECODER = json.JSONDecoder(parse_float=_Float, parse_int=str, parse_constant=str, strict=False)


class JsonLinesTable(TableFile):
    """`columns` has the fields of the first rows, and all once a name is not among those."""

    def __init__(self, text: Text, settings: Settings) -> None:
        self._text = text
        self._settings = settings
        self.label = text.label
        self._fields = _fields_of(islice(self._rows(), _SAMPLE_ROWS)) or _fields_of(self._rows())
        self._knows_all_fields = False
        if not self._fields:
            raise InputError(f"{text.label} is empty: it has no object with a field.")
        super().__init__(text.label, self._fields)

    def resolve(self, name: str) -> str:
        if name not in self.columns and not self._knows_all_fields:
            self._knows_all_fields = True
            self._fields = _fields_of(self._rows())
            self.columns = distinct_names(self._fields)
        return super().resolve(name)

    def _converter(self, request: ColumnRequest) -> Converter:
        if request.role == "key":
            return TextKeys()
        return ParsedText(request.role, self._settings)

    def _chunks(self, wanted: Sequence[ColumnRequest]) -> Iterator[Chunk]:
        rows = self._rows()
        # Opening has found a row, so there is a first chunk.
        while part := list(islice(rows, _CHUNK_ROWS)):
            yield Chunk([self._cells(part, each) for each in wanted], [line for line, _ in part])

    def _cells(self, rows: list[tuple[int, dict[str, Any]]], request: ColumnRequest) -> pa.Array:
        field = self._fields[self.columns.index(request.name)]
        cells = [row.get(field) for _, row in rows]
        for index, cell in enumerate(cells):
            if type(cell) is _Float and request.role != "key":
                cells[index] = self._beyond_doubt(cell)
            elif type(cell) is bool:
                cells[index] = str(int(cell)) if request.role == "value" else str(cell).lower()
            elif type(cell) is list:
                raise UnfitColumn(
                    f"{self.label}, line {rows[index][0]}, column {request.name!r} holds a list "
                    "where one value is needed. Choose another column."
                )
        try:
            return pa.array(cells, pa.string())
        except UnicodeEncodeError as error:
            line = rows[cells.index(error.object)][0]
            raise InputError(
                f"{self.label}, line {line}, column {request.name!r} has a \\u escape that is "
                "only half of a character. Correct the cell."
            ) from None

    def _beyond_doubt(self, number: str) -> str:
        if self._settings.decimal == ",":
            return number.replace(".", ",")
        # A fourth decimal keeps 1.234 from being read as grouped digits.
        return number + "0" if number[-4:-3] == "." and number[-3:].isdigit() else number

    def _rows(self) -> Iterator[tuple[int, dict[str, Any]]]:
        for block in self._text.blocks():
            for number, line in enumerate(block.lines(), block.first_line):
                if line := line.strip(BLANKS):
                    yield number, self._parse(line, number)

    def _parse(self, line: str, number: int) -> dict[str, Any]:
        try:
            row, end = _DECODER.raw_decode(line)
            if isinstance(row, dict) and line[end:] in ("", ","):
                return dict(_flattened(row, "")) if line.count("{") > 1 else row
        except (json.JSONDecodeError, RecursionError):
            pass
        raise InputError(
            f"{self.label}, line {number} is not one JSON object: {quoted(line)}. JSON Lines has "
            f"a whole object on each line. If the file is CSV, give "
            f"{self._settings.spell('format')}csv."
        )


def _fields_of(rows: Iterable[tuple[int, dict[str, Any]]]) -> list[str]:
    return list(dict.fromkeys(field for _, row in rows for field in row))


def _flattened(row: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for field, cell in row.items():
        if isinstance(cell, dict):
            yield from _flattened(cell, f"{prefix}{field}.")
        else:
            yield prefix + field, cell
