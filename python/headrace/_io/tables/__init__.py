"""Reading and writing table files.

Names that need pyarrow or pandas load on first use, so that `--help` stays quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from headrace._schema.read_options import ReadOptions

if TYPE_CHECKING:
    from headrace._io.tables.reader import open_table
    from headrace._io.tables.table import ColumnRequest, TableFile
    from headrace._io.tables.writer import check_destination, write_csv, write_table
else:
    _HOMES = {
        "ColumnRequest": "table",
        "TableFile": "table",
        "open_table": "opening",
        "check_destination": "writing",
        "write_csv": "writing",
        "write_table": "writing",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


__all__ = [
    "ColumnRequest",
    "ReadOptions",
    "TableFile",
    "check_destination",
    "open_table",
    "write_csv",
    "write_table",
]
