"""Verdicts on claims. Where a speed decides, the stored trials are given known speeds."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness_support import NOT_DRAWN, trial_files
from internals import interval_of_product

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

SOUND = {"disturbed": False, "steady": None}
FIGURE = """
set: {pattern: seq, keys: 4, window: {length: 20, slide: 5}, repeats: 2}
variants:
  short: {tuples: 1000}
  long: {tuples: 4000}
with_jvm:
  variants:
    jvm: {runtime: flink, pattern: key_farm}
claims:
"""
TRACED = """
set: {workload: pipeline, workers: 1, rate: trace, trace.peak: 1k, duration: 0.3s, repeats: 2}
claims:
"""


def judge(claims, figure=FIGURE, **options):
    Path("mine.yaml").write_text(NOT_DRAWN + figure + claims)
    (made,) = headrace.figures("mine.yaml", out="out", **options).itertuples()
    assert made.failed == 0
    verdicts = pd.read_csv("out/verdicts.csv", keep_default_na=False)
    verdicts["marks"] = verdicts["marks"].str.replace("(, )?(disturbed|not steady)", "", regex=True)
    verdicts["marks"] = verdicts["marks"].str.removeprefix(", ")
    return verdicts.set_index(verdicts.claim.str.removeprefix("mine."))


def rewrite(folder, change):
    for path in Path(folder, "trials").glob("*.json"):
        trial = json.loads(path.read_text())
        change(trial)
        path.write_text(json.dumps(trial))


def test_each_kind_of_test_can_hold_and_fail():
    tests = {
        "of: long, above: short, by: 3.9": "holds",
        "of: long, above: short, by: 4.1": "does not hold",
        "of: short, below: 1001": "holds",
        "of: [short, long], below: 2k": "does not hold",
        "of: long, near: short, by: 4.3": "holds",
        "of: long, near: short, by: 4.3, within: 5%": "does not hold",
        "of: {variant: long, over: short}, near: {tuples: 8000, over: {tuples: 2000}}": "holds",
        "of: {variant: long, over: short}, above: {tuples: 8000, over: short}": "does not hold",
        "of: {tuples: [1000, 8000], best: tuples}, above: long": "holds",
        "of: {tuples: [1000, 8000]}, above: long": "does not hold",
        "of: long, above: short, per: threads, set: {tuples: 2000}": "not testable here",
    }
    verdicts = judge(
        "".join(
            f"  {number}: {{text: x, tests: [{{metric: tuples_in, {test}}}]}}\n"
            for number, test in enumerate(tests)
        )
    )
    assert dict(zip(tests, verdicts.verdict, strict=True)) == tests
    facts = ("Tuples in", "long / short", "4.00 [4.00, 4.00]", "above 3.9")
    assert all(fact in verdicts.ours["0"] for fact in facts)
    assert "same point" in verdicts.reason["10"]
    (extra,) = Path("out/claims").iterdir()
    assert sorted(headrace.load(extra).tuples) == [2000, 2000, 8000, 8000]


@pytest.mark.parametrize(("disturbed", "marks"), [(False, ""), (True, "disturbed")])
def test_a_verdict_says_when_its_trials_were_disturbed(disturbed, marks):
    judge("  1: {text: x, tests: [{of: long, above: short, metric: tuples_in}]}")
    rewrite("out/mine", lambda trial: trial["columns"].update(SOUND, disturbed=disturbed))
    headrace.figures(out="out", redraw=True)
    assert list(pd.read_csv("out/verdicts.csv", keep_default_na=False)["marks"]) == [marks]


def test_what_the_machine_lacks_is_the_reason(monkeypatch):
    monkeypatch.setenv("HEADRACE_SYSFS", str(Path("no sensors").absolute()))
    longer = "{of: long, above: short, metric: tuples_in}"
    shorter = "{of: long, below: short, metric: tuples_in}"
    watts = "{of: long, above: 0.001, metric: power_w}"
    absent = "{of: long, above: {variant: long, pattern: pane_farm, runtime: tbb}}"
    verdicts = judge(f"""
  cores: {{text: x, paper: "=2x", cores: 9999, set: {{tuples: 7}}, tests: [{longer}]}}
  reduced: {{text: x, cores: 9999, tests: [{shorter}], reduced: {{cores: 1, tests: [{longer}]}}}}
  watts: {{text: x, tests: [{longer}, {watts}]}}
  refuted: {{text: x, tests: [{shorter}, {watts}]}}
  jvm: {{text: x, tests: [{{of: long, above: jvm}}]}}
  partial: {{text: x, marks: [calibration], tests: [{longer}, {absent}]}}
  absent: {{text: x, absent: There is no such malloc.}}
""")
    assert verdicts[["verdict", "marks"]].to_numpy().tolist() == [
        ["not testable here", ""],
        ["holds", "reduced"],
        ["not testable here", ""],
        ["does not hold", "partial"],
        ["not testable here", ""],
        ["holds", "calibration, partial"],
        ["not testable here", ""],
    ]
    assert "9,999 cores" in verdicts.reason["cores"]
    assert verdicts.paper["cores"] == "'=2x"
    assert "energy counters" in verdicts.reason["watts"]
    assert "estimated from CPU time" in verdicts.ours["watts"]
    assert "--with-jvm" in verdicts.reason["jvm"]
    assert "tbb" in verdicts.reason["partial"]
    (extra,) = Path("out/claims").iterdir()
    assert set(headrace.load(extra).status) == {"unsupported"}

    measured = SOUND | {"energy_source": "rapl", "power_w": 5.0}
    rewrite("out/mine", lambda trial: trial["columns"].update(measured))
    headrace.figures(out="out", redraw=True)
    assert pd.read_csv("out/verdicts.csv").verdict[2] == "holds"


def test_the_interval_decides_and_not_the_middle():
    claims = """
  1: {text: x, tests: [{of: long, above: short}]}
  2: {text: x, tests: [{of: long, above: short, hours: 0-12}]}
  3: {text: x, tests: [{of: long, above: short, hours: [0-12, 12-24]}]}
"""
    judge(claims, repeats=3)

    def verdicts_at(**speeds):
        def change(trial):
            speed = speeds[trial["keys"]["variant"]][trial["columns"]["repeat"]]
            trial["columns"].update(throughput_per_s=speed, **SOUND)
            samples = {"time_s": [1, 2], "throughput_per_s": [speed, 1e6 / speed]}
            trial["details"]["timeline"] = samples

        rewrite("out/mine", change)
        return judge(claims, redraw=True)

    clear = verdicts_at(short=[99, 100, 101], long=[120, 119, 121])
    assert list(clear.verdict) == ["holds", "holds", "does not hold"]
    assert "1.20 [1.17, 1.23]" in clear.ours["1"]
    noisy = verdicts_at(short=[80, 100, 125], long=[150, 120, 96])
    assert set(noisy.verdict) == {"no clear difference"}
    drifting = verdicts_at(short=[80, 100, 125], long=[96, 121, 150])
    assert list(drifting.verdict) == list(clear.verdict)


def test_a_claim_holds_only_on_trials_that_can_show_it():
    claims = """
  ratio: {text: x, tests: [{of: long, above: short}]}
  level: {text: x, tests: [{of: long, above: 5}]}
"""
    judge(claims, repeats=3)

    def verdicts_with(disturbed_repeats=0, **first_long):
        def change(trial):
            is_long, columns = trial["keys"]["variant"] == "long", trial["columns"]
            columns.update(SOUND, status="ok", machine="A", throughput_per_s=200 if is_long else 99)
            columns.update(disturbed=columns["repeat"] < disturbed_repeats, disturbed_share=0.5)
            columns.update(first_long if is_long and columns["repeat"] == 0 else {})

        rewrite("out/mine", change)
        headrace.figures(out="out", redraw=True)
        return list(pd.read_csv("out/verdicts.csv").verdict)

    assert verdicts_with(disturbed_repeats=1) == ["holds"] * 2
    assert verdicts_with(disturbed_repeats=2) == ["not testable here"] * 2
    table = pd.read_csv("out/verdicts.csv")
    assert list(table.observation) == ["as claimed"] * 2
    assert "disturbed" in table.reason[0] and "2.02" in table.ours[0]
    assert verdicts_with(status="failed")[0] == "no clear difference"
    assert verdicts_with(machine="B") == ["not testable here"] * 2


def test_without_its_premises_a_claim_is_only_observed(capsys):
    longer = "{of: long, above: short, metric: tuples_in}"
    shorter = "{of: long, below: short, metric: tuples_in}"
    on_jvm = "{of: long, above: jvm}"
    elsewhere = "{of: {tuples: 8000}, above: long, metric: tuples_in}"
    verdicts = judge(f"""
  met: {{text: x, premises: [{{text: p, tests: [{elsewhere}]}}], tests: [{shorter}]}}
  false: {{text: x, premises: [{{text: It is short., tests: [{shorter}]}}], tests: [{shorter}]}}
  unknown: {{text: x, premises: [{{text: p, tests: [{on_jvm}]}}], tests: [{longer}]}}
  partly: {{text: x, premises: [{{text: p, tests: [{shorter}]}}], tests: [{longer}], absent: y}}
  alone:
    text: x
    cores: 9999
    premises: [{{text: Threads contend., cores: 8}}]
    tests: [{longer}]
    reduced: {{cores: 1}}
  replaced:
    text: x
    cores: 9999
    premises: [{{text: p, tests: [{shorter}]}}]
    tests: [{longer}]
    reduced: {{cores: 1, premises: [{{text: p, tests: [{longer}]}}]}}
  fitted: {{text: x, marks: [calibration], tests: [{longer}]}}
""")
    assert verdicts[["verdict", "observation"]].to_numpy().tolist() == [
        ["does not hold", ""],
        ["not testable here", "not as claimed"],
        ["not testable here", "as claimed"],
        ["not testable here", "as claimed, in part"],
        ["not testable here", "as claimed"],
        ["holds", ""],
        ["holds", ""],
    ]
    assert verdicts.reason["false"] == "premise not met: It is short"
    assert verdicts.reason["unknown"] == "premise not shown: p"
    assert "4.00" in verdicts.ours["alone"] and "Threads contend" in verdicts.reason["alone"]
    assert re.search(r"7 claims.* holds: 1,.* 1 only check a calibration", capsys.readouterr().err)


def test_a_trace_that_was_not_kept_is_marked():
    judge("  1: {text: x, tests: [{of: {rate: trace}, above: 1, metric: peak_rss_bytes}]}", TRACED)
    rewrite("out/mine", lambda trial: trial["columns"].update(dropped_tuples=5))
    headrace.figures(out="out", redraw=True)
    assert "fell behind" in pd.read_csv("out/verdicts.csv")["marks"][0]


def test_one_repeat_decides_nothing():
    verdicts = judge("  1: {text: x, tests: [{of: long, above: short}]}", repeats=1)
    assert "two ok trials" in verdicts.reason["1"]
    assert verdicts.verdict["1"] == "not testable here"


def test_a_swept_key_is_the_same_on_both_sides():
    figure = "set: {pattern: seq, keys: 4, window.length: 20, repeats: 2}\n"
    figure += "sweep: {tuples: [1000, 2000], aggregate: [sum, max]}\nclaims:\n"
    test = "{of: {tuples: 2000}, above: {tuples: 1000}, metric: tuples_in}"
    verdicts = judge(f"  1: {{text: x, tests: [{test}]}}", figure)
    assert verdicts.ours["1"].count("2.00 [") == 2
    assert "aggregate=max" in verdicts.ours["1"]
    assert not Path("out/claims").exists()


def test_an_edited_claim_runs_only_its_new_points():
    claim = "  1: {text: x, tests: [{of: {tuples: %s}, above: short, metric: tuples_in}]}"
    judge(claim % "2000")
    (old,) = Path("out/claims").iterdir()
    own = trial_files("out/mine")
    judge(claim % "[2000, 3000]")
    (new,) = set(Path("out/claims").iterdir()) - {old}
    trials = headrace.load(new)
    assert list(trials.wall_s[trials.tuples == 2000]) == list(headrace.load(old).wall_s)
    assert trial_files("out/mine") == own
    files = trials.trial_file[trials.tuples == 2000], headrace.load(old).trial_file
    for copy, original in zip(*files, strict=True):
        details = [json.loads(Path(each).read_text())["details"] for each in (copy, original)]
        assert details[0] == details[1] != {}


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ("holds", "must be a mapping"),
        ("{tests: [{of: long, above: short}]}", "needs its `text`"),
        ("{text: a, b, tests: []}", "comma in quotes"),
        ("{text: x, tests: [{of: long}]}", "one of above, below and near"),
        ("{text: x, tests: [{of: lang, above: short}]}", "Did you mean 'long'"),
        ("{text: x, tests: [{of: long, above: {worker: 2}}]}", "Did you mean 'workers'"),
        ("{text: x, tests: [{of: long, above: -1}]}", "not a number above 0"),
        ("{text: x, tests: [{of: long, above: short, metric: power}]}", "mean 'power_w'"),
        ("{text: x, tests: [{of: long, above: short, within: 5%}]}", "use `by`"),
        ("{text: x, tests: [{of: long, above: short, hours: 9-25}]}", "not a part of a day"),
        ("{text: x, tests: [{of: {best: workers}, above: short}]}", "no key that has values"),
        ("{text: x, cores: many, absent: y}", "cores.*many is not a count"),
        ("{text: x, absent: y, premises: [{text: p}]}", "premise needs `cores`"),
        ("{text: x, marks: [true], absent: y}", "marks.*stand-in"),
    ],
)
def test_a_mistake_in_a_claim_is_refused_before_any_trial(claim, message):
    with pytest.raises(headrace.InputError, match=f"figure mine: In the claim 7: .*{message}"):
        judge(f"  7: {claim}")
    assert not Path("out").exists()


def test_intervals_on_a_ratio_of_ratios_cover_the_truth():
    generator = np.random.default_rng(3)
    middles, spreads, powers = [8, 2, 3, 1.5], [0.05, 0.3, 0.1, 0.2], [1, -1, -1, 1]
    covered = 0
    for _ in range(400):
        samples = [m * generator.lognormal(0, s, 4) for m, s in zip(middles, spreads, strict=True)]
        low, high = interval_of_product(samples, powers)
        covered += low < 2 < high
    assert 368 <= covered <= 394
