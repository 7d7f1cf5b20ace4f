"""The figures that show one picture of a profile."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

from headrace._errors import InputError
from headrace._machine.facts import build_facts, machine_facts
from headrace._messages import did_you_mean
from headrace._run.profilers.recording import CheckedProfile, check_profile, find_tool
from headrace._schema.experiment import Experiment
from headrace._store import profiles as store


def check_profile_figure(experiment: Experiment, folder: Path | None) -> CheckedProfile:
    tool, picture = experiment.profile["with"], experiment.profile["show"]
    if picture not in (pictures := [*find_tool(tool).pictures, "difference"]):
        raise InputError(
            f"{tool} has no picture {picture!r}.{did_you_mean(picture, pictures)} Choose from "
            f"{', '.join(pictures)}."
        )
    if experiment.plots:
        raise InputError("`plots:` draws a sweep, but this is a profile. Keep one of the two.")
    checked = check_profile(tool, experiment, folder)
    if picture == "difference" and len(checked.sweep.jobs) < 2:
        raise InputError("A difference takes two points, and there is one. Sweep a key.")
    return checked


def copy_equal_profile(checked: CheckedProfile, folder: Path) -> None:
    """Start `folder` from the same profile beside it, if this build made one on this machine."""
    if folder.exists():
        return
    here = json.loads(json.dumps({"machine": machine_facts(), "build": build_facts()}))
    for request in sorted(folder.parent.glob(f"*/{store.REQUEST}")):
        with suppress(InputError):
            other, sweep = request.parent, checked.sweep
            store.check_folder(other, checked.tool, sweep.grid.points, sweep.hashes)
            if here.items() <= json.loads(request.read_bytes()).items():
                shutil.copytree(other, folder, symlinks=True)
                return
