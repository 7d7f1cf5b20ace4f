"""A best-first search with short trials."""

import functools
import itertools
import math
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from time import monotonic
from typing import Any

from headrace._run.sweep.trials import run_trial, take_turns
from headrace._run.trial.calibration import CalibratedRunner
from headrace._run.trial.job import Job
from headrace._run.trial.outcome import say_waiting
from headrace._run.trial.timeout import timed_steps
from headrace._run.trial.turns import takes_turns
from headrace._schema.values import Value
from headrace._stats.ratios import ratio_of
from headrace._stats.samples import PointTrials
from headrace._store.trials import Trial
from headrace._tools.tune.aim import Aim
from headrace._tools.tune.space import Candidate, Space

_SHORT_S = 0.2
_EXPLORED = 3
_MEASURED_AGAIN = 5
_MOST_TRIALS = 3
# More would spare trials of the leader, but try more moves from a place that is already beaten.
_MOST_CHALLENGERS = 4
# A very slow setting can take a minute just to fill its windows, and with it the whole budget.
_PATIENCE, _LEAST_PATIENCE_S = 4, 3
# The shares of the time left that a trial gets while there is no leader to go by.
_FOR_UNKNOWN_LENGTH, _FOR_KNOWN_LENGTH = 0.1, 0.5

_Change = tuple[str, Value | None]


class Search:
    """`duration_s` is that of its trials, or None while they run as the user asked.

    `working` has the candidates whose trials are all ok, the best first. Where they can, trials
    take turns with the leader's, and `results` has their goal as if the machine had not changed.
    """

    def __init__(self, space: Space, aim: Aim, deadline: float) -> None:
        self._space, self._aim, self._deadline = space, aim, deadline
        self._seeds = space.seeds()
        self._runner = CalibratedRunner(functools.cache(say_waiting))
        self._untimed_s: dict[Candidate, float] = {}
        self._rows: dict[Candidate, list[dict[str, Any]]] = {}
        self._gains: set[_Change] = set()
        self._groups = itertools.count()
        self._job_lasting = functools.cache(space.job_lasting)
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

    def step(self, end: float) -> bool:
        """Run a trial, or a group that fits before `end`, unless there is nothing left to learn."""
        if first := self._next([]):
            self._measure(self._group_of(first, end))
        return first is not None

    def _group_of(self, first: Candidate, end: float) -> list[Candidate]:
        known = [each for each in self.working if self._takes_turns(each)]
        if not known or not self._takes_turns(first):
            return [first]
        # A new leader may have been lucky, so it meets the one that it has displaced again.
        proven = [each for each in known if len(self.trials[each]) > 1] or known
        group = list(dict.fromkeys([first, known[0], proven[0]]))
        affordable = (end - monotonic()) / self.trial_s(self.duration_s)
        while len(group) + 1 <= min(_MOST_CHALLENGERS + 1, affordable):
            if not ((other := self._next(group)) and self._takes_turns(other)):
                break
            group.append(other)
        return group

    def _takes_turns(self, candidate: Candidate) -> bool:
        return takes_turns(self._job_lasting(candidate, self.duration_s))

    def _next(self, chosen: Sequence[Candidate]) -> Candidate | None:
        seen = {*self.trials, *chosen}
        if seeds := [seed for seed in self._seeds if seed not in seen]:
            return seeds[0]
        ranking = self.working
        # One lucky trial must not lead the search astray.
        if ranking and len(self.trials[ranking[0]]) < 2 and ranking[0] not in chosen:
            return ranking[0]
        tried = Counter(item for each in seen for item in each.keys.items())

        def urgency(change: _Change) -> tuple[bool, int]:
            """A value that has gained elsewhere comes first, and then the least known."""
            return change not in self._gains, tried[change]

        for leader in ranking[:_EXPLORED]:
            moves = [move for move in self._space.neighbours(leader) if move[1] not in seen]
            if moves:
                return min(moves, key=lambda move: urgency((move[0], move[1].keys.get(move[0]))))[1]
        unsure = (
            each for each in ranking[:_MEASURED_AGAIN] if len(self.trials[each]) < _MOST_TRIALS
        )
        return next((each for each in unsure if each not in chosen), None)

    def _measure(self, group: Sequence[Candidate]) -> None:
        # Flat out, only a trial shows how long a file or a count of tuples takes.
        is_probe = self._space.takes_duration and not (
            self._asked_s or self.duration_s or self.working
        )
        began = monotonic()
        if self.working:
            patience_s = _PATIENCE * self.trial_s(self.duration_s)
        else:
            share = _FOR_UNKNOWN_LENGTH if is_probe else _FOR_KNOWN_LENGTH
            patience_s = share * (self._deadline - began)
        trials = self._run(group, max(round(patience_s), _LEAST_PATIENCE_S))
        wall_s = sum(trial.columns["wall_s"] or 0 for trial in trials.values())
        untimed_s = max(monotonic() - began - self._steps * wall_s, 0) / len(trials)

        if is_probe and (trials[group[0]].columns["status"] == "timeout" or wall_s > 2 * _SHORT_S):
            self.duration_s = _SHORT_S
            return
        too_short = [each for each, trial in trials.items() if trial.details.get("too_short")]
        if self.duration_s and too_short:
            longer_s = 2 * self.duration_s
            self.duration_s = longer_s if longer_s < (self._asked_s or math.inf) else None
            trials = {each: trial for each, trial in trials.items() if each not in too_short}
        for each in trials:  # The least, since another of a group may have taken most of its time.
            self._untimed_s[each] = min(untimed_s, self._untimed_s.get(each, math.inf))
        self._record(trials)

    def _run(self, group: Sequence[Candidate], patience_s: int) -> dict[Candidate, Trial]:
        wanted = {}
        for each in group:
            job = self._job_lasting(each, self.duration_s)
            job = replace(job, timeout_s=min(job.timeout_s, patience_s))
            wanted[each] = job, len(self.trials.get(each, []))
        number = next(self._groups)
        if len(group) > 1:
            trials = take_turns(wanted, self._runner, seed=number)
        else:
            trials = {group[0]: run_trial(*wanted[group[0]], self._runner)}
        return {
            each: replace(trial, columns=trial.columns | {"group": number})
            for each, trial in trials.items()
        }

    def _record(self, trials: Mapping[Candidate, Trial]) -> None:
        name = self._aim.metric.name
        drift = self._drift(trials) if len(trials) > 1 else 1
        for each, trial in trials.items():
            row: dict[str, Any] = trial.keys | trial.columns
            if row[name]:
                row[name] /= drift
            self.trials.setdefault(each, []).append(trial)
            self._rows.setdefault(each, []).append(row)
            self.results[each] = PointTrials.of(self._rows[each])
        whole = {each: own for each, own in self.results.items() if len(own.ok) == len(own)}
        former, self.working = self.working[:1], self._aim.best_first(whole)
        # Several may beat the leader at once, and only one of them takes its place.
        for leader in trials.keys() & set(former) & set(self.working):
            for better in trials.keys() & set(self.working[1 : self.working.index(leader)]):
                self._gains |= better.keys.items() - leader.keys.items()

    def _drift(self, trials: Mapping[Candidate, Trial]) -> float:
        """Return the factor by which the known members of a group differ from their past."""
        name, ratios = self._aim.metric.name, []
        for each in trials.keys() & set(self.working):
            now = PointTrials.of([trials[each].columns]).sample(name)
            ratio = ratio_of(now, self.results[each].sample(name)).value
            if len(now.values) and 0 < ratio < math.inf:
                ratios += [ratio] * len(self.trials[each])
        return statistics.geometric_mean(ratios or [1])


def _tuples(job: Job) -> int | None:
    tuples: int | None = job.settings.get("tuples", job.input and job.input.rows)
    return tuples


def _planned_s(job: Job) -> float | None:
    """Return how long the job is timed, if that does not depend on its speed."""
    tuples, rate = _tuples(job), job.settings.get("rate")
    return job.settings.get("duration") or job.replay_s or (tuples and rate and tuples / rate)
