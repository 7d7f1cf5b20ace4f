"""A comparison in words."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from headrace._errors import InputError
from headrace._messages import counted, printable, spell
from headrace._render.tables.model import Column, Table
from headrace._render.tables.text import to_markdown, to_text
from headrace._stats.gate import CANNOT_TELL, FAIL, PASS, spell_point
from headrace._stats.ratios import UNPAIRED, how_taken
from headrace._stats.summary import counted_trials, numbers
from headrace._stats.units import show_quantity
from headrace._stats.values import show_setting
from headrace._store.manifest import read_manifest
from headrace._tools.compare.comparison import Comparison

_MARKS = {PASS: "", CANNOT_TELL: " (cannot tell)", FAIL: " (fails)"}
_UNBROKEN = 24


def as_text(comparison: Comparison, width: int = 100) -> str:
    table = comparison.table
    ratios = [_number(value, "{:.3f}") for value in table["ratio"]]
    spans = (_span(row, lambda end: _number(end, "{:.3f}")) for row in table.itertuples())
    columns = [
        Column.of("ratio" if comparison.baseline else "new/old", ratios, "number"),
        Column.of("interval", spans, "number"),
        Column.of(
            "detectable",
            (_number(each, "{:.1f}%") for each in table["detectable_percent"]),
            "number",
        ),
    ]
    notes = [*_method(comparison), *_remarks(comparison), *filter(None, [_ending(comparison)])]
    return to_text(_table(comparison, columns, notes), width)


def as_markdown(comparison: Comparison) -> str:
    """For a pull request: the outcome first, changes in percent, and the method last."""
    table = comparison.table
    columns = [
        Column.of("change", map(_change, table["ratio"]), "number"),
        Column.of("95% interval", (_span(row, _change) for row in table.itertuples()), "number"),
    ]
    notes = [*_remarks(comparison), *comparison.cautions, " ".join(_method(comparison))]
    heading = _ending(comparison) or _tally(comparison)
    return f"### {heading.rstrip('.')}\n\n{to_markdown(_table(comparison, columns, notes))}"


def _table(comparison: Comparison, ratios: list[Column], notes: list[str]) -> Table:
    rows, baseline = comparison.table.to_dict("records"), comparison.baseline

    def medians(side: str) -> Iterator[str]:
        for row in rows:
            unit = comparison.metrics[row["metric"]].unit
            # A rate's name says its unit, which is long.
            yield "~" * row["estimated"] + show_quantity(row[side], "" if "/" in unit else unit)

    def key(name: str) -> Column:
        texts = [show_setting(name, row[name]) for row in rows]
        return Column.of(name, texts, "key" if max(map(len, texts)) > _UNBROKEN else "text")

    marks = _MARKS if comparison.fail_beyond is not None else {}
    verdicts = (row["verdict"] + marks.get(row["outcome"], "") for row in rows)
    columns = [
        *map(key, comparison.axes),
        *[Column.of("metric", (row["metric"] for row in rows))] * (len(comparison.metrics) > 1),
        Column.of("baseline" if baseline else "old", medians("old"), "number"),
        Column.of("this" if baseline else "new", medians("new"), "number"),
        *ratios,
        Column.of("verdict", verdicts),
    ]
    caption = f"Comparison of {' and '.join(comparison.metrics)}"
    if baseline:
        caption += f" with the baseline {baseline.by}={show_setting(baseline.by, baseline.value)}"
    return Table(columns, caption, notes)


def _span(row: Any, spelled: Callable[[float], str]) -> str:
    return "-" if math.isnan(row.low) else f"{spelled(row.low)} to {spelled(row.high)}"


def _change(ratio: float) -> str:
    return _number(100 * (ratio - 1), "{:+.1f}%")


def _number(value: float, form: str) -> str:
    if math.isnan(value):
        return "-"
    return form.format(value) if value < 1e6 else form.replace("f}", "g}").format(value)


def _method(comparison: Comparison) -> list[str]:
    table = comparison.table
    values = "Values are medians." + " ~ marks an estimate." * bool(table["estimated"].any())
    pairings = table["pairing"].dropna()
    lines = [values + f" {how_taken(pairings)}" * bool(len(pairings))]
    detectable = table["detectable_percent"].dropna()
    if len(detectable):
        lines.append(
            f"The 95% intervals hold together for {counted(len(detectable), 'comparison')}. The "
            f"smallest change that they could show is {detectable.min():.1f}%"
            + f", and {detectable.max():.1f}% at the noisiest point" * (len(detectable) > 1)
            + "."
        )
    return lines


def _remarks(comparison: Comparison) -> list[str]:
    table, lines = comparison.table, []
    is_mixed = UNPAIRED in (pairings := set(table["pairing"].dropna())) and len(pairings) > 1
    for row in table.to_dict("records"):
        notes = [row["notes"], UNPAIRED * (is_mixed and row["pairing"] == UNPAIRED)]
        if any(notes):
            point = spell_point({name: row[name] for name in comparison.axes})
            lines.append(f"{point or 'The point'}: {'; '.join(filter(None, notes))}.")
    return lines + [f"{reason.text.capitalize()}." for reason in comparison.reasons]


def _tally(comparison: Comparison) -> str:
    counts = comparison.table["verdict"].value_counts()
    return ", ".join(f"{verdict}: {count:,}" for verdict, count in counts.items()).capitalize()


def _ending(comparison: Comparison) -> str:
    table, limit = comparison.table, comparison.fail_beyond
    if limit is None:
        return ""
    count = (table["outcome"] == comparison.outcome).sum()
    where = f" at {count:,} of {counted(len(table), 'point')}" if count else ""
    endings = {
        PASS: f"Pass: no point that was compared is worse by over {limit:g}%.",
        CANNOT_TELL: f"Cannot tell{where}, with a limit of {limit:g}%.",
        FAIL: f"Fail{where}, with a limit of {limit:g}%.",
    }
    return endings[comparison.outcome]


def cautions_of(old: pd.DataFrame, new: pd.DataFrame) -> list[str]:
    """What else, besides their keys, sets two runs apart."""
    cautions = []
    with suppress(KeyError, InputError):  # A frame need not know its folder.
        then, now = (read_manifest(Path(each.attrs["folder"])) for each in (old, new))
        if changes := [
            f"{name} {spell(value)} to {spell(now.machine[name])}"
            for name, value in then.machine.items()
            if now.machine.get(name, value) != value
        ]:
            cautions.append(
                f"The machines differ, so the ratios show that too: {', '.join(changes)}."
            )
        if files := [path for path, sha in then.inputs.items() if now.inputs.get(path, sha) != sha]:
            cautions.append(f"These files changed between the runs: {', '.join(files)}.")
    disturbed = [
        int((numbers(counted_trials(each), "disturbed") == 1).sum()) for each in (old, new)
    ]
    if any(disturbed):
        cautions.append(
            f"{counted(disturbed[0], 'trial')} of the old run and {disturbed[1]:,} of the new "
            "stayed disturbed. On such a machine, measure both in one sweep and compare its "
            "points with --by: drift then hits both alike."
        )
    return list(map(printable, cautions))
