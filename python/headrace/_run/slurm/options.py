"""Reading the keys under `slurm`."""

import math
import re
from collections.abc import Mapping, Sequence

from headrace._errors import InputError
from headrace._messages import did_you_mean
from headrace._schema.keys.slurm import PREFIX, SLURM_KEYS
from headrace._schema.values import Seconds

# By the names that sbatch and submitit know; the time is in minutes.
Options = dict[str, str | int]

_NAME = re.compile(r"\w[\w.+@-]*", re.ASCII)


def split_arguments(arguments: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """Return the other arguments, and the values of slurm.NAME=VALUE."""
    ours = [each for each in arguments if each.startswith(PREFIX) and "=" in each]
    given = dict(each.removeprefix(PREFIX).split("=", 1) for each in ours)
    return [each for each in arguments if each not in ours], given


def options_if_asked(slurm: object, given: Mapping[str, object] | None = None) -> Options | None:
    """`slurm` is the flag beside the keys that are `given`, or in Python holds them itself."""
    if not isinstance(slurm, bool | Mapping):
        raise InputError(f'slurm={slurm!r} is not understood. Give True, or {{"partition": ...}}.')
    if given and not slurm:
        raise InputError(f"{PREFIX}{next(iter(given))} is set, but --slurm is not. Add it.")
    return None if slurm is False else read_options((given or {}) if slurm is True else slurm)


def read_options(given: Mapping[str, object]) -> Options:
    options: Options = {}
    for name, value in given.items():
        if name not in SLURM_KEYS:
            raise InputError(
                f"{PREFIX}{name} is not a key.{did_you_mean(str(name), SLURM_KEYS)} Slurm takes "
                f"{', '.join(PREFIX + each for each in SLURM_KEYS)}, and reads SBATCH_ variables."
            )
        options[name] = _minutes(value) if name == "time" else _name(name, value)
    return options


def _name(key: str, value: object) -> str:
    # It goes into a job's script.
    names = str(value).split(",") if key == "partition" else [str(value)]
    if isinstance(value, str | int) and all(map(_NAME.fullmatch, names)):
        return str(value)
    raise InputError(f"{PREFIX}{key}={value!r} is not a name. Give one of letters and digits.")


def _minutes(value: object) -> int:
    if clock := re.fullmatch(r"(?:(\d{1,3})-)?(\d{1,4}):(\d\d):(\d\d)", str(value)):
        days, hours, minutes, seconds = (int(part or 0) for part in clock.groups())
        value = f"{((days * 24 + hours) * 60 + minutes) * 60 + seconds}s"
    try:
        if not str(value)[-1:].isalpha():  # Slurm would read minutes, and our other keys seconds.
            raise ValueError("has no unit. Give a time such as 30min, 2h or 1:30:00.")
        return math.ceil(Seconds()(value) / 60)
    except ValueError as error:
        raise InputError(f"{PREFIX}time={value} {error}") from None
