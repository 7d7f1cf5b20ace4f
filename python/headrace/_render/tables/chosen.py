"""The results that a user names, each with its interval."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from headrace._errors import InputError
from headrace._render.tables.model import Column, Table
from headrace._render.tables.paper import dash_note, paper_cell, trial_range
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
from headrace._stats.units import scaled_heading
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
        self._keyed = keyed_rows(points, per_trial)
        self._rows = self._keyed.rows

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
        return explained_table(self._points, self._per_trial, self._keyed, columns, energy, "")

    def for_paper(self) -> Table:
        columns = list(map(self._paper_column, self._names))
        cells = [cell for column in columns for cell in column.cells]
        notes = []
        if not self._per_trial and (span := trial_range(self._rows["trials"])):
            brackets = ", with 95% intervals in brackets" * any(cell.detail for cell in cells)
            notes.append(
                "One trial a point." if span == "1" else f"Medians of {span} trials{brackets}."
            )
        notes += dash_note(cells)
        notes += [f"{note}." for note in filter(None, [stand_in_note(self._points.trials)])]
        return Table([*self._keyed.keys, *columns], notes=notes)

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
        cells = [
            paper_cell(value, (low, high), factor, marks)
            for value, low, high, marks in zip(values, lows, highs, letters, strict=True)
        ]
        return Column(heading, cells, "number")
