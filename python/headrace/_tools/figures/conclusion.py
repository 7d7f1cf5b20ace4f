"""Drawing a figure from its stored trials, and judging its claims."""

import io
from contextlib import redirect_stderr
from dataclasses import dataclass
from pathlib import Path

from headrace._errors import InputError
from headrace._messages import warn
from headrace._render.plots import write_picture
from headrace._render.profiles.pictures import write_profile_picture
from headrace._run.profilers.results import Profile
from headrace._store.figure_index import CLAIM_RUNS, FigureRecord
from headrace._store.frame import load_frame
from headrace._store.trials import FAILURES
from headrace._tools.figures.checks import Figure
from headrace._tools.figures.claims.evidence import Evidence, trials_by_work
from headrace._tools.figures.claims.verdicts import judge
from headrace._tools.figures.records import store_record, tell_verdicts

UNAVAILABLE = "unavailable: "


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
        """A profiler that is not installed is no failure, as a malloc that is not is none."""
        return bool(self.failed or (self.error and not self.error.startswith(UNAVAILABLE)))


def conclude(figure: Figure, out: Path, profile: Profile | str | None) -> MadeFigure:
    """`profile` is that of a figure which is one, or the reason why it has none."""
    name = figure.name
    paths, problem = [], None
    if isinstance(profile, str):
        problem = UNAVAILABLE + profile
        warn(f"{name} is {problem}")
    else:
        try:
            paths = _draw(figure, out, profile)
        except InputError as error:
            problem = str(error)
            warn(f"{name} was not drawn. {problem}")

    runs = [out / name, *([out / CLAIM_RUNS / figure.claim_run] if figure.claim_run else [])]
    with redirect_stderr(io.StringIO()):  # Damaged files have been named.
        evidence = Evidence(trials_by_work(runs), profile)
    verdicts = [judge(name, plan, evidence) for plan in figure.plans]
    tell_verdicts(verdicts)
    description = figure.experiment.description
    store_record(
        out, name, FigureRecord(figure.request, description, figure.claim_run, problem, verdicts)
    )
    statuses = [trial.columns["status"] for each in evidence.trials.values() for trial in each]
    failed = sum(status in FAILURES for status in statuses)
    failed += profile.failures if isinstance(profile, Profile) else 0
    return MadeFigure(name, failed, problem, str(out / name), list(map(str, paths)))


def _draw(figure: Figure, out: Path, profile: Profile | None) -> list[Path]:
    # It shows what its file says now, not what is stored with the run: that needs no new trial.
    name, experiment = figure.name, figure.experiment
    if profile:
        return write_profile_picture(profile, out, name, experiment.profile["show"])
    return write_picture(load_frame(out / name), out, name, experiment.plots)
