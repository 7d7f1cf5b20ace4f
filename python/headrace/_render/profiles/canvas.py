"""What the pictures of a profile share: a figure with its caption and a legend."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from headrace._render.plots.style import literal, paper_figure, series_look
from headrace._render.plots.text_fit import widest_legend, wrap_to_fit
from headrace._run.profilers.results import Profile


@contextmanager
def new_figure(profile: Profile, height: float, width: float = 7.5) -> Iterator[Figure]:
    # Names stay text in an SVG, where they can be searched for and copied.
    with paper_figure((width, height), {"svg.fonttype": "none"}, "constrained") as figure:
        title = figure.suptitle(literal(profile.caption), fontsize="medium")
        wrap_to_fit(title, figure.bbox.width * 0.96)
        yield figure


def colour_of(index: int) -> str:
    return str(series_look(index)["color"])


def add_legend(figure: Figure, entries: Sequence[tuple[str, str]]) -> None:
    """Put (label, colour) pairs below the panels, and make the figure taller for them."""
    handles: list[Artist] = [
        Patch(facecolor=colour, label=literal(name)) for name, colour in entries
    ]
    make = partial(figure.legend, loc="outside lower center")
    legend = widest_legend(make, handles, figure.bbox.width * 0.98, line=60)
    figure.set_figheight(figure.get_figheight() + legend.get_window_extent().height / figure.dpi)
