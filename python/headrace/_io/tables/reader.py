"""Opening a table file: its content, and not its name, tells its format."""

import os
import re

from headrace._errors import InputError
from headrace._io.tables.delimited import DelimitedTable
from headrace._io.tables.jsonl import JsonLinesTable
from headrace._io.tables.source import Source, spreadsheet_refusal
from headrace._io.tables.table import TableFile
from headrace._io.tables.text import Text
from headrace._io.tables.typed import FeatherTable, ParquetTable
from headrace._schema.read_options import ReadOptions, Spell, check_options, spell_as_keyword

_DETECT_EVERYTHING = ReadOptions()

_TYPED_TABLES = {"parquet": ParquetTable, "feather": FeatherTable}
_TYPED_STARTS = {
    "parquet": re.compile(rb"PAR1[\x00-\x08\x0e-\x1f]"),
    "feather": re.compile(rb"ARROW1\0|\xff\xff\xff\xff"),
}
_OTHER_FORMATS = {
    "a Feather 1 file": re.compile(rb"FEA1\0"),
    "a tar archive": re.compile(rb"(?s).{257}ustar(\0|  \0)"),
    "an SQLite database": re.compile(rb"SQLite format 3\0"),
    "a PDF document": re.compile(rb"%PDF-"),
    "an HTML or XML document": re.compile(rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml)"),
    "a Git LFS pointer to a file": re.compile(rb"version https://git-lfs"),
}
_OLD_OFFICE_START = b"\xd0\xcf\x11\xe0"
# Past a comment or a code fence, so that the error is about that line.
_JSON_OBJECT_NEAR_START = re.compile(rb'(\s*(#|//|```).*\n)*\s*\{\s*["}]')


def open_table(
    path: str | os.PathLike[str],
    options: ReadOptions = _DETECT_EVERYTHING,
    *,
    spell: Spell = spell_as_keyword,
) -> TableFile:
    """Open a table and find its columns, or raise InputError.

    `spell(field)` gives the prefix with which the user sets that option, for messages.
    """
    settings = check_options(options, spell)
    source = Source(path)
    head = source.head(1024)
    typed = next((name for name, start in _TYPED_STARTS.items() if start.match(head)), "")
    if table_type := _TYPED_TABLES.get(settings.format or typed):
        return table_type(source, settings)
    if typed:
        raise InputError(
            f"{source.label} is {typed}. Leave out {spell('format')}{settings.format}."
        )
    if head.startswith(_OLD_OFFICE_START):
        raise spreadsheet_refusal(source.label)
    for kind, start in _OTHER_FORMATS.items():
        if settings.format is None and start.match(head):
            raise InputError(
                f"{source.label} is {kind}, not a table file. headrace reads CSV, TSV, Parquet, "
                "Feather 2 and JSON Lines."
            )
    text = Text(source, settings)
    if settings.format == "jsonl" or (settings.format is None and _starts_as_json(text)):
        return JsonLinesTable(text, settings)
    return DelimitedTable(text, settings)


def _starts_as_json(text: Text) -> bool:
    start = next((block.data for block in text.blocks() if block.data.strip()), b"")
    if re.match(rb"\s*\[\s*(\{|\[|\]\s*$)", start):
        raise InputError(
            f"{text.label} is one JSON array, but JSON Lines has an object on each line. "
            "Convert it, for instance with: jq -c '.[]'"
        )
    return _JSON_OBJECT_NEAR_START.match(start) is not None
