"""Ranking the points of a user's program by their time."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from headrace._analysis.keys import group_ids
from headrace._analysis.ratios import Ratio, ratio_of
from headrace._analysis.summary import Points, group_trials, numbers, ran_program, texts
from headrace._config.keys.programs import COMMAND


@dataclass(frozen=True)
class Place:
    """`to_fastest` and `to_previous` are ratios of times, and None in the first place."""

    point: int
    rank: int
    to_fastest: Ratio | None
    to_previous: Ratio | None


@dataclass(frozen=True)
class Ranking:
    """`apart` names the axes whose values are each ranked on their own."""

    places: list[Place]
    apart: list[str]
    comparisons: int


def rank(points: Points) -> Ranking:
    """Only ok trials count, so a point that has none has no place."""
    walls = numbers(points.trials, "wall_s")
    ok = (texts(points.trials, "status", default="ok") == "ok") & (walls > 0)
    times = {
        point: walls[ok & (points.point_of_trial == point)]
        for point in np.unique(points.point_of_trial[ok]).tolist()
    }
    # A param may change the work itself, so it is ranked only if nothing else varies.
    apart = [name for name in points.axes if name.startswith(("param.", COMMAND))]
    apart = apart if len(apart) < len(points.axes) else []
    group_of = group_ids((points.keys[name].codes for name in apart), len(points.summary))
    groups: dict[int, list[int]] = {}
    for point in sorted(times, key=lambda each: (group_of[each], np.log(times[each]).mean())):
        groups.setdefault(int(group_of[point]), []).append(point)

    # The data choose which pairs are shown, so every pair counts as a comparison.
    comparisons = sum(math.comb(len(group), 2) for group in groups.values())
    places = []
    for group in groups.values():
        places.append(Place(group[0], 1, None, None))
        for index, point in enumerate(group[1:], 1):
            fastest, previous = (
                ratio_of(times[point], times[group[other]], comparisons) for other in (0, index - 1)
            )
            places.append(Place(point, index + 1, fastest, previous))
    return Ranking(places, apart, comparisons)


def summarize(trials: pd.DataFrame) -> pd.DataFrame:
    """Return one row per point: its keys, medians with 95% intervals, and flags.

    Only ok trials count. `trials` is their number, and `failed` that of the failures and
    timeouts. `NAME_low` and `NAME_high` bound the median `NAME`; they are null below six trials.
    A point with both measured and estimated energy reports the measured trials alone.

    The points of a program also have a `rank`, and their `time_ratio` to the fastest with its
    bounds.
    """
    points = group_trials(trials)
    if not ran_program(points.trials):
        return points.summary
    names = ["rank", "time_ratio", "time_ratio_low", "time_ratio_high"]
    values = np.full((len(points.summary), len(names)), np.nan)
    for place in rank(points).places:
        ratio = place.to_fastest or Ratio(1, math.nan, math.nan)
        values[place.point] = place.rank, ratio.value, ratio.low, ratio.high
    summary = pd.concat([points.summary, pd.DataFrame(values, columns=names)], axis=1)
    summary = summary.astype({"rank": "Int64"})
    summary.attrs = points.summary.attrs
    return summary
