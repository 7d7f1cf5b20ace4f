"""Recording every call to malloc with heaptrack."""

import bisect
import functools
import gzip
import mmap
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pandas as pd

from headrace._machine.profilers import find_heaptrack
from headrace._run.profilers.heaptrack_file import Caller, HeapRecord
from headrace._run.profilers.symbols import is_allocator, short_name
from headrace._run.profilers.tool import (
    Comparison,
    MeasuredPart,
    Recorded,
    Tool,
    UnreadableRecordError,
    ranked,
)
from headrace._run.trial.job import Job
from headrace._run.trial.program_job import ProgramJob, bind_program
from headrace._run.trial.watcher import Watcher
from headrace._store.profiles import Findings

_BIN_ENDS = (8, 16, 32, 64, 128, 256, 512, 1024)
SIZE_BINS = (
    *("0-8 B", "9-16 B", "17-32 B", "33-64 B", "65-128 B", "129-256 B", "257-512 B"),
    *("513 B-1 KiB", ">1 KiB"),
)
# Other mallocs bring an operator new that bypasses malloc, and so heaptrack. The standard one,
# preloaded ahead of theirs, calls malloc.
_STANDARD_NEW = "libstdc++.so.6"
# Containers allocate on behalf of their caller. What only calls a lambda holds the lambda's code.
_CONTAINER = re.compile(r"(std|__gnu_cxx)::(?!_Function_handler|thread::|__invoke|__future)")
_SITE = ["site", "library", "location"]


@contextmanager
def _attach(raw: Path, job: Job) -> Iterator[Watcher]:
    heaptrack = find_heaptrack()
    assert heaptrack is not None
    has_other_malloc = _has_other_malloc(job)
    with ExitStack() as stack:
        fifo = Path(stack.enter_context(tempfile.TemporaryDirectory()), "heaptrack")
        os.mkfifo(fifo)
        # With our own end for writing, the interpreter neither ends before the program has begun
        # nor waits for ever if the program never loads heaptrack.
        writing = stack.enter_context(fifo.open("r+b", buffering=0))
        plain = stack.enter_context(tempfile.TemporaryFile(dir=raw.parent))
        with fifo.open("rb") as reading:
            interpreter = subprocess.Popen(
                [heaptrack.interpreter],
                stdin=reading,
                stdout=plain,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"DEBUGINFOD_URLS": ""},
            )
        try:
            yield Watcher(
                preload=[str(heaptrack.library), *[_STANDARD_NEW] * has_other_malloc],
                environment={"DUMP_HEAPTRACK_OUTPUT": str(fifo)},
            )
        finally:
            writing.close()
            interpreter.wait()
        plain.seek(0)
        with gzip.open(raw, "wb", compresslevel=1) as packed:
            shutil.copyfileobj(plain, packed)
        if interpreter.returncode != 0:
            raise UnreadableRecordError(
                f"heaptrack_interpret ended with status {interpreter.returncode}"
            )


def _has_other_malloc(job: Job) -> bool:
    """Say whether a library other than glibc serves it. Refuse a malloc that is out of reach."""
    binding = isinstance(job, ProgramJob) and bind_program(job.invocation, job.library, job.prover)
    if not binding:
        return bool(job.library.preload)
    if binding.server in (None, binding.program):
        raise UnreadableRecordError(f"heaptrack cannot see its allocations: {binding.problem('')}")
    return binding.problem("") is not None


def _read(trial: Recorded) -> Findings:
    raw, job, part = trial.raw, trial.job, trial.part
    with gzip.open(raw) as packed, tempfile.TemporaryFile(dir=raw.parent) as plain:
        if not packed.peek(2).startswith(b"v "):
            raise UnreadableRecordError(
                "heaptrack recorded nothing, as when a program is setuid, or ends by exec or _exit"
            )
        shutil.copyfileobj(packed, plain)
        plain.flush()
        with mmap.mmap(plain.fileno(), 0, prot=mmap.PROT_READ) as content:
            record = HeapRecord(content)
            counts = record.allocations(part.mark if part else None)
            lacks_end = part is None and not record.is_whole

    site_of = functools.cache(lambda trace: _site(record.callers(trace)))
    rows = [
        (bisect.bisect_left(_BIN_ENDS, kind.size), *site_of(kind.trace), count, count * kind.size)
        for kind, count in counts.items()
    ]
    every = pd.DataFrame(rows, columns=["size", *_SITE, "allocations", "bytes"])
    every = every.astype({"size": "int64", "allocations": "int64", "bytes": "int64"})
    sizes = _summed(every, ["size"]).set_index("size")
    sizes = sizes.reindex(pd.RangeIndex(len(SIZE_BINS), name="size"), fill_value=0).reset_index()
    by_site = _summed(every, ["size", *_SITE]).sort_values("size", kind="stable", ignore_index=True)
    for table in (sizes, by_site):
        table["size"] = [SIZE_BINS[index] for index in table["size"]]
    tables = {"sizes": sizes, "sites": _summed(every, _SITE), "sizes_by_site": by_site}
    totals: dict[str, float | None] = {
        "allocations": int(every["allocations"].sum()),
        "allocated_bytes": int(every["bytes"].sum()),
    }
    return Findings(tables, totals, list(_notes(job, part, lacks_end=lacks_end)))


def _summed(every: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    table = every.groupby(names, dropna=False)[["allocations", "bytes"]].sum().reset_index()
    share = table["allocations"] / table["allocations"].sum()
    return ranked(table.assign(share=share), "allocations", "bytes")


def _site(callers: Iterable[Caller]) -> tuple[str, str, str | None]:
    """Return the innermost function that is neither an allocator nor a standard container."""
    for frame, location in callers:
        name = short_name(frame.function)
        if not (is_allocator(frame) or _CONTAINER.match(name)):
            return name, frame.library, location
    return "[unknown]", "unknown", None


def _notes(job: Job, part: MeasuredPart | None, *, lacks_end: bool) -> Iterator[str]:
    if lacks_end:
        yield "The program ended by _exit or exec, so up to a few hundred last calls are missing."
    if part is None:
        yield "heaptrack follows the first process only: none that it starts, and no exec."
    if job.library.preload:
        yield (
            "heaptrack counts requests, which are the same whichever malloc serves them. To "
            "compare what mallocs cost, use perf or strace."
        )


HEAPTRACK = Tool(
    raw_file="heaptrack.gz",
    attach=_attach,
    read=_read,
    comparison=Comparison("sites", _SITE, "allocations"),
    pictures=("sizes", "sites"),
    slowdown=100,
)
