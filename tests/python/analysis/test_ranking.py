"""The ranking of a program's points."""

import math

import numpy as np
import pandas as pd
import pytest

import headrace


def trials_of(times, keys=("allocator",)):
    rows = [
        dict(zip(keys, point if isinstance(point, tuple) else (point,), strict=True))
        | {"program.command": ("sort",), "repeat": repeat, "status": "ok", "wall_s": wall_s}
        for point, walls in times.items()
        for repeat, wall_s in enumerate(walls)
    ]
    return pd.DataFrame(rows)


def around(centre, count=6):
    return centre * np.exp(np.linspace(-0.02, 0.02, count))


@pytest.mark.parametrize(
    ("count", "comparisons", "tabled_t"),
    [(2, 1, 4.3027), (6, 1, 2.2281), (6, 5, 3.1693), (6, 50, 4.5869), (61, 1, 1.9799)],
)
def test_an_interval_has_the_width_that_tables_of_t_give(count, comparisons, tabled_t):
    old, new = (trials_of(dict.fromkeys(range(comparisons), around(c, count))) for c in (2, 3))
    ratio = headrace.compare(old, new).iloc[0]
    error = np.log(around(1, count)).std(ddof=1) * math.sqrt(2 / count)
    assert ratio.ratio == pytest.approx(1.5)
    assert math.log(ratio.high / 1.5) / error == pytest.approx(tabled_t, rel=1e-4)
    assert ratio.low * ratio.high == pytest.approx(1.5**2)


def test_a_side_without_spread_leaves_the_freedom_of_the_other():
    old, new = trials_of({0: np.ones(9)}), trials_of({0: np.exp([-1.0, 1.0])})
    ratio = headrace.compare(old, new).iloc[0]
    assert math.log(ratio.high) == pytest.approx(12.706, rel=1e-4)


def test_equal_points_are_seldom_called_different():
    random = np.random.default_rng(7)
    false_wins = 0
    for _ in range(150):
        summary = headrace.summarize(trials_of(dict(enumerate(random.lognormal(0, 0.1, (5, 6))))))
        assert summary["time_ratio_low"].count() >= 4
        false_wins += (summary["time_ratio_low"] > 1).any()
    assert false_wins <= 10


def test_the_table_says_which_differences_are_clear(capsys):
    times = {"slow": around(2), "near": around(1.01)[::-1], "fast": around(1), "once": [3.0]}
    headrace.show(trials_of(times))
    ranking = capsys.readouterr().out.partition("Ranking by time")[2]
    rows = {line.split()[1]: line for line in ranking.splitlines() if line[:1].isdigit()}
    assert list(rows) == ["fast", "near", "slow", "once"]
    assert "no clear difference from #1" in rows["near"]
    assert "clearly slower than #1, clearly slower than #2" in rows["slow"]
    assert "too few runs" in rows["once"]
    assert "6 comparisons" in ranking


def test_each_value_of_a_param_is_ranked_apart_unless_nothing_else_varies():
    times = {("a", 1): around(1), ("b", 1): around(2), ("a", 9): around(30), ("b", 9): around(10)}
    trials = trials_of(times, ("allocator", "param.N"))
    summary = headrace.summarize(trials).set_index(["allocator", "param.N"]).loc[list(times)]
    assert list(summary["rank"]) == [1, 2, 2, 1]
    assert list(summary["time_ratio"]) == pytest.approx([1, 2, 3, 1])
    alone = headrace.summarize(trials[trials["allocator"] == "a"])
    assert list(alone["time_ratio"]) == pytest.approx([1, 30])
