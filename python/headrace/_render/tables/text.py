"""A table for a terminal, and as Markdown."""

import re
import textwrap
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

from headrace._messages import printable
from headrace._render.tables.model import Column, Kind, Table

_NARROWEST_KEY = 8
_NARROWEST_PROSE = 40
# An underscore inside a word, as in key_farm, is not emphasis.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")
# A forge makes a mention, a link or an emoji of such a word, however it is escaped, except in code.
_LIVE_WORD = re.compile(r"(?<!\S)(\S*(?:[@#]|://|www\.|:[\w+-]+:)\S*)", re.IGNORECASE)


def to_text(table: Table, width: int = 100) -> str:
    """A table with columns of numbers gets a rule, and is squeezed to `width`."""
    is_ruled = any(column.kind == "number" for column in table.columns)
    shown, gap = table.footnoted(), 2
    widths = list(map(_least_width, shown.columns))

    def spare() -> int:
        return width - sum(widths) - gap * (len(widths) - 1)

    # It gives up its spacing, then remarks in words, then unbroken keys.
    if is_ruled and spare() < 0:
        gap = 1
    if spare() < 0 and any(table.remarks):
        shown = table.footnoted(terse=True)
        widths[-1] = len(shown.columns[-1].heading)
    keys = [place for place, column in enumerate(shown.columns) if column.kind == "key"]
    while spare() < 0 and any(widths[key] > _NARROWEST_KEY for key in keys):
        widths[max(keys, key=widths.__getitem__)] -= 1
    widths[-1] += max(spare(), 0)

    # Each column becomes a list of cells, and each cell a list of lines.
    stacks = [
        [_folded(text, column.kind, room) for text in column.texts]
        for column, room in zip(shown.columns, widths, strict=True)
    ]
    widths = [max(cell_len(line) for cell in stack for line in cell) for stack in stacks]
    rows = list(zip(*stacks, strict=True))
    rows[1:1] = [tuple(["-" * each] for each in widths)] * is_ruled
    lines = [
        (" " * gap).join(map(_padded, parts, shown.columns, widths)).rstrip()
        for row in rows
        for parts in zip_longest(*row, fillvalue="")
    ]
    notes = [line for note in shown.notes for line in _wrapped(note, width, indent="    ")]
    blocks = (_wrapped(shown.caption, width), lines, notes)
    return "\n\n".join("\n".join(block) for block in blocks if block)


def to_markdown(table: Table) -> str:
    table, stacks = table.footnoted(), []
    for column in table.columns:
        texts = [_escaped(text, in_cell=True) for text in column.texts]
        width = max(3, *map(cell_len, texts))
        heading, *cells = (_padded(text, column, width) for text in texts)
        stacks.append([heading, "-" * (width - 1) + "-:"[column.kind == "number"], *cells])
    rows = "\n".join(f"| {' | '.join(row)} |" for row in zip(*stacks, strict=True))
    return "\n\n".join(filter(None, [_escaped(table.caption), rows, *map(_escaped, table.notes)]))


def _least_width(column: Column) -> int:
    if column.kind == "notes":
        return max(len(remark) for text in column.texts for remark in text.split(", "))
    return _NARROWEST_PROSE if column.kind == "prose" else max(map(cell_len, column.texts))


def _folded(text: str, kind: Kind, room: int) -> list[str]:
    if cell_len(text) <= room and "\n" not in text:
        return [text.rstrip()]
    if kind == "key":
        return chop_cells(text, room)
    parts = text.split(", " if kind == "notes" else "\n")
    lines = [line for part in parts for line in textwrap.wrap(part, room, break_long_words=False)]
    return lines or [""]


def _padded(text: str, column: Column, width: int) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if column.kind == "number" else text + padding


def _wrapped(text: str, width: int, indent: str = "") -> list[str]:
    return textwrap.wrap(printable(text), width, subsequent_indent=indent, break_on_hyphens=False)


def _escaped(text: str, *, in_cell: bool = False) -> str:
    parts = _LIVE_WORD.split(printable(text))
    parts[::2] = (_MARKDOWN_SYNTAX.sub(r"\\\g<0>", each) for each in parts[::2])
    parts[1::2] = (_code(each.replace("|", r"\|") if in_cell else each) for each in parts[1::2])
    return "".join(parts)


def _code(word: str) -> str:
    fence = "`" + max(re.findall("`+", word), default="")
    return f"{fence} {word} {fence}" if "`" in word else f"`{word}`"
