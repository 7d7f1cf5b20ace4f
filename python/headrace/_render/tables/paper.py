"""The cells and notes that the tables for a paper share."""

import math
from collections.abc import Iterable

from headrace._render.tables.model import NO_RESULT, Cell
from headrace._stats.units import three_digits


def paper_cell(
    value: float, ends: Iterable[float], factor: float, marks: str, annotation: str = ""
) -> Cell:
    """Give the numbers in multiples of `factor`, with any `ends` in brackets."""
    if not math.isfinite(value):
        return Cell(NO_RESULT)
    span = ", ".join(three_digits(end / factor) for end in ends if math.isfinite(end))
    details = [f"[{span}]"] * bool(span) + [f"({annotation})"] * bool(annotation)
    return Cell(three_digits(value / factor), None, " ".join(details), marks)


def trial_range(counts: Iterable[float]) -> str:
    """Return "6" or "4 to 6" for the points that have trials, and nothing if none has."""
    ordered = sorted(set(counts) - {0})
    return " to ".join(dict.fromkeys(f"{count:.0f}" for count in ordered[:1] + ordered[-1:]))


def dash_note(cells: Iterable[Cell]) -> list[str]:
    return ["A dash stands for no result."] * any(cell.text == NO_RESULT for cell in cells)
