"""What a reader must know before trusting a run's numbers."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from headrace._messages import counted
from headrace._render.pages.stored import StoredRun
from headrace._schema.marks import DOUBTS
from headrace._stats.intervals import FEWEST_FOR_INTERVAL
from headrace._stats.movement import moved_between_states
from headrace._stats.summary import Mask, are_estimates, numbers, texts
from headrace._stats.work import stand_in_note

OBSTACLES = ("unavailable", "unsupported")
_MOST_REASONS = 8


class Caution(NamedTuple):
    title: str
    text: str


def cautions_of(run: StoredRun) -> list[Caution]:
    cautions = []
    if run.missing:
        text = f"The run lacks {run.missing:,} of its {counted(run.planned, 'trial')}."
        cautions.append(Caution("unfinished", f"{text} Complete it with headrace resume."))
    for status in OBSTACLES:
        cautions += _by_text(run, status, "error", texts(run.trials, "status") == status)
    return cautions + list(_of_ok_trials(run) if run.ok.any() else ())


def _where(run: StoredRun, trials: Mask) -> str:
    """Say how many points have such a trial."""
    some = len(np.unique(run.points.point_of_trial[trials]))
    total = max(len(run.manifest.points), len(run.points.summary))
    if some >= total:
        return "every point" if total > 1 else "the one point"
    return f"{some:,} of {total:,} points"


def _by_text(run: StoredRun, title: str, column: str, trials: Mask) -> Iterator[Caution]:
    """Yield one for each text that these trials have in `column`."""
    cells = texts(run.trials, column)
    reasons = list(filter(None, dict.fromkeys(cells[trials])))
    for reason in reasons[:_MOST_REASONS]:
        where = _where(run, trials & (cells == reason))
        yield Caution(title, f"At {where}: {run.shareable(reason).rstrip('.')}.")
    if len(reasons) > _MOST_REASONS:
        yield Caution(title, f"For {counted(len(reasons) - _MOST_REASONS, 'other reason')}.")


def _of_ok_trials(run: StoredRun) -> Iterator[Caution]:
    trials, ok = run.trials, run.ok

    def at(title: str, marked: Mask, text: str) -> list[Caution]:
        """`text` has {} for where it happened."""
        if not (ok & marked).any():
            return []
        return [Caution(title, text.replace("{}", f"at {_where(run, ok & marked)}", 1))]

    for doubt in DOUBTS:
        yield from at(
            doubt.word, numbers(trials, doubt.column) == doubt.raised_by, doubt.explanation
        )
    if moved := moved_between_states(run.points):
        yield Caution("machine moved", moved)
    text = "The source did not keep its rate {}, so latency there is mostly backlog."
    yield from at("fell behind", numbers(trials, "kept_up") == 0, text)
    late = np.nan_to_num(numbers(trials, "late_tuples"))
    most = counted(int(late[ok].max()), "tuple")
    text = f"A trial dropped up to {most} {{}}, for lagging by more than window.lateness."
    yield from at("late tuples", late > 0, text)
    if stand_in := stand_in_note(trials):
        yield Caution("stand-in", f"{stand_in}. These are not the original's numbers.")

    estimated = are_estimates(trials, "energy_j")
    why = run.shareable(next(filter(None, texts(trials, "energy_note")[ok & estimated]), ""))
    text = "Power and energy are estimated from CPU time {}, not measured"
    yield from at(
        "estimated energy", estimated, f"{text}{f': {why}' * bool(why)}".rstrip(".") + "."
    )
    counts = numbers(run.points.summary, "trials")[run.points.point_of_trial]
    text = f"A 95% interval on a median takes {FEWEST_FOR_INTERVAL} ok trials, and there are fewer"
    yield from at("few repeats", counts < FEWEST_FOR_INTERVAL, text + " {}.")
    if len(machines := sorted(set(texts(trials, "machine")[ok]) - {""})) > 1:
        yield Caution("several machines", f"Their trials are kept apart: {'; '.join(machines)}.")
    yield from _by_text(run, "malloc settings", "malloc_settings", ok)
    if (builds := len(run.engines)) > 1:
        text = f"The trials come from {builds} builds of the engine"
        text += ", and may not be comparable." if run.is_program else ", and are kept apart."
        yield Caution("mixed builds", text)
    elif run.engines != {run.manifest.build.get("engine_sha256")}:
        yield Caution("another build", "The run began with another build than made its trials.")
    yield from _by_text(run, "counters", "perf_note", ok)
