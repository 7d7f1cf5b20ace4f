"""A figure, read from its file and checked for all that can be wrong before its first trial."""

import hashlib
import io
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from headrace._errors import InputError
from headrace._messages import spell
from headrace._run.profilers.recording import CheckedProfile
from headrace._run.sweep.request import CheckedSweep, check_points, check_sweep
from headrace._run.trial.job import Job
from headrace._schema.experiment import Experiment
from headrace._schema.experiment_file import load_experiment
from headrace._schema.identity import work_of
from headrace._schema.keys.prediction import CORES
from headrace._schema.overrides import Axes, parse_arguments
from headrace._schema.values import Point
from headrace._store.figure_index import CLAIM_RUNS, Request, prediction_run
from headrace._tools.figures.claims.questions import Plan, Planner
from headrace._tools.figures.paper import PlannedPaper, plan_paper
from headrace._tools.figures.profiles import check_profile_figure
from headrace._tools.figures.selection import select_figures


@dataclass(frozen=True)
class Figure:
    """`claim_sweep` has the points that only its claims need, and `claim_run` names their run.

    `predicting` is the experiment with its section `prediction` applied, if that asks for any.
    """

    name: str
    request: Request
    experiment: Experiment
    plans: list[Plan]
    paper: PlannedPaper
    predicting: Experiment | None
    sweep: CheckedSweep | None = None
    profile: CheckedProfile | None = None
    claim_sweep: CheckedSweep | None = None
    claim_run: str | None = None
    prediction_sweep: CheckedSweep | None = None
    warnings: str = ""

    @property
    def profiles_to_record(self) -> list[Job]:
        return list(self.profile.missing) if self.profile and not self.profile.obstacle else []

    @property
    def prediction_place(self) -> Path:
        return Path(CLAIM_RUNS, prediction_run(self.name))

    def sweeps(self) -> dict[Path, CheckedSweep]:
        """Each by its place in the folder of figures."""
        places = [Path(self.name), Path(CLAIM_RUNS, self.claim_run or "")]
        places.append(self.prediction_place)
        both = zip(places, [self.sweep, self.claim_sweep, self.prediction_sweep], strict=True)
        return {place: sweep for place, sweep in both if sweep}


def read_figure(name: str, path: Path, request: Request) -> Figure:
    def load(*, with_jvm: bool) -> Experiment:
        return load_experiment(path, request.scale, with_jvm=with_jvm, cores=request.cores)

    experiment = load(with_jvm=request.with_jvm)
    variants = load(with_jvm=True).variants | experiment.variants
    try:
        keys = parse_arguments(request.keys)
        predicting, experiment = _predicting(experiment, keys), experiment.overridden(keys)
        own = experiment if CORES in experiment.named_keys else None
        planner = Planner(experiment, variants, request.cores, request.with_jvm, predicting or own)
        plans = planner.plans()
        paper = plan_paper(planner, plans)
    except InputError as error:
        raise InputError(f"In the figure {name}: {error}") from None
    return Figure(name, request, experiment, plans, paper, predicting)


def _predicting(experiment: Experiment, keys: Axes) -> Experiment | None:
    if not (section := experiment.prediction) or experiment.profile:
        return None
    predicting = replace(
        experiment.extended(section),
        description="The points from which a figure takes only predictions.",
        variants=section.variants or experiment.variants,
        plots=[],
    ).overridden(keys)
    if CORES not in predicting.axes:
        raise InputError(f"`prediction:` lacks {CORES}. Give it there, under `set`.")
    return None if predicting.axes[CORES] == [None] else predicting


def stored_figure(name: str, request: Request) -> Figure:
    (path,) = select_figures([request.source]).values()
    return read_figure(name, path, request)


def check_figure(figure: Figure, out: Path | None) -> Figure:
    folder = out and out / figure.name
    try:
        # Warnings wait for their figure's heading, which says what they are about.
        with redirect_stderr(io.StringIO()) as warnings:
            if figure.experiment.profile:
                figure = replace(figure, profile=check_profile_figure(figure.experiment, folder))
            else:
                figure = replace(figure, sweep=check_sweep(figure.experiment, folder))
        if figure.predicting:
            with redirect_stderr(io.StringIO()):  # Its threads are meant to outnumber the cores.
                sweep = check_sweep(figure.predicting, out and out / figure.prediction_place)
            figure = replace(figure, prediction_sweep=sweep)
        figure = _with_claim_sweep(figure, out)
    except InputError as error:
        raise InputError(f"In the figure {figure.name}: {error}") from None
    return replace(figure, warnings=warnings.getvalue())


def _with_claim_sweep(figure: Figure, out: Path | None) -> Figure:
    drawn = {work_of(point) for sweep in figure.sweeps().values() for point in sweep.grid.points}
    needed = {work_of(point): point for plan in figure.plans for point in plan.points}
    points = [point for work, point in needed.items() if work not in drawn]
    if not points:
        return figure
    experiment = Experiment(
        description=f"The points that only the claims of {figure.name} need.",
        axes={"repeats": [max(cast(int, point["repeats"]) for point in points)]},
        variants=_as_variants(points),
    )
    # An edited claim gets a new run, which takes the trials that it can from the old one.
    digest = hashlib.sha256(repr(sorted(map(repr, points))).encode()).hexdigest()
    name = f"{figure.name}-{digest[:8]}"
    sweep = check_points(experiment, out and out / CLAIM_RUNS / name)
    return replace(figure, claim_sweep=sweep, claim_run=name)


def _as_variants(points: Sequence[Point]) -> dict[str, Point]:
    """Name each point by the keys in which it differs from another."""
    variants = {}
    for point in points:
        keys = {name: value for name, value in point.items() if name != "repeats"}
        own = [name for name in keys if any(other.get(name) != keys[name] for other in points)]
        variants[" ".join(f"{name}={spell(keys[name])}" for name in own) or "defaults"] = keys
    return variants
