"""CSV and its relatives. Below the header, each row is data, or blank, or an error."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from headrace._errors import InputError
from headrace._io.tables.cells import Converter, quoted, trimmed
from headrace._io.tables.columns import ParsedText, TextKeys
from headrace._io.tables.delimiter import (
    declared_delimiter,
    detect_delimiter,
    mark_within_one_column,
)
from headrace._io.tables.header import find_header
from headrace._io.tables.numbers import needs_decimal_comma
from headrace._io.tables.records import (
    Record,
    sample_records,
    split_columns,
    split_records,
    usual_width,
    whole_rows,
)
from headrace._io.tables.table import Chunk, ColumnRequest, TableFile
from headrace._io.tables.text import LONGEST_ROW_BYTES, Block, Text
from headrace._messages import counted
from headrace._schema.read_options import Settings

_SAMPLE_LINES = 400
_TOTAL = re.compile(r"(?i)((grand|sub) ?)?(totals?|sum|summe|gesamt|totale|totaal):?")


class DelimitedTable(TableFile):
    _doubt = ""  # Whether this is really one column.
    _is_tidy = False  # A whole pass has shown that the quotes need no check.

    def __init__(self, text: Text, settings: Settings) -> None:
        self._text = text
        self._settings = settings
        self._option = settings.spell("header")
        self.notes: list[str] = []
        top = text.top(_SAMPLE_LINES + (settings.header or range(0)).stop)
        declared = declared_delimiter(top)
        top = top.between(settings.header.start if settings.header else 2 if declared else 1)
        named = settings.delimiter or {"tsv": "\t"}.get(settings.format or "")
        self._delimiter = named or declared or self._detect_delimiter(top)
        records = sample_records(top, self._delimiter)
        if not records and (broken := whole_rows(top, self._delimiter)[1]).line_count:
            raise self._broken_quote(broken.first_line)
        if not records and not settings.header:
            raise InputError(f"{text.label} is empty: it has neither column names nor rows.")
        self._header, self._data_line = find_header(records, text.label, settings)
        self._sample = [record for record in records if record.line >= self._data_line]
        self._width = usual_width(self._sample or records)
        super().__init__(text.label, self._names(), self._advice())
        # Without a header, a column that is empty in the sample may fill up later.
        self._most_cells = len(self.columns) if self._header else self._width
        names = self._header.cells[: self._header.length] if self._header else []
        # Names such as 0,1 or a lone one may well be data too.
        self._repeated = names if names[1:] and self._header and not self._header.has_data else []
        skipped = [row for row in records if row.line < self._data_line and row != self._header]
        if skipped and settings.header is None:
            self._note_skipped(skipped)

    def resolve(self, name: str) -> str:
        # Who asks for the column by its name has shown that the name is no title.
        if self._doubt and name.strip().isdecimal():
            raise InputError(f"{self.label} {self._doubt}")
        return super().resolve(name)

    def _detect_delimiter(self, top: Block) -> str:
        if not (mark := mark_within_one_column(top, self._settings.decimal)):
            return detect_delimiter(top)
        if self._settings.decimal is None:
            option = self._settings.spell("delimiter")
            self._doubt = (
                f"seems to be one column whose cells hold {mark}s. Confirm that with "
                f"{option}semicolon, or give {option}{mark}."
            )
            self.notes.append(self._doubt)
        return ";"

    def _note_skipped(self, rows: Sequence[Record]) -> None:
        listed = ", ".join(f"line {row.line} ({self._quoted(row)})" for row in rows[:3])
        if rows[3:]:
            listed += f" and {len(rows) - 3} more up to line {rows[-1].line}"
        self.notes.append(
            f"has a title, notes or units, which are skipped: {listed}. To choose the line of the "
            f"column names, give {self._option}LINE."
        )

    def _names(self) -> list[str]:
        used = max((row.length for row in self._sample if len(row.cells) == self._width), default=1)
        if self._header is None:
            return [""] * max(used, 1)
        first, *others = self._header.cells[: max(self._header.length, used)]
        # NumPy writes its header as a comment.
        return [name.replace("\n", " ") for name in (first.removeprefix("# "), *others)]

    def _advice(self) -> str:
        origin = "go by number because no header was found"
        if self._header:
            origin = f"were read from line {self._header.line}"
        return (
            f" They {origin}. If that is wrong, give {self._option}LINE, {self._option}none or "
            f"{self._settings.spell('delimiter')}CHARACTER."
        )

    def _converter(self, request: ColumnRequest) -> Converter:
        if request.role == "key":
            return TextKeys()
        # The rest of the file can raise a doubt that 1.234 is a decimal, but never settle one.
        position = self.columns.index(request.name)
        own = (cell for row in self._sample for cell in row.cells[position : position + 1])
        points_are_doubtful = (
            self._delimiter == ";"
            or (self._delimiter != "," and any(cell.lstrip("-").isdecimal() for cell in own))
            or any(needs_decimal_comma(cell) for row in self._sample for cell in row.cells)
        )
        return ParsedText(request.role, self._settings, points_are_doubtful)

    def _chunks(self, wanted: Sequence[ColumnRequest]) -> Iterator[Chunk]:
        positions = [self.columns.index(request.name) for request in wanted]
        # One chunk is held back, so that a row of totals is reported as such and not as bad cells.
        held = Chunk([pa.array([], pa.string())] * len(self.columns), ())
        for chunk in self._whole_chunks():
            if len(held.places):
                yield Chunk([held.columns[each] for each in positions], held.places)
            held = chunk
        self._refuse_totals(held)
        yield Chunk([held.columns[each] for each in positions], held.places)

    def _whole_chunks(self) -> Iterator[Chunk]:
        rest, is_tidy = Block(self._data_line, 0, b""), True
        for block in self._text.blocks():
            block = raw = rest.then(block.between(self._data_line))
            if not self._is_tidy:
                block, rest = whole_rows(raw, self._delimiter)
                is_tidy &= block == raw
            if (chunk := self._regular_chunk(block) or self._irregular_chunk(block)).places:
                yield chunk
            if len(rest.data) > LONGEST_ROW_BYTES:
                break
        if rest.line_count:
            raise self._broken_quote(rest.first_line)
        self._is_tidy = is_tidy

    def _regular_chunk(self, block: Block) -> Chunk | None:
        """Return None if the block's rows need a look one by one."""
        columns = split_columns(block, self._delimiter, self._width)
        if (
            columns is None
            or len(columns) < len(self.columns)
            or (len(columns) == 1 and b'""\n' in block.data)
            or _starting_with(columns[self._most_cells :], repeat("")).false_count
            or (self._repeated and _starting_with(columns, self._repeated).true_count)
        ):
            return None
        lines = range(block.first_line, block.first_line + block.line_count)
        if not (kept := pc.invert(_starting_with(columns, repeat("")))).false_count:
            return Chunk(columns, lines)
        places = block.first_line + np.flatnonzero(kept)
        return Chunk([column.filter(kept) for column in columns], places.tolist())

    def _irregular_chunk(self, block: Block) -> Chunk:
        records = list(split_records(block, self._delimiter, self._width))
        for row in records:
            if self._repeated and row.cells[: len(self._repeated)] == self._repeated:
                raise InputError(
                    f"{self.label}, line {row.line} has column names again: {self._quoted(row)}. "
                    "Remove the line if the columns stay the same, or else split the file there."
                )
            if len(row.cells) < len(self.columns) or any(row.cells[self._most_cells :]):
                count, spell = len(row.cells), self._settings.spell
                raise InputError(
                    f"{self.label}, line {row.line} has {counted(count, 'cell')} where the table "
                    f"has {len(self.columns)}: {self._quoted(row)}. Complete the row or quote its "
                    f"cells, leave out closing lines with {spell('footer')}COUNT, or correct the "
                    f"layout with {self._option}LINE or {spell('delimiter')}CHARACTER."
                )
        columns = ([row.cells[at] for row in records] for at in range(len(self.columns)))
        return Chunk(
            [pa.array(each, pa.string()) for each in columns], [row.line for row in records]
        )

    def _refuse_totals(self, last: Chunk) -> None:
        if self._settings.footer is not None or len(last.places) == 0:
            return
        line, cells = last.places[-1], [trimmed(column[-1]).as_py() for column in last.columns]
        position, word = next(((at, cell) for at, cell in enumerate(cells) if cell), (0, ""))
        # In the first row it would have nothing to add up, so there it is a key.
        if _TOTAL.fullmatch(word) and not any(word in row.cells for row in self._sample[:1]):
            option = self._settings.spell("footer")
            raise InputError(
                f"{self.label}, line {line}, column {self.columns[position]!r}: {word!r} looks "
                f"like a row of totals. Give {option}1 to leave it out, or {option}0 if it is data."
            )

    def _broken_quote(self, line: int) -> InputError:
        return InputError(
            f"{self._text.label}, line {line} opens a quote that is not properly closed, so "
            'the rows below it would be lost. Close it, and write a quote inside a cell as "".'
        )

    def _quoted(self, row: Record) -> str:
        return quoted(self._delimiter.join(row.cells))


def _starting_with(columns: Sequence[pa.Array], cells: Iterable[str]) -> pa.Array:
    """Mark the rows that start with these cells. Mostly the first column rules out all."""
    marks = pa.repeat(True, len(columns[0]) if columns else 0)
    for column, cell in zip(columns, cells, strict=False):
        if not (marks := pc.and_(marks, pc.equal(trimmed(column), cell))).true_count:
            break
    return marks
