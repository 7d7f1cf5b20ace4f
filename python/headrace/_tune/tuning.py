"""Searching within a budget, and confirming the finalists on fresh trials."""

import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from time import monotonic
from typing import cast

import pandas as pd

from headrace._analysis import summarize
from headrace._analysis.requirements import read_requirements
from headrace._config.experiment import Experiment
from headrace._config.grid import VARIANT, repeats_of
from headrace._config.key import Key
from headrace._config.overrides import Axes, spell_axes
from headrace._config.point import defaults_of
from headrace._config.values import Point, Seconds
from headrace._errors import InputError
from headrace._messages import counted, note, printable, warn
from headrace._plots.files import save_in_all_formats
from headrace._results.folder import make_folder, new_folder
from headrace._results.frame import load_frame
from headrace._results.trials import Slot, write_trial
from headrace._sweep.runs import check_points, opened, run_checked
from headrace._tune.aim import Aim, aim_for
from headrace._tune.picture import draw_trade_off
from headrace._tune.search import Search
from headrace._tune.space import Candidate, Space
from headrace._tune.verdict import ranked_finalists, word_verdict

_BUDGET = Key("budget", Seconds(least="1s"), "")
_FINALISTS = 3
_FEWEST_REPEATS = 2
_MOST_FOR_FINALISTS = 0.5
# For storing the trials and drawing the picture.
_CLOSING_S = 2
_SECONDS_BETWEEN_NOTES = 10


@dataclass(frozen=True)
class Tuned:
    finalists: pd.DataFrame
    text: str


def tune_experiment(
    experiment: Experiment,
    goal: str | None,
    require: str | Iterable[str] | None,
    budget: str | float,
    out: Path | None,
) -> Tuned:
    began = monotonic()
    budget_s = cast(float, _BUDGET.parse(str(budget)))
    requirements = read_requirements(require)
    _check(experiment, out)
    space = Space(experiment)
    aim = aim_for(goal, requirements, space.first_job.point)
    search = Search(space, aim)
    folder = make_folder(out) if out else new_folder()
    deadline = began + budget_s - _CLOSING_S
    note(f"Searching for the best {aim.goal}, for at most {budget_s:g} s.")
    try:
        _search(search, space, deadline)
    finally:
        _store(search, space, folder / "search")
    finalists = _finalists(search, aim)
    trials = _confirm(finalists, search, space, deadline, folder / "finalists")
    ranked = ranked_finalists(trials, aim)
    overrides = {_name(each): _spelled(space.fixed | each.keys) for each in finalists}
    ranked.insert(0, "overrides", ranked[VARIANT].map(overrides))
    text = word_verdict(ranked, trials, aim)
    if (ranked["trials"] > 0).any():
        picture = draw_trade_off(aim, summarize(load_frame(folder / "search")), ranked)
        text += f"\nThe picture is {save_in_all_formats(picture, folder, 'trade-off')[0]}."
    ranked.attrs["folder"] = str(folder)
    tried = f"{counted(len(search.trials), 'setting')} tried in {monotonic() - began:.0f} s."
    return Tuned(ranked, f"\n{tried}\n\n{text}")


def _check(experiment: Experiment, out: Path | None) -> None:
    if out and os.path.lexists(out) and not (out.is_dir() and not any(out.iterdir())):
        raise InputError(f"{out} exists, and a search is never resumed. Give a new folder.")
    names = [*experiment.axes, *experiment.variant_keys]
    if "output.path" in names:
        raise InputError("output.path would be overwritten by every trial. Leave it out.")
    for name in {*experiment.swept_keys, *experiment.variant_keys} & {
        "rate",
        "duration",
        "repeats",
    }:
        raise InputError(f"{name} varies, but all settings must face the same one. Give one value.")


def _search(search: Search, space: Space, deadline: float) -> None:
    trials = _FINALISTS * repeats_of(space.first_job.point)
    most_s = _MOST_FOR_FINALISTS * (deadline - monotonic())
    noted = monotonic()
    while search.step():
        finalists_s = min(trials * search.trial_s(search.full_duration_s), most_s)
        if monotonic() + search.trial_s(search.duration_s) + finalists_s > deadline:
            return
        if monotonic() - noted > _SECONDS_BETWEEN_NOTES:
            leader = printable(_name(search.ranking()[0]))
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
    given = (space.fixed | keys).items()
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
    ranking = search.ranking()
    finalists = search.working(ranking) or ranking[:1]
    meeting = [each for each in finalists if search.standing(each).shortfall == 0]
    if aim.requirements and meeting:
        # The best settings tend to lie at the limits, where fresh trials may fail them all.
        finalists.insert(1, min(meeting, key=lambda each: aim.risk(search.columns(each))))
    return list(dict.fromkeys(finalists))[:_FINALISTS]


def _confirm(
    finalists: Sequence[Candidate], search: Search, space: Space, deadline: float, folder: Path
) -> pd.DataFrame:
    """To keep the budget, first shorten the trials, then drop finalists, and then repeats."""
    wanted = repeats_of(space.first_job.point)
    left_s, duration = max(deadline - monotonic(), 0), search.full_duration_s
    while duration and search.duration_s and duration > search.duration_s:
        if len(finalists) * wanted * search.trial_s(duration) <= left_s:
            break
        duration = max(round(0.8 * duration, 2), search.duration_s)
    trials = int(left_s / search.trial_s(duration))
    finalists = finalists[: max(trials // wanted, 1)]
    repeats = min(wanted, max(trials, _FEWEST_REPEATS))
    if repeats < wanted:
        warn(f"The budget leaves time for {repeats} of {wanted} repeats. Raise it to be surer.")
    variants = {_name(each): each.keys for each in finalists}
    experiment = _experiment(space, {"repeats": repeats, "duration": duration}, variants)
    return load_frame(run_checked(check_points(experiment, folder), folder).folder)
