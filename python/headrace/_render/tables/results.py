"""The table of a run's results, with a row per point or per trial."""

import math
from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from headrace._messages import counted
from headrace._render.tables.model import NO_RESULT, Cell, Column, Remark, Table
from headrace._schema.columns import CONDITIONS, FAILURES
from headrace._schema.criteria import OF_WAITS
from headrace._schema.extra_metrics import extra_metric
from headrace._schema.keys import is_file_key
from headrace._schema.keys.environment import ENV
from headrace._schema.keys.kernels import PARAMS
from headrace._schema.marks import MARKS
from headrace._schema.metrics import Metric
from headrace._stats.copies import are_replaced
from headrace._stats.intervals import Ids
from headrace._stats.keys import NULL
from headrace._stats.summary import ESTIMATED, Points, are_estimates, is_energy, numbers, texts
from headrace._stats.units import show_quantity
from headrace._stats.values import meaning, shorten, show_setting, show_value
from headrace._stats.work import stand_in_note, unit_in

_CAPTION_KEYS = (
    *("workload", "variant", "pattern", "workers", "window.length", "window.slide", "window.gap"),
    "aggregate",
    *("keys", "input.path", "allocator", "ownership", "wait", "batch", "rate", "duration"),
    "tuples",
)
_LONGEST_REASON = 400
# result: its heading, where the unit alone is none
_OF_WORKLOADS = {
    "throughput_per_s": "",
    "latency_p50_us": "p50",
    "latency_p99_us": "p99",
    "power_w": "power",
    "peak_rss_bytes": "memory",
}


class KeyedRows(NamedTuple):
    """A table's rows, the columns that tell them apart, and the row of each trial."""

    rows: pd.DataFrame
    keys: list[Column]
    row_of_trial: Ids


def results_table(
    points: Points,
    per_trial: bool,
    headings: dict[str, str] = _OF_WORKLOADS,
    legend: str = "p50 and p99 are latencies; memory is the peak.",
) -> Table:
    """The first result in `headings` gets its interval."""
    keyed = keyed_rows(points, per_trial)
    rows = keyed.rows
    if compares_waits(points):
        headings = headings | dict(zip(OF_WAITS, ("transit", "CPU"), strict=True))
        legend += " Transit is the median from the actual send; CPU is the graph's alone."
    shown = headings | {metric.name: metric.label for metric in counters_in(rows)}
    results = [result_column(rows, name, heading) for name, heading in shown.items()]
    results[1:1] = interval_columns(rows, next(iter(shown)))

    energy = headings[next(filter(is_energy, headings))].capitalize()
    return explained_table(points, per_trial, keyed, results, energy, legend)


def explained_table(
    points: Points,
    per_trial: bool,
    keyed: KeyedRows,
    results: list[Column],
    energy: str,
    legend: str,
) -> Table:
    """Add the keys, notes and remarks. `energy` is what the results call it, if they have any."""
    rows, keys, row_of_trial = keyed
    usual_count = None if per_trial else _usual_count(rows)
    notes = _explanations(rows, usual_count, energy, legend) + _malloc_settings(points)
    if stand_in := stand_in_note(points.trials):
        notes.append(f"{stand_in}.")
    remarks = remarks_on(rows, points.trials, row_of_trial, usual_count)
    return Table([*keys, *results], _caption(points), notes, remarks)


def keyed_rows(points: Points, per_trial: bool) -> KeyedRows:
    if not per_trial:
        keys = key_columns(points, np.arange(len(points.summary)))
        return KeyedRows(points.summary, keys, points.point_of_trial)
    order = np.lexsort((numbers(points.trials, "repeat"), points.point_of_trial))
    rows, keys = points.trials.iloc[order], key_columns(points, points.point_of_trial[order])
    if "repeat" in rows:
        keys.append(Column.of("repeat", map(show_value, rows["repeat"]), "key"))
    return KeyedRows(rows, keys, np.argsort(order))


def compares_waits(points: Points) -> bool:
    """Whether it has several wait policies at a set rate."""
    waits = points.keys.get("wait")
    is_paced = np.isfinite(numbers(points.trials, "graph_cpu_s")).any()
    return bool(is_paced and waits and len(waits.values) > 1)


def _usual_count(rows: pd.DataFrame) -> int:
    """The commonest, since a point that links groups has more trials than the others."""
    return int(max(rows["trials"][rows["trials"] > 0].mode(), default=0))


def key_columns(points: Points, point_of_row: Ids) -> list[Column]:
    columns = []
    for name in points.axes:
        key = points.keys[name]
        cells = [*(Cell(show_setting(name, each), size_of(each)) for each in key.values), Cell("-")]
        columns.append(Column(name, [cells[code] for code in key.codes[point_of_row]], "key"))
    return columns


def size_of(value: object) -> float | None:
    """Return the number by which a value such as "100k" sorts, if it has one."""
    size = meaning(value)[1]
    return size if isinstance(size, float) and math.isfinite(size) else None


def counters_in(rows: pd.DataFrame) -> list[Metric]:
    return [each for each in map(extra_metric, rows.columns) if each and each.group == "counters"]


def result_column(
    rows: pd.DataFrame, name: str, heading: str, with_intervals: bool = False
) -> Column:
    values = np.where(texts(rows, "status", default="ok") == "ok", numbers(rows, name), np.nan)
    common, own = _units(rows, name)
    details = intervals_of(rows, name) if with_intervals else [""] * len(rows)

    def cell(value: float, is_estimate: bool, detail: str) -> Cell:
        text = "~" * is_estimate + show_quantity(value, own)
        return Cell(text, value, detail) if math.isfinite(value) else Cell(NO_RESULT)

    cells = map(cell, values.tolist(), are_estimates(rows, name).tolist(), details)
    return Column(heading, list(cells), "number", common)


def interval_columns(rows: pd.DataFrame, name: str) -> list[Column]:
    """Return one, or none if no row has an interval."""
    spans = intervals_of(rows, name)
    return [Column.of("95% interval", (span or NO_RESULT for span in spans), "number")] * any(spans)


def intervals_of(rows: pd.DataFrame, name: str) -> list[str]:
    unit = _units(rows, name)[1]
    return [
        f"{show_quantity(low, unit)}–{show_quantity(high, unit)}" * math.isfinite(low)
        for low, high in zip(
            numbers(rows, f"{name}_low"), numbers(rows, f"{name}_high"), strict=True
        )
    ]


def _units(rows: pd.DataFrame, name: str) -> tuple[str, str]:
    """A long unit goes in the heading. A short one goes in each cell, with a prefix to suit it."""
    unit = unit_in(rows, name)
    return (unit, "") if "/" in unit else ("", unit)


def remarks_on(
    rows: pd.DataFrame, trials: pd.DataFrame, row_of_trial: Ids, usual_count: int | None = None
) -> list[list[Remark]]:
    remarks: list[list[Remark]] = [[] for _ in range(len(rows))]
    ok = texts(rows, "status", default="ok") == "ok"
    flags = {mark.word: ok & (numbers(rows, mark.column) == mark.raised_by) for mark in MARKS}
    for word, are_raised in (flags | {"replaced": are_replaced(rows)}).items():
        for row in np.flatnonzero(are_raised):
            remarks[row].append(Remark(word))

    sizes = Counter(row_of_trial.tolist())
    statuses, errors = texts(trials, "status", default="ok"), texts(trials, "error")
    outcomes = zip(row_of_trial.tolist(), statuses, errors, strict=True)
    troubles = Counter(each for each in outcomes if each[1] != "ok")
    for (row, status, error), count in troubles.items():
        text = "timed out" if status == "timeout" else status
        if status in FAILURES and sizes[row] > 1:
            text = f"{count} of {sizes[row]} {text}"
        remarks[row].append(Remark(text, shorten(" ".join(error.split()), _LONGEST_REASON)))
    for row in sizes.keys() - {row for row, _, _ in troubles}:
        if usual_count and sizes[row] != usual_count:
            remarks[row].append(Remark(counted(sizes[row], "trial")))
    return remarks


def fixed_settings(points: Points) -> dict[str, Hashable]:
    single = (name for name, key in points.keys.items() if len(key.values) == 1)
    return {name: points.keys[name].values[0] for name in single if name not in points.axes}


def _malloc_settings(points: Points) -> list[str]:
    """Name them, unless they have a column of their own."""
    name = "malloc_settings"
    values = points.keys[name].values if name in points.keys and name not in points.axes else []
    if not set(values) - {CONDITIONS[name]}:
        return []
    return [f"Malloc settings: {'; '.join(map(str, values))}."]


def _caption(points: Points) -> str:
    fixed = fixed_settings(points)
    groups = (f"{fixed.get('workload')}.", PARAMS, ENV)
    own = [name for name in fixed if name.startswith(groups) or is_file_key(name)]
    return " ".join(
        f"{name}={show_setting(name, fixed[name])}"
        for name in (*_CAPTION_KEYS, *own)
        if name in fixed and (name == "workers" or NULL not in points.keys[name].codes)
    )


def _explanations(rows: pd.DataFrame, count: int | None, energy: str, legend: str) -> list[str]:
    if count == 0:
        return ["No trial is ok."]
    lines = [legend] * bool(legend)
    if count is not None:
        basis = f"Medians of {count} trials" if count > 1 else "One trial a point"
        lines = [f"{basis}{'; an interval takes 6' * (count < 6)}. {legend}".rstrip()]
    sources = set(texts(rows, "energy_source")) - {""} if energy else set()
    if measured := sorted(sources - {ESTIMATED}):
        lines.append(f"{energy} is measured ({', '.join(measured)}), for whole sockets.")
    if ESTIMATED in sources:
        why = next(filter(None, texts(rows, "energy_note")), "").rstrip(".")
        lines.append(f"{energy} marked ~ is estimated from CPU time{f': {why}' * bool(why)}.")
    return lines + [f"{note}." for note in dict.fromkeys(texts(rows, "perf_note")) if note]
