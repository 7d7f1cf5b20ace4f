"""The flame graph: a box for each function on each stack, as wide as its CPU time."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from headrace._render.plots.style import literal
from headrace._render.profiles.canvas import add_legend, new_figure
from headrace._run.profilers.results import Profile, ProfiledPoint, labelled
from headrace._run.profilers.symbols import KERNEL, LIBRARY_MARK, short_name
from headrace._stats.units import show_quantity

_WIDTH_INCHES = 11.0
_ROW_INCHES = 0.17
_FONT_POINTS = 6.5
# Of a monospaced font, whose letters are 0.6 em wide, with room for the margins.
_CHARACTERS_ACROSS = (_WIDTH_INCHES - 0.5) * 72 / (0.605 * _FONT_POINTS)
_FEWEST_CHARACTERS = 4
_NARROWEST_SHARE = 0.005
_MOST_ROWS = 48
_COLOURS = {"allocator": "#F0A070", "kernel": "#9FD8C0", "other code": "#B5D5EC"}


class Box(NamedTuple):
    function: str
    row: int
    left: float
    share: float


def flame_boxes(stacks: pd.DataFrame) -> list[Box]:
    """Lay out the `stacks` table. A function that calls itself gets one box."""
    shares = stacks["cpu_s"] / stacks["cpu_s"].sum()
    # By name, so that two graphs have their towers in the same order.
    calls = sorted(
        ([name for name, _ in groupby(stack.split(";"))][:_MOST_ROWS], share)
        for stack, share in zip(stacks["stack"], shares, strict=True)
    )

    def boxes(calls: list[tuple[list[str], float]], row: int, left: float) -> Iterator[Box]:
        deeper = (call for call in calls if len(call[0]) > row)
        for function, group in groupby(deeper, lambda call: call[0][row]):
            inside = list(group)
            if (width := sum(share for _, share in inside)) >= _NARROWEST_SHARE:
                yield Box(function, row, left, width)
                yield from boxes(inside, row + 1, left)
            left += width

    return list(boxes(calls, 0, 0))


def draw_flame(profile: Profile) -> Figure:
    points = profile.ok_points
    graphs = [flame_boxes(point.table("stacks")) for point in points]
    rows = [max((box.row for box in boxes), default=0) + 1 for boxes in graphs]
    height = 0.4 + sum(count * _ROW_INCHES + 0.7 for count in rows)
    with new_figure(profile, height, _WIDTH_INCHES) as figure:
        axes = figure.subplots(len(points), squeeze=False, height_ratios=rows)[:, 0]
        for ax, point, boxes, count in zip(axes, points, graphs, rows, strict=True):
            _draw_boxes(ax, point, boxes)
            ax.set(xlim=(0, 1), ylim=(0, count), yticks=[])
            ax.spines["left"].set_visible(False)
            ax.xaxis.set_major_formatter(PercentFormatter(1))
            whole = show_quantity(point.table("stacks")["cpu_s"].sum(), "s")
            cut = f"; only the outermost {_MOST_ROWS} calls" * (count == _MOST_ROWS)
            ax.set_xlabel(f"Share of {whole} of CPU time{cut}")
            ax.set_title(literal(point.label))
        add_legend(figure, list(_COLOURS.items()))
    return figure


def _draw_boxes(ax: Axes, point: ProfiledPoint, boxes: list[Box]) -> None:
    (functions,) = labelled([point.table("functions")], "function")
    kinds = dict.fromkeys(functions["function"][functions["library"] == KERNEL], "kernel")
    kinds |= dict.fromkeys(functions["function"][functions["in_allocator"]], "allocator")
    for box in boxes:
        colour = _COLOURS[kinds.get(box.function, "other code")]
        corner = box.left, box.row
        ax.add_artist(Rectangle(corner, box.share, 1, fc=colour, ec="white", lw=0.4))
        if (room := int(box.share * _CHARACTERS_ACROSS) - 1) >= _FEWEST_CHARACTERS:
            ax.text(
                box.left + 0.5 / _CHARACTERS_ACROSS,
                box.row + 0.45,
                literal(_fitted(short_name(box.function), room)),
                family="monospace",
                fontsize=_FONT_POINTS,
                va="center",
                in_layout=False,
            )


def _fitted(name: str, room: int) -> str:
    """Give up a name's outer scopes first, then its end."""
    while len(name) > room and (scope := re.search(f"::|{LIBRARY_MARK}", name)):
        name = name[scope.end() :]
    return name if len(name) <= room else f"{name[: room - 1]}…"
