"""What a table for people says, before it is laid out."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from headrace._schema.columns import CONDITIONS
from headrace._schema.extra_metrics import extra_metric
from headrace._schema.keys.environment import ENV
from headrace._schema.keys.kernels import PARAMS
from headrace._schema.metrics import METRICS
from headrace._stats.copies import are_replaced
from headrace._stats.intervals import Ids
from headrace._stats.keys import NULL
from headrace._stats.summary import ESTIMATED, FAILURES, Points, is_energy, numbers, texts
from headrace._stats.units import show_quantity
from headrace._stats.values import printable, shorten, show_setting, show_value
from headrace._stats.work import stand_in_note, unit_in
from headrace._store.marks import MARKS

_CAPTION_KEYS = (
    *("workload", "variant", "pattern", "workers", "window.length", "window.slide", "aggregate"),
    *("keys", "input.path", "allocator", "ownership", "wait", "batch", "rate", "duration"),
    "tuples",
)
_LONGEST_REASON = 400


@dataclass(frozen=True)
class Note:
    text: str
    reason: str = ""


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[str]


@dataclass(frozen=True)
class Digest:
    caption: str
    keys: list[Column]
    results: list[Column]
    notes: list[list[Note]]
    explanations: list[str]


@dataclass(frozen=True)
class Layout:
    """The results to show. The first gets an interval, and an empty heading is its unit."""

    headings: dict[str, str]
    legend: str


_OF_WORKLOADS = Layout(
    {
        "throughput_per_s": "",
        "latency_p50_us": "p50",
        "latency_p99_us": "p99",
        "power_w": "power",
        "peak_rss_bytes": "memory",
    },
    "p50 and p99 are latencies; memory is the peak.",
)


def digest(points: Points, per_trial: bool, layout: Layout = _OF_WORKLOADS) -> Digest:
    """Pick and word the columns, with a row per point or per trial."""
    trials = points.trials
    if per_trial:
        order = np.lexsort((numbers(trials, "repeat"), points.point_of_trial))
        rows, point_of_row = trials.iloc[order], points.point_of_trial[order]
        row_of_trial = np.argsort(order)
    else:
        rows, point_of_row = points.summary, np.arange(len(points.summary))
        row_of_trial = points.point_of_trial

    keys = key_columns(points, point_of_row)
    if per_trial and "repeat" in rows:
        keys.append(Column("repeat", [show_value(each) for each in rows["repeat"]]))

    usual_count = 1 if per_trial else int(rows["trials"].max())
    notes = _flag_notes(rows)
    _add_outcome_notes(notes, trials, row_of_trial.tolist(), usual_count)
    explanations = _explanations(rows, None if per_trial else usual_count, layout)
    explanations += _malloc_settings(points)
    if stand_in := stand_in_note(trials):
        explanations.append(f"{stand_in}.")
    return Digest(_caption(points), keys, _result_columns(rows, layout), notes, explanations)


def key_columns(points: Points, point_of_row: Ids) -> list[Column]:
    columns = []
    for name in points.axes:
        key = points.keys[name]
        shown = [*(show_setting(name, value) for value in key.values), "-"]
        columns.append(Column(printable(name), [shown[code] for code in key.codes[point_of_row]]))
    return columns


def _malloc_settings(points: Points) -> list[str]:
    """Name them, unless they have a column of their own."""
    name = "malloc_settings"
    values = points.keys[name].values if name in points.keys and name not in points.axes else []
    if not set(values) - {CONDITIONS[name]}:
        return []
    return [f"Malloc settings: {printable('; '.join(map(str, values)))}."]


def _caption(points: Points) -> str:
    fixed = {
        name: show_setting(name, key.values[0])
        for name, key in points.keys.items()
        if len(key.values) == 1 and name not in points.axes
    }
    own = [name for name in fixed if name.startswith((f"{fixed.get('workload')}.", PARAMS, ENV))]
    applies_everywhere = [
        name
        for name in (*_CAPTION_KEYS, *own)
        if name in fixed and (name == "workers" or NULL not in points.keys[name].codes)
    ]
    return " ".join(f"{printable(name)}={fixed[name]}" for name in applies_everywhere)


def _result_columns(rows: pd.DataFrame, layout: Layout) -> list[Column]:
    ok = texts(rows, "status", default="ok") == "ok"
    columns = []
    units = {name: METRICS[name].unit if shown else "" for name, shown in layout.headings.items()}
    for name, heading in layout.headings.items():
        values = np.where(ok, numbers(rows, name), np.nan)
        cells = [show_quantity(value, units[name]) for value in values.tolist()]
        if is_energy(name):
            estimated = (texts(rows, "energy_source") == ESTIMATED) & np.isfinite(values)
            cells = ["~" * bool(mark) + cell for mark, cell in zip(estimated, cells, strict=True)]
        columns.append(Column(heading or unit_in(rows, name), cells))

    main, unit = next(iter(units.items()))
    lows, highs = numbers(rows, f"{main}_low"), numbers(rows, f"{main}_high")
    if np.isfinite(lows).any():
        spans = [
            f"{show_quantity(low, unit)}–{show_quantity(high, unit)}" if np.isfinite(low) else "-"
            for low, high in zip(lows, highs, strict=True)
        ]
        columns.insert(1, Column("95% interval", spans))
    for metric in map(extra_metric, rows.columns):
        if metric and metric.group == "counters":
            values = np.where(ok, numbers(rows, metric.name), np.nan)
            columns.append(Column(metric.label, [show_quantity(n, metric.unit) for n in values]))
    return columns


def _flag_notes(rows: pd.DataFrame) -> list[list[Note]]:
    notes: list[list[Note]] = [[] for _ in range(len(rows))]
    ok = texts(rows, "status", default="ok") == "ok"
    for mark in MARKS:
        for row in np.flatnonzero(ok & (numbers(rows, mark.column) == mark.raised_by)):
            notes[row].append(Note(mark.word))
    for row in np.flatnonzero(are_replaced(rows)):
        notes[row].append(Note("replaced"))
    return notes


def _add_outcome_notes(
    notes: list[list[Note]], trials: pd.DataFrame, row_of_trial: list[int], usual_count: int
) -> None:
    statuses, errors = texts(trials, "status", default="ok"), texts(trials, "error")
    sizes = Counter(row_of_trial)
    troubles = Counter(
        each for each in zip(row_of_trial, statuses, errors, strict=True) if each[1] != "ok"
    )
    for (row, status, error), count in troubles.items():
        text = "timed out" if status == "timeout" else printable(status)
        if status in FAILURES and sizes[row] > 1:
            text = f"{count} of {sizes[row]} {text}"
        reason = shorten(printable(" ".join(error.split())), _LONGEST_REASON)
        notes[row].append(Note(text, reason))
    troubled = {row for row, _, _ in troubles}
    for row, size in sizes.items():
        if size < usual_count and row not in troubled:
            notes[row].append(Note(_trials(size)))


def _trials(count: int) -> str:
    return "1 trial" if count == 1 else f"{count} trials"


def _explanations(rows: pd.DataFrame, usual_count: int | None, layout: Layout) -> list[str]:
    if usual_count == 0:
        return ["No trial is ok."]
    lines = [layout.legend]
    subject = next(filter(is_energy, layout.headings))
    subject = layout.headings[subject].capitalize()
    if usual_count is not None:
        counted = f"Medians of {_trials(usual_count)}" if usual_count > 1 else "One trial a point"
        too_few = "; an interval takes 6" if usual_count < 6 else ""
        lines = [f"{counted}{too_few}. {lines[0]}"]
    sources = set(texts(rows, "energy_source")) - {""}
    if measured := sorted(sources - {ESTIMATED}):
        lines.append(
            f"{subject} is measured ({printable(', '.join(measured))}), for whole sockets."
        )
    if ESTIMATED in sources:
        why = next((note for note in texts(rows, "energy_note") if note), "").rstrip(".")
        lead = f"{subject} marked ~ is estimated from CPU time"
        lines.append(f"{lead}: {printable(why)}." if why else f"{lead}.")
    lines += [f"{printable(note)}." for note in dict.fromkeys(texts(rows, "perf_note")) if note]
    return lines
