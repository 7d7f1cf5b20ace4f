"""The wait policies and the manager, through whole trials."""

import json
from pathlib import Path

import pytest
from harness_support import CPUS, TINY, points_of

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

WAITS = list(headrace.list("waits")["name"])


def sysfs_with_siblings(siblings):
    """A tree in which each allowed CPU's first hardware thread is `siblings(cpu)`."""
    for cpu in CPUS:
        folder = Path(f"sys/devices/system/cpu/cpu{cpu}/topology")
        folder.mkdir(parents=True)
        (folder / "thread_siblings_list").write_text(f"{siblings(cpu)}\n")
    return str(Path("sys").absolute())


@pytest.fixture
def two_cores(needs, in_tmp_path, monkeypatch):
    needs("cores")
    monkeypatch.setenv("HEADRACE_SYSFS", sysfs_with_siblings(lambda cpu: cpu))


def test_every_policy_carries_a_pipeline_and_a_window_farm():
    common = {"wait": WAITS, "repeats": 1, "workers": 3}
    pipelines = headrace.sweep(workload="pipeline", chain=False, tuples=20_000, **common)
    farms = headrace.sweep(pattern="win_farm", **common, **TINY)
    assert len(pipelines) == len(farms) == 7
    assert pipelines["verified"].all() and farms["verified"].all()
    assert (pipelines["threads"] == 5).all()
    hops = pipelines["transit_mean_us"] / pipelines["hop_latency_us"]
    assert list(pipelines["transit_p50_us"] / hops) == pytest.approx(
        list(pipelines["hop_latency_p50_us"])
    )
    assert hops.tolist() == pytest.approx([4] * 7)


def test_a_policys_keys_apply_only_to_it():
    points = points_of("workload=channel", "wait=block,backoff3", "backoff3.naps=0,9")
    assert [point.get("backoff3.naps") for point in points] == [None, 0, 9]
    assert not any(name.startswith(("managed", "backoff2")) for name in points[1])
    (capped,) = points_of("wait=managed", "managed.power_cap=90")
    assert "managed.watts_per_throughput" not in capped


def test_a_backoff_sleeps_as_often_as_its_keys_say():
    def sleeps(**keys):
        trial = headrace.run(workload="channel", rate=2, tuples=1, wait="backoff3", backoff3=keys)
        return trial["voluntary_switches"]

    assert sleeps(naps=0, sleep="200ms") < 30
    assert 30 < sleeps(naps=100, nap="1ms", sleep="200ms") < 130


def test_a_channel_has_no_workers_to_sweep():
    with pytest.raises(headrace.InputError, match="workload=channel has no use for it"):
        headrace.sweep(workload="channel", workers=[1, 2])


def test_a_ring_counts_its_hops_and_runs_only_flat_out():
    trials = headrace.sweep(
        workload="ring", workers=3, capacity=1, tuples=500, rate=["max", "1k"], repeats=1
    ).set_index("status")
    assert trials.loc["ok", "hops_per_s"] == pytest.approx(4 * trials.loc["ok", "throughput_per_s"])
    assert "rate=max" in trials.loc["unsupported", "error"]


@pytest.mark.usefixtures("two_cores")
def test_the_manager_switches_both_ways_and_its_decisions_are_stored():
    Path("burst.csv").write_text("t,rate\n0,1\n1,0\n")
    trials = headrace.sweep(
        aggregate="median",
        keys=1,
        window={"length": 10_000, "slide": 1},
        batch=1,
        capacity=16_384,  # So that the worker has a backlog even while the source lacks a core.
        wait="managed",
        rate="trace",
        trace={"path": "burst.csv", "peak": "10M"},
        duration="2s",
        repeats=1,
        out="run",
    )
    (trial,) = trials.to_dict("records")
    (path,) = Path("run/trials").glob("*.json")
    decisions = json.loads(path.read_text())["details"]["manager_decisions"]
    assert trial["verified"] and trial["manager"] == "on"
    # A worker that once lacked its core is switched on trial, and then kept.
    lasting = [each in ("nonblocking", "keep") for each in decisions["decision"]]
    assert decisions["time_s"][lasting.index(True)] < 1
    assert decisions["decision"][-1] == "blocking"
    assert trial["mode_switches"] == sum(each != "keep" for each in decisions["decision"])
    assert set(decisions["sender"]) == {"source + emitter"}


@pytest.mark.usefixtures("two_cores")
def test_the_costs_of_blocking_are_measured_once_and_cached(private_cache):
    keys = {"workload": "channel", "wait": "managed", "tuples": 10}
    measured = headrace.run(**keys)
    (path,) = (private_cache / "costs").glob("*.json")
    assert json.loads(path.read_text())["blocking_push_ns"] == measured["blocking_push_ns"] > 0
    written = path.stat().st_mtime_ns
    assert headrace.run(**keys)["blocking_push_ns"] == measured["blocking_push_ns"]
    assert path.stat().st_mtime_ns == written
    path.write_text('{"blocking_push_ns": 7, "blocking_pop_ns": 8}')
    assert headrace.run(**keys)["blocking_push_ns"] > 8


def test_the_manager_is_off_on_two_hardware_threads_of_one_core(monkeypatch, capsys):
    monkeypatch.setenv("HEADRACE_SYSFS", sysfs_with_siblings(lambda _: CPUS[0]))
    trial = headrace.run(workload="channel", wait="managed", tuples=1000)
    assert trial["verified"] and trial["mode_switches"] is None
    assert trial["manager"] == "off: 2 threads outnumber 1 physical core"
    assert "turns its manager off" in capsys.readouterr().err


@pytest.mark.usefixtures("two_cores")
@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"tuples": 1_000_000},
        {"input.path": "values.csv", "input.values": "value"},
        {"rate": "trace", "trace.peak": "10M"},
    ],
    ids=["duration", "tuples", "file", "trace"],
)
def test_the_manager_acts_with_no_key_of_its_own(keys):
    if "input.path" in keys:
        Path("values.csv").write_text("value\n" + "".join(f"{n % 997}\n" for n in range(1_000_000)))
    slow = {"aggregate": "median", "keys": 1, "window": {"length": 10_000, "slide": 1}}
    trial = headrace.run(wait="managed", **slow, **keys)
    assert trial["verified"] and trial["mode_switches"] > 0


@pytest.mark.usefixtures("two_cores")
def test_an_interval_that_is_given_holds_and_is_warned_of_if_too_long(capsys):
    trial = headrace.run(workload="channel", wait="managed", managed={"interval": 60}, tuples="1M")
    assert trial["managed.interval"] == 60 and trial["mode_switches"] == 0
    assert "shows blocking channels" in " ".join(capsys.readouterr().err.split())
