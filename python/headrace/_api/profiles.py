"""The call that profiles a workload or a program."""

import os
from collections.abc import Sequence
from typing import Any

import pandas as pd

from headrace._api.notebook import as_sections
from headrace._api.programs import Line
from headrace._files import path_if_given
from headrace._messages import warn
from headrace._render.profiles.pictures import write_all
from headrace._tools.profile import profile_experiment, run_profile


def profile(
    tool: str,
    command: Sequence[str | bytes | os.PathLike[str] | int | float] | None = None,
    *,
    commands: Sequence[Line] | None = None,
    prepare: Line | None = None,
    setup: Line | None = None,
    cleanup: Line | None = None,
    service: Line | None = None,
    ready: Line | None = None,
    input: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    config_dir: str | os.PathLike[str] | None = None,
    **keys: Any,
) -> dict[str, pd.DataFrame]:
    """Run a workload, or `command`, under perf, heaptrack or strace, and return tables by name.

    `keys` are those of `sweep`, or with a command those of `exec`, as are the arguments up to
    `input`; with a `service`, that is what is profiled.

    Each point runs once. `summary` has a row for each, with its `status`; `difference` compares
    each with the first. Of a workload, only the measured part counts. The tables, their plots and
    the tool's raw files are stored in `out`, by default a new folder under results/, and the same
    call into the same folder reads them again. A tool that cannot run here raises InputError.
    """
    made = run_profile(tool, profile_experiment(keys, command, locals()), path_if_given(out))
    for note in made.notes:
        warn(note)
    write_all(made)
    return as_sections(made.tables)
