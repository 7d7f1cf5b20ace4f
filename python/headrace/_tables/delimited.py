"""CSV and its relatives: Arrow parses the regular blocks, and Python's parser the others."""

import re
import sys
from collections.abc import Iterator, Sequence
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from headrace._errors import InputError
from headrace._tables.cells import BLANKS, trimmed
from headrace._tables.chunked import Chunk, ChunkedTable, quoted
from headrace._tables.columns import Converter, ParsedText, TextKeys
from headrace._tables.delimiter import (
    declared_delimiter,
    detect_delimiter,
    sample_records,
    usual_width,
)
from headrace._tables.header import find_header
from headrace._tables.numbers import DecimalClues, marks_in_use
from headrace._tables.options import Settings
from headrace._tables.records import BrokenQuote, Record, split_records
from headrace._tables.table import ColumnRequest
from headrace._tables.text import LONGEST_ROW_BYTES, Block, Text

_SAMPLE_LINES = 400
_TOTAL = re.compile(r"(?i)((grand|sub) ?)?(totals?|sum|summe|gesamt|totale|totaal):?")


class DelimitedTable(ChunkedTable):
    def __init__(self, text: Text, settings: Settings) -> None:
        self._text = text
        self._settings = settings
        lines = _first_lines(text, _SAMPLE_LINES + (settings.header or range(0)).stop)
        if declared := declared_delimiter(lines):
            lines[0] = ""
        if settings.header:
            titles = min(settings.header.start - 1, len(lines))
            lines[:titles] = [""] * titles
        named = settings.delimiter or {"tsv": "\t"}.get(settings.format or "")
        self._delimiter = named or declared or detect_delimiter(lines)
        records = sample_records(lines, self._delimiter)
        if not records and not settings.header:
            self._check_quotes(lines)
            raise InputError(f"{text.label} is empty: it has neither column names nor rows.")
        header = find_header(records, text.label, settings)
        if header.names is None:
            self._check_quotes(lines[: header.data_line - 1])
        self._data_line = header.data_line
        self._sample = [record for record in records if record.line >= header.data_line]
        self._has_header = header.names is not None
        self._width = usual_width(self._sample or records)
        super().__init__(text.label, self._names(header.names), self._advice(header.names))
        # Without a header, a column that is empty in the sample may fill up later.
        self._most_cells = len(self.columns) if self._has_header else self._width
        sample_columns = zip_longest(*(record.cells for record in self._sample), fillvalue="")
        self._clues = DecimalClues(self._delimiter, marks_in_use(sample_columns))

    def _check_quotes(self, lines: Sequence[str]) -> None:
        """Keep a first row with a broken quote from passing for a title."""
        try:
            list(split_records(lines, 1, self._delimiter))
        except BrokenQuote as broken:
            raise self._broken_quote(broken.line) from None

    def _names(self, header: Record | None) -> list[str]:
        regular = [record for record in self._sample if len(record.cells) == self._width]
        used = max((record.length for record in regular), default=1)
        if header is None:
            return [""] * max(used, 1)
        names = [" ".join(name.split("\n")) for name in header.cells[: max(header.length, used)]]
        # NumPy writes its header as a comment.
        return [names[0].removeprefix("# "), *names[1:]]

    def _advice(self, header: Record | None) -> str:
        spell = self._settings.spell
        if header is None:
            advice = " They go by number because no header was found."
        else:
            advice = f" They were read from line {header.line}."
        advice += f" If that is wrong, give {spell('header')}LINE"
        return advice + f", {spell('header')}none or {spell('delimiter')}CHARACTER."

    def _advice_on(self, place: int) -> str:
        if self._sample and place == self._sample[0].line:
            return f" If this line is not data, say so with {self._settings.spell('header')}LINE."
        return ""

    def _converter(self, request: ColumnRequest) -> Converter:
        if request.role == "key":
            return TextKeys()
        return ParsedText(request.role, self._settings, self._clues)

    def _chunks(self, wanted: Sequence[ColumnRequest]) -> Iterator[Chunk]:
        positions = [self.columns.index(request.name) for request in wanted]
        # One chunk is held back, so that a row of totals is reported as such and not as bad cells.
        held = Chunk([pa.array([], pa.string())] * len(self.columns), ())
        for chunk in self._whole_chunks():
            if len(chunk.places):
                if len(held.places):
                    yield Chunk([held.columns[each] for each in positions], held.places)
                held = chunk
        self._refuse_totals(held)
        yield Chunk([held.columns[each] for each in positions], held.places)

    def _whole_chunks(self) -> Iterator[Chunk]:
        open_row: Block | None = None
        for block in self._text.blocks():
            block = block.between(self._data_line, sys.maxsize)
            if open_row:
                count = open_row.line_count + block.line_count
                block = Block(open_row.first_line, count, open_row.data + block.data)
            chunk, open_row = self._parse_regular(block), None
            if chunk is None:
                chunk, open_row = self._parse_irregular(block)
            yield chunk
        if open_row:
            raise self._broken_quote(open_row.first_line)

    def _parse_regular(self, block: Block) -> Chunk | None:
        """Return None unless every line is one row of the usual width, quoted in the usual way."""
        data, width = block.data, self._width
        if self._delimiter == " " or not len(self.columns) <= width:
            return None
        if b'"' in data and (
            re.search(b' "(?<=[\n ' + re.escape(self._delimiter.encode()) + b'] ")', data)
            or data.startswith(b' "')
            or (width == 1 and b'""\n' in data)
        ):
            return None
        names = [str(position) for position in range(width)]
        try:
            table = pa.csv.read_csv(
                # The extra blank line comes back as a row unless a quote is still open.
                pa.BufferReader(data + b"\n"),
                pa.csv.ReadOptions(column_names=names, block_size=len(data) + 2, use_threads=False),
                pa.csv.ParseOptions(delimiter=self._delimiter, ignore_empty_lines=False),
                pa.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), check_utf8=False
                ),
            )
        except pa.ArrowInvalid:
            return None
        if table.num_rows != block.line_count + 1:
            return None
        columns = [_one_array(column)[:-1] for column in table.columns]
        if any(_is_blank(column).false_count for column in columns[self._most_cells :]):
            return None
        return _without_blank_rows(columns, block)

    def _parse_irregular(self, block: Block) -> tuple[Chunk, Block | None]:
        """Also return the last lines, if they are a row that goes on in the next block."""
        records: list[Record] = []
        open_row = None
        try:
            for record in split_records(block.lines(), block.first_line, self._delimiter):
                if len(record.cells) != len(self.columns):
                    self._check_width(record)
                records.append(record)
        except BrokenQuote as broken:
            open_row = block.between(broken.line, sys.maxsize)
            if not broken.still_open or len(open_row.data) > LONGEST_ROW_BYTES:
                raise self._broken_quote(broken.line) from None
        columns = [
            pa.array([record.cells[position] for record in records], pa.string())
            for position in range(len(self.columns))
        ]
        return Chunk(columns, [record.line for record in records]), open_row

    def _check_width(self, record: Record) -> None:
        count = len(record.cells)
        if count >= len(self.columns) and record.length <= self._most_cells:
            return
        spell = self._settings.spell
        if count > len(self.columns):
            count, remedy = record.length, "Put cells that hold the delimiter in quotes"
        else:
            remedy = "Complete the row"
        raise InputError(
            f"{self.label}, line {record.line} has {count} cell{'s' * (count != 1)} where the "
            f"table has {len(self.columns)}: {quoted(self._delimiter.join(record.cells))}. "
            f"{remedy}, leave out closing lines with {spell('footer')}COUNT, or correct the "
            f"layout with {spell('header')}LINE or {spell('delimiter')}CHARACTER."
        )

    def _broken_quote(self, line: int) -> InputError:
        return InputError(
            f"{self._text.label}, line {line} opens a quote that is not properly closed, so "
            'the rows below it would be lost. Close it, and write a quote inside a cell as "".'
        )

    def _refuse_totals(self, last: Chunk) -> None:
        if self._settings.footer is not None or len(last.places) == 0:
            return
        cells = (column[-1].as_py().strip(BLANKS) for column in last.columns)
        position, word = next(((at, cell) for at, cell in enumerate(cells) if cell), (0, ""))
        if not _TOTAL.fullmatch(word):
            return
        line = last.places[-1]
        sampled = (record.cells[position : position + 1] for record in self._sample)
        is_usual = pc.equal(trimmed(last.columns[position]), word).true_count > 1 or any(
            cells == [word] and record.line != line
            for cells, record in zip(sampled, self._sample, strict=True)
        )
        if not is_usual:
            option = self._settings.spell("footer")
            raise InputError(
                f"{self.label}, line {line}, column {self.columns[position]!r}: {word!r} looks "
                f"like a row of totals. Give {option}1 to leave it out, or {option}0 if it is data."
            )


def _first_lines(text: Text, count: int) -> list[str]:
    lines: list[str] = []
    for block in text.blocks():
        lines += block.between(1, count + 1).lines()
        if len(lines) == count:
            break
    return lines


def _one_array(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _is_blank(cells: pa.Array) -> pa.Array:
    return pc.equal(pc.binary_length(trimmed(cells)), 0)


def _without_blank_rows(columns: list[pa.Array], block: Block) -> Chunk:
    lines = range(block.first_line, block.first_line + block.line_count)
    blank = pa.scalar(True)
    for column in columns:
        blank = pc.and_(blank, _is_blank(column))
        if not blank.true_count:
            return Chunk(columns, lines)
    kept = pc.invert(blank)
    places = block.first_line + np.flatnonzero(kept.to_numpy(zero_copy_only=False))
    return Chunk([column.filter(kept) for column in columns], places.tolist())
