"""Replaying an input's own times, and searching for the sustainable rate."""

import re
from pathlib import Path

import pandas as pd
import pytest
from harness_support import points_of
from internals import job_of

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")
FILE = ["input.path=in.csv", "input.values=v", "input.time=t", "input.time_unit=s"]
REPLAY = {
    "input": {"path": "in.csv", "values": "v", "time": "t", "time_unit": "s"},
    "rate": "replay",
}


def write_seconds(seconds):
    Path("in.csv").write_text("t,v\n" + "".join(f"{second},1\n" for second in seconds))


def test_a_search_reports_its_bounds_and_describes_the_best_sustained_step():
    trial = headrace.run(rate="sustainable", duration="50ms", keys=4, window={"length": 100})
    assert trial["verified"], trial["error"]
    low, high = trial["sustainable_low_per_s"], trial["sustainable_high_per_s"]
    assert high is None or low < high
    assert trial["tuples_in"] == pytest.approx(low * 0.05, rel=0.01, abs=2)


def test_other_rates_have_no_bounds():
    trial = headrace.run(rate="1M", tuples=1000, keys=4, window={"length": 100})
    assert trial["verified"], trial["error"]
    assert (trial["sustainable_low_per_s"], trial["sustainable_high_per_s"]) == (None, None)


def test_a_search_sends_a_file_in_laps_for_the_usual_duration():
    write_seconds(range(4))
    points = points_of(*FILE, "rate=max,sustainable")
    assert [point.get("duration") for point in points] == [None, 1]


def test_the_timeout_of_a_search_covers_all_its_steps():
    assert job_of("rate=sustainable", "duration=1h").timeout_s > 13 * 3600
    assert job_of("rate=max", "duration=1h").timeout_s < 13 * 3600


def test_only_a_replay_has_a_speedup():
    points = points_of("rate=max,1k,sustainable,replay", "speedup=0.5,1k")
    assert [point.get("speedup") for point in points] == [None, None, None, 0.5, 1000]


@pytest.mark.parametrize("length", [10, "10s"])
def test_a_replay_sends_no_row_of_a_file_before_its_time(length):
    write_seconds(range(101))
    trial = headrace.run(**REPLAY, speedup=1000, window={"length": length})
    assert trial["verified"], trial["error"]
    assert trial["tuples_in"] == 101
    assert trial["wall_s"] >= 100 / 1000


def test_generated_input_is_replayed_at_its_time_step():
    trial = headrace.run(
        rate="replay", speedup=2, time_step="1ms", duration="50ms", keys=1, window={"length": 5}
    )
    assert trial["verified"], trial["error"]
    assert trial["tuples_in"] == pytest.approx(100, abs=1)


def test_count_windows_of_a_replay_are_bounded_by_rows():
    write_seconds(range(4))
    headrace.run(**REPLAY, speedup="1M", window={"length": 2}, output={"path": "out.csv"})
    assert pd.read_csv("out.csv").values.tolist() == [[0, 2, 2], [2, 4, 2]]


def test_count_windows_get_nanoseconds_unless_laps_could_overflow_them():
    write_seconds([0, 10**9])
    assert job_of(*FILE, "rate=replay").settings["tick_ns"] == 1
    assert job_of(*FILE, "rate=replay", "tuples=100").settings["tick_ns"] == 1e18
    assert "times" not in job_of(*FILE, "input.from=0").columns

    trial = headrace.run(**REPLAY, speedup=1e12, tuples=20, window={"length": 10, "slide": 1})
    assert trial["verified"], trial["error"]


@pytest.mark.parametrize(
    ("keys", "seconds", "announced"),
    [
        ({}, 7200, "2:00:00"),
        ({"speedup": 60}, 120, "0:02:00"),
        ({"tuples": 6}, 14_400, "4:00:00"),
        ({"speedup": 240}, 30, None),
        ({"duration": 5}, 5, None),
    ],
)
def test_a_long_replay_is_announced_and_given_its_time(keys, seconds, announced, capsys):
    write_seconds([0, 1, 7200])
    headrace.sweep(**REPLAY, **keys, dry_run=True)
    said = re.search(r"will take (\S+)", capsys.readouterr().err)
    assert (said and said[1]) == announced
    arguments = (f"{name}={value}" for name, value in keys.items())
    assert job_of(*FILE, "rate=replay", *arguments).timeout_s > seconds


def test_a_trial_too_short_for_any_window_says_how_long_to_run():
    keys = {"window": {"length": "1s"}, "time_step": "1ms", "keys": 1}
    trial = headrace.run(**keys, tuples=10)
    assert (trial["status"], trial["throughput_per_s"]) == ("failed", None)
    advice = re.search(r"run at least (\d+) tuples, which is about duration=", trial["error"])
    assert headrace.run(**keys, tuples=int(advice[1]))["verified"]
