"""The figures command, on real trials of small experiments."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from harness_support import NOT_DRAWN, edit_json, headrace_in_process, trial_files
from report.folders import record, store_document

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

SCALING = """
set: {keys: 4, window: {length: 20, slide: 5}, tuples: 2000, repeats: 1}
scales:
  quick: {sweep: {workers: [1, 2]}}
  paper: {sweep: {workers: [1, 3]}, set: {tuples: 3000}}
plots:
  - {x: workers, kind: speedup}
  - {x: workers, kind: box}
"""
UNDRAWN_SCALING = SCALING.partition("plots:")[0] + NOT_DRAWN


def write(name, text):
    Path(name).write_text(text)
    return name


def test_a_figure_is_run_once_and_then_only_drawn(capsys):
    (made,) = headrace.figures(write("mine.yaml", SCALING), out="out").itertuples()
    kinds = ("csv", "pdf", "png", "svg", "tex")
    assert sorted(made.files) == [f"out/mine.{kind}" for kind in kinds]
    assert Path("out/mine.pdf").read_bytes().startswith(b"%PDF")
    trials = headrace.load(made.folder)
    data = pd.read_csv("out/mine.csv")
    speedups, boxes = data[data.kind == "speedup"], data[data.kind == "box"]
    assert list(speedups.y) == pytest.approx(trials.throughput_per_s / trials.throughput_per_s[0])
    # The engine and the plot each take these from the histogram in their own way.
    assert list(boxes.y) == pytest.approx(trials.latency_p50_us)
    assert list(boxes["max"]) == pytest.approx(trials.latency_max_us)

    stored = trial_files(made.folder)
    write("mine.yaml", SCALING.partition("plots:")[0] + "plots: [{x: threads, y: tuples_in}]")
    capsys.readouterr()
    headrace.figures("mine.yaml", out="out")
    assert "only drawn again" in capsys.readouterr().err
    assert trial_files(made.folder) == stored
    assert list(pd.read_csv("out/mine.csv").x) == list(trials.threads)

    Path(trials.trial_file[1]).unlink()
    headrace.figures("mine.yaml", out="out")
    assert "1 trial to run" in capsys.readouterr().err
    assert trial_files(made.folder).keys() == stored.keys()


def test_resume_continues_each_figure_as_it_was_asked_for():
    headrace.figures(write("mine.yaml", UNDRAWN_SCALING), scale="paper", seed=4, out="out")
    kept, lost = sorted(Path("out/mine/trials").iterdir())
    stored = kept.read_bytes()
    lost.unlink()
    assert list(headrace.resume("out")["figure"]) == ["mine"]
    assert kept.read_bytes() == stored
    trials = headrace.load("out/mine")
    assert (list(trials["workers"]), set(trials["seed"])) == ([1, 3], {4})


def test_a_failure_gives_status_1_and_the_other_figures_are_made():
    write("late.yaml", "set: {duration: 100s, timeout: 0.05s, repeats: 1}")
    write("a=b $1.yaml", SCALING)
    arguments = ["late.yaml", "seed=5", "a=b $1.yaml", "--scale", "paper", "--out", "out"]
    done = headrace_in_process("figures", *arguments)
    assert done.returncode == 1
    assert re.search(r"late.*\b1 trial failed.*nothing", done.stderr)
    assert all(Path(path).exists() for path in done.stdout.split())
    assert "out/a-b-1.png" in done.stdout
    trials = headrace.load("out/a-b-1")
    assert trials[["workers", "tuples", "seed"]].to_numpy().tolist() == [[1, 3000, 5], [3, 3000, 5]]
    cost = done.stderr.splitlines()[0]
    assert "3 trials" in cost and "2 minutes" in cost
    assert f"wants {trials.threads.max()} cores" in cost


def test_figures_share_their_common_trials(capsys):
    base = "set: {pattern: seq, keys: 4, window.length: 20, repeats: %d}\nsweep: {tuples: %s}"
    base += NOT_DRAWN
    write("a.yaml", base % (2, [1000, 2000]))
    write("b.yaml", base % (1, [2000, 3000]))
    write("c.yaml", "extends: a.yaml\nvariants: {same: {}, other: {aggregate: max}}")
    assert list(headrace.figures("a.yaml", "b.yaml", dry_run=True).trials) == [4, 1]
    assert not Path("results").exists()
    headrace.figures("a.yaml", "b.yaml", out="out")
    capsys.readouterr()
    headrace.figures("c.yaml", out="out")
    assert capsys.readouterr().err.startswith("4 trials to run")
    a, b, c = (headrace.load(f"out/{name}") for name in "abc")
    assert list(b.wall_s[b.tuples == 2000]) == list(a.wall_s[(a.tuples == 2000) & (a.repeat == 0)])
    assert list(b.repeats) == [1, 1]
    assert list(c.wall_s[c.variant == "same"]) == list(a.wall_s)

    for path in Path("out").glob("*/trials/*.json"):
        edit_json(path, engine_sha256="another build")
    write("d.yaml", "extends: a.yaml")
    assert list(headrace.figures("d.yaml", out="out", dry_run=True).trials) == [4]


def test_a_redraw_runs_nothing_and_keeps_the_request():
    write("mine.yaml", UNDRAWN_SCALING)
    with pytest.raises(headrace.InputError, match="needs stored figures"):
        headrace.figures("mine.yaml", out="out", redraw=True)
    headrace.figures("mine.yaml", scale="paper", out="out", seed=4, cpus="0")
    request = json.loads(Path("out/figures.json").read_text())["figures"]["mine"]["request"]
    assert (request["source"], request["cores"]) == ("mine.yaml", 1)
    Path(headrace.load("out/mine").trial_file[1]).unlink()
    write("mine.yaml", SCALING.partition("plots:")[0] + "plots: [{x: workers, y: tuples_in}]")
    done = headrace_in_process("figures", "--out", "out", "--redraw")
    assert done.returncode == 0, done.stderr
    assert list(pd.read_csv("out/mine.csv").y) == [3000]
    assert "seed=4" in Path("out/report.html").read_text()
    with pytest.raises(headrace.InputError, match="a redraw runs no trial"):
        headrace.figures(out="out", redraw=True, seed=5)


def test_a_redraw_leaves_the_figures_that_their_runs_no_longer_fit():
    claimed = SCALING.partition("plots:")[0] + (
        "plots: [{x: workers, y: %s}]\n"
        "claims: {1: {text: x, tests: [{of: {workers: 1}, above: 1, metric: tuples_in}]}}"
    )
    stems = ("changed", "column", "gone", "same")
    names = [write(f"{name}.yaml", claimed % "tuples_in") for name in stems]
    headrace.figures(*names, repeats=2, out="out")
    Path("out/profiled").mkdir()
    store_document(Path("out/profiled/profile.json"), tool="perf", points=[], inputs={})
    records = json.loads(Path("out/figures.json").read_text())["figures"]
    edit_json("out/figures.json", figures=records | {"profiled": record("profiled.yaml")})

    def kept():
        files = [*Path("out").glob("[cgp]*.*"), *Path("out").glob("*/**/*.json")]
        return Path("out/verdicts.csv").read_text(), {path: path.read_bytes() for path in files}

    before = kept()
    write("changed.yaml", claimed.replace("keys: 4", "keys: 5") % "threads")
    write("column.yaml", (claimed % "hops_per_s").replace("tuples_in", "hops_per_s"))
    Path("gone.yaml").unlink()
    write("profiled.yaml", "profile: {with: perf, show: cores}")
    write("same.yaml", claimed % "threads")
    done = headrace_in_process("figures", "--out", "out", "--redraw")
    assert done.returncode == 1
    assert list(pd.read_csv("out/same.csv").y) == list(headrace.load("out/same").threads.unique())
    assert kept() == before and before[0].count("holds") == 4
    assert re.search(r"changed: .* differ in keys\)", done.stderr)
    assert "figures changed.yaml column.yaml gone.yaml repeats=2 --scale quick\n" in done.stderr
    assert "headrace figures profiled.yaml --scale quick\n" in done.stderr
    with pytest.raises(headrace.InputError, match=r"headrace figures changed\.yaml repeats=2"):
        headrace.figures("changed.yaml", out="out", redraw=True)


def test_links_and_sections_for_more_cores():
    text = """
sweep: {workers: [1]}
link: {sources: workers}
variants: {tied: {}, free: {sources: 3}}
with_cores:
  9999: {sweep: {workers: [1, 2, 500]}}
  1: {sweep: {workers: [1, 2]}}
"""
    write(
        "mine.yaml",
        "set: {keys: 8, window.length: 20, tuples: 1000, repeats: 1}" + text + NOT_DRAWN,
    )
    headrace.figures("mine.yaml", out="out")
    expected = [[1, 1], [1, 3], [2, 2], [2, 3]]
    assert headrace.load("out/mine")[["workers", "sources"]].to_numpy().tolist() == expected
    repeated = headrace.sweep("out/mine/experiment.yaml", dry_run=True)
    assert repeated[["workers", "sources"]].to_numpy().tolist() == expected


def test_an_extension_outranks_its_parents_scales():
    write("base.yaml", UNDRAWN_SCALING)
    write("more.yaml", "{extends: base.yaml, set: {tuples: 7}, scales: {paper: {set: {seed: 9}}}}")
    quick = headrace.sweep("more.yaml", dry_run=True)
    assert quick[["workers", "tuples", "seed"]].to_numpy().tolist() == [[1, 7, 1], [2, 7, 1]]
    headrace.figures("more.yaml", scale="paper", out="out")
    paper = headrace.load("out/more")
    assert paper[["workers", "tuples", "seed"]].to_numpy().tolist() == [[1, 7, 9], [3, 7, 9]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("plots: [{kind: boxes}]", "In the figure bad: .*Did you mean 'box'"),
        ("set: {window.length: 1s, window.slide: 5}", "In the figure bad: .*both as times"),
        ("scales: {full: {set: {seed: 2}}}", "'full' is not a scale"),
        ("scales: {paper: {set: {worker: 2}}}", "Did you mean 'workers'"),
        ("scales: {paper: {workers: 2}}", "'workers' is not known.*set, sweep"),
        ("scales: {paper: [1]}", "`scales: paper` must be a mapping"),
        ("with_cores: {many: {set: {seed: 2}}}", "takes numbers of cores"),
        ("link: {sources: worker}", "Did you mean 'workers'"),
    ],
)
def test_a_mistake_in_the_last_figure_stops_the_first(text, message):
    with pytest.raises(headrace.InputError, match=message):
        headrace.figures(write("good.yaml", SCALING), write("bad.yaml", text), out="out")
    assert not Path("out").exists()


def test_bad_requests_are_refused():
    Path("other").mkdir()
    names = write("mine.yaml", SCALING), write("other/mine.yaml", SCALING)
    with pytest.raises(headrace.InputError, match="both be stored as mine"):
        headrace.figures(*names)
    with pytest.raises(headrace.InputError, match="'huge' is not a scale"):
        headrace.figures("mine.yaml", scale="huge")
    with pytest.raises(headrace.InputError, match="not a list"):
        headrace.figures(["mine.yaml"])
    with pytest.raises(headrace.InputError, match="Did you mean 'windflow'"):
        headrace.figures("windflw")
    assert not Path("results").exists()
    write("other/report.html", "Someone's work.")
    with pytest.raises(headrace.InputError, match="would be replaced"):
        headrace.figures("mine.yaml", out="other")


def test_a_stored_figure_is_never_overwritten():
    write("mine.yaml", SCALING)
    trials = headrace.sweep("mine.yaml", workers=1, out="out/mine")
    with pytest.raises(headrace.InputError, match="holds a different sweep"):
        headrace.figures("mine.yaml", workers=2, out="out")
    with pytest.raises(headrace.InputError, match="is one run"):
        headrace.figures("mine.yaml", out="out/mine")

    edit_json(trials.trial_file[0], details={})
    (made,) = headrace.figures("mine.yaml", workers=1, out="out").itertuples()
    assert "damaged" in made.error
    assert made.files == []
