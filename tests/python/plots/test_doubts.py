"""Whatever casts doubt on a number is marked in every form of output."""

import re

import pandas as pd
from analysis.shown import shown
from analysis.synthetic import make_trials, spoil
from plots.pictures import draw_figure

import headrace

# column: its value, word, legend and letter
DOUBTS = {
    "disturbed": (True, "disturbed", "disturbed", "d"),
    "steady": (False, "not steady", "not in the steady state", "u"),
    "mixed_cores": (True, "mixed cores", "on fast and slow cores", "m"),
    "shared_cores": (True, "shared cores", "threads that share a core", "s"),
}


def test_one_trial_marks_its_point_alone(tmp_path):
    trials = make_trials(seed=range(len(DOUBTS) + 1))
    for seed, (column, (value, *_)) in enumerate(DOUBTS.items()):
        trials[column] = ((trials.seed == seed) & (trials.repeat == 3)) == value
    summary = headrace.summarize(trials)
    tables = [shown(trials, format) for format in ("table", "markdown", "latex")]
    draw_figure(trials, tmp_path, {"size": "4x3"})
    svg, latex = ((tmp_path / name).read_text() for name in ("figure.svg", "figure.tex"))
    legends = " ".join(re.findall("<!-- (.*) -->", svg))

    for seed, (column, (value, word, legend, letter)) in enumerate(DOUBTS.items()):
        alone = [each == seed for each in summary.seed]
        assert list(summary[column] == value) == alone
        assert [table.count(word) for table in tables] == [1, 1, 1]
        assert legend in legends
        assert list(pd.read_csv(tmp_path / "figure.csv")[word.replace(" ", "_")]) == alone
        assert latex.count(rf"\textsuperscript{{{letter}}}") == 2


def test_a_figures_table_marks_a_point_with_a_failed_trial(tmp_path):
    trials = make_trials(seed=[1, 2])
    trials = spoil(trials, (trials.seed == 2) & (trials.repeat == 0), status="failed")
    draw_figure(trials, tmp_path, {"x": "seed"})
    rows = (tmp_path / "figure.tex").read_text().splitlines()
    marked = [row for row in rows if r"\textsuperscript{f}" in row]
    assert [row.startswith("2 &") for row in marked] == [True, False]
    assert "Some trials failed" in marked[1]
