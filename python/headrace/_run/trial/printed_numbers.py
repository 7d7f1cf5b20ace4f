"""Reading a number from what a program printed. Where it could be the wrong one, there is none."""

import math
import mmap
import os
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import IO

from headrace._schema.metrics import Metric
from headrace._stats.units import SECONDS_IN
from headrace._stats.values import shorten

Output = bytes | mmap.mmap

# What a terminal would not show, in the order of removal, each after the byte that gives it away.
_UNSEEN = {
    b"\x1b": re.compile(rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*\a?|[ -/]*[0-~])"),
    b"\r": re.compile(rb"(?m)^[^\n]*\r(?=[^\r\n])|\r+"),
}
_NUMBER = re.compile(
    r"[-+]?(?:(?:[1-9]\d{0,2}(?P<mark>[,_' \xa0\u202f’])\d{3}(?:(?P=mark)\d{3})*|\d+)(?:\.\d+)?"
    r"|\.\d+)(?:[eE][-+]?\d+)?",
    re.ASCII,
)
# A thousand or so in one language is one and a fraction in another.
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_WITH_DECIMAL_POINT = re.compile(r"(C|POSIX|en)(?![A-Za-z])(?!_DK|_ZA)")
_BEGINS_EARLIER = re.compile(r"(?:\d[.,_'\xa0\u202f’]?|\d[eE][-+]?|(?<![\w.-])[-−.])\Z")
_GOES_ON = re.compile(r"[.,_'\xa0\u202f’]?\d|[eE][-+]?\d")
_PARTS_OF_SECOND = {
    1e-9: ("n", "nano"),
    1e-6: ("u", "µ", "μ", "micro"),
    1e-3: ("m", "milli"),
    1.0: ("",),
}
_SECONDS = {"min": 60.0} | {
    prefix + word: seconds
    for seconds, prefixes in _PARTS_OF_SECOND.items()
    for prefix in prefixes
    for word in ("s", "sec", "secs", "second", "seconds")
}
_BYTES = {"B": 1.0, "KiB": 2.0**10, "MiB": 2.0**20, "GiB": 2.0**30, "TiB": 2.0**40}
_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}
_UNIT = re.compile(
    rf" ?((?:{'|'.join([*_SECONDS, *_BYTES])}|[kKMGT][bB]?)(?![A-Za-z])|[kKMG])|([mh])(?![A-Za-z])"
)
_CONTEXT_BYTES = 24
_LONGEST_QUOTE = 80


class UnreadableError(Exception):
    """Its text follows the name of the metric."""


@dataclass(frozen=True)
class Reading:
    """`unit` is one that followed the number and is not accounted for in `value`."""

    value: float
    unit: str


def as_on_a_terminal(file: IO[bytes]) -> Output:
    """Leave out colours, and lines that were written over. It is mapped, as it may be huge."""
    output = _mapped(file)
    for sign, unseen in _UNSEEN.items():
        if output.find(sign) < 0:
            continue
        view, start = memoryview(output), 0
        with tempfile.TemporaryFile() as rest:
            for found in unseen.finditer(output):
                rest.write(view[start : found.start()])
                start = found.end()
            rest.write(view[start:])
            rest.flush()
            output = _mapped(rest)
    return output


def _mapped(file: IO[bytes]) -> Output:
    if not os.fstat(file.fileno()).st_size:
        return b""
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def read_number(
    metric: Metric, pattern: str, outputs: Sequence[Output], variables: Mapping[str, str]
) -> Reading:
    """Every match in all `outputs` must give the same. `variables` are those of the program."""
    names = ("LC_ALL", "LC_NUMERIC", "LANG")
    locale = next(filter(None, map({**os.environ, **variables}.get, names)), "C")
    first = None
    for match in _matches(pattern, outputs):
        reading = _reading(match, metric, locale)
        first = first or reading
        if reading != first:
            raise UnreadableError(
                f"matches both {first.value:.12g}{first.unit} and {reading.value:.12g}"
                rf"{reading.unit}; narrow its pattern, or for the last begin it with (?s)\A.*"
            )
    if first is None:
        ends = (each[-1000:].strip().rpartition(b"\n")[2] for each in outputs)
        last = next(filter(None, ends), b"")
        seen = f"the output ends in {_quoted(_text(last))}" if last else "nothing was printed"
        raise UnreadableError(f"was not found; {seen}")
    return first


def _matches(pattern: str, outputs: Sequence[Output]) -> Iterator[re.Match[bytes]]:
    compiled = re.compile(os.fsencode(pattern), re.MULTILINE)
    return (match for output in outputs for match in compiled.finditer(output) if match[1])


def _reading(match: re.Match[bytes], metric: Metric, locale: str) -> Reading:
    start, end = match.span(1)
    if end - start > 2 * _LONGEST_QUOTE:
        raise UnreadableError(f"takes {end - start:,} bytes, which are no number")
    taken = _text(match[1])
    blanks = len(taken) - len(taken.lstrip())
    before = _text(match.string[max(start - _CONTEXT_BYTES, 0) : start]) + taken[:blanks]
    taken = taken[blanks:]
    text = taken + _text(match.string[end : end + _CONTEXT_BYTES])
    number = _NUMBER.match(taken)
    unit = number and _UNIT.match(text, number.end())
    if not number or taken[(unit or number).end() :].strip() not in ("", ".", ","):
        raise UnreadableError(f"takes {_quoted(taken)}, which is no number such as 1,234.5")

    # A comma is between two fields if the pattern spells it out.
    has_commas = b"," in match.re.pattern
    after = text[number.end() :]
    is_field_start = has_commas and before.endswith(",") and match.start() < start
    is_field_end = has_commas and after.startswith(",") and end < match.end()
    if (_BEGINS_EARLIER.search(before) and not is_field_start) or (
        _GOES_ON.match(after) and not is_field_end
    ):
        whole = before.rpartition("\n")[2] + text.partition("\n")[0]
        raise UnreadableError(
            f"takes {number[0]}, only a part of the number in {_quoted(whole)}; let its group take "
            "all of it, or match the commas between fields"
        )
    if _EITHER_WAY.fullmatch(number[0]) and not _WITH_DECIMAL_POINT.match(locale):
        raise UnreadableError(
            f"takes {number[0]}, which under the locale {locale} can be read in two ways; set "
            "LC_ALL=C"
        )

    value = float(number[0].replace(number["mark"] or " ", ""))
    word = (unit[1] or unit[2]) if unit else ""
    # One that the pattern spells out after the group is the user's chosen scale.
    is_chosen = match.end() > end and word not in taken
    if metric.unit in (*SECONDS_IN, "B"):
        value, word = value * _factor(word, metric.unit), ""
    elif word in _MULTIPLES and not is_chosen:
        value, word = value * _MULTIPLES[word], ""
    if not 0 <= value < math.inf:
        raise UnreadableError(f"is {number[0]}, but ratios need a finite number of 0 or more")
    return Reading(value, word)


def _factor(word: str, unit: str) -> float:
    sizes = _BYTES if unit == "B" else _SECONDS
    if word and word not in sizes:
        raise UnreadableError(
            f"is printed in {word}, which cannot be turned into {unit} for certain; give it a name "
            "that does not end in a unit"
        )
    return sizes[word or unit] / sizes[unit]


def _text(output: bytes) -> str:
    return output.decode(errors="replace")


def _quoted(text: str) -> str:
    return repr(shorten(text.strip(), _LONGEST_QUOTE))
