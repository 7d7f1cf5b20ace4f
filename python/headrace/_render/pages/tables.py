"""The tables of a page. A cell that shows a number sorts by its true value."""

import csv
import math
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from headrace._messages import counted
from headrace._render.pages.stored import StoredRun
from headrace._schema.extra_metrics import extra_metric
from headrace._schema.metrics import METRICS, Metric
from headrace._stats.summary import ESTIMATED, FAILURES, is_energy, numbers, texts
from headrace._stats.units import show_quantity
from headrace._stats.values import meaning, shorten, show_setting
from headrace._stats.work import unit_in
from headrace._store.marks import MARKS

_OF_WORKLOADS = (
    *("throughput_per_s", "sustainable_low_per_s", "latency_p50_us", "latency_p99_us"),
    *("power_w", "tuples_per_j", "peak_rss_bytes"),
)
_OF_PROGRAMS = ("wall_s", "cpu_s", "energy_j", "peak_rss_bytes")
_MOST_POINTS = 1000
_MOST_FAILURES = 100
_MOST_DATA_ROWS = 200
_MOST_DATA_COLUMNS = 40
_LONGEST_DATUM = 200


@dataclass(frozen=True)
class Cell:
    """`detail` goes on a second line."""

    text: str
    value: float | None = None
    detail: str = ""


@dataclass(frozen=True)
class Column:
    """`kind` is key, number, notes or prose."""

    heading: str
    kind: str
    cells: list[Cell]
    unit: str = ""


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    notes: list[str] = field(default_factory=list)

    @property
    def rows(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))


def results_table(run: StoredRun) -> Table | None:
    """Return a row per point, with its medians and their intervals."""
    if run.trials.empty:
        return None
    points = run.points
    rows = points.summary.iloc[:_MOST_POINTS]
    columns = [
        Column(name, "key", [_key_cell(name, points.keys[name].value(i)) for i in range(len(rows))])
        for name in points.axes
    ]
    columns += [_result_column(rows, metric) for metric in _shown_metrics(run)]
    counts = numbers(rows, "trials").tolist()
    columns.append(Column("Ok trials", "number", [Cell(f"{each:.0f}", each) for each in counts]))
    if any(remarks := _remarks(rows)):
        columns.append(Column("Notes", "notes", list(map(Cell, remarks))))

    notes = ["Medians of the ok trials; from 6 trials on, the 95% interval is beneath."]
    if ESTIMATED in texts(rows, "energy_source"):
        notes.append("What is marked ~ is estimated from CPU time.")
    if len(points.summary) > len(rows):
        notes.append(
            f"These are the first {len(rows):,} of {len(points.summary):,} points; headrace show "
            "prints them all."
        )
    return Table(columns, notes)


def _key_cell(name: str, value: Hashable) -> Cell:
    if value is None:
        return Cell("-")
    size = meaning(value)[1]
    return Cell(show_setting(name, value), size if isinstance(size, float) else None)


def _shown_metrics(run: StoredRun) -> list[Metric]:
    """Return the usual results, those that the experiment plots, and counted events."""
    names: list[str] = list(_OF_PROGRAMS if run.is_program else _OF_WORKLOADS)
    if (numbers(run.trials, "processes") > 1).any():
        names.append("peak_total_rss_bytes")
    plots = run.manifest.experiment.get("plots")
    names += [str(each.get("y")) for each in plots or () if isinstance(each, dict)]
    metrics = [METRICS.get(name) or extra_metric(name) for name in names]
    metrics += [
        each for each in map(extra_metric, run.trials.columns) if each and each.group == "counters"
    ]
    summary = run.points.summary
    return [
        metric
        for metric in dict.fromkeys(filter(None, metrics))
        if f"{metric.name}_low" in summary and np.isfinite(numbers(summary, metric.name)).any()
    ]


def _result_column(rows: pd.DataFrame, metric: Metric) -> Column:
    # A long unit goes in the heading. A short one has a prefix that suits each cell.
    own, common = ("", unit_in(rows, metric.name)) if "/" in metric.unit else (metric.unit, "")
    estimated = (texts(rows, "energy_source") == ESTIMATED) & is_energy(metric.name)
    parts = (numbers(rows, metric.name + end).tolist() for end in ("", "_low", "_high"))

    def cell(is_estimate: bool, value: float, low: float, high: float) -> Cell:
        if not math.isfinite(value):
            return Cell("-")
        span = f"{show_quantity(low, own)}–{show_quantity(high, own)}" * math.isfinite(low)
        return Cell("~" * is_estimate + show_quantity(value, own), value, span)

    return Column(metric.label, "number", list(map(cell, estimated.tolist(), *parts)), common)


def _remarks(rows: pd.DataFrame) -> list[str]:
    statuses, failures = texts(rows, "status"), numbers(rows, "failed")
    remarks = [
        [f"{failed:.0f} failed"] if failed else [status] * (status != "ok")
        for status, failed in zip(statuses, failures, strict=True)
    ]
    for mark in MARKS:
        for row in np.flatnonzero(numbers(rows, mark.column) == mark.raised_by):
            remarks[row].append(mark.word)
    return [", ".join(each) for each in remarks]


def failures_of(run: StoredRun) -> Counter[tuple[str, str, str]]:
    """Count the failed trials by their point's name, their status and their reason."""
    statuses, errors = texts(run.trials, "status"), texts(run.trials, "error")
    failed = np.isin(statuses, FAILURES)
    if not failed.any():
        return Counter()
    owners = run.points.point_of_trial[failed].tolist()
    failures: Counter[tuple[str, str, str]] = Counter()
    for (point, status, error), count in Counter(
        zip(owners, statuses[failed], errors[failed], strict=True)
    ).items():
        failures[run.label(point), status, run.shareable(error)] += count
    return failures


def failures_table(failures: Counter[tuple[str, str, str]]) -> Table | None:
    if not failures:
        return None
    shown = list(failures)[:_MOST_FAILURES]
    labels, statuses, reasons = (list(map(Cell, each)) for each in zip(*shown, strict=True))
    columns = [Column("Point", "prose", labels)] * any(label.text for label in labels)
    columns += [
        Column("Reason", "prose", reasons),
        Column("Status", "key", statuses),
        Column("Trials", "number", [Cell(f"{failures[each]:,}", failures[each]) for each in shown]),
    ]
    rest = failures.total() - sum(failures[each] for each in shown)
    note = f"Not listed: {counted(rest, 'more trial')}. headrace show --trials prints them all."
    return Table(columns, [note] * bool(rest))


def data_table(path: Path) -> Table | None:
    """Read a figure's CSV file. Raises OSError or csv.Error if it cannot be read."""
    with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        lines = filter(None, csv.reader(file))
        headings = next(lines, [])[:_MOST_DATA_COLUMNS]
        rows = list(islice(lines, _MOST_DATA_ROWS))
        total = len(rows) + sum(1 for _ in lines)
    columns = [
        _data_column(heading, (row[index] if index < len(row) else "" for row in rows))
        for index, heading in enumerate(headings)
    ]
    columns = [column for column in columns if any(cell.text for cell in column.cells)]
    note = f"These are the first {len(rows):,} of the {total:,} rows of {path.name}."
    return Table(columns, [note] * (total > len(rows))) if columns else None


def _data_column(heading: str, fields: Iterable[str]) -> Column:
    cells = list(map(_datum, fields))
    is_numeric = all(cell.value is not None for cell in cells if cell.text)
    return Column(heading, "number" if is_numeric else "key", cells)


def _datum(text: str) -> Cell:
    if text[:2] in ("'=", "'+", "'-", "'@"):  # The quote only keeps a spreadsheet from running it.
        text = text[1:]
    kind, size = meaning(text)
    if not isinstance(size, float) or not math.isfinite(size):
        return Cell(shorten(text, _LONGEST_DATUM))
    if kind == "count" and "." in text and text[-1].isdigit():
        text = f"{size:,.0f}" if abs(size) >= 1000 else f"{size:.4g}"
    return Cell(text, size)
