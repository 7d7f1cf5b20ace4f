"""`headrace exec` beside hyperfine."""

import contextlib
import io
import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import headrace
from bench.comparison import FEW_ROUNDS, Comparison, UnavailableError

_TINY_PROGRAM = "true"
_SHORT_PROGRAM = "sleep 0.1"
_RUNS = 30
_SHORT_RUNS = 15
_ALLOWED_MS = 1.0


def _exec_ms(program: str = _TINY_PROGRAM, runs: int = _RUNS) -> float:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        trials = headrace.exec(
            program.split(), allocator="glibc", repeats=runs, retries=0, out=folder
        )
    if (trials["status"] != "ok").any():
        raise RuntimeError(f"A run of {program} failed: {trials['error'].dropna().iloc[0]}")
    return float(trials["wall_s"].median()) * 1e3


def _hyperfine_ms(program: str = _TINY_PROGRAM, runs: int = _RUNS) -> float:
    if shutil.which("hyperfine") is None:
        raise UnavailableError("Install hyperfine.")
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        options = ["--shell=none", f"--runs={runs}", f"--export-json={report}"]
        subprocess.run(["hyperfine", *options, program], check=True, capture_output=True)
        return float(json.loads(report.read_text())["results"][0]["median"]) * 1e3


def _elapsed_ms_per_run(measure: Callable[[str, int], float]) -> float:
    start = time.perf_counter()
    measure(_SHORT_PROGRAM, _SHORT_RUNS)
    return (time.perf_counter() - start) * 1e3 / _SHORT_RUNS


COMPARISONS = [
    Comparison(
        "exec, time of `true` / (hyperfine's + 1 ms)",
        _exec_ms,
        lambda: _hyperfine_ms() + _ALLOWED_MS,
        "ms",
        most=1,
    ),
    Comparison(
        "exec, elapsed per run of 0.1 s / hyperfine's",
        lambda: _elapsed_ms_per_run(_exec_ms),
        lambda: _elapsed_ms_per_run(_hyperfine_ms),
        "ms",
        most=1.2,
        rounds=FEW_ROUNDS,
    ),
]
