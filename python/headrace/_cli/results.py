"""The commands that read stored runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from headrace._cli.options import flag, option, words
from headrace._files import user_path

if TYPE_CHECKING:
    pass

RunFolder = Annotated[Path, words("DIR", "The folder of a sweep.")]
_RunFolders = Annotated[list[Path], words("DIR ...", "The folders of one sweep or several.")]


def show(
    folders: _RunFolders,
    format: Annotated[
        str, option("--format", "FORMAT", "table, csv, json, markdown or latex.")
    ] = "table",
    trials: Annotated[bool, flag("--trials", "A row per trial, not per point.")] = False,
) -> None:
    """Print a run's medians and intervals."""
    from headrace._api import results

    results.show(folders, format=format, trials=trials)


def plot(
    folders: _RunFolders,
    x: Annotated[str | None, option("--x", "KEY", "A key, or a result such as threads.")] = None,
    y: Annotated[
        str | None, option("--y", "METRIC", "See `headrace list metrics`. A timeline takes A,B.")
    ] = None,
    by: Annotated[str | None, option("--by", "KEY", "A series for each value.")] = None,
    kind: Annotated[
        str | None,
        option("--kind", "KIND", "line, bar or speedup; box or percentiles of latency; timeline."),
    ] = None,
    to: Annotated[
        Path | None, option("--to", "FILE", "A PNG, SVG or PDF file; by default in DIR/plots.")
    ] = None,
    size: Annotated[str | None, option("--size", "WxH", "In inches, such as 3.5x2.5.")] = None,
    style: Annotated[str | None, option("--style", "FILE", "A Matplotlib style file.")] = None,
) -> None:
    """Plot a run and print the files' paths.

    Without --x, --y, --by, --kind or --to, this writes all the plots of the run's experiment.
    Those of several runs go into the folder `combined` of the first.
    """
    from headrace._api.results import paths_of, plot
    from headrace._render.plots import save_figure, write_plots
    from headrace._schema.plot_spec import read_size
    from headrace._store.combined import COMBINED, common_plots, load_runs, read_manifests

    runs = read_manifests(paths_of(folders))
    trials, folder = load_runs(runs), next(iter(runs)) / ("plots" if len(runs) == 1 else COMBINED)
    inches = None if size is None else read_size(size)
    spec = {
        name: value for name, value in {"x": x, "y": y, "by": by, "kind": kind}.items() if value
    }
    if to:
        written = [user_path(to)]
        figure = plot(trials, x, y, by, kind=kind or "line", size=inches, style=style)
        save_figure(figure, written[0])
    else:
        specs = [spec] if spec else common_plots(runs)
        written = write_plots(trials, folder, specs, size=inches, style=style)
    for path in written:
        print(path)


def report(
    folders: Annotated[
        list[Path], words("DIR ...", "The folders of sweeps or of exec, or one of figures.")
    ],
    to: Annotated[Path | None, option("--to", "FILE", "By default DIR/report.html.")] = None,
) -> None:
    """Write one HTML page that opens offline, and print its path.

    That of several runs goes into the folder `combined` of the first.
    """
    from headrace._api import reports

    print(reports.report(folders, to))
