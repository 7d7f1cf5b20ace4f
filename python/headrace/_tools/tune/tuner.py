"""Searching within a budget, and confirming the finalists on fresh trials."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic
from typing import cast

import pandas as pd

from headrace._errors import InputError
from headrace._messages import counted, note, printable
from headrace._render.plots.files import save_in_all_formats
from headrace._run.sweep.request import check_points
from headrace._run.sweep.runs import opened, run_checked
from headrace._run.trial.mallocs import with_installed_mallocs
from headrace._schema.experiment import Experiment, layered
from headrace._schema.grid import VARIANT, repeats_of
from headrace._schema.inputs import WRITTEN
from headrace._schema.key import Key
from headrace._schema.keys.goal import KEYS as GOAL_KEYS
from headrace._schema.keys.prediction import CORES
from headrace._schema.overrides import Axes, spell_axes
from headrace._schema.point import defaults_of
from headrace._schema.values import Point, Seconds
from headrace._stats.gate import CANNOT_TELL
from headrace._stats.ranking import summarize
from headrace._stats.requirements import read_requirements
from headrace._store.folder import holds_run, make_folder, new_folder
from headrace._store.frame import load_frame
from headrace._store.trials import Slot, write_trial
from headrace._tools.tune.aim import Aim, aim_for
from headrace._tools.tune.deadline import until
from headrace._tools.tune.picture import draw_trade_off
from headrace._tools.tune.search import Search
from headrace._tools.tune.space import Candidate, Space
from headrace._tools.tune.verdict import judge_finalists

_BUDGET = Key("budget", Seconds(least="1s"), "")
_ALIKE_FOR_ALL = ("rate", "speedup", "trace.peak", "duration", "repeats", CORES)
_FINALISTS = 3
_FEWEST_REPEATS = 2
_MOST_FOR_FINALISTS = 0.5
# Trials vary in length, and a disturbed one is run again.
_SLACK = 1.25
# For drawing the picture.
_CLOSING_S = 2
_SECONDS_BETWEEN_NOTES = 10


@dataclass(frozen=True)
class Tuned:
    finalists: pd.DataFrame
    text: str


def tune_experiment(
    experiment: Experiment, goal: str | None, budget: str | float, out: Path | None, began: float
) -> Tuned:
    """The budget runs from `began`, by `monotonic`."""
    budget_s = cast(float, _BUDGET.parse(str(budget)))
    requirements = read_requirements(experiment.require)
    _check(experiment, out)
    deadline = began + budget_s - min(_CLOSING_S, budget_s / 4)
    search = None
    with until(deadline):
        space = Space(with_installed_mallocs(experiment))
        aim = aim_for(goal, requirements, space.first_job.point)
        search = Search(space, aim, deadline)
    if search is None:
        return _out_of_time(budget_s, "its input and settings were ready")
    folder = make_folder(out) if out else new_folder()
    note(f"Searching for the best {aim.goal}, for at most {budget_s:g} s.")
    try:
        _search(search, space, deadline)
    finally:
        _store(search, space, folder / "search")
    if not (finalists := _finalists(search, aim)):
        return _out_of_time(budget_s, "a trial was long enough to give a result")
    trials, remarks = _confirm(finalists, search, space, deadline, folder / "finalists")
    if trials.empty:
        return _out_of_time(budget_s, f"{printable(_name(finalists[0]))} was run afresh")

    ranked, text = judge_finalists(
        trials, aim, {_name(each): _spelled(space.fixed | each.keys) for each in finalists}
    )
    if (ranked["trials"] > 0).any():
        picture = draw_trade_off(aim, summarize(load_frame(folder / "search")), ranked)
        remarks.append(f"The picture is {save_in_all_formats(picture, folder, 'trade-off')[0]}.")
    ranked.attrs["folder"] = str(folder)
    tried = f"{counted(len(search.trials), 'setting')} tried in {monotonic() - began:.0f} s."
    return Tuned(ranked, "\n".join(["", tried, "", text, *remarks]))


def _out_of_time(budget_s: float, awaited: str) -> Tuned:
    nothing = pd.DataFrame(columns=["overrides", "outcome", "meets"])
    nothing.attrs["outcome"] = CANNOT_TELL
    text = f"Cannot tell: the budget of {budget_s:g} s ended before {awaited}. Raise it."
    return Tuned(nothing, text)


def _check(experiment: Experiment, out: Path | None) -> None:
    if out and os.path.lexists(out) and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out} exists, and a search is never resumed. Give a new folder.")
    names = [*experiment.axes, *experiment.variant_keys]
    for name in filter(names.__contains__, WRITTEN):
        raise InputError(f"{name} would be overwritten by every trial. Leave it out.")
    for name in GOAL_KEYS.keys() & set(names):
        raise InputError(
            f"The key {name} adds rounds to a sweep. Leave it out; tune's time is its own budget."
        )
    for name in {*experiment.swept_keys, *experiment.variant_keys} & {*_ALIKE_FOR_ALL}:
        raise InputError(f"{name} varies, but all settings must face the same one. Give one value.")


def _search(search: Search, space: Space, deadline: float) -> None:
    trials = _FINALISTS * repeats_of(space.first_job.point)
    most_s = _MOST_FOR_FINALISTS * (deadline - monotonic())
    noted, end, goes_on = monotonic(), deadline, True
    while goes_on:
        goes_on = False
        with until(end):
            goes_on = search.step(end)
        if search.working:
            end = deadline - min(trials * _SLACK * search.trial_s(None), most_s)
            goes_on &= monotonic() + search.trial_s(search.duration_s) < end
        goes_on &= monotonic() < end
        if search.working and monotonic() - noted > _SECONDS_BETWEEN_NOTES:
            leader = printable(_name(search.working[0]))
            note(f"After {counted(len(search.trials), 'setting')}, the best is {leader}.")
            noted = monotonic()


def _spelled(keys: Point) -> str:
    return shlex.join(spell_axes({name: [value] for name, value in keys.items()}))


def _name(candidate: Candidate) -> str:
    """The main keys, and any others that are not as usual."""
    usual = defaults_of(str(candidate.job.point["workload"]))
    shown = {
        name: value
        for name, value in candidate.keys.items()
        if name in ("pattern", "workers") or value != usual.get(name)
    }
    return _spelled(shown) or "defaults"


def _experiment(space: Space, keys: Point, variants: Mapping[str, Point]) -> Experiment:
    given = layered(space.fixed, keys).items()
    axes: Axes = {name: [value] for name, value in given if value is not None}
    return Experiment(axes=axes, variants=dict(variants))


def _store(search: Search, space: Space, folder: Path) -> None:
    if not search.trials:
        return
    variants = {
        _name(candidate): candidate.keys | {"duration": trials[0].keys.get("duration")}
        for candidate, trials in search.trials.items()
    }
    repeats = max(map(len, search.trials.values()))
    experiment = _experiment(space, {"repeats": repeats, "duration": None}, variants)
    with opened(check_points(experiment, folder), folder) as run:
        for index, trials in enumerate(search.trials.values()):
            labels = {name: run.jobs[index].point[name] for name in (VARIANT, "repeats")}
            for repeat, trial in enumerate(trials):
                write_trial(
                    folder, Slot(index, repeat), 0, replace(trial, keys=labels | trial.keys)
                )


def _finalists(search: Search, aim: Aim) -> list[Candidate]:
    finalists = list(search.working or search.leaders)
    meeting = [each for each in search.working if aim.shortfall(search.results[each]) == 0]
    if aim.requirements and meeting:
        # The best settings tend to lie at the limits, where fresh trials may fail them all.
        finalists.insert(1, min(meeting, key=lambda each: aim.risk(search.results[each])))
    return list(dict.fromkeys(finalists))[:_FINALISTS]


def _confirm(
    finalists: Sequence[Candidate], search: Search, space: Space, deadline: float, folder: Path
) -> tuple[pd.DataFrame, list[str]]:
    """To keep the budget, first shorten the trials, then drop finalists, and then repeats.

    Also return sentences on what was cut.
    """
    wanted = repeats_of(space.first_job.point)
    left_s = max(deadline - monotonic(), 0) / _SLACK
    duration, remarks = None, []
    while search.duration_s and (duration or search.full_s) > search.duration_s:
        if len(finalists) * wanted * search.trial_s(duration) <= left_s:
            break
        duration = max(round(0.8 * (duration or search.full_s), 2), search.duration_s)
    affordable = int(left_s / search.trial_s(duration))
    variants = {_name(each): each.keys for each in finalists[: max(affordable // wanted, 1)]}
    keys: Point = {"repeats": min(wanted, max(affordable, _FEWEST_REPEATS))}
    if duration:
        keys["duration"] = duration
        remarks.append(f"The budget cut each trial from {search.full_s:.3g} s to {duration:g} s.")
    with until(deadline):
        run_checked(check_points(_experiment(space, keys, variants), folder), folder)
    trials = load_frame(folder) if holds_run(folder) else pd.DataFrame()
    if len(trials) and (fewest := trials.groupby(VARIANT)["repeat"].nunique().min()) < wanted:
        remarks.append(f"The budget left time for {fewest} of {wanted} repeats.")
    return trials, remarks
