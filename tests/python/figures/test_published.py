"""A paper's own numbers and parameters, beside ours."""

import json
from pathlib import Path

import pandas as pd
import pytest
from harness_support import NOT_DRAWN
from PIL import Image
from report.folders import words

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

FIGURE = """
set: {pattern: seq, keys: 4, window: {length: 20, slide: 5}, repeats: 2}
sweep: {tuples: [1000, 4000]}
claims:
  1:
    text: x
    cores: 9999
    tests: [{of: {tuples: 4000}, above: {tuples: 1000}, metric: tuples_in}]
    reduced: {cores: 1}
"""
PAPER = """
paper:
  citation: Someone 2020
  caption: It grows.
  parameters:
    Symbols: {paper: "2,836", section: "5", key: keys}
    Machine: {paper: 24 cores, ours: fewer}
  values:
    - name: Long over short
      section: "5.1"
      value: 30 / 10
      claim: 1
      ours: {of: {tuples: 4000}, over: {tuples: 1000}, metric: tuples_in}
    - name: Longest
      section: "5.2"
      value: 9k
      qualifier: about
      plot: 1
      x: 8000
      ours: {of: {tuples: 8000}, metric: tuples_in}
    - {name: Peak, section: Table 1, value: 8, unit: workers}
"""
PLOTS = "plots: [{x: tuples, y: tuples_in%s}]\n"


def make(text, name="mine", **options):
    Path(f"{name}.yaml").write_text(text)
    headrace.figures(f"{name}.yaml", out="out", **options)
    return json.loads(Path("out/figures.json").read_text())["figures"][name]["paper"]


def test_published_values_stand_beside_ours_in_every_output():
    ratio, longest, peak = make(FIGURE + PLOTS % "" + PAPER)["values"]
    assert (ratio["value"], ratio["ours"][0]["value"]) == (3, 4)
    assert "reduced" in ratio["ours"][0]["marks"]
    assert longest["ours"] == peak["ours"] == [] and "not run" in longest["reason"]
    assert not Path("out/claims").exists()

    data = pd.read_csv("out/mine.csv")
    assert list(data.y[data.origin == "measured"]) == [1000, 4000]
    published = data[data.origin == "published"]
    assert list(published.y) == [3, 9000, 8] and list(published.x.dropna()) == [8000]
    assert list(published.section) == ["5.1", "5.2", "Table 1"]
    drawn = Path("out/mine.svg").read_text()
    for text in ("Longest: about 9k", "Long over short (5.1)", "3.00× (30 / 10)", "4.00×, reduced"):
        assert text in drawn
    assert "8 workers" in Path("out/mine.tex").read_text()
    page = words(Path("out/report.html").read_text())
    for text in ("Someone 2020", "It grows.", "Symbols 5 2,836 keys=4", "Peak Table 1 8 workers"):
        assert text in page

    make(FIGURE + PLOTS % ", size: 4x3" + PAPER, redraw=True)
    assert Image.open("out/mine.png").size == (1200, 900)


def test_a_value_that_is_a_place_on_x_has_no_height():
    peak = "{name: Peak, section: '5', value: 3000, plot: 1, axis: x}"
    make(f"{FIGURE}plots: [{{x: tuples, y: tuples_in}}]\npaper: {{values: [{peak}]}}")
    row = pd.read_csv("out/mine.csv").query("origin == 'published'").iloc[0]
    assert row.x == 3000 and pd.isna(row.y)
    assert "Peak: 3000" in Path("out/mine.svg").read_text()


def test_an_extension_changes_parameters_by_name_and_may_outgrow_a_value(capsys):
    Path("base.yaml").write_text(FIGURE + NOT_DRAWN + PAPER)
    more = """
extends: base.yaml
set: {keys: 8}
claims: {1: null}
paper:
  parameters: {Machine: null}
  values: [{name: Gone, section: "1", value: 2, claim: 1, ours: {of: no such variant}}]
"""
    paper = make(more)
    assert paper["citation"] == "Someone 2020"
    assert [(each["name"], each["ours"]) for each in paper["parameters"]] == [("Symbols", "keys=8")]
    assert [each["name"] for each in paper["values"]] == ["Gone"]
    assert "'no such variant' is not a variant" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("paper", "message"),
    [
        ("{captoin: x}", "Did you mean 'caption'"),
        ("{parameters: {A: {paper: x}}}", "needs our `key`"),
        ("{parameters: {A: {paper: x, key: worker}}}", "Did you mean 'workers'"),
        ("{values: [{name: x, value: 1}]}", "section` is missing"),
        ("{values: [{name: x, section: s, value: 1 / 0}]}", "not a number above 0"),
        ("{values: [{name: x, section: s, value: 1, claim: 2}]}", "no claim 2"),
        ("{values: [{name: x, section: s, value: 1, plot: 2}]}", "no plot 2"),
        ("{values: [{name: x, section: s, value: 1, x: 2}]}", "number as `plot`"),
        ("{values: [{name: x, section: s, value: 1, ours: {above: 1}}]}", "takes no above"),
    ],
)
def test_a_mistake_is_refused_before_any_trial(paper, message):
    with pytest.raises(headrace.InputError, match=f"figure mine: .*{message}"):
        make(FIGURE + PLOTS % "" + f"paper: {paper}")
    assert not Path("out").exists()
