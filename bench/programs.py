"""Building and running the baselines that are written in C++."""

import functools
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build" / "bench"


def compile_cpp(source: Path, *flags: str) -> Path:
    BUILD.mkdir(parents=True, exist_ok=True)
    program = BUILD / source.stem
    compiler = os.environ.get("CXX", "c++")
    subprocess.run([compiler, "-std=c++20", "-O3", source, *flags, "-o", program], check=True)
    return program


@functools.cache
def baseline(name: str) -> Path:
    """Unlike the engine, a baseline is built for this very CPU. It may use a workload's input."""
    engine = ROOT / "build" / "python"
    return compile_cpp(
        ROOT / "bench" / f"{name}.cpp",
        "-march=native",
        f"-I{ROOT}/native",
        f"-I{ROOT}/native/include",
        f"-I{ROOT}/native/workloads",
        f"{engine}/workloads/libheadrace_workloads.a",
        f"{engine}/trial/libheadrace_trial.a",
        f"{engine}/src/libheadrace.a",
    )


def run_baseline(name: str, *arguments: str) -> float:
    """Return the first number that bench/NAME.cpp prints."""
    return float(subprocess.check_output([baseline(name), *arguments]).split()[0])
