"""Comparing points' trials with each other, or with a number."""

import math
from collections import Counter
from dataclasses import dataclass, replace

from headrace._schema.columns import FAILURES
from headrace._schema.criteria import higher_is_better
from headrace._schema.identity import Identity, work_of
from headrace._schema.values import Point
from headrace._stats.gate import FAIL, PASS, within
from headrace._stats.ratios import UNPAIRED, Ratio, product_of
from headrace._stats.samples import PointTrials, Sample
from headrace._stats.summary import ESTIMATED
from headrace._stats.units import show_quantity
from headrace._store.figure_index import FAILS, HOLDS, UNCLEAR, UNTESTABLE, Finding
from headrace._tools.figures.claims.entries import Bound
from headrace._tools.figures.claims.evidence import (
    UNSOUND,
    Answer,
    Evidence,
    Measure,
    NoEvidenceError,
    marks_of,
    require_alike,
)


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
        """`questions` is the number of the claim's, by which a refuting interval is widened."""
        unit = self.measure.unit if sum(factor.power for factor in self.factors) == 1 else ""
        try:
            if self.obstacle:
                raise NoEvidenceError(self.obstacle)
            chosen = self._chosen(evidence)
            points = [trials for trials, _ in chosen]
            require_alike(points, "machine")
        except NoEvidenceError as error:
            finding = Finding(self.subject, expected(self.bound, unit), UNTESTABLE, str(error))
            return Answer(finding, can_be_left_out=True)

        factors = [(self.measure.sample(trials), power) for trials, power in chosen]
        if is_unsound := any(_is_mostly_unsound(sample) for sample, _ in factors):
            trusting = replace(self.measure, trusts_all=True)
            factors = [(trusting.sample(trials), power) for trials, power in chosen]
        usual, widened = product_of(factors), product_of(factors, questions)
        finding = decide(self.subject, self.bound, usual, widened, unit)
        # Over the hours of a trace, who falls behind is what is being compared.
        paced = (
            each for each in points if not (self.measure.hours and "trace" in each.cells("rate"))
        )
        marks = marks_of(points) + ["fell behind"] * any(each.missed_rate.any() for each in paced)
        if len(factors) > 1 and usual.pairing == UNPAIRED and not math.isnan(usual.low):
            marks.append(UNPAIRED)
        stored = filter(None, map(evidence.trials.get, map(work_of, self.points)))
        has_failures = any(trials.with_status(*FAILURES) for trials in stored)
        if has_failures or any(sample.lacking for sample, _ in factors):
            marks.append("lost trials")
            finding = replace(finding, verdict=UNCLEAR) if finding.verdict == HOLDS else finding
        is_estimate = any(ESTIMATED in trials.cells("energy_source") for trials in points)
        if self.measure.is_energy and is_estimate:
            ours = f"{finding.ours}, estimated from CPU time"
            finding = replace(
                finding, verdict=UNTESTABLE, reason="needs energy counters", ours=ours
            )
        return Answer(finding.as_observation(UNSOUND) if is_unsound else finding, marks)

    def _chosen(self, evidence: Evidence) -> list[tuple[PointTrials, int]]:
        """A point that stands in two factors is one sample, so its powers are added."""
        powers: Counter[Identity] = Counter()
        for factor in self.factors:
            powers[self._best(factor.points, evidence)] += factor.power
        if not any(powers.values()):
            raise NoEvidenceError("both sides are the same point")
        return [(evidence.trials[work].ok, power) for work, power in powers.items() if power]

    def _best(self, points: list[Point], evidence: Evidence) -> Identity:
        medians, problems = {}, []
        for point in points:
            try:
                medians[work_of(point)] = self.measure.sample(evidence.ok_trials(point)).median
            except NoEvidenceError as error:
                problems.append(error)
        if not medians:
            raise problems[0]
        choose = max if higher_is_better(self.measure.metric) else min
        return choose(medians, key=medians.__getitem__)


def _is_mostly_unsound(sample: Sample) -> bool:
    """A few trials that escaped a disturbance are no fair sample."""
    count = len(sample.values)
    return len(sample.sound) < min(count, max(2, count / 2))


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
