"""A comparison in words."""

import math
from contextlib import suppress
from pathlib import Path

import pandas as pd

from headrace._errors import InputError
from headrace._messages import counted, printable, spell
from headrace._stats.gate import CANNOT_TELL, FAIL, PASS, spell_point
from headrace._stats.requirements import numeric_metric
from headrace._stats.summary import counted_trials, numbers
from headrace._stats.units import show_quantity
from headrace._stats.values import show_setting
from headrace._store.manifest import read_manifest
from headrace._tools.compare.comparison import Comparison

_MARKS = {PASS: "", CANNOT_TELL: " (cannot tell)", FAIL: " (fails)"}


def rows_of(comparison: Comparison) -> list[dict[str, str]]:
    rows = []
    for row in comparison.table.to_dict("records"):
        unit, mark = numeric_metric(row["metric"]).unit, "~" * row["estimated"]
        cells = {printable(name): show_setting(name, row[name]) for name in comparison.axes} | {
            "metric": row["metric"],
            "old": mark + show_quantity(row["old"], unit),
            "new": mark + show_quantity(row["new"], unit),
            "new/old": _number(row["ratio"], "{:.3f}"),
            "interval": _number(row["low"], "{:.3f} to ") + _number(row["high"], "{:.3f}", ""),
            "detectable": _number(row["detectable_percent"], "{:.1f}%"),
            "verdict": row["verdict"],
        }
        if comparison.fail_beyond is not None:
            cells["verdict"] += _MARKS[row["outcome"]]
        rows.append(cells)
    return rows


def _number(value: float, form: str, otherwise: str = "-") -> str:
    if math.isnan(value):
        return otherwise
    return form.format(value) if value < 1e6 else form.replace("f}", "g}").format(value)


def conclusion_of(comparison: Comparison) -> list[str]:
    table, limit = comparison.table, comparison.fail_beyond
    lines = ["Medians, and their ratio." + " ~ marks an estimate." * bool(table["estimated"].any())]
    detectable = table["detectable_percent"].dropna()
    if len(detectable):
        lines.append(
            f"The 95% intervals hold together for {counted(len(detectable), 'comparison')}. The "
            f"smallest change that they could show is {detectable.min():.1f}%"
            + f", and {detectable.max():.1f}% at the noisiest point" * (len(detectable) > 1)
            + "."
        )
    for row in table[table["notes"] != ""].to_dict("records"):
        point = spell_point({name: row[name] for name in comparison.axes})
        lines.append(f"{point or 'The point'}: {row['notes']}.")
    lines += [f"{reason.text.capitalize()}." for reason in comparison.reasons]
    if limit is None:
        return lines
    count = (table["outcome"] == comparison.outcome).sum()
    where = f" at {count:,} of {counted(len(table), 'point')}" if count else ""
    endings = {
        PASS: f"Pass: no point that was compared is worse by over {limit:g}%.",
        CANNOT_TELL: f"Cannot tell{where}, with a limit of {limit:g}%.",
        FAIL: f"Fail{where}, with a limit of {limit:g}%.",
    }
    return [*lines, endings[comparison.outcome]]


def cautions_of(comparison: Comparison, old: pd.DataFrame, new: pd.DataFrame) -> list[str]:
    cautions = []
    if comparison.changes:
        cautions.append(f"The runs set keys differently: {', '.join(comparison.changes)}.")
    if comparison.unlike:
        unlike = "; ".join(comparison.unlike)
        cautions.append(
            f"Paired points ran under unlike conditions, so ratios show that: {unlike}."
        )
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
            "stayed disturbed. On such a machine, start both sweeps at once: their trials then "
            "take turns, and drift hits both alike."
        )
    return list(map(printable, cautions))
