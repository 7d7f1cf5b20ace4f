"""Tests on a figure's profile: the share of a column's total that lies in some of its rows."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import pandas as pd

from headrace._messages import counted
from headrace._run.profilers.results import ProfiledPoint
from headrace._schema.marks import DISTURBED
from headrace._stats.ratios import Ratio
from headrace._stats.samples import PointTrials
from headrace._store.figure_index import UNTESTABLE, WORST_FIRST, Finding
from headrace._tools.figures.claims.comparison import decide, expected
from headrace._tools.figures.claims.evidence import (
    UNSOUND,
    Answer,
    Evidence,
    NoEvidenceError,
    marks_of,
)
from headrace._tools.figures.claims.rows import ShareTest

_RISK = 0.05


@dataclass(frozen=True)
class Share:
    """With fewer threads than `cores` it is reduced, and with fewer than `fewest` not testable."""

    test: ShareTest
    cores: int = 1
    fewest: int = 1

    def answer(self, evidence: Evidence, questions: int) -> Answer:
        """It must be true of every point of the profile, so the worst speaks for all."""
        profile = evidence.profile
        if profile is None or isinstance(profile, str):
            return Answer(self._untestable(profile or "there is no profile"))
        findings = [self._find(point, questions * len(profile.points)) for point in profile.points]
        worst = min(findings, key=lambda finding: WORST_FIRST.index(finding.verdict))
        trials = PointTrials.of(point.columns for point in profile.ok_points)
        is_reduced = bool((trials.numbers("threads") < self.cores).any())
        return Answer(worst, ["reduced"] * is_reduced + marks_of([trials]))

    @property
    def _unit(self) -> str:
        return "" if self.test.is_ratio else "%"

    def _subject(self, label: str) -> str:
        test = self.test
        sides = f"({test.of}) / ({test.other})" if test.is_ratio else str(test.of)
        among = f"among {test.among}" if test.among else ""
        return ", ".join(filter(None, [f"Share of {test.column}", sides, among, label]))

    def _untestable(self, reason: str, label: str = "") -> Finding:
        claimed = expected(self.test.bound, self._unit)
        return Finding(self._subject(label), claimed, UNTESTABLE, reason)

    def _find(self, point: ProfiledPoint, questions: int) -> Finding:
        try:
            table = self._table(point)
            usual, widened = (
                self._measure(table, _period_s(point), risk) for risk in (_RISK, _RISK / questions)
            )
        except NoEvidenceError as error:
            return self._untestable(str(error), point.label)
        finding = decide(self._subject(point.label), self.test.bound, usual, widened, self._unit)
        is_unsound = _period_s(point) and DISTURBED.is_on(point.columns)
        return finding.as_observation(UNSOUND) if is_unsound else finding

    def _table(self, point: ProfiledPoint) -> pd.DataFrame:
        if point.columns["status"] != "ok":
            raise NoEvidenceError(f"a point has no profile: {point.columns['error']}")
        if point.columns["threads"] < self.fewest:
            raise NoEvidenceError(f"needs a profile of {counted(self.fewest, 'thread')}")
        test, table = self.test, point.table(self.test.table)
        if unknown := [name for rows in test.choices for name in rows.unknown_names(table)]:
            raise NoEvidenceError(f"the profile has no {unknown[0]}")
        return table[test.among.chosen(table, test.column)] if test.among else table

    def _measure(self, table: pd.DataFrame, period_s: float | None, risk: float) -> Ratio:
        test = self.test
        counts = table[test.column] / (period_s or 1)
        ours = test.of.chosen(table, test.column)
        theirs = test.other.chosen(table, test.column) if test.is_ratio else ~ours
        # Samples that lie on both sides say nothing about which is larger.
        both, first, second = (
            float(counts[rows].sum()) for rows in (ours & theirs, ours & ~theirs, theirs & ~ours)
        )
        if not both + first + second:
            raise NoEvidenceError(f"no {test.column} lies in those rows")
        size = first + second
        share = first / size if size else 0
        shares = [share, *(_wilson(share, size, risk) if period_s and size else [share] * 2)]
        # As elsewhere, a count of zero is taken as a half.
        value, low, high = (
            (both + size * each) / max(both + size * (1 - each), 0.5)
            if test.is_ratio
            else 100 * each
            for each in shares
        )
        return Ratio(value, low, high)


def _period_s(point: ProfiledPoint) -> float | None:
    """Return the time that one of perf's samples stands for. The other tools count everything."""
    sampled_s, samples = map(point.findings.totals.get, ("sampled_cpu_s", "samples"))
    return sampled_s / samples if sampled_s and samples else None


def _wilson(share: float, samples: float, risk: float) -> tuple[float, float]:
    added = NormalDist().inv_cdf(risk / 2) ** 2 / samples
    margin = math.sqrt(added * share * (1 - share) + added**2 / 4)
    low, high = ((share + added / 2 + each) / (1 + added) for each in (-margin, margin))
    return (low if share > 0 else 0), (high if share < 1 else 1)
