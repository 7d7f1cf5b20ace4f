"""Trials on imitated processors: their marks, and counters on each kind of core."""

import re
import shutil
import subprocess
import sys

import harness_support
import pytest
from fake_machine import Cpu, lay_out, write
from internals import probe_counter

import headrace

CPUS = harness_support.CPUS[:2]
pytestmark = [
    pytest.mark.usefixtures("in_tmp_path"),
    pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs"),
]
BOTH = ",".join(map(str, CPUS))
MARKS = ["mixed_cores", "shared_cores"]
ONCE = {"allocator": "glibc", "repeats": 1, "warmup": 0}
MACHINES = {
    "alike": (Cpu, [False, False]),
    "hybrid": (lambda n: Cpu(n, capacity=400 if n == CPUS[0] else 1024), [True, False]),
    "one core": (lambda _: Cpu(0), [False, True]),
}


def imitate(tmp_path, monkeypatch, name):
    sysfs = lay_out(tmp_path, [MACHINES[name][0](n) for n in range(CPUS[1] + 1)])
    monkeypatch.setenv("HEADRACE_SYSFS", str(sysfs))
    return sysfs


@pytest.mark.parametrize("name", MACHINES)
def test_two_threads_are_marked_if_they_mix_kinds_or_share_a_core(tmp_path, monkeypatch, name):
    imitate(tmp_path, monkeypatch, name)
    trial = headrace.run(workload="channel", tuples=100, cpus=BOTH)
    assert trial[MARKS].tolist() == MACHINES[name][1]
    program = headrace.exec(["sh", "-c", "sleep 0.2 & sleep 0.2; wait"], cpus=BOTH, **ONCE)
    assert program.loc[0, MARKS].tolist() == MACHINES[name][1]


def test_one_thread_mixes_kinds_only_if_it_is_free_to_move(tmp_path, monkeypatch):
    imitate(tmp_path, monkeypatch, "hybrid")
    trials = headrace.sweep(
        workload="recycle", workers=1, tuples=1000, cpus=BOTH, pin=["compact", "none"], repeats=1
    ).set_index("pin")
    assert trials["mixed_cores"].to_dict() == {"compact": False, "none": True}


def with_units(sysfs, types):
    for (name, cpu), unit in zip({"cpu_core": 1, "cpu_atom": 0}.items(), types, strict=True):
        write(sysfs / f"bus/event_source/devices/{name}/type", unit)
        write(sysfs / f"bus/event_source/devices/{name}/cpus", CPUS[cpu])


def test_the_counts_of_each_kind_of_core_are_added(tmp_path, monkeypatch):
    works, note = probe_counter("page-faults")
    if not works:
        pytest.skip(note)
    # The software unit stands in for both kinds, and its event 2 counts page faults.
    with_units(imitate(tmp_path, monkeypatch, "hybrid"), [1, 1])
    perf = {"events": "r2,page-faults"}
    trial = headrace.run(workload="shell_model", shell_model={"scale": 1}, perf=perf)
    program = headrace.exec(["true"], perf=perf, **ONCE).iloc[0]
    assert trial["perf_r2"] == pytest.approx(2 * trial["perf_page_faults"], abs=20)
    assert program["perf_r2"] == 2 * program["perf_page_faults"] > 0


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_hardware_and_cache_events_name_the_unit_of_each_kind(tmp_path, monkeypatch):
    with_units(imitate(tmp_path, monkeypatch, "hybrid"), [0x74, 0x78])
    command = ["strace", "-f", "-X", "raw", "-e", "trace=perf_event_open", "-o", "calls"]
    command += [sys.executable, "-m", "headrace", "run", "workload=channel", "tuples=100"]
    subprocess.run([*command, "perf.events=[instructions,LLC-loads]"], check=True)
    calls = (tmp_path / "calls").read_text()
    opened = set(re.findall(r"type=(\w+), size=\w+, config=(\w+)<<32", calls))
    assert opened >= {(kind, unit) for kind in ("0", "0x3") for unit in ("0x74", "0x78")}
