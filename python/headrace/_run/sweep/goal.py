"""Adding rounds to a run until it is precise enough, or its time is spent."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from time import monotonic
from typing import Any

from headrace._run.sweep.progress import Progress
from headrace._run.sweep.rounds import Rounds
from headrace._run.sweep.schedule import Due, Run, added_round
from headrace._schema.grid import repeats_of
from headrace._schema.keys import goal as keys
from headrace._schema.overrides import MOST_TRIALS
from headrace._stats.precision import margins_of, next_look
from headrace._store.frame import frame_of
from headrace._store.manifest import Manifest, read_manifest, update_manifest


def with_further_goal(manifest: Manifest, given: Mapping[str, Any]) -> Manifest:
    """A budget that is `given` now is for what is still to run."""
    changes = dict(given)
    if keys.BUDGET.name in changes:
        changes[keys.BUDGET.name] = round(changes[keys.BUDGET.name] + manifest.spent_s, 3)
    goal = keys.goal_keys(manifest.experiment) | changes
    return replace(manifest, experiment=keys.with_goal(manifest.experiment, goal))


def pursue(run: Run, due: Sequence[Due], rounds: Rounds, progress: Progress) -> None:
    """Run what is `due`, and then further rounds.

    Each step depends only on what is stored, so a run that is resumed ends where it would have.
    """
    manifest, repeats = read_manifest(run.folder), repeats_of(run.jobs[0].point)
    goal, spent_s = keys.goal_of(manifest.experiment), manifest.spent_s
    budget_s = goal.budget_s or keys.MOST_SECONDS_WITHOUT_BUDGET
    most_rounds = MOST_TRIALS // len(run.jobs)
    if not goal.budget_s:
        most_rounds = min(most_rounds, keys.MOST_ROUNDS_WITHOUT_BUDGET)
    began, remark = monotonic() - spent_s, ""

    def count_time() -> None:
        nonlocal spent_s
        spent_s = monotonic() - began
        update_manifest(run.folder, spent_s=spent_s)

    progress.expect(sum(each.takes_time for each in due), "more rounds may follow")
    rounds.run(due, count_time)
    begun = max(slot.repeat for slot in run.stored) + 1
    for done in range(repeats, most_rounds):
        missing = added_round(run, done)
        if rounds.has_given_up or (not missing and done >= begun):
            break
        if not missing:
            continue
        # The mean so far, since one round says little about the next.
        affordable = math.floor((budget_s - spent_s) / max(spent_s / done, 1e-3))
        if affordable < 1:
            break
        end = min(done + affordable, most_rounds)
        if goal.precision:
            if done == next_look(done, repeats):
                margins = margins_of(
                    frame_of(run.folder, manifest, run.stored), manifest.experiment
                )
                if all(margin.settles(goal.precision) for margin in margins):
                    break
                remark = f"±{100 * margins[0].share:.3g}% so far" * (margins[0].share < math.inf)
            end = min(end, next_look(done + 1, repeats))
        progress.expect((end - done) * len(missing), remark)
        rounds.run(missing, count_time)
    progress.finish()
