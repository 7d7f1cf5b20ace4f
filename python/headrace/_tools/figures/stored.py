"""Drawing and judging stored figures again, on any machine, with no trial."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from headrace._errors import InputError
from headrace._messages import note, printable
from headrace._run.profilers.recording import complete_profile
from headrace._run.profilers.results import Profile
from headrace._schema.overrides import Axes, parse_arguments
from headrace._store.figure_index import INDEX, holds_figures, read_index
from headrace._tools.figures.checks import Figure, read_figure
from headrace._tools.figures.conclusion import conclude
from headrace._tools.figures.figures import Made
from headrace._tools.figures.profiles import check_profile_figure
from headrace._tools.figures.records import write_overviews
from headrace._tools.figures.selection import select_figures


def redraw_figures(names: Sequence[str], overrides: Axes, out: Path | None) -> Made:
    """Each figure keeps the scale and keys that it was run with. No name means all in `out`."""
    if not (out and holds_figures(out)):
        seen = f"{out} has no {INDEX}" if out else "no folder is given"
        raise InputError(f"A redraw needs stored figures, but {seen}. Give their folder as --out.")
    if overrides:
        raise InputError(
            f"{next(iter(overrides))} is set, but a redraw runs no trial. Leave the keys out: "
            "each figure keeps those that it was run with."
        )
    records = read_index(out).figures
    chosen = select_figures(names or [record.request.source for record in records.values()])
    stored = {name: path for name, path in chosen.items() if (out / name).is_dir()}
    if not stored.keys() & records.keys():
        raise InputError(f"{out} holds no trials of {', '.join(chosen)}. Leave --redraw out.")
    figures = [
        replace(
            read_figure(name, path, record.request, parse_arguments(record.request.keys)),
            claim_run=record.claim_run,
        )
        for name, path in stored.items()
        if (record := records.get(name))
    ]
    return draw_stored(figures, out)


def draw_stored(figures: Sequence[Figure], out: Path) -> Made:
    made = []
    for figure in figures:
        note(printable(figure.name))
        made.append(conclude(figure, out, _stored_profile(figure, out)))
    return Made(made, write_overviews(out))


def _stored_profile(figure: Figure, out: Path) -> Profile | str | None:
    if not figure.experiment.profile:
        return None
    checked = check_profile_figure(figure.experiment, out / figure.name)
    if checked.missing:
        return checked.obstacle or "its profile is not stored"
    return complete_profile(checked, out / figure.name)
