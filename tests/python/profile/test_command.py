"""A profile's folder, its pictures, its refusals, and the figures that are profiles."""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from harness_support import TINY, headrace_in_process

import headrace
from headrace import InputError

SMALL = {"shell_model": {"scale": 0.01}}


def texts_in(svg):
    return {each.text for each in ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")}


@pytest.fixture
def no_tools(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent / "none"))


@pytest.mark.parametrize(
    ("tool", "rounds", "pictures", "name"),
    [
        ("strace", 1, ["calls"], "mmap"),
        pytest.param("heaptrack", 1, ["sites", "sizes"], "allocate_tiny", marks=pytest.mark.slow),
        pytest.param(
            *("perf", 100_000, ["functions", "flame", "allocator", "cores"], "malloc"),
            marks=pytest.mark.slow,
        ),
    ],
)
def test_the_command_prints_and_draws(needs, in_tmp_path, subject, tool, rounds, pictures, name):
    needs(f"profile --with {tool}")
    keys = ["allocator=glibc,tcmalloc", "env.X=$a$<b>", "--out", "p"]
    done = headrace_in_process("profile", "--with", tool, *keys, "--", subject, rounds)
    assert done.returncode == 0, done.stderr
    assert name in done.stdout
    assert "allocator=tcmalloc against allocator=glibc" in done.stdout
    assert {path.name for path in Path("p/plots").iterdir()} == {
        f"{each}.{kind}" for each in [*pictures, "difference"] for kind in ("png", "svg", "pdf")
    }
    texts = texts_in(f"p/plots/{pictures[0]}.svg")
    assert name in texts
    assert any("env.X=$a$<b>" in text for text in texts)
    assert Path("p/stacks.speedscope.json").exists() == (tool == "perf")
    if tool == "perf":
        opened = json.loads(Path("p/stacks.speedscope.json").read_text())
        names = [frame["name"] for frame in opened["shared"]["frames"]]
        rows = [
            (";".join(names[frame] for frame in sample), weight)
            for each in opened["profiles"]
            for sample, weight in zip(each["samples"], each["weights"], strict=True)
        ]
        stacks = pd.read_csv("p/stacks.csv")
        assert [stack for stack, _ in rows] == list(stacks["stack"])
        assert [weight for _, weight in rows] == pytest.approx(list(stacks["cpu_s"]))
    summary = pd.read_csv("p/summary.csv")
    assert all(Path("p", raw).stat().st_size for raw in summary["raw_file"])


def test_a_folder_is_resumed_and_never_overwritten(profile):
    first = profile("strace", out="p", seed=[1, 2], **TINY)
    kept = Path("p/points/0/strace.txt").read_bytes()
    assert "/" not in Path("p/points/0/result.json").read_text()
    Path("p/points/1/result.json").unlink()
    again = profile("strace", out="p", seed=[1, 2], **TINY)
    assert Path("p/points/0/strace.txt").read_bytes() == kept
    assert again["summary"]["wall_s"].eq(first["summary"]["wall_s"]).tolist() == [True, False]
    with pytest.raises(InputError, match="different profile"):
        profile("strace", out="p", seed=[1, 3], **TINY)
    with pytest.raises(InputError, match="not a profile"):
        profile("strace", out="p/points", **TINY)
    with pytest.raises(InputError, match="not a run"):
        headrace.sweep(out="p", **TINY)


@pytest.mark.parametrize(
    ("arguments", "keys", "message"),
    [
        (["pref"], {}, "Did you mean 'perf'"),
        (["perf"], {"repeats": 3}, "each point once"),
        (["perf"], {"seed": range(8)}, "8 points"),
        (["perf"], {"input": "a.txt"}, "for a program"),
        (["perf", "ls -l"], {}, "not a list"),
        (["perf"], {}, "apt-get install linux-perf"),
        (["heaptrack"], {}, "apt-get install heaptrack"),
        (["strace"], {}, "apt-get install strace"),
    ],
)
def test_refusals_leave_nothing_behind(in_tmp_path, no_tools, arguments, keys, message):
    with pytest.raises(InputError, match=message):
        headrace.profile(*arguments, **keys)
    assert not any(in_tmp_path.iterdir())


def test_doctor_gives_the_remedy(no_tools):
    found = headrace.doctor().set_index("check")
    assert not found["ok"]["profile --with perf"]
    assert "apt-get install linux-perf" in found["remedy"]["profile --with perf"]


def test_a_finished_figure_is_drawn_again_and_one_without_its_tool_is_unavailable(
    needs, in_tmp_path, request
):
    needs("profile --with heaptrack")
    (files,) = headrace.figures("thesis-2.3", out="f", **SMALL)["files"]
    assert files == [f"f/thesis-2.3.{kind}" for kind in ("png", "svg", "pdf", "csv", "tex")]
    assert any("stand-in for LSU3shell" in text for text in texts_in(files[1]))
    stored = json.loads(Path("f/thesis-2.3/points/0/result.json").read_text())
    assert pd.read_csv(files[3])["bytes"].sum() == stored["totals"]["allocated_bytes"]

    request.getfixturevalue("no_tools")
    made = headrace.figures("thesis-2.3", "thesis-2.4", out="f", **SMALL)
    assert made["files"].tolist() == [files, []]
    assert "unavailable: heaptrack is not installed" in made["error"][1]
    with pytest.raises(InputError, match="Nothing can run: heaptrack is not installed"):
        headrace.figures("thesis-2.4", out="f", **SMALL)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("profile: {with: perf}", "`profile: show` is missing"),
        ("profile: {with: [perf], show: flame}", "`profile: with` must be text"),
        ("profile: {with: strace, show: flame}", "no picture 'flame'"),
        ("profile: {with: perf, show: difference}", "two points"),
        ("extends: thesis-2.1\nplots: [{x: workers}]", "Keep one"),
    ],
)
def test_bad_profile_sections(in_tmp_path, text, message):
    Path("mine.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        headrace.figures("mine.yaml")
