"""Saying why a series, a category or a panel has nothing to show."""

from collections.abc import Sequence

import numpy as np

from headrace._errors import InputError
from headrace._render.plots.chart import Chart
from headrace._stats.intervals import Floats, Ids
from headrace._stats.summary import Points, texts

NOT_INSTALLED = "not installed"
_REASONS = {
    "unavailable": NOT_INSTALLED,
    "unsupported": "unsupported",
    "failed": "failed",
    "timeout": "timed out",
}


class NotInstalledError(InputError):
    """All the trials of a plot are unavailable."""


def why_absent(points: Points, groups: dict[str, Ids]) -> dict[str, str]:
    """Return the reason for each named group of points in which no trial is ok."""
    return {name: why for name, rows in groups.items() if (why := _reason(points, rows))}


def find_gaps(points: Points, rows: Ids, x: Floats) -> dict[int, str]:
    """Return the reason for each category in which none of these points has an ok trial."""
    places = np.unique(x[rows][np.isfinite(x[rows])])
    return {int(at): why for at in places if (why := _reason(points, rows[x[rows] == at]))}


def _reason(points: Points, rows: Ids) -> str | None:
    statuses = set(texts(points.summary, "status")[rows])
    if "ok" in statuses:
        return None
    return " or ".join(sorted(_REASONS.get(status, status) for status in statuses))


def absence_notes(charts: Sequence[Chart]) -> list[str]:
    drawn = {series.label for chart in charts for series in chart.series}
    notes = [
        f"{label}: {why}" + " in some panels" * (label in drawn)
        for chart in charts
        for absent in (*(panel.absent for panel in chart.panels), chart.absent)
        for label, why in absent.items()
    ]
    return list(dict.fromkeys(notes))
