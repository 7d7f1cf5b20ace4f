"""A trial's speed on other cores, from what each of its threads was measured to do here."""

import re
import statistics
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, cast

from headrace import _core
from headrace._messages import counted
from headrace._schema.allocators import split_allocator
from headrace._schema.columns import PREDICTED
from headrace._schema.keys.prediction import CORES, has_own_graph, obstacle_to_prediction
from headrace._schema.parts import with_trait
from headrace._schema.settings import Shape, cpus_of
from headrace._schema.values import Point
from headrace._schema.workloads import is_application

ALL_CORES = "cores"
LOCK = "merge lock"

# With fewer, one result more or less moves the costliest thread's work by over a tenth.
_FEWEST_RESULTS_PER_KIND = 10
_SMALL_BATCH = 64

Columns = Mapping[str, Any]


class Limit(NamedTuple):
    per_s: float
    set_by: str


@dataclass(frozen=True)
class ThreadCost:
    """Both are for each tuple of the input. `crossing_ns` is added if all its messages cross."""

    name: str
    work_ns: float
    crossing_ns: float


@dataclass(frozen=True)
class Costs:
    """As measured on `cores`. `lock_ns` is the work of all threads under the busiest lock."""

    threads: list[ThreadCost]
    lock_ns: float
    cores: int

    @classmethod
    def of_trial(cls, point: Point, columns: Columns, details: Columns) -> Self:
        tuples, calibration = columns["tuples_in"], _rows(details.get("crossing", {}))
        names = [thread["name"] for thread in details["threads"]]
        alike: dict[str, list[tuple[float, float]]] = {}
        for name, load in zip(names, _rows(details["work"]), strict=True):
            # A source that got ahead of the others did so only by the scheduler's favour.
            own_tuples = load["excess"] * tuples
            costs = 1e9 * load["work_s"] / own_tuples, _crossing_ns(load, calibration) / own_tuples
            alike.setdefault(_kind_of(name, point), []).append(costs)
        means = {
            kind: [*map(statistics.fmean, zip(*own, strict=True))] for kind, own in alike.items()
        }
        threads = [ThreadCost(name, *means[_kind_of(name, point)]) for name in names]
        return cls(threads, 1e9 * details["lock"]["work_s"][0] / tuples, columns["cores"])

    def of_threads_on(self, cores: int) -> list[float]:
        added = max(self._share_that_crosses(cores) - self._share_that_crosses(self.cores), 0)
        return [thread.work_ns + added * thread.crossing_ns for thread in self.threads]

    def limit_on(self, cores: int) -> Limit:
        costs = self.of_threads_on(cores)
        most, total, count = max(costs), sum(costs), len(costs)
        # The scheduler deals threads to cores by their number, so even the costliest has company.
        on_its_core = most + max(count / cores - 1, 0) * (total - most) / max(count - 1, 1)
        if self.lock_ns > on_its_core:
            return Limit(1e9 / self.lock_ns, LOCK)
        is_short_of_cores = count > cores and total / cores > most
        name = ALL_CORES if is_short_of_cores else self.threads[costs.index(most)].name
        return Limit(1e9 / on_its_core, name)

    def fewest_cores_for(self, rate: float) -> int | None:
        counts = range(1, len(self.threads) + 1)
        return next((cores for cores in counts if self.limit_on(cores).per_s >= rate), None)

    def _share_that_crosses(self, cores: int) -> float:
        return 1 if cores >= len(self.threads) else 1 - 1 / cores


def settings_to_predict(point: Point, shape: Shape) -> dict[str, bool]:
    """With a core for each thread, what crossing costs is already a part of their work."""
    if CORES not in point or not has_own_graph(point):
        return {}
    is_crowded = shape.threads > _core.usable_cores(cpus_of(point))
    return {"measures_work": True, "measures_crossing": is_crowded and shape.channels > 0}


def prediction_of(point: Point, columns: Columns, details: Columns) -> dict[str, Any]:
    """Return the columns that `predict.cores` adds to an ok trial."""
    if CORES not in point:
        return {}
    if obstacle := obstacle_to_prediction(point):
        return {"prediction_note": obstacle}
    costs, cores, rate = (
        Costs.of_trial(point, columns, details),
        cast(int, point[CORES]),
        point["rate"],
    )
    per_s, bottleneck = costs.limit_on(cores)
    needed, notes = None, _caveats(point, columns, details)
    if isinstance(rate, int | float):
        per_s, needed = min(per_s, float(rate)), costs.fewest_cores_for(rate)
        if needed is None:
            culprit = costs.limit_on(len(costs.threads)).set_by
            notes.insert(0, f"no number of cores would keep up, since {culprit} is too slow")
    is_here = min(cores, len(costs.threads)) == min(costs.cores, len(costs.threads))
    return {
        PREDICTED: per_s,
        "predicted_bottleneck": bottleneck,
        "predicted_cores_needed": needed,
        "prediction_error": per_s / columns["throughput_per_s"] - 1 if is_here else None,
        "prediction_note": "; ".join(notes) or None,
    }


def _kind_of(thread: str, point: Point) -> str:
    """Replicas that are dealt their work in turn are of one kind: in time they do the same."""
    if "pattern" not in point or is_application(point):
        return thread
    stages = "pane|window|map|reduce" + "|worker" * str(point["pattern"]).startswith("win_farm")
    return re.sub(rf"\b({stages})\d+", r"\1", thread)


def _rows(table: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


def _crossing_ns(load: Columns, calibration: list[dict[str, Any]]) -> float:
    if not calibration:
        return 0
    # A message for several receivers is written once.
    written = min(load["made_messages"] / max(load["sent_messages"], 1), 1) or 1
    total = 0.0
    for end, share in (("sent", written), ("received", 1)):
        for_message, for_byte = _prices(calibration, f"{end}_ns")
        total += for_message * load[f"{end}_messages"] + for_byte * share * load[f"{end}_bytes"]
    return total


def _prices(calibration: list[dict[str, Any]], cost: str) -> tuple[float, float]:
    """What two CPUs cost more than one, for a message and for each of its bytes."""
    near, far = ([row for row in calibration if row["cpus"] == cpus] for cpus in (1, 2))
    extras = [max(two[cost] - one[cost], 0) for one, two in zip(near, far, strict=True)]
    for_byte, for_message = statistics.linear_regression([row["bytes"] for row in far], extras)
    return max(for_message, 0), max(for_byte, 0)


def _caveats(point: Point, columns: Columns, details: Columns) -> list[str]:
    """Where each thread had a core, all of these are in the costs already."""
    if not columns["oversubscribed"]:
        return []
    notes = []
    kinds = {_kind_of(thread["name"], point) for thread in details["threads"]}
    if columns["results_out"] < _FEWEST_RESULTS_PER_KIND * len(kinds):
        notes.append(
            f"{counted(columns['results_out'], 'result')} may not show the threads' usual loads, "
            "so it is rough unless trials are longer"
        )
    if "wait" not in point:
        return notes
    if "crossing" not in details:
        notes.append("it leaves out what crossing cores costs, which takes two CPUs to calibrate")
    if point["wait"] in (*with_trait("wait", "always_sleeps"), *with_trait("wait", "managed")):
        notes.append(f"it leaves out the wakes of wait={point['wait']}, so it may be too high")
    uses_malloc = split_allocator(str(point["allocator"]))[1] == point["allocator"]
    if uses_malloc and cast(int, point["batch"]) < _SMALL_BATCH:
        notes.append("it leaves out contention within the malloc, so it may be too high")
    return notes
