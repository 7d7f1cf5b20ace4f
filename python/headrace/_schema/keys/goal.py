"""The keys that add rounds to a run. They are the run's, and no point has them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

from headrace._schema.key import Key, Scope
from headrace._schema.values import Seconds, percentage

MOST_ROUNDS_WITHOUT_BUDGET = 200
MOST_SECONDS_WITHOUT_BUDGET = 3600

_OF_THE_RUN = Scope("to the rounds of sweep, exec and resume", lambda _: False)

PRECISION = Key(
    "precision",
    percentage,
    "Adds rounds until every ratio to the first comparable point, or a lone point's value, is "
    f"known to this share either way. Without budget, it gives up after "
    f"{MOST_ROUNDS_WITHOUT_BUDGET} rounds or an hour.",
    _OF_THE_RUN,
    for_engine=False,
)
BUDGET = Key(
    "budget",
    Seconds(),
    "Adds rounds until the run's trials have taken this time, or have reached their precision.",
    _OF_THE_RUN,
    for_engine=False,
)
KEYS = {key.name: key for key in (PRECISION, BUDGET)}


@dataclass(frozen=True)
class Goal:
    """`precision` is a share, such as 0.02."""

    precision: float | None
    budget_s: float | None

    def __bool__(self) -> bool:
        return bool(self.precision or self.budget_s)


def goal_keys(experiment: Mapping[str, Any]) -> dict[str, Any]:
    """`experiment` is one that a run stores."""
    return {name: value for name, value in experiment.get("set", {}).items() if name in KEYS}


def goal_of(experiment: Mapping[str, Any]) -> Goal:
    precision, budget_s = (key.parse(goal_keys(experiment).get(key.name)) for key in KEYS.values())
    share = float(str(precision).removesuffix("%")) / 100 if precision else None
    return Goal(share, cast(float | None, budget_s))


def with_goal(experiment: Mapping[str, Any], keys: Mapping[str, Any]) -> dict[str, Any]:
    """Put `keys` in the place of the experiment's own precision and budget."""
    if goal_keys(experiment) == keys:
        return dict(experiment)
    kept = {name: value for name, value in experiment.get("set", {}).items() if name not in KEYS}
    return {**experiment, "set": {**kept, **keys}}
