"""Medians and their distribution-free 95% intervals."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ids = NDArray[np.intp]
FEWEST_FOR_INTERVAL = 6


@cache
def interval_rank(count: int) -> int:
    """Return the k for which the k-th smallest and k-th largest values bound the median.

    It is the largest k with P(Binomial(count, 1/2) < k) <= 2.5%, and 0 below six values.
    """
    if count < FEWEST_FOR_INTERVAL:
        return 0
    from scipy.special import bdtr

    return int((bdtr(np.arange(count), count, 0.5) <= 0.025).sum())


def medians(values: Floats, groups: Ids, group_count: int) -> tuple[Floats, Floats, Floats]:
    """Return each group's median and the two ends of its interval; NaN where there is none."""
    known = np.isfinite(values)
    values, groups = values[known], groups[known]
    ordered = np.append(values[np.lexsort((values, groups))], np.nan)
    counts = np.bincount(groups, minlength=group_count)
    starts = np.cumsum(counts) - counts
    ranks = np.array([interval_rank(count) for count in counts.tolist()], dtype=np.intp)

    def pick(offsets: Ids, exists: NDArray[np.bool_]) -> Floats:
        return ordered[np.where(exists, starts + offsets, -1)]

    middle = (pick((counts - 1) // 2, counts > 0) + pick(counts // 2, counts > 0)) / 2
    return middle, pick(ranks - 1, ranks > 0), pick(counts - ranks, ranks > 0)
