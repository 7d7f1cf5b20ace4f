"""What users are promised, a line each. Running this adds what is new to public_surface.txt."""

import inspect
import re
from pathlib import Path

import typer.main
from internals import _app
from listed import READ_OPTIONS

import headrace

PINNED = Path(__file__).with_suffix(".txt")


def _python():
    for name in dir(headrace):
        yield f"python {name}"
        if not inspect.isfunction(function := getattr(headrace, name)):
            continue
        for place, parameter in enumerate(inspect.signature(function).parameters.values()):
            is_positional = parameter.kind is parameter.POSITIONAL_OR_KEYWORD
            bare = parameter.replace(annotation=parameter.empty)
            yield f"python {name}({bare})" + f" at {place}" * is_positional
    yield from (f"python windows({name}=None)" for name in READ_OPTIONS)


def _commands():
    for name, command in typer.main.get_command(_app).commands.items():
        yield f"command {name}"
        flags = (flag for each in command.params for flag in each.opts if flag.startswith("-"))
        yield from (f"command {name} {flag}" for flag in flags)


def _listed():
    for topic in headrace.list()["topic"]:
        yield from (f"{topic} {name}" for name in headrace.list(topic)["name"])
    for key in headrace.list("keys").itertuples():
        if re.fullmatch(r"[\w.]+(, [\w.]+)+", key.values):
            yield from (f"keys {key.name}={value}" for value in key.values.split(", "))


def offered():
    return {*_python(), *_commands(), *_listed()}


def promised():
    return set(PINNED.read_text().splitlines())


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in sorted(promised() | offered())))
