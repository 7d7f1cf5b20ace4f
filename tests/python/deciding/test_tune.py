"""Searching for a setting. The goals here do not depend on the machine's speed."""

import json
import math
import shlex
from pathlib import Path

import pytest
from harness_support import TINY, TINY_ARGUMENTS, faulty_malloc, headrace_command, job_of

import headrace
from headrace._config.experiment import Experiment
from headrace._config.overrides import parse_arguments
from headrace._trial.calibration import CalibratedRunner
from headrace._trial.running import Outcome, columns_of
from headrace._tune import space
from headrace._tune.aim import aim_for
from headrace._tune.rules import suitable_patterns
from headrace._tune.search import Search

pytestmark = pytest.mark.usefixtures("in_tmp_path")

FIXED = {"workers": 1, "sources": 1, "wait": "block", "allocator": "glibc", "repeats": 2}
FIXED_ARGUMENTS = [f"{name}={value}" for name, value in FIXED.items()]


def test_the_winner_keeps_the_limits_on_fresh_trials_and_its_keys_run():
    keys = ["pattern=key_farm,seq", "batch=1,16,1024", *TINY_ARGUMENTS, *FIXED_ARGUMENTS]
    limits = ["--require", "threads>1", "--require", "allocations>=2000"]
    ended = headrace_command("tune", *keys, *limits, "--budget", "5min", "--out", "tuned")
    assert ended.returncode == 0, ended.stderr
    trial = json.loads(headrace_command("run", "--json", *shlex.split(ended.stdout)).stdout)
    assert (trial["pattern"], trial["batch"], trial["keys"]) == ("key_farm", 1, 4)

    searched, finalists = (headrace.load(f"tuned/{name}") for name in ("search", "finalists"))
    assert searched["verified"].all()
    assert set(finalists["variant"]) <= set(searched["variant"])
    assert list(finalists["variant"].value_counts()) == [2] * 3
    assert "Winner: pattern=key_farm" in Path("tuned/trade-off.svg").read_text()


def test_if_nothing_meets_the_limits_it_says_so_and_shows_the_nearest():
    keys = ["pattern=seq,key_farm", "batch=16", *TINY_ARGUMENTS, *FIXED_ARGUMENTS]
    ended = headrace_command("tune", *keys, "--require", "threads>=3", "--budget", "5min")
    assert (ended.returncode, ended.stdout) == (1, "")
    text = " ".join(ended.stderr.split())
    assert "pattern=key_farm" in text.partition("The nearest is:")[2]
    assert "threads>=3 is missed, at 2" in text


def test_a_setting_that_hangs_is_given_up_long_before_its_own_timeout():
    allocators = ["glibc", faulty_malloc(Path("hang.so").absolute(), "kHang")]
    keys = FIXED | TINY | {"pattern": "seq", "batch": 16, "allocator": allocators}
    finalists = headrace.tune(**keys, timeout="1h", budget="10min", out="tuned")
    assert list(finalists["allocator"]) == ["glibc"]
    assert set(headrace.load("tuned/search")["status"]) == {"ok", "timeout"}


def test_a_setting_that_falls_behind_cannot_win_and_an_estimate_is_called_one(capsys, monkeypatch):
    monkeypatch.setenv("HEADRACE_SYSFS", str(Path.cwd()))
    keys = FIXED | {"pattern": "seq", "batch": 1, "rate": "100000M", "duration": "50ms", "keys": 4}
    finalists = headrace.tune(goal="power", **keys)
    assert list(finalists["meets"]) == [False]
    text = capsys.readouterr().err
    assert "fell behind its rate" in text
    assert "Power is NOT measured" in text


@pytest.mark.parametrize(
    ("keys", "patterns"),
    [
        ("keys=2836", "key_farm key_farm.pane_farm"),
        ("keys=2836 window.slide=1", "key_farm"),
        ("keys=1", "win_farm pane_farm win_farm.pane_farm"),
        ("keys=1 window.slide=1000", "win_farm win_mapreduce win_farm.win_mapreduce"),
        ("keys=1 window.slide=3", "win_farm win_mapreduce win_farm.win_mapreduce"),
        ("skew=2", "key_farm win_farm pane_farm key_farm.pane_farm win_farm.pane_farm"),
        ("workload=skyline", "win_farm pane_farm win_farm.pane_farm"),
    ],
)
def test_patterns_are_pruned_by_keys_and_windows(keys, patterns):
    assert suitable_patterns(job_of(*keys.split()), cores=16) == ["seq", *patterns.split()]


def test_the_search_finds_the_top_of_a_model_of_64_cores_in_few_trials(monkeypatch):
    def modelled(self, job, repeat):
        point = job.point
        speed = min(point.get("workers", 0.5), 3 * point["sources"]) / max(job.threads / 64, 1) ** 2
        speed /= 1 + abs(math.log2(point["batch"] / 128)) / 10
        speed *= 1.2 if point["allocator"] == "pool" else 1
        return Outcome(columns_of(repeat, "ok", None, {"throughput_per_s": speed}))

    monkeypatch.setattr(space._core, "usable_cores", lambda _: 64)
    monkeypatch.setattr(CalibratedRunner, "run", modelled)
    settings = space.Space(Experiment(axes=parse_arguments(["keys=2836"])))
    search = Search(settings, aim_for(None, [], settings.first_job.point))
    for _ in range(120):
        search.step()
    assert math.prod(map(len, settings.dimensions.values())) > 1e6
    # The top has 48 workers, 16 sources and a sink, batches of 128, and pools.
    assert -search.standing(search.ranking()[0]).cost >= 0.9 * 48 * 1.2 / (65 / 64) ** 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"goal": "speed"}, "Choose from throughput"),
        ({"goal": "throughput", "rate": "1M"}, "has the same throughput"),
        ({"goal": "latency", "workload": "recycle"}, "has no latency"),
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
