"""Each command, as a user runs it."""

import html
import io
import json
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest
from harness_support import TINY, TINY_ARGUMENTS, headrace_command, headrace_in_process, undrawn
from internals import Progress, patch
from listed import METRICS

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def modules_loaded_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "headrace", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_help_is_whole_and_speaks_of_no_python_type():
    listing = headrace_in_process("--help").stdout
    assert "doctor" in listing and not any(
        line.endswith("...") for line in listing.splitlines()[1:]
    )
    assert "list[str]" not in headrace_in_process("sweep", "--help").stdout
    assert headrace_in_process("--version").stdout == f"headrace {version('headrace')}\n"


def test_help_and_run_load_nothing_heavy():
    heavy = {"matplotlib", "numpy", "pandas", "pyarrow", "scipy"}
    for_help = modules_loaded_by("--help")
    assert "typer" in for_help
    assert not for_help & {"hydra", "pydantic", *heavy}
    assert not modules_loaded_by("run", *TINY_ARGUMENTS) & heavy


def test_run_prints_json_with_the_keys_that_apply_and_every_column():
    done = headrace_command("run", "pattern=seq", *TINY_ARGUMENTS, "--json")
    trial = json.loads(done.stdout)
    assert done.returncode == 0
    assert list(trial)[-len(METRICS) :] == METRICS
    assert (trial["tuples"], trial["tuples_in"], trial["verified"]) == (2000, 2000, True)
    assert not {"workers", "wait", "repeats", "duration"} & set(trial)
    assert not any(Path().iterdir())


def test_run_labels_an_estimate_of_power(monkeypatch, tmp_path):
    monkeypatch.setenv("HEADRACE_SYSFS", str(tmp_path))
    lines = headrace_in_process("run", *TINY_ARGUMENTS).stdout.splitlines()
    assert next(line for line in lines if line.startswith("power_w")).endswith("(estimated)")


@pytest.mark.slow  # .ci/installed runs it too.
def test_quickstart_runs_every_point_and_answers_on_speed_power_and_memory():
    done = headrace_command("sweep", "quickstart", "repeats=1", "duration=30ms")
    (folder,) = Path("results").iterdir()
    trials = headrace.load(folder)
    assert done.returncode == 0
    assert set(trials["status"]) == {"ok"}
    assert set(trials.attrs["axes"]) == {"workers", "allocator", "rate"}
    assert done.stdout == headrace_in_process("show", folder).stdout
    plots = " ".join(path.name for path in (folder / "plots").iterdir())
    assert all(word in plots for word in ("throughput", "latency", "power", "memory"))
    answer = headrace_in_process("report", folder).stderr.strip().split("\n\n")
    for sentence, subject in zip(answer, ("throughput", "power", "memory"), strict=True):
        assert subject in sentence


def test_installed_stands_for_the_mallocs_that_can_run():
    every = ["glibc", "jemalloc", "tcmalloc", "mimalloc", "tbb", "hoard"]
    usable = headrace.sweep(allocator=every, dry_run=True).query("status != 'unavailable'")
    points = headrace.sweep(allocator=["slab", "installed", "glibc"], dry_run=True)
    assert sorted(points["allocator"]) == sorted(["slab", *usable["allocator"]])
    Path("one.yaml").write_text("variants: {a: {allocator: installed}, b: {allocator: slab}}")
    with pytest.raises(headrace.InputError, match="several mallocs"):
        headrace.sweep("one.yaml", dry_run=True)


def test_a_sweep_and_its_report_say_what_is_best(capsys):
    keys = [*TINY_ARGUMENTS, "batch=1,64", "repeats=2", "--out", "run"]
    done = headrace_in_process("sweep", undrawn(), *keys)
    answer = [line for line in done.stderr.splitlines() if ", with batch=" in line]
    assert answer[0].startswith("The highest throughput") and "that of batch=" in answer[0]
    assert done.stdout == headrace_in_process("show", "run").stdout
    headrace.resume("run")
    page = html.unescape(headrace.report("run").read_text())
    for text in (page, capsys.readouterr().err, headrace_in_process("report", "run").stderr):
        assert all(sentence in text for sentence in answer)


def test_the_plot_command_takes_the_fields_of_an_experiments_plot():
    headrace.sweep(batch=[1, 33, 64], wait=["spin", "futex"], repeats=1, out="run", **TINY)
    line = "--x batch --by wait --where batch=1,64 --relative-to spin --kind bar --name mine"
    flags = [*line.split(), "--label", "futex=Asleep, a=b", "--title", "Mine", "--xlabel", "Rows"]
    done = headrace_in_process("plot", "run", *flags, "--legend", "right", "--legend-columns", "1")
    assert done.returncode == 0, done.stderr
    texts = set(re.findall("<!-- (.*?) -->", Path("run/plots/mine.svg").read_text()))
    assert {"Asleep, a=b", "Mine", "Rows", "1", "64"} <= texts and "33" not in texts
    assert "has no =" in headrace_in_process("plot", "run", "--where", "batch").stderr


def test_a_workload_without_a_rate_keeps_its_plot_of_throughput():
    headrace.sweep(workload=["sum", "recycle"], rate="200k", repeats=1, out="run", **TINY)
    assert headrace_in_process("plot", "run").returncode == 0
    assert "allocations/s" in Path("run/plots/throughput.svg").read_text()


@pytest.mark.parametrize(
    ("rates", "is_drawn"), [(["200k", "max"], True), (["200k", "300k"], False)]
)
def test_no_default_plot_shows_throughput_at_a_set_rate(rates, is_drawn):
    headrace.sweep(rate=rates, batch=[1, 8], repeats=1, out="run", **TINY)
    assert headrace_in_process("plot", "run").returncode == 0
    assert "200k" in Path("run/plots/memory.svg").read_text()
    assert Path("run/plots/throughput.svg").exists() == is_drawn
    assert not is_drawn or "200k" not in Path("run/plots/throughput.svg").read_text()


def test_show_and_plot_read_a_stored_run():
    headrace.sweep(batch=[1, 8], repeats=2, out="run", **TINY)
    shown = headrace_in_process("show", "run", "--format", "csv", "--trials").stdout
    assert list(pd.read_csv(io.StringIO(shown))["batch"]) == [1, 1, 8, 8]

    options = ["--x", "batch", "--y", "cpu_s", "--size", "3.5x2.5"]
    assert headrace_in_process("plot", "run", *options, "--to", "cpu.pdf").stdout == "cpu.pdf\n"
    assert Path("cpu.pdf").read_bytes().startswith(b"%PDF")
    written = headrace_in_process("plot", "run", *options).stdout.splitlines()
    assert written
    assert sorted(map(Path, written)) == sorted(Path("run/plots").iterdir())
    assert "CPU time" in headrace.plot("run", y="cpu_s").axes[0].get_ylabel()


def test_dry_run_prints_a_line_per_point():
    done = headrace_in_process("sweep", "pattern=seq,key_farm", "workers=1,2", "--dry-run")
    assert [line.split() for line in done.stdout.splitlines()] == [
        ["pattern", "workers", "status"],
        ["seq", "n/a", "ready"],
        ["key_farm", "1", "ready"],
        ["key_farm", "2", "ready"],
    ]
    assert "3 points, 18 trials" in done.stderr


def test_everything_that_is_listed_has_a_description():
    for topic in headrace.list()["topic"]:
        assert headrace.list(topic)["description"].str.endswith((".", "?")).all(), topic
    assert "window.length" in headrace_in_process("list", "keys").stdout


def test_every_listed_choice_runs():
    keys = headrace.list("keys").set_index("name")["values"]
    for name in ("workload", "pattern", "pin", "aggregate", "evaluation", "wait", "pacing"):
        choices = keys[name].split(", ")
        # No window of Nexmark's would end within so few events.
        others = {"rate": "max", "nexmark.query": "q1"} if name == "workload" else {"rate": "1M"}
        trials = headrace.sweep(**{name: choices}, **others, repeats=1, **TINY)
        assert list(trials["status"]) == ["ok"] * len(choices), list(trials["error"])


def test_doctor_gives_a_remedy_for_whatever_is_missing(monkeypatch, tmp_path):
    monkeypatch.setenv("HEADRACE_SYSFS", str(tmp_path))
    findings = headrace.doctor().set_index("check")
    assert (findings["ok"]["allocator=glibc"], findings["ok"]["energy"]) == (True, False)
    assert list(findings["remedy"] == "") == list(findings["ok"])
    assert "estimated from CPU time" in headrace_in_process("doctor").stdout


def test_progress_shows_the_time_left_and_redraws_only_on_a_terminal(monkeypatch, capsys):
    def shown():
        clock = iter([0, 0, 30, 60, 90])
        patch(monkeypatch, monotonic=lambda: next(clock))
        with Progress(3) as progress:
            for failure in (None, "it broke", None):
                if failure:
                    progress.report_failure(failure)
                progress.advance()
        return capsys.readouterr().err

    first, failure, second, last = shown().splitlines()
    assert re.search("1/3.* 0:01:00 left", first) and "failed" not in first
    assert failure == "it broke"
    assert re.search("2/3.* 1 failed.* 0:00:30 left", second)
    assert re.search("3/3.* 1 failed.*took 0:01:30", last)
    assert [line.count("#") for line in (first, second, last)] == [8, 16, 24]
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert re.search("0/3[^\n]*\r[^\n]*1/3", shown())
