"""The calls that read stored runs. They run no trial and none of a run's content."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pandas as pd

from headrace._api.notebook import table_html
from headrace._errors import InputError
from headrace._files import user_path
from headrace._jupyter import display, notebook_shell, prints_to_cell
from headrace._render.tables.formats import format_table
from headrace._render.timeline import timeline as samples_of
from headrace._store.combined import load_runs, read_manifests

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Folder = str | os.PathLike[str]
Folders = Folder | Sequence[Folder]


def load(folder: Folders) -> pd.DataFrame:
    """Return a row per finished trial of a run: its keys, the result columns and `trial_file`.

    A key is null in the rows where it does not apply. The run may be unfinished. A disturbed trial
    that was run again keeps its row, which summaries and plots leave out.

    A list of folders gives the trials of all. Equal points pool if they ran on the same machine and
    engine. If a file that they name has changed between them, the column `run` keeps them apart.
    """
    return load_runs(read_manifests(paths_of(folder)))


def paths_of(given: object) -> list[Path]:
    folders = given if isinstance(given, list | tuple) else [given]
    return [path_of("folder", each) for each in folders]


def path_of(name: str, given: object) -> Path:
    if not isinstance(given, str | os.PathLike):
        hint = ' A frame of trials has its own in attrs["folder"].' * hasattr(given, "attrs")
        raise InputError(f"{name} is a {type(given).__name__}, but must be a path.{hint}")
    return user_path(given)


def show(
    run: pd.DataFrame | Folders,
    *,
    format: str = "table",
    trials: bool = False,
    metric: str | Sequence[str] | None = None,
) -> None:
    """Print runs as table, csv, json, markdown or latex: a row per point, or else per trial.

    `metric` names the results to show, each with its interval. Its LaTeX is a tabular that fits
    one column of a two-column page. Jupyter shows the table as HTML.
    """
    frame = as_frame(run)
    names = metric.split(",") if isinstance(metric, str) else metric
    text = format_table(frame, format, trials, names)
    if format == "table" and len(frame) and notebook_shell() and prints_to_cell(sys.stdout):
        display(text, table_html(frame, trials, names))
    else:
        print(text)


def timeline(trials: pd.DataFrame | Folders) -> pd.DataFrame:
    """Return a row per sample of the ok trials, which `timeline.interval` or `rate=trace` takes.

    The columns are the keys that vary, `repeat`, `time_s`, `offered_per_s`, `throughput_per_s`,
    `power_w`, `tuples_per_j`, `cpu_cores`, `rss_bytes` and `nonblocking_channels`, then the
    trial's `energy_source`, its flags such as `disturbed`, and `trial_file`. `plot` draws it.
    """
    return samples_of(as_frame(trials))


def plot(
    run: pd.DataFrame | Folders,
    x: str | None = None,
    y: str | Sequence[str] | None = None,
    by: str | Sequence[str] | None = None,
    *,
    kind: str = "line",
    best: str | None = None,
    annotate: str | None = None,
    ax: "Axes | None" = None,
    labels: Mapping[Any, str] | None = None,
    size: tuple[float, float] | str | None = None,
    style: str | os.PathLike[str] | None = None,
    where: Mapping[str, Any] | None = None,
    relative_to: object = None,
    title: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    xscale: str | None = None,
    yscale: str | None = None,
    as_day: bool = False,
    legend: str | bool | None = None,
    legend_columns: int | None = None,
    legend_notes: bool = True,
    name: str | None = None,
    to: Folder | None = None,
) -> "Figure":
    """Plot the medians and intervals of the column `y` against `x`, a series per `by`.

    `y` defaults to throughput, and `x` and `by` to the swept keys; `x` may also be a result, such
    as threads. `kind` is line, bar, speedup or heatmap. The kinds box, percentiles and cdf show
    all the samples of a point's trials, and their `y` is "latency" or "transit".
    `kind="timeline"`, or a frame from `timeline`, draws samples against time, with a panel for
    each column in `y`. With `as_day`, its axis has the hours of a day.

    `where` keeps the trials with these values of keys. `best` names a key, such as workers, of
    which each mark keeps the value with the best `y`; `annotate` writes that key, or a result,
    above the marks. `relative_to` names a value of `by`, above which the others are shown in
    percent. `labels` renames values, a scale is linear or log, `size` is in inches, and `style`
    is a Matplotlib style file.

    `legend` is "below", "right", "none", "best" or a corner such as "upper left". Without
    `legend_notes`, it names the series and does not explain intervals or hollow markers.

    With `ax`, the plot is drawn there, and small axes of one figure share a legend. `to` is a PNG,
    SVG or PDF file for the whole figure, and `name` becomes the label of a new one.
    """
    given = locals()
    from headrace._render import plots
    from headrace._schema.plot_spec import FIELDS

    figure = plots.plot(as_frame(run), {field: given[field] for field in FIELDS}, ax, style)
    if to is not None:
        plots.save_figure(figure, path_of("to", to))
    return figure


def as_frame(run: pd.DataFrame | Folders) -> pd.DataFrame:
    return load(run) if isinstance(run, str | os.PathLike | list | tuple) else cast(Any, run)
