"""Asking a fresh worker process one question."""

import marshal
import re
import signal
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from headrace import _core
from headrace._run.trial.launch import Ending, launch
from headrace._run.trial.watcher import UNWATCHED, Watcher

Action = Literal["probe", "costs", "kernel", "declare", "check", "trial"]


def call_worker(
    action: Action,
    request: Any,
    *,
    preload: str,
    timeout_s: float,
    environment: Mapping[str, str] | None = None,
    watcher: Watcher = UNWATCHED,
) -> dict[str, Any]:
    """Return the worker's reply, or one with a `failure`, and `timed_out`, if it gave none."""
    script = Path(__file__).with_name("worker.py")
    with tempfile.TemporaryFile() as replies:
        arguments = [str(_core.__file__), str(replies.fileno()), action]
        ending = launch(
            [sys.executable, "-S", "-P", str(script), *arguments],
            timeout_s=timeout_s,
            preload=preload,
            environment=environment,
            stdin=marshal.dumps(request),
            pass_fds=[replies.fileno()],
            watcher=watcher,
        )
        if ending.timed_out:
            return {"failure": describe_timeout(timeout_s), "timed_out": True}
        if ending.exit_code != 0:
            return {"failure": describe_death(ending)}
        replies.seek(0)
        try:
            reply: dict[str, Any] = marshal.loads(replies.read())
        except (EOFError, ValueError, TypeError):
            return {"failure": "the process ended without a result"}
    if reply.get("failure"):
        reply["failure"] = without_folders(reply["failure"])
    return reply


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
