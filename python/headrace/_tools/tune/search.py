"""A best-first search with short trials."""

import functools
import math
import statistics
from collections import Counter
from dataclasses import replace
from time import monotonic

from headrace._run.sweep.rounds import run_trial
from headrace._run.trial.calibration import CalibratedRunner
from headrace._run.trial.job import Job
from headrace._run.trial.outcome import say_waiting
from headrace._run.trial.timeout import timed_steps
from headrace._stats.samples import PointTrials
from headrace._store.trials import Trial
from headrace._tools.tune.aim import Aim
from headrace._tools.tune.space import Candidate, Space

_SHORT_S = 0.2
_EXPLORED = 3
_MEASURED_AGAIN = 5
_MOST_TRIALS = 3
# A very slow setting can take a minute just to fill its windows, and with it the whole budget.
_PATIENCE, _LEAST_PATIENCE_S = 4, 3
# The shares of the time left that a trial gets while there is no leader to go by.
_FOR_UNKNOWN_LENGTH, _FOR_KNOWN_LENGTH = 0.1, 0.5


class Search:
    """`duration_s` is that of its trials, or None while they run as the user asked.

    `working` has the candidates whose trials are all ok, the best first.
    """

    def __init__(self, space: Space, aim: Aim, deadline: float) -> None:
        self._space, self._aim, self._deadline = space, aim, deadline
        self._seeds = space.seeds()
        self._runner = CalibratedRunner(functools.cache(say_waiting))
        self._untimed_s: dict[Candidate, float] = {}
        self._steps = timed_steps(space.first_job.settings)
        self._asked_s = _planned_s(space.first_job)
        self.trials: dict[Candidate, list[Trial]] = {}
        self.results: dict[Candidate, PointTrials] = {}
        self.working: list[Candidate] = []
        is_long = space.takes_duration and (self._asked_s or 0) > _SHORT_S
        self.duration_s = _SHORT_S if is_long else None

    @property
    def leaders(self) -> list[Candidate]:
        return self.working[:_EXPLORED] or list(self.trials)[:1]

    @property
    def full_s(self) -> float:
        """About how long a leader is timed if it runs as the user asked."""
        if self._asked_s or not self.working:
            return self._asked_s or self.duration_s or 0
        tuples, own = _tuples(self._space.first_job), [self.results[each] for each in self.leaders]
        if self.duration_s and tuples:
            return statistics.mean(tuples / each.sample("throughput_per_s").median for each in own)
        return self.duration_s or statistics.mean(each.sample("wall_s").median for each in own)

    def trial_s(self, duration_s: float | None) -> float:
        """About how long one trial of a leader takes, with all that is not timed."""
        untimed_s = statistics.mean(self._untimed_s[each] for each in self.leaders)
        return untimed_s + self._steps * (duration_s or self.full_s)

    def step(self) -> bool:
        """Run one trial, unless there is nothing left to learn."""
        if candidate := self._next():
            self._measure(candidate)
        return candidate is not None

    def _next(self) -> Candidate | None:
        if seeds := [seed for seed in self._seeds if seed not in self.trials]:
            return seeds[0]
        ranking = self.working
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
        earlier = self.trials.get(candidate, [])
        # Flat out, only a trial shows how long a file or a count of tuples takes.
        is_probe = self._space.takes_duration and not (
            self._asked_s or self.duration_s or self.working
        )
        job = self._space.job_lasting(candidate, self.duration_s)
        began = monotonic()
        if self.working:
            patience_s = _PATIENCE * self.trial_s(self.duration_s)
        else:
            share = _FOR_UNKNOWN_LENGTH if is_probe else _FOR_KNOWN_LENGTH
            patience_s = share * (self._deadline - began)
        timeout_s = min(job.timeout_s, max(round(patience_s), _LEAST_PATIENCE_S))
        trial = run_trial(replace(job, timeout_s=timeout_s), len(earlier), self._runner)
        took_s, wall_s = monotonic() - began, trial.columns["wall_s"] or 0

        if is_probe and (trial.columns["status"] == "timeout" or wall_s > 2 * _SHORT_S):
            self.duration_s = _SHORT_S
        elif self.duration_s and trial.details.get("too_short"):
            longer_s = 2 * self.duration_s
            self.duration_s = longer_s if longer_s < (self._asked_s or math.inf) else None
        else:
            self._untimed_s[candidate] = max(took_s - self._steps * wall_s, 0)
            self.trials[candidate] = trials = [*earlier, trial]
            self.results[candidate] = PointTrials.of(each.keys | each.columns for each in trials)
            whole = {each: own for each, own in self.results.items() if len(own.ok) == len(own)}
            self.working = self._aim.best_first(whole)


def _tuples(job: Job) -> int | None:
    tuples: int | None = job.settings.get("tuples", job.input and job.input.rows)
    return tuples


def _planned_s(job: Job) -> float | None:
    """Return how long the job is timed, if that does not depend on its speed."""
    tuples, rate = _tuples(job), job.settings.get("rate")
    return job.settings.get("duration") or job.replay_s or (tuples and rate and tuples / rate)
