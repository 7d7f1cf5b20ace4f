"""From the answers to a claim's questions to its verdict."""

from headrace._messages import counted
from headrace._store.figure_index import UNTESTABLE, WORST_FIRST, Verdict
from headrace._tools.figures.claims.claim import CALIBRATION, STAND_IN
from headrace._tools.figures.claims.evidence import Answer, Evidence
from headrace._tools.figures.claims.questions import Plan

REDUCED = "reduced"


def judge(figure: str, plan: Plan, evidence: Evidence) -> Verdict:
    claim = plan.claim
    name = f"{figure}.{plan.number}"
    if plan.obstacle:
        return Verdict(name, claim.text, claim.paper, UNTESTABLE, plan.obstacle)

    answers = [question.answer(evidence, len(plan.questions)) for question in plan.questions]
    findings = [answer.finding for answer in answers]
    verdict = _verdict(answers)
    gaps = [finding.reason for finding in findings if finding.verdict == UNTESTABLE]
    gaps += filter(None, [claim.absent])
    marks = [*[REDUCED] * plan.is_reduced, *claim.marks]
    marks += [mark for answer in answers for mark in answer.marks]
    marks += ["partial"] * bool(gaps and verdict != UNTESTABLE)
    if CALIBRATION in marks:
        marks = [mark for mark in marks if mark != STAND_IN]
    if REDUCED in marks:
        gaps.append(f"the full check needs {counted(claim.cores, 'core')}")
    reason = "; ".join(dict.fromkeys(gap.removesuffix(".") for gap in gaps))
    return Verdict(
        name, claim.text, claim.paper, verdict, reason, list(dict.fromkeys(marks)), findings
    )


def _verdict(answers: list[Answer]) -> str:
    verdicts = {
        answer.finding.verdict
        for answer in answers
        if answer.finding.verdict != UNTESTABLE or not answer.can_be_left_out
    }
    return min(verdicts, key=WORST_FIRST.index, default=UNTESTABLE)
