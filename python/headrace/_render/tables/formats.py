"""A run's results in the format that was asked for."""

from collections.abc import Sequence

import pandas as pd

from headrace._errors import InputError
from headrace._messages import suggest
from headrace._render.tables.chosen import Chosen
from headrace._render.tables.export import to_csv, to_json
from headrace._render.tables.latex import to_longtable
from headrace._render.tables.model import Table
from headrace._render.tables.predictions import predictions_table
from headrace._render.tables.programs import program_tables
from headrace._render.tables.results import results_table
from headrace._render.tables.tabulars import to_tabulars
from headrace._render.tables.text import to_markdown, to_text
from headrace._stats.ranking import summarize
from headrace._stats.summary import as_trials, group_trials, ran_program

FORMATS = ("table", "csv", "json", "markdown", "latex")


def format_table(
    trials: pd.DataFrame, format: str, per_trial: bool, metrics: Sequence[str] | None
) -> str:
    """Return plain text, without a final newline, with a row per point or per trial.

    Without `metrics`, `csv` and `json` hold every column, and the others the main results.
    """
    if format not in FORMATS:
        raise InputError(f"There is no table format {format!r}. {suggest(format, FORMATS)}")
    trials = as_trials(trials)
    if format in ("csv", "json"):
        if metrics is None:
            frame = trials if per_trial else summarize(trials)
        else:
            frame = Chosen(trials, metrics, per_trial).frame()
        return to_csv(frame) if format == "csv" else to_json(frame)
    if trials.empty:
        return "No trials."
    if format == "latex" and metrics is not None:
        return to_tabulars([Chosen(trials, metrics, per_trial).for_paper()])
    write = to_text if format == "table" else to_markdown if format == "markdown" else to_longtable
    return "\n\n".join(map(write, tables_of(trials, per_trial, metrics)))


def tables_of(trials: pd.DataFrame, per_trial: bool, metrics: Sequence[str] | None) -> list[Table]:
    if metrics is not None:
        return [Chosen(trials, metrics, per_trial).for_reading()]
    points = group_trials(trials, every_row=per_trial)
    if ran_program(points.trials):
        return program_tables(points, per_trial)
    predictions = predictions_table(points, per_trial)
    return [results_table(points, per_trial), *([predictions] if predictions else [])]
