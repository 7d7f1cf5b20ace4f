"""The pictures of a profile, each with the tables that give its numbers for a paper."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from headrace._errors import InputError
from headrace._messages import warn
from headrace._render.plots.files import save_in_all_formats, save_with_data
from headrace._render.plots.published import add_strip
from headrace._render.plots.style import literal
from headrace._render.plots.ticks import set_ticks
from headrace._render.profiles.canvas import add_legend, colour_of, new_figure
from headrace._render.profiles.flame import draw_flame
from headrace._render.profiles.speedscope import write_speedscope
from headrace._render.tables.export import write_csv
from headrace._render.tables.model import Column, Table
from headrace._run.profilers.heaptrack import SIZE_BINS
from headrace._run.profilers.results import PER_TUPLE, Profile, labelled
from headrace._run.profilers.symbols import short_name
from headrace._stats.units import scaled_heading, show_quantity, three_digits
from headrace._stats.values import shorten
from headrace._store.figure_index import Published

Drawn = tuple[Figure, list[Table]]

_MOST_BARS = 16
_BAR_GROUP = 0.8
_LONGEST_NAME = 48
_STACKED_SITES = 10
_FURTHER_COLOURS = ("#F0E442", "#882255", "#332288", "0.8")  # The palette has seven.
_OTHER_SITES = "other sites"
# column: its label and unit
_QUANTITIES = {
    "self_s": ("Self time", "s"),
    "total_s": ("Total time", "s"),
    "allocations": ("Allocations", ""),
    "bytes": ("Allocated", "B"),
    "calls": ("Calls", ""),
    "errors": ("Errors", ""),
    "time_s": ("Time in calls", "s"),
}


def write_all(profile: Profile) -> None:
    """Write every table into the profile's folder, and every picture under plots/."""
    _write_tables(profile)
    if "stacks" in profile.tables:
        write_speedscope(profile)
    for name in [*profile.tool.pictures, "difference"]:
        data, draw = _PICTURES[name]
        if data in profile.tables:
            save_in_all_formats(draw(profile)[0], profile.folder / "plots", name)


def write_profile_picture(
    profile: Profile, folder: Path, name: str, shown: str, published: Sequence[Published]
) -> list[Path]:
    """Write one picture in every format, its data as CSV, and any table of it as LaTeX."""
    _write_tables(profile)
    data, draw = _PICTURES[shown]
    if data not in profile.tables:
        raise InputError("Too few of its points have a profile.")
    for note in profile.notes:
        warn(note)
    figure, tables = draw(profile)
    add_strip(figure, published)
    return save_with_data(figure, profile.tables[data], tables, published, folder, name)


def _write_tables(profile: Profile) -> None:
    for name, table in profile.tables.items():
        write_csv(table, profile.folder / f"{name}.csv")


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


def _ranking(table: str, name: str, quantities: list[str], profile: Profile) -> Drawn:
    names, panels = leaders(profile.each(table), name, quantities)
    names, columns = list(map(short_name, names)), []
    with new_figure(profile, _bars_height(len(names), len(profile.labels))) as figure:
        axes = figure.subplots(1, len(quantities), sharey=True, squeeze=False)[0]
        for ax, quantity, values in zip(axes, quantities, panels, strict=True):
            _draw_bars(ax, names, values)
            _set_value_axis(ax.xaxis, values, *_QUANTITIES[quantity])
            columns += _columns(profile.labels, values, *_QUANTITIES[quantity])
        _name_points(figure, profile)
    return figure, [_table(profile, name, names, columns)]


def _allocator(profile: Profile) -> Drawn:
    tables = profile.each("allocator")
    libraries, (of_libraries,) = leaders(tables, "library", ["share"])
    functions, (of_functions,) = leaders(tables, "function", ["share"])
    whole = np.array([[table["share"].sum()] for table in tables], dtype=float)
    panels = [
        ("library", ["whole allocator", *libraries], np.hstack([whole, of_libraries])),
        ("function", list(map(short_name, functions)), of_functions),
    ]
    sizes = [max(len(names), 1) for _, names, _ in panels]
    with new_figure(profile, _bars_height(sum(sizes) + 2, len(tables))) as figure:
        axes = figure.subplots(2, sharex=True, height_ratios=sizes)
        for ax, (by, names, shares) in zip(axes, panels, strict=True):
            _draw_bars(ax, names, shares)
            ax.set_title(f"By {by}")
        axes[1].xaxis.set_major_formatter(PercentFormatter(1))
        axes[1].set_xlabel("Share of CPU time")
        _name_points(figure, profile)
    return figure, [
        _table(profile, by, names, _columns(profile.labels, 100 * shares, "CPU time", "%"))
        for by, names, shares in panels
    ]


def _cores(profile: Profile) -> Drawn:
    tables = profile.each("cores")
    most = max(table["busy_cores"].max() for table in tables)
    levels, step, seconds = np.arange(round(most) + 1), _BAR_GROUP / len(tables), []
    with new_figure(profile, 3.0) as figure:
        over_time, histogram = figure.subplots(1, 2, width_ratios=[3, 2])
        for index, table in enumerate(tables):
            colour, busy = colour_of(index), table["busy_cores"].to_numpy()
            edges = np.arange(len(table) + 1) * table["interval_s"][0]
            over_time.stairs(busy, edges, baseline=None, color=colour, linewidth=1.2)
            seconds.append(np.bincount(np.rint(busy).astype(int), table["interval_s"], len(levels)))
            offset = (index - (len(tables) - 1) / 2) * step
            histogram.bar(levels + offset, seconds[-1], step * 0.9, color=colour)
        top = max(1, most) * 1.1
        over_time.set(xlabel="Time (s)", ylabel="Busy cores", xlim=(0, None), ylim=(0, top))
        histogram.set(xlabel="Busy cores, rounded", ylabel="Elapsed time (s)")
        histogram.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        _name_points(figure, profile)
    columns = _columns(profile.labels, np.array(seconds), "Elapsed time", "s")
    return figure, [_table(profile, "busy cores", list(map(str, levels)), columns)]


def _allocations_by_site(profile: Profile) -> tuple[list[str], np.ndarray]:
    """Return the notable sites, then any others as one, and counts by point, site and size."""
    every = pd.concat(
        labelled(profile.each("sizes_by_site"), "site"), keys=range(len(profile.labels))
    )
    sums = every.groupby("site")[["allocations", "bytes"]].sum().astype(float)
    # Those with the largest share of allocations or of bytes, the busiest first.
    notable = (sums / sums.sum()).max(axis=1).nlargest(_STACKED_SITES).index
    sites = list(sums["allocations"][notable].sort_index().nlargest(_STACKED_SITES).index)
    sites += [_OTHER_SITES] * (len(sums) > len(sites))
    counts = np.zeros((len(profile.labels), len(sites), len(SIZE_BINS)))
    for (point, _), site, size, count in every[["site", "size", "allocations"]].itertuples():
        counts[point, sites.index(site) if site in sites else -1, SIZE_BINS.index(size)] += count
    return sites, counts


def _sizes(profile: Profile) -> Drawn:
    points, (sites, counts), tables = profile.ok_points, _allocations_by_site(profile), []
    heights = counts.sum(axis=1)
    with new_figure(profile, 0.6 + 2.6 * len(points)) as figure:
        names = [shorten(site, _LONGEST_NAME) for site in sites]
        entries = list(zip(names, [*map(colour_of, range(7)), *_FURTHER_COLOURS], strict=False))
        axes = figure.subplots(len(points), sharey=True, squeeze=False)[:, 0]
        for ax, point, layers in zip(axes, points, counts, strict=True):
            for layer, top, (_, colour) in zip(layers, layers.cumsum(axis=0), entries, strict=True):
                ax.bar(range(len(SIZE_BINS)), layer, 0.72, top - layer, color=colour)
            ax.set_xticks(range(len(SIZE_BINS)), SIZE_BINS)
            ax.set_ylim(0, max(heights.max(), 1) * 1.05)
            _set_value_axis(ax.yaxis, heights, *_QUANTITIES["allocations"])
            total = show_quantity(point.table("sizes")["bytes"].sum(), "B")
            whole = f"{int(layers.sum()):,} allocations, {total} in all"
            ax.set_title(literal(": ".join(filter(None, [point.label, whole]))))
            heading = ", ".join(filter(None, ["Allocations by size", point.label]))
            tables.append(_table(profile, "site", sites, _columns(SIZE_BINS, layers.T), heading))
        axes[-1].set_xlabel("Size")
        if entries:
            add_legend(figure, entries)
    return figure, tables


def _difference(profile: Profile) -> Drawn:
    tables = [table for _, table in profile.differences]
    comparison, (first, *others) = profile.tool.comparison, profile.labels
    names, (values,) = leaders(tables, comparison.names[0], ["difference"])
    names, (label, unit) = list(map(short_name, names)), _QUANTITIES[comparison.metric]
    label += " per tuple" * any(table["metric"].str.endswith(PER_TUPLE).any() for table in tables)
    label += ", difference"
    with new_figure(profile, _bars_height(len(names) + 1, len(values))) as figure:
        ax = figure.subplots()
        _draw_bars(ax, names, values, first_colour=1)  # As each point has beside the first.
        _set_value_axis(ax.xaxis, values, label, unit)
        ax.axvline(0, color=colour_of(0), linewidth=1)
        _name_points(figure, profile)
    columns = _columns(others, values, label, unit)
    return figure, [_table(profile, comparison.names[0], names, columns, f"Against {first}")]


# picture: the table of its data, and what draws it
_PICTURES: dict[str, tuple[str, Callable[[Profile], Drawn]]] = {
    "functions": ("functions", partial(_ranking, "functions", "function", ["self_s", "total_s"])),
    "sites": ("sites", partial(_ranking, "sites", "site", ["allocations", "bytes"])),
    "calls": ("calls", partial(_ranking, "calls", "call", ["calls", "time_s", "errors"])),
    "allocator": ("allocator", _allocator),
    "flame": ("stacks", lambda profile: (draw_flame(profile), [])),
    "cores": ("cores", _cores),
    "sizes": ("sizes_by_site", _sizes),
    "difference": ("difference", _difference),
}


def _name_points(figure: Figure, profile: Profile) -> None:
    if profile.labels[0]:
        add_legend(figure, [(name, colour_of(index)) for index, name in enumerate(profile.labels)])


def _bars_height(names: int, series: int) -> float:
    return 1.0 + max(names, 3) * (0.1 + 0.1 * series)


def _draw_bars(ax: Axes, names: Sequence[str], values: np.ndarray, first_colour: int = 0) -> None:
    """Draw a horizontal bar for each name and series; `values` has a row per series."""
    step = _BAR_GROUP / len(values)
    for series, row in enumerate(values):
        places = np.arange(len(names)) + (series - (len(values) - 1) / 2) * step
        ax.barh(places, row, step * 0.9, color=colour_of(first_colour + series))
    for place in range(1, len(names), 2) if len(values) > 1 else ():
        ax.axhspan(place - 0.5, place + 0.5, color="0.96", linewidth=0, zorder=0)
    ax.set_yticks(range(len(names)), [literal(shorten(name, _LONGEST_NAME)) for name in names])
    ax.set_ylim(max(len(names), 1) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x")
    ax.grid(visible=False, axis="y")
    if not values.any():
        ax.set_xlim(0, 1)
        ax.text(0.5, 0.5, "none", transform=ax.transAxes, ha="center", va="center")


def _set_value_axis(axis: Axis, values: np.ndarray, name: str, unit: str) -> None:
    factor, label = scaled_heading(name, np.abs(values).max(initial=0), unit)
    axis.set_label_text(label)
    set_ticks(axis, factor, whole=factor == 1 and unit != "s" and not np.any(values % 1), bins=5)


def _columns(
    labels: Sequence[str], values: np.ndarray, name: str = "", unit: str = ""
) -> list[Column]:
    """Return a column for each label and row of `values`. Counts are written in full."""
    typical = 1 if unit in ("", "%") else np.abs(values).max(initial=0)
    factor, heading = scaled_heading(name, typical, unit)
    spell = three_digits if unit or np.any(values % 1) else "{:,.0f}".format
    return [
        Column.of(", ".join(filter(None, [heading, label])), map(spell, row / factor), "number")
        for label, row in zip(labels, values, strict=True)
    ]


def _table(
    profile: Profile, corner: str, names: Sequence[str], columns: list[Column], heading: str = ""
) -> Table:
    rows = Column.of(corner.capitalize(), (shorten(name, _LONGEST_NAME) for name in names))
    caption = profile.caption.replace("\n", ". ")
    return Table([rows, *columns], caption, profile.notes, heading=heading)
