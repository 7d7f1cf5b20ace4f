"""Finding the column names and the first row of data among the first rows of a file."""

import re
from collections.abc import Sequence
from functools import reduce
from itertools import dropwhile, zip_longest

from headrace._errors import InputError
from headrace._io.tables.cells import MISSING, quoted
from headrace._io.tables.dates import looks_like_date
from headrace._io.tables.numbers import is_number
from headrace._io.tables.records import Record, is_datum, usual_width
from headrace._schema.read_options import Settings

Header = tuple[Record | None, int]
"""The row of names, if there is one, and the line from which on rows are data."""

_UNIT_OR_RULE = re.compile(r"\[.*\]|\(.*\)|[-=]*")
# Cells such as 12 kg, $5, EUR 5 and #DIV/0!
_SPOILT_NUMBER = re.compile(r"\W*\d.*|[A-Z]{3} [-\d.,]+|#[A-Z/0]+[!?]")


def find_header(records: Sequence[Record], label: str, settings: Settings) -> Header:
    """`records` start at the line that the option names, if it names one."""
    option = settings.spell("header")
    if settings.header is None:
        return _Detector(records, label, option).find()
    if not settings.header:
        return None, records[0].line
    if not records or records[0].line != settings.header.start:
        raise InputError(
            f"{label} has no column names on line {settings.header.start}. Check "
            f"{option}{settings.header.start}: lines count from 1, blank ones included."
        )
    return records[0], max(settings.header.stop, records[0].last_line + 1)


class _Detector:
    """The table starts at the first row that may be data. Its names are the text above that."""

    def __init__(self, records: Sequence[Record], label: str, option: str) -> None:
        self._records, self._label, self._option = records, label, option
        self._data = [row for row in records if row.has_data]
        rows = self._data or records
        self._body = rows[len(rows) // 2 :]
        self._width = usual_width(self._body)
        self._length = max(row.length for row in self._body)
        self._typed = self._columns_of_data(self._body, 0.5) if self._data else []

    def find(self) -> Header:
        if not self._typed:
            names = next(
                (row for row in self._records if 2 * row.length > self._length), self._body[0]
            )
            if any(map(_SPOILT_NUMBER.fullmatch, _texts(names, range(self._width)))):
                raise self._doubt(names, "none")
            return (None, names.line) if self._recurs(names) else (names, names.last_line + 1)
        below_notes = dropwhile(self._may_be_note, self._records)
        first = next((row for row in below_notes if row.has_data), self._data[0])
        above = [row for row in self._records if row.line < first.line and not row.has_data]
        named = [row for row in above if self._may_name(row, first)]
        if not named:
            return None, self._first_line_without_names(above)
        names = reduce(lambda upper, row: row if self._outranks(row, upper) else upper, named)
        texts = _texts(names, self._typed)
        if all(map(_SPOILT_NUMBER.fullmatch, texts)) or (len(texts) == 1 and self._recurs(names)):
            raise self._doubt(names, "none")
        last = names
        for row in above[above.index(names) + 1 :]:
            if self._width > 1 and all(map(_UNIT_OR_RULE.fullmatch, row.cells)):
                last = row
            elif _texts(row, self._typed):
                units = f"{self._option}{names.line}-{row.last_line} if units"
                raise self._doubt(row, f"{names.line} if they are data, or {units}")
            else:
                break
        return names, last.last_line + 1

    def _columns_of_data(self, rows: Sequence[Record], share: float) -> list[int]:
        """Return the columns in which this share of the filled cells are numbers or dates."""
        columns = zip_longest(*(row.cells for row in rows[:100]), fillvalue="")
        votes = ([is_datum(cell) for cell in each if cell not in MISSING] for each in columns)
        return [at for at, each in enumerate(votes) if each and sum(each) >= share * len(each)]

    def _may_be_note(self, row: Record) -> bool:
        """Recognise a title, a comment, or a label and a value that is no row of this table."""
        if row.is_comment or _is_labelled(row):
            return True
        if not row.has_data or is_datum(row.cells[0]):
            return row.length < 2 and not row.has_data
        is_narrow = len(row.cells) < self._width
        # Rows that all start with a number or a date cannot start with a label.
        if 0 in self._columns_of_data(self._body, 0.5 if is_narrow else 1):
            return row.length == 2
        has_dates = any(looks_like_date(cell) for each in self._body for cell in each.cells[1:2])
        return row.length == 2 and not is_number(row.cells[1]) and (is_narrow or not has_dates)

    def _may_name(self, row: Record, first: Record) -> bool:
        is_wide = row.length == self._length if row.is_comment else 2 * row.length > first.length
        return is_wide and bool(_texts(row, self._typed))

    def _outranks(self, row: Record, upper: Record) -> bool:
        """Whether a row of text names the columns, and one further up is only a title."""
        own, others = (set(each.cells) - {""} for each in (row, upper))
        if len(others) > 1 and others <= own:
            return False
        if len(own) != len(others):
            return len(own) > len(others) or upper.length > self._width
        return upper.is_comment or row.line > upper.last_line + 1

    def _recurs(self, row: Record) -> bool:
        """Whether the row has the text of later rows in all columns of text."""
        below = (each for each in self._data or self._records if each.line > row.line)
        own = {(at, cell) for at, cell in enumerate(row.cells) if cell and at not in self._typed}
        return bool(own) and own <= {cell for each in below for cell in enumerate(each.cells)}

    def _first_line_without_names(self, above: Sequence[Record]) -> int:
        first, *later = self._data
        is_run = later and self._is_run(first) and not any(map(self._is_run, later))
        is_note = _is_labelled(first) and not _is_labelled(self._data[-1])
        if is_run or is_note or _texts(first, self._columns_of_data(later, 1)):
            raise self._doubt(first, "none")
        # A full row above it lacks only its numbers.
        full = [row for row in above if len(row.cells) >= self._width and not row.is_comment]
        return min([first, *(row for row in full if not _texts(row, self._typed))]).line

    def _is_run(self, row: Record) -> bool:
        """Recognise the names 0,1,2 or 2023,2024."""
        cells = [cell for cell in row.cells if is_number(cell)]
        if not cells or not re.fullmatch(r"0|(19|20)[0-9]{2}", cells[0]):
            return False
        run = [str(int(cells[0]) + step) for step in range(len(cells))]
        return cells == run and (len(run) > 1 or not row.cells[0])

    def _doubt(self, row: Record, otherwise: str) -> InputError:
        return InputError(
            f"{self._label}, line {row.line} could hold column names or data: "
            f"{quoted(', '.join(row.cells))}. Give {self._option}{row.line} if they are names, or "
            f"{self._option}{otherwise}."
        )


def _is_labelled(row: Record) -> bool:
    return row.cells[0].endswith(":")


def _texts(row: Record, columns: Sequence[int]) -> list[str]:
    """Return the row's cells in these columns that are neither missing, numbers nor dates."""
    cells = (cell for at, cell in enumerate(row.cells) if at in columns)
    return [cell for cell in cells if cell not in MISSING and not is_datum(cell)]
