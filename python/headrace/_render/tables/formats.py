"""Results as text: a terminal table, Markdown, LaTeX, CSV or JSON."""

import re
import textwrap
from itertools import zip_longest

import pandas as pd
from rich.cells import cell_len, chop_cells

from headrace._errors import InputError
from headrace._messages import suggest
from headrace._render.tables.digest import Column, Digest, Note, digest
from headrace._render.tables.export import to_csv, to_json
from headrace._render.tables.latex import to_latex
from headrace._render.tables.program_digest import program_digests
from headrace._stats.ranking import summarize
from headrace._stats.summary import as_trials, group_trials, ran_program

FORMATS = ("table", "csv", "json", "markdown", "latex")
_WIDTH = 100
_NARROWEST_KEY = 8
_NOTES = "notes"
# An underscore inside a word, as in key_farm, is not emphasis.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")


def format_table(trials: pd.DataFrame, format: str = "table", per_trial: bool = False) -> str:
    """Return plain text, without a final newline, with a row per point or per trial.

    `csv` and `json` hold every column, and the others the main results for people.
    """
    if format not in FORMATS:
        raise InputError(f"There is no table format {format!r}. {suggest(format, FORMATS)}")
    trials = as_trials(trials)
    if format in ("csv", "json"):
        frame = trials if per_trial else summarize(trials)
        return to_csv(frame) if format == "csv" else to_json(frame)
    if trials.empty:
        return "No trials."
    points = group_trials(trials, every_row=per_trial)
    parts = (
        program_digests(points, per_trial) if ran_program(trials) else [digest(points, per_trial)]
    )
    lay_out = {"table": _terminal, "markdown": _markdown, "latex": _latex}[format]
    return "\n\n".join(map(lay_out, parts))


def _word_notes(notes: list[list[Note]], terse: bool) -> tuple[list[str], list[str]]:
    """Return each row's notes and the footnotes. With `terse`, rows only refer to footnotes."""
    footnotes: dict[str, int] = {}

    def refer(text: str) -> str:
        return f"({footnotes.setdefault(text, len(footnotes) + 1)})"

    def word(note: Note) -> str:
        if terse:
            return refer(f"{note.text}: {note.reason}" if note.reason else note.text)
        return f"{note.text} {refer(note.reason)}" if note.reason else note.text

    cells = [(" " if terse else ", ").join(map(word, row)) for row in notes]
    return cells, [f"({number}) {text}" for text, number in footnotes.items()]


def _width(column: Column) -> int:
    return max(map(cell_len, [column.heading, *column.cells]))


def _terminal(content: Digest) -> str:
    key_widths = [_width(column) for column in content.keys]
    result_widths = [_width(column) for column in content.results]
    notes, footnotes = _word_notes(content.notes, terse=False)
    longest_note = max(len(note) for cell in notes for note in cell.split(", "))
    gap = 2

    def room_for_notes() -> int:
        return _WIDTH - sum(width + gap for width in key_widths + result_widths)

    # A table that is too wide gives up its spacing, then notes in words, then unbroken keys.
    if room_for_notes() < longest_note:
        gap = 1
    if room_for_notes() < longest_note:
        notes, footnotes = _word_notes(content.notes, terse=True)
    needed = len(_NOTES) if longest_note else -gap
    while room_for_notes() < needed and max(key_widths, default=0) > _NARROWEST_KEY:
        key_widths[key_widths.index(max(key_widths))] -= 1

    # Each column becomes a list of cells, and each cell a list of lines.
    stacks = [
        [[_pad(part, width) for part in chop_cells(cell, width)] for cell in _cells(column)]
        for column, width in zip(content.keys, key_widths, strict=True)
    ]
    stacks += [
        [[cell.rjust(width)] for cell in _cells(column)]
        for column, width in zip(content.results, result_widths, strict=True)
    ]
    widths = key_widths + result_widths
    if longest_note:
        room = max(room_for_notes(), needed)
        stacks.append([_fold_notes(cell, room) for cell in [_NOTES, *notes]])
        widths.append(max(len(line) for cell in stacks[-1] for line in cell))

    lines = [
        (" " * gap).join(part or " " * width for part, width in zip(line, widths, strict=True))
        for row in zip(*stacks, strict=True)
        for line in zip_longest(*row)
    ]
    heading_lines = max(len(stack[0]) for stack in stacks)
    lines.insert(heading_lines, (" " * gap).join("-" * width for width in widths))
    blocks = [
        _wrap(content.caption),
        [line.rstrip() for line in lines],
        [line for text in footnotes + content.explanations for line in _wrap(text, indent="    ")],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _fold_notes(cell: str, room: int) -> list[str]:
    if len(cell) <= room:
        return [cell]
    return [line for note in cell.split(", ") for line in textwrap.wrap(note, room)]


def _cells(column: Column) -> list[str]:
    return [column.heading, *column.cells]


def _pad(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))


def _wrap(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(text, _WIDTH, subsequent_indent=indent, break_on_hyphens=False)


def _escape(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text)


def _latex(content: Digest) -> str:
    notes, footnotes = _word_notes(content.notes, terse=True)
    columns = [*content.keys, *content.results, *[Column(_NOTES, notes)] * any(notes)]
    frame = pd.DataFrame(zip(*(column.cells for column in columns), strict=True))
    frame.columns = pd.Index([column.heading for column in columns])
    return to_latex(frame, caption=content.caption, notes=footnotes + content.explanations).rstrip()


def _markdown(content: Digest) -> str:
    notes, footnotes = _word_notes(content.notes, terse=False)
    columns = [(column, False) for column in content.keys]
    columns += [(column, True) for column in content.results]
    if any(notes):
        columns.append((Column(_NOTES, notes), False))

    stacks = []
    for column, right_aligned in columns:
        cells = [_escape(cell) for cell in _cells(column)]
        width = max(3, *map(cell_len, cells))
        cells = [cell.rjust(width) if right_aligned else _pad(cell, width) for cell in cells]
        cells.insert(1, "-" * (width - 1) + (":" if right_aligned else "-"))
        stacks.append(cells)
    table = "\n".join(f"| {' | '.join(row)} |" for row in zip(*stacks, strict=True))
    blocks = [_escape(content.caption), table, *map(_escape, footnotes + content.explanations)]
    return "\n\n".join(block for block in blocks if block)
