"""A setting's threads, with what each was measured to do."""

import re
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from headrace._run.trial.job import Job
from headrace._schema.patterns import HEAVY_STAGES, SOURCES, WORKERS, merges_late
from headrace._schema.settings import shape_of
from headrace._schema.workloads import is_application, traits_of
from headrace._store.trials import Trial

_LINE = re.compile(r"\d+: (?P<nodes>.*?)(?: -> (?P<receivers>[\d, ]+))?")
# The nodes whose number `workers` sets.
_REPLICAS = {"pane_farm": "window", "win_mapreduce": "map"}
_FARMED = "worker|identifier|scanner"
_MOST_SHOWN_REPLICAS = 8


@dataclass(frozen=True)
class Thread:
    """`cost_ns` is for each tuple of the whole input. The four after it are shares of the time.

    `busy` is all its CPU time, as in `cpu_share`. `working` leaves out what its waits took of that.
    """

    thread: int
    nodes: str
    sends_to: tuple[int, ...]
    serial: bool
    cost_ns: float
    busy: float
    working: float
    waiting: float
    blocked: float

    @property
    def kind(self) -> str:
        """Its nodes without their numbers, which its replicas share."""
        return _unnumbered(self.nodes)


def _unnumbered(nodes: str) -> str:
    """A stage's number stays, as in window2.worker."""
    return re.sub(r"(?<=worker)\d+|\d+(?= |$)", "", nodes)


def _lines(settings: dict[str, Any]) -> list[re.Match[str]]:
    return list(filter(None, map(_LINE.fullmatch, shape_of(settings).plan.splitlines())))


def measured_threads(job: Job, trials: Sequence[Trial]) -> list[Thread]:
    threads = []
    for number, parts in enumerate(_lines(job.settings)):
        readings = [_reading(trial, number) for trial in trials]
        threads.append(
            Thread(
                number,
                parts["nodes"],
                tuple(map(int, re.findall(r"\d+", parts["receivers"] or ""))),
                _is_serial(job, parts["nodes"]),
                *map(statistics.median, zip(*readings, strict=True)),
            )
        )
    return threads


def _reading(trial: Trial, number: int) -> tuple[float, ...]:
    totals, work_s = trial.details["threads"][number], trial.details["work"]["work_s"][number]
    cost_ns = 1e9 * work_s / trial.columns["tuples_in"]
    elapsed_s = totals["busy_s"] + totals["idle_s"] + totals["blocked_s"]
    times = (totals["cpu_s"], work_s, totals["idle_s"], totals["blocked_s"])
    return cost_ns, *(min(each / elapsed_s, 1) for each in times)


def _is_serial(job: Job, nodes: str) -> bool:
    """Whether more workers would leave its work as it is."""
    is_late = merges_late(job.point)
    if traits_of(job.point).workers_add_work or (nodes.startswith("source") and not is_late):
        return True
    pattern = str(job.point.get("pattern"))
    # Some stages of an application have no key, or workers of their own.
    if is_late or is_application(job.point):
        names = ["workers", HEAVY_STAGES.get(pattern, "workers")]
        workers = min(job.settings.get("workers", 1), (SOURCES if is_late else WORKERS).most - 1)
        few, more = (
            Counter(_first_node(line["nodes"]) for line in _lines(job.settings | counts))
            for counts in (dict.fromkeys(names, workers), dict.fromkeys(names, workers + 1))
        )
        return more[_first_node(nodes)] <= few[_first_node(nodes)]
    replica = _REPLICAS.get(pattern, _FARMED)
    return not any(re.match(rf"({replica})\d*($|\.)", node) for node in nodes.split(" + "))


def _first_node(nodes: str) -> str:
    return _unnumbered(nodes.partition(" + ")[0])


def costliest(threads: Sequence[Thread]) -> Thread:
    return max(threads, key=lambda thread: thread.cost_ns)


def in_boxes(threads: Sequence[Thread]) -> list[list[Thread]]:
    """Each thread alone, except that many replicas share a box."""
    kinds: dict[str, list[Thread]] = {}
    for thread in threads:
        kinds.setdefault(thread.kind, []).append(thread)
    boxes = [
        box
        for replicas in kinds.values()
        for box in (
            [replicas] if len(replicas) > _MOST_SHOWN_REPLICAS else [[each] for each in replicas]
        )
    ]
    return sorted(boxes, key=lambda box: box[0].thread)


def label_of(box: Sequence[Thread]) -> str:
    return box[0].nodes if len(box) == 1 else f"{box[0].kind} (costliest of {len(box)})"
