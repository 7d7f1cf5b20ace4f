"""How often disturbed trials may run again."""

import math
from collections.abc import Sequence

from headrace._run.sweep.schedule import Due
from headrace._schema.keys.retries import retries_of

# What each of `retries` may add to a sweep, so that a machine that is always busy adds little.
_SHARE_PER_RETRY = 0.25


class Retries:
    def __init__(self) -> None:
        self._allowed = 0.0
        self._taken = 0

    def allow_for(self, due: Sequence[Due]) -> None:
        retries = sum(retries_of(each.job.point) for each in due if each.takes_time)
        self._allowed += _SHARE_PER_RETRY * retries

    def take(self, trials: Sequence[Due], earlier: int) -> bool:
        """Say whether these may run again together, after `earlier` such retries."""
        if earlier >= max(retries_of(each.job.point) for each in trials):
            return False
        if self._taken >= math.ceil(self._allowed):
            return False
        self._taken += len(trials)
        return True
