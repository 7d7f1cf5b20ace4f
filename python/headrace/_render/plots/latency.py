"""Distributions of latency or transit time, from the histograms in trials' files."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from headrace._render.plots.chart import Chart, Series, XAxis
from headrace._schema.columns import TRIAL_FILE
from headrace._stats.intervals import Floats
from headrace._stats.summary import numbers, texts
from headrace._store.details import NS_PER_US, read_histogram

_BOX_SHARES = np.array([0, 0.25, 0.5, 0.75, 1])
_STEPS_PER_NINE = 20
_CDF_SHARES = np.arange(201) / 200


@dataclass(frozen=True)
class _Histogram:
    """The samples of several trials together, in microseconds."""

    middles: Floats
    cumulative_counts: Floats
    largest: float

    @property
    def samples(self) -> int:
        return int(self.cumulative_counts[-1])

    def quantiles(self, shares: Floats) -> Floats:
        """Return the least latency that each share of the samples does not exceed."""
        # Rounded first, since 0.07 * 100 is a little more than 7.
        ranks = np.maximum(np.ceil(np.round(shares * self.samples, 4)), 1)
        found = self.middles[np.searchsorted(self.cumulative_counts, ranks)]
        return np.where(ranks < self.samples, found, self.largest)


def distributions(chart: Chart) -> Chart:
    """Turn a chart of median latencies into one of boxes, of percentiles or of shares."""
    change = _boxes if chart.spec.kind == "box" else _curve
    chart = chart.mapped(partial(change, chart=chart), "no trial recorded a latency")
    if chart.spec.kind == "box":
        return chart
    highest = max(float(series.x[-1]) for series in chart.series)
    if chart.spec.kind == "cdf":
        least = min(float(series.x[0]) for series in chart.series)
        return replace(chart, x=XAxis(chart.spec.distributed, [least, highest], unit="us"))
    return replace(chart, x=XAxis("percentile", [0, highest]))


def _boxes(series: Series, chart: Chart) -> Series:
    marks = np.full((len(series.points), len(_BOX_SHARES)), np.nan)
    for row, point in enumerate(series.points.tolist()):
        if histogram := _histogram(chart, point):
            marks[row] = histogram.quantiles(_BOX_SHARES)
    least, _, median, _, most = marks.T
    return replace(series, y=median, low=least, high=most, quartiles=marks[:, [1, 3]])


def _curve(series: Series, chart: Chart) -> Series:
    (point,) = series.points.tolist()
    if not (histogram := _histogram(chart, point)):
        return replace(series, y=np.array([np.nan]))
    # Even steps along the stretched axis, as far as the samples go: 1000 reach 99.9%.
    steps = np.arange(int(np.log10(histogram.samples) * _STEPS_PER_NINE + 1e-9) + 1)
    shares = np.union1d(1 - 10 ** (-steps / _STEPS_PER_NINE), [0.5])
    if is_cdf := chart.spec.kind == "cdf":
        shares = np.union1d(shares.round(12), _CDF_SHARES)
    percents, times = np.round(100 * shares, 10), histogram.quantiles(shares)
    curve = (times, percents) if is_cdf else (percents, times)
    marks = series.doubts[0], series.fell_behind[0]
    return Series.of_curve(series.index, series.label, point, curve, *marks)


def _histogram(chart: Chart, point: int) -> _Histogram | None:
    """Add up the counts of a point's ok trials. Return None if they have no sample."""
    trials = chart.points.trials[chart.points.point_of_trial == point]
    ok = texts(trials, "status", default="ok") == "ok"
    trials = trials[ok & (numbers(trials, "latency_samples") != 0)]
    if trials.empty:
        return None
    rows = zip(texts(trials, TRIAL_FILE), numbers(trials, "latency_samples"), strict=True)
    stored = (read_histogram(path, chart.spec.distributed, samples) for path, samples in rows)
    parts, maxima = zip(*stored, strict=True)
    buckets = np.concatenate(parts)
    if not len(buckets):
        return None
    middles, counts = buckets[np.argsort(buckets[:, 0])].T
    return _Histogram(middles / NS_PER_US, np.cumsum(counts), max(maxima))
