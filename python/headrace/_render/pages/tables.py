"""The tables of a page. A cell that shows a number sorts by its true value."""

import csv
from collections import Counter
from functools import cache
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np

from headrace._messages import counted
from headrace._render.pages.stored import StoredRun
from headrace._render.tables.model import Cell, Column, Table, round_for_reading
from headrace._render.tables.results import (
    compares_waits,
    counters_in,
    key_columns,
    remarks_on,
    result_column,
    size_of,
)
from headrace._schema.columns import FAILURES, find_metric
from headrace._schema.criteria import OF_WAITS
from headrace._schema.metrics import Metric
from headrace._schema.printed_metrics import printed_metrics
from headrace._stats.summary import ESTIMATED, numbers, texts
from headrace._stats.values import shorten

_OF_WORKLOADS = (
    *("throughput_per_s", "sustainable_low_per_s", "latency_p50_us", "latency_p99_us"),
    *("window_latency_p50_us", "power_w", "tuples_per_j", "peak_rss_bytes"),
)
_OF_PROGRAMS = (
    *("wall_s", "cpu_s", "energy_j", "peak_rss_bytes"),
    *("service_cpu_s", "service_peak_rss_bytes"),
)
_MOST_POINTS = 1000
_MOST_FAILURES = 100
_MOST_DATA_ROWS = 200
_MOST_DATA_COLUMNS = 40
_LONGEST_DATUM = 200


def points_table(run: StoredRun) -> Table | None:
    """Return a row per point, with its medians and their intervals."""
    if run.trials.empty:
        return None
    total = len(run.points.summary)
    shown = np.arange(min(total, _MOST_POINTS))
    points = run.points.take(shown)
    rows = points.summary
    columns = key_columns(points, shown)
    columns += [result_column(rows, each.name, each.label, True) for each in _shown_metrics(run)]
    columns.append(Column("Ok trials", [Cell(str(n), n) for n in rows["trials"]], "number"))
    # The reasons have their own table, without local paths.
    remarks = remarks_on(rows, points.trials.drop(columns="error"), points.point_of_trial)
    if any(remarks):
        words = (", ".join(remark.text for remark in row) for row in remarks)
        columns.append(Column.of("Notes", words, "notes"))

    notes = ["Medians of the ok trials; from 6 trials on, the 95% interval is beneath."]
    if ESTIMATED in texts(rows, "energy_source"):
        notes.append("What is marked ~ is estimated from CPU time.")
    if total > len(rows):
        notes.append(
            f"These are the first {len(rows):,} of {total:,} points; headrace show prints them all."
        )
    return Table(columns, notes=notes)


def _shown_metrics(run: StoredRun) -> list[Metric]:
    """Return the usual results, those that the experiment plots, and counted events."""
    names: list[str] = list(_OF_PROGRAMS if run.is_program else _OF_WORKLOADS)
    if (numbers(run.trials, "processes") > 1).any():
        names.append("peak_total_rss_bytes")
    if compares_waits(run.points):
        names += OF_WAITS
    names += run.plotted
    printed = printed_metrics(run.trials.columns).values()
    metrics = [*printed, *map(find_metric, names), *counters_in(run.trials)]
    summary = run.points.summary
    return [
        metric
        for metric in dict.fromkeys(filter(None, metrics))
        if f"{metric.name}_low" in summary and np.isfinite(numbers(summary, metric.name)).any()
    ]


def failures_of(run: StoredRun) -> Counter[tuple[str, str, str]]:
    """Count the failed trials by their point's name, their status and their reason."""
    statuses, errors = texts(run.trials, "status"), texts(run.trials, "error")
    label, shareable = cache(run.label), cache(run.shareable)
    return Counter(
        (label(int(run.points.point_of_trial[trial])), statuses[trial], shareable(errors[trial]))
        for trial in np.flatnonzero(np.isin(statuses, FAILURES))
    )


def failures_table(failures: Counter[tuple[str, str, str]]) -> Table | None:
    if not failures:
        return None
    shown = list(failures)[:_MOST_FAILURES]
    labels, statuses, reasons = zip(*shown, strict=True)
    columns = [
        *[Column.of("Point", labels, "prose")] * any(labels),
        Column.of("Reason", reasons, "prose"),
        Column.of("Status", statuses),
        Column("Trials", [Cell(f"{failures[each]:,}", failures[each]) for each in shown], "number"),
    ]
    rest = failures.total() - sum(failures[each] for each in shown)
    note = f"Not listed: {counted(rest, 'more trial')}. headrace show --trials prints them all."
    return Table(columns, notes=[note] * bool(rest))


def data_table(path: Path) -> Table | None:
    """Read a figure's CSV file. Raises OSError or csv.Error if it cannot be read."""
    with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        lines = filter(None, csv.reader(file))
        headings = next(lines, [])[:_MOST_DATA_COLUMNS]
        rows = list(islice(lines, _MOST_DATA_ROWS))
        total = len(rows) + sum(1 for _ in lines)
    columns = []
    for heading, *fields in islice(zip_longest(headings, *rows, fillvalue=""), len(headings)):
        cells = list(map(_datum, fields))
        is_numeric = all(cell.value is not None for cell in cells if cell.text)
        columns += [Column(heading, cells, "number" if is_numeric else "text")] * any(fields)
    note = f"These are the first {len(rows):,} of the {total:,} rows of {path.name}."
    return Table(columns, notes=[note] * (total > len(rows))) if columns else None


def _datum(text: str) -> Cell:
    if text[:2] in ("'=", "'+", "'-", "'@"):  # The quote only keeps a spreadsheet from running it.
        text = text[1:]
    if (size := size_of(text)) is None:
        return Cell(shorten(text, _LONGEST_DATUM))
    return Cell(round_for_reading(size) if "." in text and text[-1].isdigit() else text, size)
