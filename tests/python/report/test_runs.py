"""The report of a sweep, or of a program's runs."""

import html
import json
import platform
import re
import shutil
import subprocess

import pytest
import yaml
from harness_support import REPOSITORY, edit_json, headrace_in_process
from report.folders import cards, commands, failing, page_of, section, speeds, store_run, words

import headrace


def test_the_command_reports_a_run_of_format_1(in_tmp_path):
    shutil.copytree(REPOSITORY / "tests/python/harness/format1", "old")
    done = headrace_in_process("report", in_tmp_path / "old", "--to", "pages/old.html")
    assert (done.returncode, done.stdout) == (0, "pages/old.html\n")
    assert "The highest throughput is 2.98 M" in done.stderr and "Warning" not in done.stderr

    page = (in_tmp_path / "pages/old.html").read_text()
    order = ["best", "plots", "results", "warnings", "failures", "machine", "repeat"]
    assert re.findall(r'<section id="(\w+)"', page) == order
    assert page.count('src="data:image/svg+xml') == 4
    assert "2.98M" in section(page, "results")
    assert "unavailable At 2 of 4 points" in words(section(page, "warnings"))
    assert "Xeon" in section(page, "machine")
    stored = html.unescape(re.search(r"<pre>(.*?)</pre>", page, re.DOTALL)[1])
    assert yaml.safe_load(stored) == yaml.safe_load((in_tmp_path / "old/experiment.yaml").open())
    assert str(in_tmp_path) not in page


@pytest.mark.parametrize(
    ("repeats", "noise", "standing"),
    [(6, 0.01, "clearly ahead"), (6, 0.3, "not clearly ahead"), (1, 0, "too few trials to tell")],
)
def test_a_lead_is_clear_only_beyond_the_noise(tmp_path, repeats, noise, standing):
    store_run(tmp_path, speeds(slow=1e6, fast=11e6, close=10e6), repeats, noise)
    (card,) = cards(page_of(tmp_path))
    assert card.startswith(f"Throughput fast 11.0 M tuples/s {standing} 1.1")
    assert ("No clear difference from the next" in card) == (standing != "clearly ahead")


def test_a_noisy_third_keeps_the_lead_from_being_clear(tmp_path):
    store_run(tmp_path, speeds(first=12e6, second=10e6, wild=9e6))
    for path, speed in zip(sorted(tmp_path.glob("trials/00002-*")), [1e6, 17e6] * 3, strict=True):
        edit_json(
            path, columns=json.loads(path.read_text())["columns"] | {"throughput_per_s": speed}
        )
    (card,) = cards(page_of(tmp_path))
    assert "not clearly ahead" in card
    assert card.endswith("No clear difference from wild.")


@pytest.mark.parametrize(
    "work",
    [
        [{"workload": "sum"}, {"workload": "ysb"}],
        [{"rate": 1000}, {"rate": 2000}],
        [{"variant": "a", "window.length": 10}, {"variant": "b", "window.length": 20}],
        [{"workload": "pipeline", "workers": 1}, {"workload": "pipeline", "workers": 2}],
    ],
)
def test_different_work_is_not_ranked(tmp_path, work):
    results = {"throughput_per_s": 1e6, "latency_p99_us": 5.0}
    page = page_of(store_run(tmp_path, [(keys, results) for keys in work]))
    assert not cards(page)
    assert "differ in their work or offered rate" in page


def test_each_rate_has_its_own_best_among_those_that_kept_up(tmp_path):
    def point(wait, rate, latency, watts, kept_up=True):
        results = {"latency_p99_us": latency, "power_w": watts, "energy_source": "estimated"}
        return {"wait": wait, "rate": rate}, results | {"kept_up": kept_up}

    points = [point("spin", 10, 2.0, 9.0), point("block", 10, 50.0, 3.0)]
    points += [point("spin", 99, 4.0, 9.0), point("block", 99, 1.0, 4.0, kept_up=False)]
    page = page_of(store_run(tmp_path, points))
    assert [re.split(" clearly| has no", card)[0] for card in cards(page)] == [
        "p99 latency wait=spin 2.00 µs",
        "Power wait=block 3.00 W estimated",
        "p99 latency wait=spin 4.00 µs",
        "Power wait=spin 9.00 W estimated",
    ]
    assert re.findall("<h3>(.*)</h3>", page) == ["rate=10", "rate=99"]
    assert "Did not keep up, so not ranked: wait=block." in page
    assert "~3.00 W 2.97 W–3.03 W" in words(section(page, "results"))


def test_an_estimate_does_not_beat_a_measurement(tmp_path):
    points = [
        ({"variant": source}, {"tuples_per_j": each, "energy_source": source})
        for source, each in {"rapl": 10.0, "estimated": 99.0}.items()
    ]
    assert cards(page_of(store_run(tmp_path, points))) == [
        "Energy efficiency rapl 10.0 tuples/J has no rival"
    ]


@pytest.mark.parametrize(
    ("limit", "repeats", "outcome", "named"),
    [
        ("throughput_per_s>500k", 6, "met", []),
        ("throughput_per_s>2M", 6, "not met", ["slow"]),
        ("throughput_per_s>500k", 2, "cannot tell", ["fast", "slow"]),
    ],
)
def test_the_page_judges_the_limits_of_its_run(tmp_path, limit, repeats, outcome, named):
    store_run(tmp_path, speeds(fast=9e6, slow=1e6), repeats, require=[limit])
    said = words(section(page_of(tmp_path), "limits"))
    assert said.startswith(f"Limits {outcome} {limit}")
    assert re.findall(r"variant=(\w+)", said) == named
    shutil.rmtree(tmp_path / "trials")
    assert words(section(page_of(tmp_path), "limits")).startswith("Limits not met")


def warnings_of(folder):
    return re.findall("<dt>(.*?)</dt>", section(page_of(folder), "warnings"))


@pytest.mark.parametrize(
    ("keys", "results", "titles"),
    [
        ({}, {"steal_share": 0.01, "late_tuples": 0, "kept_up": True}, []),
        ({}, {"oversubscribed": True, "kept_up": False}, ["oversubscribed", "fell behind"]),
        ({}, {"late_tuples": 3, "steal_share": 0.2}, ["disturbed", "late tuples"]),
        ({}, {"disturbed": True, "steady": False}, ["disturbed", "not steady"]),
        ({}, {"mixed_cores": True, "shared_cores": True}, ["mixed cores", "shared cores"]),
        (
            {"workload": "shell_model"},
            {"energy_source": "estimated"},
            ["stand-in", "estimated energy"],
        ),
        ({}, {"status": "unsupported", "error": "no such plan"}, ["unsupported"]),
    ],
)
def test_warnings_follow_from_the_trials(tmp_path, keys, results, titles):
    assert warnings_of(store_run(tmp_path, [(keys, results)])) == titles


def test_an_unfinished_run_of_two_builds_says_so(tmp_path):
    store_run(tmp_path, speeds(a=1e6))
    first, second, *_ = sorted(tmp_path.glob("trials/*"))
    first.rename(second.with_name("00000-001-1.json"))  # A second attempt fills no other repeat.
    edit_json(second, engine_sha256="f" * 64, columns={"repeat": 1, "status": "failed"})
    assert warnings_of(tmp_path) == ["unfinished", "few repeats"]
    edit_json(tmp_path / "trials/00000-002-0.json", engine_sha256="f" * 64)
    assert "mixed builds" in warnings_of(tmp_path)

    shutil.rmtree(tmp_path / "trials")
    assert "lacks 6 of its 6 trials" in page_of(tmp_path)


def test_reasons_of_failure_keep_only_the_paths_that_were_typed(tmp_path, monkeypatch):
    monkeypatch.setattr(platform, "node", lambda: "lab7.example.org")
    error = "lab7: /home/ann/My Files/lib.so cannot read /data/in.csv, 3 tuples/s."
    points = [failing(error, **{"input.path": "/data/in.csv"})]
    page = page_of(store_run(tmp_path, points, require=["power_w<5"]))
    assert "lib.so" in section(page, "limits") and "/home/ann" not in page
    assert "No trial is ok" in page
    assert words(section(page, "failures")).endswith(
        "(host): …/lib.so cannot read /data/in.csv, 3 tuples/s. failed 6"
    )


def test_a_plot_that_cannot_be_drawn_becomes_a_note(tmp_path):
    plots = [{"y": "power_w"}, "nonsense", {"title": "Drawn"}]
    plotted = section(page_of(store_run(tmp_path, speeds(a=1e6), plots=plots)), "plots")
    assert re.search("Power is not drawn.* no power_w", plotted)
    assert "A plot is not drawn" in plotted
    assert re.findall('alt="(.*?)"', plotted) == ["Plot: Drawn"]


def test_a_large_run_is_cut_short_and_says_so(tmp_path):
    points = [
        ({"keys": keys, "batch": batch}, {"throughput_per_s": 1e6 + batch})
        for keys in range(1, 32)
        for batch in range(1, 35)
    ]
    page = page_of(store_run(tmp_path, points, repeats=1, plots=[{"x": "batch", "by": "keys"}]))
    assert section(page, "results").count("<tr>") == 1 + 1000
    for note in ("first 1,000 of 1,054 points", "first 12 of 31 groups", "It has 31 series"):
        assert note in page


def test_a_programs_command_is_given_back_word_for_word(in_tmp_path):
    program = ["true", "it's $HOME; {N}", "", "two\nlines", "\udcff"]
    keys = {"param.N": ["a,b", 'q"\\', "null", "007"], "env.X": "1 2", "allocator": "own"}
    headrace.exec(program, **keys, repeats=1, prepare="true 'x'", same_output=True, out="run")
    manifest = json.loads((in_tmp_path / "run/manifest.json").read_text())
    edit_json("run/manifest.json", experiment=manifest["experiment"] | {"plots": ["none"]})
    page = page_of("run")
    assert [card.split(" param.N")[0] for card in cards(page)] == ["Wall time", "Peak memory"]

    script = f"headrace() {{ printf '%s\\0' \"$@\"; }}; {commands(page)[0]}"
    printed = subprocess.run(["bash", "-c", script], capture_output=True, check=True).stdout
    name, *typed = printed.decode(errors="surrogateescape").split("\0")[:-1]
    flags = typed.index("--same-output")
    assert [name, *typed[flags + 1 :]] == ["exec", "--prepare", "true 'x'", "--", *program]
    # A folder takes only the sweep that it holds.
    again = [name, "--out", "run", "--dry-run"]
    assert headrace_in_process(*again, *typed).returncode == 0
    assert {"repeats=1", "seed=1", "timeout=600.0"} <= set(typed)
    other = [each.replace("007", "7") for each in typed]
    assert headrace_in_process(*again, *other).returncode == 2
    assert {each.partition("=")[0] for each in typed[:flags]} == {
        *keys,
        "repeats",
        "seed",
        "timeout",
    }


@pytest.mark.parametrize(
    ("folder", "to", "message"),
    [
        ("absent", None, "is not a folder"),
        (".", None, "nothing to report"),
        ("profile", None, "is a profile"),
        ("run", "run/manifest.json", "End it in .html"),
        ("run", "profile", "is a folder"),
        ("run", "run/manifest.json/page.html", "Cannot write the report"),
        (3, None, "must be a path"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(in_tmp_path, folder, to, message):
    store_run(in_tmp_path / "run", speeds(a=1e6), repeats=1)
    (in_tmp_path / "profile").mkdir()
    (in_tmp_path / "profile/profile.json").write_text("{}")

    def files():
        return {path: path.is_file() and path.read_bytes() for path in in_tmp_path.rglob("*")}

    before = files()
    with pytest.raises(headrace.InputError, match=message):
        headrace.report(folder, to)
    assert files() == before
