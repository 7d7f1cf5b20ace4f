"""Which trials of a round run side by side, and which point links them to the others."""

import functools
import itertools
import math
import random
from collections.abc import Collection, Iterable, Iterator, Sequence

import pandas as pd

from headrace._run.sweep.schedule import Due, Run, holders_of
from headrace._run.trial.turns import takes_turns
from headrace._schema.keys.turns import AUTO, TURN
from headrace._stats.ranking import rivals_among
from headrace._stats.summary import group_trials
from headrace._store.frame import key_columns
from headrace._store.trials import Slot

# Beside its link. A cycle of turns then lasts a tenth of a second, well within one state of a
# shared machine, and a kill loses only so many trials.
_MOST_IN_GROUP = 8


class Roster:
    """The distinct works of some runs, by their numbers. A family is a set of rivals."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._holders = holders_of(runs)
        self.jobs = [own[0][0].jobs[own[0][1]] for own in self._holders]
        self.in_turns = [takes_turns(job) for job in self.jobs]

    @functools.cached_property
    def _family_of(self) -> dict[int, list[int]]:
        if len(self.jobs) <= 2:
            return {work: list(range(len(self.jobs))) for work in range(len(self.jobs))}
        columns = key_columns([job.point | {"repeats": 1} for job in self.jobs])
        points = group_trials(pd.DataFrame(columns), settings=columns)
        leader = {point: group[0] for group in rivals_among(points).groups for point in group}
        families: dict[int, list[int]] = {}
        for work, point in enumerate(points.point_of_trial.tolist()):
            families.setdefault(leader[point], []).append(work)
        return {work: family for family in families.values() for work in family}

    def _by_family(self, works: Iterable[int]) -> list[list[int]]:
        families: dict[int, list[int]] = {}
        for work in sorted(works):
            families.setdefault(self._family_of[work][0], []).append(work)
        return list(families.values())

    def shuffled(self, works: Iterable[int], chance: random.Random) -> list[int]:
        """Order whole trials by chance, so that drift favours none, but keep rivals together."""
        families = self._by_family(works)
        chance.shuffle(families)
        return [work for family in families for work in chance.sample(family, len(family))]

    def packed(self, works: Iterable[int]) -> list[list[int]]:
        """Split a family only if it is too large. Equal rounds get equal groups, and so pairs."""
        groups: list[list[int]] = []
        for family in self._by_family(works):
            if groups and len(groups[-1]) + len(family) <= _MOST_IN_GROUP:
                groups[-1] += family
                continue
            parts = math.ceil(len(family) / _MOST_IN_GROUP)
            ends = [math.ceil(part * len(family) / parts) for part in range(parts + 1)]
            groups += [family[first:end] for first, end in itertools.pairwise(ends)]
        return groups

    def anchors(self, members: Collection[int]) -> Iterator[int]:
        """Yield the earlier works that could tie a group to the others, the best first.

        That is the first rival of its first member or, if the group has that, the first of all.
        """
        first = min(members)
        rivals = itertools.takewhile(lambda work: work < first, self._family_of[first])
        for work in itertools.chain(rivals, range(first)):
            if self.in_turns[work] == self.in_turns[first]:
                yield work
        if not self.in_turns[first]:  # What merely may take turns can also run whole.
            yield from (work for work in range(first) if self._turn(work) == self._turn(first))

    def _turn(self, work: int) -> object:
        return self.jobs[work].point.get(TURN.name, AUTO)

    def link(self, work: int, repeat: int) -> Due | None:
        """Return a further trial of a work, if its trial of this round is ok."""
        places = [(run, Slot(index, repeat)) for run, index in self._holders[work]]
        places = [(run, slot) for run, slot in places if run.status(slot) == "ok"]
        can_run = places and not self.jobs[work].obstacle
        return Due(work, places, is_link=True) if can_run else None
