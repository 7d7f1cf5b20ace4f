"""The top of a profile's tables, for a terminal."""

from typing import Any

import pandas as pd

from headrace._render.tables.model import Column, Table
from headrace._render.tables.text import to_text
from headrace._run.profilers.results import Profile
from headrace._run.profilers.symbols import short_name
from headrace._stats.units import show_quantity
from headrace._stats.values import plain, shorten

_ROWS = 10
_LONGEST_NAME = 56
# table: the columns that are printed. The last names the row.
_PRINTED = {
    "functions": ("self_s", "self_share", "total_s", "library", "function"),
    "sizes": ("allocations", "share", "bytes", "size"),
    "sites": ("allocations", "share", "bytes", "location", "site"),
    "calls": ("calls", "errors", "time_s", "call"),
}


def profile_text(profile: Profile) -> str:
    blocks, comparison = [profile.caption], profile.tool.comparison
    for point in profile.ok_points:
        measured = {name: point.columns[name] for name in ("wall_s", "tuples_in")}
        totals = {name: value for name, value in measured.items() if value} | point.findings.totals
        blocks += [point.label, _top(pd.DataFrame([totals]))]
        shown = (name for name in point.findings.tables if name in _PRINTED)
        blocks += [_top(point.table(name)[list(_PRINTED[name])]) for name in shown]
    for point, table in profile.differences:
        if not table.empty:
            blocks.append(f"{table['metric'][0]}: {point.label} against {profile.labels[0]}")
            unit = "s" * comparison.metric.endswith("_s")
            blocks.append(
                _top(table[["baseline", "value", "difference", comparison.names[0]]], unit)
            )
    return "\n\n".join(filter(None, blocks))


def _top(table: pd.DataFrame, unit: str = "") -> str:
    columns = [
        Column.of(
            str(name).removesuffix("_s"), (_spelled(str(name), each, unit) for each in values)
        )
        for name, values in table.head(_ROWS).dropna(axis=1, how="all").items()
    ]
    return to_text(Table(columns)) if columns else ""


def _spelled(name: str, value: Any, unit: str) -> str:
    value = plain(value)
    if not isinstance(value, int | float):
        text = short_name(str(value)) if name == "function" else str(value or "-")
        return shorten(text, _LONGEST_NAME)
    if name.endswith("share"):
        return f"{value:.1%}"
    unit = "s" if name.endswith("_s") else "B" if name.endswith("bytes") else unit
    if unit and value:
        return show_quantity(value, unit)
    return f"{value:,}" if isinstance(value, int) else f"{value:.3g}"
