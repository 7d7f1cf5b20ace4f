"""Tests on a figure's profile: the share of a column's total that lies in some of its rows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any

import pandas as pd

from headrace._errors import InputError
from headrace._messages import counted
from headrace._run.profilers.results import ProfiledPoint
from headrace._schema.values import Point
from headrace._stats.ratios import Ratio
from headrace._store.figure_index import FAILS, HOLDS, UNCLEAR, UNTESTABLE, Finding
from headrace._store.marks import DOUBTS
from headrace._tools.figures.claims.claim import (
    RELATIONS,
    STAND_IN,
    Bound,
    Claim,
    read_bound,
    read_fields,
    read_number,
    read_text,
)
from headrace._tools.figures.claims.comparison import decide, expected
from headrace._tools.figures.claims.evidence import (
    Answer,
    Evidence,
    NoEvidenceError,
    has_high_steal,
)
from headrace._tools.figures.claims.rows import Rows, find_sum, read_rows

_FIELDS = ("share", "among", "of", *RELATIONS, "by", "within")
_RISK = 0.05
_WORST_FIRST = (FAILS, UNTESTABLE, UNCLEAR, HOLDS)


@dataclass(frozen=True)
class Share:
    """Without `other`, the bound is on the share in percent, and else on the ratio of the two."""

    claim: Claim
    table: str
    column: str
    among: Rows
    of: Rows
    other: Rows | None
    bound: Bound

    @property
    def points(self) -> list[Point]:
        return []

    def answer(self, evidence: Evidence, questions: int) -> Answer:
        """It must be true of every point of the profile, so the worst speaks for all."""
        profile = evidence.profile
        if profile is None or isinstance(profile, str):
            return Answer(self._untestable(profile or "there is no profile"), can_be_left_out=False)
        findings = [self._find(point, questions * len(profile.points)) for point in profile.points]
        worst = min(findings, key=lambda finding: _WORST_FIRST.index(finding.verdict))
        trials = [point.columns for point in profile.ok_points]
        marks = {
            "reduced": any(trial["threads"] < self.claim.full.cores for trial in trials),
            STAND_IN: any(trial.get("stand_in_for") for trial in trials),
            **{doubt.word: any(map(doubt.is_on, trials)) for doubt in DOUBTS},
            "high steal": has_high_steal(trials),
        }
        return Answer(worst, tuple(filter(marks.get, marks)), can_be_left_out=False)

    @property
    def _unit(self) -> str:
        return "" if self.other else "%"

    def _subject(self, label: str) -> str:
        sides = f"({self.of}) / ({self.other})" if self.other else str(self.of)
        among = f"among {self.among}" if str(self.among) else ""
        return ", ".join(filter(None, [f"Share of {self.column}", sides, among, label]))

    def _untestable(self, reason: str, label: str = "") -> Finding:
        return Finding(self._subject(label), expected(self.bound, self._unit), UNTESTABLE, reason)

    def _find(self, point: ProfiledPoint, questions: int) -> Finding:
        try:
            table = self._table(point)
            usual, widened = (
                self._measure(table, _period_s(point), risk) for risk in (_RISK, _RISK / questions)
            )
        except NoEvidenceError as error:
            return self._untestable(str(error), point.label)
        return decide(self._subject(point.label), self.bound, usual, widened, self._unit)

    def _table(self, point: ProfiledPoint) -> pd.DataFrame:
        if point.columns["status"] != "ok":
            raise NoEvidenceError(f"a point has no profile: {point.columns['error']}")
        if (reduced := self.claim.reduced) and point.columns["threads"] < reduced.cores:
            raise NoEvidenceError(f"needs a profile of {counted(reduced.cores, 'thread')}")
        table = point.table(self.table)
        for rows in filter(None, [self.among, self.of, self.other]):
            rows.check_names(table)
        return table[self.among.chosen(table, self.column)]

    def _measure(self, table: pd.DataFrame, period_s: float | None, risk: float) -> Ratio:
        counts = table[self.column] / (period_s or 1)
        ours = self.of.chosen(table, self.column)
        theirs = self.other.chosen(table, self.column) if self.other else ~ours
        # Samples that lie on both sides say nothing about which is larger.
        both, first, second = (
            float(counts[rows].sum()) for rows in (ours & theirs, ours & ~theirs, theirs & ~ours)
        )
        if not both + first + second:
            raise NoEvidenceError(f"no {self.column} lies in those rows")
        size = first + second
        share = first / size if size else 0
        shares = [share, *(_wilson(share, size, risk) if period_s and size else [share] * 2)]
        if not self.other:
            return Ratio(*(100 * each for each in shares))
        # As elsewhere, a count of zero is taken as a half.
        return Ratio(
            *((both + size * each) / max(both + size * (1 - each), 0.5) for each in shares)
        )


def read_share(entry: Mapping[str, Any], claim: Claim, tool: str | None) -> Share:
    fields = read_fields(entry, _FIELDS, "A test of a share")
    relations = [name for name in RELATIONS if name in fields]
    if "of" not in fields or len(relations) != 1:
        raise InputError(
            "A test of a share needs `of` and one of above, below and near, as in "
            "{share: functions.self_s, of: {in_allocator: true}, above: 20%}."
        )
    table, column = find_sum(read_text(fields, "share"), tool)
    relation, other = relations[0], fields[relations[0]]
    among = read_rows(fields["among"], table) if "among" in fields else Rows()
    share = Share(claim, table, column, among, read_rows(fields["of"], table), None, Bound("", 0))
    if isinstance(other, Mapping):
        return replace(share, other=read_rows(other, table), bound=read_bound(fields, relation, 1))
    bound = read_bound(fields, relation, 100 * read_number(relation, other))
    if bound.target > 100:
        raise InputError(f"{relation}={other} is more than the whole. Give one such as 0.5 or 50%.")
    return replace(share, bound=bound)


def _period_s(point: ProfiledPoint) -> float | None:
    """Return the time that one of perf's samples stands for. The other tools count everything."""
    sampled_s, samples = map(point.findings.totals.get, ("sampled_cpu_s", "samples"))
    return sampled_s / samples if sampled_s and samples else None


def _wilson(share: float, samples: float, risk: float) -> tuple[float, float]:
    added = NormalDist().inv_cdf(risk / 2) ** 2 / samples
    margin = math.sqrt(added * share * (1 - share) + added**2 / 4)
    low, high = ((share + added / 2 + each) / (1 + added) for each in (-margin, margin))
    return (low if share > 0 else 0), (high if share < 1 else 1)
