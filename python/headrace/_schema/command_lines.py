"""From the text of a command to its words, with each param put in as one word and never as code."""

import re
import shlex
from collections.abc import Mapping

# ${NAME} belongs to a shell.
PLACE = re.compile(r"(?<!\$)\{(\w+)\}")
_SHELL_TOKEN = re.compile(rf"{PLACE.pattern}|\\['\"\\]|['\"]")
_QUOTED = re.compile(r"""\\.|'[^']*'|"((?:\\.|[^"\\])*)\"""")
_SHELL_SYNTAX = re.compile(r"[|&;<>()$`*?\[\n]|(?<!\S)[~#]|^\s*(\w+=|(exec|exit|\.)\s)")


def filled(text: str, params: Mapping[str, str]) -> str:
    return PLACE.sub(lambda place: params.get(place[1], place[0]), text)


def command_words(line: str, params: Mapping[str, str]) -> tuple[str, ...]:
    """A shell would be timed too, so it runs only a line that needs one. Raises ValueError."""
    line = without_copy_number(line)
    bare = _QUOTED.sub(lambda quoted: "$" if re.search("[$`]", quoted[1] or "") else "-", line)
    if _SHELL_SYNTAX.search(bare):
        return shell_words(line, params)
    return tuple(filled(word, params) for word in shlex.split(line))


def numbered_copies(lines: list[str]) -> list[str]:
    """A command that is given again is a rival of its own, which shows how large the noise is."""
    copies = (lines[: place + 1].count(line) for place, line in enumerate(lines))
    return [line + f" #{copy}" * (copy > 1) for line, copy in zip(lines, copies, strict=True)]


def without_copy_number(line: str) -> str:
    return re.sub(r" #\d+$", "", line)


def shell_words(script: str, params: Mapping[str, str]) -> tuple[str, ...]:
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
