"""Which patterns suit a stream, by the design-space rules of the WindFlow paper (section VI-A)."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_SHORTEST_USEFUL_PANE = 16
_ROWS_PER_MAP_TASK = 4096
_FEWEST_WORKERS_TO_NEST = 4
# A key farm is enough if no worker gets more than this many times its share.
_MOST_LOAD = 1.5


@dataclass(frozen=True)
class Stream:
    """`length` and `slide` count steps, which are rows or ticks of time.

    `keys` is a sample of the rows' key ids, or has each id once with its weight in `shares`.
    """

    length: int
    slide: int
    rows_per_step: float
    keys: NDArray[Any]
    shares: NDArray[np.float64] | None = None

    def suitable_patterns(self, workers: int) -> list[str]:
        """All that are worth a trial. Some need a function that splits."""
        if self._spreads_evenly(workers):
            # Panes still save work where each window is computed from scratch.
            return ["seq", "key_farm", *["key_farm.pane_farm"] * self._has_useful_panes]
        farms = ["key_farm"] * self._has_keys + ["win_farm"]
        stage = "pane_farm" if self._has_useful_panes else "win_mapreduce"
        nested = [f"{farm}.{stage}" for farm in farms] * (workers >= _FEWEST_WORKERS_TO_NEST)
        return ["seq", *farms, stage, *nested]

    def likeliest_pattern(self, workers: int, *, splits: bool) -> str:
        """The one to take without a trial. A function `splits` if its parts can be merged."""
        if self._spreads_evenly(workers):
            return "key_farm"
        if splits and self._has_useful_panes:
            return "pane_farm"
        is_long = self.length * self.rows_per_step >= workers * _ROWS_PER_MAP_TASK
        return "win_mapreduce" if splits and is_long else "win_farm"

    @property
    def _has_keys(self) -> bool:
        return bool(np.ptp(self.keys))

    @property
    def _has_useful_panes(self) -> bool:
        rows = math.gcd(self.length, self.slide) * self.rows_per_step
        return self.slide < self.length and rows >= _SHORTEST_USEFUL_PANE

    def _spreads_evenly(self, workers: int) -> bool:
        loads = np.bincount(self.keys.astype(np.intp) % workers, self.shares)
        return self._has_keys and bool(loads.max() * workers <= _MOST_LOAD * loads.sum())


def sample_of(keys: NDArray[Any], rows: int) -> NDArray[Any]:
    """At random, since a fixed stride could keep meeting the same key of a cycle."""
    return keys[np.random.default_rng(0).integers(len(keys), size=rows)]
