"""Rounds are added until the answer is precise enough, or the time is spent."""

import json
import math
import random
import re
from pathlib import Path

import pytest
from harness_support import REPOSITORY, TINY, headrace_in_process, trial_files
from internals import model_trials

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.fixture
def machine(monkeypatch):
    """Each trial takes a second of a clock that is ours. Its speed has `noise`, and its round's."""
    chance, state = random.Random(1), {"noise": 0.001, "now_s": 0, "fails": None}

    def results(point, repeat):
        state["now_s"] += 1
        if point["batch"] == state["fails"]:
            return {"status": "failed", "error": "broken"}
        speed = 1e6 * (1 + repeat % 2) * math.exp(chance.gauss(0, state["noise"]))
        return {"throughput_per_s": speed, "wall_s": 1 / speed}

    model_trials(monkeypatch, results, clock=lambda: state["now_s"])
    return state


def sweep(**keys):
    return headrace.sweep(**TINY | {"batch": [8, 16]} | keys, out="run")


def rounds_of(trials):
    return trials.repeat.nunique()


def test_a_run_ends_once_its_ratios_are_precise_and_stays_ended(machine):
    machine["noise"] = 0.04
    trials = sweep(precision="2%")
    assert 26 < rounds_of(trials) < 100 and 0.01 < trials.attrs["precision"] <= 0.02
    assert "precision" not in trials and set(trials.repeats) == {6}
    stored = trial_files("run")
    sweep(precision="2%"), headrace.resume("run")
    assert trial_files("run") == stored


def test_a_narrow_interval_of_few_rounds_ends_no_run(machine):
    assert rounds_of(sweep(precision="10%")) == 20


def test_points_without_rivals_are_set_against_each_other_and_a_lone_one_is_not(machine):
    assert rounds_of(sweep(batch=8, keys=[4, 5], precision="2%")) == 20
    lone = headrace.sweep(**TINY, precision="2%", budget="30s")
    assert rounds_of(lone) == 30 and lone.attrs["precision"] > 0.3


def test_a_run_with_a_gate_pursues_the_gate_s_ratios(machine, capsys):
    trials = sweep(keys=[4, 5], by="keys", baseline=5, precision="2%")
    assert rounds_of(trials) == 20
    assert re.search(r"of keys=4 .* over keys=5", capsys.readouterr().err)


@pytest.mark.usefixtures("no_pictures")
def test_a_budget_is_spent_and_not_overspent_and_resume_adds_to_it(machine):
    assert rounds_of(sweep(budget="21s")) == 10
    assert rounds_of(headrace.resume("run")) == 10
    assert headrace_in_process("resume", "run", "budget=4s").returncode == 0
    assert rounds_of(headrace.load("run")) == 12
    assert rounds_of(sweep(budget="1s", repeats=13)) == 13


def test_an_interrupted_run_spends_only_the_rest_of_its_budget(machine, monkeypatch):
    def interrupt(point, repeat):
        machine["now_s"] += 1
        if repeat == 8:
            raise KeyboardInterrupt
        return {"throughput_per_s": 1e6 + machine["now_s"]}

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        model_trials(patch, interrupt, clock=lambda: machine["now_s"])
        sweep(budget="20s")
    assert len(headrace.resume("run")) == 20


def test_a_run_that_falls_short_says_how_far_it_got(machine, capsys):
    machine["noise"] = 0.1
    Path("bare.yaml").write_text("plots: [{y: source_lag_p99_us}]")
    trials = sweep(experiment="bare.yaml", precision="1%", budget="20s")
    reached = f"±{100 * trials.attrs['precision']:.3g}%"
    assert trials.attrs["precision"] > 0.01
    for text in (capsys.readouterr().err, headrace.report("run").read_text()):
        assert "not reached" in text and reached in text and "batch=16" in text


def test_a_precision_alone_gives_up(machine):
    assert rounds_of(headrace.sweep(**TINY, precision="0.001%")) == 200


def test_a_point_that_never_worked_gets_no_added_round(machine):
    machine["fails"] = 16
    trials = sweep(repeats=2, budget="10s")
    assert len(trials[trials.batch == 16]) == 2 < len(trials[trials.batch == 8])


def test_a_program_gets_added_rounds():
    trials = headrace.exec(["true"], allocator="own", repeats=1, precision="99%", out="run")
    assert len(trials) >= 20
    assert json.loads(Path("run/manifest.json").read_text())["experiment"]["set"]["precision"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"precision": 0.02}, "with its sign"),
        ({"precision": "0%"}, "out of range"),
        ({"precision": ["1%", "2%"]}, "cannot vary"),
        ({"budget": "soon"}, "not a time"),
        ({"budget": "1s", "slurm": True}, "On Slurm"),
        ({"budget": "1s", "repeats": 1, "batch": 8, "output.path": "a.csv"}, "overwritten"),
    ],
)
def test_what_cannot_be_pursued_is_refused(keys, message):
    with pytest.raises(headrace.InputError, match=message):
        sweep(**keys)
    assert not Path("run").exists()


@pytest.mark.parametrize("noise", ["normal noise", "heavy tails", "moving states"])
def test_intervals_keep_their_coverage_however_early_runs_end(noise, monkeypatch):
    monkeypatch.syspath_prepend(REPOSITORY)
    from bench.stopping import NOISES, coverage

    assert 0.94 <= coverage(NOISES[noise], 2000) <= 0.97
