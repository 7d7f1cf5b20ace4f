"""The graph of threads as a picture."""

import textwrap
from collections import Counter
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Rectangle

from headrace._render.plots.style import NEUTRAL, literal, paper_figure
from headrace._stats.units import show_quantity
from headrace._tools.explain.threads import Thread, costliest, in_boxes, label_of

# In inches.
_WIDTH, _HEIGHT, _GAP, _STEP, _BAR = 1.9, 0.72, 0.55, 0.86, 0.08
_NARROWEST = 5.5
_LINE = 0.17
_CHARACTERS_PER_INCH = 15
_BOTTLENECK, _WORKING = "#D55E00", "#0072B2"

Place = tuple[float, float]


def draw_graph(threads: Sequence[Thread], title: str, notes: Sequence[str]) -> Figure:
    boxes = in_boxes(threads)
    box_of = {thread.thread: index for index, box in enumerate(boxes) for thread in box}
    edges = {(box_of[each.thread], box_of[to]) for each in threads for to in each.sends_to}
    places, gaps = _places(len(boxes), edges)
    graph_width = max(x for x, _ in places) + _WIDTH
    half_height = max(y for _, y in places) + _HEIGHT / 2 + 0.15
    width = max(graph_width + 0.3, _NARROWEST)
    above, below = _wrapped([title], width), _wrapped(notes, width)
    top = half_height + _LINE * len(above) + 0.05
    bottom = -half_height - _LINE * len(below) - 0.05
    with paper_figure((width, top - bottom)) as figure:
        ax = figure.add_axes((0, 0, 1, 1))
        left = (graph_width - width) / 2
        ax.set(xlim=(left, left + width), ylim=(bottom, top))
        ax.set_axis_off()
        ax.text(left + 0.15, half_height, "\n".join(above), va="bottom")
        ax.text(left + 0.15, -half_height, "\n".join(below), va="top", size=8, color=NEUTRAL)
        for sender, receiver in sorted(edges):
            if sender != receiver:
                way = [at for to, at in gaps if to == receiver and at[0] > places[sender][0]]
                _draw_edge(ax, [places[sender], *way], places[receiver])
        for box, place in zip(boxes, places, strict=True):
            _draw_box(ax, box, place, is_bottleneck=costliest(threads) in box)
    return figure


def _wrapped(paragraphs: Sequence[str], width: float) -> list[str]:
    room = int((width - 0.3) * _CHARACTERS_PER_INCH)
    return [literal(line) for each in paragraphs for line in textwrap.wrap(each, room)]


def _places(count: int, edges: set[tuple[int, int]]) -> tuple[list[Place], list[tuple[int, Place]]]:
    """The middle of each box's left side. Its column is its longest way from a source.

    Edges that pass a column get a gap among its boxes, which is given with their receiver.
    """
    columns = [0] * count
    for sender, receiver in sorted(edges):
        if sender < receiver:
            columns[receiver] = max(columns[receiver], columns[sender] + 1)
    gaps = sorted(
        {(to, column) for sender, to in edges for column in range(columns[sender] + 1, columns[to])}
    )
    columns += [column for _, column in gaps]
    sizes = Counter(columns)
    places = [
        (column * (_WIDTH + _GAP), _STEP * ((sizes[column] - 1) / 2 - columns[:box].count(column)))
        for box, column in enumerate(columns)
    ]
    return places[:count], [(to, at) for (to, _), at in zip(gaps, places[count:], strict=True)]


def _draw_edge(ax: Axes, way: Sequence[Place], receiver: Place) -> None:
    """`way` is the sender, and then the gaps that the edge goes through."""
    corners = [(x + side, y) for x, y in way for side in (0, _WIDTH)][1:]
    ax.plot(*zip(*corners, strict=True), color=NEUTRAL, linewidth=0.7)
    sender = way[-1]
    start, end, shape = (sender[0] + _WIDTH, sender[1]), receiver, "arc3"
    if receiver[0] <= sender[0]:  # The way back of a ring.
        start, end = ((x + _WIDTH / 2, y - _HEIGHT / 2) for x, y in (sender, receiver))
        shape = f"bar,fraction={-0.1 / max(start[0] - end[0], _WIDTH)}"
    arrow = FancyArrowPatch(start, end, arrowstyle="-|>", connectionstyle=shape, mutation_scale=8)
    arrow.set(color=NEUTRAL, linewidth=0.7)
    ax.add_patch(arrow)


def _draw_box(ax: Axes, box: Sequence[Thread], place: Place, *, is_bottleneck: bool) -> None:
    thread, (x, y) = costliest(box), place
    corner, colour = (x, y - _HEIGHT / 2), _BOTTLENECK if is_bottleneck else _WORKING
    outline = {"edgecolor": colour, "linewidth": 2} if is_bottleneck else {"edgecolor": NEUTRAL}
    ax.add_patch(Rectangle(corner, _WIDTH, _HEIGHT, facecolor="white", **outline))
    ax.add_patch(Rectangle(corner, _WIDTH * thread.working, _BAR, facecolor=colour))
    name = textwrap.wrap(label_of(box), 30, max_lines=3, placeholder=" …")
    cost = f"{show_quantity(thread.cost_ns, 'ns')} a tuple, {thread.working:.0%} working"
    ax.text(
        x + _WIDTH / 2, y + _BAR / 2, "\n".join([*name, cost]), ha="center", va="center", size=8
    )
