"""What the model of other cores says about a claim. It never enters the verdict."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from headrace._schema.columns import PREDICTED, THROUGHPUT
from headrace._schema.identity import work_of
from headrace._schema.keys.prediction import CORES, obstacle_to_prediction
from headrace._schema.marks import OVERSUBSCRIBED
from headrace._store.figure_index import HOLDS, PREDICTIONS, STAND_IN, UNTESTABLE, Finding
from headrace._tools.figures.claims.comparison import Comparison
from headrace._tools.figures.claims.evidence import Evidence, Measure

_OF_TRIALS = Measure(THROUGHPUT, None, None)
# A prediction is no verdict, so doubts about its trials are only told beside it.
_OF_THE_MODEL = Measure(PREDICTED, None, None, trusts_all=True)


def as_predictions(questions: Sequence[object], cores: int) -> list[Comparison]:
    """Ask the same of the model, if it is all about throughput and so many cores are predicted."""
    compared = [it for it in questions if isinstance(it, Comparison) and it.measure == _OF_TRIALS]
    points = [point for each in compared for factor in each.factors for point in factor.points]
    if len(compared) < len(questions) or any(cast(int, it.get(CORES, 0)) < cores for it in points):
        return []
    return list(map(_of_the_model, compared))


def _of_the_model(comparison: Comparison) -> Comparison:
    points = (point for factor in comparison.factors for point in factor.points)
    obstacle = next(filter(None, map(obstacle_to_prediction, points)), "")
    subject = comparison.subject.replace(_OF_TRIALS.label, _OF_THE_MODEL.label, 1)
    return replace(comparison, subject=subject, measure=_OF_THE_MODEL, obstacle=obstacle)


def predict(questions: Sequence[Comparison], evidence: Evidence) -> tuple[str, list[Finding]]:
    """Return whether the predictions agree with the claim, and each of them."""
    findings = [_find(each, evidence, len(questions)) for each in questions]
    seen = {finding.observation for finding in findings}
    worst = next((each for each in PREDICTIONS.values() if each in seen), "")
    return worst + ", in part" * (worst == PREDICTIONS[HOLDS] and "" in seen), findings


def _find(question: Comparison, evidence: Evidence, questions: int) -> Finding:
    answer = question.answer(evidence, questions)
    if answer.finding.verdict == UNTESTABLE:
        return answer.finding
    stored = filter(None, map(evidence.trials.get, map(work_of, question.points)))
    notes = (next(filter(None, trials.cells("prediction_note")), "") for trials in stored)
    caveats = [mark for mark in answer.marks if mark not in (OVERSUBSCRIBED.word, STAND_IN)]
    caveats += [part for note in notes for part in note.split("; ") if part]
    seen, reason = PREDICTIONS[answer.finding.verdict], "; ".join(dict.fromkeys(caveats))
    return replace(answer.finding, verdict=UNTESTABLE, observation=seen, reason=reason)
