"""Tables as LaTeX tabulars that fit one column of a two-column page."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from headrace._render.tables.latex import (
    EM_PER_CHARACTER,
    as_printed,
    breakable,
    escaped,
    paragraph,
    table_row,
)
from headrace._render.tables.model import NO_RESULT, Cell, Column, Table
from headrace._schema.marks import LETTERS

# Widths are in digits of \footnotesize. A column is the 229 pt of the article class.
_COLUMN = 53
_GAP = 1.4
_LETTER = 0.95
_SMALL = 0.8
_KEY_LINES = (32, 20, 14, 10)
_HEADING_LINE = 12
_PROSE_LINE = 18
_MOST_LINES = 48  # A tabular cannot break, so a longer one is continued in another.


@dataclass(frozen=True)
class _Layout:
    """If `stacked`, a cell's detail stands under its number, and otherwise beside it."""

    keys: Sequence[Column]
    key_line: int
    stacked: bool

    @property
    def room(self) -> float:
        texts = (column.texts for column in self.keys)
        return _COLUMN - sum(_GAP + max(_width(t, self.key_line) for t in each) for each in texts)

    def width_of(self, column: Column) -> float:
        if column.kind == "prose":
            return _GAP + max(_width(text, _PROSE_LINE) for text in column.texts)
        number = max((len(cell.text) for cell in column.cells), default=0)
        marks = _SMALL * max((len(cell.marks) for cell in column.cells), default=0)
        detail = _SMALL * max((len(cell.detail) for cell in column.cells), default=0)
        cells = max(number + marks, detail) if self.stacked else number + marks + detail + 1
        return _GAP + max(cells, _width(column.heading, _HEADING_LINE))


def to_tabulars(tables: Iterable[Table]) -> str:
    """Return a tabular for each table, or several for one that is too wide or too long."""
    blocks = "\\medskip\n".join(map(_block, tables))
    start = r"\begingroup\footnotesize\setlength{\tabcolsep}{3pt}"
    return f"% Needs \\usepackage{{booktabs}}.\n{start}\n{blocks}\\endgroup"


def _block(table: Table) -> str:
    first, *rest = table.columns
    keys = [] if first.kind == "number" else [first]
    keys += takewhile(lambda column: column.kind == "key", rest)
    results = table.columns[len(keys) :]
    layout = _layout_of(keys, results)
    used = {mark for row in table.rows for cell in row for mark in cell.marks}
    notes = list(map(breakable, table.notes))
    notes += [_raised(mark) + escaped(text) for mark, text in LETTERS.items() if mark in used]
    lines = [paragraph(rf"\textbf{{{breakable(table.caption)}}}")] if table.caption else []
    is_wide = layout.room < max(map(layout.width_of, results))
    remark = "% Its keys make this wider than a column, so put it into a table*.\n" * is_wide
    most = _MOST_LINES // (1 + layout.stacked)
    tabulars = [
        rf"\noindent{_tabular(table.heading, layout, part, rows)}\par"
        for part in _parts(layout, results)
        for start in range(0, len(first.cells) or 1, most)
        for rows in [range(len(first.cells))[start : start + most]]
    ]
    lines.append("\\smallskip\n".join(tabulars))
    if notes:
        lines.append("{\\scriptsize" + paragraph("\n".join(notes)) + "}")
    return remark + "\\nopagebreak\\smallskip\n".join(lines) + "\n"


def _layout_of(keys: Sequence[Column], results: Sequence[Column]) -> _Layout:
    """Prefer one tabular, then a line for each row, and then keys that are not broken."""
    has_details = any(cell.detail for column in results for cell in column.cells)
    whole = _Layout(keys, _KEY_LINES[0], stacked=False)
    if sum(map(whole.width_of, results)) <= whole.room:
        return whole
    narrower = [replace(whole, key_line=line, stacked=has_details) for line in _KEY_LINES]
    widest = max(map(narrower[0].width_of, results), default=0)
    return next((each for each in narrower if each.room >= widest), narrower[-1])


def _parts(layout: _Layout, columns: Sequence[Column]) -> Iterator[Sequence[Column]]:
    """Deal the columns evenly into as few tabulars as fit."""
    widths, count = list(map(layout.width_of, columns)), len(columns)
    for parts in range(1, count + 1):
        size = -(-count // parts)
        if all(sum(widths[at : at + size]) <= layout.room for at in range(0, count, size)):
            break
    return (columns[at : at + size] for at in range(0, count, size))


def _lines(text: str, width: int) -> list[str]:
    lines = textwrap.wrap(as_printed(text), width, break_long_words=False, break_on_hyphens=False)
    return [piece for line in lines for piece in textwrap.wrap(line, max(width, _KEY_LINES[2]))]


def _width(text: str, line: int) -> float:
    return _LETTER * max(map(len, _lines(text, line)), default=0)


def _broken(text: str, width: int, align: str, base: str = "b") -> str:
    lines = list(map(escaped, _lines(text, width)))
    body = r"\\".join(lines)
    nested = rf"\begin{{tabular}}[{base}]{{@{{}}{align}@{{}}}}{body}\end{{tabular}}"
    return nested if len(lines) > 1 else body


def _tabular(heading: str, layout: _Layout, columns: Sequence[Column], rows: range) -> str:
    keys = layout.keys
    # Details get a column of their own, so that the numbers stay aligned.
    span = 1 + (not layout.stacked and any(cell.detail for each in columns for cell in each.cells))
    align, count = ("r", "c")[span - 1], span * len(columns)
    # TeX would give the last column all that the heading needs beyond their widths.
    heading_line = max(_HEADING_LINE, int(layout.room) - 3)
    spare = _width(heading, heading_line) - sum(map(layout.width_of, columns))
    pad = (spare + 2) * EM_PER_CHARACTER / len(columns)
    shape = rf"@{{\hspace{{{0.7 + pad:.1f}em}}}}" * (pad > 0) + ("r", "r@{}l")[span - 1]
    lines = [rf"\begin{{tabular}}{{@{{}}{'l' * len(keys)}{shape * len(columns)}}}", r"\toprule"]
    if heading:
        spanning = rf"\multicolumn{{{count}}}{{c}}{{{_broken(heading, heading_line, 'c')}}}"
        lines.append(table_row([*[""] * len(keys), spanning]))
        lines.append(rf"\cmidrule(l){{{len(keys) + 1}-{len(keys) + count}}}")
    line = _HEADING_LINE if len(columns) > 1 else max(_HEADING_LINE, min(24, int(layout.room) - 2))
    tops = [_broken(key.heading, layout.key_line, "l") for key in keys]
    tops += [
        rf"\multicolumn{{{span}}}{{{align}}}{{{_broken(it.heading, line, align)}}}"
        for it in columns
    ]
    lines += [table_row(tops), r"\midrule"]
    for row in rows:
        names = [_broken(key.cells[row].text, layout.key_line, "l", "t") for key in keys]
        lines.append(table_row([*names, *(_cell(each, each.cells[row], span) for each in columns)]))
        details = [_small(each.cells[row].detail) for each in columns]
        if layout.stacked and any(details):
            lines.append(table_row([*[""] * len(keys), *details]) + "[2pt]")
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _cell(column: Column, cell: Cell, span: int) -> str:
    if column.kind == "prose":
        return _broken(cell.text, _PROSE_LINE, "r", "t")
    number = "--" if cell.text == NO_RESULT else _signed(cell.text)
    if span == 1:
        return number + (rf"\rlap{{{_raised(cell.marks)}}}" if cell.marks else "")
    return f"{number} & {_raised(cell.marks) or '{}'} {_small(cell.detail)}".rstrip()


def _small(detail: str) -> str:
    return rf"{{\scriptsize {_signed(detail)}}}" if detail else ""


def _signed(text: str) -> str:
    return escaped(text.replace("-", "\N{MINUS SIGN}"))


def _raised(marks: str) -> str:
    return rf"\textsuperscript{{{marks}}}" if marks else ""
