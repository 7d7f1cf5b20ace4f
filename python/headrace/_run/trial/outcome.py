"""Running a job once, and deciding what its numbers are worth."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from headrace._files import locked
from headrace._machine.memory import free_bytes
from headrace._messages import note
from headrace._run.trial.job import Job
from headrace._run.trial.prediction import prediction_of
from headrace._run.trial.provision import UnavailableError
from headrace._run.trial.worker_process import Reply, call_worker
from headrace._schema.extra_metrics import extra_metric
from headrace._schema.inputs import writes_stream
from headrace._schema.metrics import METRICS

# Set for a user's program: if it runs headrace, that must not wait for the trial that it is in.
ALONE = "HEADRACE_IN_TRIAL"
# A wrong answer has no speed: all that a failed trial keeps is where it ran.
_KEPT_ON_FAILURE = ("threads", "cores", "oversubscribed", "malloc_library")


@dataclass(frozen=True)
class Outcome:
    """`columns` has every result column; `details` is what fits in none."""

    columns: dict[str, Any]
    details: dict[str, Any] = field(default_factory=dict)


def say_waiting() -> None:
    note("Waiting for another headrace trial to end.")


def alone(when_busy: Callable[[], None]) -> AbstractContextManager[None]:
    """Wait until no other trial measures on this machine, and keep the others waiting."""
    return nullcontext() if os.environ.get(ALONE) else locked(_machine_lock(), when_busy)


def failed(repeat: int, reason: str) -> Outcome:
    return Outcome(columns_of(repeat, "failed", reason, {}))


def run_job(job: Job, repeat: int, when_busy: Callable[[], None] = say_waiting) -> Outcome:
    if job.obstacle:
        return Outcome(columns_of(repeat, *job.obstacle, {}))

    try:
        with trial_request(job, {}) as request, alone(when_busy):
            reply = call_worker(
                "trial",
                request,
                preload=job.library.preload,
                timeout_s=job.timeout_s,
                environment=job.environment,
                watcher=job.watcher,
            )
    except UnavailableError as error:
        return Outcome(columns_of(repeat, "unavailable", str(error), {}))
    return outcome_of(job, repeat, reply)


@contextmanager
def trial_request(job: Job, more_settings: Mapping[str, Any]) -> Iterator[object]:
    """Give what a worker needs for the trial, within the job's stages. Raises UnavailableError."""
    with ExitStack() as stages:
        settings = {**job.settings, **more_settings, "free_bytes": float(free_bytes())}
        for stage in job.stages:
            settings |= stages.enter_context(stage())
        parts = {**job.parts, **settings.pop("parts", {})}
        yield settings, job.columns, parts


def outcome_of(job: Job, repeat: int, reply: Reply) -> Outcome:
    if "unsupported" in reply:
        return Outcome(columns_of(repeat, "unsupported", reply["unsupported"], {}))
    failure = reply.get("failure") or _unproved(job, reply)
    if reply.get("malloc_library"):
        reply["malloc_library"] = Path(reply["malloc_library"]).name
    if failure:
        kept = {name: reply.get(name) for name in _KEPT_ON_FAILURE}
        status = "timeout" if reply.get("timed_out") else "failed"
        details = {"too_short": True} if reply.get("results_out") == 0 else {}
        details |= {"lacked_memory": True} if reply.get("lacked_memory") else {}
        return Outcome(columns_of(repeat, status, failure, kept), details)

    if writes_stream(job.point):
        from headrace._run.trial.output import write_tables

        write_tables(job, reply["tables"])
    elif "output.path" in job.point:
        from headrace._run.trial.output import write_output

        write_output(job, reply["results"])
    peak, baseline = reply.get("peak_rss_bytes"), reply.get("baseline_rss_bytes")
    reply["added_rss_bytes"] = max(peak - baseline, 0) if peak and baseline else None
    predicted = prediction_of(job.point, reply, reply["details"])
    return Outcome(columns_of(repeat, "ok", None, reply | predicted), reply["details"])


def _unproved(job: Job, reply: Reply) -> str | None:
    server = next(iter(job.watcher.preload), job.library.server)
    if reply["malloc_library"] != server:
        served, wanted = Path(reply["malloc_library"]).name, Path(server).name
        return f"{served} served malloc, not {wanted}"
    return None if reply["verified"] or "checked_against" in reply else "no result was checked"


def columns_of(
    repeat: int, status: str, error: str | None, measured: dict[str, Any]
) -> dict[str, Any]:
    verified = status == "ok" and measured.get("verified") is not False
    outcome = {"repeat": repeat, "status": status, "error": error, "verified": verified}
    names = [*METRICS, *filter(extra_metric, measured)]
    return {name: measured.get(name) for name in names} | outcome


def _machine_lock() -> Path:
    # Not under TMPDIR, which differs from one user or job to the next.
    folder = "/tmp" if os.access("/tmp", os.W_OK) else tempfile.gettempdir()
    return Path(folder, "headrace-trial.lock")
