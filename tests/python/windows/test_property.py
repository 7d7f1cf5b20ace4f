"""Random queries under random engine settings, against the definition itself.

HEADRACE_TEST_DRAWS sets how many are drawn. A failure names the seed that repeats it.
"""

import os
import random
import statistics
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from internals import _BYTES_PER_CELL, _ENGINE_BYTES_PER_WINDOW, patch, tuned_windows
from listed import AGGREGATES, PATTERNS, WAITS

import headrace

DRAWS = int(os.environ.get("HEADRACE_TEST_DRAWS", "600"))
FOLDS = {
    "count": (0, len),
    "sum": (0, sum),
    "mean": (1, statistics.fmean),
    "min": (1, min),
    "max": (1, max),
    "var": (2, statistics.variance),
    "std": (2, statistics.stdev),
    "first": (1, lambda values: values[0]),
    "last": (1, lambda values: values[-1]),
    "median": (1, statistics.median),
}


def regular_windows(members, query):
    length, slide, origin = query["length"], query["slide"], query.get("origin", 0)
    held = defaultdict(list)
    for at, row in members:
        for start in range(at - length + 1, at + 1):
            if (start - origin) % slide == 0 and ("time" in query or start >= 0):
                held[start].append(row)
    for start in sorted(held):
        if "time" in query or query["partial"] or len(held[start]) == length:
            yield start, start + length, held[start]


def sessions(members, query):
    times = np.array([at for at, _ in members])
    for own in np.split(np.arange(len(times)), np.flatnonzero(np.diff(times) >= query["gap"]) + 1):
        yield times[own[0]], times[own[-1]] + query["gap"], [members[each][1] for each in own]


def aggregate_of(rows, column, aggregate, argument=None):
    values = [row[column] for row in rows if row[column] is not None]
    if aggregate == "quantile":
        return np.quantile(values, argument) if values else None
    if aggregate == "weighted_mean":
        pairs = [(row[column], row[argument]) for row in rows]
        pairs = [pair for pair in pairs if None not in pair]
        weight = sum(weight for _, weight in pairs)
        return sum(value * weight for value, weight in pairs) / weight if weight else None
    fewest, fold = FOLDS[aggregate]
    return fold(values) if len(values) >= fewest else None


def reference(rows, query):
    """Return (key, start, end, rows, *aggregates) for each window, and the number of late rows."""
    by_key, lateness, latest, late = defaultdict(list), query.get("lateness"), None, 0
    for key, time, *values in rows:
        latest = time if latest is None else max(latest, time)
        if lateness is not None and time < latest - lateness:
            late += 1
        else:
            at = time if "time" in query else len(by_key[key])
            by_key[key].append((at, dict(zip("vw", values, strict=False))))
    wanted = query["aggregate"]
    wanted = wanted.values() if isinstance(wanted, dict) else [("v", wanted)]
    cut = sessions if "gap" in query else regular_windows
    results = [
        (key, start, end, len(held), *(aggregate_of(held, *each) for each in wanted))
        for key in sorted(by_key, key=lambda key: (key is None, key))
        for start, end, held in cut(sorted(by_key[key], key=lambda member: member[0]), query)
    ]
    return results, late


def draw_rows(draw):
    count = draw.choice([0, 1, 5, 40, 40, 300, 300])
    labels = draw.choice([range(1), range(3), range(20), [-4, 7, 10**12], ["b", "a", None, "é"]])
    integers, gaps = draw.random() < 0.5, draw.choice([0, 0, 0.2, 0.9])
    step, disorder = draw.choice([1, 3, 40]), draw.choice([0, 0, 4, 100])
    clock, rows = draw.choice([0, -200, 10**15]), []
    for _ in range(count):
        clock += draw.randint(0, step)
        value = draw.randint(-(10**6), 10**6) if integers else draw.uniform(1, 1000)
        time = clock - draw.randint(0, disorder)
        rows.append((draw.choice(labels), time, None if draw.random() < gaps else value))
    return rows


def draw_query(draw):
    length = draw.randint(1, draw.choice([4, 30]))
    slide = draw.choice([length, 1, draw.randint(1, length), draw.randint(1, 3 * length)])
    query = {"length": length, "slide": slide, "aggregate": draw.choice(AGGREGATES)}
    if draw.random() < 0.5:
        return query | {"partial": draw.random() < 0.5}
    lateness = draw.choice([None, 0, 3, 50])
    return query | {"time": "t", "lateness": lateness, "origin": draw.randint(-50, 50)}


def with_named_results(draw, rows, query):
    """Add a second column of values, which are also the weights."""
    weight = draw.choice([lambda: draw.randint(0, 3), lambda: draw.uniform(0.1, 9)])
    gaps = draw.choice([0, 0.3])
    rows = [(*row, None if draw.random() < gaps else weight()) for row in rows]
    kinds = [(name,) for name in AGGREGATES] + [("weighted_mean", "w")] * 2
    kinds += [("quantile", draw.choice([0, 1, 0.25, 0.95, draw.random()]))] * 2
    named = {f"r{n}": (draw.choice("vw"), *draw.choice(kinds)) for n in range(draw.randint(1, 7))}
    return rows, query | {"aggregate": named}


def draw_sessions(draw):
    gap, lateness = draw.choice([1, 2, 5, 30, 400]), draw.choice([None, None, 0, 3, 50])
    return {"gap": gap, "time": "t", "lateness": lateness, "aggregate": draw.choice(AGGREGATES)}


def draw_tuning(draw, patterns=PATTERNS):
    pattern = draw.choice(patterns)
    tuning = {
        "pattern": pattern,
        "workers": draw.choice([1, 2, 3, 7]),
        "fusion": draw.randint(0, 2),
        "inner_fusion": draw.randint(0, 2),
        "batch": draw.choice([1, 2, 7, 64, 1024]),
        "capacity": draw.choice([1, 2, 64]),
        "wait": draw.choice(WAITS),
    }
    # Outside a farm, `workers` sets the heavy stage.
    if pattern != "win_mapreduce":
        tuning["first_workers"] = draw.randint(1, 3)
    if pattern != "pane_farm":
        tuning["second_workers"] = draw.randint(1, 3)
    if tuning["wait"] not in ("adaptive", "block", "futex"):
        # Policies that spin or nap take a time slice for each hand-over on few cores.
        tuning |= {"capacity": 64, "batch": max(tuning["batch"], 64), "spin.yield": True}
    return tuning


def table_from(rows, names="ktv"):
    return {name: [row[at] for row in rows] for at, name in enumerate(names)}


def check(seed, rows, query, tuning):
    if isinstance(query["aggregate"], dict):
        result, cautions = tuned_windows(table_from(rows, "ktvw"), tuning, key="k", **query)
    else:
        result, cautions = tuned_windows(table_from(rows), tuning, key="k", value="v", **query)
    expected, late = reference(rows, query)

    story = f"seed {seed}: {len(rows)} rows, {query}, {tuning}"
    cells = result.astype(object).to_numpy().tolist()
    found = [tuple(None if pd.isna(cell) else cell for cell in row) for row in cells]
    assert [row[:4] for row in found] == [row[:4] for row in expected], story
    np.testing.assert_allclose(
        np.array([row[4:] for row in found], float),
        np.array([row[4:] for row in expected], float),
        rtol=1e-9,
        err_msg=story,
    )
    assert (result.attrs["late"], bool(cautions)) == (late, late > 0), story


def test_every_setting_gives_the_windows_of_the_definition():
    for seed in range(DRAWS):
        draw = random.Random(seed)
        check(seed, draw_rows(draw), draw_query(draw), draw_tuning(draw))


def test_every_setting_gives_the_named_results_of_the_definition():
    for seed in range(DRAWS // 3):
        draw = random.Random(seed)
        check(seed, *with_named_results(draw, draw_rows(draw), draw_query(draw)), draw_tuning(draw))


@pytest.mark.parametrize("workers", [1, 2, 7])
def test_threads_that_share_the_table_give_the_windows_of_the_definition(workers):
    for seed in range(DRAWS // 3):
        draw = random.Random(seed)
        rows, query = draw_rows(draw), draw_query(draw)
        if draw.random() < 0.2:
            draw.shuffle(rows)
        if draw.random() < 0.5:
            rows, query = with_named_results(draw, rows, query)
        check(seed, rows, query, draw_tuning(draw, ["late_merge"]) | {"workers": workers})


def test_every_setting_gives_the_sessions_of_the_definition():
    for seed in range(DRAWS // 2):
        draw = random.Random(seed)
        rows, query = draw_rows(draw), draw_sessions(draw)
        if draw.random() < 0.2:
            draw.shuffle(rows)
        if draw.random() < 0.5:
            rows, query = with_named_results(draw, rows, query)
        check(seed, rows, query, draw_tuning(draw, ["seq", "key_farm"]))


@pytest.mark.filterwarnings("ignore:Dropped")
@pytest.mark.usefixtures("any_blocks")
def test_a_result_is_refused_exactly_when_it_would_not_fit(monkeypatch):
    window_bytes = _ENGINE_BYTES_PER_WINDOW + 5 * _BYTES_PER_CELL
    patch(monkeypatch, _TOO_LITTLE_TO_CHECK=0)
    for seed in range(80):
        draw = random.Random(seed)
        rows, query = draw_rows(draw)[:60], draw_query(draw)
        windows = len(reference(rows, query)[0])
        query |= {"key": "k", "value": "v"}

        patch(monkeypatch, free_bytes=lambda n=windows: n * window_bytes)
        assert len(headrace.windows(table_from(rows), **query)) == windows, seed
        if windows:
            patch(monkeypatch, free_bytes=lambda n=windows: n * window_bytes - 1)
            with pytest.raises(ValueError, match=f"gives at least {windows:,} windows"):
                headrace.windows(table_from(rows), **query)
