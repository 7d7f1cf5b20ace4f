"""Reading the samples that `perf script` prints."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple

from headrace._machine.perf_record import SETTINGS
from headrace._run.profilers.perf_stream import mended
from headrace._run.profilers.symbols import KERNEL, UNKNOWN, Frame, frame_of, library_names
from headrace._run.profilers.tool import UnreadableRecordError

CUT_OFF = Frame("[callers unknown]", UNKNOWN)

_SCRIPT = (
    *("perf", "script", "--input=-", "--fields=comm,tid,time,period,ip,sym,dso", "--ns"),
    *("--no-inline", "--show-lost-events", "--max-stack=1024"),
)
_HEADER = re.compile(r"(.*?) +-?\d+ +(\d+)\.(\d{9}): +(?:(\d+)|PERF_RECORD_LOST lost (\d+)) *$")
_FRAME = re.compile(r"\s+[0-9a-f]+ (.*?) \(([/\[].*)\)$")
_LAUNCHER = "headrace-launcher"[:15]  # The kernel keeps no more of a name.
_ENTRY = re.compile(r"_start|__libc_start_main\w*|_*(GI_+)?clone3?|start_thread|_dl_start\w*")
_SYSTEM_LIBRARY = re.compile(r"(libc[.-]|ld-)")

Stack = tuple[Frame, ...]  # From the outermost caller to the running function.


class Sample(NamedTuple):
    time_ns: int
    period_ns: int
    stack: Stack


@dataclass
class Recording:
    samples: list[Sample] = field(default_factory=list)
    lost: int = 0
    libraries: dict[str, str] = field(default_factory=dict)  # Their names, by path.


def read_samples(raw: Path, span_ns: range | None) -> Recording:
    with ExitStack() as stack:
        complaints = stack.enter_context(tempfile.TemporaryFile())
        feeder = stack.enter_context(ThreadPoolExecutor(1))

        def start(*command: str) -> "subprocess.Popen[bytes]":
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=complaints,
                env=os.environ | SETTINGS,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        source, script = start("perf", "inject", f"--input={raw}", "--output=-"), start(*_SCRIPT)
        assert source.stdout and script.stdin and script.stdout
        feeding = feeder.submit(_feed, source.stdout, script.stdin)
        recording = parse_script((line.decode(errors="replace") for line in script.stdout), span_ns)
        if (error := feeding.exception()) or script.wait() or source.wait():
            complaints.seek(0)
            said = " ".join(complaints.read(300).decode(errors="replace").split())
            said = said.replace(str(raw), raw.name) or str(error)
            raise UnreadableRecordError(f"perf could not read its record: {said}")
    return recording


def _feed(source: IO[bytes], script: IO[bytes]) -> None:
    with script:
        script.writelines(mended(source))


def parse_script(lines: Iterable[str], span_ns: range | None) -> Recording:
    """Keep the samples within `span_ns`, and none of the launcher's."""
    recording = Recording()
    # Libraries can be named only once all are known. Until then a frame is a symbol and a path.
    frames: dict[str, Frame | None] = {}
    stacks: dict[Stack, Stack] = {}
    kept: tuple[int, int] | None = None
    callers: list[Frame] = []

    def end_sample() -> None:
        if kept:
            stack = tuple(reversed(callers))
            recording.samples.append(Sample(*kept, stacks.setdefault(stack, stack)))
        callers.clear()

    for line in lines:
        if line.startswith("\t"):
            if kept and line not in frames:
                found = _FRAME.match(line)
                frames[line] = Frame(found[1], found[2]) if found else None
            if kept and (frame := frames[line]):
                callers.append(frame)
        elif header := _HEADER.match(line):
            end_sample()
            command, seconds, fraction, period, lost = header.groups()
            time_ns, kept = int(seconds + fraction), None
            # A loss is reported afterwards, so one that is reported late may still be ours.
            if lost and (span_ns is None or time_ns >= span_ns.start):
                recording.lost += int(lost)
            if period and command.strip() != _LAUNCHER and (span_ns is None or time_ns in span_ns):
                kept = (time_ns, int(period))
    end_sample()

    seen = set(filter(None, frames.values()))
    recording.libraries = library_names(path for _, path in seen)
    named = {each: frame_of(each.function, recording.libraries[each.library]) for each in seen}
    stacks = {stack: _rooted(tuple(named[frame] for frame in stack)) for stack in stacks}
    recording.samples = [each._replace(stack=stacks[each.stack]) for each in recording.samples]
    return recording


def _rooted(stack: Stack) -> Stack:
    """Put a stack that was not unwound to its thread's start under CUT_OFF."""
    while len(stack) > 1 and stack[0].library == UNKNOWN:
        stack = stack[1:]
    if not stack:
        return CUT_OFF, frame_of(None, UNKNOWN)
    root = stack[0]
    # A stripped C library has no name for the start of a thread; a program's has no user stack
    # during exec and exit.
    is_whole = (
        any(_ENTRY.fullmatch(frame.function) for frame in stack[:2])
        or (len(stack) > 1 and root.function[0] == "[" and _SYSTEM_LIBRARY.match(root.library))
        or root.library == KERNEL
    )
    return stack if is_whole else (CUT_OFF, *stack)
