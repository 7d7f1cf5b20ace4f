"""Whatever casts doubt on a number is marked in every form of output."""

import pandas as pd
import pytest
from analysis.synthetic import make_trials

import headrace
from headrace._render.plots import write_picture


@pytest.mark.parametrize(
    ("column", "value", "word", "legend", "letter"),
    [
        ("disturbed", True, "disturbed", "disturbed", "d"),
        ("steady", False, "not steady", "not in the steady state", "u"),
        ("mixed_cores", True, "mixed cores", "on fast and slow cores", "m"),
        ("shared_cores", True, "shared cores", "threads that share a core", "s"),
    ],
)
def test_one_trial_marks_its_point_alone(column, value, word, legend, letter, tmp_path, capsys):
    trials = make_trials(allocator=["glibc", "jemalloc"])
    is_marked = (trials.allocator == "jemalloc") & (trials.repeat == 3)
    trials[column] = is_marked == value
    assert list(headrace.summarize(trials)[column]) == [not value, value]
    for format in ("table", "markdown", "latex"):
        headrace.show(trials, format=format)
        assert capsys.readouterr().out.count(word) == 1, format

    write_picture(trials, tmp_path, "p", [{"y": "throughput_per_s"}])
    assert legend in (tmp_path / "p.svg").read_text()
    assert list(pd.read_csv(tmp_path / "p.csv")[word.replace(" ", "_")]) == [False, True]
    assert (tmp_path / "p.tex").read_text().count(rf"\textsuperscript{{{letter}}}") == 2
