"""The points of a profile together: its tables, and how each point differs from the first."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from headrace._messages import printable
from headrace._run.profilers.symbols import Frame, qualified_name, shared_names
from headrace._run.profilers.tool import Tool
from headrace._schema.columns import FAILURES
from headrace._schema.values import Point
from headrace._stats.values import shorten, show_setting
from headrace._store.profiles import PointResult

_OUTCOME = ("status", "error", "verified", "stand_in_for", "tuples_in", "wall_s", "cpu_s")
_LONGEST_LABEL = 60
PER_TUPLE = "_per_tuple"


@dataclass(frozen=True)
class ProfiledPoint(PointResult):
    """`swept` has its values of the keys that vary. `raw_file` is relative to the folder."""

    swept: Point
    raw_file: str | None

    @property
    def label(self) -> str:
        return label_of(self.swept)

    def table(self, name: str) -> pd.DataFrame:
        return self.findings.tables[name]


def label_of(keys: Point) -> str:
    words = (
        show_setting(name, value)
        if name == "variant"
        else f"{printable(name)}={shorten(show_setting(name, value), _LONGEST_LABEL)}"
        for name, value in keys.items()
        if value is not None
    )
    return " ".join(words)


@dataclass(frozen=True)
class Profile:
    """`subject` says what all the points have in common."""

    tool: Tool
    folder: Path
    subject: str
    points: list[ProfiledPoint]

    @property
    def ok_points(self) -> list[ProfiledPoint]:
        return [point for point in self.points if point.columns["status"] == "ok"]

    @property
    def labels(self) -> list[str]:
        return [point.label for point in self.ok_points]

    def each(self, table: str) -> list[pd.DataFrame]:
        return [point.table(table) for point in self.ok_points]

    @property
    def failures(self) -> int:
        return sum(point.columns["status"] in FAILURES for point in self.points)

    @property
    def notes(self) -> list[str]:
        """Say once what holds for all points, and else of which it holds."""
        points = self.ok_points
        return list(
            dict.fromkeys(
                note if all(note in p.findings.notes for p in points) else f"{point.label}: {note}"
                for point in points
                for note in point.findings.notes
            )
        )

    @property
    def caption(self) -> str:
        imitated = {name for point in self.points if (name := point.columns.get("stand_in_for"))}
        return self.subject + "".join(f"\nA stand-in for {name}" for name in sorted(imitated))

    @functools.cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Return each table with the rows of every ok point, the swept keys first."""
        tables = {"summary": pd.DataFrame(map(_summary_row, self.points))}
        points = self.ok_points
        for name in points[0].findings.tables if points else ():
            tables[name] = _joined([(point, point.table(name)) for point in points])
        if self.differences:
            tables["difference"] = _joined(self.differences)
        for table in tables.values():
            table.attrs = {"folder": str(self.folder)}
        return tables

    @functools.cached_property
    def differences(self) -> list[tuple[ProfiledPoint, pd.DataFrame]]:
        """Compare each ok point with the first. If their work differs, compare it per tuple."""
        points, comparison = self.ok_points, self.tool.comparison
        work = [point.columns.get("tuples_in") for point in points]
        per_tuple = all(work) and len(set(work)) > 1

        def amounts(point: ProfiledPoint, column: str) -> pd.DataFrame:
            table = point.table(comparison.table)
            values = table[comparison.metric] / (point.columns["tuples_in"] if per_tuple else 1)
            return table[comparison.names].astype(object).assign(**{column: values.astype(float)})

        def compared(point: ProfiledPoint) -> pd.DataFrame:
            both = amounts(points[0], "baseline").merge(amounts(point, "value"), how="outer")
            both = both.fillna({"baseline": 0.0, "value": 0.0})
            both = both[both["baseline"] + both["value"] > 0]
            both.insert(len(comparison.names), "metric", comparison.metric + PER_TUPLE * per_tuple)
            both = both.assign(difference=both["value"] - both["baseline"])
            return both.sort_values("difference", key=abs, ascending=False, ignore_index=True)

        return [(point, compared(point)) for point in points[1:]]


def _summary_row(point: ProfiledPoint) -> dict[str, Any]:
    counters = {name: value for name, value in point.columns.items() if name.startswith("perf_")}
    return (
        point.swept
        | {name: point.columns.get(name) for name in _OUTCOME}
        | point.findings.totals
        | (counters if len(counters) > 1 else {})
        | {"note": " ".join(point.findings.notes) or None, "raw_file": point.raw_file}
    )


def _joined(parts: list[tuple[ProfiledPoint, pd.DataFrame]]) -> pd.DataFrame:
    names = [*parts[0][0].swept, *parts[0][1].columns]
    rows = [
        (*point.swept.values(), *row)
        for point, table in parts
        for row in table.itertuples(index=False)
    ]
    return pd.DataFrame(rows, columns=names)


def labelled(tables: Sequence[pd.DataFrame], column: str) -> list[pd.DataFrame]:
    """Put the library before each name in `column` that two libraries share in any one table."""
    if column == "library" or "library" not in tables[0]:
        return list(tables)
    frames = [list(map(Frame, table[column], table["library"])) for table in tables]
    shared = set().union(*map(shared_names, frames))
    return [
        table.assign(**{column: [qualified_name(frame, shared) for frame in own]})
        for table, own in zip(tables, frames, strict=True)
    ]
