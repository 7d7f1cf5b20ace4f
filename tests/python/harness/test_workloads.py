"""What each workload starts from, which keys apply to it, and what its trials are given."""

from pathlib import Path

import numpy as np
import pytest
from harness_support import points_of
from internals import job_of, run_trial

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")
WORKLOADS = headrace.list("keys").set_index("name")["values"]["workload"].split(", ")
WINDOW_KEYS = ("window.length", "window.slide")
FILE = ["input.path=in.csv", "input.values=a"]


@pytest.fixture(autouse=True)
def small_file(in_tmp_path):
    Path("in.csv").write_text("t,id,a,b\n2024-01-01,x,1,2\n2024-01-02,y,3,4.5\n")


@pytest.mark.parametrize(
    ("workload", "expected"),
    [
        ("algotrader", {"batch": 1, "capacity": 4096, "keys": 2836, "time_step": "1us"}),
        ("algotrader", {"window.length": 1000, "window.slide": 25, "algotrader.fit_points": 1000}),
        ("skyline", {"pattern": "win_farm", "window.length": "1s", "window.slide": "10ms"}),
        ("skyline", {"time_step": "3333ns", "skyline.dimensions": 6, "keys": None, "skew": None}),
        ("ysb", {"keys": 100, "window.length": "10s", "window.slide": "10s", "time_step": "100us"}),
    ],
)
def test_a_workload_starts_from_its_own_defaults(workload, expected):
    (point,) = points_of(f"workload={workload}")
    assert {name: point.get(name) for name in expected} == expected


@pytest.mark.parametrize(
    ("argument", "owner"),
    [
        ("aggregate=min,max", "sum"),
        ("algotrader.fit_points=4,8", "algotrader"),
        ("skyline.distribution=correlated,anticorrelated", "skyline"),
    ],
)
def test_a_workloads_own_key_multiplies_only_its_points(argument, owner):
    points = points_of(f"workload={','.join(WORKLOADS)}", argument)
    assert sorted(point["workload"] for point in points) == sorted([*WORKLOADS, owner])


@pytest.mark.parametrize(
    ("workload", "length", "slide"),
    [
        ("skyline", "2s", "10ms"),
        ("skyline", 17264, 17264),
        ("skyline", "1ms", "1ms"),
        ("skyline", "1h", "1h"),
        ("algotrader", 5000, 25),
        ("algotrader", "1min", "1min"),
        ("sum", 10, 10),
        ("ysb", "1min", "1min"),
        ("ysb", "1s", "1s"),
    ],
)
def test_windows_tumble_where_the_default_slide_does_not_suit_them(workload, length, slide):
    (point,) = points_of(f"workload={workload}", f"window.length={length}")
    assert point["window.slide"] == slide


def test_a_slide_that_is_given_holds():
    (point,) = points_of("workload=ysb", "window.length=1min", "window.slide=10s")
    assert [point[name] for name in WINDOW_KEYS] == ["1min", "10s"]


def test_the_stored_experiment_gives_the_same_points_across_workloads():
    keys = {"workload": ["sum", "ysb"], "window.length": [10, "1ms"], "tuples": 5000, "keys": 2}
    trials = headrace.sweep(**keys, repeats=1, out="run")
    assert trials["verified"].all(), list(trials["error"])
    assert len(headrace.sweep("run/experiment.yaml", out="run")) == 4


def test_a_skyline_gets_its_files_columns_row_by_row_and_no_key(capsys):
    job = job_of("workload=skyline", "input.path=in.csv", "input.values=[b,3]", "input.key=id")
    assert list(job.columns) == ["values"]
    assert np.fromfile(job.columns["values"]).tolist() == [2, 1, 4.5, 3]
    assert (job.settings["skyline.dimensions"], job.settings["time_step"]) == (2, 3333)
    assert "input.key is ignored" in capsys.readouterr().err


def test_algotrader_gets_a_files_times_even_under_count_windows():
    job = job_of("workload=algotrader", *FILE, "input.time=t")
    assert np.fromfile(job.columns["times"], np.int64).tolist() == [0, 86_400 * 10**9]
    assert (job.settings["tick_ns"], job.point.get("time_step")) == (1, None)
    assert job_of("workload=algotrader", *FILE).settings["time_step"] == 1000


@pytest.mark.parametrize("argument", ["duration=1s", "window.length=1d"])
def test_algotraders_ticks_still_tell_milliseconds_apart(argument):
    job = job_of("workload=algotrader", *FILE, "input.time=t", argument)
    assert job.settings["tick_ns"] == 10**6


def test_a_slow_kernel_gets_a_longer_timeout_than_a_sum_of_the_same_windows():
    windows = ["window.length=1s", "window.slide=10ms", "time_step=3333ns"]
    of_sum = job_of(*windows, "keys=1").timeout_s
    assert job_of("workload=skyline", *windows).timeout_s > of_sum + 300


@pytest.mark.parametrize(
    ("workload", "key", "value"),
    [
        ("channel", "workers", 2),
        ("pipeline", "pattern", "seq"),
        ("recycle", "batch", 2),
        ("recycle", "rate", 5.0),
        ("recycle", "knary.work", 3),
        ("recycle", "recycle.object", 3),
    ],
)
def test_the_engine_rejects_a_setting_that_nothing_read(workload, key, value):
    """The harness never sends one, so this goes to the engine itself."""
    settings = job_of(f"workload={workload}", "tuples=100").settings | {"warms_up": False}
    assert run_trial(settings, {})["verified"]
    with pytest.raises(ValueError, match=rf"\b{key}\b"):
        run_trial(settings | {key: value}, {})
