"""What the page of a sweep, or of a program's runs, says."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from headrace._messages import counted, printable
from headrace._render.pages.answer import answer_of
from headrace._render.pages.best import best_settings
from headrace._render.pages.cautions import Caution, cautions_of
from headrace._render.pages.commands import repeating_command
from headrace._render.pages.facts import facts_of
from headrace._render.pages.pictures import plots_of
from headrace._render.pages.stored import StoredRun, read_run
from headrace._render.pages.tables import failures_of, failures_table, points_table
from headrace._render.tables.predictions import predictions_table
from headrace._schema.experiment import as_yaml
from headrace._schema.keys.goal import goal_of
from headrace._schema.programs import typed_command
from headrace._stats.gate import BEST_FIRST, absences, judge_points, outcome_of
from headrace._stats.precision import describe_precision, margins_of
from headrace._stats.requirements import Requirement, read_requirements
from headrace._stats.summary import texts
from headrace._stats.values import shorten, show_setting

_LONGEST_TITLE = 120


def run_page(folders: Sequence[Path]) -> dict[str, Any]:
    run = read_run(*folders)
    manifest, failures = run.manifest, failures_of(run)
    contests, unranked = best_settings(run)
    size = f"{counted(len(manifest.points), 'point')}, {counted(int(run.ok.sum()), 'ok trial')}"
    size = f"{', '.join(run.parts)}: {size}" if run.parts else size
    reached, shortfalls = _precision(run)
    predictions = None if run.trials.empty else predictions_table(run.points, per_trial=False)
    joining = [Caution("several runs", run.remark)] * bool(run.remark)
    return {
        "title": manifest.experiment.get("description") or _title(run),
        **facts_of(manifest, size),
        "answer": answer_of(run, contests),
        "limits": _limits(run),
        "contests": contests,
        "unranked": unranked,
        "plots": plots_of(run),
        "results": points_table(run),
        "predictions": predictions and predictions.footnoted(),
        "fixed_keys": _fixed_keys(run),
        "precision": reached,
        "cautions": [*shortfalls, *joining, *cautions_of(run)],
        "failed": failures.total(),
        "failures": failures_table(failures),
        "command": _for_each(run, repeating_command),
        "experiment": None if run.is_program else _for_each(run, _experiment),
    }


def _for_each(run: StoredRun, describe: Callable[[StoredRun], str]) -> str:
    parts = (f"# {printable(name)}\n{describe(part)}" for name, part in run.parts.items())
    return "\n".join(parts) or describe(run)


def _experiment(run: StoredRun) -> str:
    return as_yaml(run.manifest.experiment)


def _precision(run: StoredRun) -> tuple[list[str], list[Caution]]:
    """Say how far each run with a precision or a budget got: those that fell short, as cautions."""
    reached, shortfalls = [], []
    for name, part in run.runs.items():
        goal = goal_of(part.manifest.experiment)
        if goal and (margins := margins_of(part.trials, part.manifest.experiment)):
            text = describe_precision(part.trials, margins[0], goal.precision)
            text = f"{name}: {text}" if name else text
            if goal.precision and margins[0].share > goal.precision:
                shortfalls.append(Caution("short of its precision", text))
            else:
                reached.append(text)
    return reached, shortfalls


def _limits(run: StoredRun) -> dict[str, Any] | None:
    """Judge the limits that are stored with each run, as `--require` does."""
    asked: dict[str, Requirement] = {}
    reasons = []
    for name, part in run.runs.items():
        stored = part.manifest.experiment.get("require")
        if limits := read_requirements(stored, part.trials.columns):
            asked |= {limit.text: limit for limit in limits}
            trials = part.trials.assign(error=[*map(run.shareable, texts(part.trials, "error"))])
            own = absences(part.manifest.points, trials)
            own += [] if trials.empty else judge_points(trials, limits)
            reasons += [reason.about(name) for reason in own]
    reasons.sort(key=lambda reason: -BEST_FIRST.index(reason.outcome))
    judged = {"asked": [*asked.values()], "outcome": outcome_of(reasons), "reasons": reasons}
    return judged if asked else None


def _title(run: StoredRun) -> str:
    points = run.manifest.points
    if run.is_program:
        commands = " and ".join(dict.fromkeys(map(typed_command, points)))
        return f"Runs of {shorten(commands, _LONGEST_TITLE)}"
    workloads = ", ".join(dict.fromkeys(str(point.get("workload")) for point in points))
    axes = ", ".join(name for name in run.manifest.axes if name != "workload")
    return f"Sweep of {workloads}{f' over {axes}' * bool(axes)}"


def _fixed_keys(run: StoredRun) -> list[str]:
    fixed = run.manifest.experiment.get("set", {})
    return [
        f"{name}={show_setting(name, value)}"
        for name, value in fixed.items()
        if name not in run.manifest.variant_keys and not name.startswith("program.")
    ]
