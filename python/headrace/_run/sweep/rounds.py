"""Running the trials that runs still lack, round by round and group by group."""

import functools
import itertools
import math
import random
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any, cast

from headrace._messages import printable, spell, warn
from headrace._run.sweep.checks import warn_of_results
from headrace._run.sweep.groups import Roster
from headrace._run.sweep.progress import Progress
from headrace._run.sweep.retries import Retries
from headrace._run.sweep.schedule import Due, Run
from headrace._run.sweep.trials import run_trial, take_turns
from headrace._run.trial.calibration import CalibratedRunner
from headrace._run.trial.conditions import Conditions
from headrace._run.trial.job import Job
from headrace._run.trial.outcome import say_waiting
from headrace._run.trial.program_files import FileWatch
from headrace._run.trial.program_job import ProgramJob
from headrace._run.trial.program_runner import ProgramRunner
from headrace._schema.columns import FAILURES
from headrace._schema.keys.programs import SAME_OUTPUT
from headrace._schema.marks import DISTURBED
from headrace._schema.programs import is_program
from headrace._schema.values import Point
from headrace._store.manifest import read_manifest, update_manifest
from headrace._store.trials import Trial, write_trial

# The trials of a round that have not run, by their works.
_Pending = dict[int, Due]


def run_due(runs: Sequence[Run], due: Sequence[Due], **options: Any) -> dict[str, str]:
    """`options` and the result are those of `Rounds`."""
    with Progress(sum(each.takes_time for each in due)) as progress:
        rounds = Rounds(runs, progress, **options)
        rounds.run(due)
    return rounds.conclude()


class Rounds:
    """Stores each trial in all of its places, with the number of its group.

    Writers that work side by side each take the numbers with their own remainder: `lane` is that,
    and the divisor.
    """

    def __init__(
        self,
        runs: Sequence[Run],
        progress: Progress,
        *,
        fail_fast: bool = False,
        amend: Callable[[Trial], Trial] = lambda trial: trial,
        lane: tuple[int, int] = (0, 1),
    ) -> None:
        self._progress, self._fail_fast, self._amend = progress, fail_fast, amend
        self._roster, self._retries = Roster(runs), Retries()
        self._runner, self._watching = _runner_for(runs), _watch_of(runs)
        self._numbers = _unused_groups(runs, *lane)
        self._finished: dict[object, tuple[Point, dict[str, Any]]] = {}
        self._refusals: dict[str, str] = {}
        self._spoilt: set[int] = set()
        self.has_given_up = False

    def run(self, due: Sequence[Due], after_round: Callable[[], None] = lambda: None) -> None:
        self._retries.allow_for(due)
        for spare in (each.spare for each in due if each.spare):
            self._runner.recall(spare.keys, spare.columns)
        for repeat, own in itertools.groupby(due, lambda each: each.repeat):
            if not self.has_given_up:
                self._run_round(repeat, list(own))
                after_round()

    def conclude(self) -> dict[str, str]:
        """Warn of the results, and return the first reason for each status of a refused trial.

        Some limits, such as memory for the static allocator, show only once a trial has begun.
        """
        warn_of_results(list(self._finished.values()))
        return self._refusals

    def _run_round(self, repeat: int, due: Sequence[Due]) -> None:
        chance = random.Random(f"{self._roster.jobs[0].point['seed']} {repeat}")
        self._store_ready([each for each in due if not each.takes_time])
        whole: _Pending = {}
        in_turns: _Pending = {}
        for each in due:
            if each.takes_time:
                (in_turns if self._roster.in_turns[each.work] else whole)[each.work] = each
        groups = self._roster.packed(in_turns)
        steps = [functools.partial(self._run_in_turns, each, in_turns, chance) for each in groups]
        steps += [functools.partial(self._run_whole, whole, chance)] * bool(whole)
        for step in chance.sample(steps, len(steps)):
            if not self.has_given_up:
                step()

    def _store_ready(self, due: Sequence[Due]) -> None:
        """Spare trials that shared a group in the run that they come from share one here."""
        number_for = functools.cache(lambda _: next(self._numbers))
        for each in due:
            if each.spare:
                _store(each, each.spare, number_for(each.spare.columns["group"]))
            else:
                _store(each, self._amend(run_trial(each.job, each.repeat, self._runner)), None)

    def _run_whole(self, pending: _Pending, chance: random.Random) -> None:
        """All are one group. A disturbed trial runs again at its end, still near its rivals."""
        added = [work for work, each in pending.items() if each.is_added]
        if added and (anchor := self._anchor(added, pending, pending[added[0]].repeat)):
            pending = {anchor.work: anchor} | pending
        order = self._roster.shuffled(pending, chance)
        if 0 in pending and pending[0].repeat == 0 and SAME_OUTPUT in pending[0].job.point:
            order.sort(key=bool)  # The first point's output is the one that all must match.
        queue, number = deque((pending[work], 0) for work in order), next(self._numbers)
        while queue and not self.has_given_up:
            each, retried = queue.popleft()
            with self._watching(each.job):
                trial = self._amend(run_trial(each.job, each.repeat, self._runner))
            if _is_disturbed(trial) and self._may_retry([each], retried):
                queue.append((each, retried + 1))
            self._record(each, trial, number)

    def _run_in_turns(self, works: Sequence[int], pending: _Pending, chance: random.Random) -> None:
        """Those that do not fit in memory make further groups.

        A point's first trial in a round is its own, in whichever group, and later ones are links.
        """
        may_link = True
        while (own := [pending[work] for work in works if work in pending]) and (
            not self.has_given_up
        ):
            repeat = own[0].repeat
            trials = (self._trial_for(work, pending, repeat) for work in works)
            members = {each.work: each for each in trials if each}
            anchor = self._anchor(members, pending, repeat) if may_link else None
            anchor = anchor or members[min(members)]
            others = [each for work, each in members.items() if work != anchor.work]
            chance.shuffle(others)
            # The anchor is one of the first two, so that memory is left for it.
            others.insert(chance.randrange(2), anchor)
            started = self._run_group(others, chance)
            may_link = any(work in works and work in pending for work in started)
            for work in started:
                pending.pop(work, None)
            works = [work for work in works if work in pending]

    def _run_group(self, members: Sequence[Due], chance: random.Random) -> list[int]:
        """Return the works that fitted. If one is disturbed all run again, so that it has pairs."""
        ran = self._take_turns(members, chance)
        started = [each.work for each, _ in ran]
        for retried in itertools.count():
            again = [
                each if _is_disturbed(trial) else replace(each, is_link=True)
                for each, trial in ran
                if trial.columns["status"] == "ok"
            ]
            is_due = any(_is_disturbed(trial) for _, trial in ran)
            is_due = is_due and self._may_retry(again, retried)
            number = next(self._numbers)
            for each, trial in sorted(ran, key=lambda pair: pair[0].work):  # The anchor first.
                self._record(each, trial, number)
            if not is_due or self.has_given_up:
                break
            ran = self._take_turns(again, chance)
        return started

    def _take_turns(self, members: Sequence[Due], chance: random.Random) -> list[tuple[Due, Trial]]:
        runner = cast(CalibratedRunner, self._runner)
        wanted = {at: (each.job, each.repeat) for at, each in enumerate(members)}
        trials = take_turns(wanted, runner, chance.getrandbits(63))
        return [(members[at], self._amend(trial)) for at, trial in trials.items()]

    def _anchor(self, members: Collection[int], pending: _Pending, repeat: int) -> Due | None:
        """Return the trial of another point that ties a group to the others of its round."""
        works = (work for work in self._roster.anchors(members) if work not in self._spoilt)
        return next(filter(None, (self._trial_for(work, pending, repeat) for work in works)), None)

    def _trial_for(self, work: int, pending: _Pending, repeat: int) -> Due | None:
        return pending.get(work) or self._roster.link(work, repeat)

    def _may_retry(self, trials: Sequence[Due], earlier: int) -> bool:
        if may_retry := self._retries.take(trials, earlier):
            self._progress.add_retries(sum(not each.is_link for each in trials))
        return may_retry

    def _record(self, due: Due, trial: Trial, group: int) -> None:
        _store(due, trial, group)
        status, error = trial.columns["status"], trial.columns["error"]
        if status != "ok":
            self._spoilt.add(due.work)
        if status in FAILURES:
            self._progress.report_failure(f"{_name(due)} failed: {error}")
            self.has_given_up = self._fail_fast
        elif status != "ok":
            self._refusals.setdefault(status, error)
        if not due.is_link:
            self._finished[due.places[0]] = (due.job.point, trial.columns)
            self._progress.advance()


def _is_disturbed(trial: Trial) -> bool:
    return trial.columns["status"] == "ok" and DISTURBED.is_on(trial.columns)


def _unused_groups(runs: Sequence[Run], remainder: int, divisor: int) -> Iterator[int]:
    """A trial that was stored without a group has its repeat for one."""
    used = (
        slot.repeat if (group := trial.columns.get("group")) is None else group
        for run in runs
        for slot, attempts in run.stored.items()
        for trial in attempts.values()
    )
    first = math.ceil((max(used, default=-1) + 1) / divisor) * divisor
    return itertools.count(first + remainder, divisor)


def _watch_of(runs: Sequence[Run]) -> Callable[[Job], AbstractContextManager[None]]:
    """A program's run is always the only one, and learns from its trials which files it reads."""
    if not isinstance(runs[0].jobs[0], ProgramJob):
        return lambda _: nullcontext()
    folder = runs[0].folder
    watch = FileWatch(
        read_manifest(folder).inputs, lambda hashes: update_manifest(folder, inputs=hashes)
    )
    return lambda job: watch.around(cast(ProgramJob, job).invocation)


def warn_of_refusals(refusals: dict[str, str]) -> None:
    for status, reason in refusals.items():
        warn(f"Some trials were {status}: {reason}")


def _runner_for(runs: Sequence[Run]) -> CalibratedRunner | ProgramRunner:
    kind = ProgramRunner if is_program(runs[0].jobs[0].point) else CalibratedRunner
    runner = kind(functools.cache(say_waiting), Conditions(read_manifest(runs[0].folder).machine))
    for attempts in (attempts for run in runs for attempts in run.stored.values()):
        for trial in attempts.values():
            runner.recall(trial.keys, trial.columns)
    return runner


def _store(due: Due, trial: Trial, group: int | None) -> None:
    columns = trial.columns | {"group": group, "link": due.is_link}
    for run, slot in due.places:
        # What ran stays on record; a note that the point could not run is replaced.
        attempt = max(run.stored.get(slot, [0])) + (run.status(slot) in ("ok", *FAILURES))
        own = replace(trial, keys=run.jobs[slot.point].point, columns=columns)
        write_trial(run.folder, slot, attempt, own)
        run.stored.setdefault(slot, {})[attempt] = replace(own, details={})


def _name(due: Due) -> str:
    point, axes = due.job.point, due.places[0][0].axes
    keys = " ".join(f"{name}={spell(point[name])}" for name in axes if name in point)
    return f"Repeat {due.repeat} of {printable(keys)}" if keys else f"Repeat {due.repeat}"
