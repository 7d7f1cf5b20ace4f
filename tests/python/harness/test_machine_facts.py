"""Processors are identified on every architecture, and machines get labels that last."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from fake_machine import lay_out, regular
from harness_support import edit_json
from internals import label_in_run, machine_facts, processor
from report.folders import speeds, store_run

import headrace

GIB = 2**30


def arm(*parts, implementer="0x41", features="fp asimd"):
    return "".join(
        f"processor\t: {number}\nBogoMIPS\t: 50.00\nFeatures\t: {features}\n"
        f"CPU implementer\t: {implementer}\nCPU architecture: 8\nCPU variant\t: 0x3\n"
        f"CPU part\t: {part}\nCPU revision\t: 1\n\n"
        for number, part in enumerate(parts)
    )


def x86(name, model=106):
    return f"processor\t: 0\ncpu family\t: 6\nmodel\t\t: {model}\nmodel name\t: {name}\n"


@pytest.fixture
def facts_of(tmp_path, monkeypatch):
    def read(cpuinfo, machine=None):
        root = tmp_path / str(len(list(tmp_path.iterdir())))
        sysfs = lay_out(root, machine or regular(), cpuinfo=cpuinfo)
        monkeypatch.setenv("HEADRACE_SYSFS", str(sysfs))
        return machine_facts() | {"memory_bytes": int(62.7 * GIB), "cpus": "0-1"}

    return read


def machine_label(facts):
    """The label of a stored trial that has only its run's facts."""
    with tempfile.TemporaryDirectory() as folder:
        run = store_run(Path(folder), speeds(only=1.0), repeats=1)
        edit_json(run / "manifest.json", machine=facts)
        return headrace.load(run)["machine"].item()


def as_format_1(facts, **changes):
    return {n: v for n, v in facts.items() if n not in ("cpu_model", "installed_cpus")} | changes


NAMES = {
    "Neoverse-N1": arm("0xd0c", "0xd0c"),
    "Cortex-A55 + Cortex-A76": arm("0xd05", "0xd05", "0xd0b"),
    "ARM 0x61:0x023": arm("0x023", implementer="0x61"),
    "POWER9": "processor\t: 0\ncpu\t\t: POWER9, altivec supported\n\nmodel\t\t: 8335-GTW\n",
    "sifive,u74-mc": "hart\t\t: 1\nisa\t\t: rv64imafdc\nuarch\t\t: sifive,u74-mc\n",
    "RISC-V 0x5b7:0x0": "isa\t\t: rv64imafdcv\nmvendorid\t: 0x5b7\nmarchid\t\t: 0x0\n",
    "IBM Z 8561": "processor 0: version = 00,  identification = 0A1B2C,  machine = 8561\n",
    "Loongson-3A5000": "CPU Family\t\t: Loongson-64bit\nModel Name\t\t: Loongson-3A5000\n",
    "Intel(R) Xeon(R) Gold 6338 CPU @ 2.00GHz": x86("Intel(R) Xeon(R) Gold 6338 CPU @ 2.00GHz"),
    None: "",
}


@pytest.mark.parametrize("name", NAMES)
def test_the_processor_is_named_on_every_architecture(facts_of, name):
    assert facts_of(NAMES[name])["cpu"] == name


@pytest.mark.skipif(not shutil.which("lscpu"), reason="needs lscpu")
@pytest.mark.parametrize("part", ["0xd03", "0xd08", "0xd0b", "0xd0c"])
def test_arm_cores_have_the_names_that_lscpu_gives(facts_of, tmp_path, part):
    name = facts_of(arm(part, part))["cpu"]
    (tmp_path / "0/sys/devices/system/cpu/possible").write_text("0-1\n")
    said = subprocess.run(["lscpu", "--sysroot", tmp_path / "0"], capture_output=True, text=True)
    assert name in said.stdout.split()


def test_the_features_of_a_processor_are_those_of_any_of_its_cores(facts_of):
    facts_of(arm("0xd40", features="fp asimd") + arm("0xd40", features="fp sve"))
    assert processor().features == ["asimd", "fp", "sve"]


def test_a_label_is_short_and_outlasts_affinity_kernels_and_reserved_memory(facts_of):
    facts = facts_of(x86("AMD EPYC 7313 16-Core Processor"), regular(nodes=4, cores=4, threads=2))
    assert machine_label(facts) == "AMD EPYC 7313, 32 CPUs, 4 NUMA nodes, 64 GiB"
    confined = {"cpus": "3", "usable_cores": 1, "physical_cores": 1, "kernel": "other"}
    for gibibytes in (61, 62.499, 62.501, 63.999, 64.001):
        other = facts | confined | {"memory_bytes": int(gibibytes * GIB)}
        assert machine_label(other) == machine_label(facts)


def test_unlike_machines_have_unlike_labels(facts_of):
    vague = "Intel(R) Xeon(R) Processor"
    machines = [
        facts_of(arm("0xd0c")),
        facts_of(arm("0xd0c")) | {"memory_bytes": 125 * GIB},
        facts_of(arm("0xd0c"), regular(cores=4)),
        facts_of(arm("0xd0c"), regular(nodes=2)),
        facts_of(arm("0xd40")),
        facts_of(x86(vague, 106)),
        facts_of(x86(vague, 143)),
    ]
    labels = list(map(machine_label, machines))
    assert len(set(labels)) == len(machines)
    for first in machines:
        assert [label_in_run(first, now) for now in machines] == labels


def test_facts_of_format_1_give_the_label_that_the_machine_has_today(facts_of):
    now = facts_of(x86("Intel(R) Xeon(R) Processor @ 2.00GHz"))
    assert machine_label(as_format_1(now)) == machine_label(now)


@pytest.mark.parametrize("stored", [{"cpu": None}, {"cpus": "1"}, {"memory_bytes": 64.5 * GIB}])
def test_a_run_that_knew_less_of_the_same_machine_keeps_its_label(facts_of, stored):
    now = facts_of(arm("0xd0c"))
    then = as_format_1(now, **stored)
    assert label_in_run(then, now) == machine_label(then) != machine_label(now)


@pytest.mark.parametrize("stored", [{"cpu": "Other 100"}, {"cpus": "0-39"}, {"memory_bytes": GIB}])
def test_a_run_of_format_1_does_not_lend_its_label_to_another_machine(facts_of, stored):
    now = facts_of(arm("0xd0c"))
    assert label_in_run(as_format_1(now, **stored), now) == machine_label(now)
