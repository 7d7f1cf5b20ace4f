"""What Atheris feeds: `python targets.py NAME [libFuzzer's arguments]`, in an empty folder.

A parser may refuse its input in its documented way. Any other exception, or a hang, is a finding.
"""

import gc
import inspect
import io
import struct
import sys
from contextlib import suppress
from pathlib import Path

import atheris

from headrace import InputError
from headrace._io.inputs.captures import write_capture
from headrace._io.inputs.signatures import read_signatures
from headrace._io.inputs.source import Source
from headrace._io.tables.reader import open_table
from headrace._io.tables.table import ColumnRequest
from headrace._run.profilers.heaptrack_file import HeapRecord
from headrace._run.profilers.perf_script import parse_script
from headrace._run.profilers.perf_stream import mended
from headrace._run.profilers.strace import parse_calls
from headrace._run.profilers.symbols import is_allocator, short_name
from headrace._run.profilers.tool import UnreadableRecordError
from headrace._run.slurm.options import read_options
from headrace._schema.keys import KEYS
from headrace._schema.overrides import parse_arguments, spell_axes
from headrace._stats.requirements import read_requirements
from headrace._windows.amounts import parse_amount

QUANTITIES = [
    "workers",
    "skew",
    "duration",
    "window.length",
    "time_step",
    "rate",
    "trace.peak",
    "cpus",
    "input.from",
]
TEXTS = ["input.key", "input.values", "kernel.flags"]


def file_of(data):
    Path("input").write_bytes(data)
    return "input"


def units(data):
    text = data.decode(errors="replace")
    for key in map(KEYS.get, QUANTITIES):
        try:
            value = key.parse(text)
        except InputError:
            continue
        assert key.parse(value) == value, key.name  # As on `resume`.
    parse_amount(text, counts=True)
    with suppress(InputError):
        read_requirements(text)
    with suppress(InputError):
        read_options({"time": text})


def overrides(data):
    text = data.decode(errors="replace").replace("\0", "")  # No argument can hold a NUL.
    for name in ("workers", *TEXTS):
        try:
            axes = parse_arguments([f"{name}={text}"])
        except InputError:
            continue
        assert parse_arguments(spell_axes(axes)) == axes  # As a report's command does.


def captures(data):
    with suppress(InputError):
        write_capture(Source.of({"workload": "protocol", "input.path": file_of(data)}), Path())


def signature_lists(data):
    with suppress(InputError):
        assert all(read_signatures(file_of(data)))


def tool_output(data):
    lines = data.decode(errors="replace").splitlines(keepends=True)
    frames = [frame for sample in parse_script(lines, None).samples for frame in sample.stack]
    list(parse_calls(io.StringIO(data.decode("ascii", errors="replace"))))
    with suppress(OSError, ValueError, struct.error):  # Its caller says that perf's record is bad.
        list(mended(io.BytesIO(data)))
    with suppress(UnreadableRecordError):
        record = HeapRecord(data)
        for kind in record.allocations(None):
            frames += [caller.frame for caller in record.callers(kind.trace)]
    for frame in frames:
        short_name(frame.function)
        is_allocator(frame)


def tables(data):
    try:
        table = open_table(file_of(data))
    except InputError:
        return
    counts = set()
    for column in table.columns[:3]:
        for role in ("key", "value", "time"):
            with suppress(InputError):
                counts.add(
                    sum(len(chunk[0]) for chunk in table.read([ColumnRequest(column, role)]))
                )
    assert len(counts) <= 1, "the number of rows depends on the column"


def instrument_our_functions():
    """Atheris' import hook misses an editable install, and all of pandas would lead it astray."""
    for function in filter(inspect.isfunction, gc.get_objects()):
        if str(function.__module__).startswith("headrace."):
            atheris.instrument_func(function)


if __name__ == "__main__":
    instrument_our_functions()
    atheris.Setup([sys.argv[0], *sys.argv[2:]], globals()[sys.argv[1]])
    atheris.Fuzz()
