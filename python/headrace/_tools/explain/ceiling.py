"""The throughput that the serial threads allow, where their costs can show it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from headrace._messages import counted
from headrace._schema.values import Point
from headrace._store.trials import Trial
from headrace._tools.explain.threads import Thread, costliest, work_ns

# In less than these, the start and the last window weigh over a few percent.
_SHORTEST_TRIAL_S = 0.05
_FEWEST_RESULTS = 30
# A thread that waits for input pays for wakes and small messages that more input would spare it.
_MOST_WAITING = 0.1


@dataclass(frozen=True)
class Ceiling:
    """`workers` is None where no thread's work is divided among workers."""

    per_s: float
    set_by: Thread
    workers: int | None


@dataclass(frozen=True)
class NoCeiling:
    """Why the measured costs may be above the threads' least, and what to do."""

    reason: str


def ceiling_of(
    point: Point, threads: Sequence[Thread], trials: Sequence[Trial]
) -> Ceiling | NoCeiling:
    if not any(thread.serial for thread in threads):
        return NoCeiling("no thread is serial, so more workers divide the work of each")
    doubts = [_doubt(point, trial) for trial in trials]
    sound = [trial for trial, doubt in zip(trials, doubts, strict=True) if not doubt]
    if not sound:
        return NoCeiling(doubts[0])
    receivers = {receiver for thread in threads for receiver in thread.sends_to}
    fed = [
        thread
        for thread in threads
        if thread.serial and (thread.thread not in receivers or thread.waiting <= _MOST_WAITING)
    ]
    if not fed:
        return NoCeiling("every serial thread waits for input, so none shows its limit")
    serial = costliest(fed)
    least_ns = min(work_ns(trial, serial.thread) for trial in sound)
    per_s = max(1e9 / least_ns, *(trial.columns["throughput_per_s"] for trial in trials))
    workers = None
    if replicas := [thread for thread in threads if not thread.serial]:
        divided_ns = cast(int, point["workers"]) * costliest(replicas).cost_ns
        workers = math.ceil(divided_ns / serial.cost_ns)
    return Ceiling(per_s, serial, workers)


def _doubt(point: Point, trial: Trial) -> str:
    columns = trial.columns
    if point["rate"] != "max":
        return "a paced source sends smaller messages, which cost more a tuple. Explain rate=max"
    if columns["oversubscribed"]:
        return (
            f"{columns['threads']} threads share {counted(columns['cores'], 'core')}, so the costs "
            "include sleeps and wakes that more cores would spare. Explain fewer threads"
        )
    if columns.get("mixed_cores") or columns.get("shared_cores"):
        return "some threads have a slow core, or share one. Explain fewer threads"
    if columns.get("disturbed"):
        return "something else took the CPUs. Try again on a quiet machine"
    if columns.get("steady") is False:
        return "the trials did not reach a steady state. Give a longer warmup"
    if columns["wall_s"] < _SHORTEST_TRIAL_S or columns["results_out"] < _FEWEST_RESULTS:
        return (
            f"a trial of {columns['wall_s']:.2g} s with {counted(columns['results_out'], 'result')}"
            " is too short to show a tuple's cost. Give a longer duration"
        )
    return ""
