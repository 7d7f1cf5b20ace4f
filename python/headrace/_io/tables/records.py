"""Splitting delimited text into rows and cells, with Arrow's parser."""

from collections.abc import Iterator, Sequence
from statistics import multimode
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from headrace._io.tables.cells import BLANKS
from headrace._io.tables.dates import looks_like_date
from headrace._io.tables.numbers import is_number
from headrace._io.tables.text import Block


class Record(NamedTuple):
    """A row that is not blank, with its cells trimmed."""

    line: int
    last_line: int
    cells: list[str]

    @property
    def length(self) -> int:
        """The number of cells up to the last one that is filled."""
        return max((number for number, cell in enumerate(self.cells, 1) if cell), default=0)

    @property
    def is_comment(self) -> bool:
        return self.cells[0].startswith("# ")

    @property
    def has_data(self) -> bool:
        return any(map(is_datum, self.cells)) and not self.is_comment


def whole_rows(block: Block, delimiter: str) -> tuple[Block, Block]:
    """Cut before the first row with a quote that is not properly closed, and tidy the rest.

    Arrow would let such a quote swallow the rows below, and takes none after a space.
    """
    mark = rf"\x{ord(delimiter):02x}"
    cell = rf' *("(?:[^"]|"")*"|[^" \n{mark}][^\n{mark}]*|) *'
    stop = block.first_line + block.line_count
    if b'"' in block.data:
        stop -= _replaced(block.data, rf"^(?:(?:{cell}{mark})*{cell}\n)*", "").count(b"\n")
    whole = block.between(1, stop)
    if delimiter == " " or b' "' in whole.data:
        whole = whole._replace(data=_replaced(whole.data, rf"{cell}(\n|{mark})", r"\1\2"))
    return whole, block.between(stop)


def split_columns(block: Block, delimiter: str, width: int) -> list[pa.Array] | None:
    """The fast way. Return None unless each line is one row of this width, or empty."""
    columns, _ = _parsed(block.data, delimiter, width)
    return columns if len(columns[0]) == block.line_count else None


def split_records(block: Block, delimiter: str, width: int = 1) -> Iterator[Record]:
    """Split rows of any width and height. It is fastest if most have `width` cells."""
    columns, others = _parsed(block.data, delimiter, width)
    widths = {row.number: row.actual_columns for row in others}
    tables = {width: columns}
    for count in set(widths.values()):
        data = "".join(f"{row.text}\n" for row in others if row.actual_columns == count)
        tables[count], _ = _parsed(data.encode(), delimiter, count)
    rows = {n: zip(*map(pa.Array.to_pylist, table), strict=True) for n, table in tables.items()}
    line, lines = block.first_line, block.lines()
    for number in range(2, len(columns[0]) + len(others) + 2):
        raw = next(rows[widths.get(number, width)])
        last_line, cells = line + "".join(raw).count("\n"), [cell.strip(BLANKS) for cell in raw]
        # A table of one column writes a missing cell as "".
        if any(cells) or lines[line - block.first_line] == '""':
            yield Record(line, last_line, cells)
        line = last_line + 1


def sample_records(top: Block, delimiter: str) -> list[Record]:
    """Split the rows up to any broken quote, which reading reports when it gets there."""
    records = list(split_records(whole_rows(top, delimiter)[0], delimiter))
    for row in records:
        if delimiter == " " and row.cells[0] == "#":  # The mark of a comment is no cell.
            row.cells[:2] = [" ".join(row.cells[:2])]
    return records


def is_datum(cell: str) -> bool:
    return is_number(cell) or looks_like_date(cell)


def usual_width(records: Sequence[Record]) -> int:
    """Return the most common number of cells, or the larger of two equally common ones."""
    return max(multimode(len(record.cells) for record in records), default=0)


def _replaced(data: bytes, pattern: str, replacement: str) -> bytes:
    return bytes(pc.replace_substring_regex(pa.scalar(data), pattern, replacement).as_py())


def _parsed(data: bytes, delimiter: str, width: int) -> tuple[list[pa.Array], list[Any]]:
    """Return the columns of the rows that have this width, and Arrow's account of the others."""
    names, others = list(map(str, range(width))), []

    def set_aside(row: Any) -> str:
        others.append(row)
        return "skip"

    table = pa.csv.read_csv(
        # Below a blank line, since Arrow refuses an empty file and drops a leading U+FEFF.
        pa.BufferReader(b"\n" + data),
        pa.csv.ReadOptions(column_names=names, block_size=len(data) + 2, use_threads=False),
        pa.csv.ParseOptions(
            delimiter=delimiter, ignore_empty_lines=False, invalid_row_handler=set_aside
        ),
        pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    return [column.combine_chunks()[1:] for column in table.columns], others
