"""Real processes and faulty libraries for the tests of the harness."""

import functools
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

import pandas as pd
import pytest

import headrace
from headrace.__main__ import main

REPOSITORY = Path(__file__).parents[2]
HEADRACE = [sys.executable, "-m", "headrace"]
CPUS = sorted(os.sched_getaffinity(0))

# A trial that takes milliseconds.
TINY = {"keys": 4, "window.length": 20, "window.slide": 5, "tuples": 2000}
TINY_ARGUMENTS = [f"{name}={value}" for name, value in TINY.items()]
# Null at rate=max, which spares a test that is not about plots the seconds that they take.
NOT_DRAWN = "\nplots: [{y: source_lag_p99_us}]\n"


def undrawn():
    """An experiment's file that sets no key and gets no plot."""
    Path("undrawn.yaml").write_text(NOT_DRAWN)
    return "undrawn.yaml"


def _keys_of(arguments):
    return dict(argument.split("=", 1) for argument in arguments)


def points_of(*arguments):
    """The points of a dry run of KEY=V1,V2, each with the keys that apply to it."""
    keys = {name: values.split(",") for name, values in _keys_of(arguments).items()}
    rows = headrace.sweep(**keys, dry_run=True).drop(columns="status").to_dict("records")
    return [{name: value for name, value in row.items() if not pd.isna(value)} for row in rows]


def forecast_of(*arguments):
    """The status that a dry run gives a point beside one that can run, and what it says."""
    with (
        tempfile.NamedTemporaryFile("w", suffix=".yaml") as study,
        redirect_stderr(io.StringIO()) as said,
    ):
        variants = {"asked": _keys_of(arguments), "plain": {"workload": "channel"}}
        print(json.dumps({"variants": variants}), file=study, flush=True)
        status, _ = headrace.sweep(study.name, dry_run=True)["status"]
    return status, said.getvalue()


def headrace_command(*arguments, **options):
    return subprocess.run(
        [*HEADRACE, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
    )


def headrace_in_process(*arguments):
    """As `headrace_command`, without the seconds that a new process spends on its imports."""
    command = ["headrace", *map(str, arguments)]
    out, errors = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with (
        mock.patch.object(sys, "argv", command),
        redirect_stdout(out),
        redirect_stderr(errors),
        pytest.raises(SystemExit) as stopped,
    ):
        main()
    printed = (each.buffer.getvalue().decode(errors="surrogateescape") for each in (out, errors))
    return subprocess.CompletedProcess(command, stopped.value.code or 0, *printed)


@contextmanager
def headrace_in_background(*arguments):
    """Start headrace as a shell would, in a process group of its own."""
    with subprocess.Popen(
        [*HEADRACE, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def ran(trials):
    """Skip the test if a point lacked its optional library."""
    if not (lacking := trials[trials["status"] == "unavailable"]).empty:
        errors = lacking["error"]
        assert errors.str.contains("is not installed").all(), errors.iloc[0]
        pytest.skip(errors.iloc[0])
    return trials


def hide_libraries(monkeypatch):
    """Leave the compiler no system headers."""
    monkeypatch.setenv("CXX", f"{os.environ.get('CXX', 'c++')} -nostdinc")


def compile_library(path, source, *flags):
    compiler = os.environ.get("CXX", "c++")
    command = [compiler, "-shared", "-fPIC", "-O1", "-fno-builtin", *flags, "-o", path, source]
    subprocess.run(command, check=True)
    return str(path)


@functools.cache
def _compiled_malloc(*flags):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(__file__).with_name("faulty_malloc.cpp")
        return Path(compile_library(Path(folder, "faulty.so"), source, *flags)).read_bytes()


def faulty_malloc(path, fault="kNone", only_trial=None):
    """Compile faulty_malloc.cpp, whose `Fault` lists the faults, to `path`."""
    flags = [f"-DFAULT={fault}", *([f"-DONLY_TRIAL={only_trial}"] if only_trial else [])]
    Path(path).write_bytes(_compiled_malloc(*flags))
    return str(path)


def library_without_malloc(path):
    source = Path(path).with_suffix(".cpp")
    source.write_text("int unrelated() { return 0; }\n")
    return compile_library(path, source)


def wait_until(condition, patience_s=120):
    deadline = time.monotonic() + patience_s
    while not condition():
        assert time.monotonic() < deadline, "the awaited condition never came true"
        time.sleep(0.01)


def hanging_processes():
    """Wait for a trial under kHang; return its id and its grandchild's."""
    wait_until(Path("hanging").exists)
    return [int(word) for word in Path("hanging").read_text().split()]


def is_alive(process):
    return Path(f"/proc/{process}").exists()


def trial_files(folder):
    return {path.name: path.read_bytes() for path in Path(folder, "trials").glob("*.json")}


def edit_json(path, **changes):
    path = Path(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
