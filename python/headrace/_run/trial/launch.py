"""Running a program under the native launcher, which outlives none of its descendants."""

import json
import os
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from headrace import _core
from headrace._run.trial.watcher import UNWATCHED, Watcher
from headrace._schema.malloc_settings import inherited_variables

_KEPT_OUTPUT_BYTES = 2000


@dataclass(frozen=True)
class Ending:
    """How a program ended. A negative `exit_code` is the signal that killed it."""

    exit_code: int
    timed_out: bool
    usage: dict[str, Any]
    last_output: str


@dataclass(frozen=True)
class Running:
    """`select` finds it readable once the program has ended."""

    _process: "subprocess.Popen[bytes]"
    _control: socket.socket
    _output: IO[bytes]

    def fileno(self) -> int:
        return self._control.fileno()

    def launcher_id(self) -> str:
        """Only for a server, and before `wait`. Under a profiler it is not that of our child."""
        with self._control.makefile("rb", buffering=0) as reports:
            return reports.readline().decode().strip()

    def cancel(self) -> None:
        self._control.shutdown(socket.SHUT_WR)

    def wait(self) -> Ending:
        """Call this once."""
        with self._control.makefile("rb") as reports:
            report = reports.readline()
        if not report:
            return Ending(self._process.wait(), False, {}, _tail(self._output))
        usage = json.loads(report)
        return Ending(usage.pop("exit_code"), usage.pop("timed_out"), usage, _tail(self._output))


def launch(command: Sequence[str], **how: Any) -> Ending:
    """Run `command` as `started` does, and wait for it."""
    with started(command, **how) as running:
        return running.wait()


@contextmanager
def started(
    command: Sequence[str],
    *,
    timeout_s: float,
    preload: str = "",
    environment: Mapping[str, str] | None = None,
    stdin: bytes | IO[bytes] = b"",
    stdout: IO[bytes] | None = None,
    stderr: IO[bytes] | None = None,
    options: Sequence[str] = (),
    pass_fds: Sequence[int] = (),
    watcher: Watcher = UNWATCHED,
) -> Iterator[Running]:
    """Run `command` with `preload` as its only preloaded library, until the block ends at most.

    `environment` adds variables, and `options` are the launcher's. The last output is that of
    standard error, and of standard output unless that has its own file.
    """
    launcher = Path(_core.__file__).parent / "bin" / "headrace-launcher"
    variables = {**watcher.variables(preload), **(environment or {})}
    words = [word for item in variables.items() for word in ("--env", "=".join(item))]
    if words := [*words, *options]:
        words.append("--")
    ours, theirs = socket.socketpair()
    # Files, since a pipe would fill; nameless ones, so that kill -9 leaves no litter.
    with ours, theirs, tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as spare:
        output = stderr or spare
        if isinstance(stdin, bytes):
            source.write(stdin)
            source.seek(0)
        arguments = [str(theirs.fileno()), repr(timeout_s), preload, *words, *command]
        process = subprocess.Popen(
            [*watcher.wrapper, launcher, *arguments],
            stdin=source if isinstance(stdin, bytes) else stdin,
            stdout=stdout or output,
            stderr=output,
            env=inherited_variables(),
            pass_fds=[theirs.fileno(), *pass_fds],
            start_new_session=True,  # Ctrl-C comes to us alone, and is never a failed trial.
        )
        running = Running(process, ours, output)
        try:
            theirs.close()
            yield running
        finally:
            running.cancel()
            process.wait()


def _tail(file: IO[bytes]) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - _KEPT_OUTPUT_BYTES, 0))
    return file.read().decode(errors="replace")
