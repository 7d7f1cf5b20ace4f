"""Which point is called the best, and when its lead counts."""

import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from deciding.given_trials import SPREAD, gate, plant, run_of, some
from report.folders import cards, page_of, section, store_run, words

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def program(allocator, walls, **columns):
    columns |= {"allocator": allocator, "program.command": [("sort",)] * len(walls)}
    return pd.DataFrame(columns | {"repeat": range(len(walls)), "status": "ok", "wall_s": walls})


def test_a_ranking_follows_its_ratios_and_two_runs_have_a_ratio_of_medians():
    random = np.random.default_rng(5)
    for count in [3, 3, 3, 4, 6, 12] * 3:
        walls = {name: random.lognormal(0, 1, count) for name in "abc"}
        summary = headrace.summarize(run_of(*(program(*each) for each in walls.items())))
        behind = summary.sort_values("rank")[1:]
        assert behind["time_ratio"].is_monotonic_increasing
        assert behind["time_ratio"].between(behind.time_ratio_low, behind.time_ratio_high).all()
        assert (behind["time_ratio_high"] > 1).all()
        (row,) = headrace.compare(program("a", walls["a"]), program("a", walls["b"])).itertuples()
        assert row.ratio == pytest.approx(np.median(walls["b"]) / np.median(walls["a"]))
        assert row.low <= row.ratio <= row.high


def test_a_report_names_as_best_the_point_with_the_best_median():
    store_run(Path("run"), [({"variant": name}, {}) for name in ("even", "lucky")], repeats=3)
    plant("run", "throughput_per_s", [2e6, 2e6, 2e6])
    plant("run", "throughput_per_s", [1e6, 1e6, 99e6], point=1)
    card = cards(page_of("run"))[0]
    assert re.match(r"Throughput\W+even\W+2\.00 M", card) and "not clearly" in card


def test_a_point_that_held_its_rate_in_most_trials_is_ranked_and_marked():
    points = [
        ({"wait": wait, "rate": 10_000}, {"latency_p99_us": latency, "kept_up": True})
        for wait, latency in {"block": 5.0, "spin": 50.0, "futex": 70.0}.items()
    ]
    store_run(Path("run"), points)
    plant("run", "kept_up", some(5, True, False))
    plant("run", "kept_up", some(4, True, False), point=2)
    page = page_of("run")
    (card,) = cards(page)
    assert all(text in card for text in ("wait=block 5.00", "5 of 6", "clearly ahead"))
    assert re.search(r"wait=futex \([^)]*4 of 6", words(section(page, "best")))


@pytest.mark.parametrize(
    ("shares", "is_decided"), [([0.5, 0.5], True), ([0.5, 0.2], False), ([0.5, 0], False)]
)
def test_disturbed_trials_decide_a_ratio_only_if_paired_and_alike(shares, is_decided):
    drift = np.array([1, 3, 2, 5, 1, 4])
    slow, fast = (
        program(name, factor * drift * spread, disturbed=share > 0, disturbed_share=share)
        for name, factor, spread, share in zip("ab", (1.2, 1), (SPREAD, 1), shares, strict=True)
    )
    low = headrace.summarize(run_of(slow, fast)).set_index("allocator")["time_ratio_low"]["a"]
    assert low > 1.1 if is_decided else math.isnan(low)
    assert gate(fast, slow)[0] == "cannot tell"
    of_one_run = (
        each.assign(trial_file=[f"run/{name}{n}" for n in range(6)])
        for name, each in (("a", fast), ("b", slow))
    )
    assert gate(*of_one_run)[0] == ("fail" if is_decided else "cannot tell")


def test_each_machine_is_ranked_apart(capsys):
    trials = run_of(
        *(
            program(allocator, time * factor * SPREAD, machine=machine)
            for allocator, time in {"a": 1, "b": 2}.items()
            for machine, factor in {"big": 1, "small": 10}.items()
        )
    )
    summary = headrace.summarize(trials)
    assert dict(summary.groupby("allocator")["rank"].apply(set)) == {"a": {1}, "b": {2}}
    headrace.show(trials)
    assert "for each machine" in capsys.readouterr().out
