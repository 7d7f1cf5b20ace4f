"""A comparison in words."""

import math
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from headrace._analysis.summary import numbers, texts
from headrace._analysis.units import show_quantity
from headrace._analysis.values import show_setting
from headrace._compare.judging import Comparison
from headrace._errors import InputError
from headrace._messages import counted, printable, spell
from headrace._metrics import HIGH_STEAL
from headrace._results.manifest import read_manifest


def rows_of(comparison: Comparison) -> list[dict[str, str]]:
    unit = comparison.metric.unit
    return [
        {printable(name): show_setting(name, row[name]) for name in comparison.axes}
        | {
            "old": show_quantity(row["old"], unit),
            "new": show_quantity(row["new"], unit),
            "new/old": _number(row["ratio"], "{:.3f}"),
            "interval": _number(row["low"], "{:.3f} to ") + _number(row["high"], "{:.3f}", ""),
            "detectable": _number(row["detectable_percent"], "{:.1f}%"),
            "verdict": row["verdict"] + " (fails)" * bool(row.get("fails")),
        }
        for row in comparison.table.to_dict("records")
    ]


def _number(value: float, form: str, otherwise: str = "-") -> str:
    return otherwise if math.isnan(value) else form.format(value)


def conclusion_of(comparison: Comparison) -> list[str]:
    table, limit = comparison.table, comparison.fail_beyond
    name = comparison.metric.name + " (estimated from CPU time)" * comparison.is_estimate
    lines = [f"Medians of {name}, and the ratio of its geometric means."]
    detectable = table["detectable_percent"].dropna()
    if len(detectable):
        lines.append(
            f"The 95% intervals hold together for {counted(len(detectable), 'comparison')}. The "
            f"smallest change that they could show is {detectable.min():.1f}%"
            + f", and {detectable.max():.1f}% at the noisiest point" * (len(detectable) > 1)
            + "."
        )
    if limit is not None:
        failing = int(table["fails"].sum())
        lines.append(
            f"{failing:,} of {counted(len(table), 'point')} fail: worse by over {limit:g}%, "
            "missing, or not comparable."
            if failing
            else f"No point is clearly worse by over {limit:g}%, and none is missing."
        )
    return lines


def cautions_of(comparison: Comparison, old: pd.DataFrame, new: pd.DataFrame) -> list[str]:
    cautions = []
    if comparison.changes:
        cautions.append(f"The runs set keys differently: {', '.join(comparison.changes)}.")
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
    steal = [np.nan_to_num(numbers(each, "steal_share")) for each in (old, new)]
    if all(map(len, steal)) and max(map(np.mean, steal)) > HIGH_STEAL:
        cautions.append(
            f"The hypervisor took {steal[0].mean():.0%} of the CPU time in the old run, and "
            f"{steal[1].mean():.0%} in the new. On such a machine, start both sweeps at once: "
            "their trials then take turns, and drift hits both alike."
        )
    if len({*texts(old, "node_hardware"), *texts(new, "node_hardware")} - {""}) > 1:
        cautions.append("The trials ran on different kinds of node: see their node_hardware.")
    return list(map(printable, cautions))
