"""Finding the delimiter from the first lines of a file."""

import re

from headrace._io.tables.dates import looks_like_date
from headrace._io.tables.numbers import is_number
from headrace._io.tables.records import is_datum, sample_records, usual_width
from headrace._io.tables.text import Block

# In order of preference: commas are the likeliest to occur inside cells.
_CANDIDATES = "\t;|,"


def declared_delimiter(top: Block) -> str | None:
    """Return the delimiter that a first line such as `sep=;` gives to Excel."""
    match = re.match(rb'"?sep=([^"\w\n\x80-\xff])"?[,;\t]*\n', top.data)
    return match[1].decode() if match else None


def detect_delimiter(top: Block) -> str:
    """Pick the delimiter that gives the most rows the same number of cells."""
    scores = {each: _score(top, each) for each in _CANDIDATES if each.encode() in top.data}
    if any(scores.values()):
        return max(scores, key=scores.__getitem__)
    if _is_aligned_by_spaces(top):
        return " "
    # If only some rows of data are split, their width is an error, and they are no title.
    splits = ((each, row) for each in scores for row in sample_records(top, each))
    return next((each for each, row in splits if row.cells[1:] and row.has_data), ",")


def mark_within_one_column(top: Block, decimal: str | None) -> str | None:
    """Name the mark in cells such as 1,5 or 1 234 that stand right below a single name."""
    name, *lines = [line.strip() for line in top.data.decode().strip().split("\n")]
    is_named = not set(name) & set(_CANDIDATES) and any(lines[:1])
    if not all(is_datum(line) for line in lines if set(line) & set(_CANDIDATES)):
        return None
    if (is_named or decimal == ",") and any("," in line for line in lines):
        return "comma"
    spaced = [line for line in lines if " " in line and not looks_like_date(line)]
    return (
        "space"
        if is_named and " " not in name and spaced[:1] and all(map(is_number, spaced))
        else None
    )


def _score(top: Block, delimiter: str) -> int:
    records = sample_records(top, delimiter)
    # The top may be titles, so the lower half shows the table's width.
    width = usual_width(records[len(records) // 2 :])
    # A header lacks the empty cell that a delimiter at the end of each row adds.
    return sum(max(width - 1, 2) <= len(record.cells) <= width for record in records)


def _is_aligned_by_spaces(top: Block) -> bool:
    records = sample_records(top, " ")
    rows = [each.cells for each in records[len(records) // 2 :] if not each.is_comment]
    if not rows or min(map(len, rows)) < 2 or looks_like_date(" ".join(rows[-1])):
        return False
    # A lone word right above cells such as `Room 1` names one column.
    first, second = (*records, records[0])[:2]
    is_one_column = len(first.cells) == 1 and second.has_data and second.line == first.line + 1
    return any(map(is_number, rows[-1])) and not is_one_column
