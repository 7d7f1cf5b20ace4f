"""Latency distributions, from the histograms in trials' files."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from headrace._schema.columns import TRIAL_FILE
from headrace._stats.intervals import Floats
from headrace._stats.summary import numbers, texts
from headrace._store.details import read_latencies

_NS_PER_US = 1000


@dataclass(frozen=True)
class Histogram:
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


def merged_histogram(trials: pd.DataFrame) -> Histogram | None:
    """Add up the counts of the ok trials. Return None if they have no sample."""
    ok = texts(trials, "status", default="ok") == "ok"
    trials = trials[ok & (numbers(trials, "latency_samples") != 0)]
    if trials.empty:
        return None
    rows = zip(texts(trials, TRIAL_FILE), numbers(trials, "latency_samples"), strict=True)
    parts, maxima = zip(*(read_latencies(path, samples) for path, samples in rows), strict=True)
    buckets = np.concatenate(parts)
    if not len(buckets):
        return None
    middles, counts = buckets[np.argsort(buckets[:, 0])].T
    return Histogram(middles / _NS_PER_US, np.cumsum(counts), max(maxima))
