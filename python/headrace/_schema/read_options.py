"""The options that settle an ambiguous reading, as typed and as checked."""

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any
from zoneinfo import available_timezones

import webencodings

from headrace._errors import InputError

Spell = Callable[[str], str]
"""Gives the prefix with which the user sets an option, such as `--decimal `."""

DELIMITER_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
DECIMAL_NAMES = {"point": ".", "comma": ","}


def _option(help_text: str, *choices: str) -> Any:
    metadata = {"help": help_text, "choices": choices} if choices else {"help": help_text}
    return field(default=None, metadata=metadata)


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file, as the user typed it. None means: detect it."""

    format: str | None = _option("The file's format.", "csv", "tsv", "parquet", "feather", "jsonl")
    encoding: str | None = _option("The encoding of text that is not UTF-8, such as windows-1252.")
    delimiter: str | None = _option(
        "What separates cells: comma, semicolon, tab, pipe, space or any one character."
    )
    header: str | None = _option(
        "The line of the column names, a range such as 1-2 if units follow them, or none."
    )
    footer: str | None = _option("How many lines at the end are not data, such as totals.")
    decimal: str | None = _option("The decimal mark of numbers.", *DECIMAL_NAMES)
    date_order: str | None = _option(
        "The order of day, month and year in dates such as 01/02/03.", "dmy", "mdy", "ymd"
    )
    time_zone: str | None = _option(
        "The zone whose clocks and days the times follow, such as Europe/Berlin, UTC or +01:00."
    )


def spell_as_keyword(option: str) -> str:
    return f"{option}="


@dataclass(frozen=True)
class Settings:
    """Checked options. `header` is a range of line numbers, empty for a file without one."""

    spell: Spell
    format: str | None
    encoding: webencodings.Encoding | None
    delimiter: str | None
    header: range | None
    footer: int | None
    decimal: str | None
    date_order: str | None
    time_zone: str | None


def check_options(options: ReadOptions, spell: Spell) -> Settings:
    """Raise InputError for a value that no file could make sense of."""
    checked: dict[str, Any] = {}
    for option in fields(options):
        typed = getattr(options, option.name)
        parse, expected = _PARSERS.get(option.name, (_parse_word, ""))
        choices = option.metadata.get("choices", ())
        try:
            value = None if typed is None else parse(str(typed))
            if value is not None and not expected and value not in choices:
                raise ValueError(value)
        except (ValueError, LookupError):
            expected = expected or "one of " + ", ".join(choices)
            raise InputError(
                f"{spell(option.name)}{typed} is not valid. Give {expected}."
            ) from None
        checked[option.name] = value
    return Settings(spell, **checked)


def _parse_word(text: str) -> str:
    return text.strip().lower()


def _parse_encoding(text: str) -> webencodings.Encoding:
    if known := webencodings.lookup(text):
        return known
    "".encode(text, "ignore")  # Refuses codecs that are not for text, such as hex.
    return webencodings.Encoding(text, codecs.lookup(text))


def _parse_time_zone(text: str) -> str:
    if re.fullmatch("[-+]([01][0-9]|2[0-3]):[0-5][0-9]", text):
        return text
    return {name.lower(): name for name in available_timezones()}[_parse_word(text)]


def _parse_delimiter(text: str) -> str:
    delimiter = "\t" if text == r"\t" else DELIMITER_NAMES.get(text.lower(), text)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise ValueError(text)
    return delimiter


def _parse_header(text: str) -> range:
    if _parse_word(text) == "none":
        return range(0)
    match = re.fullmatch(r"([1-9]\d*)(?:-(\d+))?", text.strip())
    if not match or not (lines := range(int(match[1]), int(match[2] or match[1]) + 1)):
        raise ValueError(text)
    return lines


def _parse_footer(text: str) -> int:
    if not 0 <= (lines := int(text)) < 2**31:
        raise ValueError(text)
    return lines


def _parse_decimal(text: str) -> str:
    return text if text in DECIMAL_NAMES.values() else DECIMAL_NAMES[_parse_word(text)]


_PARSERS: dict[str, tuple[Callable[[str], object], str]] = {
    "encoding": (_parse_encoding, "an encoding such as utf-8, utf-16 or windows-1252"),
    "delimiter": (
        _parse_delimiter,
        f"{', '.join(DELIMITER_NAMES)} or one ASCII character other than a quote",
    ),
    "header": (_parse_header, "a line number from 1, a range of lines such as 1-2, or none"),
    "footer": (_parse_footer, "a number of lines, 0 or more"),
    "decimal": (_parse_decimal, "point or comma"),
    "time_zone": (_parse_time_zone, "a zone such as Europe/Berlin, UTC or +01:00"),
}
