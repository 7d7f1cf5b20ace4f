"""Finding the delimiter from the first lines of a file."""

import re
from collections import Counter
from collections.abc import Sequence

from headrace._tables.dates import looks_like_date
from headrace._tables.numbers import is_number
from headrace._tables.records import BrokenQuote, Record, split_records

# In order of preference: commas are the likeliest to occur inside cells.
_CANDIDATES = "\t;|,"


def sample_records(lines: Sequence[str], delimiter: str) -> list[Record]:
    """Split as much as can be split. Reading reports a broken quote when it gets there."""
    records: list[Record] = []
    start = 0
    while True:
        try:
            records.extend(split_records(lines[start:], start + 1, delimiter))
        except BrokenQuote as broken:
            start = broken.line
        else:
            return records


def declared_delimiter(lines: Sequence[str]) -> str | None:
    """Return the delimiter that a first line such as `sep=;` gives to Excel."""
    match = re.fullmatch(r'(?a)"?sep=([^"\w])"?[,;\t]*', lines[0]) if lines else None
    return match[1] if match and match[1].isascii() else None


def usual_width(records: Sequence[Record]) -> int:
    """Return the most common number of cells, or the larger of two equally common ones."""
    counts = Counter(len(record.cells) for record in records)
    return max(counts, key=lambda width: (counts[width], width))


def detect_delimiter(lines: Sequence[str]) -> str:
    """Pick the delimiter that gives the most rows the same number of cells."""
    filled = [line.strip() for line in lines if line.strip()]
    if _is_one_named_column(filled):
        return ";"
    scores = {delimiter: _score(lines, delimiter) for delimiter in _CANDIDATES}
    best = max(scores, key=scores.__getitem__)
    if scores[best]:
        return best
    return " " if _is_aligned_by_spaces(lines) else ","


def _score(lines: Sequence[str], delimiter: str) -> float:
    if not any(delimiter in line for line in lines):
        return 0
    records = sample_records(lines, delimiter)
    # The top may be titles, so the lower half shows the table's width.
    width = usual_width(records[len(records) // 2 :]) if records else 0
    if width < 2:
        return 0
    # A header lacks the empty cell that a delimiter at the end of each row adds.
    fitting = [record for record in records if width - 1 <= len(record.cells) <= width]
    fitting = [record for record in fitting if len(record.cells) > 1]
    # A quote left in a cell suggests that a quoted cell was cut in two.
    return sum(0.9 if '"' in "".join(record.cells) else 1 for record in fitting) / len(records)


def _is_one_named_column(lines: Sequence[str]) -> bool:
    """Recognise a name above cells such as 1,5, whose commas are not delimiters."""
    if not lines or any(delimiter in lines[0] for delimiter in _CANDIDATES):
        return False
    with_commas = [line for line in lines if "," in line]
    return bool(with_commas) and all(
        is_number(line) or looks_like_date(line) for line in with_commas
    )


def _is_aligned_by_spaces(lines: Sequence[str]) -> bool:
    records = sample_records(lines, " ")
    if not records or looks_like_date(lines[records[-1].line - 1].strip()):
        return False
    lengths = {record.length for record in records}
    return len(lengths) == 1 and lengths != {1} and any(map(is_number, records[-1].cells))
