"""The look of a figure, applied without touching matplotlib's global settings."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.style
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from headrace._errors import InputError
from headrace._messages import printable

Settings = dict[str, Any]
Styles = list[str | Path | Settings]
StyleFile = str | os.PathLike[str]

# Okabe and Ito's colour-blind-safe palette, without its yellow, which is faint on white.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
# Eight markers against seven colours: a pair comes back only after 56 series.
_MARKERS = "os^Dvp<>"
NEUTRAL = "0.25"
DOTTED: Settings = {"linestyle": (0, (0.01, 1.9)), "linewidth": 1.7, "dash_capstyle": "round"}
# Dots are for extras, and plain dashes for a series to which x does not apply.
_DASHES = ["-", "-.", (0, (6, 1.5, 1, 1.5, 1, 1.5)), (0, (9, 1.5, 3, 1.5))]

_PAPER: Settings = {
    "font.size": 9,
    "axes.titlesize": 9,
    "figure.titlesize": 10,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "legend.columnspacing": 1.4,
    "legend.handletextpad": 0.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": "0.9",
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.2,
    "lines.markersize": 5,
    # Hinted text changes width with the resolution, and would outgrow its place when saved.
    "text.hinting": "no_hinting",
    "figure.dpi": 120,
    "savefig.dpi": 300,
}
# Publishers refuse Type 3 fonts, and TeX would run the text of labels. No style overrides these.
REQUIRED: Settings = {
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "text.usetex": False,
    "text.parse_math": True,
    "svg.hashsalt": "headrace",
}


class PaperFigure(Figure):
    """A figure outside pyplot that applies its own settings whenever it is drawn or saved."""

    def __init__(self, styles: Styles, **options: Any) -> None:
        super().__init__(**options)
        self._styles = styles
        FigureCanvasAgg(self)

    def draw(self, renderer: RendererBase) -> None:
        with matplotlib.style.context(self._styles):
            super().draw(renderer)

    def savefig(self, *args: Any, **options: Any) -> None:
        with matplotlib.style.context(self._styles):
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        # Jupyter knows how to show a Figure only after pyplot has started.
        out = io.BytesIO()
        self.savefig(out, format="png", dpi=self.dpi)
        return out.getvalue()


def paper_styles(settings: Settings | None = None) -> Styles:
    """They start from matplotlib's defaults, so that a figure looks the same for all."""
    return ["default", _PAPER, user_settings(None), settings or {}]


@contextmanager
def paper_figure(
    size: tuple[float, float], settings: Settings | None = None, layout: str | None = None
) -> Iterator[Figure]:
    styles = paper_styles(settings)
    with matplotlib.style.context(styles):
        figure = PaperFigure(styles, figsize=size, layout=layout)
        yield figure
        if layout:
            figure.draw_without_rendering()


def freeze_layout(figure: Figure) -> None:
    """With any engine, even the one called "none", a figure is drawn twice for each file."""
    with matplotlib.rc_context(
        {"figure.autolayout": False, "figure.constrained_layout.use": False}
    ):
        figure.set_layout_engine(None)


def user_settings(style: StyleFile | None) -> Settings:
    """Return the settings of a style file, with our palette unless it has its own."""
    own = {} if style is None else _read_style(Path(style).expanduser())
    return {"axes.prop_cycle": f"cycler(color={_COLOURS})"} | own | REQUIRED


def _read_style(path: Path) -> Settings:
    advice = "Give a matplotlib style file, with lines such as 'font.size: 8'."
    try:
        settings = matplotlib.rc_params_from_file(path, True, use_default_template=False)
    except (OSError, ValueError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"Cannot read the style {str(path)!r}: {reason}. {advice}") from None
    if not settings:
        raise InputError(f"The style {str(path)!r} holds no setting. {advice}")
    return {str(name): value for name, value in settings.items()}


def series_look(index: int) -> Settings:
    """Return the colour, marker and dashes of the series with this index."""
    colours = matplotlib.rcParams["axes.prop_cycle"].by_key().get("color", _COLOURS)
    return {
        "color": colours[index % len(colours)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "linestyle": _DASHES[index // len(colours) % len(_DASHES)],
    }


def literal(text: str) -> str:
    """Escape `text` so that matplotlib draws it as it is, and not as mathematics."""
    return printable(text, keep="\n").replace("$", r"\$")


def cross(size: float) -> Settings:
    shape = {"marker": "x", "markersize": 1.9 * size, "markeredgewidth": 0.8}
    return shape | {"color": NEUTRAL, "linestyle": "none", "zorder": 2.9}
