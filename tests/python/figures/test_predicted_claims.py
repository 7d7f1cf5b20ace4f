"""A figure's predictions, which stand beside its claims and decide none."""

import json
from pathlib import Path

import pandas as pd
import pytest
from report.folders import words

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

FIGURE = """
set: {keys: 8, window: {length: 20, slide: 5}, tuples: 2000, repeats: 2, workers: 1}
prediction:
  set: {predict.cores: 4096}
  sweep: {workers: [1, 4]}
plots: [{x: workers, kind: bar}]
claims:
  scales: {text: x, cores: 4096, tests: [&gain {of: {workers: 4}, above: {workers: 1}, by: 3}]}
  more: {text: x, cores: 4096, tests: [{of: {workers: 4}, above: {workers: 1}, by: 5}]}
  wider: {text: x, cores: 4097, tests: [*gain]}
  blind: {text: x, cores: 4096, predict: false, tests: [*gain]}
  other: {text: x, cores: 4096, tests: [*gain, {of: {workers: 4}, above: 1, metric: tuples_in}]}
paper:
  values: [{name: Speedup, section: "1", value: 3, ours: {of: {workers: 4}, over: {workers: 1}}}]
"""


def test_predictions_have_a_run_and_a_column_of_their_own():
    Path("mine.yaml").write_text(FIGURE)
    headrace.figures("mine.yaml", out="out")
    assert set(headrace.load("out/mine").workers) == {1}
    for path in Path("out/claims/mine-predicted/trials").iterdir():
        trial = json.loads(path.read_text())
        assert trial["columns"]["predicted_throughput_per_s"] > 0
        trial["columns"]["predicted_throughput_per_s"] = 1e6 * trial["keys"]["workers"]
        path.write_text(json.dumps(trial))
    headrace.figures(out="out", redraw=True)

    verdicts = pd.read_csv("out/verdicts.csv", keep_default_na=False)
    assert set(verdicts.verdict) == {"not testable here"}
    assert list(verdicts.prediction) == ["consistent", "inconsistent", "", "", ""]
    data = pd.read_csv("out/mine.csv").groupby("origin")
    assert list(data.get_group("measured").x) == [1]
    assert data.get_group("predicted")[["x", "y"]].to_numpy().tolist() == [[1, 1e6], [4, 4e6]]
    assert "4.00×, predicted" in Path("out/mine.svg").read_text()
    assert "not measured" in Path("out/mine.tex").read_text()
    assert "inconsistent for 1 : mine.more" in words(Path("out/report.html").read_text())


def test_a_null_leaves_the_run_out():
    Path("mine.yaml").write_text(FIGURE)
    for keys, trials in (({}, 6), ({"predict": {"cores": None}}, 2)):
        assert list(headrace.figures("mine.yaml", dry_run=True, **keys).trials) == [trials]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("prediction: {set: {workers: 8}}", "lacks predict.cores"),
        (FIGURE.replace("tuples_in", "predicted_throughput_per_s"), "comes from a model"),
    ],
)
def test_a_mistake_is_refused(text, message):
    Path("mine.yaml").write_text(text)
    with pytest.raises(headrace.InputError, match=message):
        headrace.figures("mine.yaml", dry_run=True)
