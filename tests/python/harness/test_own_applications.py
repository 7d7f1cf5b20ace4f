"""Users' applications, compiled for real."""

import re
import shutil
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from harness_support import REPOSITORY, headrace_command, undrawn

import headrace
from headrace import InputError

ORDERS = {"workload": "orders.cpp"}


@pytest.fixture(autouse=True)
def in_one_folder(shared_cache, tmp_path_factory, monkeypatch):
    """A file is compiled anew in another folder."""
    folder = tmp_path_factory.getbasetemp() / "applications"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    monkeypatch.chdir(folder)
    shutil.copy(Path(__file__).with_name("orders.cpp"), ".")


def bars_by_pandas(trades):
    trades = trades.assign(
        start=trades["timestamp"].dt.floor("1min"), turnover=trades["price"] * trades["size"]
    )
    bars = trades.groupby(["symbol", "start"], as_index=False).agg(
        open=("price", "first"),
        high=("price", "max"),
        low=("price", "min"),
        close=("price", "last"),
        volume=("size", "sum"),
        vwap=("turnover", "sum"),
    )
    return bars.assign(vwap=bars["vwap"] / bars["volume"])


@pytest.mark.slow
def test_the_manuals_bars_of_real_trades_are_those_of_pandas(real_data):
    manual = (REPOSITORY / "docs/guides/application.md").read_text()
    Path("ohlc.cpp").write_text(re.search(r"(?s)```cpp\n(// ohlc.cpp\n.*?)```", manual)[1])
    for name, symbol, size, settings in (
        ("btc_trades.csv", "symbol", "amount", {"workers": 2, "pattern": "win_farm"}),
        ("nasdaq_trades.csv", "id", "dayVolume", {"workers": 3, "wait": "futex"}),
    ):
        path = real_data / "trades" / name
        columns = {"path": path, "key": symbol, "time": "timestamp", "values": ["price", size]}
        headrace.run(workload="ohlc.cpp", input=columns, **settings, output={"path": "b.parquet"})
        trades = pd.read_csv(path, parse_dates=["timestamp"])
        expected = bars_by_pandas(trades.rename(columns={symbol: "symbol", size: "size"}))
        bars = pd.read_parquet("b.parquet").rename(columns={symbol: "symbol"})
        pd.testing.assert_frame_equal(bars, expected, check_dtype=False, rtol=1e-12)

    columns["values"] = [columns["values"]]
    sweep = {"workers": [1, 2], "wait": ["adaptive", "futex"], "duration": "20ms", "repeats": 1}
    trials = headrace.sweep(undrawn(), workload="ohlc.cpp", input=columns, **sweep, out="run")
    assert len(trials.groupby(["workers", "wait"])) == 4
    assert set(trials["checked_against"]) == {"sequential run"}
    assert (trials["checked_tuples"] > len(trades)).all()


@pytest.mark.slow
def test_an_application_is_tuned():
    keys = {"wait": "futex", "allocator": "slab", "batch": 1024, "workers": [1, 2]}
    assert not headrace.tune(**ORDERS, **keys, budget="20s", out="run").empty
    tried = headrace.load("run/search")
    assert set(tried["pattern"]) == {"seq", "key_farm"}
    assert set(tried["checked_against"].dropna()) == {"sequential run"}


def test_the_check_finds_one_wrong_result_and_says_what_it_was_checked_against(capsys):
    verdicts = {
        "right": "sequential run",
        "rounded": "sequential run",
        "merged": "nothing, since .* total is unspecified",
        "lost": "results came out, but its sequential run has",
        "text": "not those of its sequential run",
        "real": "floating-point results differ",
        "missing": "reference has the result id=77 time=77000 shop='a{20}' total=12, which did not",
        "surplus": "the result id=77 .* came out",
    }
    keys = {"orders.case": list(verdicts), "workers": 2, "tuples": 20_000, "repeats": 1}
    trials = headrace.sweep(undrawn(), **ORDERS, **keys, out="run").set_index("orders.case")
    said = trials["error"].fillna(trials["checked_against"])
    for case, verdict in verdicts.items():
        assert re.search(verdict, said[case]), case
    assert set(trials.index[trials["status"] == "ok"]) == {"right", "rounded", "merged"}
    assert set(trials.index[trials["verified"]]) == {"right", "rounded"}
    assert "checked against nothing" in capsys.readouterr().err


def test_times_and_ids_keep_rising_over_laps():
    headrace.run(**ORDERS, tuples=350, workers=2, output={"path": "out.parquet"})
    results = pd.read_parquet("out.parquet")
    assert list(results["id"]) == list(range(350))
    assert list(results["time"].astype("int64")) == list(range(0, 350_000, 1000))


@pytest.mark.parametrize("workers", [1, 2, 7])
def test_time_windows_are_merged_late_with_no_word_on_dealing(workers):
    keys = {"orders.case": "takings", "tuples": 300, "output.path": "out.parquet"}
    trial = headrace.run(**ORDERS, **keys, pattern="late_merge", workers=workers)
    assert (trial["verified"], trial["threads"]) == (True, workers)
    expected = Counter((chr(ord("a") + n % 100 % 7) * 20, n // 30 * 30_000) for n in range(300))
    takings = pd.read_parquet("out.parquet").set_index(["shop", "start"])["total"]
    assert takings.to_dict() == expected


def test_columns_of_text_and_times_reach_the_results_of_a_replay():
    Path("in.csv").write_text(
        "when,shop,till,amount\n"
        '2024-01-31T09:00:00+01:00,"Café, ""Zoë""",007,1.5\n'
        "2024-01-31T09:00:01+01:00,=1+1,,2\n"
        '2024-01-31T09:00:02+01:00,"Café, ""Zoë""",007,3\n'
    )
    columns = {"path": "in.csv", "time": "when", "values": "amount", "texts": ["shop", "till"]}
    keys = {"rate": "replay", "speedup": 100, "output.path": "out.csv"}
    assert headrace.run(**ORDERS, **keys, input=columns)["wall_s"] >= 0.02
    assert Path("out.csv").read_text().splitlines() == [
        "id,time,shop,total",
        '0,2024-01-31T09:00:00+01:00,"Café, ""Zoë""007",1.5',
        "0,2024-01-31T09:00:01+01:00,'=1+1,2.0",
        '0,2024-01-31T09:00:02+01:00,"Café, ""Zoë""007",4.5',
    ]


def test_a_run_resumes_in_a_new_process_unless_the_file_has_changed():
    keys = {"tuples": 1000, "workers": [1, 2], "orders.case": "rounded", "repeats": 1}
    headrace.sweep(undrawn(), **ORDERS, **keys, out="run")
    assert Path("run/parts/orders.cpp").read_text() == Path("orders.cpp").read_text()
    first, second = sorted(Path("run/trials").iterdir())
    first.unlink()
    assert headrace_command("resume", "run").returncode == 0
    assert list(headrace.load("run")["verified"]) == [True, True]

    second.unlink()
    Path("orders.cpp").write_text(Path("orders.cpp").read_text() + "\n")
    with pytest.raises(InputError, match="has changed"):
        headrace.resume("run")


def test_explain_draws_a_graph_that_splits_and_merges():
    keys = {"orders.case": "bypass", "workers": 2, "tuples": 5000, "repeats": 1}
    threads = headrace.explain(**ORDERS, **keys, out="run")
    assert list(map(sorted, threads["sends_to"])) == [[1, 2], [], []]
    assert list(threads["serial"]) == [True, False, False]
    assert threads["nodes"].str.contains("merge .*sink").all()
    assert Path(threads.attrs["picture"]).stat().st_size > 0


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"orders.case": "idle"}, 'stage "total"'),
        ({"sources": 2}, r"stage .*total.* deals_by\(\)"),
        ({"pattern": "late_merge"}, "this graph has none"),
        ({"input.save_to": "saved"}, r"call saves\(\)"),
        ({"input.path": "orders.cpp", "input.values": "a"}, "2 columns .* from input.texts"),
    ],
)
def test_what_cannot_run_is_refused_with_the_reason(keys, named):
    with pytest.raises(InputError, match=named):
        headrace.run(**ORDERS, **keys)
