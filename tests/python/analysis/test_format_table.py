import csv
import io
import json

import pytest
from analysis.shown import shown
from analysis.synthetic import make_trials, spoil
from rich.cells import cell_len

from headrace import InputError


def row_with(text, word):
    (row,) = [line for line in text.splitlines() if line.startswith(word)]
    return row


@pytest.mark.parametrize(
    ("value", "column", "text"),
    [
        (12_345_678, "throughput_per_s", "12.3M"),
        (999_990, "throughput_per_s", "1.00M"),
        (0.25, "latency_p99_us", "250 ns"),
        (1500, "latency_p99_us", "1.50 ms"),
        (3 * 2**30, "peak_rss_bytes", "3.00 GiB"),
        (0, "power_w", "0 W"),
        (float("nan"), "power_w", "-"),
    ],
)
def test_quantities_have_three_digits_and_a_prefix(value, column, text):
    trials = make_trials(1, allocator=["glibc", "slab"]).assign(energy_source="rapl")
    assert f" {text} " not in row_with(shown(trials, per_trial=True), "slab") + " "
    trials[column] = trials[column].astype(float).mask(trials.allocator == "slab", value)
    assert f" {text} " in row_with(shown(trials, per_trial=True), "slab") + " "


def test_the_table_shows_axes_and_puts_fixed_settings_in_the_caption():
    trials = make_trials(workers=[1, 2], allocator=["glibc", "jemalloc"], rate=[100_000, "max"])
    text = shown(trials.assign(duration=0.3))
    caption, table, _ = text.split("\n\n")
    heading, _, *rows = table.splitlines()
    assert heading.split()[:4] == ["workers", "allocator", "rate", "tuples/s"]
    assert "window.length=1000" in caption and "duration=0.3s" in caption
    assert rows[0].split()[:5] == ["1", "glibc", "100k", "100k", "100k–100k"]
    assert ["oversubscribed" in row for row in rows] == [False] * 4 + [True] * 4
    assert "pacing" not in text


def test_only_estimated_power_is_marked():
    trials = make_trials(allocator=["glibc", "slab"])
    trials.loc[trials.allocator == "slab", "energy_source"] = "rapl"
    text = shown(trials)
    assert "~" in row_with(text, "glibc") and "~" not in row_with(text, "slab")
    assert "estimated from CPU time: no energy counters" in text


def test_notes_give_failures_with_their_reasons():
    trials = make_trials(allocator=["glibc", "slab", "hoard"], rate=[10_000_000])
    trials = spoil(trials, trials.allocator == "hoard", "unavailable", "Hoard is not installed")
    trials = spoil(trials, (trials.allocator == "slab") & (trials.repeat < 2))
    text = shown(trials)
    assert row_with(text, "glibc").endswith("did not keep up")
    assert row_with(text, "slab").endswith("2 of 6 failed (1)")
    assert row_with(text, "hoard").split()[1:] == [*"------", "unavailable", "(2)"]
    assert "(1) killed by SIGSEGV\n(2) Hoard is not installed" in text


def test_long_values_and_reasons_fit_100_columns_without_losing_a_number():
    trials = make_trials(workers=[1, 2], allocator=["/opt/" + "長い/" * 20 + "lib.so", "slab"])
    text = shown(spoil(trials, trials.index == 0, error="it went wrong " * 20))
    assert max(map(cell_len, text.splitlines())) <= 100
    assert text.count("MiB") == 4 and text.count("長") == 40 and "oversubscribed" in text


def test_per_trial_rows_follow_points_and_repeats():
    trials = make_trials(2, workers=[2, 1])
    trials = spoil(trials, (trials.workers == 1) & (trials.repeat == 0), "timeout", "hung")
    rows = shown(trials, per_trial=True).split("\n\n")[1].splitlines()[2:]
    assert ["".join(row.split()[:2]) for row in rows] == ["20", "21", "10", "11"]
    assert ["timed out" in row for row in rows] == [False, False, True, False]


@pytest.mark.parametrize("per_trial", [False, True])
def test_json_and_csv_keep_every_digit_and_every_null(per_trial):
    trials = make_trials(1, pattern=["seq"])
    (record,) = json.loads(shown(trials, "json", per_trial))
    (row,) = csv.DictReader(io.StringIO(shown(trials, "csv", per_trial)))
    assert list(record) == list(row)
    assert record["power_w"] == float(row["power_w"]) == trials.power_w[0]
    assert record["input.values"] == json.loads(row["input.values"]) == ["price", "size"]
    for name in ("workers", "energy_j", "kept_up"):
        assert (record[name], row[name]) == (None, "")


def test_user_text_stays_text():
    trials = make_trials(1, variant=["=1+1", "[red]a|b<i>", "bell\a\x1b[2J\nx"], skew=[-1])
    texts = {kind: shown(trials, kind) for kind in ("table", "markdown", "csv", "json")}
    assert not any("\x1b" in text or "\a" in text for text in texts.values())
    assert "[red]a|b<i>" in texts["table"]
    assert r"\[red\]a\|b\<i\>" in texts["markdown"]
    first = next(csv.DictReader(io.StringIO(texts["csv"])))
    assert (first["variant"], first["skew"]) == ("'=1+1", "-1")
    assert json.loads(texts["json"])[2]["variant"] == "bell\a\x1b[2J\nx"


def test_no_trials_and_one_trial_have_tables():
    trials = make_trials(1, rate=[5000])
    assert shown(trials.head(0)) == "No trials."
    assert json.loads(shown(trials.head(0), "json")) == []
    assert "5.00k" in shown(trials.iloc[0])


def test_an_unknown_format_gets_the_nearest_name():
    with pytest.raises(InputError, match="Did you mean 'markdown'"):
        shown(make_trials(), "markdwn")
