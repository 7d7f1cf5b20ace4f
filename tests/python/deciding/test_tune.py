"""Searching for a setting. The goals here do not depend on the machine's speed."""

import json
import math
import random
import re
import shlex
import signal
import time
from pathlib import Path

import pytest
from harness_support import TINY, TINY_ARGUMENTS, faulty_malloc, headrace_in_process
from internals import job_of, on_each_trial, patch, search_a_model, suitable_patterns

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path", "unlocked")

FIXED = {"workers": 1, "sources": 1, "wait": "block", "allocator": "glibc", "repeats": 2}
FIXED_ARGUMENTS = [f"{name}={value}" for name, value in FIXED.items()]


@pytest.fixture
def quiet_machine(monkeypatch):
    """Trials are real, but what else the machine does marks none of them."""
    on_each_trial(monkeypatch, lambda _: {"disturbed": False, "steady": None})


@pytest.fixture
def patient(monkeypatch):
    """A trial that a busy machine holds up for seconds is not given up."""
    patch(monkeypatch, _LEAST_PATIENCE_S=60)


@pytest.mark.usefixtures("quiet_machine")
@pytest.mark.usefixtures("patient")
def test_the_winner_keeps_the_limits_on_fresh_trials():
    keys = FIXED | TINY | {"pattern": ["key_farm", "seq"], "batch": [1, 16, 1024], "repeats": 6}
    limits = ["threads>1", "allocations>=2000"]
    ranked = headrace.tune(**keys, require=limits, budget="5min", out="tuned")
    assert ranked.attrs["outcome"] == "pass"
    assert list(ranked["outcome"]) == ["pass", "fail", "fail"]
    assert (ranked["pattern"][0], ranked["batch"][0]) == ("key_farm", 1)

    searched, finalists = (headrace.load(f"tuned/{name}") for name in ("search", "finalists"))
    assert searched["verified"].all()
    assert set(finalists["variant"]) <= set(searched["variant"])
    assert list(finalists["variant"].value_counts()) == [6] * 3
    assert "Winner: pattern=key_farm" in Path("tuned/trade-off.svg").read_text()


@pytest.mark.usefixtures("no_pictures")
def test_only_a_winner_is_printed_and_its_keys_run():
    keys = ["pattern=key_farm", "batch=16", *TINY_ARGUMENTS, *FIXED_ARGUMENTS, "--budget", "5min"]
    ended = headrace_in_process("tune", *keys)
    assert ended.returncode == 0, ended.stderr
    trial = json.loads(headrace_in_process("run", "--json", *shlex.split(ended.stdout)).stdout)
    assert (trial["pattern"], trial["batch"], trial["keys"]) == ("key_farm", 16, 4)
    ended = headrace_in_process("tune", *keys, "--require", "threads>1")
    assert (ended.returncode, ended.stdout) == (3, "")  # Two repeats show no limit to be met.


@pytest.mark.usefixtures("quiet_machine")
@pytest.mark.usefixtures("no_pictures")
def test_if_nothing_meets_the_limits_it_says_so_and_shows_the_nearest(capsys):
    keys = FIXED | TINY | {"pattern": ["seq", "key_farm"], "batch": 16}
    assert headrace.tune(**keys, require="threads>=3", budget="5min").attrs["outcome"] == "fail"
    text = " ".join(capsys.readouterr().err.split())
    assert "pattern=key_farm" in text.partition("nearest")[2]
    assert re.search(r"threads>=3.*missed.* 2\b", text)


@pytest.mark.parametrize("pace", [{"rate": "replay", "speedup": 100}, {"rate": 100}])
@pytest.mark.usefixtures("patient")
def test_an_input_that_takes_longer_than_the_budget_is_cut_to_short_trials(pace, monkeypatch):
    """Either would take ten minutes, and a window ends only every 0.5 s."""
    Path("slow.csv").write_text("t,v\n" + "".join(f"{row},1\n" for row in range(60_000)))
    durations = []
    on_each_trial(monkeypatch, lambda point: durations.append(point["duration"]) or {})
    source = {"path": "slow.csv", "values": "v"}
    source |= {"time": "t", "time_unit": "s"} if "speedup" in pace else {}
    keys = FIXED | pace | {"pattern": "seq", "input": source, "window": {"length": 50, "slide": 50}}
    patch(monkeypatch, run_checked=stop_at_the_finalists)
    with pytest.raises(KeyboardInterrupt):
        headrace.tune(**keys, batch=1, budget="2min", out="tuned")
    assert durations[0] == 0.2 <= durations[-1] <= 1.6
    assert set(headrace.load("tuned/search")["status"]) == {"ok"}


def stop_at_the_finalists(sweep, _):
    (job,) = sweep.jobs
    assert job.point["duration"] * job.point["repeats"] < 120
    raise KeyboardInterrupt


@pytest.mark.parametrize("stuck", ["reading", "trial"])
def test_the_budget_ends_what_would_never_end(stuck, monkeypatch, capsys):
    if stuck == "reading":
        patch(monkeypatch, fingerprint_files=lambda *_: time.sleep(3600))
    handler = signal.getsignal(signal.SIGALRM)
    ranked = headrace.tune(**FIXED, pattern="seq", batch=1, warmup="1h", budget="2s")
    assert (len(ranked), ranked.attrs["outcome"]) == (0, "cannot tell")
    assert re.search(r"budget.* 2 s", capsys.readouterr().err)
    assert signal.getsignal(signal.SIGALRM) == handler


@pytest.mark.usefixtures("no_pictures")
def test_a_setting_that_hangs_is_given_up_long_before_its_own_timeout():
    allocators = ["glibc", faulty_malloc(Path("hang.so").absolute(), "kHang")]
    keys = FIXED | TINY | {"pattern": "seq", "batch": 16, "allocator": allocators}
    finalists = headrace.tune(**keys, timeout="1h", budget="10min", out="tuned")
    assert list(finalists["allocator"]) == ["glibc"]
    assert set(headrace.load("tuned/search")["status"]) == {"ok", "timeout"}


@pytest.mark.usefixtures("no_pictures")
def test_a_setting_that_falls_behind_cannot_win_and_an_estimate_is_called_one(capsys, monkeypatch):
    monkeypatch.setenv("HEADRACE_SYSFS", str(Path.cwd()))
    keys = FIXED | {"pattern": "seq", "batch": 1, "rate": "100000M", "duration": "50ms", "keys": 4}
    finalists = headrace.tune(goal="power", **keys)
    assert list(finalists["meets"]) == [False]
    text = capsys.readouterr().err
    assert "0 of 2" in text
    assert "Power is NOT measured" in text


def test_the_least_cpu_time_is_the_graphs_and_not_that_of_a_source_that_spins():
    keys = FIXED | {"pattern": "key_farm", "wait": ["spin", "block"], "batch": 16, "keys": 4}
    keys |= {"rate": "1k", "pacing": "spin", "duration": "100ms", "window.length": 4, "retries": 0}
    finalists = headrace.tune(goal="cpu", **keys, out="tuned").set_index("wait")
    assert finalists["graph_cpu_s"]["block"] < finalists["graph_cpu_s"]["spin"]
    if finalists["meets"].all():  # On a busy machine, either may miss its rate.
        assert finalists.index[0] == "block"
    assert "Graph CPU time" in Path("tuned/trade-off.svg").read_text()


@pytest.mark.parametrize(
    ("keys", "patterns"),
    [
        ("keys=2836", "key_farm key_farm.pane_farm late_merge"),
        ("keys=2836 window.slide=1", "key_farm late_merge"),
        ("keys=1", "win_farm pane_farm win_farm.pane_farm"),
        ("keys=1 window.slide=1000", "win_farm win_mapreduce win_farm.win_mapreduce"),
        ("keys=1 window.slide=3", "win_farm win_mapreduce win_farm.win_mapreduce"),
        ("skew=2", "key_farm win_farm pane_farm key_farm.pane_farm win_farm.pane_farm late_merge"),
        ("workload=skyline", "win_farm pane_farm win_farm.pane_farm late_merge"),
        ("window.gap=1ms", "key_farm"),
    ],
)
def test_patterns_are_pruned_by_keys_and_windows(keys, patterns):
    assert suitable_patterns(job_of(*keys.split()), cores=16) == ["seq", *patterns.split()]


def test_the_search_finds_the_top_of_a_model_of_64_cores_in_few_trials(monkeypatch):
    def speed_of(point, threads):
        speed = (
            min(point.get("workers", 0.5), 3 * point.get("sources", 1)) / max(threads / 64, 1) ** 2
        )
        speed /= 1 + abs(math.log2(point["batch"] / 128)) / 10
        return speed * (1.2 if point["allocator"] == "pool" else 1)

    patch(monkeypatch, usable_cores=lambda _: 64)
    settings, best = search_a_model(monkeypatch, speed_of, "keys=2836", trials=150)
    assert settings > 1e6
    # The top has 48 workers, 16 sources, batches of 128, and pools.
    assert best >= 0.9 * 48 * 1.2


@pytest.mark.parametrize(
    ("keys", "most"),
    [("workload=ysb", 64), ("keys=6", 6), ("workload=nexmark nexmark.query=q5", 64)],
)
def test_the_search_starts_late_merge_as_wide_as_it_is_of_use(keys, most, monkeypatch):
    tried = []

    def speed_of(point, threads):
        if point["pattern"] != "late_merge":
            return 1
        tried.append(point)
        return point["workers"] / max(threads / 64, 1) ** 2

    patch(monkeypatch, usable_cores=lambda _: 64)
    _, best = search_a_model(monkeypatch, speed_of, *keys.split(), trials=40)
    assert best == tried[0]["workers"] == most
    assert all(2 <= point["workers"] <= most for point in tried)


def test_the_search_finds_small_gains_on_a_machine_whose_speed_jumps(monkeypatch):
    def speed_of(point, _):
        return 1.02 ** ((point["batch"] == 128) + (point["wait"] == "futex"))

    chance = random.Random(1)
    keys = ["pattern=key_farm", "workers=1", "sources=1", "allocator=slab"]
    _, best = search_a_model(
        monkeypatch, speed_of, *keys, trials=60, machine=lambda: chance.uniform(0.5, 1.5)
    )
    assert best == 1.02**2


@pytest.mark.usefixtures("no_pictures")
@pytest.mark.usefixtures("patient")
def test_the_searchs_trials_run_beside_its_leader():
    keys = FIXED | {"pattern": "seq", "batch": [16, 128, 1024], "keys": 4, "duration": "20ms"}
    headrace.tune(**keys, retries=0, out="tuned")
    for run in ("search", "finalists"):
        assert headrace.load(f"tuned/{run}").groupby("group")["batch"].nunique().max() == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"goal": "speed"}, "Choose from throughput"),
        ({"goal": "throughput", "rate": "1M"}, "has the same throughput"),
        ({"goal": "latency", "workload": "recycle"}, "has no latency"),
        ({"goal": "cpu"}, "rate=100k"),
        ({"precision": "2%"}, "adds rounds"),
        ({"rate": ["1M", "2M"]}, "rate varies"),
        ({"budget": "soon"}, "budget=soon is not a time"),
        ({"workload": "algotrader", "pattern": "pane_farm"}, "Nothing can run"),
        ({"out": ".", **TINY}, "Give a new folder"),
    ],
)
def test_bad_input_is_refused_before_any_trial(arguments, message):
    Path("mine").touch()
    with pytest.raises(headrace.InputError, match=message):
        headrace.tune(**arguments)
    assert list(Path().iterdir()) == [Path("mine")]
