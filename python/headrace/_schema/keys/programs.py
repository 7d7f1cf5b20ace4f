"""The keys of `headrace exec`. They are a table apart, so that no other command takes a program."""

import shlex
from dataclasses import replace

from headrace._errors import InputError
from headrace._messages import did_you_mean
from headrace._schema import values
from headrace._schema.allocators import MALLOCS, is_library_path, split_allocator
from headrace._schema.command_lines import command_words
from headrace._schema.key import Key
from headrace._schema.keys import KEYS
from headrace._schema.keys.environment import ENV, named_text_key, variable_key
from headrace._schema.keys.printed import pattern_key
from headrace._schema.printed_metrics import metric_declared_by
from headrace._schema.values import Count, CountOrTime, ExactTime, Seconds

COMMAND = "program.command"
PREPARE = "program.prepare"
INPUT = "program.input"
SAME_OUTPUT = "program.same_output"
SERVICE = "program.service"
READY = "program.ready"
SETUP = "program.setup"
CLEANUP = "program.cleanup"
# The text of one --command.
LINE = "command"
READY_TIMEOUT = "ready_timeout"
# The allocator of a program that is run as it is.
OWN = "own"

_SHARED = (
    *("cpus", "timeline.interval", "perf.events", "repeats", "retries", "precision", "budget"),
    *("seed", "timeout"),
)
PROGRAM_GROUPS = {
    "param": "Put in for {NAME} in every command, in env values and in --input.",
}


def _command(given: object) -> tuple[str, ...]:
    if not isinstance(given, list | tuple):
        raise ValueError('is not a list. Give the program and its arguments: ["sort", "a.txt"].')
    words = tuple(map(values.word, given))
    if not words or not words[0]:
        raise ValueError("names no program. Give one, and then its arguments.")
    return words


def _script(given: object) -> str:
    is_list = isinstance(given, list | tuple)
    return shlex.join(_command(given)) if is_list else values.text(values.word(given))


def _line(given: object) -> str:
    line = _script(given)
    try:
        words = command_words(line, {})
    except ValueError:
        raise ValueError("has a quote that is not closed, or ends in a backslash.") from None
    _command(words)
    return line


def _malloc(given: object) -> str:
    name = values.text(given)
    if name in (OWN, *MALLOCS) or (is_library_path(name) and split_allocator(name)[1] == name):
        return name
    choices = f"Choose from {', '.join(MALLOCS)}, {OWN} or the path of a .so file."
    if split_allocator(name)[1] != name:
        raise ValueError(
            "serves only the workloads of headrace, and cannot be preloaded into a program. "
            + choices
        )
    raise ValueError(f"is not known.{did_you_mean(name, [*MALLOCS, OWN])} {choices}")


# fmt: off
_TYPED = {
    key.name: key
    for key in (
        replace(KEYS["allocator"], read=_malloc),
        replace(KEYS["warmup"], read=CountOrTime(Count(0, 100_000), ExactTime("0s", "1d"))),
        *(KEYS[name] for name in _SHARED),
        Key(READY_TIMEOUT, Seconds(), "How long a service may take to get ready."),
    )
}
# These come from the arguments and flags of the command.
PROGRAM_KEYS = {
    key.name: key
    for key in (
        Key(COMMAND, _command, "The program and its arguments.", takes_list=True),
        Key(PREPARE, _script, "A shell command to run, untimed, before each run.", takes_list=True),
        Key(LINE, _line, "One of the commands that are compared.", takes_list=True),
        Key(SETUP, _script, "A shell command to run once for each point.", takes_list=True),
        Key(CLEANUP, _script, "A shell command to run after each run.", takes_list=True),
        Key(SERVICE, _line, "A server to run beside each run.", takes_list=True),
        Key(READY, _script, "A shell command that succeeds once it answers.", takes_list=True),
        Key(INPUT, lambda given: values.text(values.word(given)), "The file on standard input."),
        Key(SAME_OUTPUT, values.flag, "Whether every run must print the same output."),
    )
}
# fmt: on


def find_program_key(name: str) -> Key:
    """Find a key that may be given as KEY=VALUE."""
    if name in _TYPED:
        return _TYPED[name]
    group = name.partition(".")[0]
    if f"{group}." == ENV:
        return variable_key(name)
    if group in PROGRAM_GROUPS:
        return named_text_key(name, PROGRAM_GROUPS[group])
    problem = "does not apply to a program." if name in KEYS else "is not a key."
    hint = "" if name in KEYS else did_you_mean(name, _TYPED)
    raise InputError(
        f"{name!r} {problem}{hint} A program takes {', '.join(_TYPED)}, env.NAME and param.NAME."
    )


def find_stored_program_key(name: str) -> Key:
    if metric_declared_by(name):
        return pattern_key(name)
    return PROGRAM_KEYS.get(name) or find_program_key(name)
