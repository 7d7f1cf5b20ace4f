"""Runs from someone else: their text stays text, their code is not run, and damage is named."""

import csv
import io
import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from harness_support import REPOSITORY, TINY, edit_json

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

FORMAT_1 = REPOSITORY / "tests/python/harness/format1"
# Each would make the file `ran`, or break a picture, if anything took it for more than text.
NAMES = [
    "=cmd|'/c touch ran'!A1",
    "$\\frac{$ ${oc.env:HOME} $(touch ran)",
    "../<script>ran()</script>{{7*7}}",
    "\\immediate\\write18{touch ran} 5% & _x^",
]


def read_in_every_way(folder, capsys):
    trials = headrace.load(folder)
    shown = {}
    for kind in ("table", "csv", "json", "markdown", "latex"):
        capsys.readouterr()
        headrace.show(folder, format=kind)
        shown[kind] = capsys.readouterr().out
    headrace.compare(folder, folder)
    return trials, shown, headrace.report(folder).read_text()


@pytest.fixture
def named_run():
    variants = {name: {"batch": number} for number, name in enumerate(NAMES, 1)}
    plots = [{"x": "variant", "kind": "bar", "title": NAMES[1], "name": NAMES[2]}]
    experiment = {"description": NAMES[1], "variants": variants, "plots": plots}
    Path("named.yaml").write_text(json.dumps(experiment))
    headrace.sweep("named.yaml", repeats=2, out="run", **TINY)
    return "run"


def test_names_stay_text_everywhere(named_run, capsys):
    trials, shown, page = read_in_every_way(named_run, capsys)
    assert list(trials["variant"].unique()) == NAMES
    assert [row["variant"] for row in json.loads(shown["json"])] == NAMES
    assert next(csv.DictReader(io.StringIO(shown["csv"])))["variant"] == f"'{NAMES[0]}"
    assert "\\write18" not in shown["latex"]
    assert "<script>ran" not in page and "{{7*7}}" in page and "is not drawn" not in page

    again = headrace.sweep("run/experiment.yaml", dry_run=True)
    assert list(again["variant"]) == NAMES
    made = headrace.figures("named.yaml", repeats=1, out="figures", **TINY)
    assert made["error"].isna().all()
    assert {path.name for path in Path().iterdir()} == {"named.yaml", "run", "figures"}


@pytest.mark.slow
def test_pdflatex_prints_such_names(named_run, capsys):
    headrace.figures("named.yaml", repeats=1, out="figures", **TINY)
    Path("shown.tex").write_text(read_in_every_way(named_run, capsys)[1]["latex"])
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{array,booktabs,longtable}\begin{document}"
        r"\input{shown}\input{figures/named}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-shell-escape", "paper"]
    done = subprocess.run(command, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert not Path("ran").exists()


def test_reading_a_run_starts_nothing_that_it_names(capsys):
    headrace.exec(["touch", "ran"], prepare="touch ran", allocator="own", repeats=2, out="program")
    Path("ran").unlink()
    kernel = shutil.copytree(FORMAT_1, Path("kernel"))
    manifest = json.loads((kernel / "manifest.json").read_text())
    code = {"workload": "own.cpp", "kernel.flags": "-wrapper touch,ran", "allocator": "./own.so"}
    edit_json(kernel / "manifest.json", points=[point | code for point in manifest["points"]])
    for trial in (kernel / "trials").iterdir():
        edit_json(trial, keys=json.loads(trial.read_text())["keys"] | code)

    for folder in (Path("program"), kernel):
        (folder / "experiment.yaml").write_text("!!python/object/apply:os.system [touch ran]")
        read_in_every_way(folder, capsys)
        headrace.plot(folder, y="cpu_s")
    assert not Path("ran").exists()


def with_one_value_replaced(document, generator):
    strange = [None, True, -1, 1.5, 10**400, float("nan"), "x", [], [[1]], {}, {"a": {}}]
    while True:
        place = generator.choice(
            list(document if isinstance(document, dict) else range(len(document)))
        )
        inner = document[place]
        if not (inner and isinstance(inner, dict | list)) or generator.random() < 0.15:
            document[place] = generator.choice(strange)
            return f"{place}={document[place]!r}"
        document = inner


@pytest.mark.parametrize("seeds", [range(40), pytest.param(range(1500), marks=pytest.mark.slow)])
def test_a_wrong_value_anywhere_is_left_out_or_refused(seeds, capsys):
    run = shutil.copytree(FORMAT_1, Path("run"))
    for seed in seeds:
        generator = random.Random(seed)
        path = generator.choice([run / "manifest.json", run / "trials/00001-000-0.json"])
        whole = path.read_text()
        document = json.loads(whole)
        capsys.readouterr()
        print(seed, path.name, with_one_value_replaced(document, generator))
        path.write_text(json.dumps(document))
        try:
            headrace.show(run)
            headrace.show(run, format="csv", trials=True)
            headrace.compare(run, FORMAT_1)
        except headrace.InputError as error:
            assert "run" in str(error)
        else:
            assert len(headrace.load(run)) >= 3
        path.write_text(whole)
