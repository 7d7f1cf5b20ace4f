"""The pictures of a profile, each with the table that it shows."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from headrace._files import write_atomically
from headrace._render.plots.files import save_in_all_formats
from headrace._render.plots.style import literal
from headrace._render.profiles import canvas
from headrace._render.profiles.flame import draw_flame
from headrace._render.tables.export import to_csv
from headrace._run.profilers.heaptrack import SIZE_BINS
from headrace._run.profilers.results import PER_TUPLE, Profile, ProfiledPoint, labelled
from headrace._run.profilers.symbols import short_name
from headrace._stats.units import show_quantity
from headrace._stats.values import shorten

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
# table: the column of names, then those that are drawn
RANKINGS = {
    "functions": ("function", "self_s", "total_s"),
    "sites": ("site", "allocations", "bytes"),
    "calls": ("call", "calls", "time_s", "errors"),
}


def leaders(
    tables: Sequence[pd.DataFrame], name: str, columns: Sequence[str]
) -> tuple[list[str], list[np.ndarray]]:
    """Return the names that lead in the first column, and for each column a row per table."""
    sums = [
        table.groupby(name)[list(columns)].sum().astype(float) for table in labelled(tables, name)
    ]
    largest = pd.concat([each[columns[0]].abs() for each in sums], axis=1).max(axis=1)
    names = list(
        largest[largest > 0].sort_values(ascending=False, kind="stable").index[:_MOST_BARS]
    )
    chosen = [each.reindex(names, fill_value=0.0) for each in sums]
    return names, [np.array([each[column] for each in chosen]) for column in columns]


def _name_points(figure: Figure, points: Sequence[ProfiledPoint]) -> None:
    if points[0].label:
        entries = [(point.label, canvas.colour_of(index)) for index, point in enumerate(points)]
        canvas.add_legend(figure, entries)


def _draw_ranking(table: str, profile: Profile) -> Figure:
    name, *columns = RANKINGS[table]
    points = profile.ok_points
    names, panels = leaders([point.table(table) for point in points], name, columns)
    with canvas.new_figure(profile, canvas.bars_height(len(names), len(points))) as figure:
        axes = figure.subplots(1, len(columns), sharey=True, squeeze=False)[0]
        for ax, column, values in zip(axes, columns, panels, strict=True):
            canvas.draw_bars(ax, list(map(short_name, names)), values)
            canvas.set_value_axis(ax.xaxis, values, *QUANTITIES[column])
        _name_points(figure, points)
    return figure


def allocator_shares(profile: Profile) -> dict[str, tuple[list[str], np.ndarray]]:
    """Return the leading libraries and functions, each with a row of shares per point."""
    tables = [point.table("allocator") for point in profile.ok_points]
    libraries, (of_libraries,) = leaders(tables, "library", ["share"])
    functions, (of_functions,) = leaders(tables, "function", ["share"])
    whole = np.array([[table["share"].sum()] for table in tables], dtype=float)
    return {
        "library": (["whole allocator", *libraries], np.hstack([whole, of_libraries])),
        "function": (list(map(short_name, functions)), of_functions),
    }


def _draw_allocator(profile: Profile) -> Figure:
    points, panels = profile.ok_points, allocator_shares(profile)
    sizes = [max(len(names), 1) for names, _ in panels.values()]
    with canvas.new_figure(profile, canvas.bars_height(sum(sizes) + 2, len(points))) as figure:
        axes = figure.subplots(2, sharex=True, height_ratios=sizes)
        for ax, (by, (names, shares)) in zip(axes, panels.items(), strict=True):
            canvas.draw_bars(ax, names, shares)
            ax.set_title(f"By {by}")
        axes[1].xaxis.set_major_formatter(PercentFormatter(1))
        axes[1].set_xlabel("Share of CPU time")
        _name_points(figure, points)
    return figure


def seconds_by_busy_cores(profile: Profile) -> np.ndarray:
    """Return a row per point: the time for which 0, 1, 2 and more cores were busy."""
    tables = [point.table("cores") for point in profile.ok_points]
    levels = max(round(table["busy_cores"].max()) for table in tables) + 1
    rounded = [(np.rint(table["busy_cores"]).astype(int), table["interval_s"]) for table in tables]
    return np.array([np.bincount(busy, seconds, levels) for busy, seconds in rounded])


def _draw_cores(profile: Profile) -> Figure:
    points = profile.ok_points
    tables = [point.table("cores") for point in points]
    seconds = seconds_by_busy_cores(profile)
    levels = np.arange(seconds.shape[1])
    with canvas.new_figure(profile, 3.0) as figure:
        over_time, histogram = figure.subplots(1, 2, width_ratios=[3, 2])
        step = 0.8 / len(points)
        for index, table in enumerate(tables):
            colour, busy = canvas.colour_of(index), table["busy_cores"].to_numpy()
            edges = np.arange(len(table) + 1) * table["interval_s"][0]
            over_time.stairs(busy, edges, baseline=None, color=colour, linewidth=1.2)
            offset = (index - (len(points) - 1) / 2) * step
            histogram.bar(levels + offset, seconds[index], step * 0.9, color=colour)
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


def allocations_by_site(profile: Profile) -> tuple[list[str], np.ndarray]:
    """Return the notable sites, then any others as one, and counts by point, site and size."""
    tables = labelled([point.table("sizes_by_site") for point in profile.ok_points], "site")
    sites = _notable_sites(tables)
    if any(set(table["site"]) - set(sites) for table in tables):
        sites.append(_OTHER_SITES[0])
    counts = np.zeros((len(tables), len(sites), len(SIZE_BINS)))
    for layers, table in zip(counts, tables, strict=True):
        named = table["site"].where(table["site"].isin(sites), _OTHER_SITES[0])
        for layer, site in zip(layers, sites, strict=True):
            sums = table[named == site].groupby("size")["allocations"].sum()
            layer[:] = sums.reindex(SIZE_BINS, fill_value=0).to_numpy(float)
    return sites, counts


def _draw_sizes(profile: Profile) -> Figure:
    points = profile.ok_points
    sites, counts = allocations_by_site(profile)
    heights = np.array([point.table("sizes")["allocations"] for point in points])
    with canvas.new_figure(profile, 0.6 + 2.6 * len(points)) as figure:
        colours = [*map(canvas.colour_of, range(_STACKED_SITES - len(_FURTHER_COLOURS)))]
        entries = list(zip(sites, [*colours, *_FURTHER_COLOURS, _OTHER_SITES[1]], strict=False))
        axes = figure.subplots(len(points), sharey=True, squeeze=False)[:, 0]
        for ax, point, layers in zip(axes, points, counts, strict=True):
            bottom = np.zeros(len(SIZE_BINS))
            for layer, (_, colour) in zip(layers, entries, strict=True):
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


def largest_differences(profile: Profile) -> tuple[list[str], np.ndarray, str, str]:
    """Return names, a row of differences per point after the first, their label and their unit."""
    tables = [table for _, table in profile.differences]
    comparison = profile.tool.comparison
    names, (values,) = leaders(tables, comparison.names[0], ["difference"])
    label, unit = QUANTITIES[comparison.metric]
    label += " per tuple" * any(table["metric"].str.endswith(PER_TUPLE).any() for table in tables)
    return list(map(short_name, names)), values, f"{label}, difference", unit


def _draw_difference(profile: Profile) -> Figure:
    names, values, label, unit = largest_differences(profile)
    with canvas.new_figure(profile, canvas.bars_height(len(names) + 1, len(values))) as figure:
        ax = figure.subplots()
        # A point keeps the colour that it has beside the first.
        canvas.draw_bars(ax, names, values, lambda n: canvas.colour_of(n + 1))
        canvas.set_value_axis(ax.xaxis, values, label, unit)
        ax.axvline(0, color=canvas.colour_of(0), linewidth=1)
        _name_points(figure, profile.ok_points)
    return figure


class Picture(NamedTuple):
    table: str
    draw: Callable[[Profile], Figure]


PICTURES = {
    **{name: Picture(name, functools.partial(_draw_ranking, name)) for name in RANKINGS},
    "allocator": Picture("allocator", _draw_allocator),
    "flame": Picture("stacks", draw_flame),
    "cores": Picture("cores", _draw_cores),
    "sizes": Picture("sizes_by_site", _draw_sizes),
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
