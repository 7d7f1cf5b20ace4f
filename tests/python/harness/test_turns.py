"""Trials that take turns."""

import signal
from contextlib import suppress
from pathlib import Path

import internals
import pytest
from fake_sysfs import FakeSysfs
from harness_support import (
    faulty_malloc,
    headrace_in_background,
    is_alive,
    ran,
    undrawn,
    wait_until,
)

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")
# One thread and no channel, so that a busy machine gives `auto` no reason for long turns.
LIGHT = {"pattern": "seq", "keys": 4, "window.length": 20}

# It counts waits as long as another trial's turn, and has a thread that would never rest.
WATCHFUL_POLICY = """
#include <headrace/wait.hpp>
#include <thread>

using namespace headrace;
constexpr Nanos kLong = 600 * kMillisecond;
std::atomic<bool> stood_still;

struct Watchful final : WaitPolicy {
  explicit Watchful(const KeyValues& keys)
      : WaitPolicy(kUnattended), waits(keys.counter("waits")), rests(keys.counter("rests")) {
    static std::jthread watcher([](std::stop_token ended) {
      for (Nanos last = now(); !ended.stop_requested();) {
        sleep_for(kMillisecond);
        const Nanos time = now();
        if (time - last > kLong) stood_still = true;
        last = time;
      }
    });
  }
  void wait(Condition ready) override {
    const Nanos start = now();
    while (!ready()) std::this_thread::yield();
    if (now() - start > kLong) waits.add();
    if (stood_still) rests.add();
  }
  Counter &waits, &rests;
};

HEADRACE_WAIT(watchful) {
  part.counter("waits");
  part.counter("rests");
  part.makes<Watchful>();
}
"""


def sweep(**keys):
    return headrace.sweep(undrawn(), out="run", repeats=1, **keys)


def test_flat_out_trials_take_turns_by_default_and_count_only_their_own():
    trials = sweep(seed=[1, 2, 3], duration=0.2, **LIGHT)
    assert trials["verified"].all() and trials["group"].nunique() == 1
    assert (trials["turns"] > 1).all()
    assert (trials["wall_s"] > 0.17).all()
    assert (trials["cpu_s"] < 1.2 * trials["wall_s"]).all()
    assert trials["latency_p50_us"].notna().all()


def test_every_kind_of_workload_is_right_in_turns():
    workloads = ["sum", "ysb", "channel", "ring", "video", "protocol", "larson", "consume", "knary"]
    trials = sweep(workload=workloads, duration=0.2, turn="20ms")
    assert trials["verified"].all(), list(trials["error"])
    assert (trials["turns"] > 1).all()


@pytest.mark.usefixtures("shared_cache")
def test_onetbb_takes_turns():
    keys = {"workload": "ysb", "window.length": "10ms", "workers": 2, "duration": 0.2}
    trials = ran(sweep(runtime=["native", "tbb"], turn="10ms", **keys))
    assert trials["verified"].all() and (trials["turns"] > 1).all()


@pytest.mark.parametrize(
    "keys",
    [
        {"turn": "none"},
        {"rate": "10k"},
        {"timeline.interval": "20ms"},
        {"perf.events": "page-faults"},
        {"seed": 1},
    ],
    ids=str,
)
def test_trials_run_whole_where_turns_would_change_them_or_gain_nothing(keys):
    trials = sweep(**{"seed": [1, 2], "duration": 0.06, **LIGHT, **keys})
    assert trials["verified"].all() and trials["turns"].isna().all()


def test_a_length_is_checked_and_applies_only_where_turns_can_be_taken(capsys):
    with pytest.raises(headrace.InputError, match="auto, none or a time"):
        headrace.sweep(turn="soon", dry_run=True)
    with pytest.raises(headrace.InputError, match="flat out for a duration"):
        headrace.sweep(turn=["5ms", "9ms"], tuples=100, dry_run=True)
    assert "turn" not in headrace.sweep(turn="5ms", rate="1k", dry_run=True)
    assert "turn is ignored" in capsys.readouterr().err
    assert headrace.run(turn="5ms", duration=0.2, **LIGHT)["turns"] > 1


def test_a_users_wait_policy_sees_no_pause_and_its_own_thread_rests():
    Path("watchful.cpp").write_text(WATCHFUL_POLICY)
    keys = {"workload": "channel", "wait": "watchful.cpp", "capacity": 64, "duration": 1.3}
    short, _ = sweep(turn=["10ms", "0.7s"], **keys).to_dict("records")
    assert short["verified"] and short["turns"] > 1
    assert short["watchful.counter.waits"] == 0
    assert short["watchful.counter.rests"] > 0


def test_a_timeout_is_of_a_trials_own_time_and_a_failure_spoils_no_other():
    crashes = faulty_malloc("segv.so", "kSegfault")
    variants = {
        "waits": {"workload": "recycle", "duration": "50ms"},
        "slow": {"workload": "recycle", "duration": "1h"},
        "crashes": {"allocator": crashes, "keys": "200k", "workload": "sum"},
    }
    Path("study.yaml").write_text(f"variants: {variants}\nplots: [{{y: source_lag_p99_us}}]")
    keys = {"turn": "10ms", "timeout": 2}
    trials = headrace.sweep("study.yaml", out="run", repeats=1, **keys).set_index("variant")
    assert dict(trials["status"]) == {"waits": "ok", "slow": "timeout", "crashes": "failed"}
    assert trials["warmup_s"]["waits"] < 2


def test_energy_and_counters_are_those_of_a_trials_own_turns(tmp_path, monkeypatch):
    monkeypatch.setenv("HEADRACE_SYSFS", str(tmp_path / "sys"))
    sysfs = FakeSysfs(tmp_path / "sys")
    sysfs.rapl("intel-rapl:0", "package-0", 20)
    with sysfs.running():
        trials = sweep(seed=[1, 2, 3], duration=0.3, **LIGHT, **{"perf.events": "task-clock"})
    assert (trials["turns"] > 1).all() and (trials["energy_source"] == "rapl").all()
    assert list(trials["power_w"]) == pytest.approx([20] * 3, rel=0.5)
    counted = trials.dropna(subset="perf_task_clock_s")
    assert list(counted["perf_task_clock_s"]) == pytest.approx(list(counted["cpu_s"]), rel=0.3)


def test_a_power_sensor_that_lags_gets_whole_trials(tmp_path, monkeypatch):
    monkeypatch.setenv("HEADRACE_SYSFS", str(tmp_path / "sys"))
    FakeSysfs(tmp_path / "sys").ampere("hwmon0", 90, 9)
    trials = sweep(turn=["auto", "10ms"], seed=[1, 2], duration=0.1, **LIGHT).set_index("turn")
    assert trials.loc["auto", "verified"].all() and trials.loc["auto", "turns"].isna().all()
    assert set(trials.loc[0.01, "status"]) == {"unsupported"}


def test_trials_that_do_not_fit_in_memory_together_form_several_groups(monkeypatch):
    internals.give_turns_memory(monkeypatch, 2**20)
    trials = sweep(workload="recycle", seed=[1, 2], duration=0.05)
    assert trials["verified"].all() and trials["group"].is_unique


def _children_of(process):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{process}/task/{process}/children").read_text().split()
    return []


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_no_trial_outlives_its_sweep_even_while_it_waits(number):
    arguments = ["workload=recycle", "seed=1,2,3", "duration=1h", "--out", "run"]
    with headrace_in_background("sweep", *arguments) as sweep:

        def trials():
            return [one for launcher in _children_of(sweep.pid) for one in _children_of(launcher)]

        wait_until(lambda: len(trials()) == 3)
        started = trials()
        sweep.send_signal(number)
        wait_until(lambda: not any(map(is_alive, started)), patience_s=30)
