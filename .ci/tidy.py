"""Runs clang-tidy on all C++ sources, or on those named, and shows only what it finds.

Most of a plain run goes into the standard headers. So the checks that look at syntax get many
sources joined into one, and those that depend on where a file ends get each source with the headers
precompiled. Whatever fails either way is checked again in the plain way, which decides.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import clang_tidy
import pybind11

# The package's launcher would start a Python for each file.
TIDY = Path(clang_tidy.__file__).parent / "data/bin/clang-tidy"
CONFIGS = (".clang-tidy", "tests/native/.clang-tidy")
FLAGS = [
    *("-std=c++20", "-Wall", "-Wextra"),
    *(f"-Inative/{folder}" for folder in ("", "include", "workloads", "tables", "peers")),
    *(f"-isystem{folder}" for folder in (pybind11.get_include(), sysconfig.get_path("include"))),
    *(f'-DHEADRACE_{name}=""' for name in ("COMMIT", "COMPILER", "BUILD_TYPE")),
    "-DHEADRACE_XXHASH",
]
PER_FILE = r"clang-analyzer-\S+|misc-unused-(?:using|alias)-decls"
STANDARD_HEADERS = """algorithm array atomic bit chrono cmath concepts cstdlib cstring deque
    filesystem fstream functional future iostream limits map memory memory_resource mutex numeric
    optional random set span sstream stdexcept string thread unordered_map variant vector"""
HEADERS_BY_PART = {"tests/native": "gtest/gtest.h", "native/bindings": "pybind11/pybind11.h"}
GROUP_SIZE = 20
TOPS = ("native", "bench", "experiments", "tests/native")


def findings_in(source: Path, checks: str = "", *flags: str) -> str:
    command = [TIDY, "--quiet", f"--checks={checks}", source, "--", *FLAGS, *flags]
    run = subprocess.run(command, capture_output=True, text=True)
    return f"{run.stdout}{run.stderr}{source} fails.\n" if run.returncode else ""


def part_of(source: Path) -> str:
    return "/".join(source.parent.parts[:2])


def groups_in(part: str, sources: list[Path]) -> list[list[Path]]:
    folders = part if part == "native/src" else f"{part};native/trial;native/workloads"
    settings = [f"-DSOURCES={';'.join(map(str, sources))}", f"-DFOLDERS={folders}"]
    command = ["cmake", *settings, f"-DMOST={GROUP_SIZE}", "-P", "native/join_sources.cmake"]
    groups = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return [list(map(Path, group.split("|"))) for group in groups.strip().split(";")]


def movable_text(source: Path) -> str:
    def include(line: re.Match[str]) -> str:
        neighbour = source.parent / line[1]
        return f'#include "{neighbour.resolve()}"' if neighbour.exists() else line[0]

    return re.sub(r'#include "(.+?)"', include, source.read_text()) + "\n"


def precompiling_flags(scratch: Path, extra_header: str) -> list[str]:
    """clang-tidy cannot write a precompiled header, but it builds and caches a module."""
    folder = scratch / (Path(extra_header).stem or "standard")
    if not folder.exists():
        folder.mkdir()
        headers = f"{STANDARD_HEADERS} {extra_header}".split()
        (folder / "all.hpp").write_text("".join(f"#include <{name}>\n" for name in headers))
        (folder / "map").write_text('module all [system] { header "all.hpp" export * }')
    return [
        *("-fmodules", "-fno-implicit-module-maps", f"-fmodule-map-file={folder}/map"),
        *(f"-fmodules-cache-path={folder}", "-include", f"{folder}/all.hpp"),
    ]


def quick_runs(sources: list[Path], scratch: Path) -> list[tuple[list[Path], partial[str]]]:
    """Each with the sources that it clears. The joined ones take longest, so they come first."""
    runs = []
    for part in sorted(set(map(part_of, sources))):
        # A joined file finds its configuration as its sources would.
        (scratch / part).mkdir(parents=True, exist_ok=True)
        for config in CONFIGS:
            if (scratch / config).parent.exists():
                shutil.copy(config, scratch / config)
        enabled = subprocess.check_output([TIDY, "--list-checks", f"{part}/a.cpp", "--"], text=True)
        per_file = re.findall(PER_FILE, enabled)
        only_per_file = ",".join(["-*", "clang-diagnostic-*", *per_file])
        the_others = ",".join(f"-{check}" for check in per_file)
        flags = precompiling_flags(scratch, HEADERS_BY_PART.get(part, ""))
        for group in groups_in(part, [source for source in sources if part_of(source) == part]):
            if len(group) == 1:
                runs.append((group, partial(findings_in, group[0])))
                continue
            # Pasted, not included: some checks look only at the main file.
            joined = scratch / part / f"joined_{len(runs)}.cpp"
            joined.write_text("".join(map(movable_text, group)))
            runs.append((group, partial(findings_in, joined, the_others)))
            runs += [([one], partial(findings_in, one, only_per_file, *flags)) for one in group]
    return sorted(runs, key=lambda run: -len(run[0]))


def main() -> int:
    sources = [Path(os.path.relpath(name)) for name in sys.argv[1:]] or sorted(
        source for top in TOPS for source in Path(top).rglob("*.cpp")
    )
    jobs = int(os.environ.get("JOBS") or len(os.sched_getaffinity(0)))
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(jobs) as pool:
        started = [(group, pool.submit(run)) for group, run in quick_runs(sources, Path(scratch))]
        failed = [(group, run.result()) for group, run in started if run.result()]
        suspects = sorted({source for group, _ in failed for source in group})
        findings = "".join(pool.map(findings_in, suspects))
    if failed and not findings:
        print(f"{len(suspects)} sources passed only the slow way. The quick way said:")
        for _, output in failed:
            print(next((line for line in output.splitlines() if "error" in line), output))
    print(findings, end="")
    return bool(findings)


if __name__ == "__main__":
    sys.exit(main())
