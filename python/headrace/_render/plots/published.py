"""A paper's numbers beside ours: stars in a plot, and a strip of rows under the picture."""

import textwrap
from collections.abc import Sequence

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from headrace._render.plots.style import (
    NEUTRAL,
    Settings,
    freeze_layout,
    literal,
    paper_styles,
    series_look,
)
from headrace._render.tables.model import Column, Table
from headrace._store.figure_index import STAND_IN, Published, Reading

MEASURED = "measured"
PUBLISHED = "published"
STAR: Settings = {"color": "black", "linestyle": "none", "marker": "*", "markersize": 9}

# The strip is laid out in inches. These are its left edges: names, marks, the paper's and ours.
_WIDTH = 7.0
_NAMES, _MARKS, _PAPER, _OURS = 0.1, 2.7, 4.05, 5.5
_MARKS_WIDTH = 1.25
_LETTERS = (50, 25, 27)
_LINE, _GAP, _HEAD, _FOOT = 0.115, 0.07, 0.32, 0.22
_TEXT: Settings = {"fontsize": 7, "va": "center"}


def draw_stars(ax: Axes, values: Sequence[Published]) -> None:
    rule: Settings = {"color": STAR["color"], "linewidth": 0.6, "zorder": 1.6}
    for number, each in enumerate(values):
        if each.is_on_x:
            ax.axvline(each.value, **rule)
            place, transform = (each.value, 0.0), ax.get_xaxis_transform()
        elif each.x is None:  # The text gives a level, and no place on x.
            ax.axhline(each.value, **rule)
            place, transform = (0.97, each.value), ax.get_yaxis_transform()
        else:
            place, transform = (each.x, each.value), ax.transData
        ax.plot(*place, transform=transform, zorder=3.5, label=PUBLISHED, clip_on=False, **STAR)
        across = ax.transAxes.inverted().transform(transform.transform(place))[0]
        side = -1 if across > (0.7 if each.is_on_x else 0.5) else 1  # Few workers lie at the left.
        rise = 7 + 9 * number if each.is_on_x else 3
        label = literal(f"{each.name}: {each.text}")
        text = ax.annotate(label, place, (5 * side, rise), transform, "offset points")
        text.set(ha="right" if side < 0 else "left", fontsize=6.5, in_layout=False, zorder=3.4)
        text.set_bbox({"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 0.5})


def add_strip(figure: Figure, values: Sequence[Published]) -> None:
    """Add a row for each value that we can have too. The figure's layout must be final."""
    if not (rows := [each for each in values if each.ours or each.reason]):
        return
    cells = [
        [textwrap.fill(text, letters) for text, letters in zip(_cells(row), _LETTERS, strict=True)]
        for row in rows
    ]
    heights = [_GAP + _LINE * max(len(text.splitlines()) for text in row) for row in cells]
    height = _HEAD + sum(heights) + _FOOT
    with matplotlib.style.context(paper_styles()):
        ax = _room_below(figure, height)
        ax.axhline(0.06, color="0.8", linewidth=0.6)
        for left, heading in ((_NAMES, "Published (section)"), (_PAPER, "Paper"), (_OURS, "Ours")):
            ax.text(left, _HEAD - 0.11, heading, weight="bold", **_TEXT)
        top = _HEAD
        for number, (row, texts, inches) in enumerate(zip(rows, cells, heights, strict=True)):
            if number % 2 == 0:
                ax.axhspan(top, top + inches, color="0.96", linewidth=0, zorder=0)
            for left, text in zip((_NAMES, _PAPER, _OURS), texts, strict=True):
                ax.text(left, top + inches / 2, literal(text), **_TEXT)
            _draw_row(ax, row, top + inches / 2)
            top += inches
        key = "★ the paper's   ● ours   ○ ours under other conditions   | a ratio of 1.  "
        key += "Each row has its own scale, from 0."
        ax.text(_NAMES, top + _FOOT / 2, key, color=NEUTRAL, **_TEXT)


def _room_below(figure: Figure, height: float) -> Axes:
    """Enlarge the figure around what it has, and return axes in inches from the room's top left."""
    freeze_layout(figure)
    old = figure.get_size_inches()
    new = max(old[0], _WIDTH), old[1] + height
    shift = (new[0] - old[0]) / 2, height
    anchors = [each.get_bbox_to_anchor().get_points() / figure.dpi for each in figure.legends]
    figure.set_size_inches(new)
    for ax in figure.axes:
        ax.set_position(Bbox((ax.get_position().get_points() * old + shift) / new))
    for legend, anchor in zip(figure.legends, anchors, strict=True):
        legend.set_bbox_to_anchor(Bbox(anchor + shift), figure.dpi_scale_trans)
    for text in figure.texts:
        text.set_position(tuple((old * text.get_position() + shift) / np.array(new)))
    ax = figure.add_axes(((1 - _WIDTH / new[0]) / 2, 0, _WIDTH / new[0], height / new[1]))
    ax.set(xlim=(0, _WIDTH), ylim=(height, 0))
    ax.set_axis_off()
    return ax


def _draw_row(ax: Axes, row: Published, y: float) -> None:
    # Intervals are cut off at the end of the scale, so that a wide one hides no difference.
    most = 1.15 * max(row.value, float(row.is_ratio), *(each.value for each in row.ours))

    def place(value: float) -> float:
        return _MARKS + _MARKS_WIDTH * min(value / most, 1)

    ax.plot([place(0), place(most)], [y, y], color="0.8", linewidth=0.5)
    if row.is_ratio:
        ax.plot([place(1)], [y], color=NEUTRAL, marker="|", markersize=8, markeredgewidth=0.7)
    ax.plot([place(row.value)], [y], **STAR)
    colour = series_look(0)["color"]
    for each in row.ours:
        if each.low is not None:
            ax.plot([place(each.low), place(each.high or most)], [y, y], color=colour)
        face = "white" if set(each.marks) - {STAND_IN} else colour
        ax.plot([place(each.value)], [y], "o", color=colour, markerfacecolor=face, markersize=4)


def _cells(row: Published) -> tuple[str, str, str]:
    return f"{row.name} ({row.section})", row.text, _summary(row) if row.ours else _lack(row)


def _lack(row: Published) -> str:
    return row.reason if len(row.reason) <= 2 * _LETTERS[-1] else "not measured here"


def _summary(row: Published) -> str:
    ordered = sorted(row.ours, key=lambda each: each.value)
    ends = dict.fromkeys(_middle(each) + "×" * row.is_ratio for each in (ordered[0], ordered[-1]))
    marks = dict.fromkeys(mark for each in row.ours for mark in each.marks)
    return ", ".join([" to ".join(ends), *marks])


def _middle(reading: Reading) -> str:
    return reading.text.partition(" [")[0].partition(",")[0]


def published_table(values: Sequence[Published]) -> list[Table]:
    ours = (_summary(each) if each.ours else each.reason for each in values)
    columns = [
        Column.of("Published", (each.name for each in values), "prose"),
        Column.of("Section", (each.section for each in values)),
        Column.of("Paper", (each.text for each in values)),
        Column.of("Ours", ours, "prose"),
    ]
    return [Table(columns, "The paper's numbers beside ours")] if values else []


def with_published(data: pd.DataFrame, values: Sequence[Published]) -> pd.DataFrame:
    """Give every row its origin, and add one for each published value."""
    data = data if "origin" in data else data.assign(origin=MEASURED)
    rows = [
        {"series": each.name, "x": each.x, "y": None if each.is_on_x else each.value}
        | {"origin": PUBLISHED, "section": each.section}
        for each in values
    ]
    if not rows:
        return data
    return pd.DataFrame([*data.to_dict("records"), *rows], dtype=object)
