"""A stored run, or a cached file, never stands for something that has since changed."""

import os
from pathlib import Path

import pytest
import yaml
from harness_support import REPOSITORY, TINY, compile_library, headrace_in_process

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def measure(command, **options):
    return headrace.exec(command, **{"allocator": "own", "repeats": 2, "out": "run"} | options)


@pytest.mark.parametrize(
    ("file", "command", "options"),
    [
        ("s.sh", ["sh", "s.sh"], {}),
        ("s.sh", ["sh", "-c", "true;sh<s.sh|cat"], {}),
        ("my s.sh", ["sh", "-c", "sh 'my s.sh'"], {}),
        ("my s.sh", ["sh", "-c", r"sh my\ s.sh"], {}),
        ("s.sh", ["sh", "-c", "cat *.sh"], {}),
        ("s.sh", ["sh", "-c", 'sh "$PWD/s.sh"'], {}),
        ("bin/s.sh", ["sh", "-c", "cd bin && sh x.sh || sh ./s.sh"], {}),
        ("bin/tool", ["env", "tool"], {}),
        ("s.sh", ["grep", "--file=s.sh", "-q"], {"input": "other"}),
        ("s.sh", ["grep", "-fs.sh", "-q"], {"input": "other"}),
        ("2.sh", ["sh", "{N}.sh"], {"param": {"N": 2}}),
        ("s.sh", ["sh", "-c", "sh $SCRIPT"], {"env": {"SCRIPT": "s.sh"}}),
        ("s.sh", ["sh"], {"input": "s.sh", "prepare": "true"}),
        ("s.sh", ["./s.sh"], {"prepare": "true"}),
        ("s.sh", ["./made"], {"prepare": "cp s.sh made"}),
    ],
)
def test_a_changed_file_that_the_command_names_is_refused(file, command, options, monkeypatch):
    Path("bin").mkdir()
    monkeypatch.setenv("PATH", f"{Path('bin').absolute()}:{os.environ['PATH']}")
    for name in (file, "other"):
        Path(name).write_text("#!/bin/sh\ntrue 1\n")
        Path(name).chmod(0o755)
    assert set(measure(command, **options).status) == {"ok"}
    assert len(measure(command, **options)) == 2
    Path(file).write_text("#!/bin/sh\ntrue 2\n")
    with pytest.raises(headrace.InputError, match=f"{Path(file).name} has changed"):
        measure(command, **options)
    with pytest.raises(headrace.InputError, match="has changed"):
        headrace.resume("run")


@pytest.mark.parametrize("existed", [False, True])
def test_a_programs_own_outputs_may_change_or_go(existed, capsys):
    command = ["sh", "-c", "date +%N >> log; echo same > out; cat /proc/uptime > /dev/null"]
    if existed:
        Path("log").write_text("old")
        Path("out").write_text("same\n")
    measure(command)
    Path("log").unlink()
    Path("out").write_text("edited")
    Path("run/trials/00000-001-0.json").unlink()
    assert list(measure(command).status) == ["ok", "ok"]
    assert "changed" not in capsys.readouterr().err


def test_a_file_that_changes_in_the_middle_of_a_sweep_is_named(capsys):
    Path("data").write_text("1")
    Path("s.sh").write_text("if [ -e once ]; then echo 2 > data; fi; touch once")
    measure(["sh", "s.sh", "data"])
    assert "data changed" in capsys.readouterr().err


def test_a_kernel_is_rebuilt_if_its_cache_changed_and_refused_if_its_library_did(private_cache):
    Path("empty.cpp").write_text("int version = 1;")
    compile_library("libown.so", "empty.cpp")
    kernel = REPOSITORY / "experiments" / "kernels" / "top_mean.cpp"
    options = {"flags": "-O0", "libs": "-L. -lown"}
    keys = TINY | {"workload": str(kernel), "kernel": options, "repeats": 1}
    headrace.sweep(**keys, out="run")
    (cached,) = private_cache.glob("kernels/*/*.so")
    cached.write_bytes(bytes(cached.stat().st_size))
    assert headrace.run(**keys)["status"] == "ok"

    Path("empty.cpp").write_text("int version = 2;")
    compile_library("libown.so", "empty.cpp")
    with pytest.raises(headrace.InputError, match=r"libown\.so has changed"):
        headrace.resume("run")


def test_a_finished_sweep_follows_the_plots_that_its_experiment_now_has():
    def write(*plots):
        Path("e.yaml").write_text(yaml.safe_dump({"set": TINY | {"repeats": 1}, "plots": [*plots]}))

    kept, changed = {"y": "wall_s"}, {"y": "cpu_s", "name": "cost"}
    write(kept, changed, {"y": "user_s"})
    headrace.sweep("e.yaml", out="run")
    Path("run/plots").mkdir()
    for name in ("wall_s", "cost", "user_s", "mine"):
        Path(f"run/plots/{name}.svg").write_text("old")

    write(kept, changed | {"y": "power_w"}, {"y": "peak_rss_bytes"})
    ended = headrace_in_process("sweep", "e.yaml", "--out", "run")
    assert ended.returncode == 0 and "0 trials to run" in ended.stderr
    drawn = {path.stem: path.read_text() for path in Path("run/plots").glob("*.svg")}
    assert drawn.keys() == {"wall_s", "cost", "memory", "mine"}
    assert "Power" in drawn["cost"] and drawn["mine"] == "old"
    assert "peak_rss_bytes" in Path("run/experiment.yaml").read_text()
    page = headrace.report("run").read_text()
    assert "peak_rss_bytes" in page and "user_s" not in page
