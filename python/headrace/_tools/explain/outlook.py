"""What is predicted for a setting on other cores, and how far more workers could take it."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from headrace._messages import counted
from headrace._run.trial.job import Job
from headrace._run.trial.prediction import ALL_CORES, LOCK, Costs
from headrace._schema.columns import PREDICTED
from headrace._schema.keys.prediction import CORES
from headrace._schema.patterns import deals_keys
from headrace._stats.units import show_quantity
from headrace._store.trials import Trial
from headrace._tools.explain.threads import Thread

_LIMITS = {ALL_CORES: "the number of cores", LOCK: "the lock under which slices are merged"}


@dataclass(frozen=True)
class SerialLimit:
    """`workers` would reach it. That is None where no thread's work is divided among workers."""

    per_s: float
    set_by: str
    workers: int | None


def middle_trial(trials: Sequence[Trial]) -> Trial:
    """The one with the median prediction, so that all that is said of it goes together."""
    return sorted(trials, key=lambda trial: trial.columns[PREDICTED] or 0)[(len(trials) - 1) // 2]


def serial_limit(job: Job, threads: Sequence[Thread], trial: Trial) -> SerialLimit | None:
    """A paced source sends smaller messages than one at its limit, so it shows none."""
    if job.point["rate"] != "max":
        return None
    costs = Costs.of_trial(job.point, trial.columns, trial.details)
    own = list(zip(costs.of_threads_on(len(threads)), threads, strict=True))
    serial = [(cost, thread.nodes) for cost, thread in own if thread.serial]
    serial_ns, name = max([*serial, (costs.lock_ns, LOCK)])
    if serial_ns <= 0:
        return None
    divided = [cost for cost, thread in own if not thread.serial]
    if not divided:
        return SerialLimit(1e9 / serial_ns, name, None)
    divided_ns = cast(int, job.point["workers"]) * statistics.mean(divided)
    return SerialLimit(1e9 / serial_ns, name, math.ceil(divided_ns / serial_ns))


def outlook(job: Job, trial: Trial, limit: SerialLimit | None) -> str:
    columns = trial.columns
    if columns[PREDICTED] is None:
        return f"Nothing is predicted: {columns['prediction_note']}."
    bottleneck = _LIMITS.get(columns["predicted_bottleneck"], columns["predicted_bottleneck"])
    sentences = [
        f"Predicted for {counted(cast(int, job.point[CORES]), 'core')}, not measured: "
        f"{show_quantity(columns[PREDICTED], 'tuples/s')}, with {bottleneck} as the bottleneck."
    ]
    if (error := columns["prediction_error"]) is not None:
        sentences.append(f"That is {error:+.0%} from what this machine did.")
    if needed := columns["predicted_cores_needed"]:
        sentences.append(f"{counted(needed, 'core')} would keep up with the rate.")
    if note := columns["prediction_note"]:
        sentences.append(f"Note that {note}.")
    if limit and limit.workers and limit.workers > cast(int, job.point["workers"]):
        sentences.append(
            f"More workers would help, up to about {limit.workers:,} with a core each. There "
            f"{_LIMITS.get(limit.set_by, limit.set_by)} would hold it to "
            f"{show_quantity(limit.per_s, 'tuples/s')}."
        )
        if deals_keys(job.point) and job.most_keys < limit.workers:
            keys = counted(int(job.most_keys), "key")
            sentences.append(f"But {job.point['pattern']} can use only one for each of the {keys}.")
    return " ".join(sentences)
