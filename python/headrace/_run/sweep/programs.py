"""What a sweep of a user's program does unlike that of a workload."""

import shlex
from collections.abc import Sequence

from headrace._messages import note, printable
from headrace._run.trial.program_job import default_mallocs
from headrace._schema.experiment import Experiment
from headrace._schema.grid import Grid
from headrace._schema.keys.programs import CLEANUP, INPUT, LINE, OWN, PREPARE, READY, SERVICE, SETUP
from headrace._schema.programs import expand_program, typed_command
from headrace._schema.values import Point

_AROUND = {
    SETUP: "set up by",
    PREPARE: "after",
    SERVICE: "beside",
    READY: "which is ready by",
    CLEANUP: "followed by",
}


def program_grid(experiment: Experiment) -> Grid:
    """Without `allocator`, the grid compares several commands, or else all installed mallocs."""
    if experiment.axes.get("allocator", [None]) != [None]:
        return expand_program(experiment)
    others = {name: values for name, values in experiment.axes.items() if name != "allocator"}
    as_it_is = expand_program(Experiment(axes={"allocator": [OWN], **others}))
    if LINE in as_it_is.axes:
        return as_it_is
    names = default_mallocs(as_it_is.points)
    return expand_program(Experiment(axes={"allocator": list(names), **others}))


def announce_commands(points: Sequence[Point]) -> None:
    """A stored run may come from anyone, so say all that it is about to start."""
    lines = []
    for point in points:
        source = f" < {shlex.quote(str(point[INPUT]))}" if INPUT in point else ""
        lines.append(f"This run's command is: {typed_command(point)}{source}")
        lines += [f"  {lead}: {point[name]}" for name, lead in _AROUND.items() if name in point]
    for name in dict.fromkeys(name for point in points for name in point):
        if name.startswith(("allocator", "env.", "param.")):
            values = dict.fromkeys(shlex.quote(str(each[name])) for each in points if name in each)
            lines.append(f"  with: {name}={','.join(values)}")
    for line in dict.fromkeys(lines):
        note(printable(line))
