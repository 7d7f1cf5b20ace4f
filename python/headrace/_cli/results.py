"""The commands that read stored runs."""

from pathlib import Path
from typing import Annotated, Any

from headrace._cli.options import Words, flag, option, words
from headrace._errors import InputError
from headrace._files import path_if_given, user_path
from headrace._messages import note_paragraphs

RunFolder = Annotated[Path, words("DIR", "The folder of a sweep.")]
_RunFolders = Annotated[list[Path], words("DIR ...", "The folders of one sweep or several.")]


def show(
    folders: _RunFolders,
    format: Annotated[
        str, option("--format", "FORMAT", "table, csv, json, markdown or latex.")
    ] = "table",
    trials: Annotated[bool, flag("--trials", "A row per trial, not per point.")] = False,
    metric: Annotated[
        Words, option("--metric", "A,B", "These results, each with its interval.")
    ] = None,
) -> None:
    """Print a run's medians and intervals."""
    from headrace._api import results

    results.show(folders, format=format, trials=trials, metric=metric and ",".join(metric))


def plot(
    folders: _RunFolders,
    x: Annotated[str | None, option("--x", "KEY", "A key, or a result such as threads.")] = None,
    y: Annotated[
        str | None,
        option(
            "--y", "METRIC", "See `headrace list metrics`. A timeline takes A,B, and a cdf transit."
        ),
    ] = None,
    by: Annotated[str | None, option("--by", "KEY", "A series for each value.")] = None,
    kind: Annotated[
        str | None,
        option("--kind", "KIND", "line, bar, speedup, heatmap, box, percentiles, cdf or timeline."),
    ] = None,
    to: Annotated[
        Path | None, option("--to", "FILE", "A PNG, SVG or PDF file; by default in DIR/plots.")
    ] = None,
    size: Annotated[str | None, option("--size", "WxH", "In inches, such as 3.5x2.5.")] = None,
    style: Annotated[str | None, option("--style", "FILE", "A Matplotlib style file.")] = None,
    where: Annotated[
        Words, option("--where", "KEY=V1,V2", "Keep these values. May be repeated.")
    ] = None,
    label: Annotated[
        Words, option("--label", "VALUE=NAME", "Rename a value. May be repeated.")
    ] = None,
    best: Annotated[
        str | None, option("--best", "KEY", "Each mark keeps this key's best value.")
    ] = None,
    relative_to: Annotated[
        str | None, option("--relative-to", "VALUE", "Show percent above this value of --by.")
    ] = None,
    annotate: Annotated[
        str | None, option("--annotate", "NAME", "A result, or the key of --best, above each mark.")
    ] = None,
    title: Annotated[str | None, option("--title", "TEXT", "Above the plot.")] = None,
    xlabel: Annotated[str | None, option("--xlabel", "TEXT", "The name of the x axis.")] = None,
    ylabel: Annotated[str | None, option("--ylabel", "TEXT", "Its unit is added.")] = None,
    xscale: Annotated[str | None, option("--xscale", "SCALE", "linear or log.")] = None,
    yscale: Annotated[str | None, option("--yscale", "SCALE", "linear or log.")] = None,
    as_day: Annotated[bool, flag("--as-day", "Give a timeline the hours of a day.")] = False,
    legend: Annotated[
        str | None, option("--legend", "PLACE", "below, right, none, best, or 'upper left' etc.")
    ] = None,
    legend_columns: Annotated[
        str | None, option("--legend-columns", "N", "By default as many as fit.")
    ] = None,
    no_legend_notes: Annotated[
        bool, flag("--no-legend-notes", "Name the series, and explain no marks.")
    ] = False,
    name: Annotated[
        str | None, option("--name", "NAME", "Of the files in DIR/plots, without a suffix.")
    ] = None,
) -> None:
    """Plot a run and print the files' paths.

    With no flag but --size and --style, this writes all the plots of the run's experiment.
    Those of several runs go into the folder `combined` of the first.
    """
    from headrace._api.results import paths_of, plot
    from headrace._render.plots import write_plots
    from headrace._schema.plot_spec import read_size
    from headrace._store.combined import COMBINED, common_plots, load_runs, read_manifests

    runs = read_manifests(paths_of(folders))
    trials, folder = load_runs(runs), next(iter(runs)) / ("plots" if len(runs) == 1 else COMBINED)
    inches = None if size is None else read_size(size)
    fields: dict[str, Any] = {"x": x, "y": y, "by": by, "kind": kind, "best": best}
    fields |= {"annotate": annotate, "relative_to": relative_to, "as_day": as_day, "title": title}
    fields |= {"xlabel": xlabel, "ylabel": ylabel, "xscale": xscale, "yscale": yscale}
    fields |= {"legend": legend, "legend_columns": legend_columns, "name": name}
    fields["labels"] = _pairs("--label", label)
    fields["where"] = {key: text.split(",") for key, text in _pairs("--where", where).items()}
    spec = {field: value for field, value in fields.items() if value}
    spec |= {"legend_notes": False} if no_legend_notes else {}
    if to:
        written = [user_path(to)]
        plot(trials, **spec, size=inches, style=style, to=written[0])
    else:
        specs = [spec] if spec else common_plots(runs)
        written = write_plots(trials, folder, specs, size=inches, style=style)
    for path in written:
        print(path)


def _pairs(name: str, given: Words) -> dict[str, str]:
    for each in given or []:
        if "=" not in each:
            raise InputError(f"{name} {each!r} has no =. Give two parts, as in {name} A=B.")
    return dict(each.split("=", 1) for each in given or [])


def report(
    folders: Annotated[
        list[Path], words("DIR ...", "The folders of sweeps or of exec, or one of figures.")
    ],
    to: Annotated[Path | None, option("--to", "FILE", "By default DIR/report.html.")] = None,
) -> None:
    """Write one HTML page that opens offline, and print its path.

    What it finds goes to standard error. The page of several runs goes into the folder `combined`
    of the first.
    """
    from headrace._api.results import paths_of
    from headrace._render.pages.report import write_report

    path, answer = write_report(paths_of(folders), path_if_given(to))
    note_paragraphs(answer)
    print(path)
