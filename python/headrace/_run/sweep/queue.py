"""The order in which due trials run, with the disturbed ones that run again."""

import math
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import groupby

from headrace._run.sweep.schedule import Due, Run
from headrace._schema.keys.retries import retries_of
from headrace._store.trials import Slot

# What each of `retries` may add to a sweep, so that a machine that is always busy adds little.
_SHARE_PER_RETRY = 0.25


class TrialQueue:
    """A trial runs again at the end of its round: after a pause, yet still near its rivals."""

    def __init__(self, due: Sequence[Due]) -> None:
        self._due = due
        self._round: deque[Due] = deque()
        self._retried: Counter[tuple[Run, Slot]] = Counter()
        retries = sum(retries_of(each.job.point) for each in due if each.takes_time)
        self._most_retries = math.ceil(_SHARE_PER_RETRY * retries)

    def __iter__(self) -> Iterator[Due]:
        for _, trials in groupby(self._due, lambda each: each.repeat):
            self._round.extend(trials)
            while self._round:
                yield self._round.popleft()

    def retry(self, due: Due) -> bool:
        """Queue a trial again, unless it or the sweep has had all its retries."""
        place = due.places[0]
        if self._retried[place] >= retries_of(due.job.point):
            return False
        if self._retried.total() >= self._most_retries:
            return False
        self._retried[place] += 1
        self._round.append(due)
        return True
