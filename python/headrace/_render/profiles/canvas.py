"""What the pictures of a profile share: a figure with its caption, and bars for named things."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

from headrace._render.plots.style import PaperFigure, literal, paper_styles, series_look
from headrace._render.plots.text_fit import wrap_to_fit
from headrace._run.profilers.results import Profile
from headrace._stats.units import best_unit
from headrace._stats.values import shorten

WIDTH_INCHES = 7.5
LONGEST_NAME = 48
_BAR_GROUP = 0.8
_MULTIPLES = {"k": "thousands", "M": "millions", "G": "billions"}


@contextmanager
def new_figure(profile: Profile, height: float, width: float = WIDTH_INCHES) -> Iterator[Figure]:
    # Names stay text in an SVG, where they can be searched for and copied.
    styles = [*paper_styles(None), {"svg.fonttype": "none"}]
    with matplotlib.style.context(styles):
        figure = PaperFigure(styles, figsize=(width, height), layout="constrained")
        title = figure.suptitle(literal(profile.caption), fontsize="medium")
        wrap_to_fit(title, figure.bbox.width * 0.96)
        yield figure
        figure.draw_without_rendering()


def colour_of(index: int) -> str:
    return str(series_look(index)["color"])


def add_legend(figure: Figure, entries: Sequence[tuple[str, str]]) -> None:
    """Put (label, colour) pairs below the panels, and make the figure taller for them."""
    # Older versions of matplotlib hide a label that starts with an underscore.
    labels = [f" {literal(label)}" for label, _ in entries]
    characters = figure.get_figwidth() * 15
    columns = int(np.clip(characters // (max(map(len, labels)) + 8), 1, len(labels)))
    handles = [Patch(facecolor=colour) for _, colour in entries]
    legend = figure.legend(handles, labels, loc="outside lower center", ncols=columns)
    figure.set_figheight(figure.get_figheight() + legend.get_window_extent().height / figure.dpi)


class _UnitLocator(MaxNLocator):
    """Ticks that are round in the unit shown, which for bytes is no power of ten."""

    def __init__(self, factor: float, is_whole: bool) -> None:
        super().__init__(5, steps=[1, 2, 5, 10], integer=is_whole and factor == 1)
        self._factor = factor

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        ticks = super().tick_values(vmin / self._factor, vmax / self._factor)
        return [tick * self._factor for tick in ticks]


def set_value_axis(axis: Axis, values: np.ndarray, label: str, unit: str) -> None:
    factor, name = best_unit(float(np.abs(values).max(initial=0)), unit)
    name = _MULTIPLES.get(name, name)
    axis.set_label_text(f"{label} ({name})" if name else label)
    axis.set_major_locator(_UnitLocator(factor, unit != "s" and not np.any(values % 1)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value / factor:g}"))


def bars_height(names: int, series: int) -> float:
    return 1.0 + max(names, 3) * (0.1 + 0.1 * series)


def draw_bars(
    ax: Axes, names: Sequence[str], values: np.ndarray, colour: Callable[[int], str] = colour_of
) -> None:
    """Draw a horizontal bar for each name and series; `values` has a row per series."""
    step = _BAR_GROUP / len(values)
    for series, row in enumerate(values):
        offset = (series - (len(values) - 1) / 2) * step
        ax.barh(np.arange(len(names)) + offset, row, step * 0.9, color=colour(series))
    for place in range(1, len(names), 2) if len(values) > 1 else ():
        ax.axhspan(place - 0.5, place + 0.5, color="0.96", linewidth=0, zorder=0)
    ax.set_yticks(range(len(names)), [literal(shorten(name, LONGEST_NAME)) for name in names])
    ax.set_ylim(max(len(names), 1) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x")
    ax.grid(visible=False, axis="y")
    if not values.any():
        ax.set_xlim(0, 1)
        ax.text(0.5, 0.5, "none", transform=ax.transAxes, ha="center", va="center")
