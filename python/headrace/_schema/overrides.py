"""Reading `KEY=V1,V2` arguments and Python keywords into axes."""

import itertools
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, cast

from headrace._errors import InputError
from headrace._files import user_path
from headrace._messages import spell
from headrace._schema.defaults import flatten, workload_names
from headrace._schema.key import Key
from headrace._schema.keys import find_key
from headrace._schema.parts import SOURCE_SUFFIXES, is_source
from headrace._schema.references import holds_reference
from headrace._schema.values import Choice, Value

# Each key's values in the order given. One value sets a key, several sweep it, and None stands
# for its default.
Axes = dict[str, list[Value | None]]

MOST_TRIALS = 100_000
_QUOTES = ("'", '"')
_RANGE_OF_NUMBERS = re.compile(
    r"(?:(?:sort|shuffle|int|float|str)\( *(?:sweep=)?)*"
    r"range\((?:start=|stop=|step=|[-+\d.,_ ]|(?<=[\d.])(?:[eEkMshd]|[num]s|min))+\)"
    r"(?:(?: *, *reverse=\w+)? *\))*"
)


class Typed(str):
    """Values as the command line has them, such as `1,2` or `range(1,9)`."""


def keywords_of(arguments: Sequence[str]) -> dict[str, Typed | None]:
    """Turn `KEY=V1,V2` and `~KEY` into the keywords that mean the same in Python."""
    keywords: dict[str, Typed | None] = {}
    for argument in arguments:
        name, equals, text = argument.partition("=")
        if not (equals or name.startswith("~")):
            raise InputError(f"{argument!r} is not of the form KEY=VALUE. {_meant_by(argument)}")
        if name in keywords:
            raise _given_twice(name)
        keywords[name] = Typed(text) if equals else None
    return keywords


def is_keyword(argument: str) -> bool:
    """Tell a key from the name or path of an experiment."""
    is_removal = re.fullmatch(r"~\w[\w./]*", argument) and not argument.endswith(".yaml")
    return bool("=" in argument or is_removal) and not os.path.isfile(argument)  # noqa: PTH113


def parse_arguments(arguments: Sequence[str]) -> Axes:
    return parse_keywords(keywords_of(arguments), lists_sweep=True)


def _meant_by(word: str) -> str:
    from headrace._schema.experiment_file import shipped_experiments

    if word in workload_names() or is_source(word):
        return f"Write workload={word}."
    if word in shipped_experiments() or word.endswith(".yaml"):
        return f"An experiment comes first, and only in a sweep: headrace sweep {word}"
    return "Write, for example, workers=1,2 with no spaces, and quote a value that holds one."


def spell_axes(axes: Axes) -> list[str]:
    """Return the arguments from which `parse_arguments` makes `axes`."""
    return [
        f"~{name}" if values == [None] else f"{name}={','.join(map(_spelled, values))}"
        for name, values in axes.items()
    ]


def _spelled(value: Value | None) -> str:
    if isinstance(value, tuple | list):
        return f"[{','.join(map(_spelled, value))}]"
    if not isinstance(value, str) or re.fullmatch(r"(?!null$)[\w.+/-]+", value, re.A | re.I):
        return "null" if value is None else spell(value)
    from hydra.core.override_parser.types import Quote, QuotedString

    return QuotedString(value, Quote.double).with_quotes()


def parse_keywords(
    keywords: Mapping[str, object] | Sequence[tuple[str, object]],
    *,
    lists_sweep: bool,
    find: Callable[[str], Key] = find_key,
) -> Axes:
    """Read keywords, nested or dotted. Text is one value, whatever punctuation it holds.

    Every key exists, so Hydra's `+KEY` and `++KEY` only set it. `~KEY` gives it its default.
    """
    axes: Axes = {}
    for name, given in flatten(keywords) if isinstance(keywords, Mapping) else keywords:
        key = find(re.sub(r"^(~|\+\+?)", "", name))
        if key.name in axes:
            raise _given_twice(key.name)
        items = values_given(key, None if name.startswith("~") else given, lists_sweep)
        axes[key.name] = list(dict.fromkeys(_parsed(key, item) for item in items))
    return axes


def _given_twice(name: str) -> InputError:
    return InputError(f"{name} is given twice. Give it once, with all its values.")


def _parsed(key: Key, item: Any) -> Value | None:
    if holds_reference(item):  # It is checked at each point.
        return tuple(item) if isinstance(item, list) else cast(Value, item)
    return key.parse(item)


def _is_pandas_null(given: object) -> bool:
    """A row of trials can be fed back, and has these where a key does not apply."""
    return (isinstance(given, float) and math.isnan(given)) or type(given).__name__ == "NAType"


def values_given(key: Key, given: object, lists_sweep: bool) -> list[object]:
    """Return the values, not yet checked, that a keyword gives to `key`."""
    if isinstance(given, Typed):
        given, lists_sweep = _parse_values(key, str(given)), True
    if not isinstance(given, Iterable) or isinstance(given, str | bytes):
        return [None if _is_pandas_null(given) else given]
    items = list(itertools.islice(given, MOST_TRIALS + 1))
    if not lists_sweep:
        return [items]
    if not items:
        raise InputError(f"The sweep of {key.name} is empty. Give it at least one value.")
    if len(items) > MOST_TRIALS:
        raise InputError(
            f"{key.name} has more than {MOST_TRIALS:,} values, the most trials that a sweep can "
            "hold. Give it fewer."
        )
    return items


def _parse_values(key: Key, text: str) -> Iterable[object]:
    if not text:
        raise InputError(f"{key.name}= has no value. Give one, or leave the key out.")
    names_file = any(end in text.lower() for end in SOURCE_SUFFIXES)
    if not (key.is_text or names_file) or (key.is_verbatim and _RANGE_OF_NUMBERS.fullmatch(text)):
        return _ask_hydra(key, text)
    if text == "," or os.path.isfile(user_path(text)):  # noqa: PTH113 (never raises)
        return [text]
    return [_read_text_item(key, item) for item in split_at_commas(text)]


def _read_text_item(key: Key, item: str) -> object:
    if len(item) > 1 and item[0] in _QUOTES and item[-1] == item[0]:
        return next(iter(_ask_hydra(key, item)))
    if key.is_verbatim and item == "null":
        return None
    if key.takes_list and item.startswith("[") and item.endswith("]"):
        return [_read_text_item(key, part.strip()) for part in split_at_commas(item[1:-1])]
    return item  # Unquoted, Hydra would read 007 as 7 and refuse most punctuation.


def split_at_commas(text: str) -> list[str]:
    """Split at the commas outside brackets and quotes. An apostrophe in a word is no quote."""
    items, start, depth, quote = [], 0, 0, ""
    for index, character in enumerate(text):
        previous = text[index - 1] if index else ","
        if quote:
            quote = "" if character == quote and not _is_escaped(text, index) else quote
        elif character in _QUOTES and previous in ",[" and character in text[index + 1 :]:
            quote = character
        elif character in "([{":
            depth += 1
        elif character in ")]}":
            depth = max(depth - 1, 0)
        elif character == "," and depth == 0:
            items.append(text[start:index])
            start = index + 1
    return [*items, text[start:]]


def _is_escaped(text: str, index: int) -> bool:
    return (index - len(text[:index].rstrip("\\"))) % 2 == 1


def _ask_hydra(key: Key, text: str) -> Iterable[object]:
    from hydra.core.override_parser.types import Glob
    from hydra.errors import HydraException

    from headrace._schema.sweep_grammar import parse_override

    try:
        override = parse_override(text, MOST_TRIALS + 1)
        value = override.value()
        if isinstance(value, Glob) and isinstance(key.read, Choice):
            return value.filter(list(key.read.options()))
        if not override.is_sweep_override():
            return [value]
        if override.is_discrete_sweep():
            return [_unquoted(item) for item in override.sweep_iterator()]
    except (HydraException, ValueError, ArithmeticError, RecursionError):
        pass  # Hydra's own message speaks of lexer states.
    raise InputError(
        f"{key.name}={text} cannot be read. Give one value, several such as 1,2,4, or a range "
        "such as 'range(1,9)', 'range(100k,500k,100k)' or 'range(10ms,50ms,10ms)'."
    )


def _unquoted(item: Any) -> object:
    return getattr(item, "text", item)
