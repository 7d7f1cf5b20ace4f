"""The calls that run trials."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, Literal, overload

import pandas as pd

from headrace._api.comparisons import with_comparison
from headrace._api.dispatch import resume_folder, start_sweep, with_limits
from headrace._api.notebook import as_prose
from headrace._errors import InputError
from headrace._files import path_if_given, user_path
from headrace._run.slurm.options import Options, options_if_asked
from headrace._run.sweep.request import one_trial, resolved_yaml
from headrace._run.sweep.runs import rehearse
from headrace._run.sweep.trials import run_once
from headrace._schema.experiment import Experiment
from headrace._schema.request import Place, requested_experiment
from headrace._store.frame import key_columns


@overload
def run(*, cfg: Literal[True, "job"], **keys: Any) -> str: ...
@overload
def run(*, multirun: Literal[True], **keys: Any) -> pd.DataFrame: ...
@overload
def run(**keys: Any) -> "pd.Series[Any]": ...
def run(
    *,
    config_dir: Place | None = None,
    cfg: bool | str = False,
    resolve: bool = False,
    multirun: bool = False,
    **keys: Any,
) -> "pd.Series[Any] | pd.DataFrame | str":
    """Run one trial, store nothing, and return its keys and result columns.

    A dotted key is a dict: `window={"length": 100}`. A trial that fails does not raise; its
    `status` and `error` say what happened. Bad input raises InputError.

    `config_dir`, `cfg` and `resolve` are as in `sweep`, and with `multirun` this is `sweep`.
    """
    if multirun:
        return sweep(config_dir=config_dir, cfg=cfg, resolve=resolve, **keys)
    requested = requested_experiment(None, keys, config_dir, lists_sweep=False)
    if cfg or resolve:
        return resolved_yaml(one_trial(requested))
    return pd.Series(run_once(requested), dtype=object)


@overload
def sweep(experiment: Place | None = None, *, cfg: Literal[True, "job"], **keys: Any) -> str: ...
@overload
def sweep(experiment: Place | None = None, **keys: Any) -> pd.DataFrame: ...
def sweep(
    experiment: Place | None = None,
    *,
    out: Place | None = None,
    dry_run: bool = False,
    fail_fast: bool = False,
    require: str | Sequence[str] | None = None,
    by: str | None = None,
    baseline: object = None,
    gate_metric: str | None = None,
    fail_beyond: float | str | None = None,
    summary: Place | None = None,
    slurm: bool | Mapping[str, str] = False,
    config_dir: Place | None = None,
    config_name: str | None = None,
    cfg: bool | str = False,
    resolve: bool = False,
    multirun: bool = True,
    **keys: Any,
) -> pd.DataFrame | str:
    """Run every combination of `keys`, on top of an experiment's, and return a row per trial.

    A list or range sweeps a key; anything else sets it. `experiment` is a name or a path. The run
    is stored in `out`, by default a new folder under results/, and the same sweep into the same
    folder resumes it, or adds its further repeats and values. With `dry_run`, nothing runs and
    there is a row per point.

    The keys `precision="2%"` and `budget="5min"` add rounds. `attrs["precision"]` is then the
    share, such as 0.018, to which the least precise result is known.

    `require` has limits such as "latency_p99_us<500". `attrs["outcome"]` is "pass", "fail" or
    "cannot tell", as the command's exit status is 0, 1 or 3, and with limits `attrs["missed"]`
    says all that kept it from a pass. `slurm` is True, or holds a partition, time and account.

    `by`, `baseline`, `gate_metric`, `fail_beyond` and `summary` then `compare` the run's points.
    With `fail_beyond`, that counts towards the outcome.

    `config_dir` holds config groups, whose options are chosen and swept like a key's values. With
    `cfg` or `resolve`, nothing runs, and the resolved experiment is returned as YAML.
    `config_name` is Hydra's word for `experiment`, and `multirun` changes nothing.
    """
    requested = requested_experiment(experiment, keys, config_dir, config_name=config_name)
    requested = with_comparison(
        requested, summary, by=by, baseline=baseline, metric=gate_metric, fail_beyond=fail_beyond
    )
    if cfg or resolve:
        return resolved_yaml(with_limits(requested, require))
    return run_or_rehearse(
        with_limits(requested, require), out, options_if_asked(slurm), dry_run, fail_fast
    )


def run_or_rehearse(
    requested: Experiment, out: Place | None, slurm: Options | None, dry_run: bool, fail_fast: bool
) -> pd.DataFrame:
    if not dry_run:
        return start_sweep(requested, path_if_given(out), slurm, fail_fast)
    _, jobs = rehearse(requested, path_if_given(out))
    points = pd.DataFrame(key_columns([job.point for job in jobs]))
    return points.assign(status=[job.forecast for job in jobs])


def resume(
    folder: Place,
    *,
    retry_failed: bool = False,
    require: str | Sequence[str] | None = None,
    slurm: Mapping[str, str] | None = None,
    precision: str | None = None,
    budget: str | float | None = None,
) -> pd.DataFrame:
    """Run the trials that a stored sweep lacks, and return all of its trials.

    `retry_failed` also runs again what failed or timed out; the old failure keeps its row. For a
    run of `exec`, this starts the stored command, and says which. A folder of figures gives the
    rows of `figures`. What went to Slurm is continued there, with any changes in `slurm`.

    The run is judged as in `sweep`, on `require` or else on the limits that it began with. It
    keeps its `precision` unless another is given, and a `budget` is further time from now on.
    """
    goal = {"precision": precision, "budget": budget}
    done = resume_folder(user_path(folder), slurm or {}, goal, retry_failed, require)
    if isinstance(done, pd.DataFrame):
        return done
    return as_prose(pd.DataFrame(map(asdict, done.figures)))


def figures(
    *names: Place,
    scale: str = "quick",
    out: Place | None = None,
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
    from headrace._tools.figures.figures import requested_figures

    for name in names:
        if not isinstance(name, str | os.PathLike):
            raise InputError(
                f"A figure is an id or a path, not a {type(name).__name__}. Give each as its own "
                'argument: figures("windflow-15", "windflow-16").'
            )
    made = requested_figures(
        [os.fspath(name) for name in names],
        keys,
        scale,
        path_if_given(out),
        options_if_asked(slurm),
        with_jvm=with_jvm,
        dry_run=dry_run,
        redraw=redraw,
    )
    if isinstance(made, list):
        return pd.DataFrame(made)
    return as_prose(pd.DataFrame(map(asdict, made.figures)))
