"""A best-first search with short trials."""

import functools
import math
import statistics
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from time import monotonic
from typing import cast

from headrace._results.trials import Trial
from headrace._sweep.rounds import run_trial
from headrace._trial.calibration import CalibratedRunner
from headrace._trial.running import say_waiting
from headrace._trial.timeout import timed_steps
from headrace._tune.aim import Aim, Columns, Standing
from headrace._tune.space import Candidate, Space

_SHORT_S = 0.2
_EXPLORED = 3
_MEASURED_AGAIN = 5
_MOST_TRIALS = 3
# A very slow setting can take a minute just to fill its windows, and with it the whole budget.
_PATIENCE, _LEAST_PATIENCE_S = 4, 3
_TOO_SHORT = "no window was complete"


class Search:
    """`duration_s` is that of its trials, or None if a count of tuples or the input ends them."""

    def __init__(self, space: Space, aim: Aim) -> None:
        self._space, self._aim = space, aim
        self._seeds = space.seeds()
        self._runner = CalibratedRunner(functools.cache(say_waiting))
        self._seconds: dict[Candidate, float] = {}
        self.trials: dict[Candidate, list[Trial]] = {}
        self.full_duration_s = cast(float | None, space.first_job.point.get("duration"))
        self.duration_s = self.full_duration_s and min(self.full_duration_s, _SHORT_S)

    def standing(self, candidate: Candidate) -> Standing:
        return self._aim.standing(self.columns(candidate))

    def columns(self, candidate: Candidate) -> list[Columns]:
        return [trial.columns for trial in self.trials[candidate]]

    def ranking(self) -> list[Candidate]:
        return sorted(self.trials, key=self.standing)

    def trial_s(self, duration_s: float | None) -> float:
        """About how long one trial of a leading candidate takes, with all that is not timed."""
        ranking = self.ranking()
        leaders = self.working(ranking)[:_EXPLORED] or ranking[:1]
        seconds = statistics.mean(self._seconds[each] for each in leaders)
        steps = timed_steps(self._space.first_job.settings)
        return seconds + steps * ((duration_s or 0) - (self.duration_s or 0))

    def step(self) -> bool:
        """Run one trial, unless there is nothing left to learn."""
        if candidate := self._next():
            self._measure(candidate)
        return candidate is not None

    def working(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        return [each for each in candidates if self.standing(each).cost < math.inf]

    def _next(self) -> Candidate | None:
        if seeds := [seed for seed in self._seeds if seed not in self.trials]:
            return seeds[0]
        ranking = self.working(self.ranking())
        # One lucky trial must not lead the search astray.
        if ranking and len(self.trials[ranking[0]]) < 2:
            return ranking[0]
        tried = Counter(item for each in self.trials for item in each.keys.items())
        for leader in ranking[:_EXPLORED]:
            moves = [move for move in self._space.neighbours(leader) if move[1] not in self.trials]
            if moves:  # The value that is least known comes first.
                return min(moves, key=lambda move: tried[move[0], move[1].keys.get(move[0])])[1]
        unsure = (
            each for each in ranking[:_MEASURED_AGAIN] if len(self.trials[each]) < _MOST_TRIALS
        )
        return next(unsure, None)

    def _measure(self, candidate: Candidate) -> None:
        job, repeat = candidate.job, len(self.trials.get(candidate, []))
        if self.duration_s and "duration" in job.point:
            short = {"duration": self.duration_s}
            job = replace(job, point=job.point | short, settings=job.settings | short)
        if self.working(self.trials):
            patience_s = max(round(_PATIENCE * self.trial_s(self.duration_s)), _LEAST_PATIENCE_S)
            job = replace(job, timeout_s=min(job.timeout_s, patience_s))
        began = monotonic()
        trial = run_trial(job, repeat, self._runner)
        is_too_short = _TOO_SHORT in (trial.columns["error"] or "")
        if is_too_short and self.duration_s and self.duration_s < (self.full_duration_s or 0):
            self.duration_s = min(2 * self.duration_s, self.full_duration_s or 0)
            self._measure(candidate)
            return
        self._seconds[candidate] = monotonic() - began
        self.trials.setdefault(candidate, []).append(trial)
