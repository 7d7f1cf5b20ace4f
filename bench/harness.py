"""What the harness itself costs its user, in seconds."""

import contextlib
import functools
import io
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import headrace
from bench.comparison import FEW_ROUNDS, Comparison, Measure
from bench.programs import ROOT, compile_cpp

_LARGE_RUN_REPEATS = 200


def _seconds_added_to_a_trial(turn: str) -> Measure:
    """Of a sweep with four trials, whose own start and end they share."""

    def measure() -> float:
        with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
            start = time.perf_counter()
            trials = headrace.sweep(seed=[1, 2], repeats=2, turn=turn, out=f"{folder}/run")
            return float(time.perf_counter() - start - trials["wall_s"].sum()) / len(trials)

    return measure


def _seconds_to_compile_the_example() -> float:
    start = time.perf_counter()
    compile_cpp(ROOT / "native/example/average_price.cpp", "-c", f"-I{ROOT}/native/include")
    return time.perf_counter() - start


@functools.cache
def _large_run() -> "tempfile.TemporaryDirectory[str]":
    """100 real trials, each stored 200 times."""
    folder = tempfile.TemporaryDirectory()
    headrace.sweep(
        batch=range(1, 26),
        wait=["spin", "block"],
        keys=[10, 100],
        repeats=1,
        retries=0,
        duration="50ms",
        out=folder.name,
    )
    for path in list(Path(folder.name, "trials").iterdir()):
        trial = json.loads(path.read_text())
        for repeat in range(1, _LARGE_RUN_REPEATS):
            trial["columns"]["repeat"] = repeat  # A mere copy would be left out.
            copy = path.with_name(path.name.replace("-000-", f"-{repeat:03}-"))
            copy.write_text(json.dumps(trial))
    path = Path(folder.name, "manifest.json")
    manifest = json.loads(path.read_text())
    for point in manifest["points"]:
        point["repeats"] = _LARGE_RUN_REPEATS
    path.write_text(json.dumps(manifest))
    return folder


def _seconds_on_the_large_run(call: Callable[[str], object]) -> Measure:
    def measure() -> float:
        with contextlib.redirect_stderr(io.StringIO()):
            folder = _large_run().name
            start = time.perf_counter()
            call(folder)
            return time.perf_counter() - start

    return measure


def _plot_command(folder: str) -> None:
    command = [sys.executable, "-m", "headrace", "plot", folder]
    subprocess.run(command, check=True, capture_output=True)


def _within(seconds: float, name: str, measure: Measure, rounds: int = 1) -> Comparison:
    return Comparison(f"{name} / 1 s", measure, lambda: 1, "s", most=seconds, rounds=rounds)


COMPARISONS = [
    *(
        _within(0.1, f"harness, time added to {name}", _seconds_added_to_a_trial(turn), FEW_ROUNDS)
        for name, turn in (("a trial in turns", "auto"), ("a whole trial", "none"))
    ),
    _within(10, "harness, load of 20,000 trials", _seconds_on_the_large_run(headrace.load)),
    _within(10, "harness, report of 20,000 trials", _seconds_on_the_large_run(headrace.report)),
    _within(15, "harness, plot of 20,000 trials", _seconds_on_the_large_run(_plot_command)),
    _within(10, "C++ example, compile time", _seconds_to_compile_the_example),
]
