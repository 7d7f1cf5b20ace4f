"""What the pictures of a profile show, as tables for a paper."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from headrace._render.profiles import pictures
from headrace._render.profiles.canvas import LONGEST_NAME
from headrace._render.tables.latex import Cell, Table
from headrace._run.profilers.heaptrack import SIZE_BINS
from headrace._run.profilers.results import Profile
from headrace._run.profilers.symbols import short_name
from headrace._stats.units import best_unit, three_digits
from headrace._stats.values import shorten

Columns = list[tuple[str, list[Cell]]]


def _columns(labels: Sequence[str], values: np.ndarray, quantity: str, unit: str) -> Columns:
    """Return a column for each label and row of `values`. Counts are written in full."""
    factor, name = best_unit(float(np.abs(values).max(initial=0)), unit)
    if unit in ("", "%"):
        factor, name = 1, unit
    whole = not unit and not np.any(values % 1)
    heading = f"{quantity} ({name})" if name else quantity
    return [
        (
            ", ".join(filter(None, [heading, label])),
            [Cell(f"{value:,.0f}" if whole else three_digits(value / factor)) for value in row],
        )
        for label, row in zip(labels, values, strict=True)
    ]


def _table(
    profile: Profile, corner: str, names: Sequence[str], columns: Columns, heading: str = ""
) -> Table:
    rows = [shorten(name, LONGEST_NAME) for name in names]
    title = profile.caption.replace("\n", ". ")
    return Table(title, corner.capitalize(), rows, heading, columns, profile.notes)


def _labels(profile: Profile) -> list[str]:
    return [point.label for point in profile.ok_points]


def _ranking(table: str, profile: Profile) -> list[Table]:
    name, *quantities = pictures.RANKINGS[table]
    tables = [point.table(table) for point in profile.ok_points]
    names, panels = pictures.leaders(tables, name, quantities)
    columns = [
        column
        for quantity, values in zip(quantities, panels, strict=True)
        for column in _columns(_labels(profile), values, *pictures.QUANTITIES[quantity])
    ]
    return [_table(profile, name, list(map(short_name, names)), columns)]


def _allocator(profile: Profile) -> list[Table]:
    return [
        _table(profile, by, names, _columns(_labels(profile), 100 * shares, "CPU time", "%"))
        for by, (names, shares) in pictures.allocator_shares(profile).items()
    ]


def _cores(profile: Profile) -> list[Table]:
    seconds = pictures.seconds_by_busy_cores(profile)
    columns = _columns(_labels(profile), seconds, "Elapsed time", "s")
    return [_table(profile, "busy cores", list(map(str, range(seconds.shape[1]))), columns)]


def _sizes(profile: Profile) -> list[Table]:
    sites, counts = pictures.allocations_by_site(profile)
    return [
        _table(
            profile,
            "site",
            sites,
            _columns(SIZE_BINS, layers.T, "", ""),
            ", ".join(filter(None, ["Allocations by size", label])),
        )
        for label, layers in zip(_labels(profile), counts, strict=True)
    ]


def _difference(profile: Profile) -> list[Table]:
    names, values, quantity, unit = pictures.largest_differences(profile)
    first, *others = _labels(profile)
    columns = _columns(others, values, quantity, unit)
    corner = profile.tool.comparison.names[0]
    return [_table(profile, corner, names, columns, f"Against {first}")]


# A flame graph has no table.
TABLES: dict[str, Callable[[Profile], list[Table]]] = {
    **{name: functools.partial(_ranking, name) for name in pictures.RANKINGS},
    "allocator": _allocator,
    "cores": _cores,
    "sizes": _sizes,
    "difference": _difference,
}
