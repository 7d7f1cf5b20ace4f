"""The points of a user's program, and what each one runs."""

import itertools
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

from headrace._errors import InputError
from headrace._schema.experiment import Experiment
from headrace._schema.grid import Grid, check_size, repeats_of
from headrace._schema.keys.programs import (
    COMMAND,
    INPUT,
    PREPARE,
    PROGRAM_KEYS,
    SAME_OUTPUT,
    find_program_key,
)
from headrace._schema.overrides import Axes, parse_keywords
from headrace._schema.values import Point

_DEFAULTS: Point = {"repeats": 6, "seed": 1, "timeout": 600.0}
_NEVER_SWEPT = ("repeats", "retries", "seed", "warmup")
# ${NAME} belongs to a shell.
_PLACE = re.compile(r"(?<!\$)\{(\w+)\}")
_SHELL_TOKEN = re.compile(rf"{_PLACE.pattern}|\\['\"\\]|['\"]")


@dataclass(frozen=True)
class Invocation:
    """A point with its params put in. `prepare` is empty if there is nothing to prepare."""

    command: tuple[str, ...]
    environment: dict[str, str]
    prepare: tuple[str, ...]
    input: str | None


def is_program(keys: Mapping[str, object]) -> bool:
    return COMMAND in keys


def program_experiment(
    keys: Mapping[str, object],
    command: object,
    prepare: object = None,
    input: object = None,
    same_output: object = False,
) -> Experiment:
    filled = {name: each for name, each in keys.items() if not isinstance(each, dict) or each}
    axes = parse_keywords(filled, lists_sweep=True, find=find_program_key)
    given = {COMMAND: command or (), PREPARE: prepare, INPUT: input, SAME_OUTPUT: same_output}
    own = {name: PROGRAM_KEYS[name].parse(value) for name, value in given.items()}
    return Experiment(axes=axes | {name: [value] for name, value in own.items() if value})


def expand_program(experiment: Experiment) -> Grid:
    """Check `experiment`, which must set `allocator`, and return its points."""
    axes: Axes = {
        name: list(dict.fromkeys(_DEFAULTS.get(name) if each is None else each for each in values))
        for name, values in ({name: [None] for name in _DEFAULTS} | experiment.axes).items()
    }
    swept = [name for name in experiment.axes if len(axes[name]) > 1]
    for name, values in axes.items():
        if name in swept and name in _NEVER_SWEPT:
            raise InputError(f"{name} cannot vary from one run of a program to the next. Give one.")
        if None in values and name.startswith(("param.", "allocator")):
            raise InputError(f"{name} has a null among its values. Leave that one out.")
    check_size(math.prod(map(len, axes.values())))
    points: list[Point] = [
        {name: value for name, value in zip(axes, values, strict=True) if value is not None}
        for values in itertools.product(*axes.values())
    ]
    check_size(sum(map(repeats_of, points)))
    _check_params_are_used(points)
    fixed = {name: value for name, value in points[0].items() if name not in swept}
    sweep = {name: axes[name] for name in swept}
    document = {"set": fixed, "sweep": sweep} if sweep else {"set": fixed}
    order = {name: [each for each in axes[name] if each is not None] for name in swept}
    return Grid(points, cast(Axes, order), [], document)


def invocation_of(point: Point) -> Invocation:
    params = _group(point, "param")

    def filled(text: str) -> str:
        return _PLACE.sub(lambda place: params.get(place[1], place[0]), text)

    return Invocation(
        command=tuple(map(filled, words_of(point))),
        environment={name: filled(text) for name, text in _group(point, "env").items()},
        prepare=_shell_command(str(point[PREPARE]), params) if PREPARE in point else (),
        input=filled(str(point[INPUT])) if INPUT in point else None,
    )


def words_of(point: Point) -> tuple[str, ...]:
    return cast(tuple[str, ...], point[COMMAND])


def _group(point: Point, group: str) -> dict[str, str]:
    prefix = f"{group}."
    return {
        name.removeprefix(prefix): str(value)
        for name, value in point.items()
        if name.startswith(prefix)
    }


def _shell_command(script: str, params: Mapping[str, str]) -> tuple[str, ...]:
    """Params reach the shell as its arguments, so that it never reads a value as code."""
    numbers = {name: number for number, name in enumerate(params, 1)}
    quote = ""

    def translated(token: re.Match[str]) -> str:
        nonlocal quote
        text = token[0]
        if token[1] in numbers:
            return f'{quote}"${{{numbers[token[1]]}}}"{quote}'
        if text in ("'", '"') and quote in ("", text):
            quote = "" if quote else text
        elif text == "\\'" and quote == "'":  # Nothing is an escape between single quotes.
            quote = ""
        return text

    return ("/bin/sh", "-c", _SHELL_TOKEN.sub(translated, script), "sh", *params.values())


def _check_params_are_used(points: list[Point]) -> None:
    texts = {
        str(text)
        for point in points
        for text in (
            *words_of(point),
            *_group(point, "env").values(),
            point.get(PREPARE),
            point.get(INPUT),
        )
    }
    used = {name for text in texts for name in _PLACE.findall(text)}
    for name in _group(points[0], "param"):
        if name not in used:
            raise InputError(
                f"param.{name} is given, but the command has no {{{name}}}, so it would change "
                f"nothing. Write {{{name}}} where the value goes, or give it as env.{name}."
            )
