"""`headrace exec` on real programs: what is measured, and what a failure is worth."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest
import yaml
from fake_sysfs import FakeSysfs
from harness_support import (
    hanging_processes,
    headrace_command,
    headrace_in_background,
    headrace_in_process,
    is_alive,
    trial_files,
)

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")
MIB = 2**20
ONCE = {"allocator": "glibc", "repeats": 1}
# Numbers the runs from 1, in $n.
COUNTING = "echo >> runs; n=$(wc -l < runs); "
HANGING_THIRD = COUNTING + (
    "[ $n = 3 ] || exit 0; (trap '' TERM; exec setsid sleep 120) & "
    "echo $$ $! > ids; mv ids hanging; wait"
)


def shell(script, **keys):
    return headrace.exec(["sh", "-c", script], **ONCE | keys)


def lines(path):
    return Path(path).read_text().splitlines()


def python(code):
    return f"{sys.executable} -S -c '{code}'"


def test_the_command_stores_ranks_and_plots():
    odd = [b"\xff\x1b[2J", "${oc.env:HOME}", "$a$ $\\frac$", "'\"", "", "--", "{other}", "${N}"]
    script = 'printf "%s\\n" "$@" "$V" > got-{N}; sleep 0.03'
    keys = ["allocator=glibc", "repeats=2", "param.N=1,$\\x$", "env.V='a,${b}'", "--out", "run"]
    odd = list(map(os.fsdecode, odd))
    done = headrace_command(
        "exec", *keys, "--", "sh", "-c", script.replace("{N}", "'{N}'"), "sh", *odd
    )
    assert done.returncode == 0, done.stderr
    for name in ("got-1", "got-$\\x$"):
        assert os.fsdecode(Path(name).read_bytes()).split("\n") == [*odd, "a,${b}", ""]
    assert "Ranking by time" in done.stdout
    assert "\x1b" not in done.stdout + done.stderr
    assert done.stderr.count("Warning") == done.stderr.count("Warning: Disturbed")
    plots = {path.stem for path in Path("run/plots").glob("*.png")}
    assert plots == {"time", "memory", "timeline"}
    stored = yaml.safe_load(Path("run/experiment.yaml").read_text())
    assert stored["set"]["program.command"][4:] == odd
    assert json.loads(Path("run/manifest.json").read_text())["format"] == 1


@pytest.mark.parametrize("format", ["table", "markdown", "csv", "json"])
def test_values_with_any_bytes_can_be_shown(format, capsys):
    values = [b"\xff", b"\xfe", "\x1b[2J"]
    trials = shell('printf %s "$V" >&2; test "$V" = "$(printf "\\377")"', env={"V": values})
    assert list(trials["status"]) == ["ok", "failed", "failed"]
    assert len(headrace.summarize(trials)) == 3
    headrace.show(trials, format=format)
    assert b"\x1b" not in capsys.readouterr().out.encode()


def test_the_peak_is_the_programs_own():
    ballast = b"x" * (500 * MIB)
    (large,) = shell("exec " + python(f'b"x" * {200 * MIB}'))["peak_rss_bytes"]
    (small,) = headrace.exec(["true"], **ONCE)["peak_rss_bytes"]
    assert 200 * MIB < large < 220 * MIB
    assert 0 < small < 5 * MIB < len(ballast)


def test_a_tree_has_a_largest_peak_and_a_peak_of_its_sum():
    def hold(mib, own, other):
        return python(
            f'import os, time\nx = b"x" * {mib * MIB}\nopen("{own}", "w")\n'
            f'while not os.path.exists("{other}"): time.sleep(0.01)\ntime.sleep(0.2)'
        )

    trials = shell(f"{hold(40, 'a', 'b')} & {hold(80, 'b', 'a')}; wait")
    trial = trials.iloc[0]
    assert 80 * MIB < trial["peak_rss_bytes"] < 100 * MIB
    assert 120 * MIB < trial["peak_total_rss_bytes"] < 160 * MIB
    assert trial["processes"] == 3
    assert trial["minor_faults"] > 0
    samples = headrace.timeline(trials)
    assert samples["rss_bytes"].max() == trial["peak_total_rss_bytes"]
    assert samples["time_s"].is_monotonic_increasing
    assert 0 <= samples["time_s"].min() <= samples["time_s"].max() <= trial["wall_s"]


def test_an_orphan_counts_towards_the_peak_and_the_cpu_time():
    work = python(f'import time\nb"x" * {60 * MIB}\nwhile time.process_time() < 0.1: pass')
    trial = shell(f"({work} &) | cat").iloc[0]
    assert trial["peak_rss_bytes"] > 60 * MIB
    assert trial["cpu_s"] >= 0.099


def test_what_is_left_running_is_killed_and_told_of(capsys):
    assert list(shell("setsid sleep 120 & echo $! > id")["status"]) == ["ok"]
    assert not is_alive(lines("id")[0])
    assert "left processes running" in capsys.readouterr().err


@pytest.mark.usefixtures("unlocked")
def test_an_interrupt_keeps_finished_runs_and_leaves_no_descendant():
    keys = ["allocator=glibc", "repeats=5", "--out", "run"]
    with headrace_in_background("exec", *keys, "--", "sh", "-c", HANGING_THIRD) as process:
        processes = hanging_processes()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert not any(map(is_alive, processes))
    assert list(headrace.load("run")["status"]) == ["ok", "ok"]


def test_only_resume_starts_a_stored_command(capsys):
    shell(COUNTING, repeats=2, out="run", env={"A": "b c"}, prepare="true 7")
    Path("run/trials/00000-001-0.json").unlink()
    kept = trial_files("run")
    headrace.show("run")
    for call in (headrace.sweep, headrace.figures):
        with pytest.raises(headrace.InputError, match="`headrace resume` on that run"):
            call("run/experiment.yaml")
    with pytest.raises(headrace.InputError, match="headrace exec"):
        headrace.run(program={"command": ["sh", "-c", COUNTING]})
    assert len(lines("runs")) == 2

    capsys.readouterr()
    assert list(headrace.resume("run")["status"]) == ["ok", "ok"]
    said = capsys.readouterr().err
    assert all(part in said for part in (f"sh -c '{COUNTING}'", "true 7", "env.A='b c'"))
    assert len(lines("runs")) == 3
    assert kept.items() <= trial_files("run").items()


@pytest.mark.usefixtures("unlocked")
def test_a_timeout_leaves_no_descendant_and_the_rest_run():
    trials = shell(HANGING_THIRD, repeats=5, timeout=1)
    assert list(trials["status"]) == ["ok", "ok", "timeout", "ok", "ok"]
    assert list(trials["wall_s"].isna()) == [False, False, True, False, False]
    assert not any(map(is_alive, hanging_processes()))


@pytest.mark.parametrize("same_output", [False, True])
def test_megabytes_of_any_bytes_on_both_outputs_block_nothing(same_output):
    flood = "head -c 5000000 /dev/zero | tr '\\0' '\\377'"
    assert list(shell(f"{flood} >&2; {flood}", same_output=same_output)["status"]) == ["ok"]


def test_a_failed_run_has_no_time_and_no_rank(capsys):
    script = (
        "[ {CASE} = B ] && kill -SEGV $$; " + COUNTING + "[ $n = 3 ] && exit 3; sleep 0.$((2 * n))"
    )
    trials = shell(script, repeats=3, param={"CASE": ["A", "B"]})
    a, b = (row for _, row in headrace.summarize(trials).iterrows())
    assert list(trials["exit_code"]) == [0, 0, 3, *[-signal.SIGSEGV] * 3]
    assert trials.loc[2:, ["wall_s", "peak_rss_bytes", "energy_j"]].isna().all(axis=None)
    assert (a["trials"], a["failed"], a["rank"]) == (2, 1, 1)
    assert a["wall_s"] == pytest.approx(trials["wall_s"][:2].mean())
    assert (b["trials"], b["failed"]) == (0, 3)
    assert b[["wall_s", "rank", "time_ratio"]].isna().all()
    headrace.show(trials)
    table = capsys.readouterr().out
    assert all(part in table for part in ("status 3", "Segmentation fault", "Not ranked"))


def test_fail_fast_stops_and_a_dry_run_starts_nothing():
    points = shell(COUNTING, param={}, env={"A": [1, 2]}, prepare=COUNTING, dry_run=True)
    assert list(points["status"]) == ["ready", "ready"]
    assert not list(Path().iterdir())
    assert list(shell("exit 1", repeats=4, fail_fast=True)["status"]) == ["failed"]


def test_prepare_comes_before_every_run_and_takes_params_as_text():
    value = "a b'\"; $(touch ran) `touch ran` *"
    prepare = """printf '%s\\n' {V} "<{V}>" '<{V}>' "'{V}" \\'{V} '{other}' >> log"""
    shell("echo run >> log", prepare=prepare, param={"V": value}, repeats=2, warmup=1)
    prepared = [value, f"<{value}>", f"<{value}>", f"'{value}", f"'{value}", "{other}"]
    assert lines("log") == [*prepared, "run"] * 3
    assert not Path("ran").exists()


def test_prepare_is_not_measured_and_may_make_the_program():
    prepare = python(f'b"x" * {50 * MIB}') + "; cp /bin/cat made; echo > input"
    trial = headrace.exec(["./made"], prepare=prepare, input="input", **ONCE).iloc[0]
    assert (trial["status"], trial["malloc_library"]) == ("ok", "libc.so.6")
    assert trial["peak_rss_bytes"] < 10 * MIB


def test_a_failed_prepare_fails_the_trial():
    trial = shell(COUNTING, prepare="echo no disk >&2; exit 4").iloc[0]
    assert trial["error"] == "--prepare exited with status 4: no disk"
    assert not Path("runs").exists()


def test_every_run_reads_the_whole_input_which_may_not_change():
    Path("in 1.txt").write_bytes(b"\xef\xbb\xbfa\r\n\0")
    keys = {"input": "in {N}.txt", "param": {"N": 1}, "repeats": 2, "out": "run"}
    shell("cat >> seen", **keys)
    assert Path("seen").read_bytes() == 2 * Path("in 1.txt").read_bytes()
    Path("in 1.txt").write_text("other")
    with pytest.raises(headrace.InputError, match="has changed"):
        shell("cat >> seen", **keys)


def test_a_rebuilt_program_does_not_join_an_old_run():
    Path("tool").write_text("#!/bin/sh\n")
    Path("tool").chmod(0o755)
    headrace.exec(["./tool"], out="run", **ONCE)
    Path("tool").write_text("#!/bin/sh\ntrue\n")
    with pytest.raises(headrace.InputError, match="has changed"):
        headrace.resume("run")


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_first_point_gives_the_output_that_all_must_print(seed):
    keys = {"env": {"V": ["a", "b", "c", "ab"]}, "same_output": True, "seed": seed, "repeats": 2}
    trials = shell('printf %.1s "$V"; echo $$ >&2', out="run", **keys)
    statuses = ["ok"] * 2 + ["failed"] * 4 + ["ok"] * 2
    assert list(trials["status"]) == statuses
    assert list(headrace.summarize(trials)["verified"].fillna(False)) == [True, False, False, True]
    assert list(headrace.resume("run", retry_failed=True)["status"]).count("ok") == 4


def test_unchecked_output_is_not_called_verified():
    assert shell("echo $$", repeats=2)["verified"].isna().all()


def test_values_reach_the_program_as_typed(monkeypatch):
    monkeypatch.setenv("V", "inherited")
    keys = {"param": {"N": ["007", "1.10", "1.0", 1, 0.5, "{N}"]}, "env": {"V": [None, "<{N}>"]}}
    trials = shell('echo "{N} $V" >> log', **keys)
    typed = ["007", "1.10", "1.0", "1", "0.5", "{N}"]
    expected = [f"{each} {value}" for each in typed for value in ("inherited", f"<{each}>")]
    assert sorted(lines("log")) == sorted(expected)
    assert len(headrace.summarize(trials)) == 12


def test_cpus_confine_the_program():
    last = max(os.sched_getaffinity(0))
    trial = shell("grep Cpus_allowed_list /proc/self/status > log", cpus=last).iloc[0]
    assert (lines("log")[0].split()[-1], trial["cores"]) == (str(last), 1)


@pytest.mark.slow
def test_a_program_may_itself_run_a_trial():
    inner = "import headrace; headrace.exec(['true'], allocator='own', repeats=1, out='inner')"
    trials = headrace.exec([sys.executable, "-c", inner], timeout=120, **ONCE)
    assert list(trials["status"]) == list(headrace.load("inner")["status"]) == ["ok"]


def test_energy_is_measured_where_it_can_be_and_else_labelled(tmp_path, monkeypatch):
    monkeypatch.setenv("HEADRACE_SYSFS", str(tmp_path / "sys"))
    trial = shell("sleep 0.02").iloc[0]
    assert trial["energy_source"] == "estimated"
    model = 0.74 * trial["cores"] * trial["wall_s"] + 2.76 * trial["cpu_s"]
    assert trial["energy_j"] == pytest.approx(model)

    sysfs = FakeSysfs(tmp_path / "sys")
    sysfs.rapl("intel-rapl:0", "package-1-die-0", 0)
    counter = "sys/class/powercap/intel-rapl:0/energy_uj"
    trial = shell(f"echo 7000000 > new; mv new {counter}; sleep 0.02").iloc[0]
    assert trial["energy_source"] == "rapl"
    assert trial["energy_j"] == trial["package1_die0_energy_j"] == 7


@pytest.mark.parametrize(
    ("command", "keys", "message"),
    [
        ("ls -l", {}, "is not a list"),
        ([], {}, "names no program"),
        (["ls -l"], {}, "each argument as its own word"),
        (["no-such-program"], {}, "is not on PATH"),
        (["/"], {}, "not an executable file"),
        (["true", "a\0"], {}, "NUL"),
        (["true", "{n}", "${N}"], {"param": {"N": 1}}, "the command has no {N}"),
        (["true"], {"param": {"a-b": 1}}, "letters, digits"),
        (["true"], {"env": {"LD_PRELOAD": "a.so"}}, "allocator=PATH.so"),
        (["true"], {"workers": 2}, "does not apply to a program"),
        (["true"], {"repeat": 2}, "Did you mean 'repeats'"),
        (["true"], {"warmup": [1, 2]}, "cannot vary"),
        (["true"], {"input": "missing.txt"}, "no such file"),
        (["true"], {"allocator": "slab"}, "cannot be preloaded"),
        (["true"], {"allocator": "pool"}, "cannot be preloaded"),
        (["true"], {"allocator": "slab+jemalloc"}, "cannot be preloaded"),
        (["true"], {"allocator": "jemaloc"}, "Did you mean 'jemalloc'"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(command, keys, message):
    with pytest.raises(headrace.InputError) as refusal:
        headrace.exec(command, **ONCE | keys)
    assert message in str(refusal.value)
    assert not list(Path().iterdir())


def test_the_command_line_needs_two_dashes():
    done = headrace_in_process("exec", "ls")
    assert (done.returncode, done.stdout) == (2, "")
    assert "after --" in done.stderr


@pytest.mark.slow
def test_a_long_timeline_is_thinned_and_keeps_its_peak():
    burst = python(f'import time\nx = b"x" * {50 * MIB}\ntime.sleep(0.2)')
    trials = shell(f"{burst}; exec sleep 8", timeline={"interval": "1ms"})
    samples = headrace.timeline(trials)
    assert len(samples) <= 512
    assert samples["time_s"].is_monotonic_increasing
    assert samples["rss_bytes"].max() > 50 * MIB > 10 * samples["rss_bytes"].iloc[-1]
