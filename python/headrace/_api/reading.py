"""The calls that read stored runs. They run no trial and none of a run's content."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from headrace._analysis import format_table
from headrace._files import user_path
from headrace._results.frame import load_frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Folder = str | os.PathLike[str]


def load(folder: Folder) -> pd.DataFrame:
    """Return a row per finished trial of a run: its keys, then the result columns.

    A key is null in the rows where it does not apply. The run may be unfinished.
    """
    return load_frame(user_path(folder))


def show(run: pd.DataFrame | Folder, *, format: str = "table", trials: bool = False) -> None:
    """Print a run as a table, csv, json or markdown: a row per point or, with `trials`, trial."""
    print(format_table(_as_frame(run), format, per_trial=trials))


def plot(
    run: pd.DataFrame | Folder,
    x: str | None = None,
    y: str = "throughput_per_s",
    by: str | Sequence[str] | None = None,
    *,
    ax: "Axes | None" = None,
    labels: Mapping[Any, str] | None = None,
    size: tuple[float, float] | None = None,
    style: str | os.PathLike[str] | None = None,
) -> "Figure":
    """Plot the medians and intervals of the column `y` against the key `x`, a series per `by`.

    `x` and `by` default to the swept keys. `labels` renames values, `size` is in inches, and
    `style` is a Matplotlib style file. With `ax`, the plot is drawn there.
    """
    from headrace import _plots

    return _plots.plot(_as_frame(run), x, y, by, ax=ax, labels=labels, size=size, style=style)


def _as_frame(run: pd.DataFrame | Folder) -> pd.DataFrame:
    return load(run) if isinstance(run, str | os.PathLike) else run
