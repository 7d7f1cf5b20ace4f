"""Sampling call stacks with perf."""

import functools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from headrace import _core
from headrace._machine.perf_record import record_command
from headrace._machine.profilers import counter_obstacle
from headrace._messages import counted, printable
from headrace._run.profilers import perf_tables
from headrace._run.profilers.perf_script import CUT_OFF, Recording, read_samples
from headrace._run.profilers.symbols import is_allocator
from headrace._run.profilers.tool import (
    Comparison,
    Recorded,
    Tool,
    UnreadableRecordError,
)
from headrace._run.trial.job import Job
from headrace._run.trial.watcher import Watcher
from headrace._schema.programs import is_program
from headrace._store.profiles import Findings

# Each sample holds a copy of the stack, so the more cores are busy, the less often each is sampled.
# The rates are odd, lest they keep step with the program's own timers.
_RATES_HZ = (997, 499, 251, 127, 61)
_MOST_SAMPLES_PER_S = 4000
_FEW_SAMPLES = 100
_NOTABLE_SHARE = 0.02
_LEAST_COVERAGE = 0.85
_SAMPLES_OF_SLACK = 10


@contextmanager
def _attach(raw: Path, job: Job) -> Iterator[Watcher]:
    cores = len(_core.allowed_cpus())
    busy = min(len(job.settings["cpus"]), cores if is_program(job.point) else job.threads)
    rate = next((hz for hz in _RATES_HZ if hz * busy <= _MOST_SAMPLES_PER_S), _RATES_HZ[-1])
    yield Watcher(
        record_command(raw, rate, "--quiet"),
        environment={"PATH": os.environ.get("PATH", os.defpath)},  # perf puts its folders first.
    )


def _read(trial: Recorded) -> Findings:
    raw, job, part = trial.raw, trial.job, trial.part
    recording = read_samples(raw, range(*part.time_ns) if part else None)
    if not (samples := recording.samples):
        raise UnreadableRecordError("perf took no sample, as too little CPU time was used")
    moments = [sample.time_ns for sample in samples]
    start_ns, end_ns = part.time_ns if part else (min(moments) - samples[0].period_ns, max(moments))

    preload = job.library.preload
    malloc_file = recording.libraries.get(str(Path(preload).resolve()), "") if preload else ""
    allocates = functools.cache(functools.partial(is_allocator, malloc_file=malloc_file))
    times = perf_tables.seconds_by_stack(samples)
    functions = perf_tables.functions_table(times, allocates)
    allocator = perf_tables.allocator_table(times, allocates)
    tables = {
        "functions": functions,
        "allocator": allocator,
        "libraries": perf_tables.libraries_table(functions, allocator),
        "stacks": perf_tables.stacks_table(times),
        "cores": perf_tables.cores_table(samples, start_ns, end_ns - start_ns),
    }
    sampled_s = sum(times.values())
    cut_off = sum(time for stack, time in times.items() if stack[0] == CUT_OFF) / sampled_s
    totals: dict[str, float | None] = {
        "sampled_cpu_s": sampled_s,
        "allocator_share": float(allocator["share"].sum()),
        "busy_cores": sampled_s / ((end_ns - start_ns) / 1e9),
        "samples": len(samples),
        "lost_samples": recording.lost,
        "cut_off_share": cut_off,
    }
    nameless = functions[functions["function"].str.startswith("[")]
    shares = dict(zip(nameless["library"], nameless["self_share"], strict=True))
    return Findings(tables, totals, [*_gaps(trial, recording), *_notes(recording, cut_off, shares)])


def _gaps(trial: Recorded, recording: Recording) -> Iterator[str]:
    """Say what is missing from the samples, by the kernel's own account of the CPU time."""
    of_service = trial.columns.get("service_cpu_s")  # Then the other columns are its client's.
    used_s = trial.columns["cpu_s"] if of_service is None else of_service
    if obstacle := counter_obstacle("page-faults"):
        used_s = trial.columns["user_s"] if of_service is None else 0
        yield f"Time in the kernel is missing, as perf samples {obstacle[0]}. {obstacle[1]}"
    period_s = recording.samples[0].period_ns / 1e9
    expected = used_s / period_s
    if recording.lost:
        yield (
            f"perf lost {counted(recording.lost, 'sample')}, so the times are too low. Leave it a "
            "core, or raise `ulimit -l`."
        )
    elif len(recording.samples) < _LEAST_COVERAGE * expected - _SAMPLES_OF_SLACK:
        yield (
            f"The samples cover only {len(recording.samples) / expected:.0%} of the CPU time, so "
            "times and busy cores are too low. A thread or process that runs for less than "
            f"{period_s * 1000:.0f} ms is never sampled."
        )


def _notes(recording: Recording, cut_off: float, nameless: dict[str, float]) -> Iterator[str]:
    if len(recording.samples) < _FEW_SAMPLES:
        yield f"With only {counted(len(recording.samples), 'sample')}, shares are rough."
    if cut_off > _NOTABLE_SHARE:
        yield (
            f"{cut_off:.0%} of the stacks could not be followed to their start, so callers' total "
            f"times are too low. They are under {CUT_OFF.function}."
        )
    if stripped := [library for library, share in nameless.items() if share > _NOTABLE_SHARE]:
        yield (
            f"Code without symbols goes by its file's name: {printable(', '.join(stripped))}. "
            "To see its functions, install its debug symbols (for glibc on Debian, libc6-dbg)."
        )


PERF = Tool(
    raw_file="perf.data",
    attach=_attach,
    read=_read,
    comparison=Comparison("functions", ["function", "library"], "self_s"),
    pictures=("functions", "allocator", "flame", "cores"),
    slowdown=2,
)
