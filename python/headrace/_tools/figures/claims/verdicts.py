"""From the answers to a claim's questions to its verdict."""

from collections.abc import Sequence
from dataclasses import replace

from headrace._messages import counted
from headrace._store.figure_index import (
    CALIBRATION,
    FAILS,
    HOLDS,
    MET,
    NOT_MET,
    NOT_SHOWN,
    OBSERVATIONS,
    STAND_IN,
    UNTESTABLE,
    WORST_FIRST,
    Finding,
    PremiseState,
    Verdict,
)
from headrace._tools.figures.claims.evidence import Answer, Evidence
from headrace._tools.figures.claims.predictions import predict
from headrace._tools.figures.claims.questions import Plan, PlannedPremise, Question

REDUCED = "reduced"


def judge(figure: str, plan: Plan, evidence: Evidence) -> Verdict:
    claim = plan.claim
    premises = [_state_of(each, evidence) for each in plan.premises]
    untested = Verdict(
        f"{figure}.{plan.number}", claim.text, claim.paper, UNTESTABLE, premises=premises
    )
    prediction, predicted = predict(plan.predictions, evidence)
    untested = replace(untested, prediction=prediction, predicted=predicted)
    if plan.obstacle:
        return replace(untested, reason=_joined([plan.obstacle]))

    answers = _answers(plan.questions, evidence)
    findings = [answer.finding for answer in answers]
    verdict = _verdict(answers)
    gaps = [finding.reason for finding in findings if finding.verdict == UNTESTABLE]
    gaps += filter(None, [claim.absent])
    if lacks := [each.lack for each in premises if each.state != MET]:
        verdict, findings = UNTESTABLE, [finding.as_observation() for finding in findings]
    marks = [*[REDUCED] * plan.is_reduced, *claim.marks]
    marks += [mark for answer in answers for mark in answer.marks]
    marks += ["partial"] * bool(gaps and verdict != UNTESTABLE)
    if CALIBRATION in marks:
        marks = [mark for mark in marks if mark != STAND_IN]
    if REDUCED in marks:
        gaps.append(f"the full check needs {counted(claim.cores, 'core')}")
    return replace(
        untested,
        verdict=verdict,
        reason=_joined([*lacks, *gaps]),
        marks=list(dict.fromkeys(marks)),
        findings=findings,
        observation=_observation(findings, bool(claim.absent)) if verdict == UNTESTABLE else "",
    )


def _answers(questions: Sequence[Question], evidence: Evidence) -> list[Answer]:
    return [question.answer(evidence, len(questions)) for question in questions]


def _verdict(answers: list[Answer]) -> str:
    verdicts = {
        answer.finding.verdict
        for answer in answers
        if answer.finding.verdict != UNTESTABLE or not answer.can_be_left_out
    }
    return min(verdicts, key=WORST_FIRST.index, default=UNTESTABLE)


def _state_of(premise: PlannedPremise, evidence: Evidence) -> PremiseState:
    text = premise.stated.text
    if premise.obstacle:
        return PremiseState(text, NOT_MET, premise.obstacle)
    if not premise.questions:
        return PremiseState(text, NOT_SHOWN if premise.stated.tests else MET)
    answers = _answers(premise.questions, evidence)
    verdict = _verdict(answers)
    worst = next(answer.finding for answer in answers if answer.finding.verdict == verdict)
    detail = worst.reason or f"{worst.subject}: {worst.ours}, expected {worst.expected}"
    return PremiseState(text, {HOLDS: MET, FAILS: NOT_MET}.get(verdict, NOT_SHOWN), detail)


def _observation(findings: list[Finding], is_partial: bool) -> str:
    seen = {finding.as_observation().observation for finding in findings}
    worst = next((each for each in OBSERVATIONS.values() if each in seen), "")
    return worst + ", in part" * (worst == OBSERVATIONS[HOLDS] and (is_partial or "" in seen))


def _joined(reasons: list[str]) -> str:
    return "; ".join(dict.fromkeys(reason.removesuffix(".") for reason in reasons))
