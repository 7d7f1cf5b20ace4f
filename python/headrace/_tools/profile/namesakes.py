"""Telling apart functions that have one name in several libraries."""

from collections import Counter
from collections.abc import Iterable, Sequence

import pandas as pd

from headrace._tools.profile.symbols import LIBRARY_MARK, Frame


def shared_names(frames: Iterable[Frame]) -> set[str]:
    libraries = Counter(frame.function for frame in set(frames))
    return {function for function, count in libraries.items() if count > 1}


def label_of(frame: Frame, shared: set[str]) -> str:
    is_shared = frame.function in shared
    return f"{frame.library}{LIBRARY_MARK}{frame.function}" if is_shared else frame.function


def labelled(tables: Sequence[pd.DataFrame], column: str) -> list[pd.DataFrame]:
    """Put the library before each name in `column` that two libraries share in any one table."""
    if column == "library" or "library" not in tables[0]:
        return list(tables)
    frames = [list(map(Frame, table[column], table["library"])) for table in tables]
    shared = set().union(*map(shared_names, frames))
    return [
        table.assign(**{column: [label_of(frame, shared) for frame in own]})
        for table, own in zip(tables, frames, strict=True)
    ]
