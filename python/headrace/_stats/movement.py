"""How the machine moved from group to group: what all points of a group gained or lost together."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from headrace._schema.columns import find_metric
from headrace._schema.criteria import criteria_of
from headrace._stats.intervals import Floats, Ids, medians
from headrace._stats.samples import Run, run_of
from headrace._stats.summary import Points
from headrace._stats.units import show_quantity

# Movement is taken out only where it is beyond chance, and that narrows the intervals.
_CHANCE = 0.05
_LEAST_GAIN = 1.25
# It is reported where it is surer than that, and large.
_REPORTED_CHANCE = 0.002
_REPORTED_FACTOR = 1.1
_ROUND_TRIP_FACTOR = 2
# Huber's weights: beyond so many median residuals, a trial counts for less.
_HUBER, _REFITS = 2, 3


@dataclass(frozen=True)
class Movement:
    """`medians` has rows of each point's median and interval, as if all groups had been alike.

    Points of one of the `clusters` share groups or are linked. `factor` is that between the highest
    and the lowest group, and `chance` that of noise alone looking like this.
    """

    medians: Floats
    clusters: Ids
    factor: float
    chance: float


def movement_of(run: Run, name: str) -> Movement | None:
    """Fit each logarithm as its point's size plus its group's level. None if no level differs."""
    from scipy.special import fdtrc

    if (run.numbers(name) <= 0).any():
        return None
    count, rows = len(run.points), run.counted(name)
    logs, points = np.log(run.numbers(name)[rows]), run.point_of_trial[rows]
    groups = pd.factorize(pd.Series(run.groups, dtype=object)[rows])[0]
    members = np.bincount(groups + 1)[groups + 1]
    if not (shared := (groups >= 0) & (members > 1)).any():
        return None
    fit = _Fit(logs[shared], points[shared], pd.factorize(groups[shared])[0], count)
    if min(fit.freedom, fit.level_freedom) < 1 or not fit.unlevelled:
        return None
    noise = max(float(fit.residuals @ fit.residuals), 1e-12 * fit.unlevelled) / fit.freedom
    explained = (fit.unlevelled - noise * fit.freedom) / fit.level_freedom
    chance = float(fdtrc(fit.level_freedom, fit.freedom, max(explained, 0) / noise))
    gain = fit.unlevelled / (fit.freedom + fit.level_freedom) / noise
    if chance > _CHANCE or gain < _LEAST_GAIN:
        return None

    levels = fit.robust_levels()
    logs[shared] -= levels
    # A group's level takes up some of its members' own noise, which is given back (after Morey).
    centres = medians(logs, points, count)[0][points]
    spread = np.where(shared, np.sqrt(members / np.maximum(members - 1, 1)), 1)
    levelled = np.array(medians(np.exp(centres + (logs - centres) * spread), points, count))
    return Movement(levelled, fit.clusters, float(np.exp(np.ptp(levels))), chance)


class _Fit:
    """Least squares. `unlevelled` is the sum of squares that is left without the levels."""

    def __init__(self, logs: Floats, points: Ids, groups: Ids, count: int) -> None:
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        sizes = np.bincount(points, logs, count) / np.maximum(np.bincount(points, None, count), 1)
        self._logs, self._points, self._groups = logs - sizes[points], points, groups + count
        self._unknowns = int(self._groups.max()) + 1
        edges = coo_array((np.ones(len(logs)), (points, self._groups)), [self._unknowns] * 2)
        clusters = connected_components(edges, directed=False)[1]
        self.clusters, self._cluster_of_trial = clusters[:count], clusters[points]
        self.level_freedom = self._unknowns - count - len(np.unique(self._cluster_of_trial))
        self.freedom = len(logs) - len(np.unique(points)) - self.level_freedom
        self.unlevelled = float(self._logs @ self._logs) * bool(np.ptp(self._logs) > 1e-9)
        self.residuals = self._solved(np.ones(len(logs)))[1]

    def _solved(self, weights: Floats) -> tuple[Floats, Floats]:
        """Return the level and the residual of each trial."""
        from scipy.sparse import csr_array
        from scipy.sparse.linalg import lsqr

        roots, rows = np.sqrt(weights), np.arange(len(weights))
        places = np.tile(rows, 2), np.append(self._points, self._groups)
        design = csr_array((np.tile(roots, 2), places), (len(rows), self._unknowns))
        found = lsqr(design, roots * self._logs, atol=1e-10, btol=1e-10)[0]
        return found[self._groups], self._logs - found[self._points] - found[self._groups]

    def robust_levels(self) -> Floats:
        """One wild trial must not move its whole group. Each cluster's median level is 0."""
        residuals = self.residuals
        for _ in range(_REFITS):
            bound = _HUBER * max(float(np.median(np.abs(residuals))), 1e-6)
            levels, residuals = self._solved(bound / np.maximum(np.abs(residuals), bound))
        clusters = self._cluster_of_trial
        centred: Floats = levels - medians(levels, clusters, int(clusters.max()) + 1)[0][clusters]
        return centred


def moved_between_states(points: Points) -> str:
    """Say in a sentence that the machine did, or else nothing."""
    run, signs = run_of(points), []
    modes = dict.fromkeys(each.mode for each in run.points)
    for name in dict.fromkeys(criteria_of(mode, run.columns)[0] for mode in modes):
        found, metric = movement_of(run, name), find_metric(name, run.columns)
        if found and metric and found.chance < _REPORTED_CHANCE and found.factor > _REPORTED_FACTOR:
            signs.append(
                f"{metric.name} of the points that ran side by side rose and fell together by a "
                f"factor of {found.factor:.3g}"
            )
    if trips := _round_trips(run):
        fast, slow = (show_quantity(each, "ns") for each in trips)
        signs.append(f"a round trip between two cores took {fast} at times and {slow} at others")
    if not signs:
        return ""
    return (
        f"The machine moved between states: {', and '.join(signs)}; that widens the interval of a "
        "point's own value, and cancels in a paired ratio as far as both points felt it alike."
    )


def _round_trips(run: Run) -> tuple[float, float] | None:
    """Return a low and a high one if they lie far apart in most points, whose CPUs may differ."""
    ends, known = [], run.counted("core_rtt_ns")
    for trials in run.points:
        # One odd measurement is no state.
        if len(trips := np.sort(trials.numbers("core_rtt_ns")[known[trials.rows]])) > 3:
            odd = max(len(trips) // 10, 1)
            ends.append((trips[odd], trips[-1 - odd]))
    apart = [(low, high) for low, high in ends if high >= _ROUND_TRIP_FACTOR * low]
    if not apart or 2 * len(apart) < len(ends):
        return None
    low, high = np.median(apart, axis=0).tolist()
    return low, high
