"""The settings that a search may try, and which of them lie next to each other."""

import functools
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

from headrace import _core
from headrace._errors import InputError
from headrace._io.inputs.fingerprints import fingerprint_files
from headrace._run.trial.job import Job, job_maker
from headrace._run.trial.parts import declarations_for
from headrace._schema.allocators import MALLOCS
from headrace._schema.defaults import workload_part
from headrace._schema.experiment import Experiment, layered
from headrace._schema.grid import VARIANT
from headrace._schema.identity import Identity, work_of
from headrace._schema.key import ALWAYS
from headrace._schema.keys import find_key
from headrace._schema.keys.parts import keys_of
from headrace._schema.keys.prediction import CORES
from headrace._schema.overrides import Axes
from headrace._schema.parts import without_traits
from headrace._schema.patterns import (
    HEAVY_STAGES,
    LATE_MERGE,
    SOURCES,
    WORKERS,
    deals_keys,
    merges_late,
)
from headrace._schema.point import defaults_of, resolve
from headrace._schema.values import Choice, Point, Value, flag
from headrace._schema.workloads import traits_of
from headrace._tools.tune.rules import suitable_patterns

_COUNTS = ("workers", "first_workers", "second_workers", "sources")
# Along these, only values that are this many steps apart are neighbours.
_LADDERS = (*_COUNTS, "batch")
_STEPS = (1, -1, 3, -3)
# Beside its workers, a pattern has no thread, a source, or a source and a collector.
_SERVICE_THREADS = (0, 1, 2)


@dataclass(frozen=True, eq=False)
class Candidate:
    """`place` has a value of every dimension, and `keys` those that came into effect."""

    place: Point
    keys: Point
    job: Job


class Space:
    """A key with one value is fixed, one with several has those, and the rest have ours."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment
        self._declared = declarations_for(experiment)
        self._resolve = functools.partial(resolve, declared=self._declared)
        self.fixed = {name: each[0] for name, each in experiment.axes.items() if len(each) == 1}
        given: Axes = {name: experiment.axes[name] for name in experiment.swept_keys}
        experiment.refuse_variant_keys(given)
        if experiment.variants:
            given = {VARIANT: [*experiment.variants], **given}
        self._start = {name: values[0] for name, values in given.items()}
        changes = [{name: value} for name, values in given.items() for value in values]
        points = [self._resolve(self._given(self._start | change)) for change in [{}, *changes]]
        self._job_of = job_maker(points, fingerprint_files(points, {}))
        self.first_job = self._job_of(points[0])
        self.takes_duration = find_key("duration").applies.holds(points[0], True)
        here = _core.usable_cores(self.first_job.settings["cpus"])
        self._cores = cast(int, points[0].get(CORES, here))
        self._own = self._own_dimensions()
        self.dimensions = given | self._own
        defaults = defaults_of(str(points[0]["workload"]))
        self._start |= {
            name: defaults[name] if defaults.get(name) in values else values[0]
            for name, values in self._own.items()
        }
        self._candidates: dict[Identity, Candidate] = {}
        self._at: dict[tuple[Value | None, ...], Candidate | None] = {}

    def seeds(self) -> list[Candidate]:
        """Each pattern with one worker, all that fit and the most; else anything that can run."""
        patterns = [{"pattern": each} for each in self.dimensions.get("pattern", [])] or [{}]
        starts = [self._start | each for each in patterns]
        widths = [{"workers": count} for count in self.dimensions.get("workers", [])] or [{}]
        seeds = self._all_at(
            [start | widths[0] for start in starts]
            + [place for start in starts for place in self._widest_that_fits(start, widths)]
            + [start | widths[-1] for start in starts]
        )
        others = (
            self._start | {name: value}
            for name, values in self.dimensions.items()
            for value in values
        )
        if seeds := seeds or self._all_at(others):
            return seeds
        _, reason = self.first_job.obstacle or ("", "no setting fits this machine")
        raise InputError(f"Nothing can run: {reason}")

    def neighbours(self, candidate: Candidate) -> Iterator[tuple[str, Candidate]]:
        """Yield those that differ in one dimension, each with its name."""
        for name, values in self.dimensions.items():
            if name in _LADDERS:
                here = values.index(candidate.place[name])
                values = [values[here + step] for step in _STEPS if 0 <= here + step < len(values)]
            for other in self._all_at(candidate.place | {name: value} for value in values):
                if other is not candidate:
                    yield name, other

    def job_lasting(self, candidate: Candidate, duration_s: float | None) -> Job:
        """With a duration, that ends the trial, and not the input or a count of tuples."""
        if duration_s is None:
            return candidate.job
        return self._job_of(
            self._resolve(layered(self.fixed | candidate.keys, {"duration": duration_s}))
        )

    def _widest_that_fits(self, start: Point, widths: Sequence[Point]) -> list[Point]:
        for width in reversed(widths):
            if any(each.job.threads <= self._cores for each in self._all_at([start | width])):
                return [start | width]
        return []

    def _own_dimensions(self) -> Axes:
        job = self.first_job
        traits, defaults = traits_of(job.point), defaults_of(str(job.point["workload"]))
        counts = _ladder(self._cores)
        dimensions: dict[str, list[Value | None]] = {}
        if traits.kind == "windows":
            dimensions["pattern"] = [*suitable_patterns(job, self._cores)]
        if traits.kind == "application":
            dimensions["pattern"] = ["seq", "key_farm", LATE_MERGE]
        if not traits.workers_add_work:
            dimensions["workers"] = [*counts]
        if traits.kind == "windows":
            dimensions |= {"first_workers": [*counts], "second_workers": [*counts]}
            dimensions |= {"fusion": [0, 1, 2], "inner_fusion": [0, 1, 2]}
        if "pattern" in dimensions:
            dimensions["sources"] = [count for count in counts if count <= SOURCES.most]
        if traits.kind != "heap":
            dimensions["batch"] = [1, 16, 128, 1024, 4096]
        if traits.kind != "heap" and CORES not in job.point:  # A prediction leaves out all waits.
            dimensions["wait"] = [*without_traits("wait", "managed")]
        tops = without_traits("allocator", "from_malloc", "sized_ahead", "in_channel")
        allocators = [defaults["allocator"], *tops, *MALLOCS]
        dimensions["allocator"] = list(dict.fromkeys(allocators))
        for key in keys_of(workload_part(job.point["workload"]), ALWAYS):
            if key.keeps_work and isinstance(key.read, Choice):
                dimensions[key.name] = [*key.read.options()]
            elif key.keeps_work and key.read is flag:
                dimensions[key.name] = [False, True]
        taken = self._experiment.named_keys
        return {name: values for name, values in dimensions.items() if name not in taken}

    def _given(self, place: Point) -> Point:
        keys = {name: value for name, value in place.items() if name != VARIANT}
        variant = self._experiment.variants.get(str(place.get(VARIANT)), {})
        return self._experiment.linked(layered(self.fixed | keys, variant), self._declared)

    def _all_at(self, places: Iterable[Point]) -> list[Candidate]:
        found = []
        for place in places:
            coordinates = tuple(place[name] for name in self.dimensions)
            if coordinates not in self._at:
                self._at[coordinates] = None
                with suppress(InputError):  # Values that are each valid may not go together.
                    self._at[coordinates] = self._candidate(place)
            found.append(self._at[coordinates])
        return list(dict.fromkeys(filter(None, found)))

    def _candidate(self, place: Point) -> Candidate | None:
        given = self._given(place)
        # `workers` sets the heavy stage of a pattern that is not nested.
        if (stage := HEAVY_STAGES.get(str(given.get("pattern")))) in self._own:
            del given[str(stage)]
        point = self._resolve(given)
        job = self._job_of(point)
        if job.obstacle or self._is_too_wide(job) or self._repeats_seq(job):
            return None
        keys = {name: point[name] for name in point if name in given and name not in self.fixed}
        return self._candidates.setdefault(work_of(point), Candidate(place, keys, job))

    def _is_too_wide(self, job: Job) -> bool:
        """Ours are not tried with more replicas than cores, or than there are keys to deal."""
        own = {name: cast(int, job.point.get(name, 1)) for name in _COUNTS if name in self._own}
        pattern, workers = str(job.point.get("pattern")), own.get("workers", 1)
        inner = max(own.get("first_workers", 1), own.get("second_workers", 1))
        if deals_keys(job.point) and workers > job.most_keys:
            return True
        return "." in pattern and workers * inner > self._cores

    def _repeats_seq(self, job: Job) -> bool:
        return "pattern" in self._own and merges_late(job.point) and job.point["workers"] == 1


def _ladder(cores: int) -> list[int]:
    """1, 2, 3, 4, 6, 8, 12 and so on, and the counts that fill the machine."""
    cores = min(cores, WORKERS.most)
    steps = {size * 2**power for size in (1, 3) for power in range(int(math.log2(cores)) + 1)}
    steps |= {cores - others for others in _SERVICE_THREADS}
    return sorted(each for each in steps if 1 <= each <= cores)
