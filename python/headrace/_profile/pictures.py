"""The pictures of a profile, each with the table that it shows."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from headrace._analysis.export import to_csv
from headrace._analysis.units import show_quantity
from headrace._analysis.values import shorten
from headrace._files import write_atomically
from headrace._plots.files import save_in_all_formats
from headrace._plots.style import literal
from headrace._profile import canvas
from headrace._profile.flame import draw_flame
from headrace._profile.heaptrack import SIZE_BINS
from headrace._profile.results import PER_TUPLE, Profile, ProfiledPoint
from headrace._profile.symbols import short_name

_MOST_BARS = 16
_STACKED_SITES = 10
_FURTHER_COLOURS = ("#F0E442", "#882255", "#332288")  # The palette has seven.
_OTHER_SITES = ("other sites", "0.8")
# column: its label and unit
QUANTITIES = {
    "self_s": ("Self time", "s"),
    "total_s": ("Total time", "s"),
    "cpu_s": ("CPU time", "s"),
    "allocations": ("Allocations", ""),
    "bytes": ("Allocated", "B"),
    "calls": ("Calls", ""),
    "errors": ("Errors", ""),
    "time_s": ("Time in calls", "s"),
}


def _leaders(
    tables: Sequence[pd.DataFrame], name: str, columns: Sequence[str], most: int
) -> tuple[list[str], list[np.ndarray]]:
    """Return the names that lead in the first column, and for each column a row per table."""
    sums = [table.groupby(name)[list(columns)].sum().astype(float) for table in tables]
    largest = pd.concat([each[columns[0]].abs() for each in sums], axis=1).max(axis=1)
    names = list(largest[largest > 0].sort_values(ascending=False, kind="stable").index[:most])
    chosen = [each.reindex(names, fill_value=0.0) for each in sums]
    return names, [np.array([each[column] for each in chosen]) for column in columns]


def _name_points(figure: Figure, points: Sequence[ProfiledPoint]) -> None:
    if points[0].label:
        entries = [(point.label, canvas.colour_of(index)) for index, point in enumerate(points)]
        canvas.add_legend(figure, entries)


def _draw_ranking(table: str, name: str, columns: Sequence[str], profile: Profile) -> Figure:
    points = profile.ok_points
    names, panels = _leaders([point.table(table) for point in points], name, columns, _MOST_BARS)
    with canvas.new_figure(profile, canvas.bars_height(len(names), len(points))) as figure:
        axes = figure.subplots(1, len(columns), sharey=True, squeeze=False)[0]
        for ax, column, values in zip(axes, columns, panels, strict=True):
            canvas.draw_bars(ax, list(map(short_name, names)), values)
            canvas.set_value_axis(ax.xaxis, values, *QUANTITIES[column])
        _name_points(figure, points)
    return figure


def _draw_allocator(profile: Profile) -> Figure:
    points = profile.ok_points
    tables = [point.table("allocator") for point in points]
    panels = [_leaders(tables, name, ["share"], _MOST_BARS) for name in ("library", "function")]
    whole = np.array([[table["share"].sum()] for table in tables], dtype=float)
    panels[0] = (["whole allocator", *panels[0][0]], [np.hstack([whole, panels[0][1][0]])])
    sizes = [max(len(names), 1) for names, _ in panels]
    with canvas.new_figure(profile, canvas.bars_height(sum(sizes) + 2, len(points))) as figure:
        axes = figure.subplots(2, sharex=True, height_ratios=sizes)
        for ax, (names, (shares,)), by in zip(axes, panels, ("library", "function"), strict=True):
            canvas.draw_bars(ax, list(map(short_name, names)), shares)
            ax.set_title(f"By {by}")
        axes[1].xaxis.set_major_formatter(PercentFormatter(1))
        axes[1].set_xlabel("Share of CPU time")
        _name_points(figure, points)
    return figure


def _draw_cores(profile: Profile) -> Figure:
    points = profile.ok_points
    tables = [point.table("cores") for point in points]
    levels = np.arange(max(round(table["busy_cores"].max()) for table in tables) + 1)
    with canvas.new_figure(profile, 3.0) as figure:
        over_time, histogram = figure.subplots(1, 2, width_ratios=[3, 2])
        step = 0.8 / len(points)
        for index, table in enumerate(tables):
            colour, busy = canvas.colour_of(index), table["busy_cores"].to_numpy()
            edges = np.arange(len(table) + 1) * table["interval_s"][0]
            over_time.stairs(busy, edges, baseline=None, color=colour, linewidth=1.2)
            seconds = np.bincount(np.rint(busy).astype(int), table["interval_s"], len(levels))
            offset = (index - (len(points) - 1) / 2) * step
            histogram.bar(levels + offset, seconds, step * 0.9, color=colour)
        top = max(1, *(table["busy_cores"].max() for table in tables)) * 1.1
        over_time.set(xlabel="Time (s)", ylabel="Busy cores", xlim=(0, None), ylim=(0, top))
        histogram.set(xlabel="Busy cores, rounded", ylabel="Elapsed time (s)")
        histogram.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        _name_points(figure, points)
    return figure


def _notable_sites(tables: Sequence[pd.DataFrame]) -> list[str]:
    """Return the sites with the largest share of allocations or of bytes, the busiest first."""
    sums = pd.concat(tables).groupby("site")[["allocations", "bytes"]].sum().astype(float)
    notable = (sums / sums.sum()).max(axis=1).nlargest(_STACKED_SITES).index
    return list(sums["allocations"][notable].sort_index().nlargest(_STACKED_SITES).index)


def _draw_sizes(profile: Profile) -> Figure:
    points = profile.ok_points
    tables = [point.table("sizes_by_site") for point in points]
    sites = _notable_sites(tables)
    heights = np.array([point.table("sizes")["allocations"] for point in points])
    with canvas.new_figure(profile, 0.6 + 2.6 * len(points)) as figure:
        colours = [*map(canvas.colour_of, range(_STACKED_SITES - len(_FURTHER_COLOURS)))]
        entries = list(zip(sites, [*colours, *_FURTHER_COLOURS], strict=False))
        if any(set(table["site"]) - set(sites) for table in tables):
            entries.append(_OTHER_SITES)
        axes = figure.subplots(len(points), sharey=True, squeeze=False)[:, 0]
        for ax, point, table in zip(axes, points, tables, strict=True):
            named = table["site"].where(table["site"].isin(sites), _OTHER_SITES[0])
            bottom = np.zeros(len(SIZE_BINS))
            for site, colour in entries:
                counts = table[named == site].groupby("size")["allocations"].sum()
                layer = counts.reindex(SIZE_BINS, fill_value=0).to_numpy(float)
                ax.bar(range(len(SIZE_BINS)), layer, 0.72, bottom, color=colour)
                bottom += layer
            ax.set_xticks(range(len(SIZE_BINS)), SIZE_BINS)
            ax.set_ylim(0, max(heights.max(), 1) * 1.05)
            canvas.set_value_axis(ax.yaxis, heights, *QUANTITIES["allocations"])
            total = show_quantity(point.table("sizes")["bytes"].sum(), "B")
            whole = f"{int(bottom.sum()):,} allocations, {total} in all"
            ax.set_title(literal(": ".join(filter(None, [point.label, whole]))))
        axes[-1].set_xlabel("Size")
        if entries:
            brief = [(shorten(site, canvas.LONGEST_NAME), colour) for site, colour in entries]
            canvas.add_legend(figure, brief)
    return figure


def _draw_difference(profile: Profile) -> Figure:
    points, tables = zip(*profile.differences, strict=True)
    comparison = profile.tool.comparison
    names, (values,) = _leaders(tables, comparison.names[0], ["difference"], _MOST_BARS)
    label, unit = QUANTITIES[comparison.metric]
    label += " per tuple" * any(table["metric"].str.endswith(PER_TUPLE).any() for table in tables)
    with canvas.new_figure(profile, canvas.bars_height(len(names) + 1, len(points))) as figure:
        ax = figure.subplots()
        # A point keeps the colour that it has beside the first.
        canvas.draw_bars(
            ax, list(map(short_name, names)), values, lambda n: canvas.colour_of(n + 1)
        )
        canvas.set_value_axis(ax.xaxis, values, f"{label}, difference", unit)
        ax.axvline(0, color=canvas.colour_of(0), linewidth=1)
        _name_points(figure, profile.ok_points)
    return figure


class Picture(NamedTuple):
    table: str
    draw: Callable[[Profile], Figure]


def _ranking(table: str, name: str, *columns: str) -> Picture:
    return Picture(table, functools.partial(_draw_ranking, table, name, columns))


PICTURES = {
    "functions": _ranking("functions", "function", "self_s", "total_s"),
    "allocator": Picture("allocator", _draw_allocator),
    "flame": Picture("stacks", draw_flame),
    "cores": Picture("cores", _draw_cores),
    "sizes": Picture("sizes_by_site", _draw_sizes),
    "sites": _ranking("sites", "site", "allocations", "bytes"),
    "calls": _ranking("calls", "call", "calls", "time_s", "errors"),
    "difference": Picture("difference", _draw_difference),
}


def write_table(table: pd.DataFrame, folder: Path, name: str) -> Path:
    path = folder / f"{name}.csv"
    write_atomically(path, to_csv(table) + "\n")
    return path


def write_all_tables(profile: Profile) -> None:
    for name, table in profile.tables.items():
        write_table(table, profile.folder, name)


def write_all(profile: Profile) -> None:
    """Write every table into the profile's folder, and every picture under plots/."""
    write_all_tables(profile)
    for name in [*profile.tool.pictures, "difference"]:
        if PICTURES[name].table in profile.tables:
            save_in_all_formats(PICTURES[name].draw(profile), profile.folder / "plots", name)
