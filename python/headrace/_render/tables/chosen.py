"""The results that a user names, each with its interval."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from headrace._errors import InputError
from headrace._render.tables.model import NO_RESULT, Cell, Column, Table
from headrace._render.tables.results import (
    explained_table,
    interval_columns,
    keyed_rows,
    result_column,
)
from headrace._schema.columns import find_metric
from headrace._schema.marks import MARKS, letters_of
from headrace._stats.keys import is_recorded
from headrace._stats.requirements import numeric_metric
from headrace._stats.summary import (
    are_estimates,
    doubts_of,
    group_trials,
    is_energy,
    numbers,
    texts,
)
from headrace._stats.units import scaled_heading, three_digits
from headrace._stats.work import stand_in_note, unit_in

_ENDS = ("", "_low", "_high")


class Chosen:
    def __init__(self, trials: pd.DataFrame, names: Sequence[str], per_trial: bool) -> None:
        self._names = list(dict.fromkeys(filter(None, (str(name).strip() for name in names))))
        if not self._names:
            raise InputError("No metric is named. Give one, such as throughput_per_s.")
        points = group_trials(trials, every_row=per_trial)
        added = {name for name in trials.columns if not is_recorded(name)} - points.keys.keys()
        for name in self._names:
            if name not in added:
                numeric_metric(name, trials.columns)
        self._points, self._per_trial = points, per_trial
        self._rows, self._keys, _ = keyed_rows(points, per_trial)

    def frame(self) -> pd.DataFrame:
        """Keep what qualifies the numbers, too."""
        results = [
            name + end for name in self._names for end in _ENDS[: 1 if self._per_trial else 3]
        ]
        counts = ["repeat"] if self._per_trial else ["trials", "failed"]
        source = ["energy_source"] * any(map(is_energy, self._names))
        flags = (mark.column for mark in MARKS)
        wanted = [*self._points.axes, *counts, "status", *results, *source, *flags]
        return self._rows.reindex(columns=wanted)

    def for_reading(self) -> Table:
        columns = []
        for name in self._names:
            columns.append(replace(result_column(self._rows, name, name), unit=""))
            columns += interval_columns(self._rows, name)
        energy = next(filter(is_energy, self._names), "")
        return explained_table(self._points, self._per_trial, columns, energy, "")

    def for_paper(self) -> Table:
        columns = list(map(self._paper_column, self._names))
        cells = [cell for column in columns for cell in column.cells]
        counts = sorted(set(numbers(self._rows, "trials").tolist()) - {0})
        notes = []
        if not self._per_trial and counts:
            span = " to ".join(dict.fromkeys(f"{count:.0f}" for count in (counts[0], counts[-1])))
            brackets = ", with 95% intervals in brackets" * any(cell.detail for cell in cells)
            notes.append(
                "One trial a point." if span == "1" else f"Medians of {span} trials{brackets}."
            )
        notes += ["A dash stands for no result."] * any(cell.text == NO_RESULT for cell in cells)
        notes += [f"{note}." for note in filter(None, [stand_in_note(self._points.trials)])]
        return Table([*self._keys, *columns], notes=notes)

    def _paper_column(self, name: str) -> Column:
        """All its cells are in one unit, which the heading names."""
        rows = self._rows
        values, lows, highs = (numbers(rows, name + end) for end in _ENDS)
        values = np.where(texts(rows, "status", default="ok") == "ok", values, np.nan)
        sizes = np.abs(values[np.isfinite(values)])
        metric = find_metric(name, rows.columns)
        factor, heading = scaled_heading(
            metric.label if metric else name,
            float(np.median(sizes)) if len(sizes) else 0,
            unit_in(rows, name),
        )
        flags = are_estimates(rows, name), doubts_of(rows), numbers(rows, "kept_up") == 0
        letters = map(letters_of, *flags, numbers(rows, "failed") > 0)

        def cell(value: float, low: float, high: float, marks: str) -> Cell:
            if not np.isfinite(value):
                return Cell(NO_RESULT)
            ends = [three_digits(end / factor) for end in (low, high) if np.isfinite(end)]
            return Cell(
                three_digits(value / factor), value, f"[{', '.join(ends)}]" * bool(ends), marks
            )

        return Column(heading, list(map(cell, values, lows, highs, letters)), "number")
