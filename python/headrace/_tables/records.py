"""Splitting delimited text into rows with Python's parser, which is slow but takes any shape."""

import csv
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from headrace._tables.cells import BLANKS
from headrace._tables.text import LONGEST_ROW_BYTES


class Record(NamedTuple):
    """A row that is not blank, with its cells trimmed."""

    line: int
    last_line: int
    cells: list[str]

    @property
    def length(self) -> int:
        """The number of cells up to the last one that is filled."""
        return max((number for number, cell in enumerate(self.cells, 1) if cell), default=0)


class BrokenQuote(Exception):
    """A quote opens on `line` and is not closed, or is closed by one that opens another cell."""

    def __init__(self, line: int, *, still_open: bool) -> None:
        super().__init__(line)
        self.line = line
        self.still_open = still_open


def split_records(lines: Sequence[str], first_line: int, delimiter: str) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_ROW_BYTES))
    # Only an open quote carries a row on into the extra line.
    ended = [line + "\n" for line in (*lines, "")]
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True)
    start = 0
    for cells in reader:
        stop = reader.line_num
        if stop - start > 1:
            still_open = stop > len(lines)
            if still_open or not _is_well_quoted(ended[start:stop], delimiter):
                raise BrokenQuote(first_line + start, still_open=still_open)
        cells = [cell.strip(BLANKS) for cell in cells]
        # A table of one column writes a missing cell as "".
        if any(cells) or ended[start] == '""\n':
            yield Record(first_line + start, first_line + stop - 1, cells)
        start = stop


def _is_well_quoted(lines: Sequence[str], delimiter: str) -> bool:
    try:
        next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True
