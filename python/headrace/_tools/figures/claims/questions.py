"""From a claim to the comparisons that this machine can make."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from headrace._errors import InputError
from headrace._messages import counted
from headrace._schema.criteria import higher_is_better
from headrace._schema.experiment import Experiment, layered
from headrace._schema.grid import check_size
from headrace._schema.identity import work_of
from headrace._schema.overrides import Axes
from headrace._schema.point import resolve
from headrace._schema.runtimes import JVM_RUNTIMES
from headrace._schema.validation import validated
from headrace._schema.values import Point
from headrace._stats.values import show_setting
from headrace._tools.figures.claims.claim import Claim, Hours, Premise, Side, TrialTest
from headrace._tools.figures.claims.comparison import Comparison, Factor
from headrace._tools.figures.claims.evidence import Measure
from headrace._tools.figures.claims.predictions import as_predictions
from headrace._tools.figures.claims.rows import ShareTest
from headrace._tools.figures.claims.shares import Share

Question = Comparison | Share


@dataclass(frozen=True)
class PlannedPremise:
    """`obstacle` says why it is not met, whatever the answers to its questions."""

    stated: Premise
    questions: Sequence[Question]
    obstacle: str


@dataclass(frozen=True)
class Plan:
    """Each question must be true for the claim to hold. `obstacle` says why there is none.

    `keys` are those that this machine's check sets for all of its points.
    """

    number: str
    claim: Claim
    keys: Axes
    premises: Sequence[PlannedPremise]
    questions: Sequence[Question] = ()
    is_reduced: bool = False
    obstacle: str = ""
    predictions: Sequence[Comparison] = ()

    @property
    def points(self) -> list[Point]:
        """Those that must be run."""
        asked = [*self.questions, *(each for it in self.premises for each in it.questions)]
        asked += self.predictions
        return [point for each in asked if isinstance(each, Comparison) for point in each.points]


@dataclass(frozen=True)
class _Leaf:
    """A side with one variant, and one value of each of its keys but `best`."""

    variant: str | None
    keys: Axes
    best: str | None


_NOTHING = _Leaf(None, {}, None)
# The factors of a value, each with its power.
_Terms = list[tuple[_Leaf, int]]


@dataclass(frozen=True)
class Planner:
    """`variants` has those of `with_jvm` too, so that a claim can say what it lacks.

    `predicting` is the experiment that gives predictions, if one does.
    """

    experiment: Experiment
    variants: Mapping[str, Point]
    cores: int
    with_jvm: bool
    predicting: Experiment | None

    @property
    def context(self) -> dict[str, object]:
        """What reading a test needs to know of its figure."""
        return {"variants": self.variants, "profiler": self.experiment.profile.get("with")}

    def plans(self) -> list[Plan]:
        plans = []
        for number, entry in self.experiment.claims.items():
            try:
                if entry is not None:
                    claim = validated(Claim, entry, context=self.context)
                    predictions = self.predictions(claim.tests, claim)
                    plans.append(replace(self._plan(number, claim), predictions=predictions))
            except InputError as error:
                raise InputError(f"In the claim {number}: {error}") from None
        return plans

    def questions(
        self, tests: Sequence[TrialTest | ShareTest], keys: Axes, claim: Claim | None
    ) -> list[Question]:
        questions: list[Question] = []
        for test in tests:
            if isinstance(test, TrialTest):
                questions += self._comparisons(test, layered(keys, test.keys))
            elif claim:
                questions.append(
                    Share(test, claim.cores, claim.reduced.cores if claim.reduced else 1)
                )
            else:
                questions.append(Share(test))
        return questions

    def predictions(
        self, tests: Sequence[TrialTest | ShareTest], claim: Claim | None
    ) -> list[Comparison]:
        """They take the keys of the claim's full check."""
        if not self.predicting or (claim and not claim.predict):
            return []
        variants = {**self.variants, **self.predicting.variants}
        planner = replace(self, experiment=self.predicting, variants=variants)
        questions = planner.questions(tests, claim.keys if claim else {}, claim)
        return as_predictions(questions, claim.cores if claim else 1)

    def _plan(self, number: str, claim: Claim) -> Plan:
        check = claim if claim.cores <= self.cores else claim.reduced
        if not claim.tests or check is None or check.cores > self.cores:
            obstacle = f"needs {counted(claim.cores, 'core')}" if claim.tests else claim.absent
            untested = [_premise(each, [], self.cores) for each in claim.premises]
            return Plan(number, claim, claim.keys, untested, obstacle=obstacle)
        keys = claim.keys if check is claim else layered(claim.keys, check.keys)
        cores = self.cores if check is claim else check.cores
        premises = [
            _premise(each, self.questions(each.tests, keys, claim), cores)
            for each in check.premises or claim.premises
        ]
        questions = self.questions(check.tests or claim.tests, keys, claim)
        return Plan(number, claim, keys, premises, questions, is_reduced=check is not claim)

    def _comparisons(self, test: TrialTest, common: Axes) -> list[Comparison]:
        swept = {
            name: values
            for name, values in layered(self.experiment.axes, common).items()
            if len(values) > 1
        }
        firsts = [terms for side in test.of for terms in self._expand(side, _NOTHING)]
        others = test.other if test.is_ratio else []
        seconds = [terms for side in others for terms in self._expand(side, _NOTHING)] or [[]]
        check_size(len(firsts) * len(seconds) * math.prod(map(len, swept.values())))

        distinct: dict[object, Comparison] = {}
        parts: Sequence[Hours | None] = test.hours or [None]
        for first, second, hours in itertools.product(firsts, seconds, parts):
            terms = first + _inverted(second)
            measure = Measure(test.metric, test.per, hours)
            names = " / ".join(_name(each) for each in (first, second) if each)
            free = {
                name: values
                for name, values in swept.items()
                if any(name not in leaf.keys and name != leaf.best for leaf, _ in terms)
            }
            for at in _combinations(free):
                factors = [
                    Factor(self._points(leaf, common, at, measure), power) for leaf, power in terms
                ]
                subject = ", ".join(filter(None, [measure.label, names, _spelled(at)]))
                comparison = Comparison(
                    subject, measure, factors, test.bound, self._obstacle(factors)
                )
                key = (hours, *(tuple(map(work_of, factor.points)) for factor in factors))
                distinct.setdefault(key, comparison)
        return list(distinct.values())

    def _points(self, leaf: _Leaf, common: Axes, at: Axes, measure: Measure) -> list[Point]:
        """Return the leaf's point, or those among which `best` chooses."""
        variant = self.variants[leaf.variant] if leaf.variant is not None else {}
        at = {name: values for name, values in at.items() if name != leaf.best}
        swept_by_figure = {name: at[name] for name in at if name not in common}
        axes = layered(self.experiment.axes, swept_by_figure)
        axes = layered(axes, {name: [value] for name, value in variant.items()})
        axes = layered(axes, common | {name: at[name] for name in at if name in common})
        axes = layered(axes, leaf.keys)
        if leaf.best:
            if leaf.best not in axes:
                raise InputError(f"best={leaf.best} is no key that has values here. List some.")
            if higher_is_better(measure.metric) is None:
                raise InputError(f"best cannot tell if more or less {measure.metric} is better.")
        return [
            resolve(self.experiment.linked({name: value for name, (value,) in keys.items()}))
            for keys in _combinations(axes)
        ]

    def _obstacle(self, factors: list[Factor]) -> str:
        runtimes = {point.get("runtime") for factor in factors for point in factor.points}
        return "needs --with-jvm" if runtimes & set(JVM_RUNTIMES) and not self.with_jvm else ""

    def _expand(self, side: Side, parent: _Leaf) -> Iterator[_Terms]:
        best = side.best or (None if parent.best in side.keys else parent.best)
        listed = {name: values for name, values in side.keys.items() if name != best}
        variants: Sequence[str | None] = side.variants or [parent.variant]
        for variant, keys in itertools.product(variants, _combinations(listed)):
            own = self.variants[str(variant)] if side.variants else {}
            inherited = {name: values for name, values in parent.keys.items() if name not in own}
            leaf = _Leaf(variant, layered(inherited, side.keys | keys), best)
            for divisor in self._expand(side.over, leaf) if side.over else [[]]:
                yield [(leaf, 1), *_inverted(divisor)]


def _premise(premise: Premise, questions: Sequence[Question], cores: int) -> PlannedPremise:
    lack = f"needs {counted(premise.cores, 'core')}" * (premise.cores > cores)
    return PlannedPremise(premise, questions, lack)


def _inverted(terms: _Terms) -> _Terms:
    return [(leaf, -power) for leaf, power in terms]


def _combinations(axes: Axes) -> Iterator[Axes]:
    for values in itertools.product(*axes.values()):
        yield {name: [value] for name, value in zip(axes, values, strict=True)}


def _name(terms: _Terms) -> str:
    (leaf, _), *divisor = terms
    if divisor:
        return f"({_name([(leaf, 1)])} / {_name(divisor)})"
    if leaf.best:
        others = {name: values for name, values in leaf.keys.items() if name != leaf.best}
        return f"{_name([(replace(leaf, keys=others, best=None), 1)])} at its best".lstrip()
    return " ".join(filter(None, [leaf.variant, _spelled(leaf.keys)]))


def _spelled(keys: Axes) -> str:
    return " ".join(f"{name}={show_setting(name, value)}" for name, (value,) in keys.items())
