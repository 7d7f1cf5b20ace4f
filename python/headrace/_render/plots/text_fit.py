"""Making text fit: legends that cover no data, and labels that are neither cut nor overlapped."""

import textwrap
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text

from headrace._render.plots.style import literal

_SHORTEST_LINE = 10
_SLANT = 40
_LONGEST_SLANTED = 24


def _wrap(text: str, width: int) -> str:
    lines = (textwrap.fill(line, width) for line in text.split("\n"))
    # A break must not part an escaped dollar sign from its backslash.
    return "\n".join(lines).replace("\\\n$", "\n\\$")


def wrap_to_fit(text: Text, pixels: float) -> None:
    """Break `text` into lines until it is no longer than `pixels` in its reading direction."""
    original = text.get_text()
    width = len(original)
    while width > _SHORTEST_LINE:
        box = text.get_window_extent()
        length = box.height if text.get_rotation() == 90 else box.width
        if length <= pixels:
            return
        width = max(_SHORTEST_LINE, min(width - 1, int(width * pixels / length)))
        text.set_text(_wrap(original, width))


def fit_titles(ax: Axes) -> None:
    """Wrap the title and the axis labels to the size of `ax`."""
    wrap_to_fit(ax.title, ax.bbox.width)
    wrap_to_fit(ax.xaxis.label, ax.bbox.width)
    label, room = ax.yaxis.label, ax.bbox.height
    if label.get_window_extent().height > room:
        label.set_text(label.get_text().replace(" (", "\n("))
    wrap_to_fit(label, room)


def fit_ticks(ax: Axes, categories: Sequence[str] | None) -> None:
    """Keep x tick labels apart: by breaking them between words, or else by turning them."""
    if categories is None:
        ax.tick_params(axis="x", labelrotation=0)
        if _crowded(ax):
            ax.tick_params(axis="x", labelrotation=90)
        return
    names = [literal(each) for each in categories]
    longest_word = max(len(word) for each in names for word in [*each.split(), ""])
    level = [(width, 0) for width in (30, 16, 10) if width >= min(longest_word, 30)]
    room = 0.95 * ax.bbox.width / len(names)
    # Slanted labels are easier to read than upright ones, but only single lines stay apart.
    line = ax.get_xticklabels()[0].get_fontproperties().get_size_in_points() * ax.figure.dpi / 72
    can_slant = max(map(len, names)) <= _LONGEST_SLANTED and room >= 2 * line
    turned = [(_LONGEST_SLANTED, _SLANT)] if can_slant else [(24, 90), (46, 90)]
    for width, rotation in (*level, *turned):
        ha, va = "right" if rotation else "center", "center" if rotation == 90 else "top"
        labels = [_wrap(each, width) for each in names]
        ax.set_xticks(
            range(len(names)), labels, rotation=rotation, rotation_mode="anchor", ha=ha, va=va
        )
        widest = max(label.get_window_extent().width for label in ax.get_xticklabels())
        if widest < room:
            return


def _crowded(ax: Axes) -> bool:
    boxes = [label.get_window_extent().padded(1) for label in ax.get_xticklabels()]
    return any(left.overlaps(right) for left, right in pairwise(boxes))


def widest_legend(
    make: Callable[..., Legend], handles: list[Artist], pixels: float, line: int = 44
) -> Legend:
    """Return the legend with the fewest rows that is no wider than `pixels`."""
    labels = [_wrap(str(each.get_label()), line) for each in handles]
    # Older versions of matplotlib hide a label that starts with an underscore.
    labels = [f" {label}" if label.startswith("_") else label for label in labels]

    columns = min(len(handles), 8)
    while True:
        rows = -(-len(handles) // columns)
        legend = make(handles, labels, ncols=-(-len(handles) // rows))
        if columns == 1 or legend.get_window_extent().width <= pixels:
            break
        legend.remove()
        columns -= 1
    spare = pixels - legend.get_window_extent().width
    longest = max(text.get_window_extent().width for text in legend.get_texts())
    for text in legend.get_texts():
        wrap_to_fit(text, longest + spare)
    return legend


def add_figure_legends(figure: Figure, series: list[Artist], marks: list[Artist]) -> float:
    """Put the series, and the marks under them, below all panels. Return the inches they take."""
    inches, make = 0.0, partial(figure.legend, loc="lower center", borderaxespad=0)
    for handles in filter(None, (marks, series)):
        legend = widest_legend(make, handles, figure.bbox.width * 0.98)
        anchor = figure.get_figwidth() / 2, inches
        legend.set_bbox_to_anchor(anchor, transform=figure.dpi_scale_trans)
        inches += legend.get_window_extent().height / figure.dpi
    return inches


def add_axes_legend(ax: Axes, series: list[Artist], marks: list[Artist]) -> None:
    """Put a legend into axes that the caller owns, in room made for it above the data."""
    if not series and not marks:
        return
    make = partial(ax.legend, loc="upper center", fontsize="small", frameon=False)
    legend = widest_legend(make, series + marks, ax.bbox.width * 0.95)
    below = (legend.get_window_extent().y0 - ax.bbox.y0) / ax.bbox.height
    if below >= 0.5:
        top = ax.transData.inverted().transform(ax.transAxes.transform((0, 1 / below)))[1]
        ax.set_ylim(top=top)
        return

    # It would leave the data too little height, so it goes beside them.
    legend = widest_legend(make, series + marks, ax.bbox.width * 0.6)
    legend.set_loc("upper left")
    legend.set_bbox_to_anchor((1, 1))
    if ax.figure.figure.get_layout_engine() is None:
        left, bottom, width, height = ax.get_position().bounds
        share = legend.get_window_extent().width / ax.bbox.width
        ax.set_position((left, bottom, width * (1 - share), height))
