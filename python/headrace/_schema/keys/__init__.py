"""The table of keys. Validation, `headrace list` and docs/reference.md all follow from it."""

from collections.abc import Iterable

from headrace._errors import InputError
from headrace._messages import did_you_mean
from headrace._schema.key import Key
from headrace._schema.keys import (
    applications,
    counters,
    environment,
    files,
    goal,
    kernels,
    memory,
    parts,
    prediction,
    retries,
    streams,
    trials,
    turns,
    windows,
    workloads,
)
from headrace._schema.metrics import METRICS

KEYS = {
    key.name: applications.shared(key)
    for key in (
        *trials.WORK,
        *windows.PATTERN,
        *trials.THREADS,
        *windows.STAGES,
        *streams.CHAINING,
        *trials.PLACEMENT,
        prediction.KEY,
        *windows.QUERY,
        *workloads.KEYS,
        *memory.KEYS,
        *streams.CHANNELS_AND_RATES,
        *files.KEYS,
        *applications.KEYS,
        *trials.LENGTH,
        turns.TURN,
        retries.RETRIES,
        *goal.KEYS.values(),
        *counters.KEYS,
    )
}
# What stands before a dot in a name, and is not the stem of a user's file.
GROUPS = {name.partition(".")[0] for name in KEYS} | {"env", "slurm", "program", "param", "hydra"}


def is_file_key(name: str) -> bool:
    """Whether `name` may be a key of a user's file. Only that file's declaration can tell."""
    group, _, member = name.partition(".")
    return bool(group and member.isidentifier()) and group not in GROUPS


def key_names(among: Iterable[str]) -> list[str]:
    """Return all keys in their order, with the variables and the keys of files in `among`."""
    groups = (environment.ENV, kernels.PARAMS)
    others = {name for name in among if name.startswith(groups) or is_file_key(name)}
    return [*KEYS, *sorted(others)]


def is_key(name: str) -> bool:
    try:
        return not is_file_key(name) and bool(find_key(name))
    except InputError:
        return False


def find_key(name: str) -> Key:
    if name in KEYS:
        return KEYS[name]
    if name.startswith(kernels.PARAMS):
        return kernels.param_key(name)
    if name.startswith(environment.ENV):
        return environment.variable_key(name)
    if is_file_key(name):
        return parts.file_key(name)
    if name.startswith("slurm."):
        raise InputError(f"{name} says where trials run, so it needs sweep or figures --slurm.")
    if name.startswith(("program.", "param.")):
        raise InputError(
            f"{name!r} belongs to a run of a program, which no sweep or experiment file starts. "
            "Use `headrace exec -- PROGRAM`, or `headrace resume` on that run's folder."
        )
    if members := [key for key in KEYS if key.startswith(f"{name}.")]:
        raise InputError(f"{name!r} is a group of keys. Set one of {', '.join(members)}.")
    if name in METRICS:
        hint = {"threads": " Set workers.", "cores": " Set cpus."}.get(name, "")
        raise InputError(
            f"{name!r} is a result, not a key.{hint} `headrace list keys` names those."
        )
    raise unknown_key(name)


def unknown_key(name: str) -> InputError:
    return InputError(
        f"{name!r} is not a key.{did_you_mean(name, KEYS)} `headrace list keys` names them all."
    )
