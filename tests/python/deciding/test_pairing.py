"""Trials that ran side by side: their ratios, their plots, and gates within one run."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from harness_support import edit_json, headrace_in_process
from internals import data_of
from markdown_it import MarkdownIt
from plots.pictures import draw_figure
from report.folders import NO_PLOTS, cards, commands, page_of, section, store_trials, words
from scipy import stats

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

SPEEDS = {"a": 1e6, "b": 0.9e6, "c": 1.2e6}


def side_by_side(speeds=SPEEDS, groups=None, repeats=6, moves=0.5, noise=0.01, seed=1, **columns):
    """Each of a round's `groups` meets the machine in a state of its own."""
    random, rows, repeats_of = np.random.default_rng(seed), [], dict.fromkeys(speeds, 0)
    for group, members in enumerate((groups or [list(speeds)]) * repeats):
        level = random.lognormal(0, moves)
        for name in members:
            speed = speeds[name] * level * random.lognormal(0, noise)
            keys = {"workload": "sum", "rate": "max", "variant": name} | columns
            results = {"repeat": repeats_of[name], "group": group, "status": "ok"}
            rows.append(keys | results | {"throughput_per_s": speed})
            repeats_of[name] += 1
    trials = pd.DataFrame(rows)
    trials.attrs["axes"] = {"variant": list(speeds)}
    return trials


def stored(trials, name="run"):
    manifest = store_trials(Path(name), trials, NO_PLOTS) / "manifest.json"
    points = json.loads(manifest.read_text())["points"]
    edit_json(manifest, points=[point | {"repeats": 6} for point in points])  # Also of a link.
    return manifest.parent


@pytest.mark.parametrize("column", ["group", "repeat"])
def test_a_paired_interval_is_students_on_the_ratios_within_groups(column):
    trials = side_by_side({"a": 1e6, "b": 0.98e6})
    logs = np.log(trials.pivot(index="group", columns="variant", values="throughput_per_s"))
    expected = np.exp(stats.ttest_rel(logs["b"], logs["a"]).confidence_interval())
    trials = trials.assign(group=None) if column == "repeat" else trials
    (row,) = headrace.compare(trials.sample(frac=1, random_state=1)).itertuples()
    assert [row.low, row.high] == pytest.approx(expected)
    assert row.ratio == pytest.approx(math.exp(stats.trim_mean(logs["b"] - logs["a"], 0.2)))
    assert (row.variant, row.pairing, row.verdict) == ("b", "paired", "worse")


def test_points_of_different_groups_are_paired_through_their_links():
    speeds = SPEEDS | {"d": 0.5e6}
    trials = side_by_side(speeds, ["ab", "ac", "cd"])
    table = headrace.compare(trials, baseline="b").set_index("variant")
    assert dict(table["pairing"]) == {"a": "paired", "c": "linked", "d": "linked"}
    for name, row in table.iterrows():
        assert 0.94 * row.ratio < row.low < speeds[name] / speeds["b"] < row.high < 1.06 * row.ratio


def test_points_that_share_no_group_are_unpaired_and_it_is_said():
    folder = stored(side_by_side(groups=["ab", "c"]))
    table = headrace.compare(folder)
    assert list(table["pairing"]) == ["paired", "unpaired"]
    assert table["ratio"][1] == pytest.approx(table["new"][1] / table["old"][1])
    assert "variant=c: unpaired" in headrace_in_process("compare", folder).stdout
    assert "Welch" in words(section(page_of(folder), "best"))
    twin = stored(side_by_side(groups=["ab", "c"]), "twin")
    assert set(headrace.compare(folder, twin)["pairing"]) == {"unpaired"}


def test_a_few_wild_trials_do_not_hide_a_small_difference():
    trials = side_by_side({"a": 1e6, "b": 0.98e6}, repeats=20)
    trials.loc[[0, 7, 13], "throughput_per_s"] /= 3
    (row,) = headrace.compare(trials).itertuples()
    assert 0.96 < row.low < 0.98 < row.high < 1


def test_the_best_point_is_not_the_one_that_was_lucky_in_its_groups():
    trials = side_by_side(groups=["ab", "ac"], moves=0.01)
    trials.loc[trials["group"] % 2 == 0, "throughput_per_s"] *= 3
    (card,) = cards(page_of(stored(trials)))
    assert re.match(r"Throughput c .* clearly ahead 1\.2", card)


def test_a_plot_takes_out_the_common_movement_and_says_so_but_a_table_does_not(tmp_path):
    trials = side_by_side(groups=["ab", "ac"])
    for entry in ({}, {"where": {"variant": ["b", "c"]}}):
        data = data_of(trials, kind="bar", **entry).set_index("x")
        assert set(data.interval) == {"levelled"}
        assert data.y["c"] / data.y["b"] == pytest.approx(1.2 / 0.9, rel=0.03)
        assert (data.high / data.low).between(1.005, 1.07).all()
    assert draw_figure(trials, tmp_path, {"kind": "bar"}) is None
    assert "common movement" in " ".join(Path("figure.svg").read_text().split())
    summary = headrace.summarize(trials).iloc[1]
    ends = re.findall(r"([\d.]+), ([\d.]+)\{]", Path("figure.tex").read_text())[1]
    spread = summary["throughput_per_s_high"] / summary["throughput_per_s_low"]
    assert float(ends[1]) / float(ends[0]) == pytest.approx(spread, rel=0.02)
    assert spread > 1.5


def test_a_link_that_feels_its_neighbours_does_not_move_marks_away_from_their_table():
    trials = side_by_side(SPEEDS | {"d": 0.5e6}, ["ab", "acd"], moves=0.05, noise=0.002)
    trials.loc[(trials.variant == "a") & (trials.group % 2 == 1), "throughput_per_s"] *= 0.5
    trials["keys"] = trials.variant.map({"a": 1, "b": 1, "c": 2, "d": 2})
    trials["allocator"] = trials.pop("variant").map(
        dict(zip("abcd", ["glibc", "slab"] * 2, strict=True))
    )
    trials.attrs["axes"] = {"keys": [1, 2], "allocator": ["glibc", "slab"]}
    data = data_of(trials, kind="bar", x="keys", by="allocator")
    assert set(data.interval) == {"levelled"}
    table = headrace.summarize(trials).query("keys == 2")["throughput_per_s"]
    assert sorted(data.y[data.x.astype(int) == 2]) == pytest.approx(sorted(table), rel=0.02)


@pytest.mark.parametrize("options", [{"moves": 0}, {"groups": ["ab", "c"]}])
def test_a_plot_keeps_absolute_intervals_where_nothing_moved_or_points_are_not_linked(options):
    trials = side_by_side(**options)
    data, summary = data_of(trials, kind="bar"), headrace.summarize(trials)
    assert set(data.interval) == {"absolute"}
    assert list(data.low) == list(summary["throughput_per_s_low"])


@pytest.mark.parametrize(
    ("options", "trips", "said"),
    [
        ({}, [90], "rose and fell together"),
        ({"moves": 0}, [80] * 3 + [460] * 3, "80.0 ns at times and 460 ns"),
        ({"moves": 0, "noise": 0.3}, [90] * 17 + [900], None),
        ({"moves": 0.01, "noise": 0.001}, [90], None),
    ],
)
def test_a_report_says_when_the_machine_moved_and_only_then(options, trips, said):
    trials = side_by_side(**options).assign(core_rtt_ns=np.resize(trips, 18).astype(float))
    text = words(section(page_of(stored(trials)), "warnings"))
    assert said in text if said else "moved" not in text


@pytest.mark.parametrize(
    ("flags", "status", "said"),
    [
        ([], 0, "variant=a"),
        (["--fail-beyond", "5%"], 1, "worse (fails)"),
        (["--fail-beyond", 10], 3, "repeats would decide"),
        (["--fail-beyond", 15], 0, "Pass"),
        (["--by", "variant", "--baseline", "b", "--fail-beyond", 1], 0, "variant=b"),
        (["--by", "varient"], 2, "Did you mean 'variant'"),
        (["--by", "rate"], 2, "no key that varies"),
        (["--baseline", "z"], 2, "a, b, c"),
        (["run", "--by", "variant"], 2, "one folder"),
        (["--summary", "run"], 2, "Cannot write"),
    ],
)
def test_the_points_of_one_run_are_gated(flags, status, said):
    ended = headrace_in_process("compare", stored(side_by_side()), *flags)
    assert ended.returncode == status
    assert said in " ".join((ended.stdout + ended.stderr).split())


def test_each_point_meets_the_baseline_that_is_like_it_in_all_other_keys():
    speeds = {("seq", None): 1, ("farm", 1): 2, ("farm", 2): 3, ("panes", 1): 8, ("panes", 2): 15}
    trials = pd.DataFrame(
        {"pattern": pattern, "workers": workers, "repeat": repeat, "throughput_per_s": speed}
        for (pattern, workers), speed in speeds.items()
        for repeat in range(3)
    )

    def ratios(trials, **options):
        table = headrace.compare(trials, by="pattern", **options)
        return {(row.pattern, row.workers): row.ratio for row in table.itertuples()}

    assert ratios(trials, baseline="seq") == dict(list(speeds.items())[1:])
    assert ratios(trials, baseline="farm") == pytest.approx(
        {("panes", 1): 4, ("panes", 2): 5, ("seq", 1): 1 / 2, ("seq", 2): 1 / 3}
    )
    lacking = headrace.compare(trials[:-3], by="pattern", baseline="farm", fail_beyond=90)
    assert (lacking.attrs["outcome"], list(lacking["verdict"]).count("missing")) == ("fail", 1)
    with pytest.raises(headrace.InputError, match="pattern, workers"):
        headrace.compare(trials)


def test_a_run_that_lacks_trials_or_has_failed_ones_does_not_pass():
    trials = side_by_side()
    broken = trials.assign(status=["failed", *trials["status"][1:]])
    assert headrace.compare(broken, fail_beyond=50).attrs["outcome"] == "fail"
    folder = stored(trials)
    first, *others = sorted(folder.glob("trials/00000-*"))
    for paths, outcome in (([], "pass"), ([first], "cannot tell"), (others, "fail")):
        for path in paths:
            path.unlink()
        assert headrace.compare(folder, fail_beyond=50).attrs["outcome"] == outcome


@pytest.mark.parametrize(("side", "verdict"), [("maximize", "worse"), ("minimize", "better")])
def test_a_program_is_compared_on_what_it_prints_in_that_numbers_direction(side, verdict):
    keys = {"program.command": "bench", f"program.{side}.rps": r"(\d+)"}
    trials = side_by_side(**keys).rename(columns={"throughput_per_s": "rps"})
    row = headrace.compare(trials).iloc[0]
    assert (row.metric, row.verdict) == ("rps", verdict)


def test_a_summary_leads_with_the_outcome_and_keeps_a_users_text_as_text():
    name = "<b>*x*|`y` @all #12 `@z|` https://example.org [a](b)"
    folder = stored(side_by_side({"old": 1e6, name: 0.8e6}))
    flags = ["--fail-beyond", 5, "--format", "markdown", "--summary", "new/gate.md"]
    ended = headrace_in_process("compare", folder, *flags)
    assert ended.stdout == Path("new/gate.md").read_text()
    assert ended.stdout.strip() == headrace.compare(folder, fail_beyond=5).attrs["markdown"]
    page = MarkdownIt("commonmark").enable("table").render(ended.stdout)
    assert page.startswith("<h3>Fail") and re.search(r"-\d\d\.\d% to -\d\d\.\d%", page)
    assert words(re.search("<td>(.*?)</td>", page)[1]) == name
    assert not re.search("<(b|em|a)[ >]|[@#]|://", re.sub("<code>.*?</code>", "", page))


@pytest.mark.usefixtures("no_pictures")
def test_one_command_measures_and_gates_and_a_resumed_run_keeps_its_gate():
    old, new = "echo size 100", "echo size 110"
    arguments = ["exec", "--command", old, "--command", new, "--metric", r"size=(\d+)", "repeats=3"]
    arguments += ["--out", "run", "--summary", "gate.md"]
    headrace_in_process(*arguments)
    for path in Path("run/trials").iterdir():
        edit_json(path, columns=json.loads(path.read_text())["columns"] | {"disturbed": False})
    ended = headrace_in_process(*arguments, "--fail-beyond", 5)
    assert (ended.returncode, "worse (fails)" in ended.stdout) == (1, True)
    assert re.search(rf"(?s)Fail.*{old}.*{new}.*\+10\.0%", Path("gate.md").read_text())
    assert headrace.resume("run").attrs["outcome"] == "fail"
    assert "--fail-beyond 5" in commands(page_of("run"))[0]
    keys = {"commands": [old, new], "metric": r"size=(\d+)", "repeats": 3, "out": "run"}
    assert headrace.exec(**keys, baseline=new, fail_beyond=5).attrs["outcome"] == "pass"


def test_an_experiment_holds_its_gate():
    text = headrace.sweep(wait=["spin", "block"], fail_beyond="5%", cfg=True)
    assert yaml.safe_load(text)["compare"] == {"by": "wait", "baseline": "spin", "fail_beyond": 5}
    Path("gate.yaml").write_text(text)
    assert headrace.sweep("gate.yaml", cfg=True) == text
    assert "baseline: block" in headrace.sweep("gate.yaml", baseline="block", cfg=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fail_beyond": 5, "wait": "spin"}, "no two points"),
        ({"fail_beyond": 5, "batch": [1, 2]}, "Name the key"),
        ({"by": "workers"}, "no key that varies"),
        ({"baseline": "futex"}, "no value of wait"),
        ({"gate_metric": "throughput"}, "Did you mean 'throughput_per_s'"),
        ({"summary": "."}, "Cannot write"),
    ],
)
def test_a_gate_that_could_not_be_answered_is_refused_before_any_trial(options, message):
    with pytest.raises(headrace.InputError, match=message):
        headrace.sweep(**{"wait": ["spin", "block"]} | options, out="run")
    assert not Path("run").exists()
