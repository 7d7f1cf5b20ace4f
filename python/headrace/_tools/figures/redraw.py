"""Drawing and judging a folder's figures again, except those that its runs no longer fit."""

import io
from collections.abc import Mapping, Sequence
from contextlib import redirect_stderr
from dataclasses import replace
from pathlib import Path

from headrace._errors import InputError
from headrace._messages import note, printable, warn
from headrace._render.pages.commands import figure_commands
from headrace._schema.allocators import INSTALLED
from headrace._schema.experiment import Experiment
from headrace._schema.grid import expand
from headrace._schema.identity import place_of
from headrace._schema.overrides import Axes
from headrace._schema.part_files import UNDECLARED
from headrace._schema.parts import is_source
from headrace._schema.programs import is_program
from headrace._store.figure_index import INDEX, FigureIndex, FigureRecord, holds_figures, read_index
from headrace._store.manifest import read_manifest
from headrace._tools.figures.conclusion import Made, MadeFigure, conclude, stored_profile
from headrace._tools.figures.figure import read_figure, stored_figure
from headrace._tools.figures.records import write_overviews
from headrace._tools.figures.selection import select_figures


def redraw_figures(names: Sequence[str], overrides: Axes, out: Path | None) -> Made:
    """Each figure keeps the scale and keys that it was run with. No name means all in `out`.

    One that cannot be redrawn keeps its pictures and verdicts. Raises InputError if none can be.
    """
    if not (out and holds_figures(out)):
        seen = f"{out} has no {INDEX}" if out else "no folder is given"
        raise InputError(f"A redraw needs stored figures, but {seen}. Give their folder as --out.")
    if overrides:
        raise InputError(
            f"{next(iter(overrides))} is set, but a redraw runs no trial. Leave the keys out: "
            "each figure keeps those that it was run with."
        )
    index = read_index(out)
    paths = select_figures(names) if names else {}
    chosen = paths or index.figures
    stored = [name for name in chosen if name in index.figures and (out / name).is_dir()]
    if not stored:
        raise InputError(f"{out} holds no trials of {', '.join(chosen)}. Leave --redraw out.")
    made, left = [], {}
    for name in stored:
        try:
            made.append(_redraw(name, paths.get(name), index.figures[name], out))
        except InputError as error:
            left[name] = str(error)
            made.append(MadeFigure(name, 0, left[name], str(out / name), []))
    if len(left) == len(stored):
        raise InputError(_describe_left(left, index))
    overviews = write_overviews(out)
    if left:
        warn(_describe_left(left, index))
    return Made(made, overviews)


def _redraw(name: str, path: Path | None, record: FigureRecord, out: Path) -> MadeFigure:
    request = record.request
    figure = read_figure(name, path, request) if path else stored_figure(name, request)
    profile = stored_profile(figure, out)  # It refuses a profile of other points.
    if not figure.experiment.profile:
        _check_has_points(out / name, figure.experiment)
    note(printable(name))
    figure = replace(figure, claim_run=record.claim_run)
    return conclude(figure, out, profile, must_draw=(out / f"{name}.png").exists())


def _check_has_points(run: Path, experiment: Experiment) -> None:
    """Other trials would be drawn as the figure's, and its verdicts give way to "not run here"."""
    stored = set(map(place_of, read_manifest(run).points))
    if not _states_its_points(experiment):
        return
    with redirect_stderr(io.StringIO()):  # Its warnings are about running.
        wanted = set(map(place_of, expand(experiment, UNDECLARED).points))
    if lacking := wanted - stored:
        # Beside the most similar stored point, since all others also differ in what is swept.
        nearest = (min((point ^ each for each in stored), key=len) for point in lacking)
        keys = sorted({name for difference in nearest for name, _ in difference})
        raise InputError(
            f"{run} lacks {len(lacking):,} of the {len(wanted):,} points that the figure has now "
            f"(they differ in {', '.join(keys)})."
        )


def _states_its_points(experiment: Experiment) -> bool:
    """Not if it gives no key, or if they follow from a machine's mallocs or from users' code."""
    values = [value for each in experiment.axes.values() for value in each]
    values += [value for each in experiment.variants.values() for value in each.values()]
    is_open = INSTALLED in values or any(map(is_source, values)) or is_program(experiment.axes)
    return bool(values) and not is_open


def _describe_left(left: Mapping[str, str], index: FigureIndex) -> str:
    records = {name: index.figures[name] for name in left}
    return "\n".join(
        [
            "These figures cannot be redrawn, and keep the pictures and verdicts that they have:",
            *(printable(f"  {name}: {reason}") for name, reason in left.items()),
            "To measure them again, into a new folder:",
            *(f"  {command}" for command in figure_commands(replace(index, figures=records))),
        ]
    )
