"""Days that follow a zone's clocks, as an axis on which every day has the same length.

Wall-clock time would not do as that axis: it runs backwards when the clocks are set back.
"""

from dataclasses import dataclass
from datetime import tzinfo

import numpy as np
import pandas as pd

from headrace._io.tables.dates import on_wall_clock
from headrace._windows.amounts import DAY_S
from headrace._windows.blocks import Array, mapped

ROOM_PER_DAY = 2
"""No day has lasted longer than this many."""


@dataclass(frozen=True)
class LocalDays:
    """Day 0 begins when the zone's wall clock, counted in ticks from 1970, shows `first_wall`."""

    zone: tzinfo
    ticks_per_s: int
    first_wall: int

    @property
    def stride(self) -> int:
        return ROOM_PER_DAY * DAY_S * self.ticks_per_s

    def positions(self, times: Array) -> Array:
        """Place each time at its day's number of strides, plus the ticks since that day began."""

        def place(block: Array) -> Array:
            # No zone is a whole day away from UTC.
            near = pd.unique((block - self.first_wall) // (DAY_S * self.ticks_per_s))
            days = np.unique(near[:, None] + np.arange(-1, 2))
            beginnings = self._beginnings(days)
            found = np.searchsorted(beginnings, block, side="right") - 1
            positions: Array = days[found] * self.stride + (block - beginnings[found])
            return positions

        return mapped(place, np.int64, times)

    def times(self, bounds: Array) -> Array:
        """The instants of positions at which days begin."""

        def look_up(block: Array) -> Array:
            codes, days = pd.factorize(block // self.stride)
            return self._beginnings(days)[codes]

        return mapped(look_up, np.int64, bounds)

    def _beginnings(self, days: Array) -> Array:
        """The first instant at which the wall clock has reached each day."""
        first_s, fraction = divmod(self.first_wall, self.ticks_per_s)
        wall = first_s + days * DAY_S
        by_old_offset, by_new_offset = (
            wall - (on_wall_clock(near, self.zone) - near) for near in (wall - DAY_S, wall + DAY_S)
        )
        old_holds = on_wall_clock(by_old_offset, self.zone) == wall
        found = np.where(old_holds, by_old_offset, by_new_offset)
        skipped = on_wall_clock(found, self.zone) != wall
        ticks: Array = found * self.ticks_per_s + fraction
        if skipped.any():
            jumps = self._jumps(by_new_offset[skipped], by_old_offset[skipped], wall[skipped])
            ticks[skipped] = jumps * self.ticks_per_s
        return ticks

    def _jumps(self, before: Array, after: Array, wall: Array) -> Array:
        """Bisect for the second in which the clocks jumped over `wall`."""
        while (after - before > 1).any():
            middle = (before + after) // 2
            reached = on_wall_clock(middle, self.zone) >= wall
            before, after = np.where(reached, before, middle), np.where(reached, middle, after)
        return after
