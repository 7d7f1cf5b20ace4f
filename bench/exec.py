"""`headrace exec` beside hyperfine."""

import contextlib
import io
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import headrace
from bench.comparison import Comparison, UnavailableError

_TINY_PROGRAM = "true"
_RUNS = 30
_ALLOWED_MS = 1.0


def _exec_ms() -> float:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stderr(io.StringIO()):
        trials = headrace.exec([_TINY_PROGRAM], allocator="glibc", repeats=_RUNS, out=folder)
    if (trials["status"] != "ok").any():
        raise SystemExit(f"A run of {_TINY_PROGRAM} failed: {trials['error'].dropna().iloc[0]}")
    return float(trials["wall_s"].median()) * 1e3


def _hyperfine_ms() -> float:
    if shutil.which("hyperfine") is None:
        raise UnavailableError("Install hyperfine.")
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        options = ["--shell=none", f"--runs={_RUNS}", f"--export-json={report}"]
        subprocess.run(["hyperfine", *options, _TINY_PROGRAM], check=True, capture_output=True)
        return float(json.loads(report.read_text())["results"][0]["median"]) * 1e3


COMPARISONS = [
    Comparison(
        "exec, time of `true` / (hyperfine's + 1 ms)",
        _exec_ms,
        lambda: _hyperfine_ms() + _ALLOWED_MS,
        "ms",
        most=1,
    ),
]
