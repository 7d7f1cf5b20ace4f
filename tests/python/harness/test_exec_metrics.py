"""`headrace exec` of several commands, with the numbers that they print and the steps around."""

import json
import random
import shlex
from html import unescape
from pathlib import Path

import pandas as pd
import pytest
from harness_support import headrace_in_process, trial_files

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")
ONCE = {"allocator": "own", "repeats": 1, "retries": 0}
SCORE = r"score (\d+)"


@pytest.fixture(autouse=True)
def _in_english(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")


def read(text, pattern, name="n", **keys):
    Path("printed").write_bytes(text if isinstance(text, bytes) else text.encode())
    return headrace.exec(["cat", "printed"], metric={name: pattern}, **ONCE | keys).iloc[0]


def lines(path):
    return Path(path).read_text().split()


@pytest.mark.parametrize(
    ("text", "name", "pattern", "value"),
    [
        ("n: 1\rn: 22\r   \rn: 3.5\r\n", "n", r"n: (\S+)$", 3.5),
        ("n: \x1b[1;32m12\x1b[0m3\x1b]0;n: 9\a\n", "n", r"n: (\d+)", 123),
        (b"\xff\0 n: 1,234,567.5.\n", "n", r"n: ([\d,.]+)", 1234567.5),
        ("n: 1\u202f234\n", "n", "n:(.*)", 1234),
        ("n: 1.5e+06", "n", r"n: (\S+)", 1.5e6),
        ("n: 7\nn: 7.0\n", "n", r"n: (\S+)", 7),
        ("n: 1\nn: 2\nn: 3\ndone\n", "n", r"(?s)\A.*n: (\d+)", 3),
        ("GET,1,2\nSET,80,0.5\n", "n", r"^SET,(\d+),", 80),
        ("n: 12.5k req", "n", r"n: ([\d.]+)", 12500),
        ("n: 12.5M tuples", "n", r"n: ([\d.]+)M", 12.5),
        ("p99 1.5ms", "p99_us", r"p99 (\S+)", 1500),
        ("p99 850 µs", "p99_ms", r"p99 (\d+)", 0.85),
        ("heap 2 MiB", "heap_bytes", r"heap (\d+)", 2 * 2**20),
        ("sent 4M", "throughput_per_s", r"sent (\w+)", 4e6),
    ],
)
def test_a_number_is_read_as_a_person_would(text, name, pattern, value):
    trial = read(text, pattern, name)
    assert trial["status"] == "ok", trial["error"]
    assert trial[name] == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "pattern", "reason"),
    [
        ("", r"n: (\d+)", "not found"),
        ("n: 5\rgone", r"n: (\d+)", "not found"),
        ("n: 1\nn: 2\n", r"n: (\d+)", "both 1 and 2"),
        ("n: 1,234", r"n: (\d+)", "part"),
        ("1,234 req", r"(\d+) req", "part"),
        ("1234 req", r".*(\d+) req", "part"),
        ("n: 12.5", r"n: (\d+)", "part"),
        ("n: 1.5e6", r"n: ([\d.]+)", "part"),
        ("n: -5 req", r"(\d+) req", "part"),
        ("n: -5", r"n: (\S+)", "0 or more"),
        ("n: 1e999", r"n: (\S+)", "finite"),
        ("n: nan", r"n: (\S+)", "no number"),
        ("n: 1,5", r"n: (\S+)", "no number"),
        ("n: 0,125", r"n: (\S+)", "no number"),
        ("n: 1.234,5", r"n: (\S+)", "no number"),
        ("n: 1:02", r"n: (\S+)", "no number"),
    ],
)
def test_a_doubtful_number_fails_the_trial(text, pattern, reason):
    trial = read(text, pattern)
    assert trial["status"] == "failed"
    assert reason in trial["error"]
    assert pd.isna(trial["n"])
    assert pd.isna(trial["wall_s"])


def test_a_comma_is_not_guessed_in_another_language():
    assert "LC_ALL" in read("1,234", r"(\S+)", env={"LC_ALL": "de_DE.UTF-8"})["error"]


def test_no_pattern_takes_a_wrong_number():
    chance = random.Random(1)
    patterns = [r"is (\d+)", r"([\d.]+) now", r"is ([\d,]+)", r".*(\d+) now", r"is (\S+)"]
    read_at_all = 0
    for _ in range(40):
        value = chance.uniform(1, 10) * 10 ** chance.randrange(-2, 8)
        text = format(value, chance.choice([".0f", ".2f", ",.0f", ",.3f", "_.1f", ".3e", "g"]))
        trial = read(f"it is {text} now\n", chance.choice(patterns))
        read_at_all += trial["status"] == "ok"
        assert trial["status"] == "failed" or trial["n"] == float(text.replace(",", ""))
    assert read_at_all > 10


def test_standard_error_counts_and_output_may_be_huge():
    script = "yes | head -c 20M; printf '\\033[1mscore 4\\n' >&2; yes >&2 & sleep 0.01; kill $!"
    assert headrace.exec(["sh", "-c", script], metric=f"n={SCORE}", **ONCE)["n"].tolist() == [4]


def test_a_unit_that_changes_fails_also_after_a_resume():
    script = "if [ -e ran ]; then echo took 1.2ms; else echo took 850us; fi; touch ran"
    keys = ONCE | {"repeats": 2, "metric": r"n=took ([\d.]+)", "out": "run"}
    assert headrace.exec(["sh", "-c", script], **keys)["status"].tolist() == ["ok", "failed"]
    assert headrace.resume("run", retry_failed=True)["status"].tolist()[1:] == ["failed"] * 2


def test_a_metric_is_ranked_plotted_limited_and_reported():
    arguments = ["repeats=6", "retries=0", "--out", "run", "--higher-is-better", "score"]
    arguments += ["--metric", f"score={SCORE}", "--metric", r"p99_ms=in (\S+)"]
    arguments += ["--setup", "true", "--cleanup", "true", "--require", "p99_ms<3000us"]
    arguments += ["--command", "echo score 10 in 1ms", "--command", "echo score 20 in 2ms"]
    done = headrace_in_process("exec", *arguments)
    assert done.returncode == 0, done.stderr
    assert "highest first" in done.stdout
    assert "clearly worse than #1" in done.stdout
    assert {"score.png", "p99_ms.png"} <= {path.name for path in Path("run/plots").iterdir()}

    trials = headrace.load("run")
    assert set(trials["allocator"]) == {"own"}
    trials.to_csv("trials.csv", index=False)
    for frame in (trials, pd.read_csv("trials.csv")):
        summary = headrace.summarize(frame)
        assert summary[["score", "rank", "ratio"]].to_numpy().tolist() == [[10, 2, 0.5], [20, 1, 1]]
    assert headrace.resume("run", require="score>15").attrs["outcome"] == "fail"

    page = unescape(Path(headrace.report("run")).read_text())
    assert "clearly ahead" in page
    repeating = page[page.index("headrace exec ") :].partition("</")[0]
    assert (
        headrace_in_process(*shlex.split(repeating)[1:], "--out", "run", "--dry-run").returncode
        == 0
    )


def test_less_is_better_unless_it_is_said_or_is_a_rate():
    commands = ["echo score 10", "echo score 20"]
    for name, ranks in (("n", [1, 2]), ("n_per_s", [2, 1])):
        trials = headrace.exec(commands=commands, metric={name: SCORE}, **ONCE)
        assert headrace.summarize(trials)["rank"].tolist() == ranks


def test_a_gate_follows_the_direction_of_the_metric():
    keys = ONCE | {"repeats": 6, "metric": {"n": SCORE}, "higher_is_better": "n"}
    trials = headrace.exec(commands=["echo score 100", "echo score 90"], **keys)
    trials["disturbed"] = False
    (row,) = headrace.compare(trials, by="command", fail_beyond=5).to_dict("records")
    assert (row["metric"], row["verdict"], row["outcome"]) == ("n", "worse", "fail")


def test_a_stored_metric_that_is_no_number_is_damage(capsys):
    read("score 1", SCORE, out="run")
    (path,) = Path("run/trials").iterdir()
    stored = json.loads(path.read_text())
    path.write_text(json.dumps(stored | {"columns": stored["columns"] | {"n": "one"}}))
    assert headrace.load("run").empty
    assert "damaged" in capsys.readouterr().err


def test_commands_have_a_shell_only_if_they_need_one_and_a_param_is_never_code():
    commands = ["touch {F}-a 'b c'", "echo {F} > {F}-d", ["touch", "$e;"], "touch {F}-a 'b c'"]
    trials = headrace.exec(commands=commands, param={"F": "x; y"}, **ONCE, out="run")
    assert trials["status"].tolist() == ["ok"] * 4
    assert trials["command"].iloc[3] == f"{commands[0]} #2"
    assert {path.name for path in Path().iterdir()} == {"x; y-a", "b c", "x; y-d", "$e;", "run"}


@pytest.mark.parametrize("changed", ["new", "data-1", "undo.sh"])
def test_a_changed_file_of_any_command_is_refused(changed):
    for name in ("old", "new", "data-1", "undo.sh"):
        Path(name).write_text("#!/bin/sh\n")
        Path(name).chmod(0o755)
    commands = ["./old", "./new < data-{N}"]
    headrace.exec(commands=commands, param={"N": 1}, cleanup="sh undo.sh", out="run", **ONCE)
    Path(changed).write_text("#!/bin/sh\n:\n")
    with pytest.raises(headrace.InputError, match=f"{changed} has changed"):
        headrace.resume("run")


def test_setup_runs_once_for_a_point_and_cleanup_after_every_run(capsys):
    steps = {name: f"echo {name} >> log-{{N}}" for name in ("setup", "prepare", "cleanup")}
    keys = ONCE | steps | {"repeats": 2, "param": {"N": [0, 1]}, "out": "run"}
    trials = headrace.exec(commands=["echo run >> log-{N}; exit {N}"], **keys)
    assert trials["status"].tolist() == ["ok", "ok", "failed", "failed"]
    assert lines("log-0") == lines("log-1") == ["setup", *["prepare", "run", "cleanup"] * 2]
    Path("run/trials", min(trial_files("run"))).unlink()
    headrace.resume("run")
    assert lines("log-0")[7:] == ["setup", "prepare", "run", "cleanup"]
    said = capsys.readouterr().err
    assert all(script in said for script in steps.values())


@pytest.mark.parametrize(("step", "times"), [("setup", 1), ("cleanup", 2)])
def test_a_step_that_fails_fails_its_trials(step, times):
    keys = ONCE | {"repeats": 2, step: "echo x >> log; echo why >&2; exit 3"}
    errors = headrace.exec(["true"], **keys)["error"]
    assert errors.tolist() == [f"--{step} exited with status 3: why"] * 2
    assert len(lines("log")) == times


def test_setups_that_write_over_each_other_are_refused():
    keys = ONCE | {"repeats": 2, "param": {"N": [1, 2]}, "metric": {"n": r"(\d+)"}}
    with pytest.raises(headrace.InputError, match="changed built"):
        headrace.exec(["cat", "built"], setup="echo {N} > built", **keys)
    trials = headrace.exec(["cat", "built-{N}"], setup="echo {N} > built-{N}", **keys)
    assert trials["n"].tolist() == trials["param.N"].tolist()


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"metric": "n"}, "NAME=REGEX"),
        ({"metric": "n="}, "empty"),
        ({"metric": "n=(("}, "regular expression"),
        ({"metric": r"n=\d+"}, "0 groups"),
        ({"metric": "a b=(1)"}, "name"),
        ({"metric": "wall_s=(1)"}, "own columns"),
        ({"metric": "allocator=(1)"}, "own columns"),
        ({"metric": ["n=(1)", "n=(2)"]}, "twice"),
        ({"metric": "rps=(1)", "higher_is_better": "rsp"}, "'rps'"),
        ({"metric": "rps=(1)", "require": "rpss>1"}, "'rps'"),
        ({"command": ["true"]}, "as well as"),
        ({"commands": ["echo 'a"]}, "quote"),
        ({"commands": ["true", " "]}, "no program"),
        ({"commands": ["true", "./absent"]}, "not found"),
        ({"service": "true"}, "--ready"),
        ({"ready": "true"}, "--service"),
        ({"service": "./absent", "ready": "true"}, "not found"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(arguments, reason):
    with pytest.raises(headrace.InputError, match=reason):
        headrace.exec(**{"commands": ["true"]} | arguments)
    assert not Path("results").exists()
