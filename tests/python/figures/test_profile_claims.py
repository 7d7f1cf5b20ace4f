"""Claims about the shares in a figure's profile."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import headrace
from headrace import InputError
from headrace._machine.profilers import OBSTACLES
from headrace._run.profilers.recording import TOOLS
from headrace._run.profilers.results import Profile, ProfiledPoint
from headrace._schema.experiment_file import load_experiment
from headrace._store.figure_index import FAILS, HOLDS, UNCLEAR, UNTESTABLE, read_index
from headrace._store.profiles import Findings
from headrace._tools.figures.claims.evidence import Evidence
from headrace._tools.figures.claims.questions import plan_claims
from headrace._tools.figures.claims.verdicts import judge

PERIOD_S = 0.001


def plan_of(figure, number="1", cores=8):
    plans = plan_claims(load_experiment(figure), {}, cores, with_jvm=False)
    return next(plan for plan in plans if plan.number == number)


def figure_with(test, tool="perf"):
    profile = f"profile: {{with: {tool}, show: difference}}\n" if tool else ""
    Path("mine.yaml").write_text(f"{profile}claims: {{1: {{text: Mine, tests: [{test}]}}}}")
    return "mine.yaml"


def point_with(*, sampled=True, threads=8, status="ok", swept=None, **tables):
    totals = {"samples": 1000, "sampled_cpu_s": 1000 * PERIOD_S} if sampled else {}
    columns = {"status": status, "error": "it crashed", "threads": threads}
    return ProfiledPoint(columns, Findings(tables, totals), swept or {}, None)


def verdict_on(plan, *points):
    return judge("mine", plan, Evidence({}, Profile(TOOLS["perf"], Path(), "", list(points))))


def functions(allocator, others):
    samples = [*allocator, *others]
    return pd.DataFrame(
        {
            "function": [f"f{index}" for index in range(len(samples))],
            "in_allocator": [index < len(allocator) for index in range(len(samples))],
            "self_s": np.array(samples) * PERIOD_S,
        }
    )


def cores(serial, parallel):
    return pd.DataFrame({"busy_cores": [0.0, 1.0, 2.0], "interval_s": [0, serial, parallel]})


@pytest.mark.parametrize(
    ("serial_s", "parallel_s", "verdict"),
    [(0, 2, HOLDS), (0, 0.1, UNCLEAR), (0.03, 2, UNCLEAR), (0.1, 2, FAILS)],
)
def test_a_serial_share_needs_enough_samples(serial_s, parallel_s, verdict):
    found = verdict_on(plan_of("thesis-2.1"), point_with(cores=cores(serial_s, parallel_s)))
    assert (found.verdict, found.marks) == (verdict, ["calibration"])


@pytest.mark.parametrize(
    ("allocator", "others", "verdict"),
    [
        ([500, 900, 700], [600, 550, 100], HOLDS),
        ([500, 900, 700], [2000, 550, 100], FAILS),  # Another function leads.
        ([100, 900, 700], [600, 550, 500], FAILS),  # Two of the first five.
        ([900], [600, 550, 500], FAILS),
        ([5, 9, 7], [6, 5, 1], UNCLEAR),
    ],
)
def test_ranks_say_which_functions_lead(allocator, others, verdict):
    point = point_with(functions=functions(allocator, others))
    assert verdict_on(plan_of("thesis-2.2"), point).verdict == verdict


def test_the_interval_is_wilsons(in_tmp_path):
    # Newcombe, Statistics in Medicine 17, 1998, gives 0.2553 to 0.3662 for 81 of 263.
    point = point_with(functions=functions([81], [182]))
    test = "{share: functions.self_s, of: {in_allocator: true}, above: 20%}"
    (share,) = verdict_on(plan_of(figure_with(test)), point).findings
    assert (share.low, share.high) == pytest.approx((25.53, 36.62), abs=0.005)
    assert (share.expected, share.ours) == ("above 20.0 %", "30.8 % [25.5 %, 36.6 %]")

    test = test.replace("20%", "{in_allocator: false}")
    (ratio,) = verdict_on(plan_of(figure_with(test)), point).findings
    assert (ratio.low, ratio.high) == pytest.approx((0.2553 / 0.7447, 0.3662 / 0.6338), abs=1e-3)


def test_rows_on_both_sides_count_on_both(in_tmp_path):
    test = "{share: functions.self_s, of: {function: [f0, f1]}, above: {function: [f0, f2]}}"
    found = verdict_on(plan_of(figure_with(test)), point_with(functions=functions([980, 20], [2])))
    assert (found.verdict, found.findings[0].value) == (HOLDS, pytest.approx(1000 / 982))


@pytest.mark.parametrize(("small", "verdict"), [(3, HOLDS), (2, FAILS)])
def test_counted_allocations_are_exact(small, verdict):
    sizes = pd.DataFrame({"size": ["33-64 B", "65-128 B"], "allocations": [small, 2]})
    (found,) = verdict_on(plan_of("thesis-2.3"), point_with(sampled=False, sizes=sizes)).findings
    assert found.verdict == verdict
    assert found.low == found.high == pytest.approx(100 * small / (small + 2))


@pytest.mark.parametrize(
    ("machine", "threads", "verdict"), [(2, 2, HOLDS), (8, 2, HOLDS), (8, 1, UNTESTABLE)]
)
def test_a_profile_of_too_few_threads_is_reduced(machine, threads, verdict):
    point = point_with(threads=threads, cores=cores(0, 2))
    found = verdict_on(plan_of("thesis-2.1", cores=machine), point)
    assert (found.verdict, set(found.marks)) == (verdict, {"reduced", "calibration"})


def test_a_share_must_be_true_of_every_point():
    plan, good = plan_of("thesis-2.1"), point_with(cores=cores(0, 2))
    found = verdict_on(plan, good, point_with(swept={"allocator": "tbb"}, cores=cores(1, 2)))
    assert found.verdict == FAILS
    assert found.findings[0].subject.endswith("allocator=tbb")
    found = verdict_on(plan, good, point_with(status="failed"))
    assert (found.verdict, found.reason) == (UNTESTABLE, "a point has no profile: it crashed")


def test_a_misspelled_name_is_not_a_small_share(in_tmp_path):
    plan = plan_of(figure_with("{share: functions.self_s, of: {function: g0}, below: 5%}"))
    found = verdict_on(plan, point_with(functions=functions([500], [500])))
    assert (found.verdict, found.reason) == (UNTESTABLE, "the profile has no function g0")


def test_a_real_profile_is_judged_and_a_missing_profiler_gets_its_remedy(in_tmp_path, monkeypatch):
    if obstacle := OBSTACLES["heaptrack"]():
        pytest.skip(". ".join(obstacle))
    Path("mine.yaml").write_text("extends: thesis-2.4\nclaims: {1: null}")
    keys = {"out": "f", "shell_model": {"scale": 0.02}}
    headrace.figures("mine.yaml", **keys)
    monkeypatch.setenv("PATH", str(in_tmp_path))
    headrace.figures("mine.yaml", "thesis-2.3", **keys)
    records = read_index(Path("f")).figures

    rows = pd.read_csv("f/mine.csv")
    rows = rows[rows["site"].str.contains("product|factor")]
    small = rows["allocations"][rows["bytes"] <= 64 * rows["allocations"]]
    (found,) = records["mine"].verdicts
    assert found.findings[0].value == pytest.approx(100 * small.sum() / rows["allocations"].sum())
    assert set(found.marks) - {"disturbed"} == {"calibration"}
    (missing,) = records["thesis-2.3"].verdicts
    assert missing.verdict == UNTESTABLE
    assert "apt-get install heaptrack" in missing.reason


@pytest.mark.parametrize(
    ("tool", "fields", "message"),
    [
        (None, "functions.self_s, of: {rank: 1}, above: 5%", "the figure has none"),
        ("perf", "functions.total_s, of: {rank: 1}, above: 5%", "adds up to a whole"),
        ("perf", "functions.self_s, of: {rank: 1}", "one of above, below and near"),
        ("perf", "functions.self_s, of: {rank: 1}, above: 50", "more than the whole"),
        ("perf", "functions.self_s, of: {rank: 0}, above: 5%", "rank.*greater than 0"),
        ("perf", "functions.self_s, of: {site: f}, above: 5%", "no field 'site'"),
        ("perf", "functions.self_s, of: {}, above: 5%", "is empty"),
        ("perf", "functions.self_s, of: {function: []}, above: 5%", "function.*at least 1 item"),
        ("perf", "cores.interval_s, of: {busy_cores: 1}, above: 5%", "busy_cores.*a mapping"),
        ("heaptrack", "sizes.bytes, of: {size: 64 B}, above: 5%", "is never '64 B'"),
    ],
)
def test_bad_shares_are_refused(in_tmp_path, tool, fields, message):
    with pytest.raises(InputError, match=f"In the claim 1: .*{message}"):
        plan_of(figure_with(f"{{share: {fields}}}", tool))
