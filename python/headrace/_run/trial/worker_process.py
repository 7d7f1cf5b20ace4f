"""Asking a fresh worker process one question."""

import marshal
import re
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Literal

from headrace import _core
from headrace._run.trial.launch import Ending, started

Action = Literal["probe", "costs", "kernel", "declare", "describe", "check", "trial"]
# What a worker found; or its `failure`, with `timed_out` or `lacked_memory` if that is why.
Reply = dict[str, Any]


def call_worker(action: Action, request: Any, **how: Any) -> Reply:
    """Start a worker as `started_worker` does, and wait for its reply."""
    with started_worker(action, request, **how) as await_reply:
        return await_reply()


@contextmanager
def started_worker(
    action: Action, request: Any, *, timeout_s: float, pass_fds: Sequence[int] = (), **how: Any
) -> Iterator[Callable[[], Reply]]:
    """Give a function that waits for the reply. `how` is as for `started`."""
    script = Path(__file__).with_name("worker.py")
    with (
        tempfile.TemporaryFile() as replies,
        started(
            [
                sys.executable,
                "-S",
                "-P",
                str(script),
                str(_core.__file__),
                str(replies.fileno()),
                action,
            ],
            timeout_s=timeout_s,
            stdin=marshal.dumps(request),
            pass_fds=[replies.fileno(), *pass_fds],
            **how,
        ) as running,
    ):
        yield lambda: _reply(running.wait(), replies, timeout_s)


def _reply(ending: Ending, replies: IO[bytes], timeout_s: float) -> Reply:
    if ending.timed_out:
        return timed_out(timeout_s)
    if ending.exit_code != 0:
        return {
            "failure": describe_death(ending),
            "lacked_memory": ending.exit_code == -signal.SIGKILL,
        }
    replies.seek(0)
    try:
        reply: Reply = marshal.loads(replies.read())
    except (EOFError, ValueError, TypeError):
        return {"failure": "the process ended without a result"}
    if reply.get("failure"):
        reply["failure"] = without_folders(reply["failure"])
    return reply


def timed_out(timeout_s: float) -> Reply:
    return {"failure": describe_timeout(timeout_s), "timed_out": True}


def describe_timeout(timeout_s: float) -> str:
    return f"killed after {timeout_s:g} s; if it was only slow, raise timeout"


def describe_death(ending: Ending) -> str:
    number = -ending.exit_code
    if number < 0:
        cause = f"exited with status {ending.exit_code}"
    elif number == signal.SIGKILL:
        cause = "killed by signal 9, perhaps for lack of memory"
    else:
        cause = f"killed by signal {number} ({signal.strsignal(number)})"
    last_lines = ending.last_output.strip().splitlines()[-1:]
    return without_folders(": ".join([cause, *last_lines]))


def without_folders(text: str) -> str:
    """Results are shared, so they must not reveal this machine's paths."""
    return re.sub(r"(?<![\w.])/(?:[^/\s'\"]+/)+", "", text)
