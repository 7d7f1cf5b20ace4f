"""Whole trials of algotrader, skyline and ysb."""

import json

import numpy as np
import pandas as pd
import pytest
from harness_support import headrace_in_process

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")
SMALL = {
    "algotrader": {"keys": 3, "window": {"length": 40, "slide": 10}, "time_step": "1ms"},
    "skyline": {"window": {"length": "1ms", "slide": "250us"}},
    "ysb": {"keys": 3, "window": {"length": "20ms", "slide": "10ms"}},
}
ONE_STAGE = ["seq", "key_farm", "win_farm"]
TWO_STAGES = ["pane_farm", "win_mapreduce"]


def small(workload, **keys):
    return {"workload": workload, "tuples": 1500, **SMALL[workload], **keys}


def verified(**keys):
    trial = headrace.run(**keys)
    assert trial["verified"], trial["error"]
    return trial


def output_of(**keys):
    verified(**keys, output={"path": "out.parquet"})
    return pd.read_parquet("out.parquet")


def skyline_size(points):
    beats = (points[:, None] <= points).all(axis=2) & (points[:, None] < points).any(axis=2)
    return int((~beats.any(axis=0)).sum())


@pytest.mark.parametrize(
    ("workload", "unsupported"), [("algotrader", TWO_STAGES), ("skyline", []), ("ysb", [])]
)
def test_every_pattern_that_the_function_allows_is_verified(workload, unsupported):
    trials = headrace.sweep(**small(workload, pattern=ONE_STAGE + TWO_STAGES, workers=2, repeats=1))
    expected = dict.fromkeys(ONE_STAGE + TWO_STAGES, "ok")
    expected |= dict.fromkeys(unsupported, "unsupported")
    assert dict(trials[["pattern", "status"]].values) == expected, list(trials["error"])


@pytest.mark.parametrize(
    ("workload", "incremental"),
    [("algotrader", "unsupported"), ("skyline", "unsupported"), ("ysb", "ok")],
)
def test_only_a_function_that_folds_runs_incrementally(workload, incremental):
    evaluations = ["auto", "incremental", "whole"]
    trials = headrace.sweep(**small(workload, evaluation=evaluations, repeats=1))
    assert list(trials["status"]) == ["ok", incremental, "ok"], list(trials["error"])


@pytest.mark.parametrize(
    ("workload", "columns", "kind"),
    [
        ("algotrader", ["key", "start", "end", "prediction"], "f"),
        ("skyline", ["start", "end", "points"], "i"),
        ("ysb", ["key", "start", "end", "count"], "i"),
    ],
)
def test_the_output_names_the_workloads_result(workload, columns, kind):
    windows = output_of(**small(workload))
    assert (list(windows.columns), windows[columns[-1]].dtype.kind) == (columns, kind)


def test_a_skyline_maximizes_the_columns_that_are_named():
    points = np.random.default_rng(3).random((300, 3)).cumsum(axis=1)
    pd.DataFrame(points, columns=["price", "stars", "area"]).to_parquet("in.parquet")
    keys = {"workload": "skyline", "window.length": 100, "input.path": "in.parquet"}
    keys["input.values"] = ["price", "stars", "area"]
    found = output_of(**keys, skyline={"maximize": ["area", "stars"]})["points"]
    assert list(found) == [skyline_size(part * [1, -1, -1]) for part in np.split(points, 3)]
    with pytest.raises(headrace.InputError, match="'star', which is not in input"):
        headrace.run(**keys, skyline={"maximize": "star"})


def test_a_real_table_is_maximized_as_its_negative_is_minimized(real_data):
    table = pd.read_csv(real_data / "skyline/nba-U-8-17264.csv", header=None).iloc[:, :4]
    (table * [1, -1, 1, -1]).set_axis(list("abcd"), axis=1).to_csv("in.csv", index=False)
    keys = "input.path=in.csv input.values=[a,b,c,d] skyline.maximize=[b,d] window.length=17264"
    ran = headrace_in_process("run", "workload=skyline", *keys.split(), "output.path=out.csv")
    assert ran.returncode == 0, ran.stderr
    assert list(pd.read_csv("out.csv")["points"]) == [188]


@pytest.mark.parametrize("workload", SMALL)
def test_only_a_skyline_fills_the_skyline_columns(workload):
    trial = verified(**small(workload, pattern="pane_farm" if workload == "skyline" else "seq"))
    filled = [trial[name] is not None for name in ("skyline_points", "pane_skyline_points")]
    assert filled == [workload == "skyline"] * 2
    assert "aggregate" not in trial


@pytest.mark.parametrize("campaigns", [1, 5])
def test_ysb_counts_only_the_views_of_each_campaign(campaigns):
    windows = output_of(workload="ysb", keys=campaigns, window={"length": "1s"}, tuples=30_000)
    assert sorted(set(windows["key"])) == list(range(campaigns))
    views_of_10k_events = windows.groupby("start")["count"].sum()
    assert views_of_10k_events.between(3000, 3700).all()


def test_the_distribution_and_the_dimensions_decide_a_skylines_size():
    def size(**own):
        return verified(**small("skyline", skyline=own))["skyline_points"]

    few, usual, many = (
        size(distribution=name) for name in ("correlated", "independent", "anticorrelated")
    )
    assert few < usual < many
    assert size(dimensions=1) == 1


@pytest.mark.parametrize(
    ("keys", "time"),
    [
        ({"window.length": 50}, {}),
        ({"window.length": "50us", "time_step": "1us"}, {}),
        ({"window.length": "50s", "window.slide": "50s"}, {"time": "t", "time_unit": "s"}),
    ],
)
def test_skylines_of_a_file_match_brute_force(keys, time):
    points = np.random.default_rng(0).integers(0, 12, size=(200, 3))
    pd.DataFrame(points, columns=list("abc")).to_csv("in.csv", index_label="t")
    file = {"path": "in.csv", "values": ["a", "b", 4], **time}
    windows = output_of(workload="skyline", input=file, **keys)
    assert list(windows["points"]) == [skyline_size(part) for part in np.split(points, 4)]


@pytest.mark.parametrize(("columns", "size"), [("1,2,3,4,5,6,7,8", 1796), ("1,2,3,4,5,6", 659)])
def test_the_nba_skylines_have_their_known_sizes(real_data, columns, size):
    done = headrace_in_process(
        "run",
        "workload=skyline",
        f"input.path={real_data / 'skyline' / 'nba-U-8-17264.csv'}",
        f"input.values=[{columns}]",
        "window.length=17264",
        "--json",
    )
    assert done.returncode == 0, done.stderr
    trial = json.loads(done.stdout)
    assert (trial["verified"], trial["skyline_points"]) == (True, size)


@pytest.mark.parametrize("time", [{}, {"time": "t", "time_unit": "ms"}])
def test_algotrader_predicts_each_symbol_from_its_own_prices(time):
    prices = {"low": 10.0, "high": 500.0}
    frame = pd.DataFrame([*prices.items()] * 60, columns=["symbol", "price"])
    frame.to_csv("in.csv", index_label="t")
    file = {"path": "in.csv", "key": "symbol", "values": "price", **time}
    windows = output_of(workload="algotrader", input=file, window={"length": 20, "slide": 10})
    assert len(windows) == 10
    assert list(windows["prediction"]) == pytest.approx(list(windows["symbol"].map(prices)), 0.01)


def test_algotrader_drops_missing_prices_before_its_windows():
    pd.DataFrame({"price": [5, None, 0, 5] * 10}).to_parquet("in.parquet")
    file = {"path": "in.parquet", "values": "price"}
    trial = verified(workload="algotrader", input=file, window={"length": 10})
    assert (trial["tuples_in"], trial["results_out"]) == (40, 2)


def test_algotrader_replays_real_trades(real_data):
    path = real_data / "trades" / "nasdaq_trades.csv"
    file = {"path": path, "key": "id", "values": "price", "time": "timestamp"}
    trial = verified(workload="algotrader", input=file, rate="replay", speedup="10k")
    trades = pd.read_csv(path)["id"].value_counts()
    windows = ((trades[trades >= 1000] - 1000) // 25 + 1).sum()
    assert (trial["tuples_in"], trial["results_out"]) == (trades.sum(), windows)
