"""Which trials some runs still lack."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from headrace._run.trial.job import Job
from headrace._schema.columns import FAILURES
from headrace._schema.grid import repeats_of
from headrace._schema.identity import Identity, work_of
from headrace._schema.values import Point
from headrace._store.manifest import Manifest
from headrace._store.trials import Slot, Trial, read_trials

# Runs share the trials of equal work. Equal points of one run are told apart by a number.
Work = tuple[Identity, int]


@dataclass(frozen=True, eq=False)
class Run:
    """`jobs` are in the order of the manifest's points, and `axes` are the keys that vary.

    `first_added` is as in the manifest.
    """

    folder: Path
    jobs: Sequence[Job]
    axes: Sequence[str]
    stored: dict[Slot, dict[int, Trial]]
    first_added: int | None = None

    @classmethod
    def read(cls, folder: Path, manifest: Manifest, jobs: Sequence[Job]) -> "Run":
        stored = read_trials(folder, details=False)
        return cls(folder, jobs, list(manifest.axes), stored, manifest.first_added)

    def status(self, slot: Slot) -> str | None:
        attempts = self.stored.get(slot)
        return attempts[max(attempts)].columns["status"] if attempts else None


@dataclass(frozen=True)
class Due:
    """One trial, and every place that lacks it. `work` is an index into `holders_of` its runs.

    `spare` is a stored trial that will do. A link's places have a trial already.
    """

    work: int
    places: list[tuple[Run, Slot]]
    spare: Trial | None = None
    is_link: bool = False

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

    @property
    def is_added(self) -> bool:
        return any(slot.point >= (run.first_added or len(run.jobs)) for run, slot in self.places)


def works_of(points: Sequence[Point]) -> list[Work]:
    seen: Counter[Identity] = Counter()
    works = []
    for work in map(work_of, points):
        works.append((work, seen[work]))
        seen[work] += 1
    return works


def holders_of(runs: Sequence[Run]) -> list[list[tuple[Run, int]]]:
    """For each distinct work, return the runs that have it, and as which point."""
    holders: dict[Work, list[tuple[Run, int]]] = {}
    for run in runs:
        for index, work in enumerate(works_of([job.point for job in run.jobs])):
            holders.setdefault(work, []).append((run, index))
    return list(holders.values())


def schedule(runs: Sequence[Run], *, retry_failed: bool = False) -> list[Due]:
    """Return what is missing of the runs' repeats, round by round."""
    holders, due = holders_of(runs), []
    rounds = max((repeats_of(job.point) for run in runs for job in run.jobs), default=0)
    for repeat in range(rounds):
        for work, own in enumerate(holders):
            places = [
                (run, Slot(index, repeat))
                for run, index in own
                if repeat < repeats_of(run.jobs[index].point)
                and _is_due(run, Slot(index, repeat), retry_failed)
            ]
            if places:
                due.append(Due(work, places))
    if retry_failed:  # Also in the rounds that a precision or a budget has added.
        added = ((run, slot) for run in runs for slot in run.stored if slot.repeat >= rounds)
        due += [
            Due(slot.point, [(run, slot)])
            for run, slot in sorted(added, key=lambda place: place[1].repeat)
            if _is_due(run, slot, retry_failed)
        ]
    return due


def added_round(run: Run, repeat: int) -> list[Due]:
    """Return what is missing of a round beyond the repeats. It has the points that have worked."""
    repeats = range(repeats_of(run.jobs[0].point))
    return [
        Due(index, [(run, Slot(index, repeat))])
        for index, job in enumerate(run.jobs)
        if not job.obstacle
        and _is_due(run, Slot(index, repeat), retry_failed=False)
        and any(run.status(Slot(index, each)) == "ok" for each in repeats)
    ]


def _is_due(run: Run, slot: Slot, retry_failed: bool) -> bool:
    status = run.status(slot)
    if status is None:
        return True
    if run.jobs[slot.point].obstacle or status == "ok":
        return False
    return retry_failed or status not in FAILURES
