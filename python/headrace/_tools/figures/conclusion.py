"""Drawing a figure from its stored trials, and judging its claims."""

import io
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass, replace
from pathlib import Path

from headrace._errors import InputError
from headrace._messages import note, printable, warn
from headrace._render.plots import write_picture
from headrace._render.profiles.pictures import write_profile_picture
from headrace._run.profilers.recording import complete_profile
from headrace._run.profilers.results import Profile
from headrace._schema.columns import FAILURES
from headrace._store.figure_index import CLAIM_RUNS, FigureRecord, Published
from headrace._store.frame import load_frame
from headrace._store.manifest import MANIFEST
from headrace._tools.figures.claims.evidence import Evidence, trials_by_work
from headrace._tools.figures.claims.verdicts import judge
from headrace._tools.figures.figure import Figure
from headrace._tools.figures.profiles import check_profile_figure
from headrace._tools.figures.records import store_record, tell_verdicts, write_overviews


@dataclass(frozen=True)
class MadeFigure:
    """`failed` counts trials, `error` says why nothing was drawn, and `folder` holds the run."""

    figure: str
    failed: int
    error: str | None
    folder: str
    files: list[str]

    @property
    def is_troubled(self) -> bool:
        return bool(self.failed or self.error)


class SkippedFigure(MadeFigure):
    """A profiler that is not installed is no failure, as a malloc that is not is none."""

    @property
    def is_troubled(self) -> bool:
        return bool(self.failed)


@dataclass(frozen=True)
class Made:
    """`overviews` are the files that cover all figures. `lost` counts what Slurm left undone."""

    figures: list[MadeFigure]
    overviews: list[Path]
    lost: int = 0


def conclude_stored(figures: Sequence[Figure], out: Path) -> Made:
    """On any machine, with no trial."""
    made = []
    for figure in figures:
        note(printable(figure.name))
        made.append(conclude(figure, out, stored_profile(figure, out)))
    return Made(made, write_overviews(out))


def conclude(
    figure: Figure, out: Path, profile: Profile | str | None, *, must_draw: bool = False
) -> MadeFigure:
    """`profile` is that of a figure which is one, or the reason why it has none.

    With `must_draw`, one that cannot be drawn raises InputError, and keeps its stored verdicts.
    """
    name = figure.name
    runs = [out / name, *([out / CLAIM_RUNS / figure.claim_run] if figure.claim_run else [])]
    runs += _prediction_runs(figure, out)
    with redirect_stderr(io.StringIO()):  # Drawing names the damaged files.
        evidence = Evidence(trials_by_work(runs), profile)
    paper = figure.paper.beside_ours(evidence)

    paths, problem = [], None
    if isinstance(profile, str):
        problem = f"unavailable: {profile}"
        warn(f"{name} is {problem}")
    else:
        try:
            paths = _draw(figure, out, profile, paper.values)
        except InputError as error:
            if must_draw:
                raise
            problem = str(error)
            warn(f"{name} was not drawn. {problem}")

    verdicts = [judge(name, plan, evidence) for plan in figure.plans]
    tell_verdicts(verdicts)
    description = figure.experiment.description
    record = FigureRecord(figure.request, description, figure.claim_run, problem, verdicts, paper)
    store_record(out, name, record)
    failed = sum(len(trials.with_status(*FAILURES)) for trials in evidence.trials.values())
    failed += profile.failures if isinstance(profile, Profile) else 0
    kind = SkippedFigure if isinstance(profile, str) else MadeFigure
    return kind(name, failed, problem, str(out / name), list(map(str, paths)))


def _prediction_runs(figure: Figure, out: Path) -> list[Path]:
    """A redraw may meet a folder that was made without one."""
    run = out / figure.prediction_place
    return [run] if figure.predicting and (run / MANIFEST).exists() else []


def stored_profile(figure: Figure, out: Path) -> Profile | str | None:
    if not figure.experiment.profile:
        return None
    checked = check_profile_figure(figure.experiment, out / figure.name)
    if checked.missing:
        return checked.obstacle or "its profile is not stored"
    return complete_profile(checked, out / figure.name)


def _draw(
    figure: Figure, out: Path, profile: Profile | None, published: Sequence[Published]
) -> list[Path]:
    # It shows what its file says now, not what is stored with the run: that needs no new trial.
    name, experiment = figure.name, figure.experiment
    if profile:
        titled = replace(profile, subject=experiment.profile["title"] or profile.subject)
        return write_profile_picture(titled, out, name, experiment.profile["show"], published)
    predicting = next(map(load_frame, _prediction_runs(figure, out)), None)
    return write_picture(load_frame(out / name), out, name, experiment.plots, published, predicting)
