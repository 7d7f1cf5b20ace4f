"""How `make bench` chooses its rows and judges them."""

import pytest

from bench.comparison import FEW_ROUNDS, Comparison, Rounds, Row, UnavailableError, judge
from bench.paired import PairedSweep
from bench.report import choose, report


def fixed(name, ratio=1, **target):
    return Comparison(name, lambda: ratio, lambda: 1, "", **target)


def missing():
    raise UnavailableError("Install it.")


@pytest.mark.parametrize(
    ("values", "interval"),
    [([9, 1, 8, 2, 7, 3, 6, 4, 5], (2, 8)), ([9, 1, 5, 2, 7], (1, 9)), ([5], None)],
)
def test_the_interval_follows_the_number_of_rounds(values, interval):
    found = Comparison("", iter(values).__next__, lambda: 1, "", rounds=len(values)).estimate()
    assert (found.ratio, found.interval) == (5, interval)


def test_rows_share_their_rounds_and_outlive_a_side_that_fails():
    order = []
    sides = {"a": lambda: order.append("a") or 6, "b": lambda: order.append("b") or 2}
    rounds = Rounds(sides | {"peer": missing}, FEW_ROUNDS)
    assert judge(Row("", rounds.ratio("a", "b"), "", least=lambda: 3)).met
    assert not judge(Row("", rounds.ratio("b", "a"), "", least=0.5)).met
    assert "".join(order) == "baabbaabba"
    with pytest.raises(UnavailableError):
        rounds.ratio("a", "peer")()


def test_a_row_that_fails_does_not_end_the_run(capsys):
    rows = [
        Comparison("broken", lambda: 1 / 0, lambda: 1, ""),
        Comparison("absent", lambda: 1, missing, ""),
        fixed("slow", 1, least=2),
        fixed("fast", 3, least=2),
    ]
    assert not report(rows)
    lines = capsys.readouterr().out.splitlines()[1:5]
    for line, outcome in zip(lines, ["FAILED", "NOT MEASURED", "MISSED", "met"], strict=True):
        assert outcome in line
    assert report(rows[-1:])


@pytest.mark.parametrize(
    ("wanted", "names"),
    [
        ("", ["ysb", "a long window"]),
        ("ysb", ["ysb"]),
        ("tune", ["long, tune, ysb"]),
        ("long", ["long, tune, ysb", "long, coverage"]),
    ],
)
def test_long_rows_run_only_when_asked_for(wanted, names):
    usual, long = [fixed("ysb"), fixed("a long window")], [fixed("tune, ysb"), fixed("coverage")]
    assert [row.name for row in choose(wanted, usual, long)] == names


def test_a_paired_row_refuses_a_side_with_other_threads():
    sides = {"a": {"pattern": "seq"}, "b": {"pattern": "seq", "batch": 64}, "farm": {"workers": 1}}
    sweep = PairedSweep(sides, threads=1, keys=4, repeats=2, retries=0, duration="50ms")
    there, back = sweep.ratio("a", "b")(), sweep.ratio("b", "a")()
    assert there.ratio * back.ratio == pytest.approx(1)
    assert (there.ours, there.peer) == (back.peer, back.ours)
    with pytest.raises(RuntimeError, match="2 threads"):
        sweep.ratio("a", "farm")()
