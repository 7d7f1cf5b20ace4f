"""Making text fit: legends, and labels that are neither cut nor overlapped."""

import textwrap
from collections.abc import Callable, Sequence
from itertools import pairwise

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.text import Text

from headrace._render.plots.style import literal

_SHORTEST_LINE = 10
_SLANT = 40
_LONGEST_SLANTED = 24


def wrap(text: str, width: int) -> str:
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
        text.set_text(wrap(original, width))


def fit_titles(ax: Axes) -> None:
    """Wrap the title and the axis labels to the size of `ax`."""
    wrap_to_fit(ax.title, ax.bbox.width)
    wrap_to_fit(ax.xaxis.label, ax.bbox.width)
    for label in (each.yaxis.label for each in (ax, *ax.child_axes)):  # A heatmap has its scale.
        if label.get_window_extent().height > ax.bbox.height:
            label.set_text(label.get_text().replace(" (", "\n("))
        wrap_to_fit(label, ax.bbox.height)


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
        labels = [wrap(each, width) for each in names]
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
    make: Callable[..., Legend],
    handles: list[Artist],
    pixels: float,
    line: int = 44,
    columns: int | None = None,
) -> Legend:
    """Return the legend with the fewest rows that is no wider than `pixels`, or has `columns`."""
    labels = [wrap(str(each.get_label()), line) for each in handles]
    # Older versions of matplotlib hide a label that starts with an underscore.
    labels = [f" {label}" if label.startswith("_") else label for label in labels]

    is_chosen = columns is not None
    columns = min(len(handles), columns or 8)
    while True:
        rows = -(-len(handles) // columns)
        legend = make(handles, labels, ncols=-(-len(handles) // rows))
        if is_chosen or columns == 1 or legend.get_window_extent().width <= pixels:
            break
        legend.remove()
        columns -= 1
    spare = pixels - legend.get_window_extent().width
    longest = max(text.get_window_extent().width for text in legend.get_texts())
    for text in legend.get_texts():
        wrap_to_fit(text, longest + spare)
    return legend
