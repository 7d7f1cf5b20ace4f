"""What a reader must know before trusting a run's numbers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from headrace._messages import counted
from headrace._render.pages.stored import StoredRun
from headrace._schema.marks import DOUBTS
from headrace._stats.summary import ESTIMATED, Mask, numbers, texts
from headrace._stats.work import stand_in_note

OBSTACLES = ("unavailable", "unsupported")
_FEWEST_FOR_INTERVAL = 6
_MOST_REASONS = 8


@dataclass(frozen=True)
class Caution:
    title: str
    text: str


def cautions_of(run: StoredRun) -> list[Caution]:
    cautions = []
    if run.missing:
        text = f"The run lacks {run.missing:,} of its {counted(run.planned, 'trial')}."
        cautions.append(Caution("unfinished", f"{text} Complete it with headrace resume."))
    if not run.trials.empty:
        cautions += _of_obstacles(run)
    if run.ok.any():
        cautions += [*_of_the_work(run), *_of_the_method(run)]
    return cautions


def _share(run: StoredRun, trials: Mask) -> str:
    """Say how many points have such a trial."""
    some = len(np.unique(run.points.point_of_trial[trials]))
    total = max(len(run.manifest.points), len(run.points.summary))
    if some >= total:
        return "every point" if total > 1 else "the one point"
    return f"{some:,} of {total:,} points"


def _of_obstacles(run: StoredRun) -> Iterator[Caution]:
    statuses, errors = texts(run.trials, "status"), texts(run.trials, "error")
    for status in OBSTACLES:
        reasons = list(dict.fromkeys(errors[statuses == status]))
        for reason in reasons[:_MOST_REASONS]:
            share = _share(run, (statuses == status) & (errors == reason))
            yield Caution(status, f"At {share}: {run.shareable(reason).rstrip('.')}.")
        if len(reasons) > _MOST_REASONS:
            yield Caution(status, f"For {counted(len(reasons) - _MOST_REASONS, 'other reason')}.")


def _of_the_work(run: StoredRun) -> Iterator[Caution]:
    trials, ok = run.trials, run.ok
    for doubt in DOUBTS:
        if (marked := ok & (numbers(trials, doubt.column) == doubt.raised_by)).any():
            yield Caution(doubt.word, doubt.explanation.format(f"at {_share(run, marked)}"))
    if (behind := ok & (numbers(trials, "kept_up") == 0)).any():
        yield Caution(
            "fell behind",
            f"The source did not keep its rate at {_share(run, behind)}, so latency there is "
            "mostly backlog.",
        )
    if (late := ok & (numbers(trials, "late_tuples") > 0)).any():
        most = counted(int(numbers(trials, "late_tuples")[late].max()), "tuple")
        yield Caution(
            "late tuples",
            f"At {_share(run, late)}, a trial dropped up to {most} for lagging by more than "
            "window.lateness.",
        )
    if stand_in := stand_in_note(trials):
        yield Caution("stand-in", f"{stand_in}. These are not the original's numbers.")


def _of_the_method(run: StoredRun) -> Iterator[Caution]:
    trials, ok = run.trials, run.ok
    if (estimated := ok & (texts(trials, "energy_source") == ESTIMATED)).any():
        why = next(filter(None, texts(trials, "energy_note")[estimated]), "").rstrip(".")
        yield Caution(
            "estimated energy",
            f"At {_share(run, estimated)}, power and energy are estimated from CPU time, not "
            f"measured{f': {run.shareable(why)}' if why else ''}.",
        )
    counts = numbers(run.points.summary, "trials")[run.points.point_of_trial]
    if (few := ok & (counts < _FEWEST_FOR_INTERVAL)).any():
        yield Caution(
            "few repeats",
            f"A 95% interval on a median takes {_FEWEST_FOR_INTERVAL} ok trials, and there are "
            f"fewer at {_share(run, few)}.",
        )
    if len(machines := sorted(set(texts(trials, "machine")[ok]) - {""})) > 1:
        yield Caution("several machines", f"Their trials are kept apart: {'; '.join(machines)}.")
    for settings in sorted(set(texts(trials, "malloc_settings")[ok]) - {""})[:_MOST_REASONS]:
        share = _share(run, ok & (texts(trials, "malloc_settings") == settings))
        yield Caution("malloc settings", f"At {share}: {settings}.")
    if (builds := len(run.engines)) > 1:
        yield Caution(
            "mixed builds",
            f"The trials come from {builds} builds of the engine, and may not be comparable.",
        )
    elif run.engines != {run.manifest.build.get("engine_sha256")}:
        yield Caution(
            "another build", "The trials come from another build than the run began with."
        )
    for note in list(filter(None, dict.fromkeys(texts(trials, "perf_note")[ok])))[:_MOST_REASONS]:
        yield Caution("counters", f"{run.shareable(note).rstrip('.')}.")
