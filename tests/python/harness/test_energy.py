"""Every reader of energy, on a fake tree and through a whole trial."""

import json
import os
from pathlib import Path

import pytest
from fake_machine import lay_out, regular, write
from fake_sysfs import MICRO, FakeSysfs
from harness_support import headrace_command
from internals import probe_counter, probe_energy

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")
LIGHT = {"keys": 4, "window": {"length": 20}, "rate": "10k"}
# The thread that moves the counters can be held up, which a trial sees as a change in power.
ROUGHLY = 0.35


@pytest.fixture
def sysfs(tmp_path, monkeypatch):
    monkeypatch.setenv("HEADRACE_SYSFS", str(tmp_path / "sys"))
    return FakeSysfs(tmp_path / "sys")


def zone_watts(trial):
    zones = [name for name in trial.keys() if name.endswith("_energy_j")]  # noqa: SIM118
    zones.remove("dram_energy_j")
    return {name.removesuffix("_energy_j"): trial[name] / trial["wall_s"] for name in zones}


def doctors_finding():
    return headrace.doctor().set_index("check").loc["energy"]


def two_sockets(sysfs):
    sysfs.rapl("intel-rapl:0", "package-0", 20, range_j=12)
    sysfs.rapl("intel-rapl:0:0", "core", 120)
    sysfs.rapl("intel-rapl:0:1", "dram", 2)
    sysfs.rapl("intel-rapl-mmio:0", "package-0", 20)
    sysfs.rapl("intel-rapl:1", "package-1-die-0", 60)
    sysfs.rapl("intel-rapl:1:0", "dram", 6)
    sysfs.rapl("intel-rapl:2", "psys", 500)


def test_rapl_zones_are_kept_apart_across_wraps(sysfs):
    two_sockets(sysfs)
    sysfs.ampere("hwmon0", 900, 90)
    with sysfs.running():
        done = headrace_command("run", "keys=4", "window.length=20", "rate=10k", "--json")
    trial = json.loads(done.stdout)
    watts = zone_watts(trial)
    assert trial["energy_source"] == "rapl"
    expected = {"package0": 20, "dram0": 2, "package1_die0": 60, "dram1_die0": 6}
    assert watts == pytest.approx(expected, rel=ROUGHLY)
    assert trial["power_w"] == pytest.approx(watts["package0"] + watts["package1_die0"])
    assert trial["dram_energy_j"] == pytest.approx(
        trial["dram0_energy_j"] + trial["dram1_die0_energy_j"]
    )
    assert trial["idle_power_w"] > 0


def test_zones_are_results_and_not_keys(sysfs, capsys):
    two_sockets(sysfs)
    with sysfs.running():
        trials = headrace.sweep(out="run", duration=0.2, repeats=2, **LIGHT)
    summary = headrace.summarize(trials)
    assert summary["trials"].tolist() == [2]
    assert summary["dram0_energy_j"][0] == pytest.approx(trials["dram0_energy_j"].median())
    headrace.show(trials)
    assert "package0" not in capsys.readouterr().out
    (ax,) = headrace.plot(trials, y="package0_energy_j").axes
    assert ax.get_ylabel().startswith("Energy of package0")


def test_amd_sockets_stand_in_for_unreadable_rapl(sysfs):
    sysfs.rapl("intel-rapl:0", "package-0", 500)
    sysfs.spoil("powercap/intel-rapl:0/energy_uj")
    sysfs.amd("hwmon3", {"Ecore000": 200, "Ecore001": 200, "Esocket0": 30, "Esocket1": 90})
    with sysfs.running():
        trial = headrace.run(duration=0.5, **LIGHT)
        finding = doctors_finding()
    assert trial["energy_source"] == "hwmon"
    assert zone_watts(trial) == pytest.approx({"package0": 30, "package1": 90}, rel=ROUGHLY)
    assert finding["found"] == "measured by hwmon"


def test_doctor_names_the_hwmon_files_that_need_a_permission(sysfs):
    sysfs.amd("hwmon3", {"Esocket0": 30})
    sysfs.spoil("hwmon/hwmon3/energy1_input")
    finding = doctors_finding()
    assert not finding["ok"]
    assert finding["remedy"].endswith("class/hwmon/hwmon3/energy*_input")


def test_grace_counts_whole_sockets_only(sysfs):
    sysfs.grace("hwmon1", "Module Power Socket 0", 700)
    sysfs.grace("hwmon2", "Grace Power Socket 0", 100)
    sysfs.grace("hwmon3", "CPU Power Socket 0", 70)
    sysfs.grace("hwmon4", "SysIO Power Socket 0", 5)
    sysfs.grace("hwmon5", "Grace Power Socket 1", 40, folder="device/")
    trial = headrace.run(duration=0.5, **LIGHT)
    assert trial["energy_source"] == "hwmon"
    assert zone_watts(trial) == pytest.approx({"package0": 100, "package1": 40}, rel=0.1)
    assert trial["idle_power_w"] == pytest.approx(140, rel=0.2)
    assert trial["dram_energy_j"] is None


def test_ampere_adds_cores_and_io_of_each_socket(sysfs):
    sysfs.ampere("hwmon2", 50, 30)
    sysfs.ampere("hwmon10", 20, 0)
    trial = headrace.run(duration=0.5, **LIGHT)
    assert zone_watts(trial) == pytest.approx({"package0": 80, "package1": 20}, rel=0.1)


def test_power_is_integrated_between_the_ends_of_a_trial(sysfs):
    sysfs.grace("hwmon0", "Grace Power Socket 0", 0)
    sysfs.sensor("hwmon/hwmon0/power1_average", lambda s: (10, 190)[int(s * 7) % 2] * MICRO)
    with sysfs.running():
        keys = {"duration": 1, "timeline": {"interval": "50ms"}, "repeats": 1}
        trials = headrace.sweep(out="run", **keys, **LIGHT)
    samples = headrace.timeline(trials)
    assert trials["power_w"][0] == pytest.approx(100, rel=ROUGHLY)
    assert samples["power_w"].min() < 80 < 120 < samples["power_w"].max()
    joules = samples["power_w"] @ samples["time_s"].diff().fillna(samples["time_s"][0])
    assert joules == pytest.approx(trials["energy_j"][0])
    assert "estimated" not in headrace.plot(samples, y="power_w").axes[0].get_ylabel()


@pytest.mark.parametrize(
    ("spoilt", "note"),
    [
        ("stuck rapl", "did not move"),
        ("stuck counter", "did not move"),
        ("falling counter", "range is unknown"),
        ("no power", "showed no power"),
        ("unreadable socket", "hwmon1/power1_input cannot be read"),
        ("other meter", "no RAPL counters or hwmon sensors"),
    ],
)
def test_a_sensor_that_does_not_work_gives_the_labelled_estimate(sysfs, spoilt, note):
    match spoilt:
        case "stuck rapl":
            sysfs.rapl("intel-rapl:0", "package-0", 0)
        case "stuck counter":
            sysfs.amd("hwmon0", {"Esocket0": 30, "Esocket1": 0})
        case "falling counter":
            sysfs.amd("hwmon0", {"Esocket0": 0})
            sysfs.sensor("hwmon/hwmon0/energy1_input", lambda s: int((1000 - s) * MICRO))
        case "no power":
            sysfs.grace("hwmon0", "Grace Power Socket 0", 0)
        case "unreadable socket":
            sysfs.ampere("hwmon0", 50, 30)
            sysfs.ampere("hwmon1", 50, 30)
            sysfs.spoil("hwmon/hwmon1/power1_input")
        case "other meter":
            sysfs.grace("hwmon0", "Power supply 1", 400)
    with sysfs.running():
        trial = headrace.run(duration=0.1, **LIGHT)
        probed = probe_energy(str(sysfs.root))
    assert (trial["status"], trial["energy_source"]) == ("ok", "estimated")
    assert note in trial["energy_note"]
    assert trial["energy_j"] > 0
    assert (trial["idle_power_w"], zone_watts(trial)) == (None, {})
    assert probed == {"source": "estimated", "reason": trial["energy_note"]}


def dies(sysfs, vendor, watts_of_dies):
    if vendor:
        write(sysfs.root.parent / "proc/cpuinfo", f"processor\t: 0\nvendor_id\t: {vendor}")
    for die, watts in enumerate(watts_of_dies):
        sysfs.rapl(f"intel-rapl:{die:x}", f"package-0-die-{die}", watts)


@pytest.mark.parametrize(
    ("vendor", "starts", "joules"),
    [
        ("AuthenticAMD", [0] * 12, {"package0": 200}),
        ("HygonGenuine", [0, 0], {"package0": 200}),
        ("GenuineIntel", [0, 0], {"package0_die0": 200, "package0_die1": 200}),
        (None, [7000] * 12, {"package0": 200}),
        (None, [7000, 90], {"package0_die0": 200, "package0_die1": 200}),
    ],
)
def test_dies_are_added_only_if_they_have_counters_of_their_own(sysfs, vendor, starts, joules):
    dies(sysfs, vendor, [0] * len(starts))
    script = ["sleep 0.02"]
    for die, start in enumerate(starts):
        counter = f"powercap/intel-rapl:{die:x}/energy_uj"
        sysfs.write(counter, start * MICRO)
        sysfs.write(f"{counter}.next", (start + 200) * MICRO)
        script.append(f"mv sys/class/{counter}.next sys/class/{counter}")
    trial = headrace.exec(
        ["sh", "-c", "; ".join(script)], allocator="glibc", repeats=1, warmup=0
    ).iloc[0]
    assert trial["energy_j"] == sum(joules.values())
    assert {zone: trial[f"{zone}_energy_j"] for zone in joules} == joules


def power_events(sysfs, vendor, cpus, unit=1):
    """The software unit stands in: its event 0 counts nanoseconds, which the scale makes joules."""
    lay_out(sysfs.root.parent, regular(cores=max(cpus) + 1), cpuinfo=f"vendor_id\t: {vendor}")
    power = sysfs.root / "bus/event_source/devices/power"
    write(power / "type", unit)
    write(power / "cpumask", ",".join(map(str, cpus)))
    for event, watts in {"pkg": 200, "ram": 10, "cores": 150, "psys": 900}.items():
        write(power / f"events/energy-{event}", "event=0x00")
        write(power / f"events/energy-{event}.scale", f"{watts}.0e-9")


@pytest.mark.parametrize(
    ("vendor", "watts"),
    [
        ("AuthenticAMD", {"package0": 200, "dram0": 10}),
        (
            "GenuineIntel",
            {"package0_die0": 200, "package0_die1": 200, "dram0_die0": 10, "dram0_die1": 10},
        ),
    ],
)
def test_the_power_events_of_perf_stand_in_for_unreadable_powercap(sysfs, vendor, watts):
    cpus = sorted(os.sched_getaffinity(0))[:2]
    paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    may_count = probe_counter("context-switches")[0]
    if len(cpus) < 2 or not may_count or (os.geteuid() != 0 and paranoid > 0):
        pytest.skip("needs two CPUs, and the permission to count all that happens on them")
    sysfs.rapl("intel-rapl:0", "package-0", 500)
    sysfs.spoil("powercap/intel-rapl:0/energy_uj")
    power_events(sysfs, vendor, cpus)
    trial = headrace.run(duration="300ms", **LIGHT)
    assert trial["energy_source"] == "rapl"
    assert zone_watts(trial) == pytest.approx(watts, rel=ROUGHLY)


def test_power_events_that_cannot_be_opened_give_the_labelled_estimate(sysfs):
    power_events(sysfs, "GenuineIntel", [0], unit=2**30)
    finding = doctors_finding()
    assert "estimated" in finding["found"] and "power/energy-pkg" in finding["found"]
    assert "PERFMON" in finding["remedy"]


def test_doctor_names_the_mask_of_a_container(sysfs):
    (sysfs.root / "devices/virtual/powercap").mkdir(parents=True)
    (sysfs.root / "class/powercap").mkdir(parents=True)
    zone = "../../devices/virtual/powercap/intel-rapl/intel-rapl:0"
    (sysfs.root / "class/powercap/intel-rapl:0").symlink_to(zone)
    finding = doctors_finding()
    assert "masks /sys/devices/virtual/powercap" in finding["found"]
    assert "HEADRACE_SYSFS" in finding["remedy"] and "physical" not in finding["remedy"]


def test_doctor_grants_the_counters_to_a_group_and_not_to_everyone(sysfs):
    sysfs.rapl("intel-rapl:0", "package-0", 500)
    sysfs.spoil("powercap/intel-rapl:0/energy_uj")
    remedy = doctors_finding()["remedy"]
    assert "chgrp" in remedy and "a+r" not in remedy
    assert remedy.endswith(f"g+r {sysfs.root}/class/powercap/intel-rapl:*/energy_uj")
