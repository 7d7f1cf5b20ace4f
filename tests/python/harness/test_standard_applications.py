"""wordcount, spike and fraud, against Python that is written from their definitions."""

import gzip
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness_support import points_of, undrawn

import headrace
from headrace import InputError

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def results_of(**keys):
    trial = headrace.run(**keys, output={"path": "out.parquet"})
    assert (trial["status"], trial["checked_against"]) == ("ok", "reference"), trial["error"]
    results = pd.read_parquet("out.parquet")
    assert trial["results_out"] == len(results)
    return results


def rows_of(frame):
    return list(frame.itertuples(index=False, name=None))


def counts_of(text):
    totals = Counter(text.encode().split())
    return [(word.decode(), n + 1) for word in sorted(totals) for n in range(totals[word])]


def spikes_of(readings, key, threshold):
    by_key = readings.groupby(key)["value"]
    means = by_key.transform(
        lambda values: [values.iloc[max(n - 999, 0) : n + 1].mean() for n in range(len(values))]
    )
    rows = readings.assign(row=by_key.cumcount(), mean=means)[[key, "row", "value", "mean"]]
    spikes = rows[(rows["value"] - means).abs() > threshold * means.abs()]
    return spikes.sort_values([key, "row"], ignore_index=True)


def test_wordcount_counts_the_lines_that_it_saves():
    counts = results_of(workload="wordcount", workers=3, tuples=3000, input={"save_to": "a/b"})
    lines = pd.read_parquet("a/b/line.parquet")["text"]
    assert len(lines) == 3000
    assert rows_of(counts) == counts_of("\n".join(lines))
    first, second = counts.groupby("word")["count"].max().nlargest(2)
    assert first == pytest.approx(2 * second, rel=0.15)


def test_only_ascii_white_space_parts_the_words_of_a_file():
    text = (
        "a b\ta\r\n\r\n  nul NA =1+1 a\u00a0b\vé\fe\u0301 é\rlast\x1cword\u2028too " + "x" * 70_000
    )
    Path("text.gz").write_bytes(gzip.compress(text.encode("utf-8-sig")))
    counts = results_of(workload="wordcount", workers=2, input={"path": "text.gz"})
    assert rows_of(counts) == counts_of(text)


def test_text_that_is_not_utf8_needs_its_encoding():
    Path("old.txt").write_bytes("tea\ncafé café\n".encode("windows-1252"))
    with pytest.raises(InputError, match=r"line 2 .*input\.encoding="):
        headrace.run(workload="wordcount", input={"path": "old.txt"})
    counts = results_of(workload="wordcount", input={"path": "old.txt", "encoding": "windows-1252"})
    assert rows_of(counts) == [("café", 1), ("café", 2), ("tea", 1)]


def test_spike_finds_those_of_the_readings_that_it_saves():
    keys = {"keys": 3, "workers": 2, "tuples": 7000, "spike.threshold": 0.02}
    spikes = results_of(workload="spike", **keys, input={"save_to": "saved"})
    expected = spikes_of(pd.read_parquet("saved/reading.parquet"), "key", 0.02)
    assert len(expected) > 100
    pd.testing.assert_frame_equal(spikes, expected, rtol=1e-12)


def test_a_huge_reading_of_a_file_leaves_no_trace_in_later_means():
    values = np.random.default_rng(1).normal(10, 0.2, 5000)
    values[4] = 1e200
    readings = pd.DataFrame({"device": ["left", "right"] * 2500, "value": values})
    readings.to_csv("readings.csv", index=False)
    columns = {"path": "readings.csv", "key": "device", "values": "value"}
    spikes = results_of(workload="spike", input=columns)
    expected = spikes_of(readings, "device", 0.025)
    pd.testing.assert_frame_equal(spikes, expected, rtol=1e-12, check_dtype=False)


def test_rounding_at_the_threshold_fails_no_trial():
    pd.DataFrame({"value": [0.1] * 2500 + [0.1, 0.2, -0.3] * 900}).to_csv("level.csv", index=False)
    columns = {"path": "level.csv", "values": "value"}
    spikes = results_of(workload="spike", input=columns, spike={"threshold": 0})
    assert list(spikes.columns) == ["row", "value", "mean"]


def test_fraud_scores_the_transactions_that_it_saves():
    alerts = results_of(workload="fraud", keys=40, workers=7, tuples=9000, input={"save_to": "in"})
    matrix = pd.read_parquet("in/matrix.parquet").set_index(["from", "to"])["probability"]
    assert list(matrix.groupby("from").sum()) == pytest.approx([1] * 18)
    expected = []
    for customer, states in pd.read_parquet("in/transaction.parquet").groupby("key")["state"]:
        misses = 1 - matrix.unstack().to_numpy()[states.iloc[:-1], states.iloc[1:]]
        scores = {row: sum(misses[row - 4 : row]) / 4 for row in range(4, len(states))}
        expected += [(customer, row, score) for row, score in scores.items() if score > 0.96]
    assert len(expected) > 50
    assert np.allclose(rows_of(alerts), expected, rtol=1e-12)


def test_saved_input_goes_on_into_the_next_lap_and_any_allocator_sends_it_once():
    keys = {"workload": "wordcount", "tuples": 110_000, "keys": 50, "allocator": "static"}
    trial = headrace.run(**keys, input={"save_to": "saved"})
    lines = pd.read_parquet("saved/line.parquet")["text"]
    assert trial["checked_tuples"] == len(lines) == 110_000
    assert list(lines[104_857:]) == list(lines[: 110_000 - 104_857])


def test_every_part_of_the_engine_serves_an_application_and_trials_take_turns():
    Path("study.yaml").write_text(
        Path(undrawn()).read_text()
        + """variants:
  pool: {allocator: pool, ownership: shared_ptr, wait: block, chain: false}
  slots: {allocator: slots, batch: 1, wait: futex}
  queue: {allocator: glibc, channel.queue: spsc, ownership: copy}
  paced: {rate: 200k, arrivals: poisson}
"""
    )
    keys = {"workload": "fraud", "workers": 2, "duration": "40ms", "turn": "10ms", "repeats": 1}
    trials = headrace.sweep("study.yaml", **keys, out="run").drop_duplicates("variant")
    assert list(trials["checked_against"]) == ["reference"] * 4
    assert (trials["checked_tuples"] == trials["warmup_tuples"] + trials["tuples_in"]).all()
    paced = trials["variant"] == "paced"
    assert (trials["latency_samples"][paced] > 0).all()
    assert trials["turns"][~paced].notna().any()


def test_a_check_that_runs_out_of_time_says_how_far_it_got(capsys):
    trial = headrace.run(workload="wordcount", duration="20ms", check={"budget": "1us"})
    assert 0 < trial["checked_tuples"] < trial["warmup_tuples"]
    assert "check.budget" in capsys.readouterr().err


def test_only_the_keys_that_an_application_uses_apply():
    (point,) = points_of("workload=fraud", "pattern=seq")
    assert {"keys", "skew", "pattern", "batch", "sources"} <= point.keys()
    assert not {"workers", "wait", "window.length", "time_step"} & point.keys()


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"workload": "sum", "input.save_to": "saved"}, "is for applications"),
        ({"workload": "fraud", "input.save_to": "saved", "duration": "1s"}, "only one can hold"),
        ({"workload": "fraud", "input.save_to": "table.csv/saved"}, "not a folder"),
        ({"workload": "fraud", "input.path": "table.csv"}, "generates its own"),
        ({"workload": "fraud", "pattern": "win_farm"}, "this graph has none"),
        ({"workload": "fraud", "rate": "replay"}, "this source has none"),
        ({"workload": "spike", "input.path": "table.csv"}, "columns are: a, b"),
        ({"workload": "spike", "input.path": "table.csv", "input.values": ["a", "b"]}, "1 column"),
        ({"workload": "wordcount", "input.path": "empty.txt"}, "no rows"),
    ],
)
def test_what_cannot_work_is_refused_before_a_trial(keys, named):
    Path("table.csv").write_text("a,b\n1,2\n")
    Path("empty.txt").touch()
    with pytest.raises(InputError, match=named):
        headrace.run(**keys)
    assert not Path("saved").exists()
