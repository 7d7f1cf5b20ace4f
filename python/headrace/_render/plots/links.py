"""Keys that an experiment links, which a plot treats as one."""

from collections.abc import Collection, Iterator
from itertools import product

import numpy as np
import pandas as pd

from headrace._schema.plot_spec import Spec
from headrace._stats.intervals import Ids
from headrace._stats.keys import NULL, Key, find_keys, follows, group_ids, swept_values
from headrace._stats.summary import Mask
from headrace._stats.values import meaning


def merge_linked_keys(trials: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    """Keep one column of each linked pair: the one that `spec` names, or else the swept one.

    Where it does not apply, as `workers` to pattern=seq, it takes its partner's value.
    """
    named = [*spec.chosen_keys, *spec.where]
    keys = find_keys(trials, settings=spec.chosen_keys, measured=[spec.y])
    for leader, follower, groups in list(_links(keys, swept_values(trials))):
        if leader not in trials or follower not in trials:
            continue
        is_preferred = follower in named and leader not in spec.chosen_keys
        kept, other = (follower, leader) if is_preferred else (leader, follower)
        missing = (keys[kept].codes == NULL) & _varies_within(keys[other], groups)
        merged = trials.copy(deep=False)
        merged[kept] = trials[kept].astype(object).mask(missing, trials[other].astype(object))
        rest = (pd.factorize(merged[kept])[0], groups)
        if follows(keys[other].codes, *rest):
            trials = merged if other in named else merged.drop(columns=other)
    return trials


def _links(keys: dict[str, Key], swept: Collection[str]) -> Iterator[tuple[str, str, Ids]]:
    """Yield each leader and follower, and the groups of trials that differ in nothing else."""
    axes = [name for name in swept if name in keys]
    others = [name for name, key in keys.items() if name not in swept and len(key.values) > 1]
    for leader, follower in product((name for name in axes if name != "variant"), others):
        first, second = keys[leader], keys[follower]
        code_of = {meaning(value): code for code, value in enumerate(first.values)}
        translated = np.array([code_of.get(meaning(each), NULL) for each in (*second.values, None)])
        groups = group_ids((keys[name].codes for name in axes if name != leader), len(first.codes))
        # A variant may give the follower a value of its own, which then does not vary.
        both = _varies_within(second, groups) & (first.codes != NULL)
        if both.any() and (translated[second.codes] == first.codes)[both].all():
            yield leader, follower, groups


def _varies_within(key: Key, groups: Ids) -> Mask:
    firsts = np.unique(groups, return_index=True)[1]
    return np.isin(groups, groups[key.codes != key.codes[firsts][groups]])
