"""Which trials some runs still lack, and in what order they are taken."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from headrace._run.trial.job import Job
from headrace._schema.columns import FAILURES
from headrace._schema.grid import repeats_of
from headrace._schema.identity import Identity, work_of
from headrace._schema.keys.programs import SAME_OUTPUT
from headrace._schema.values import Point
from headrace._store.trials import Slot, Trial

# Runs share the trials of equal work. Equal points of one run are told apart by a number.
Work = tuple[Identity, int]


@dataclass(frozen=True, eq=False)
class Run:
    """`jobs` are in the order of the manifest's points, and `axes` are the keys that vary."""

    folder: Path
    jobs: Sequence[Job]
    axes: Sequence[str]
    stored: dict[Slot, dict[int, Trial]]

    def status(self, slot: Slot) -> str | None:
        attempts = self.stored.get(slot)
        return attempts[max(attempts)].columns["status"] if attempts else None


@dataclass(frozen=True)
class Due:
    """One trial, and every place that lacks it. `spare` is a stored trial that will do."""

    places: list[tuple[Run, Slot]]
    spare: Trial | None = None

    @property
    def job(self) -> Job:
        run, slot = self.places[0]
        return run.jobs[slot.point]

    @property
    def repeat(self) -> int:
        return self.places[0][1].repeat

    @property
    def takes_time(self) -> bool:
        return not (self.spare or self.job.obstacle)


def works_of(points: Sequence[Point]) -> list[Work]:
    seen: Counter[Identity] = Counter()
    works = []
    for work in map(work_of, points):
        works.append((work, seen[work]))
        seen[work] += 1
    return works


def schedule(runs: Sequence[Run], *, retry_failed: bool = False) -> list[Due]:
    holders: dict[Work, list[tuple[Run, int]]] = {}
    for run in runs:
        for index, work in enumerate(works_of([job.point for job in run.jobs])):
            holders.setdefault(work, []).append((run, index))
    works = list(holders)
    points = [
        max((run.jobs[index].point for run, index in holders[work]), key=repeats_of)
        for work in works
    ]
    due = []
    for number, repeat in shuffled_rounds(points):
        places = [
            (run, Slot(index, repeat))
            for run, index in holders[works[number]]
            if _is_due(run, Slot(index, repeat), retry_failed)
        ]
        if places:
            due.append(Due(places))
    return due


def shuffled_rounds(points: Sequence[Point]) -> Iterator[Slot]:
    """Yield one repeat of every point per round, so that drift hits all points alike."""
    generator = random.Random(cast(int, points[0]["seed"]) if points else 0)
    for repeat in range(max(map(repeats_of, points), default=0)):
        order = generator.sample(range(len(points)), len(points))
        if repeat == 0 and SAME_OUTPUT in points[0]:
            order.sort(key=bool)  # The first point's output is the one that all must match.
        for point in order:
            yield Slot(point, repeat)


def _is_due(run: Run, slot: Slot, retry_failed: bool) -> bool:
    job, status = run.jobs[slot.point], run.status(slot)
    if slot.repeat >= repeats_of(job.point):
        return False
    if status is None:
        return True
    if job.obstacle or status == "ok":
        return False
    return retry_failed or status not in FAILURES
