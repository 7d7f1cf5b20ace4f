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


def reference(rows, query):
    """Return (key, start, end, rows, aggregate) for each window, and the number of late rows."""
    length, slide, origin = query["length"], query["slide"], query.get("origin", 0)
    by_time, lateness = "time" in query, query.get("lateness")
    held, seen, latest, late = defaultdict(list), defaultdict(int), None, 0
    for key, time, value in rows:
        latest = time if latest is None else max(latest, time)
        if lateness is not None and time < latest - lateness:
            late += 1
            continue
        at = time if by_time else seen[key]
        seen[key] += 1
        for start in range(at - length + 1, at + 1):
            if (start - origin) % slide == 0 and (by_time or start >= 0):
                held[key, start].append((at, value))
    fewest, fold = FOLDS[query["aggregate"]]
    results = []
    for key, start in sorted(held, key=lambda each: (each[0] is None, each[0], each[1])):
        members = sorted(held[key, start], key=lambda member: member[0])
        values = [value for _, value in members if value is not None]
        if by_time or query["partial"] or len(members) == length:
            result = fold(values) if len(values) >= fewest else None
            results.append((key, start, start + length, len(members), result))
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


def draw_tuning(draw):
    pattern = draw.choice(PATTERNS)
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


def table_from(rows):
    return {name: [row[at] for row in rows] for at, name in enumerate("ktv")}


def test_every_setting_gives_the_windows_of_the_definition():
    for seed in range(DRAWS):
        draw = random.Random(seed)
        rows, query, tuning = draw_rows(draw), draw_query(draw), draw_tuning(draw)
        result, cautions = tuned_windows(table_from(rows), tuning, key="k", value="v", **query)
        expected, late = reference(rows, query)

        story = f"seed {seed}: {len(rows)} rows, {query}, {tuning}"
        cells = result.astype(object).to_numpy().tolist()
        found = [tuple(None if pd.isna(cell) else cell for cell in row) for row in cells]
        assert [row[:4] for row in found] == [row[:4] for row in expected], story
        np.testing.assert_allclose(
            np.array([row[4] for row in found], float),
            np.array([row[4] for row in expected], float),
            rtol=1e-9,
            err_msg=story,
        )
        assert (result.attrs["late"], bool(cautions)) == (late, late > 0), story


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
