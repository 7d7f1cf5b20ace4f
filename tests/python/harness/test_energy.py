"""Every reader of energy, on a fake tree and through a whole trial."""

import json

import pytest
from fake_sysfs import MICRO, FakeSysfs
from harness_support import headrace_command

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
        probed = headrace._core.probe_energy(str(sysfs.root))
    assert (trial["status"], trial["energy_source"]) == ("ok", "estimated")
    assert note in trial["energy_note"]
    assert trial["energy_j"] > 0
    assert (trial["idle_power_w"], zone_watts(trial)) == (None, {})
    assert probed == {"source": "estimated", "reason": trial["energy_note"]}
