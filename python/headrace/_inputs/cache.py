"""The cache of parsed inputs, addressed by a file's content and how it is read."""

import hashlib
import json
import shutil
from dataclasses import dataclass, fields
from pathlib import Path

from headrace._config.values import Point
from headrace._errors import InputError
from headrace._files import PARTIAL_SUFFIX, cache_folder, locked, sha256_of, sync, user_path
from headrace._tables import ReadOptions

# Raise this whenever the same file would be parsed into different bytes.
_LAYOUT = 1


@dataclass(frozen=True)
class Source:
    """A file as the user named it, and what to read from it."""

    path: str
    key: str | None
    values: str | None
    options: ReadOptions

    @classmethod
    def of(cls, point: Point) -> "Source":
        def text(name: str) -> str | None:
            value = point.get(f"input.{name}")
            return None if value is None else str(value)

        options = ReadOptions(**{option.name: text(option.name) for option in fields(ReadOptions)})
        return cls(str(point["input.path"]), text("key"), text("values"), options)

    @property
    def file(self) -> Path:
        return user_path(self.path)


@dataclass(frozen=True)
class CachedInput:
    """A folder of `values` (float64) and, if keyed, `keys` (dense uint32) and their `labels`."""

    folder: Path
    rows: int
    distinct_keys: int

    @property
    def columns(self) -> dict[str, str]:
        paths = (self.folder / "keys", self.folder / "values")
        return {path.name: str(path) for path in paths if path.exists()}

    @property
    def labels(self) -> Path:
        return self.folder / "labels"


def cached_input(source: Source, sha256: str) -> CachedInput:
    """Return the columns of `source`, whose content has this hash, parsing it if need be."""
    identity = (_LAYOUT, sha256, source.file.suffixes, source.key, source.values, source.options)
    folder = cache_folder() / "inputs" / hashlib.sha256(ascii(identity).encode()).hexdigest()[:32]
    if found := _open(folder):
        return found
    if not source.file.is_file():
        raise InputError(
            f"input.path={source.path} is neither here nor in this machine's cache. Resume from "
            "the folder where the sweep was started."
        )
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with locked(folder.with_suffix(".lock")):
            return _open(folder) or _build(source, sha256, folder)
    except OSError as error:
        raise InputError(
            f"Cannot cache {source.path} in {cache_folder()}: {error.strerror}. Free some space, "
            "or set XDG_CACHE_HOME to another folder."
        ) from None


def _open(folder: Path) -> CachedInput | None:
    """Return None if the entry is missing or damaged."""
    try:
        index = json.loads((folder / "index.json").read_text())
        whole = all((folder / name).stat().st_size == size for name, size in index["sizes"].items())
        return CachedInput(folder, index["rows"], index["distinct_keys"]) if whole else None
    except (OSError, ValueError, KeyError):
        return None


def _build(source: Source, sha256: str, folder: Path) -> CachedInput:
    from headrace._inputs.encoding import write_columns

    partial = folder.with_suffix(PARTIAL_SUFFIX)
    for leftover in (folder, partial):
        shutil.rmtree(leftover, ignore_errors=True)
    partial.mkdir()
    try:
        rows, distinct_keys = write_columns(
            source.path, source.options, source.key, source.values, partial
        )
        if sha256_of(source.file) != sha256:
            raise InputError(f"{source.path} changed while it was read. Run again on a still copy.")
        sizes = {path.name: path.stat().st_size for path in partial.iterdir()}
        index = {"rows": rows, "distinct_keys": distinct_keys, "sizes": sizes}
        (partial / "index.json").write_text(json.dumps(index))
        for path in partial.iterdir():
            sync(path)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return CachedInput(folder, rows, distinct_keys)
