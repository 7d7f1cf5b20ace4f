"""Trials that take turns, so that a change in the machine's state hits them all alike."""

import math
import os
import random
import signal
import socket
import struct
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple, cast

from headrace._machine.memory import free_bytes
from headrace._run.trial.conditions import Conditions
from headrace._run.trial.job import Job
from headrace._run.trial.outcome import Outcome, alone, columns_of, outcome_of, trial_request
from headrace._run.trial.provision import UnavailableError
from headrace._run.trial.watcher import UNWATCHED
from headrace._run.trial.worker_process import started_worker, timed_out
from headrace._schema.identity import Identity, work_of
from headrace._schema.keys.turns import AUTO, TURN, may_take_turns
from headrace._schema.runtimes import NATIVE

# The rest of the free memory is for warm-ups and checks.
_MOST_OF_FREE_MEMORY = 0.5
# These follow the work that is done. Misses, faults and switches would show each pause.
_EVENTS_OF_WORK = {
    *("cycles", "cpu-cycles", "ref-cycles", "bus-cycles", "cpu-clock", "task-clock"),
    *("instructions", "branches", "branch-instructions"),
}


def takes_turns(job: Job) -> bool:
    if job.obstacle or job.watcher is not UNWATCHED or not may_take_turns(job.point):
        return False
    turn = job.point.get(TURN.name, AUTO)
    events = str(job.point.get("perf.events", "")).split(",")
    return isinstance(turn, float) or (
        turn == AUTO and set(filter(None, events)) <= _EVENTS_OF_WORK
    )


class _Request(NamedTuple):
    """What a trial sends when it wants a turn; `TurnRequest` in native/trial/turns.hpp."""

    process: int
    peak_bytes: int
    own_s: float  # How long it has run, without its waiting.
    done: float  # The share of its duration that it has had; 1 when only its check is left.
    done_after: float  # The same after the turn.


_REQUEST = struct.Struct("qqddd")


class _Member:
    """A trial's process, which sleeps unless it has its turn."""

    def __init__(self, job: Job, repeat: int) -> None:
        self.job = job
        self.request = _Request(0, 0, 0, 0, 0)
        self.outcome: Outcome | None = None  # Once it has ended.
        self._repeat = repeat
        self._is_stopped = False
        self._resources = ExitStack()

    def start(self) -> None:
        """Return once it has warmed up, or has ended. If it needs to run whole, it has done so."""
        job, hold = self.job, self._resources.enter_context
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        hold(self._socket)
        with theirs:
            turns: dict[str, Any] = {"turn_socket": theirs.fileno()}
            if isinstance(length := job.point.get(TURN.name), float):
                turns[TURN.name] = length
            try:
                request = hold(trial_request(job, turns))
            except UnavailableError as error:
                self._end(Outcome(columns_of(self._repeat, "unavailable", str(error), {})))
                return
            self._await_reply = hold(
                started_worker(
                    "trial",
                    request,
                    preload=job.library.preload,
                    timeout_s=math.inf,  # The launcher would count the waiting too.
                    environment=job.environment,
                    pass_fds=[theirs.fileno()],
                )
            )
        self.wait()

    def release(self, *, is_alone: bool) -> None:
        if self._is_stopped:
            self._signal(signal.SIGCONT)
        with suppress(ConnectionError):  # It was killed while it waited, as its reply will say.
            self._socket.send(bytes([is_alone]), socket.MSG_NOSIGNAL)

    def close(self) -> None:
        self._resources.close()

    def wait(self) -> None:
        """Return once it wants another turn, or has ended."""
        job = self.job
        self._socket.settimeout(max(job.timeout_s - self.request.own_s, 1e-6))
        try:
            message = self._socket.recv(_REQUEST.size)
        except TimeoutError:
            self._end(outcome_of(job, self._repeat, timed_out(job.timeout_s)))
            return
        except ConnectionError:
            message = b""
        if message:
            self.request = _Request(*_REQUEST.unpack(message))
            self._is_stopped = self._has_unparked_threads()
            if self._is_stopped:
                self._signal(signal.SIGSTOP)
        else:
            self._end(outcome_of(job, self._repeat, self._await_reply()))

    def _has_unparked_threads(self) -> bool:
        """The engine parks its own, but not those of a peer, a malloc or a user's file."""
        if self.job.point.get("runtime", NATIVE) != NATIVE:
            return True
        with suppress(OSError):
            return (
                len(list(Path(f"/proc/{self.request.process}/task").iterdir()))
                > self.job.threads + 1
            )
        return False

    def _signal(self, number: int) -> None:
        assert self.request.process > 0  # Group 0 would be our own.
        with suppress(ProcessLookupError):
            os.killpg(self.request.process, number)

    def _end(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.close()


class TurnGroup:
    """Has the machine to itself from `__enter__` on, so run no other trial inside its block.

    `peaks` is the memory that each kind of work was seen to need, and gets what this group sees.
    """

    def __init__(
        self,
        seed: int,
        conditions: Conditions,
        peaks: dict[Identity, int],
        when_busy: Callable[[], None],
    ) -> None:
        self._random = random.Random(seed)
        self._conditions = conditions
        self._peaks = peaks
        self._when_busy = when_busy
        self._members: list[_Member] = []
        self._resources = ExitStack()

    def __enter__(self) -> "TurnGroup":
        self._resources.enter_context(alone(self._when_busy))
        self._room_bytes = _MOST_OF_FREE_MEMORY * free_bytes()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def add(self, job: Job, repeat: int) -> bool:
        """Start a trial and warm it up, unless it needs the memory that the others hold."""
        held = [member.request.peak_bytes for member in self._members if not member.outcome]
        work = work_of(job.point)
        if held and sum(held) + self._peaks.get(work, max(held)) > self._room_bytes:
            return False
        member = _Member(job, repeat)
        self._resources.callback(member.close)
        member.start()
        if not member.outcome:
            self._peaks[work] = member.request.peak_bytes
        elif sum(held) > self._room_bytes / 100 and _may_have_lacked_memory(member.outcome):
            return False
        self._members.append(member)
        return True

    def finish(self) -> list[Outcome]:
        """Give turns until all have had their duration, and then let them check their results."""
        while timed := [one for one in self._members if not one.outcome and one.request.done < 1]:
            # One with long turns sits some cycles out, so that all end together.
            horizon = min(one.request.done_after for one in timed)
            cycle = [
                one for one in timed if one.request.done + one.request.done_after <= 2 * horizon
            ]
            self._random.shuffle(cycle)
            for member in cycle:
                member.release(is_alone=len(timed) == 1)
                member.wait()
        cores = len(os.sched_getaffinity(0))
        while unchecked := [one for one in self._members if not one.outcome][:cores]:
            for member in unchecked:
                member.release(is_alone=True)
            for member in unchecked:
                member.wait()
        return [
            self._conditions.added_to(cast(Outcome, one.outcome), one.job) for one in self._members
        ]


def _may_have_lacked_memory(outcome: Outcome) -> bool:
    """A trial that has begun is refused mostly for the memory that it would need."""
    return outcome.columns["status"] == "unsupported" or "lacked_memory" in outcome.details
