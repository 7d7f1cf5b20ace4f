"""What the page of a sweep, or of a program's runs, says."""

from pathlib import Path
from typing import Any

from headrace._messages import counted
from headrace._render.pages.best import best_settings
from headrace._render.pages.cautions import cautions_of
from headrace._render.pages.commands import repeating_command
from headrace._render.pages.facts import facts_of
from headrace._render.pages.pictures import plots_of
from headrace._render.pages.stored import StoredRun, read_run
from headrace._render.pages.tables import failures_of, failures_table, points_table
from headrace._schema.experiment import as_yaml
from headrace._schema.programs import typed_command
from headrace._stats.gate import BEST_FIRST, absences, judge_points, outcome_of
from headrace._stats.requirements import read_requirements
from headrace._stats.summary import texts
from headrace._stats.values import shorten, show_setting

_LONGEST_TITLE = 120


def run_page(folder: Path) -> dict[str, Any]:
    run = read_run(folder)
    manifest, failures = run.manifest, failures_of(run)
    contests, unranked = best_settings(run)
    size = f"{counted(len(manifest.points), 'point')}, {counted(int(run.ok.sum()), 'ok trial')}"
    return {
        "title": manifest.experiment.get("description") or _title(run),
        **facts_of(manifest, size),
        "limits": _limits(run),
        "contests": contests,
        "unranked": unranked,
        "plots": plots_of(run),
        "results": points_table(run),
        "fixed_keys": _fixed_keys(run),
        "cautions": cautions_of(run),
        "failed": failures.total(),
        "failures": failures_table(failures),
        "command": repeating_command(run),
        "experiment": None if run.is_program else as_yaml(manifest.experiment),
    }


def _limits(run: StoredRun) -> dict[str, Any] | None:
    """Judge the limits that are stored with the run, as `--require` does."""
    if not (
        limits := read_requirements(run.manifest.experiment.get("require"), run.trials.columns)
    ):
        return None
    reasons = absences(run.manifest.points, run.trials)
    trials = run.trials.assign(error=list(map(run.shareable, texts(run.trials, "error"))))
    reasons += [] if trials.empty else judge_points(trials, limits)
    reasons.sort(key=lambda reason: -BEST_FIRST.index(reason.outcome))
    return {"asked": limits, "outcome": outcome_of(reasons), "reasons": reasons}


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
