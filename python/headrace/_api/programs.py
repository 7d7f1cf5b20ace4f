"""The call that measures a user's program."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from headrace._api.comparisons import with_comparison
from headrace._api.dispatch import with_limits
from headrace._api.sweeps import run_or_rehearse
from headrace._schema.experiment import Experiment
from headrace._schema.programs import program_experiment, program_options
from headrace._schema.request import Place

# A command as it is typed, or its words.
Line = str | Sequence[str]


def exec_program(
    command: Sequence[str | bytes | os.PathLike[str] | int | float] | None = None,
    *,
    commands: Sequence[Line] | None = None,
    prepare: Line | None = None,
    setup: Line | None = None,
    cleanup: Line | None = None,
    service: Line | None = None,
    ready: Line | None = None,
    metric: Mapping[str, str] | str | Sequence[str] | None = None,
    higher_is_better: str | Sequence[str] | None = None,
    input: Place | None = None,
    same_output: bool = False,
    out: Place | None = None,
    dry_run: bool = False,
    fail_fast: bool = False,
    require: str | Sequence[str] | None = None,
    by: str | None = None,
    baseline: object = None,
    gate_metric: str | None = None,
    fail_beyond: float | str | None = None,
    summary: Place | None = None,
    **keys: Any,
) -> pd.DataFrame:
    """Measure a program under every combination of `keys`, and return a row per trial.

    `command` is the program and its arguments; no shell reads them. The keys are `allocator` (by
    default all that are installed), `env={"NAME": [...]}`, `param={"NAME": [...]}`, which is put
    in for `{NAME}`, and `cpus`, `repeats`, `warmup`, `timeout`, `seed` and `timeline`. `prepare`
    is a shell command to run, untimed, before each run, and `input` the file on standard input.
    With `same_output`, a run fails unless it prints what the first did. The rest is as in `sweep`.

    `commands` are several programs in place of `command`, such as ["./old a.txt", "./new a.txt"].
    `metric={"rps": r"([\\d.]+) requests"}` makes a column of a number that is printed, and the
    first ranks the points. Less is better, unless it is in `higher_is_better` or ends in `_per_s`.
    `setup` runs once for each point, and `cleanup` after each run. `service` is a server that gets
    the malloc and variables instead of the program, which starts once `ready` succeeds.
    """
    return run_or_rehearse(exec_experiment(keys, command, locals()), out, None, dry_run, fail_fast)


def exec_experiment(
    keys: Mapping[str, object], command: object, arguments: Mapping[str, Any]
) -> Experiment:
    """`arguments` are all those of the call or of the command, which name them alike."""
    experiment = program_experiment(
        keys,
        command,
        metric=arguments["metric"],
        higher_is_better=arguments["higher_is_better"],
        same_output=arguments["same_output"],
        **program_options(arguments),
    )
    question = {name: arguments[name] for name in ("by", "baseline", "fail_beyond")}
    experiment = with_comparison(
        experiment, arguments["summary"], metric=arguments["gate_metric"], **question
    )
    return with_limits(experiment, arguments["require"])
