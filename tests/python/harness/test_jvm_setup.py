"""Finding, building and ending the JVM peers, with scripts in place of Java and Maven."""

import os
import re
import signal
import tempfile
from pathlib import Path

import pytest
from harness_support import (
    forecast_of,
    headrace_in_background,
    is_alive,
    wait_until,
)

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

FLINK = {"runtime": "flink", "workload": "sum"}
BUILDS = 'echo built >> "$TOOLS/builds"; mkdir "$project/target"'
HANGS = 'echo $$ > "$TOOLS/id" && mv "$TOOLS/id" "$TOOLS/hanging" && exec sleep 600'


class Tools:
    def __init__(self, home):
        self.folder = home / "bin"
        self.scratch = home / "scratch"
        self.folder.mkdir(parents=True)
        self.scratch.mkdir()
        (self.folder / "javac").touch()
        self.java("echo 'java.lang.OutOfMemoryError' >&2; exit 3")
        self.maven(BUILDS)

    def java(self, trial, version="17.0.2"):
        answer = f"""echo 'openjdk version "{version}"' >&2; exit"""
        self._script("java", f'case "$*" in *-version) {answer};; esac\n{trial}')

    def maven(self, build):
        self._script("mvn", f'log="$5"; project="$7"\n{build}')

    def hanging_process(self):
        wait_until((self.folder / "hanging").exists)
        return int((self.folder / "hanging").read_text())

    def _script(self, name, text):
        (self.folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (self.folder / name).chmod(0o755)


@pytest.fixture
def tools(tmp_path, monkeypatch):
    tools = Tools(tmp_path / "jdk")
    monkeypatch.setenv("TOOLS", str(tools.folder))
    monkeypatch.setenv("JAVA_HOME", str(tools.folder.parent))
    monkeypatch.setenv("PATH", f"{tools.folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("TMPDIR", str(tools.scratch))
    monkeypatch.setattr(tempfile, "tempdir", str(tools.scratch))
    return tools


def test_without_java_its_points_are_unavailable_and_the_others_run(monkeypatch, tmp_path, capsys):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    trials = headrace.sweep(runtime=["native", "flink"], tuples=1000, repeats=1, out="run")
    assert re.search("1 point.*unavailable.*Java.*PATH", capsys.readouterr().err)
    assert list(trials.sort_values("runtime").status) == ["unavailable", "ok"]
    finding = headrace.doctor().set_index("check").loc["runtime=storm"]
    assert not finding.ok
    assert "maven" in finding.remedy


@pytest.mark.parametrize(
    ("version", "removed", "reason"),
    [
        ("1.8.0_392", None, "Java 8 is too old"),
        ("21", "javac", "Java 21 has no compiler"),
        ("17.0.2", "mvn", "Maven is not on the PATH"),
    ],
)
def test_what_is_missing_is_named(tools, monkeypatch, version, removed, reason):
    monkeypatch.setenv("PATH", str(tools.folder))
    tools.java("", version)
    if removed:
        (tools.folder / removed).unlink()
    with pytest.raises(headrace.InputError, match=f"{reason}. Install"):
        headrace.run(**FLINK)


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ("runtime=storm workload=sum", "no workload=sum; use ysb"),
        ("runtime=flink workload=algotrader", "no workload=algotrader"),
        ("runtime=flink workload=ysb pattern=win_farm", "no pattern=win_farm for ysb"),
        ("runtime=flink workload=ysb window.length=100", "no count windows"),
        ("runtime=flink workload=skyline sources=2", "one source"),
        ("runtime=flink aggregate=median", "no aggregate=median"),
        ("runtime=flink rate=sustainable", "a fixed rate"),
        ("runtime=flink timeline.interval=10ms", "no timeline"),
        ("runtime=flink rate=1k arrivals=poisson", "arrivals=even"),
        ("runtime=flink input.path=rows.csv input.values=price duration=1s", "reads no file"),
    ],
)
def test_what_a_peer_cannot_do_is_unsupported(tools, keys, reason):
    Path("rows.csv").write_text("price\n1\n2\n")
    status, given = forecast_of(*keys.split())
    assert status == "unsupported"
    assert reason in given


def test_a_dry_run_builds_nothing_and_drops_the_keys_of_this_engine(tools):
    points = headrace.sweep(**FLINK, workers=[1, 3], dry_run=True)
    assert list(points.status) == ["ready", "ready"]
    assert not {"batch", "wait", "capacity", "chain"} & set(points.dropna(axis=1).columns)
    assert not (tools.folder / "builds").exists()


def test_a_failed_build_gives_mavens_reason_once_and_stores_no_server(tools, capsys):
    tools.maven('echo "[ERROR] Unknown host mirror.test -> [Help 1]" > "$log"; exit 1')
    trials = headrace.sweep(runtime=["native", "flink"], tuples=1000, repeats=2, out="run")
    assert capsys.readouterr().err.count("Maven failed: Unknown host mirror.test\n") == 1
    assert sorted(trials.status) == ["ok", "ok", "unavailable", "unavailable"]
    assert not any("mirror.test" in path.read_text() for path in Path("run").rglob("*.json"))


def test_a_jvm_that_dies_fails_its_trial_with_its_last_words(tools):
    trial = headrace.run(**FLINK)
    assert trial.status == "failed"
    assert "exited with status 3: java.lang.OutOfMemoryError" in trial.error
    assert not list(tools.scratch.iterdir())


@pytest.mark.slow
def test_one_build_serves_two_at_once_after_a_killed_one(tools):
    tools.maven(f'mkdir "$project/target"; {HANGS}')
    with headrace_in_background("run", "runtime=flink") as first:
        maven = tools.hanging_process()
        tools.maven(BUILDS)
        with (
            headrace_in_background("run", "runtime=flink") as second,
            headrace_in_background("run", "runtime=flink") as third,
        ):
            for waiter in (second, third):
                assert any("Waiting for another headrace to build" in x for x in waiter.stderr)
            first.kill()
            assert all("OutOfMemoryError" in "".join(x.communicate()) for x in (second, third))
    assert (tools.folder / "builds").read_text() == "built\n"
    wait_until(lambda: not is_alive(maven))


def test_ctrl_c_leaves_no_jvm_and_no_folder(tools):
    tools.java(f"touch litter; {HANGS}")
    with headrace_in_background("run", "runtime=flink") as process:
        jvm = tools.hanging_process()
        assert list(tools.scratch.glob("*/litter"))
        os.killpg(process.pid, signal.SIGINT)
        process.wait()
    assert not is_alive(jvm)
    assert not list(tools.scratch.iterdir())


@pytest.mark.slow
def test_a_timeout_leaves_no_jvm_and_no_folder(tools):
    tools.java(f"touch litter; {HANGS}")
    assert headrace.run(**FLINK, timeout="3s").status == "timeout"
    assert not is_alive(tools.hanging_process())
    assert not list(tools.scratch.iterdir())


def test_a_build_that_has_changed_in_the_cache_is_made_again(tools, private_cache):
    tools.maven(f'{BUILDS}; echo whole > "$project/target/Main.class"')
    headrace.run(**FLINK)
    (compiled,) = private_cache.glob("jvm/*/Main.class")
    compiled.write_text("other\n")
    headrace.run(**FLINK)
    assert compiled.read_text() == "whole\n"
