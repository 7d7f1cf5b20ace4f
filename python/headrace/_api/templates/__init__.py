"""The call that writes a first part of one's own."""

import os
from pathlib import Path

from headrace._errors import InputError
from headrace._files import user_path
from headrace._messages import did_you_mean
from headrace._schema.part_files import check_stem
from headrace._schema.parts import is_source


def new(kind: str, name: str | os.PathLike[str]) -> Path:
    """Write NAME.cpp, a wait, queue, allocator or workload that works as it is; return its path."""
    templates = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.cpp"))}
    if kind not in templates:
        raise InputError(
            f"{kind!r} is not a kind of part.{did_you_mean(str(kind), templates)} Choose from "
            f"{', '.join(templates)}."
        )
    typed = os.fspath(name) if is_source(name) else f"{os.fspath(name)}.cpp"
    check_stem(typed)
    path = user_path(typed)
    text = templates[kind].read_text().replace("NAME", path.stem)
    try:
        with path.open("x") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{typed} exists, and is never overwritten. Give another name.") from None
    except OSError as error:
        raise InputError(f"{typed} cannot be written: {error.strerror}.") from None
    return path
