"""From keys, and perhaps a command, to a finished profile."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from headrace._errors import InputError
from headrace._messages import printable
from headrace._run.profilers.recording import CheckedProfile, check_profile, complete_profile
from headrace._run.profilers.results import Profile
from headrace._schema.experiment import Experiment
from headrace._schema.keys import goal
from headrace._schema.malloc_settings import malloc_settings
from headrace._schema.programs import program_experiment, program_options
from headrace._schema.request import requested_experiment
from headrace._store import profiles as store
from headrace._store.folder import new_folder


def profile_experiment(
    keys: Mapping[str, object], command: object, arguments: Mapping[str, Any]
) -> Experiment:
    """`arguments` are all those of the call or of the command, which name them alike."""
    flags, config_dir = program_options(arguments), arguments["config_dir"]
    is_program = command is not None or bool(flags["commands"])
    if is_program and config_dir is not None:
        raise InputError("config_dir is for a workload, and this is a program. Leave it out.")
    if is_program:
        return program_experiment(keys, command, **flags)
    if given := [name for name, value in flags.items() if value]:
        raise InputError(
            f"{given[0]} is for a program, and there is none. Give one, or leave it out."
        )
    return requested_experiment(None, keys, config_dir)


def run_profile(tool: str, experiment: Experiment, out: Path | None) -> Profile:
    if experiment.axes.get("repeats", [1]) not in ([1], [None]):
        raise InputError(
            "repeats is set, but a profile runs each point once. Leave it out; for more samples, "
            "make the run longer."
        )
    for name in goal.KEYS.keys() & experiment.axes.keys():
        raise InputError(f"{name} is set, but a profile runs each point once. Leave it out.")
    checked = check_profile(tool, experiment, out)
    if checked.obstacle:
        raise InputError(checked.obstacle)
    if out:
        _check_malloc_settings(checked, out)
    return complete_profile(checked, out or new_folder())


def _check_malloc_settings(checked: CheckedProfile, folder: Path) -> None:
    for index, job in enumerate(checked.sweep.jobs):
        if store.is_finished(place := store.point_folder(folder, index)):
            now = malloc_settings(job.environment)
            if (then := store.read_result(place).columns.get("malloc_settings", now)) != now:
                raise InputError(
                    printable(f"{folder} was profiled with the malloc settings {then or 'default'}")
                    + ", which have changed. Choose another folder."
                )
