"""Comparing two runs or the points of one, for `compare` and for a sweep that is a gate."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from headrace._api.results import Folder, as_frame
from headrace._errors import InputError
from headrace._files import user_path
from headrace._messages import warn
from headrace._schema.comparison import Question, read_question
from headrace._schema.experiment import Experiment
from headrace._stats.gate import CANNOT_TELL, Reason, absences
from headrace._store.manifest import read_manifest
from headrace._tools.compare.comparison import Comparison, compare_points, compare_runs
from headrace._tools.compare.text import as_markdown, cautions_of


def with_comparison(experiment: Experiment, summary: Folder | None, **given: object) -> Experiment:
    """`given` has fields of `Question`, which go before those of the experiment's file."""
    fields = {name: value for name, value in given.items() if value is not None}
    if not fields and summary is None:
        return experiment
    question = read_question((experiment.compare.section if experiment.compare else {}) | fields)
    return replace(experiment, compare=question, summary=summary_file(summary))


def summary_file(given: Folder | None) -> Path | None:
    """Refuse now what could not be written once the trials have run."""
    if given is None:
        return None
    path = user_path(given)
    nearest = next(each for each in (path, *path.absolute().parents) if os.path.lexists(each))
    if os.path.isdir(nearest) == (nearest == path) or not os.access(nearest, os.W_OK):  # noqa: PTH112
        raise InputError(f"Cannot write a summary to {str(path)!r}. Give a file such as gate.md.")
    return path


def compared(
    old: pd.DataFrame | Folder, new: pd.DataFrame | Folder | None, question: Question
) -> Comparison:
    before = as_frame(old)
    if new is None:
        comparison = compare_points(before, question, _planned_points(before))
        comparison.reasons.extend(_absences(old, before))
        return comparison
    if question.by is not None or question.baseline is not None:
        raise InputError("--by and --baseline are for the points of one run. Give one folder.")
    after = as_frame(new)
    comparison = compare_runs(before, after, question)
    comparison.reasons.extend(
        [Reason(CANNOT_TELL, f"in the old run, {lack.text}") for lack in _absences(old, before)]
        + [Reason(lack.outcome, f"in the new run, {lack.text}") for lack in _absences(new, after)]
    )
    comparison.cautions.extend(cautions_of(before, after))
    return comparison


def _planned_points(trials: pd.DataFrame) -> int | None:
    with suppress(KeyError, InputError):  # A frame need not know its folder.
        return len(read_manifest(Path(trials.attrs["folder"])).points)
    return None


def _absences(given: object, trials: pd.DataFrame) -> list[Reason]:
    if not isinstance(given, str | os.PathLike):
        return []  # A frame may have been filtered on purpose.
    return absences(read_manifest(user_path(given)).points, trials)


def announce(comparison: Comparison, summary: Path | None) -> None:
    """Give the warnings, and write the summary."""
    for caution in comparison.cautions:
        warn(caution)
    if summary is None:
        return
    try:
        summary.parent.mkdir(parents=True, exist_ok=True)
        # In place, since a CI system may give a link or a pipe.
        summary.write_text(as_markdown(comparison) + "\n", encoding="utf-8")
    except OSError as error:
        raise InputError(
            f"Cannot write the summary {str(summary)!r}: {error.strerror}. Choose another place."
        ) from None
