"""Tables as LaTeX for \\input. All that they are given is plain text."""

import re
import textwrap
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from headrace._render.tables.latex_text import (
    LONGEST_UNBROKEN,
    as_printed,
    escape,
    escape_breakable,
)
from headrace._stats.values import plain, show_value

# In characters. A page is the 345 pt of the article class, in small type.
_PAGE = 76
_HEADING_LINE = 13
_NAME_LINE = 48
_NARROW_COLUMN = 10
_EM_PER_CHARACTER = 0.5


@dataclass(frozen=True)
class Cell:
    """A number, or a dash for None. `marks` are letters of notes, and `detail` is set smaller."""

    number: str | None
    marks: str = ""
    detail: str = ""


@dataclass(frozen=True)
class Table:
    """Named rows of numbers. `heading` spans the columns, and `marks` explains their letters."""

    title: str
    corner: str
    rows: list[str]
    heading: str
    columns: list[tuple[str, list[Cell]]]
    notes: list[str] = field(default_factory=list)
    marks: Mapping[str, str] = field(default_factory=dict)


def tables_to_latex(tables: Iterable[Table]) -> str:
    """Return a booktabs tabular for each table, or several for one that is wider than a page."""
    blocks = "\\medskip\n".join(map(_block, tables))
    return f"% Needs \\usepackage{{booktabs}}.\n\\begingroup\\small\n{blocks}\\endgroup\n"


def to_latex(
    frame: pd.DataFrame,
    wide_columns: Collection[str] = (),
    *,
    caption: str = "",
    notes: Iterable[str] = (),
) -> str:
    """Return a longtable of text. `wide_columns` wrap, and share the width that the rest leave."""
    names = list(map(str, frame.columns))
    rows = [list(map(_text, row)) for row in frame.itertuples(index=False)]
    ems = [
        None if name in wide_columns else _narrow_ems([name, *(row[place] for row in rows)])
        for place, name in enumerate(names)
    ]
    taken = rf"{sum(filter(None, ems)):.1f}em-{2 * len(ems) - 2}\tabcolsep"
    widths = [r"\WideColumn" if em is None else f"{em:.1f}em" for em in ems]
    shape = [rf">{{\raggedright\arraybackslash}}p{{{width}}}" for width in widths]
    if None not in ems:
        shape = [_alignment(row[place] for row in rows) for place in range(len(names))]
    lines = [
        r"% Needs \usepackage{array,booktabs,longtable}.",
        r"\begingroup\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\edef\WideColumn{{\the\dimexpr(\linewidth-{taken})/{ems.count(None) or 1}\relax}}",
        r"\ifdim\WideColumn<6em \def\WideColumn{6em}\fi",
        *map(_paragraph, filter(None, [escape_breakable(caption)])),
        r"\begin{longtable}{@{}" + "%\n  ".join(shape) + "@{}}",
        r"\toprule",
        _row(map(escape_breakable, names)),
        r"\midrule\endhead",
        r"\bottomrule\endfoot",
        *(_row(map(escape_breakable, row)) + "[2pt]" * bool(wide_columns) for row in rows),
        r"\end{longtable}",
        *(_paragraph(escape_breakable(note)) for note in notes),
        r"\endgroup",
    ]
    return "\n".join(lines) + "\n"


def _text(value: object) -> str:
    value = plain(value)
    return "" if value is None else value if isinstance(value, str) else show_value(value)


def _alignment(cells: Iterable[str]) -> str:
    return "r" if all(re.match(r"[-~\d]|$", cell) for cell in cells) else "l"


def _narrow_ems(cells: Sequence[str]) -> float:
    words = [len(word) for cell in cells for word in cell.split()]
    line = min(max(map(len, cells)), _NARROW_COLUMN)
    return 0.5 + _EM_PER_CHARACTER * max(line, min(max(words, default=0), LONGEST_UNBROKEN))


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _paragraph(latex: str) -> str:
    return rf"{{\raggedright {latex}\par}}"


def _block(table: Table) -> str:
    used = {mark for _, cells in table.columns for cell in cells for mark in cell.marks}
    notes = [escape_breakable(note) for note in table.notes]
    notes += [_raised(mark) + escape(text) for mark, text in table.marks.items() if mark in used]
    lines = [_paragraph(rf"\textbf{{{escape_breakable(table.title)}}}")] if table.title else []
    lines += [rf"\noindent{_tabular(table, columns)}\par" for columns in _parts(table)]
    if notes:
        lines.append("{\\footnotesize" + _paragraph("\n".join(notes)) + "}")
    return "\\nopagebreak\\smallskip\n".join(lines) + "\n"


def _parts(table: Table) -> Iterator[list[tuple[str, list[Cell]]]]:
    """Deal the columns evenly into as few tabulars as fit a page."""
    room = _PAGE - max(_widest_line(name, _NAME_LINE) for name in [table.corner, *table.rows])
    widths = [_column_width(*column) for column in table.columns]
    count = len(widths)
    for parts in range(1, count + 1):
        size = -(-count // parts)
        if all(sum(widths[start : start + size]) <= room for start in range(0, count, size)):
            break
    return (table.columns[start : start + size] for start in range(0, count, size))


def _column_width(name: str, cells: list[Cell]) -> float:
    return 3 + max([_widest_line(name, _HEADING_LINE), *map(_characters, cells)])


def _characters(cell: Cell) -> float:
    return len(cell.number or "") + 0.8 * len(cell.marks + cell.detail)


def _widest_line(text: str, width: int) -> int:
    return max(map(len, _lines(text, width)), default=0)


def _lines(text: str, width: int) -> list[str]:
    lines = textwrap.wrap(as_printed(text), width, break_long_words=False, break_on_hyphens=False)
    return [piece for line in lines for piece in textwrap.wrap(line, max(width, 28))]


def _stacked(text: str, width: int, align: str, base: str) -> str:
    lines = list(map(escape, _lines(text, width)))
    if len(lines) < 2:
        return "".join(lines)
    body = r"\\".join(lines)
    return rf"\begin{{tabular}}[{base}]{{@{{}}{align}@{{}}}}{body}\end{{tabular}}"


def _tabular(table: Table, columns: list[tuple[str, list[Cell]]]) -> str:
    # Details get a column of their own, so that the numbers stay aligned.
    span = 1 + any(cell.detail for _, cells in table.columns for cell in cells)
    align, count = ("r", "c")[span - 1], span * len(columns)
    # TeX would give the last column all that the heading needs beyond their widths.
    heading_line = max(36, 10 * len(columns))
    spare = _widest_line(table.heading, heading_line) - sum(_column_width(*c) for c in columns)
    pad = (spare + 3) * _EM_PER_CHARACTER / len(columns)
    shape = rf"@{{\hspace{{{1.3 + pad:.1f}em}}}}" * (pad > 0) + ("r", "r@{}l")[span - 1]
    lines = [rf"\begin{{tabular}}{{l{shape * len(columns)}}}", r"\toprule"]
    if table.heading:
        heading = _stacked(table.heading, heading_line, "c", "b")
        lines += [
            _row(["", rf"\multicolumn{{{count}}}{{c}}{{{heading}}}"]),
            rf"\cmidrule(l){{2-{count + 1}}}",
        ]
    line = _HEADING_LINE if len(table.columns) > 1 else _NAME_LINE // 2
    names = [
        rf"\multicolumn{{{span}}}{{{align}}}{{{_stacked(name, line, align, 'b')}}}"
        for name, _ in columns
    ]
    lines += [_row([_stacked(table.corner, _NAME_LINE, "l", "b"), *names]), r"\midrule"]
    for row, name in enumerate(table.rows):
        numbers = (_cell(cells[row], span) for _, cells in columns)
        lines.append(_row([_stacked(name, _NAME_LINE, "l", "t"), *numbers]))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _cell(cell: Cell, span: int) -> str:
    number = "--" if cell.number is None else _signed(cell.number)
    if span == 1:
        return number + (rf"\rlap{{{_raised(cell.marks)}}}" if cell.marks else "")
    detail = rf" {{\scriptsize {_signed(cell.detail)}}}" if cell.detail else ""
    return f"{number} & {_raised(cell.marks) or '{}'}{detail}"


def _signed(text: str) -> str:
    return escape(text.replace("-", "\N{MINUS SIGN}"))


def _raised(marks: str) -> str:
    return rf"\textsuperscript{{{escape(marks)}}}" if marks else ""
