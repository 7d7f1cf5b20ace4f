"""The call that measures a user's program."""

import os
from collections.abc import Sequence
from typing import Any

import pandas as pd

from headrace._api.dispatch import with_limits
from headrace._api.sweeps import run_or_rehearse
from headrace._schema.programs import program_experiment
from headrace._schema.request import Place


def exec_program(
    command: Sequence[str | bytes | os.PathLike[str] | int | float],
    *,
    prepare: str | Sequence[str] | None = None,
    input: Place | None = None,
    same_output: bool = False,
    out: Place | None = None,
    dry_run: bool = False,
    fail_fast: bool = False,
    require: str | Sequence[str] | None = None,
    **keys: Any,
) -> pd.DataFrame:
    """Measure a program under every combination of `keys`, and return a row per trial.

    `command` is the program and its arguments; no shell reads them. The keys are `allocator` (by
    default all that are installed), `env={"NAME": [...]}`, `param={"NAME": [...]}`, which is put
    in for `{NAME}`, and `cpus`, `repeats`, `warmup`, `timeout`, `seed` and `timeline`. `prepare`
    is a shell command to run, untimed, before each run, and `input` the file on standard input.
    With `same_output`, a run fails unless it prints what the first did. The rest is as in `sweep`.
    """
    requested = program_experiment(keys, command, prepare, input, same_output)
    return run_or_rehearse(with_limits(requested, require), out, None, dry_run, fail_fast)
