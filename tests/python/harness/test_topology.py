"""Where threads go on machines unlike this one, with hwloc as a second reader of their trees."""

import json
import random
import shutil
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import pytest
from fake_machine import Cpu, lay_out, read_with_hwloc, regular
from harness_support import CPUS
from internals import core_kinds, pinning_order, sysfs_of_cpus

import headrace

needs_hwloc = pytest.mark.skipif(not shutil.which("lstopo-no-graphics"), reason="needs hwloc-nox")

A55, A76, A725, X925 = 0x412FD050, 0x414FD0B0, 0x410FD871, 0x410FD851
SERVERS = {
    "four nodes in a socket": regular(nodes=4, threads=2),
    "two sockets of two nodes of two caches": regular(2, 2, 2, 2, 2),
    "four caches in a node": regular(caches=4, cores=3, threads=2),
    "four adjacent threads in a core": regular(sockets=2, cores=3, threads=4, adjacent=True),
    "nodes that share a cache": [replace(cpu, cache=cpu.node // 2) for cpu in regular(2, 4)],
    "CPUs dealt to the nodes in turn": [Cpu(n, n % 4, n % 4, n % 2) for n in range(12)],
}


def cores(*groups):
    """Each group is a number of cores, their threads, and their other fields."""
    kinds = [(threads, fields) for count, threads, fields in groups for _ in range(count)]
    return [
        Cpu(core, **fields) for core, (threads, fields) in enumerate(kinds) for _ in range(threads)
    ]


LAPTOP = cores(
    (4, 2, {"unit": "cpu_core", "mhz": 5000, "capacity": 1024}),
    (2, 2, {"unit": "cpu_core", "mhz": 5200, "capacity": 1024}),
    (8, 1, {"unit": "cpu_atom", "mhz": 3900, "capacity": 1024}),
)
LITTLE_FIRST = cores(
    (4, 1, {"capacity": 446, "midr": A55}), (4, 1, {"capacity": 1024, "midr": A76})
)
THREE_TIERS = cores(
    (4, 1, {"capacity": 261}), (3, 1, {"capacity": 861}), (1, 1, {"capacity": 1024})
)


def order(sysfs, cpus, pin="compact"):
    return pinning_order(list(cpus), spread=pin == "spread", sysfs=str(sysfs))


def groups_along(cpus, groups):
    return [next(n for n, group in enumerate(groups) if cpu in group) for cpu in cpus]


def test_one_socket_of_four_nodes_is_filled_or_alternated(tmp_path):
    sysfs = lay_out(tmp_path, regular(nodes=4), bare_nodes=[4])
    assert order(sysfs, range(8)) == [0, 1, 2, 3, 4, 5, 6, 7]
    assert order(sysfs, range(8), "spread") == [0, 2, 4, 6, 1, 3, 5, 7]


@needs_hwloc
@pytest.mark.parametrize("name", SERVERS)
def test_spread_reaches_every_socket_node_and_cache_before_it_repeats_one(tmp_path, name):
    cpus = range(len(SERVERS[name]))
    spread = order(lay_out(tmp_path, SERVERS[name]), cpus, "spread")
    seen = read_with_hwloc(tmp_path)
    assert sorted(spread) == list(cpus)
    for part in ("Package", "NUMANode", "L3Cache", "Core"):
        count = len(seen[part])
        assert len(set(groups_along(spread[:count], seen[part]))) == count, part


@needs_hwloc
@pytest.mark.parametrize("name", SERVERS)
def test_compact_never_returns_to_a_socket_node_or_cache_whatever_is_offline_or_forbidden(
    tmp_path, name
):
    dice = random.Random(name)
    machine = [replace(cpu, online=dice.random() < 0.85) for cpu in SERVERS[name]]
    sysfs, online = lay_out(tmp_path, machine), [n for n, cpu in enumerate(machine) if cpu.online]
    seen = read_with_hwloc(tmp_path)
    for size in range(1, len(online) + 1):
        allowed = sorted(dice.sample(online, size))
        count = len(set(groups_along(allowed, seen["Core"])))
        compact, spread = order(sysfs, allowed), order(sysfs, allowed, "spread")
        for each in compact, spread:
            assert sorted(each) == allowed
            assert len(set(groups_along(each[:count], seen["Core"]))) == count
        for part in ("Package", "NUMANode", "L3Cache"):
            visits = [group for group, _ in groupby(groups_along(compact[:count], seen[part]))]
            assert len(visits) == len(set(visits)), (part, allowed)


@pytest.mark.parametrize("pin", ["compact", "spread"])
def test_fast_cores_come_first_and_second_hardware_threads_last(tmp_path, pin):
    assert order(lay_out(tmp_path / "a", LITTLE_FIRST), range(8), pin) == [4, 5, 6, 7, 0, 1, 2, 3]
    laptop = order(lay_out(tmp_path / "b", LAPTOP), range(20), pin)
    assert laptop == [*range(0, 12, 2), *range(12, 20), *range(1, 12, 2)]


@needs_hwloc
@pytest.mark.parametrize("machine", [LITTLE_FIRST, THREE_TIERS])
def test_kinds_of_core_are_ranked_as_hwloc_ranks_them(tmp_path, machine):
    kinds = core_kinds(range(8), str(lay_out(tmp_path, machine)))
    assert list(map(set, kinds.values())) == read_with_hwloc(tmp_path)["kind"]


KINDS = {
    "favoured cores": ([{"mhz": 4600}, {"mhz": 4800}, {"mhz": 4600}], [[0, 1, 2]]),
    "cores ranked in small steps": ([{"mhz": 5000 + 300 * n} for n in range(4)], [[0, 1, 2, 3]]),
    "dense cores": ([{"mhz": n, "capacity": 1024} for n in (3289, 5157)], [[1], [0]]),
    "efficient cores that are nearly as fast": (
        [{"mhz": 4600, "unit": "cpu_atom"}, {"mhz": 5200, "unit": "cpu_core"}],
        [[1], [0]],
    ),
    "a hybrid without cpufreq": ([{"unit": "cpu_atom"}, {"unit": "cpu_core"}], [[1], [0]]),
    "low-power efficient cores": (
        [{"mhz": 4800}, {"mhz": 2500, "unit": "cpu_atom"}, {"mhz": 3800, "unit": "cpu_atom"}],
        [[0], [2], [1]],
    ),
    "one design at slightly different capacities": (
        [{"capacity": n, "midr": A725} for n in (718, 731)]
        + [{"capacity": n, "midr": X925} for n in (997, 1024)],
        [[2, 3], [0, 1]],
    ),
    "little cores with the higher clock": (
        [{"capacity": 500, "mhz": 2000}, {"capacity": 1024, "mhz": 1800}],
        [[1], [0]],
    ),
    "two designs of one speed": ([{"midr": A76}, {"midr": A55}, {"midr": A76 + 1}], [[0, 2], [1]]),
    "a core whose speed is not told": ([{"mhz": 3000}, {}], [[0, 1]]),
}


@pytest.mark.parametrize("name", KINDS)
def test_a_kind_is_one_design_at_about_one_speed(tmp_path, name):
    fields, expected = KINDS[name]
    sysfs = lay_out(tmp_path, [Cpu(core, **each) for core, each in enumerate(fields)])
    assert list(core_kinds(range(len(fields)), str(sysfs)).values()) == expected


def test_a_folder_with_only_energy_counters_leaves_the_topology_to_sys(tmp_path):
    assert sysfs_of_cpus(str(tmp_path)) == "/sys"
    assert sysfs_of_cpus(str(lay_out(tmp_path, regular()))) == str(tmp_path / "sys")


@pytest.mark.usefixtures("in_tmp_path")
def test_trials_and_doctor_put_the_first_thread_on_the_fast_core(tmp_path, monkeypatch):
    if len(CPUS) < 2:
        pytest.skip("needs two CPUs")
    slow, fast = CPUS[0], CPUS[-1]
    machine = [Cpu(n, capacity=1024 if n == fast else 400) for n in range(fast + 1)]
    monkeypatch.setenv("HEADRACE_SYSFS", str(lay_out(tmp_path, machine)))
    headrace.sweep(workload="channel", tuples=100, repeats=1, out="run")
    (path,) = Path("run/trials").glob("*.json")
    details = json.loads(path.read_text())["details"]
    assert [thread["cpu"] for thread in details["threads"]] == [fast, slow]
    found = headrace.doctor().set_index("check")["found"]
    assert f"CPUs {fast}; {slow}" in found["kinds of core"]
    assert found["pin=compact"].startswith(f"CPUs {fast}, {slow}")
