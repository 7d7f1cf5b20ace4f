"""Comparing points' trials with each other, or with a number."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from headrace._schema.criteria import higher_is_better
from headrace._schema.identity import Identity, work_of
from headrace._schema.values import Point
from headrace._stats.gate import FAIL, PASS, within
from headrace._stats.ratios import Ratio, product_of
from headrace._stats.samples import Sample
from headrace._stats.summary import ESTIMATED
from headrace._stats.units import show_quantity
from headrace._store.figure_index import FAILS, HOLDS, UNCLEAR, UNTESTABLE, Finding
from headrace._store.marks import DOUBTS
from headrace._store.trials import Trial
from headrace._tools.figures.claims.claim import STAND_IN, Bound
from headrace._tools.figures.claims.evidence import (
    Answer,
    Evidence,
    Measure,
    NoEvidenceError,
    has_high_steal,
    require_alike,
)

SAME_POINT = "both sides are the same point"
NEEDS_ENERGY = "needs energy counters"


@dataclass(frozen=True)
class Factor:
    """Of several points, the best counts."""

    points: list[Point]
    power: int


@dataclass(frozen=True)
class Comparison:
    """The product of the factors must lie within the bound."""

    subject: str
    measure: Measure
    factors: list[Factor]
    bound: Bound
    obstacle: str

    @property
    def points(self) -> list[Point]:
        return [] if self.obstacle else [point for each in self.factors for point in each.points]

    def answer(self, evidence: Evidence, questions: int) -> Answer:
        unit = self.measure.unit if sum(factor.power for factor in self.factors) == 1 else ""
        try:
            if self.obstacle:
                raise NoEvidenceError(self.obstacle)
            chosen = self._chosen(evidence)
            trials = [trial for group, _ in chosen for trial in group]
            require_alike(trials, "machine")
        except NoEvidenceError as error:
            return Answer(Finding(self.subject, expected(self.bound, unit), UNTESTABLE, str(error)))

        factors = [(self.measure.sample(group), power) for group, power in chosen]
        usual, widened = product_of(factors), product_of(factors, questions)
        finding = decide(self.subject, self.bound, usual, widened, unit)
        marks = list(_marks(trials))
        if math.isnan(usual.low) and all(len(sample.values) > 1 for sample, _ in factors):
            finding = replace(finding, verdict=UNCLEAR, reason="")  # Too few of them were sound.
        if any(map(evidence.has_failures, self.points)) or any(each.lacking for each, _ in factors):
            marks.append("lost trials")
            finding = replace(finding, verdict=UNCLEAR) if finding.verdict == HOLDS else finding
        if self.measure.is_energy and any(
            trial.columns.get("energy_source") == ESTIMATED for trial in trials
        ):
            ours = f"{finding.ours}, estimated from CPU time"
            finding = replace(finding, verdict=UNTESTABLE, reason=NEEDS_ENERGY, ours=ours)
        return Answer(finding, tuple(marks), can_be_left_out=False)

    def _chosen(self, evidence: Evidence) -> list[tuple[list[Trial], int]]:
        """A point that stands in two factors is one sample, so its powers are added."""
        powers: dict[Identity, int] = {}
        trials: dict[Identity, list[Trial]] = {}
        for factor in self.factors:
            best = self._best(factor.points, evidence)
            work = work_of(best[0].keys)
            powers[work], trials[work] = powers.get(work, 0) + factor.power, best
        if not any(powers.values()):
            raise NoEvidenceError(SAME_POINT)
        return [(trials[work], power) for work, power in powers.items() if power]

    def _best(self, points: list[Point], evidence: Evidence) -> list[Trial]:
        candidates: list[tuple[list[Trial], Sample]] = []
        problems = []
        for point in points:
            try:
                trials = evidence.ok_trials(point)
                candidates.append((trials, self.measure.sample(trials)))
            except NoEvidenceError as error:
                problems.append(error)
        if not candidates:
            raise problems[0]
        choose = max if higher_is_better(self.measure.metric) else min
        return choose(candidates, key=lambda each: each[1].median)[0]


def decide(subject: str, bound: Bound, usual: Ratio, widened: Ratio, unit: str = "") -> Finding:
    """All of a claim's parts must hold, so that needs no wider interval; but any one can fail."""
    ours = _spelled(usual.value, unit)
    if math.isnan(usual.low):
        reason = "needs two ok trials of each point"
        return Finding(subject, expected(bound, unit), UNTESTABLE, reason, ours, usual.value)
    verdict = UNCLEAR
    inside = math.nextafter(bound.low, math.inf), math.nextafter(bound.high, -math.inf)
    if within(usual.low, usual.high, *inside) == PASS:
        verdict = HOLDS
    elif within(widened.low, widened.high, *inside) == FAIL:
        verdict = FAILS
    ours += f" [{_spelled(usual.low, unit)}, {_spelled(usual.high, unit)}]"
    high = usual.high if math.isfinite(usual.high) else None
    return Finding(subject, expected(bound, unit), verdict, "", ours, usual.value, usual.low, high)


def expected(bound: Bound, unit: str = "") -> str:
    target = show_quantity(bound.target, unit) if unit else f"{bound.target:.4g}"
    if bound.relation == "near":
        return f"within {100 * bound.tolerance:g}% of {target}"
    return f"{bound.relation} {target}"


def _spelled(value: float, unit: str) -> str:
    if math.isinf(value):
        return "inf"
    return show_quantity(value, unit) if 1e-4 <= value < 1e15 else f"{value:.2g}"


def _marks(trials: list[Trial]) -> Iterator[str]:
    if any(trial.columns.get("stand_in_for") for trial in trials):
        yield STAND_IN
    yield from (doubt.word for doubt in DOUBTS if any(doubt.is_on(t.columns) for t in trials))
    # A trace is meant to exceed what some points can take.
    paced = [trial for trial in trials if trial.keys.get("rate") != "trace"]
    if any(trial.columns.get("kept_up") is False for trial in paced):
        yield "fell behind"
    if has_high_steal(trial.columns for trial in trials):
        yield "high steal"
