"""A user's file as the input of trials, and the windows that come out."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness_support import headrace_in_process
from internals import patch

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")
WINDOW = {"length": 2, "slide": 2}


def sweep_with_one_trial_missing():
    Path("in.csv").write_text("v\n" + "1\n" * 50)
    headrace.sweep(input={"path": "in.csv", "values": "v"}, window=WINDOW, repeats=2, out="run")
    Path("run/trials/00000-001-0.json").unlink()


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_windows_of_a_file_match_pandas(suffix):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"id": random.choice(list("cab"), 600), "price": random.normal(size=600)})
    frame.loc[::7, "price"] = np.nan
    getattr(frame, f"to_{suffix}")(f"in.{suffix}", index=False)
    trial = headrace.run(
        input={"path": f"in.{suffix}", "key": "id", "values": "price"},
        output={"path": f"out.{suffix}"},
        window={"length": 10, "slide": 4},
        aggregate="mean",
        workers=2,
    )

    expected = [
        (key, start, start + 10, rows["price"].iloc[start : start + 10].mean())
        for key, rows in frame.groupby("id")
        for start in range(0, len(rows) - 9, 4)
    ]
    windows = getattr(pd, f"read_{suffix}")(f"out.{suffix}")
    assert (trial["tuples_in"], trial["results_out"]) == (600, len(expected))
    assert list(windows.columns) == ["id", "start", "end", "mean"]
    assert windows[["id", "start", "end"]].values.tolist() == [list(row[:3]) for row in expected]
    assert list(windows["mean"]) == pytest.approx([row[3] for row in expected])


def test_read_options_reach_the_reader_and_missing_keys_form_a_group():
    Path("in.txt").write_text("x|1,5\n|2\nx|4\n|8\n")
    options = {"delimiter": "|", "decimal": ",", "header": "none"}
    headrace.run(
        input={"path": "in.txt", "key": 1, "values": 2, **options},
        output={"path": "out.csv"},
        window=WINDOW,
    )
    assert pd.read_csv("out.csv").fillna("").values.tolist() == [["x", 0, 2, 5.5], ["", 0, 2, 10]]


def test_keys_keep_their_ids_from_chunk_to_chunk(monkeypatch):
    patch(monkeypatch, BLOCK_BYTES=31)
    chunks = ["b,x,1\na,x,2\n,x,4\n", "c,x,8\n,x,16\nb,x,32\n", "a,y,64\na,x,128\n"]
    Path("in.csv").write_text("id,side,v\n" + ("\n" * 70).join(chunks))
    source = {"path": "in.csv", "key": ["id", "side"], "values": "v"}
    headrace.run(input=source, output={"path": "out.csv"}, window=WINDOW)
    sums = pd.read_csv("out.csv").fillna("").set_index(["id", "side"])["sum"]
    assert sums.to_dict() == {("b", "x"): 33, ("a", "x"): 130, ("", "x"): 20}


def test_s2_punctuation_in_a_value_survives_and_names_no_folder():
    names = ["p:1,q:2", "a b/50%@#=", "${oc.env:HOME}"]
    pd.DataFrame({name: [1.0] * 4 for name in names}).to_csv("my data (1).csv", index=False)
    values = ",".join(f"'{name}'" for name in names)
    keys = ["input.path=my data (1).csv", f"input.values={values}", "window.length=2", "repeats=1"]
    assert headrace_in_process("sweep", *keys, "--out", "run").returncode == 0
    assert list(headrace.load("run")["input.values"]) == names
    assert {path.name for path in Path("run").rglob("*") if path.is_dir()} == {"trials", "plots"}
    assert list(headrace.sweep("run/experiment.yaml", dry_run=True)["input.values"]) == names


def test_a_file_is_parsed_once_and_again_if_the_cache_is_damaged(private_cache):
    sweep_with_one_trial_missing()
    (values,) = private_cache.rglob("values")
    written = values.stat().st_mtime_ns
    keys = {"input": {"path": "in.csv", "values": "v"}, "window": WINDOW}
    headrace.run(**keys)
    assert values.stat().st_mtime_ns == written
    values.write_bytes(values.read_bytes()[:80])
    assert headrace.run(**keys)["tuples_in"] == 50


def test_a_changed_file_is_read_anew_but_cannot_complete_an_old_run():
    sweep_with_one_trial_missing()
    Path("in.csv").write_text("v\n" + "1\n" * 60)
    with pytest.raises(headrace.InputError, match=r"in\.csv has changed"):
        headrace.resume("run")
    assert headrace.run(input={"path": "in.csv", "values": "v"}, window=WINDOW)["tuples_in"] == 60


def test_resume_from_another_folder_finds_the_input_in_the_cache(monkeypatch, private_cache):
    sweep_with_one_trial_missing()
    monkeypatch.chdir("run")
    assert list(headrace.resume(".")["tuples_in"]) == [50, 50]
    shutil.rmtree(private_cache)
    with pytest.raises(headrace.InputError, match="Resume from the folder where"):
        headrace.resume(".")


def test_real_trades_sweep_verifies_and_plots(real_data):
    trades = real_data / "trades" / "nasdaq_trades.csv"
    keys = "input.key=id input.values=price window.length=100 window.slide=25 aggregate=mean"
    axes = "workers=1,2 allocator=glibc,jemalloc,slab rate=100k,max duration=0.05s repeats=1"
    done = headrace_in_process(
        "sweep", f"input.path={trades}", *keys.split(), *axes.split(), "--out", "run"
    )
    trials = headrace.load("run")
    assert done.returncode == 0
    assert len(trials) == 12
    assert trials["verified"][trials["status"] != "unavailable"].all()
    plots = " ".join(path.name for path in Path("run/plots").iterdir())
    assert all(word in plots for word in ("throughput", "power", "memory"))


def test_real_trades_give_the_known_windows(real_data):
    trades = real_data / "trades" / "nasdaq_trades.csv"
    headrace.run(
        input={"path": trades, "key": "id", "values": "price"},
        output={"path": "out.parquet"},
        window={"length": 100, "slide": 25},
        aggregate="mean",
    )
    apple = pd.read_parquet("out.parquet").query("id == 'AAPL'")["mean"]
    assert (len(apple), apple.sum()) == (76, pytest.approx(14412.162509, abs=1e-6))
