"""The points of a user's program, and what each one runs."""

import itertools
import math
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

from headrace._errors import InputError
from headrace._schema.command_lines import (
    PLACE,
    command_words,
    filled,
    numbered_copies,
    shell_words,
)
from headrace._schema.experiment import Experiment
from headrace._schema.grid import Grid, check_size, repeats_of
from headrace._schema.keys.printed import printed_keys
from headrace._schema.keys.programs import (
    CLEANUP,
    COMMAND,
    INPUT,
    LINE,
    PREPARE,
    PROGRAM_KEYS,
    READY,
    READY_TIMEOUT,
    SERVICE,
    SETUP,
    find_program_key,
)
from headrace._schema.overrides import Axes, parse_keywords
from headrace._schema.values import Point

_DEFAULTS: Point = {"repeats": 6, "seed": 1, "timeout": 600.0}
_NEVER_SWEPT = ("repeats", "retries", "seed", "warmup", READY_TIMEOUT)
_OPTIONS = ("commands", "prepare", "input", "setup", "cleanup", "service", "ready")
_SCRIPTS = (SETUP, PREPARE, READY, CLEANUP)
# Stands in COMMAND, so that the points of several commands differ in LINE alone.
_SEE_LINE = (f"{{{LINE}}}",)


@dataclass(frozen=True)
class Invocation:
    """A point with its params put in. A command that was not given is empty.

    `run_texts` may name files that a run uses, and `step_texts` those of the steps around it.
    """

    command: tuple[str, ...]
    environment: dict[str, str]
    input: str | None
    service: tuple[str, ...]
    ready: tuple[str, ...]
    setup: tuple[str, ...]
    prepare: tuple[str, ...]
    cleanup: tuple[str, ...]
    run_texts: tuple[str, ...]
    step_texts: tuple[str, ...]

    @property
    def subject(self) -> tuple[str, ...]:
        """What gets the malloc and the variables."""
        return self.service or self.command

    @property
    def command_environment(self) -> dict[str, str]:
        return {} if self.service else self.environment

    @property
    def makes_files(self) -> bool:
        return bool(self.setup or self.prepare)


def is_program(keys: Mapping[str, object]) -> bool:
    return COMMAND in keys


def program_options(arguments: Mapping[str, object]) -> dict[str, object]:
    """Pick those that `exec` and `profile` share from all of a call's arguments."""
    return {name: arguments[name] for name in _OPTIONS}


def program_experiment(
    keys: Mapping[str, object],
    command: object,
    commands: object = None,
    metric: object = None,
    higher_is_better: object = None,
    **flags: object,
) -> Experiment:
    """`flags` are the keys under `program.`, such as `prepare`."""
    given = {name: each for name, each in keys.items() if not isinstance(each, dict) or each}
    axes = parse_keywords(given, lists_sweep=True, find=find_program_key)
    if commands:
        if command:
            raise InputError(
                "There is a program as well as --command. Give each program as a --command."
            )
        lines = commands if isinstance(commands, list | tuple) else [commands]
        lines = numbered_copies([str(PROGRAM_KEYS[LINE].parse(line or "")) for line in lines])
        axes, command = {LINE: list(lines), **axes}, _SEE_LINE
    own = {COMMAND: command or ()} | {f"program.{name}": value for name, value in flags.items()}
    parsed = {name: PROGRAM_KEYS[name].parse(value) for name, value in own.items()}
    parsed |= printed_keys(metric, higher_is_better)
    axes |= {name: [value] for name, value in parsed.items() if value}
    _check_service(axes)
    return Experiment(axes=axes)


def _check_service(axes: Axes) -> None:
    if SERVICE not in axes and (READY in axes or READY_TIMEOUT in axes):
        raise InputError(
            f"--ready and {READY_TIMEOUT} are for a server, and there is none. Give --service."
        )
    if SERVICE in axes and READY not in axes:
        raise InputError(
            "--service needs --ready, or the client would race the server's start. Give a command "
            "that succeeds once the server answers, such as 'redis-cli -e -p 7000 ping'."
        )
    if SERVICE in axes and "perf.events" in axes:
        raise InputError(
            "perf.events would count the client, and not the --service. Leave it out; to see "
            "inside the server, use `headrace profile`."
        )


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

    def line(name: str) -> tuple[str, ...]:
        return command_words(str(point[name]), params) if name in point else ()

    def script(name: str) -> tuple[str, ...]:
        return shell_words(str(point[name]), params) if name in point else ()

    def texts(*names: str) -> tuple[str, ...]:
        return tuple(filled(str(point[name]), params) for name in names if name in point)

    words = cast(tuple[str, ...], point[COMMAND])
    command = line(LINE) or tuple(filled(word, params) for word in words)
    variables = {name: filled(text, params) for name, text in _group(point, "env").items()}
    return Invocation(
        command=command,
        environment=variables,
        input=next(iter(texts(INPUT)), None),
        service=line(SERVICE),
        ready=script(READY),
        setup=script(SETUP),
        prepare=script(PREPARE),
        cleanup=script(CLEANUP),
        run_texts=(*command, *line(SERVICE), *texts(LINE, SERVICE), *variables.values()),
        step_texts=(*texts(*_SCRIPTS), *(word for name in _SCRIPTS for word in script(name)[2:])),
    )


def typed_command(point: Point) -> str:
    return str(point.get(LINE) or shlex.join(cast(tuple[str, ...], point[COMMAND])))


def _group(point: Point, group: str) -> dict[str, str]:
    prefix = f"{group}."
    return {
        name.removeprefix(prefix): str(value)
        for name, value in point.items()
        if name.startswith(prefix)
    }


def _check_params_are_used(points: list[Point]) -> None:
    texts = {
        str(text)
        for point in points
        for text in (
            typed_command(point),
            *_group(point, "env").values(),
            *map(point.get, (INPUT, SERVICE, *_SCRIPTS)),
        )
    }
    used = {name for text in texts for name in PLACE.findall(text)}
    for name in _group(points[0], "param"):
        if name not in used:
            raise InputError(
                f"param.{name} is given, but the command has no {{{name}}}, so it would change "
                f"nothing. Write {{{name}}} where the value goes, or give it as env.{name}."
            )
