"""Text, and tables that run over pages, as LaTeX for \\input.

It is ASCII that pdflatex prints as it is, in any font encoding.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from pylatexenc import latexencode

from headrace._messages import printable
from headrace._render.tables.model import Column, Table

# In characters.
_NARROW_COLUMN = 10
_LONGEST_UNBROKEN = 14
EM_PER_CHARACTER = 0.5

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

    headings, *rows = zip(*(map(breakable, column.texts) for column in columns), strict=True)
    lines = [
        r"% Needs \usepackage{array,booktabs,longtable}.",
        r"\begingroup\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\edef\WideColumn{{\the\dimexpr(\linewidth-{taken})/{wide or 1}\relax}}",
        r"\ifdim\WideColumn<6em \def\WideColumn{6em}\fi",
        *[paragraph(breakable(table.caption))] * bool(table.caption),
        r"\begin{longtable}{@{}" + "%\n  ".join(map(shape, columns)) + "@{}}",
        r"\toprule",
        table_row(headings),
        r"\midrule\endhead",
        r"\bottomrule\endfoot",
        *(table_row(row) + "[2pt]" * bool(wide) for row in rows),
        r"\end{longtable}",
        *(paragraph(breakable(note)) for note in table.notes),
        r"\endgroup",
    ]
    return "\n".join(lines)


def as_printed(text: str) -> str:
    """One line, where a character that pdflatex may lack is its code point, as in [U+4E2D]."""
    line = " ".join(unicodedata.normalize("NFC", printable(text, keep="\n\t")).split())
    return _BEYOND_PLAIN_LATEX.sub(lambda found: f"[U+{ord(found[0]):04X}]", line)


def escaped(text: str) -> str:
    return str(_ENCODER.unicode_to_latex(as_printed(text)))


def breakable(text: str) -> str:
    """Escape it for a narrow column: a long word, such as a path, may break."""

    def pieces(word: str) -> list[str]:
        piece = rf"[^_/:=,-]{{1,{_LONGEST_UNBROKEN}}}[_/:=,-]{{0,2}}|."
        return re.findall(piece, word) if len(word) > _LONGEST_UNBROKEN else [word]

    words = as_printed(text).split()
    return " ".join(r"\allowbreak{}".join(map(escaped, pieces(word))) for word in words)


def _narrow_ems(texts: Sequence[str]) -> float:
    word = max((len(word) for text in texts for word in text.split()), default=0)
    line = min(max(map(len, texts)), _NARROW_COLUMN)
    return 0.5 + EM_PER_CHARACTER * max(line, min(word, _LONGEST_UNBROKEN))


def table_row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def paragraph(latex: str) -> str:
    return rf"{{\raggedright {latex}\par}}"
