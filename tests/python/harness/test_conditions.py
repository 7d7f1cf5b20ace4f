"""A trial records its machine and its malloc's settings, and unlike trials are never pooled."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from harness_support import TINY, edit_json

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

FORMAT_1 = Path(__file__).with_name("format1")


@pytest.fixture(autouse=True)
def plain_shell(monkeypatch):
    for name in list(os.environ):
        if "MALLOC" in name.upper() or name == "GLIBC_TUNABLES":
            monkeypatch.delenv(name)


def sweep(out="run", **keys):
    return headrace.sweep(**TINY | {"repeats": 2} | keys, out=out)


def stored_text(folder):
    return "".join(path.read_text() for path in Path(folder).rglob("*.*") if path.is_file())


def move_to_another_machine(folder):
    for path in Path(folder, "trials").iterdir():
        edit_json(path, columns=json.loads(path.read_text())["columns"] | {"machine": "Other"})


@pytest.mark.parametrize(
    "setting",
    [
        "MALLOC_CONF=tcache:false",
        "GLIBC_TUNABLES=glibc.malloc.tcache_count=0",
        "MALLOC_ARENA_MAX=1",
        "MALLOC_TOP_PAD_=4096",
        "TCMALLOC_RELEASE_RATE=0",
        "mimalloc_large_os_pages=1",
        "TBB_MALLOC_USE_HUGE_PAGES=1",
    ],
)
def test_a_trial_records_the_variables_of_every_malloc(setting, monkeypatch):
    monkeypatch.setenv(*setting.split("=", 1))
    assert headrace.run(**TINY)["malloc_settings"] == setting


def test_the_shells_malloc_settings_are_named_and_no_other_variable_is(monkeypatch, capsys):
    monkeypatch.setenv("MALLOC_CONF", "narenas:1,tcache:false")
    for name in ("API_TOKEN", "MALLOC_PASSWORD", "HOARD_TOKEN"):
        monkeypatch.setenv(name, "hunter2")
    sweep(repeats=1)
    for format in ("table", "markdown", "latex", "csv", "json"):
        headrace.show("run", format=format)
        shown = capsys.readouterr().out.replace(r"\allowbreak{}", "")
        assert "narenas:1,tcache:false" in shown, format
    page = headrace.report("run").read_text()
    assert "MALLOC_CONF=narenas:1,tcache:false headrace sweep experiment.yaml" in page
    assert "hunter2" not in page + stored_text("run/trials") + Path("run/manifest.json").read_text()


def test_env_keys_reach_a_workloads_malloc_and_can_be_swept(monkeypatch, capsys):
    monkeypatch.setenv("MALLOC_CONF", "narenas:2")
    values = [None, "tcache:false", "abort_conf:true,no_such_option:1"]
    trials = sweep(allocator="jemalloc", env={"MALLOC_CONF": values}, repeats=1)
    assert list(trials.status) == ["ok", "ok", "failed"]
    expected = [f"MALLOC_CONF={value or 'narenas:2'}" for value in values]
    assert list(trials.malloc_settings) == expected
    assert len(headrace.sweep("run/experiment.yaml", out="run")) == 3
    headrace.show(trials)
    heading = next(line for line in capsys.readouterr().out.splitlines() if "tuples/s" in line)
    assert "env.MALLOC_CONF" in heading and "malloc_settings" not in heading


def test_a_variable_for_a_malloc_that_no_point_uses_draws_a_warning(capsys):
    sweep(env={"MALLOC_CONF": "tcache:false"}, dry_run=True)
    assert "allocator=jemalloc" in capsys.readouterr().err
    with pytest.raises(headrace.InputError, match="allocator=PATH"):
        sweep(env={"LD_PRELOAD": "libjemalloc.so.2"})


def test_a_program_records_the_settings_that_it_really_got(monkeypatch):
    monkeypatch.setenv("MALLOC_ARENA_MAX", "1")
    keys = {"env": {"MIMALLOC_VERBOSE": "{N} x"}, "param": {"N": 0}, "repeats": 1}
    script = 'test "$MALLOC_ARENA_MAX,$MIMALLOC_VERBOSE" = "1,0 x"'
    (trial,) = headrace.exec(["sh", "-c", script], allocator="own", **keys).itertuples()
    assert trial.status == "ok" and trial.machine
    assert shlex.split(trial.malloc_settings) == ["MALLOC_ARENA_MAX=1", "MIMALLOC_VERBOSE=0 x"]


def test_a_run_resumed_under_other_settings_keeps_its_trials_apart(monkeypatch, capsys):
    sweep()
    Path("run/trials/00000-001-0.json").unlink()
    monkeypatch.setenv("MALLOC_ARENA_MAX", "1")
    summary = headrace.summarize(headrace.resume("run"))
    assert "MALLOC_ARENA_MAX=1" in capsys.readouterr().err
    assert list(summary.trials) == [1, 1]
    assert set(summary.malloc_settings.dropna()) == {"MALLOC_ARENA_MAX=1"}


def test_a_finished_run_is_no_answer_under_other_settings(monkeypatch):
    sweep(repeats=1)
    monkeypatch.setenv("MALLOC_ARENA_MAX", "1")
    with pytest.raises(headrace.InputError, match="MALLOC_ARENA_MAX=1"):
        sweep(repeats=1)


def after_importing_polars():
    """The variable as it then is. Our own process imports a module only once."""
    code = "import os, polars; print(os.environ.get('_RJEM_MALLOC_CONF', ''), end='')"
    return subprocess.check_output([sys.executable, "-c", code], text=True)


@pytest.mark.parametrize(("own", "huge_pages"), [("", "0"), ("narenas:1", "1")])
def test_importing_polars_changes_no_malloc_setting(own, huge_pages, monkeypatch):
    pytest.importorskip("polars")
    monkeypatch.setenv("POLARS_THP", huge_pages)
    if own:
        monkeypatch.setenv("_RJEM_MALLOC_CONF", own)

    def measure(out):
        script = f'test "${{_RJEM_MALLOC_CONF-unset}}" = {own or "unset"}'
        trials = headrace.exec(["sh", "-c", script], allocator="own", repeats=1, out=out)
        return trials[["status", "malloc_settings"]].fillna("").to_numpy().tolist()

    expected = [["ok", own and f"_RJEM_MALLOC_CONF={own}"]]
    assert measure("before") == expected
    for _ in ("a notebook", "a script that it starts"):
        monkeypatch.setenv("_RJEM_MALLOC_CONF", after_importing_polars())
    assert os.environ["_RJEM_MALLOC_CONF"] != own
    assert measure("before") == measure("after") == expected

    monkeypatch.setenv("_RJEM_MALLOC_CONF", os.environ["_RJEM_MALLOC_CONF"] + ",tcache:false")
    with pytest.raises(headrace.InputError, match=f"CONF={own},?tcache:false"):
        measure("before")


def test_two_runs_pool_on_one_machine_and_never_on_two(capsys):
    keys = {"timeline": {"interval": "1ms"}, "tuples": None, "duration": "20ms"}
    first, second = sweep("a", **keys), sweep("b", **keys)
    assert list(headrace.summarize(pd.concat([first, second])).trials) == [4]

    move_to_another_machine("b")
    both = pd.concat([first, headrace.load("b")])
    summary = headrace.summarize(both)
    assert dict(zip(summary.machine, summary.trials, strict=True)) == {
        first.machine[0]: 2,
        "Other": 2,
    }
    headrace.show(both)
    assert "Other" in capsys.readouterr().out
    assert set(headrace.timeline(both).machine) == set(summary.machine)
    for kind in ("line", "bar", "box", "percentiles", "timeline"):
        figure = headrace.plot(both, kind=kind)
        assert "Other" in [
            text.get_text() for text in figure.findobj(lambda each: hasattr(each, "get_text"))
        ], kind


def test_the_machine_is_shown_where_it_goes_with_another_key(capsys):
    first = sweep(repeats=1)
    headrace.show(pd.concat([first, first.assign(workers=2, machine="Other")]))
    table = capsys.readouterr().out
    assert "Other" in table and "workers" in next(
        line for line in table.splitlines() if "p99" in line
    )


def test_an_older_run_has_the_machine_of_its_manifest_or_its_node():
    shutil.copytree(FORMAT_1, "run")
    facts = json.loads(Path("run/manifest.json").read_text())["machine"]
    edit_json("run/manifest.json", machine=facts | {"cpu": "Login 1"})
    edit_json("run/trials/00001-000-0.json", details={"machine": facts | {"cpu": "Node 2"}})
    Path("run/trials/00002-000-0.json").unlink()
    machines = headrace.resume("run").machine
    assert "Login 1" in machines[0] and "Node 2" in machines[1]
    assert machines[2] == headrace.run(**TINY)["machine"]


def test_a_resume_on_fewer_cpus_is_not_pooled_with_the_rest():
    allowed = os.sched_getaffinity(0)
    if len(allowed) < 2:
        pytest.skip("it takes two CPUs")
    sweep()
    Path("run/trials/00000-001-0.json").unlink()
    os.sched_setaffinity(0, {min(allowed)})
    try:
        summary = headrace.summarize(headrace.resume("run"))
    finally:
        os.sched_setaffinity(0, allowed)
    assert list(summary.trials) == [1, 1]
