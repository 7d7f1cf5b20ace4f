"""Writing figures to files."""

import io
import multiprocessing
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import matplotlib.style
import pandas as pd
from matplotlib.figure import Figure

from headrace._errors import InputError
from headrace._files import replacing, write_atomically
from headrace._render.plots.arrangement import NotInstalledError, build_chart, has_values
from headrace._render.plots.chart import Chart
from headrace._render.plots.data import plotted_data
from headrace._render.plots.figure import draw_charts
from headrace._render.plots.groups import NOT_INSTALLED
from headrace._render.plots.published import add_strip, published_table, with_published
from headrace._render.plots.style import REQUIRED, StyleFile, freeze_layout, user_settings
from headrace._render.plots.tables import tabulate
from headrace._render.tables.export import write_csv
from headrace._render.tables.model import Table
from headrace._render.tables.tabulars import to_tabulars
from headrace._render.timeline import were_sampled
from headrace._schema.columns import THROUGHPUT
from headrace._schema.keys.programs import SERVICE
from headrace._schema.plot_spec import Size, Spec, read_spec
from headrace._schema.printed_metrics import printed_metrics
from headrace._stats.summary import ran_program
from headrace._store.figure_index import Published
from headrace._store.manifest import read_manifest

# Without dates, the same trials give the same bytes.
_METADATA: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}
_DEFAULT_PLOTS = {
    "throughput_per_s": "throughput",
    "latency_p99_us": "latency",
    "power_w": "power",
    "peak_rss_bytes": "memory",
}
_OF_PROGRAMS = {"wall_s": "time", "peak_rss_bytes": "memory"}
_OF_SERVICES = {"wall_s": "time", "service_cpu_s": "cpu", "service_peak_rss_bytes": "memory"}
_OPEN_RATES = ("max", "sustainable")
_LONGEST_NAME = 60
_TRIALS_FOR_PROCESSES = 1000


def save_figure(figure: Figure, path: Path) -> None:
    """Write PNG, SVG or PDF, as the suffix says. The file appears whole or not at all."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in _METADATA:
        raise InputError(
            f"Cannot tell a plot format from the name {str(path)!r}. End it in .png, .svg or .pdf."
        )
    content = io.BytesIO()
    with matplotlib.style.context(REQUIRED):
        figure.savefig(content, format=kind, metadata=_METADATA[kind])
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            partial.write_bytes(content.getvalue())
    except OSError as error:
        raise InputError(
            f"Cannot write the plot {str(path)!r}: {error.strerror}. Choose another place."
        ) from None


def write_plots(
    trials: pd.DataFrame,
    folder: Path,
    specs: Iterable[Mapping[str, Any]],
    *,
    size: Size | None = None,
    style: StyleFile | None = None,
) -> list[Path]:
    """Write each plot as PNG, SVG and PDF, and return the paths. `size` overrides the specs'.

    Without specs, plot those of throughput, p99 latency, power and peak memory that have values,
    and any timeline. A plot that cannot be drawn raises InputError, after the others are written.
    """
    plots = read_specs(trials, specs)
    if size is not None:
        plots = [spec.model_copy(update={"size": size}) for spec in plots]
    user_settings(style)  # a bad style is one error, and not one for each plot

    named = _by_file_name(plots)

    def write(name: str) -> None:
        figure = draw_charts([build_chart(trials, named[name])], style)
        save_in_all_formats(figure, folder, name)

    problems: dict[str, list[str]] = {}
    is_large = len(trials) > _TRIALS_FOR_PROCESSES
    for name in _left_by_processes(write, list(named)) if is_large else named:
        try:
            write(name)
        except InputError as error:
            problems.setdefault(str(error), []).append(name)
    if problems:
        lines = (f"Did not plot {', '.join(names)}. {why}" for why, names in problems.items())
        raise InputError("\n".join(lines))
    return [folder / f"{name}.{kind}" for name in named for kind in _METADATA]


def _left_by_processes(write: Callable[[str], None], names: list[str]) -> list[str]:
    """Matplotlib draws on one core. Return the names to try again here, for their errors."""

    def write_all(share: list[str]) -> None:
        try:
            for name in share:
                write(name)
        except BaseException:
            sys.exit(1)

    count = min(len(names), len(os.sched_getaffinity(0)))
    shares = [names[first::count] for first in range(count)]
    fork = multiprocessing.get_context("fork")
    children = [fork.Process(target=write_all, args=[share], daemon=True) for share in shares]
    for child in children:
        child.start()
    for child in children:
        child.join()
    return [
        name for it, share in zip(children, shares, strict=True) if it.exitcode for name in share
    ]


def remove_outdated_plots(run: Path, entries: Iterable[Mapping[str, Any]]) -> None:
    """Delete the files of the stored experiment's plots that are gone or changed in `entries`."""
    stored = read_manifest(run).experiment.get("plots") or []
    try:
        then, now = (_by_file_name(map(read_spec, each)) for each in (stored, entries))
    except InputError:  # Then none was drawn.
        return
    for (name, spec), kind in product(then.items(), _METADATA):
        if now.get(name) != spec:
            (run / "plots" / f"{name}.{kind}").unlink(missing_ok=True)


def write_picture(
    trials: pd.DataFrame,
    folder: Path,
    name: str,
    specs: Iterable[Mapping[str, Any]],
    published: Sequence[Published],
    predicting: pd.DataFrame | None,
) -> list[Path]:
    """Write all the plots as panels of one picture, in every format, and as CSV and LaTeX."""
    # With no ok trial there is no default plot, and building any one says so.
    charts = _installed_charts(trials, read_specs(trials, specs) or [Spec()], published, predicting)
    figure = draw_charts(charts, None)
    if not any(chart.spec.size for chart in charts):
        add_strip(figure, published)
    return save_with_data(figure, plotted_data(charts), tabulate(charts), published, folder, name)


def save_with_data(
    figure: Figure,
    data: pd.DataFrame,
    tables: list[Table],
    published: Sequence[Published],
    folder: Path,
    name: str,
) -> list[Path]:
    paths = save_in_all_formats(figure, folder, name)
    paths.append(write_csv(with_published(data, published), folder / f"{name}.csv"))
    if tables := tables + published_table(published):
        paths.append(folder / f"{name}.tex")
        write_atomically(paths[-1], to_tabulars(tables) + "\n")
    return paths


def _installed_charts(
    trials: pd.DataFrame,
    plots: list[Spec],
    published: Sequence[Published],
    predicting: pd.DataFrame | None,
) -> list[Chart]:
    """A plot of nothing but what is not installed becomes a note on the others."""
    charts: list[Chart] = []
    absent = {}
    for number, spec in enumerate(plots, 1):
        try:
            own = [each for each in published if each.plot == number]
            charts.append(build_chart(trials, spec, predicting=predicting).beside(own))
        except NotInstalledError:
            if number == len(plots) and not charts:
                raise
            absent[spec.title or f"Plot {number}"] = NOT_INSTALLED
    return [*charts[:-1], replace(charts[-1], absent=charts[-1].absent | absent)]


def read_specs(trials: pd.DataFrame, specs: Iterable[Mapping[str, Any]]) -> list[Spec]:
    plots = [read_spec(each) for each in specs]
    if plots:
        return plots
    wanted = [
        *_where_no_rate_is_set(trials),
        *(Spec(y=[y]) for y in _DEFAULT_PLOTS if y != THROUGHPUT),
    ]
    if ran_program(trials):
        names = {name: name for name in printed_metrics(trials.columns)}
        names |= _OF_SERVICES if SERVICE in trials else _OF_PROGRAMS
        wanted = [Spec(y=[y], kind="bar", name=name) for y, name in names.items()]
    plots = [spec for spec in wanted if has_values(trials, spec.y)]
    return [*plots, Spec(kind="timeline")] if were_sampled(trials) else plots


def _where_no_rate_is_set(trials: pd.DataFrame) -> list[Spec]:
    """Return the plot of throughput, if any. At a set rate it would only show that rate."""
    rates = trials["rate"] if "rate" in trials else pd.Series()
    is_open = rates.isna() | rates.isin(_OPEN_RATES)
    if is_open.all():
        return [Spec(y=[THROUGHPUT])]
    return [Spec(y=[THROUGHPUT], where={"rate": [None, *_OPEN_RATES]})] * bool(is_open.any())


def save_in_all_formats(figure: Figure, folder: Path, name: str) -> list[Path]:
    freeze_layout(figure)
    paths = [folder / f"{name}.{kind}" for kind in _METADATA]
    for path in paths:
        save_figure(figure, path)
    return paths


def _by_file_name(plots: Iterable[Spec]) -> dict[str, Spec]:
    """Give each plot a distinct name that is safe in any folder and any shell."""
    named: dict[str, Spec] = {}
    for spec in plots:
        wanted = spec.name or _default_name(spec)
        stem = re.sub(r"[^\w-]+", "-", wanted)[:_LONGEST_NAME].strip("-") or "plot"
        name, number = stem, 1
        while name.casefold() in map(str.casefold, named):
            number += 1
            name = f"{stem}-{number}"
        named[name] = spec
    return named


def _default_name(spec: Spec) -> str:
    if spec.kind == "timeline":
        return "-".join([*(_DEFAULT_PLOTS.get(name, name) for name in spec.stacked), spec.kind])
    subject = spec.distributed if spec.shows_distribution else _DEFAULT_PLOTS.get(spec.y, spec.y)
    return subject if spec.kind == "line" else f"{subject}-{spec.kind}"
