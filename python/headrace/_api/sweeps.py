"""The calls that run trials."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from headrace._api.dispatch import checked_figures, resume_folder, start_figures, start_sweep
from headrace._api.limits import judge_run, limits_to_resume, with_limits
from headrace._api.notebook import as_prose
from headrace._errors import InputError
from headrace._files import user_path
from headrace._run.slurm.options import Options, read_options
from headrace._run.sweep.runs import Completion, rehearse, run_once
from headrace._schema.experiment import Experiment
from headrace._schema.experiment_file import load_experiment
from headrace._schema.keys.programs import find_program_key
from headrace._schema.overrides import parse_keywords
from headrace._schema.programs import program_experiment
from headrace._store.frame import key_columns, load_frame


def run(**keys: Any) -> "pd.Series[Any]":
    """Run one trial, store nothing, and return its keys and result columns.

    A dotted key is a dict: `window={"length": 100}`. A trial that fails does not raise; its
    `status` and `error` say what happened. Bad input raises InputError.
    """
    return pd.Series(run_once(parse_keywords(keys, lists_sweep=False)), dtype=object)


def sweep(
    experiment: str | os.PathLike[str] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    dry_run: bool = False,
    fail_fast: bool = False,
    require: str | Sequence[str] | None = None,
    slurm: bool | Mapping[str, str] = False,
    **keys: Any,
) -> pd.DataFrame:
    """Run every combination of `keys`, on top of an experiment's, and return a row per trial.

    A list or range sweeps a key; anything else sets it. `experiment` is a name or a path. The run
    is stored in `out`, by default a new folder under results/, and the same sweep into the same
    folder resumes it. With `dry_run`, nothing runs and there is a row per point.

    `require` has limits such as "latency_p99_us<500". `attrs["outcome"]` is "pass", "fail" or
    "cannot tell", as the command's exit status is 0, 1 or 3, and with limits `attrs["missed"]`
    says all that kept it from a pass. `slurm` is True, or holds a partition, time and account.
    """
    requested = with_limits(requested_experiment(experiment, keys), require)
    return _sweep(requested, out, _slurm_options(slurm), dry_run=dry_run, fail_fast=fail_fast)


def _slurm_options(slurm: object) -> Options | None:
    if not isinstance(slurm, bool | Mapping):
        raise InputError(f'slurm={slurm!r} is not understood. Give True, or {{"partition": ...}}.')
    return None if slurm is False else read_options({} if slurm is True else slurm)


def requested_experiment(
    experiment: str | os.PathLike[str] | None, keys: Mapping[str, Any]
) -> Experiment:
    if not isinstance(experiment, str | os.PathLike | None):
        raise InputError(
            f"An experiment is a name or a path, not a {type(experiment).__name__}. Give keys as "
            "keywords: sweep(workers=[1, 2])."
        )
    base = Experiment() if experiment is None else load_experiment(experiment)
    return base.overridden(parse_keywords(keys, lists_sweep=True))


def exec_program(
    command: Sequence[str | bytes | os.PathLike[str] | int | float],
    *,
    prepare: str | Sequence[str] | None = None,
    input: str | os.PathLike[str] | None = None,
    same_output: bool = False,
    out: str | os.PathLike[str] | None = None,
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
    keys = {
        name: given for name, given in keys.items() if not (isinstance(given, dict) and not given)
    }
    axes = parse_keywords(keys, lists_sweep=True, find=find_program_key)
    requested = program_experiment(
        axes, command, prepare=prepare, input=input, same_output=same_output
    )
    return _sweep(with_limits(requested, require), out, None, dry_run=dry_run, fail_fast=fail_fast)


def _sweep(
    requested: Experiment,
    out: str | os.PathLike[str] | None,
    slurm: Options | None,
    *,
    dry_run: bool,
    fail_fast: bool,
) -> pd.DataFrame:
    folder = None if out is None else user_path(out)
    if dry_run:
        _, jobs = rehearse(requested, folder)
        points = pd.DataFrame(key_columns([job.point for job in jobs]))
        return points.assign(status=[job.forecast for job in jobs])
    return _judged(start_sweep(requested, folder, slurm, fail_fast=fail_fast), requested.require)


def _judged(completion: Completion, limits: list[str]) -> pd.DataFrame:
    trials = load_frame(completion.folder)
    judge_run(completion, trials, limits)
    return trials


def resume(
    folder: str | os.PathLike[str],
    *,
    retry_failed: bool = False,
    require: str | Sequence[str] | None = None,
    slurm: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Run the trials that a stored sweep lacks, and return all of its trials.

    `retry_failed` also runs again what failed or timed out; the old failure keeps its row. For a
    run of `exec`, this starts the stored command, and says which. A folder of figures gives the
    rows of `figures`. What went to Slurm is continued there, with any changes in `slurm`.

    The run is judged as in `sweep`, on `require` or else on the limits that it began with.
    """
    path = user_path(folder)
    limits = limits_to_resume(path, require)
    done = resume_folder(path, slurm or {}, retry_failed=retry_failed)
    if isinstance(done, Completion):
        return _judged(done, limits)
    return as_prose(pd.DataFrame(map(asdict, done.figures)))


def figures(
    *names: str | os.PathLike[str],
    scale: str = "quick",
    out: str | os.PathLike[str] | None = None,
    with_jvm: bool = False,
    dry_run: bool = False,
    redraw: bool = False,
    slurm: bool | Mapping[str, str] = False,
    **keys: Any,
) -> pd.DataFrame:
    """Run and draw figures, and return a row for each: figure, failed, error, folder and files.

    A name is an id, a paper or an experiment's file; with none, all that ship are made. `scale`
    is quick or paper, `with_jvm` adds Flink and Storm, and `slurm` and `keys` are as in `sweep`.
    The same call into the same `out` runs only what is missing, and draws again. `failed` counts
    trials; `error` says why nothing was drawn. `out` also gets verdicts.csv and report.html.

    With `dry_run` nothing runs, and the rows say how many trials would. `redraw` draws and judges
    what `out` holds, at the scale and with the keys that it was run with.
    """
    from headrace._tools.figures.figures import rehearse_figures
    from headrace._tools.figures.stored import redraw_figures

    for name in names:
        if not isinstance(name, str | os.PathLike):
            raise InputError(
                f"A figure is an id or a path, not a {type(name).__name__}. Give each as its own "
                'argument: figures("windflow-15", "windflow-16").'
            )
    overrides = parse_keywords(keys, lists_sweep=True)
    folder = None if out is None else user_path(out)
    typed = [os.fspath(name) for name in names]
    if redraw and not dry_run:
        redrawn = redraw_figures(typed, overrides, folder)
        return as_prose(pd.DataFrame(map(asdict, redrawn.figures)))
    options = _slurm_options(slurm)
    checked = checked_figures(typed, overrides, scale, folder, options, with_jvm=with_jvm)
    if dry_run:
        return pd.DataFrame(rehearse_figures(checked, folder))
    return as_prose(pd.DataFrame(map(asdict, start_figures(checked, folder, options).figures)))
