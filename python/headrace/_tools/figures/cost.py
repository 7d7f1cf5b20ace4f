"""Saying what figures will take before they start."""

from collections.abc import Sequence

from headrace import _core
from headrace._messages import counted
from headrace._run.trial.job import Job
from headrace._schema.runtimes import JVM_RUNTIMES

# Starting the process, warming up and checking the results.
_UNTIMED_S = 0.6
_JVM_START_AND_WARM_UP_S = 14


def describe_cost(trials: Sequence[Job]) -> str:
    """`trials` has the job of each trial that is still to run."""
    if not trials:
        return "Every trial is stored, so the figures are only drawn again."
    # A trial that ends after a count of tuples, or searches for a rate, takes as long as it takes.
    is_open = any(
        "duration" not in job.settings or job.point.get("rate") == "sustainable" for job in trials
    )
    widest = max(trials, key=lambda job: job.threads)
    cores = _core.usable_cores(widest.settings["cpus"])
    text = (
        f"{counted(len(trials), 'trial')} to run, in roughly {_rough_time(rough_seconds(trials))}"
        f"{' or more' * is_open}. The widest wants {counted(widest.threads, 'core')}, and may "
        f"use {cores} here."
    )
    return text + " Points with more threads than cores are drawn hollow." * (
        widest.threads > cores
    )


def rough_seconds(trials: Sequence[Job]) -> float:
    seconds = sum(job.settings.get("duration", 0) + job.settings.get("warmup", 0) for job in trials)
    on_jvm = sum(job.point.get("runtime") in JVM_RUNTIMES for job in trials)
    return float(seconds + _UNTIMED_S * len(trials) + _JVM_START_AND_WARM_UP_S * on_jvm)


def _rough_time(seconds: float) -> str:
    if seconds < 90:
        return counted(round(seconds), "second")
    if seconds < 90 * 60:
        return counted(round(seconds / 60), "minute")
    return f"{seconds / 3600:,.1f} hours"
