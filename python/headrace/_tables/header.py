"""Finding the column names and the first row of data among the first rows of a file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile, pairwise

from headrace._errors import InputError
from headrace._tables.cells import MISSING
from headrace._tables.chunked import quoted
from headrace._tables.dates import looks_like_date
from headrace._tables.delimiter import usual_width
from headrace._tables.numbers import is_number
from headrace._tables.options import Settings
from headrace._tables.records import Record

_MOST_NOTES = 40
_ROWS_THAT_SHOW_TYPES = 100
_UNIT_OR_RULE = re.compile(r"\[.*\]|\(.*\)|[-=]*")


@dataclass(frozen=True)
class Header:
    """The row of names, if there is one, and the line from which on rows are data."""

    names: Record | None
    data_line: int


def find_header(records: Sequence[Record], label: str, settings: Settings) -> Header:
    if settings.header is None:
        return _Detector(records, label, settings).find()
    if not settings.header:
        return Header(None, records[0].line)
    line = settings.header.start
    for record in records:
        if record.line == line:
            return Header(record, max(settings.header.stop, record.last_line + 1))
    raise InputError(
        f"{label} has no column names on line {line}. Check {settings.spell('header')}{line}: "
        "lines count from 1, blank ones included."
    )


def is_datum(cell: str) -> bool:
    return is_number(cell) or looks_like_date(cell)


class _Detector:
    """Names are text above columns of numbers or dates. Narrower rows above them are titles."""

    def __init__(self, records: Sequence[Record], label: str, settings: Settings) -> None:
        self._records = records
        self._label = label
        self._option = settings.spell("header")
        lower_half = records[len(records) // 2 :]
        # In a short file, even the lower half may start with the names.
        body = list(dropwhile(lambda row: not any(map(is_datum, row.cells)), lower_half))
        body = body or list(lower_half)
        self._width = usual_width(body)
        self._body = [row for row in body if len(row.cells) == self._width][:_ROWS_THAT_SHOW_TYPES]
        self._length = max(row.length for row in self._body)
        shares = {column: self._share_of_data(column) for column in range(self._width)}
        self._typed = [column for column, share in shares.items() if share >= 0.5]
        self._purely_typed = [column for column, share in shares.items() if share == 1]

    def find(self) -> Header:
        if not self._typed:
            return self._find_among_text()
        start = self._first_data_row()
        above, first = self._records[:start], self._records[start]
        candidates = [row for row in above if self._is_wide(row) and self._has_names(row)]
        if not candidates:
            return self._find_without_plain_names(above, first)
        # Blank lines set notes apart from the table.
        names = max(candidates, key=lambda row: (_name_count(row), self._paragraph(row)))
        data_line = names.last_line + 1
        for row in above[above.index(names) + 1 :]:
            if self._is_units_or_rule(row):
                data_line = row.last_line + 1
            elif texts := self._texts(row, self._purely_typed):
                raise self._second_header(names, row, texts[0])
            else:
                break
        return Header(names, data_line)

    def _share_of_data(self, column: int) -> float:
        cells = [row.cells[column] for row in self._body if row.cells[column] not in MISSING]
        return sum(map(is_datum, cells)) / len(cells) if cells else 0

    def _texts(self, row: Record, columns: Sequence[int]) -> list[int]:
        """Return those of the columns in which the row has neither a datum nor a missing cell."""
        cells = {column: row.cells[column] for column in columns if column < len(row.cells)}
        return [at for at, cell in cells.items() if cell not in MISSING and not is_datum(cell)]

    def _has_names(self, row: Record) -> bool:
        return bool(self._texts(row, self._typed))

    def _has_data(self, row: Record) -> bool:
        return any(is_datum(row.cells[each]) for each in self._typed if each < len(row.cells))

    def _is_like_body(self, row: Record) -> bool:
        """Whether the row has numbers where the body has numbers, and dates where it has dates."""
        pairs = (
            (row.cells[column], other.cells[column])
            for other in self._body[:10]
            for column in self._purely_typed
            if column < len(row.cells)
        )
        return self._has_data(row) and all(
            is_datum(cell) and is_number(cell) == is_number(usual)
            for cell, usual in pairs
            if cell not in MISSING and usual not in MISSING
        )

    def _is_wide(self, row: Record) -> bool:
        return 2 * row.length > self._length

    def _paragraph(self, row: Record) -> int:
        pairs = pairwise(self._records[: self._records.index(row) + 1])
        return sum(lower.line > upper.last_line + 1 for upper, lower in pairs)

    def _first_data_row(self) -> int:
        """Return the index of the first row that is data, and not a note such as `Rows,120`."""
        with_data = [
            index for index, row in enumerate(self._records[:_MOST_NOTES]) if self._has_data(row)
        ]
        for previous, index in reversed(list(pairwise(with_data))):
            if any(map(self._follows_notes, range(previous + 1, index))):
                return index
        return next(index for index, row in enumerate(self._records) if self._has_data(row))

    def _follows_notes(self, index: int) -> bool:
        """Tell a row of names below notes from a row of bad cells below data."""
        row, above = self._records[index], self._records[:index]
        if row.length < self._length or not self._texts(row, self._purely_typed):
            return False
        full = [each for each in above if each.length >= self._length and not _is_remark(each)]
        is_set_apart = row.line > above[-1].last_line + 1
        return not full or (is_set_apart and 2 * sum(map(self._is_like_body, full)) <= len(above))

    def _is_units_or_rule(self, row: Record) -> bool:
        if len(row.cells) == 1 and row.cells[0] in MISSING:
            return False
        return not self._has_data(row) and all(map(_UNIT_OR_RULE.fullmatch, row.cells))

    def _find_among_text(self) -> Header:
        names = next(row for row in self._records if self._is_wide(row) or not self._length)
        below = [row for row in self._body if row.line > names.line]
        recurs = (
            any(row.cells[column] == cell for row in below)
            for column, cell in enumerate(names.cells[: self._width])
        )
        return Header(None, names.line) if all(recurs) else Header(names, names.last_line + 1)

    def _find_without_plain_names(self, above: Sequence[Record], first: Record) -> Header:
        """Decide whether the first row with numbers is data, or names such as `id,2023,2024`."""
        if self._texts(first, self._purely_typed) or self._counts_columns(first):
            raise InputError(
                f"{self._label}, line {first.line} could hold column names or data: "
                f"{quoted(', '.join(first.cells))}. Give {self._option}{first.line} if they "
                f"are names, or {self._option}none."
            )
        data_line = first.line
        for row in reversed(above):
            if len(row.cells) != self._width or row.last_line + 1 < data_line:
                break
            data_line = row.line
        return Header(None, data_line)

    def _counts_columns(self, row: Record) -> bool:
        """Recognise 0,1,2 or 2023,2024 above numbers that do not run like that."""
        runs = (self._is_run(other) for other in self._body if other is not row)
        return self._is_run(row) and len(self._records) > 1 and not any(runs)

    def _is_run(self, row: Record) -> bool:
        cells = [row.cells[each] for each in self._typed if each < len(row.cells)]
        cells = [cell for cell in cells if cell]
        if len(cells) < 2 or not all(cell.isdecimal() and len(cell) <= 4 for cell in cells):
            return False
        start = int(cells[0])
        counts_up = [int(cell) for cell in cells] == list(range(start, start + len(cells)))
        return counts_up and (start == 0 or 1900 <= start <= 2100)

    def _second_header(self, names: Record, row: Record, column: int) -> InputError:
        name = names.cells[column] if column < len(names.cells) else str(column + 1)
        return InputError(
            f"{self._label}, line {row.line}, column {name!r}: {quoted(row.cells[column])} is not "
            f"a number or a date, as the cells below it are. If this line holds units, give "
            f"{self._option}{names.line}-{row.last_line}; if the column names, "
            f"{self._option}{row.line}; if data, {self._option}{names.line}."
        )


def _is_remark(row: Record) -> bool:
    return row.cells[0].startswith("# ") or row.cells[0].endswith(":")


def _name_count(row: Record) -> tuple[int, bool]:
    return len(set(row.cells) - {""}), not _is_remark(row)
