"""The checks behind `headrace doctor`."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from headrace import _core
from headrace._machine.compiler import REMEDY as COMPILER_REMEDY
from headrace._machine.compiler import find_compiler
from headrace._machine.facts import build_facts, machine_facts, sysfs_root
from headrace._machine.hyperscan import missing_hyperscan
from headrace._machine.java import find_java
from headrace._machine.libraries import optional_libraries
from headrace._machine.profilers import OBSTACLES, counter_obstacle
from headrace._messages import counted
from headrace._run.trial.jvm_build import Build
from headrace._run.trial.mallocs import find_malloc
from headrace._schema.allocators import MALLOCS
from headrace._schema.runtimes import JVM_RUNTIMES
from headrace._schema.values import cpu_set

Finding = dict[str, Any]
_SHOWN_CPUS = 16


def examine() -> list[Finding]:
    return [*_build(), *_processor(), _energy(), *map(_malloc, MALLOCS), *_tools()]


def _finding(check: str, found: str, ok: bool = True, remedy: str = "") -> Finding:
    return {"check": check, "ok": ok, "found": found, "remedy": "" if ok else remedy}


def _build() -> Iterator[Finding]:
    build = build_facts()
    yield _finding(
        "build",
        f"headrace {build['version']}, {build['compiler']}, {build['build_type']}",
        ok=build["build_type"] != "Debug",
        remedy="Install a Release build: a Debug one measures the lack of optimisation.",
    )
    yield _finding("vector code", build["vector_isa"])
    yield _finding(
        "membarrier",
        "available" if build["membarrier"] else "refused, so wait=adaptive fences every message",
        ok=bool(build["membarrier"]),
        remedy="Use Linux 4.14 or later, and allow the call in any seccomp profile.",
    )


def _processor() -> Iterator[Finding]:
    machine = machine_facts()
    yield _finding(
        "cores",
        f"{counted(machine['usable_cores'], 'usable core')} (CPUs {machine['cpus']}) of "
        f"{machine['cpu'] or machine['architecture']}",
        ok=machine["usable_cores"] > 1,
        remedy="Allow two or more: with one, every farm is oversubscribed.",
    )
    yield from _placement()
    yield _finding(
        "governor",
        machine["governor"] or "not exposed",
        ok=machine["governor"] in (None, "performance"),
        remedy="For steadier numbers: sudo cpupower frequency-set -g performance",
    )
    yield _finding("turbo", {None: "not exposed", True: "on", False: "off"}[machine["turbo"]])
    yield _finding("huge pages", machine["huge_pages"] or "not exposed")


def _placement() -> Iterator[Finding]:
    allowed = _core.allowed_cpus()
    kinds = [cpu_set(cpus) for cpus in _core.core_kinds(allowed, sysfs_root()).values()]
    several = f"fastest first, CPUs {'; '.join(kinds)}"
    yield _finding("kinds of core", several if len(kinds) > 1 else "one")
    for pin in ("compact", "spread"):
        order = _core.pinning_order(allowed, spread=pin == "spread", sysfs=sysfs_root())
        more = ", ..." if len(order) > _SHOWN_CPUS else ""
        yield _finding(f"pin={pin}", f"CPUs {', '.join(map(str, order[:_SHOWN_CPUS]))}{more}")


def _energy() -> Finding:
    energy = _core.probe_energy(sysfs_root())
    if energy["source"] != "estimated":
        return _finding("energy", f"measured by {energy['source']}")
    reason = energy["reason"]
    return _finding("energy", f"estimated from CPU time: {reason}", False, _energy_remedy(reason))


def _energy_remedy(reason: str) -> str:
    if "masks" in reason:
        return (
            "Start the container with --cap-add PERFMON, for perf's power events, or with "
            "-v /sys:/host/sys:ro -e HEADRACE_SYSFS=/host/sys."
        )
    if "cannot be read" not in reason:
        return "Use a physical machine with RAPL or hwmon sensors: virtual ones seldom have them."
    if reason.startswith("perf event"):
        return (
            "Load the powercap driver (sudo modprobe intel_rapl_msr) and run doctor again, or give "
            "headrace CAP_PERFMON; a container needs --cap-add PERFMON."
        )
    files = "powercap/intel-rapl:*/energy_uj"
    if unreadable := re.match(r"hwmon sensor (\S+?)\d+(_[a-z]+) ", reason):
        files = f"hwmon/{unreadable[1]}*{unreadable[2]}"
    files = f"{shlex.quote(sysfs_root())}/class/{files}"
    return (
        "These counters can leak secrets (CVE-2020-8694), so grant them to a group only. Run "
        "sudo groupadd -f energy && sudo usermod -aG energy $USER, and log in again. Then, after "
        f"each boot: sudo chgrp energy {files} && sudo chmod g+r {files}"
    )


def _malloc(name: str) -> Finding:
    library = find_malloc(name)
    if library.missing:
        return _finding(f"allocator={name}", library.missing, False, library.remedy)
    return _finding(f"allocator={name}", f"served by {library.server}")


def _tools() -> Iterator[Finding]:
    compiler, java = find_compiler(), find_java()
    version = compiler.version if compiler else "no C++ compiler was found"
    yield _finding("workload=FILE.cpp", version, bool(compiler), COMPILER_REMEDY)
    yield _tool("signatures.matcher=hyperscan", missing_hyperscan())
    for library in optional_libraries():
        yield _tool(library.name, library.missing(compiler))
    for profiler, find_obstacle in OBSTACLES.items():
        yield _tool(f"profile --with {profiler}", find_obstacle())
    yield _tool("perf.events, software", counter_obstacle("page-faults"))
    yield _tool("perf.events, hardware", counter_obstacle("cycles"))
    for runtime in JVM_RUNTIMES:
        is_built = Build(runtime).is_done
        ready = f"Java {java.version}, {'built' if is_built else 'to be built on first use'}"
        yield _tool(f"runtime={runtime}", java.missing(to_build=not is_built), ready)


def _tool(check: str, obstacle: tuple[str, str] | None, ready: str = "available") -> Finding:
    found, remedy = obstacle or (ready, "")
    return _finding(check, found, not remedy, remedy)
