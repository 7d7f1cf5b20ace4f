"""The keys that declare the numbers that a program prints."""

import os
import re
from collections.abc import Iterator, Mapping

from headrace._errors import InputError
from headrace._messages import suggest
from headrace._schema import values
from headrace._schema.columns import THROUGHPUT, TIME, TRIAL_FILE, find_metric
from headrace._schema.key import Key
from headrace._schema.keys import KEYS
from headrace._schema.printed_metrics import MAXIMIZE, MINIMIZE
from headrace._schema.values import Point

# exec leaves these null, so a program may fill them, and then stand beside a workload.
_OF_WORKLOADS = re.compile(rf"{THROUGHPUT}|latency_\w+_us")
_TAKEN = re.compile(
    rf"command|variant|ready_timeout|trials|failed|rank|\w+_(low|high)|time_ratio|ratio|{TIME}"
    rf"|{TRIAL_FILE}"
)
_EXAMPLE = "'rps=([\\d.]+) requests per second'"


def _pattern(given: object) -> str:
    pattern = values.text(values.word(given))
    try:
        groups = re.compile(os.fsencode(pattern)).groups
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"is no regular expression of Python's: {error}.") from None
    if groups != 1:
        raise ValueError(
            f"has {groups} groups. Put one around the number, as in {_EXAMPLE}, and write any "
            "other as (?:...)."
        )
    return pattern


def pattern_key(name: str) -> Key:
    return Key(name, _pattern, "Where a number stands in the program's output.")


def printed_keys(metrics: object, higher_is_better: object) -> Point:
    patterns: dict[str, object] = {}
    for name, pattern in _named_patterns(metrics):
        _check_name(name)
        if name in patterns:
            raise InputError(f"--metric {name} is given twice. Give each its own name.")
        patterns[name] = pattern_key(f"--metric {name}").parse(pattern or "")
    gains = list(map(str, _listed(higher_is_better)))
    for name in gains:
        if name not in patterns:
            raise InputError(
                f"--higher-is-better {name!r} is no --metric. {suggest(name, patterns)}"
            )
        if name != THROUGHPUT and find_metric(name):
            raise InputError(f"Less {name} is better. Give the metric another name.")
    return {
        f"{MAXIMIZE if name in gains or name.endswith('_per_s') else MINIMIZE}.{name}": str(pattern)
        for name, pattern in patterns.items()
    }


def _listed(given: object) -> list[object]:
    return list(given) if isinstance(given, list | tuple) else [] if given is None else [given]


def _named_patterns(metrics: object) -> Iterator[tuple[str, object]]:
    if isinstance(metrics, Mapping):
        yield from ((str(name), pattern) for name, pattern in metrics.items())
        return
    for text in _listed(metrics):
        name, equals, pattern = str(text).partition("=")
        if not equals:
            raise InputError(f"--metric {text!r} is not NAME=REGEX. Write it as {_EXAMPLE}.")
        yield name, pattern


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z]\w{0,59}", name, re.ASCII):
        raise InputError(
            f"--metric needs a short name of letters, digits and _ before the =, and has {name!r}. "
            f"Write it as {_EXAMPLE}."
        )
    is_result = find_metric(name) and not _OF_WORKLOADS.fullmatch(name)
    if is_result or name in KEYS or _TAKEN.fullmatch(name):
        raise InputError(
            f"--metric {name} has the name of one of headrace's own columns. Choose another, such "
            f"as {name}_printed."
        )
