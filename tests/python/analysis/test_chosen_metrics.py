"""`show` with the results that the user names."""

import io
import re
import subprocess

import pandas as pd
import pytest
from analysis.synthetic import make_trials, spoil

import headrace

TRIALS = make_trials(workers=[1, 2], allocator=["glibc", "slab"])
MANY = "throughput_per_s,latency_p50_us,latency_p99_us,power_w,peak_rss_bytes,cpu_s"


@pytest.fixture
def shown(capsys):
    def text_of(frame, metric, format="table", **options):
        headrace.show(frame, metric=metric, format=format, **options)
        return capsys.readouterr().out

    return text_of


def test_csv_has_the_keys_the_named_results_and_what_qualifies_them(shown):
    rows = pd.read_csv(io.StringIO(shown(TRIALS, "power_w, cpu_s", "csv")))
    results = [name + end for name in ("power_w", "cpu_s") for end in ("", "_low", "_high")]
    pd.testing.assert_frame_equal(rows[results], headrace.summarize(TRIALS)[results])
    assert {"workers", "allocator", "energy_source", "oversubscribed"} <= set(rows)
    assert "throughput_per_s" not in rows
    assert len(shown(TRIALS, "cpu_s", "csv", trials=True).splitlines()) == 1 + len(TRIALS)


def test_each_result_has_an_interval_and_so_has_a_column_of_the_users(shown):
    trials = TRIALS.assign(per_watt=TRIALS.throughput_per_s / TRIALS.power_w)
    assert shown(trials, ["power_w", "per_watt"]).count("95% interval") == 2


def test_latex_has_the_summarys_numbers_and_marks_estimates_and_failures(shown):
    trials = make_trials(7, allocator=["glibc", "slab"])
    trials = spoil(trials, (trials.allocator == "slab") & (trials.repeat == 0), status="failed")
    latex = shown(trials, "power_w", "latex")
    assert "longtable" not in latex and "Power (W)" in latex
    rows = re.findall(r"^(?:glibc|slab) & (.*)", latex, re.MULTILINE)
    wanted = headrace.summarize(trials)[["power_w", "power_w_low", "power_w_high"]].to_numpy()
    for row, numbers, marks in zip(rows, wanted, ("{e}", "{ef}"), strict=True):
        assert list(map(float, re.findall(r"[\d.]+", row))) == pytest.approx(numbers, rel=0.005)
        assert marks in row


@pytest.mark.parametrize(
    ("metric", "message"), [("powr", "'power_w'"), ("workers", "not a result"), ("", "No metric")]
)
def test_what_is_no_result_is_refused(metric, message):
    with pytest.raises(headrace.InputError, match=message):
        headrace.show(TRIALS, metric=metric)


@pytest.mark.slow
def test_latex_fits_a_column_of_a_two_column_page(shown, tmp_path):
    large = make_trials(
        workers=range(1, 17), allocator=["glibc", "jemalloc"], wait=["adaptive", "spin"]
    )
    tables = [
        shown(TRIALS, "power_w", "latex"),
        shown(TRIALS, MANY, "latex"),
        shown(large, MANY, "latex"),
    ]
    start = r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text("\n".join([start, *tables, r"\end{document}"]))
    command = ["pdflatex", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True, timeout=60)
    assert b"Overfull" not in done.stdout
