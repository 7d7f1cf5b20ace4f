"""Tracing system calls with strace."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from headrace._run.profilers.tool import (
    Comparison,
    Recorded,
    Tool,
    UnreadableRecordError,
    ranked,
)
from headrace._run.trial.job import Job
from headrace._run.trial.watcher import Watcher
from headrace._store.profiles import Findings

_LINE = re.compile(r"(\d+) +(\d+\.\d+) (?:<\.\.\. (\w+) resumed>|(\w+)\()(.*)")
_RESULT = re.compile(r"= (?:-1 (E\w+)|(0x[0-9a-f]+))?[^<=]*(?:<(\d+\.\d+)>)?$")
_MARK = re.compile(r"0xf{8,16}, 0, (0x[0-9a-f]+)")


@dataclass
class Call:
    """`seconds` is None for one that never returned."""

    thread: int
    name: str
    start_s: float
    mark: int | None = None
    seconds: float | None = None
    error: str | None = None
    returned: str | None = None


@contextmanager
def _attach(raw: Path, _: Job) -> Iterator[Watcher]:
    # Arguments stay numbers: that is quicker, and keeps the program's data out of the file.
    yield Watcher(["strace", "-f", "-qq", "-ttt", "-T", "-e", "raw=all", "-o", str(raw), "--"])


def parse_calls(lines: Iterable[str]) -> Iterator[Call]:
    """Yield each call once, when it has returned; at the end, those that never did."""
    unfinished: dict[int, Call] = {}
    for line in lines:
        if not (found := _LINE.match(line)):
            continue
        thread, time, resumed, name, rest = found.groups()
        if resumed:
            call = unfinished.pop(int(thread), None)
        else:
            mark = _MARK.match(rest) if name == "write" else None
            call = Call(int(thread), name, float(time), int(mark[1], 16) if mark else None)
        if call is None:
            continue
        if result := _RESULT.search(rest):
            call.error, call.returned = result[1], result[2]
            call.seconds = float(result[3]) if result[3] else None
            yield call
        else:
            if earlier := unfinished.get(call.thread):
                yield earlier
            unfinished[call.thread] = call
    yield from unfinished.values()


def _calls_in(raw: Path) -> Iterator[Call]:
    with raw.open(encoding="ascii", errors="replace") as lines:
        yield from parse_calls(lines)


def _measured_calls(raw: Path, marks: Sequence[int]) -> Iterator[Call]:
    """Yield the calls that began between two marks, each cut off at the second."""
    times = {call.mark: call.start_s for call in _calls_in(raw) if call.mark}
    if not times.keys() >= set(marks):
        raise UnreadableRecordError("strace's record does not show where the measured part is")
    start_s, end_s = (times[mark] for mark in marks)
    for call in _calls_in(raw):
        if start_s < call.start_s < end_s and not call.mark:
            left_s = end_s - call.start_s
            if call.seconds is None or call.seconds > left_s:
                call.seconds, call.error = None if call.name == "exit" else left_s, None
            yield call


def _program_calls(raw: Path) -> Iterator[Call]:
    """Yield the calls from the program's exec on, without those of the launcher around it."""
    launcher, its_children, program = None, set(), None
    for call in _calls_in(raw):
        launcher = launcher or call.thread
        if call.thread == launcher and call.name.startswith("clone") and call.returned:
            its_children.add(int(call.returned, 16))
        if program is None and call.thread != launcher and _is_exec(call):
            program = call.thread
    its_threads = {launcher, *its_children} - {program}
    calls = (call for call in _calls_in(raw) if call.thread not in its_threads)
    return itertools.dropwhile(lambda call: not _is_exec(call), calls)


def _is_exec(call: Call) -> bool:
    return call.name == "execve" and not call.error


def _read(trial: Recorded) -> Findings:
    raw, part = trial.raw, trial.part
    tallies: dict[str, tuple[int, int, float | None]] = {}
    errors: dict[tuple[str, str], int] = {}
    for call in _measured_calls(raw, part.mark) if part else _program_calls(raw):
        calls, failures, seconds = tallies.get(call.name, (0, 0, None))
        if call.seconds is not None:
            seconds = (seconds or 0) + call.seconds
        tallies[call.name] = (calls + 1, failures + bool(call.error), seconds)
        if call.error:
            errors[call.name, call.error] = errors.get((call.name, call.error), 0) + 1

    rows = [(name, *tally) for name, tally in tallies.items()]
    table = pd.DataFrame(rows, columns=["call", "calls", "errors", "time_s"])
    table = table.astype({"calls": "int64", "errors": "int64", "time_s": "float64"})
    by_error = pd.DataFrame(
        [(*pair, count) for pair, count in errors.items()], columns=["call", "errno", "errors"]
    )
    totals: dict[str, float | None] = {
        "calls": int(table["calls"].sum()),
        "errors": int(table["errors"].sum()),
        "time_in_calls_s": float(table["time_s"].sum()),
    }
    tables = {"calls": ranked(table, "calls", "time_s"), "errors": ranked(by_error, "errors")}
    return Findings(tables, totals)


STRACE = Tool(
    raw_file="strace.txt",
    attach=_attach,
    read=_read,
    comparison=Comparison("calls", ["call"], "calls"),
    pictures=("calls",),
    slowdown=100,
)
