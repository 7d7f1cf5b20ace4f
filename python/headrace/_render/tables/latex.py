"""Tables as LaTeX for \\input: ASCII that pdflatex prints as it is, in any font encoding."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from pylatexenc import latexencode

from headrace._messages import printable
from headrace._render.tables.model import NO_RESULT, Cell, Column, Table

# In characters. A page is the 345 pt of the article class, in small type.
_PAGE = 76
_HEADING_LINE = 13
_NAME_LINE = 48
_NARROW_COLUMN = 10
_LONGEST_UNBROKEN = 14
_EM_PER_CHARACTER = 0.5

# pylatexenc's spellings of these give another glyph, or may bring a Type 3 font.
_OWN_SPELLINGS = [
    (r"[][*]", r"{\g<0>}"),  # Not to be taken for an argument of the \\ or the rule before them.
    (r"([-',])(?=\1)", r"\1\\kern0pt{}"),  # No ligature, even where TeX hyphenates.
    (r"\$", r"\\ensuremath{\\$}"),
    (r"\|", r"\\textbar"),
    ('"', r"\\texttt{\\char34}"),
    ("`", r"\\`{}"),
    ("~", r"\\ensuremath{{\\sim}}"),
    ("µ", r"\\ensuremath{\\mu}"),
    ("×", r"\\ensuremath{\\times}"),
    ("\N{MINUS SIGN}", r"\\ensuremath{-}"),
]
_ENCODER = latexencode.UnicodeToLatexEncoder(
    conversion_rules=[
        latexencode.UnicodeToLatexConversionRule(
            latexencode.RULE_REGEX, [(re.compile(old), new) for old, new in _OWN_SPELLINGS]
        ),
        "defaults",
    ],
    replacement_latex_protection="braces-after-macro",
)
# pylatexenc knows many more, but those need a package or a font encoding.
_BEYOND_PLAIN_LATEX = re.compile(
    "[^ -~§°-³µ·À-ÏÑ-Ýß-ïñ-ýÿ-ăĆ-ďĒ-ėĚ-ĥŁ-ňŌ-ťŨ-űŴ-žΔα-ω\N{EN DASH}—‘’“”†…→\N{MINUS SIGN}∞≈≠≤≥]"
)


def to_longtable(table: Table) -> str:
    """Columns of prose wrap, and share the width that the others leave."""
    table = table.footnoted(terse=True)
    columns = table.columns
    ems = [_narrow_ems(column.texts) for column in columns if column.kind != "prose"]
    wide = len(columns) - len(ems)
    taken = rf"{sum(ems):.1f}em-{2 * len(columns) - 2}\tabcolsep"

    def shape(column: Column) -> str:
        width = r"\WideColumn" if column.kind == "prose" else f"{_narrow_ems(column.texts):.1f}em"
        wrapping = rf">{{\raggedright\arraybackslash}}p{{{width}}}"
        return wrapping if wide else "r" if column.kind == "number" else "l"

    headings, *rows = zip(*(map(_breakable, column.texts) for column in columns), strict=True)
    lines = [
        r"% Needs \usepackage{array,booktabs,longtable}.",
        r"\begingroup\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\edef\WideColumn{{\the\dimexpr(\linewidth-{taken})/{wide or 1}\relax}}",
        r"\ifdim\WideColumn<6em \def\WideColumn{6em}\fi",
        *[_paragraph(_breakable(table.caption))] * bool(table.caption),
        r"\begin{longtable}{@{}" + "%\n  ".join(map(shape, columns)) + "@{}}",
        r"\toprule",
        _row(headings),
        r"\midrule\endhead",
        r"\bottomrule\endfoot",
        *(_row(row) + "[2pt]" * bool(wide) for row in rows),
        r"\end{longtable}",
        *(_paragraph(_breakable(note)) for note in table.notes),
        r"\endgroup",
    ]
    return "\n".join(lines)


def to_tabulars(tables: Iterable[Table]) -> str:
    """Return a tabular for each table of named rows, or several for one wider than a page."""
    blocks = "\\medskip\n".join(map(_block, tables))
    return f"% Needs \\usepackage{{booktabs}}.\n\\begingroup\\small\n{blocks}\\endgroup"


def _as_printed(text: str) -> str:
    """One line, where a character that pdflatex may lack is its code point, as in [U+4E2D]."""
    line = " ".join(unicodedata.normalize("NFC", printable(text, keep="\n\t")).split())
    return _BEYOND_PLAIN_LATEX.sub(lambda found: f"[U+{ord(found[0]):04X}]", line)


def _escaped(text: str) -> str:
    return str(_ENCODER.unicode_to_latex(_as_printed(text)))


def _breakable(text: str) -> str:
    """Escape it for a narrow column: a long word, such as a path, may break."""

    def pieces(word: str) -> list[str]:
        piece = rf"[^_/:=,-]{{1,{_LONGEST_UNBROKEN}}}[_/:=,-]{{0,2}}|."
        return re.findall(piece, word) if len(word) > _LONGEST_UNBROKEN else [word]

    words = _as_printed(text).split()
    return " ".join(r"\allowbreak{}".join(map(_escaped, pieces(word))) for word in words)


def _narrow_ems(texts: Sequence[str]) -> float:
    word = max((len(word) for text in texts for word in text.split()), default=0)
    line = min(max(map(len, texts)), _NARROW_COLUMN)
    return 0.5 + _EM_PER_CHARACTER * max(line, min(word, _LONGEST_UNBROKEN))


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _paragraph(latex: str) -> str:
    return rf"{{\raggedright {latex}\par}}"


def _block(table: Table) -> str:
    used = {mark for row in table.rows for cell in row for mark in cell.marks}
    notes = list(map(_breakable, table.notes))
    notes += [_raised(mark) + _escaped(text) for mark, text in table.marks.items() if mark in used]
    lines = [_paragraph(rf"\textbf{{{_breakable(table.caption)}}}")] if table.caption else []
    lines += [rf"\noindent{_tabular(table, columns)}\par" for columns in _parts(*table.columns)]
    if notes:
        lines.append("{\\footnotesize" + _paragraph("\n".join(notes)) + "}")
    return "\\nopagebreak\\smallskip\n".join(lines) + "\n"


def _parts(names: Column, *columns: Column) -> Iterator[Sequence[Column]]:
    """Deal the columns evenly into as few tabulars as fit a page."""
    room = _PAGE - max(_widest_line(name, _NAME_LINE) for name in names.texts)
    widths, count = list(map(_column_width, columns)), len(columns)
    for parts in range(1, count + 1):
        size = -(-count // parts)
        if all(sum(widths[start : start + size]) <= room for start in range(0, count, size)):
            break
    return (columns[start : start + size] for start in range(0, count, size))


def _column_width(column: Column) -> float:
    cells = (len(cell.text) + 0.8 * len(cell.marks + cell.detail) for cell in column.cells)
    return 3 + max([_widest_line(column.heading, _HEADING_LINE), *cells])


def _widest_line(text: str, width: int) -> int:
    return max(map(len, _lines(text, width)), default=0)


def _lines(text: str, width: int) -> list[str]:
    lines = textwrap.wrap(_as_printed(text), width, break_long_words=False, break_on_hyphens=False)
    return [piece for line in lines for piece in textwrap.wrap(line, max(width, 28))]


def _stacked(text: str, width: int, align: str, base: str = "b") -> str:
    lines = list(map(_escaped, _lines(text, width)))
    body = r"\\".join(lines)
    nested = rf"\begin{{tabular}}[{base}]{{@{{}}{align}@{{}}}}{body}\end{{tabular}}"
    return nested if len(lines) > 1 else body


def _tabular(table: Table, columns: Sequence[Column]) -> str:
    names = table.columns[0]
    # Details get a column of their own, so that the numbers stay aligned.
    span = 1 + any(cell.detail for row in table.rows for cell in row)
    align, count = ("r", "c")[span - 1], span * len(columns)
    # TeX would give the last column all that the heading needs beyond their widths.
    heading_line = max(36, 10 * len(columns))
    spare = _widest_line(table.heading, heading_line) - sum(map(_column_width, columns))
    pad = (spare + 3) * _EM_PER_CHARACTER / len(columns)
    shape = rf"@{{\hspace{{{1.3 + pad:.1f}em}}}}" * (pad > 0) + ("r", "r@{}l")[span - 1]
    lines = [rf"\begin{{tabular}}{{l{shape * len(columns)}}}", r"\toprule"]
    if table.heading:
        heading = _stacked(table.heading, heading_line, "c")
        lines.append(_row(["", rf"\multicolumn{{{count}}}{{c}}{{{heading}}}"]))
        lines.append(rf"\cmidrule(l){{2-{count + 1}}}")
    line = _HEADING_LINE if len(table.columns) > 2 else _NAME_LINE // 2
    headings = (
        rf"\multicolumn{{{span}}}{{{align}}}{{{_stacked(column.heading, line, align)}}}"
        for column in columns
    )
    lines += [_row([_stacked(names.heading, _NAME_LINE, "l"), *headings]), r"\midrule"]
    for row, name in enumerate(names.cells):
        numbers = (_cell(column.cells[row], span) for column in columns)
        lines.append(_row([_stacked(name.text, _NAME_LINE, "l", "t"), *numbers]))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _cell(cell: Cell, span: int) -> str:
    number = "--" if cell.text == NO_RESULT else _signed(cell.text)
    if span == 1:
        return number + (rf"\rlap{{{_raised(cell.marks)}}}" if cell.marks else "")
    detail = rf" {{\scriptsize {_signed(cell.detail)}}}" if cell.detail else ""
    return f"{number} & {_raised(cell.marks) or '{}'}{detail}"


def _signed(text: str) -> str:
    return _escaped(text.replace("-", "\N{MINUS SIGN}"))


def _raised(marks: str) -> str:
    return rf"\textsuperscript{{{marks}}}" if marks else ""
