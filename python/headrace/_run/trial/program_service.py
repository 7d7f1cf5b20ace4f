"""A server that lives for one run of its client."""

import select
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NoReturn, cast

from headrace._run.trial.launch import Ending, Running, launch, started
from headrace._run.trial.outcome import ALONE
from headrace._run.trial.program_job import ProgramJob
from headrace._run.trial.program_steps import LONGEST_ERROR, NotMeasuredError, cpu_options
from headrace._run.trial.watcher import Watcher
from headrace._run.trial.worker_process import describe_death
from headrace._schema.keys.programs import READY_TIMEOUT

_GRACE_S = 5
_NO_TIMEOUT_S = 1e9  # Its client has one.
_USUAL_READY_TIMEOUT_S = 60.0
# A --ready that waits for the server by itself costs each trial this much.
_PATIENCE_FOR_STRANGER_S = 2.0
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.005, 0.2
_CANNOT_RUN = (126, 127)
_CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGFPE)


@dataclass(frozen=True)
class Server:
    """`options` make the client's launcher measure it."""

    _running: Running
    options: list[str]

    def wait_for(self, client: Running, when: str = "while its client ran") -> Ending:
        """Raises NotMeasuredError as soon as the server ends, as its client may wait for ever."""
        events = select.poll()
        for each in (self._running, client):
            events.register(each, select.POLLIN)
        if self._running.fileno() in dict(events.poll()):
            _fail(self._running.wait(), when)
        return client.wait()


@contextmanager
def serving(job: ProgramJob, watcher: Watcher) -> Iterator[Server]:
    """Yield the server once it is ready. Raises NotMeasuredError unless it outlives the block."""
    _refuse_stranger(job)
    with started(
        job.invocation.service,
        timeout_s=_NO_TIMEOUT_S,
        preload=job.library.preload,
        environment={ALONE: "1", **job.environment},
        options=["--grace", str(_GRACE_S), *cpu_options(job)],
        watcher=watcher,
    ) as running:
        options = ["--service", running.launcher_id(), "--service-preload", job.library.preload]
        server = Server(running, options)
        _await_readiness(job, server)
        yield server
        running.cancel()
        ending = running.wait()
        if not ending.usage.get("was_stopped") or -ending.exit_code in _CRASHES:
            _fail(ending, "as its client ended")


def _refuse_stranger(job: ProgramJob) -> None:
    patience_s = min(_PATIENCE_FOR_STRANGER_S, job.timeout_s)
    if launch(job.invocation.ready, timeout_s=patience_s, environment={ALONE: "1"}).exit_code == 0:
        raise NotMeasuredError(
            "failed",
            "--ready succeeded before the service was started, so another server answers, or it "
            "asks none; stop that one, or choose another port or check",
        )


def _await_readiness(job: ProgramJob, server: Server) -> None:
    usual_s = min(_USUAL_READY_TIMEOUT_S, job.timeout_s)
    patience_s = cast(float, job.point.get(READY_TIMEOUT, usual_s))
    deadline, pause_s = time.monotonic() + patience_s, _FIRST_PAUSE_S
    while True:
        left_s = max(deadline - time.monotonic(), _LONGEST_PAUSE_S)
        with started(job.invocation.ready, timeout_s=left_s, environment={ALONE: "1"}) as check:
            ending = server.wait_for(check, "before it was ready")
        if ending.exit_code == 0:
            return
        answer = "did not end" if ending.timed_out else describe_death(ending)[:LONGEST_ERROR]
        if ending.exit_code in _CANNOT_RUN:
            raise NotMeasuredError("failed", f"--ready {answer}")
        if time.monotonic() >= deadline:
            raise NotMeasuredError(
                "failed",
                f"the service was not ready in {patience_s:g} s (if it is only slow, raise "
                f"{READY_TIMEOUT}); --ready {answer}",
            )
        time.sleep(pause_s)
        pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)


def _fail(ending: Ending, when: str) -> NoReturn:
    if ending.exit_code != 0:
        reason = describe_death(ending)[:LONGEST_ERROR]
    elif ending.usage.get("left_running"):
        reason = "it went into the background; keep it in the foreground"
    else:
        reason = "exited with status 0; it must run until it is stopped"
    raise NotMeasuredError("failed", f"the service ended {when}: {reason}")
