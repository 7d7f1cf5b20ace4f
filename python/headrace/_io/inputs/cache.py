"""The cache of parsed inputs, addressed by a file's content and how it is read."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from headrace._errors import InputError
from headrace._files import PARTIAL_SUFFIX, cache_folder, locked, replacing, sha256_of, sync
from headrace._io.inputs.source import Capture, Source
from headrace._messages import warn

# Raise this whenever the same file would be parsed into different bytes.
_LAYOUT = 3
_SEAL = "sha256"
_TICKS = "ticks-"


@dataclass(frozen=True)
class Times:
    """A column of times in brief. Any two of them differ by a multiple of `grain_ns`."""

    earliest_ns: int
    span_ns: int
    grain_ns: int
    worst_lateness_ns: int
    zone: str | None
    offsets_differ: bool = False


@dataclass(frozen=True)
class CachedInput:
    """A folder of columns.

    It has `values` (float64, row by row); with a key, `keys` (dense uint32) and their `labels`; and
    with times, `nanoseconds` (int64, since 1970). A capture has `bytes` and `frames` for values.
    """

    folder: Path
    rows: int
    distinct_keys: int
    times: Times | None
    is_cut: bool = False  # The file ends within a row, which is left out.
    notes: Sequence[str] = ()
    checked_ticks: set[Path] = field(default_factory=set, compare=False)

    @property
    def columns(self) -> dict[str, str]:
        paths = (self.folder / name for name in ("keys", "values", "bytes", "frames"))
        return {path.name: str(path) for path in paths if path.exists()}

    @property
    def labels(self) -> Path:
        return self.folder / "labels"


def cached_input(source: Source, sha256: str) -> CachedInput:
    """Return the columns of `source`, whose content has this hash, parsing it if need be."""
    identity = (_LAYOUT, sha256, source.file.suffixes, replace(source, path=""))
    folder = cache_folder() / "inputs" / hashlib.sha256(ascii(identity).encode()).hexdigest()[:32]
    if not (cached := _open(folder)):
        if not source.file.is_file():
            raise InputError(
                f"input.path={source.path} is neither here nor in this machine's cache. Resume "
                "from the folder where the sweep was started."
            )
        with caching(source.path):
            folder.parent.mkdir(parents=True, exist_ok=True)
            with locked(folder.with_suffix(".lock")):
                cached = _open(folder) or _build(source, sha256, folder)
    for note in cached.notes:
        warn(f"{source.path} {note}")
    return cached


def cached_ticks(cached: CachedInput, tick_ns: int) -> Path:
    """Return a file of the input's times as int64 ticks from the earliest, writing it once."""
    assert cached.times
    path = cached.folder / f"{_TICKS}{tick_ns}"
    seal = path.with_suffix(f".{_SEAL}")
    if path not in cached.checked_ticks and not _is_sealed(path, seal):
        from headrace._io.inputs.arrays import write_ticks

        with caching("the input's times"), replacing(seal) as new_seal, replacing(path) as partial:
            write_ticks(cached.folder / "nanoseconds", cached.times.earliest_ns, tick_ns, partial)
            new_seal.write_bytes(_content_of(partial))
    cached.checked_ticks.add(path)
    return path


def _content_of(path: Path) -> bytes:
    """The hash of a file, or the hashes of the files with which an entry was built."""
    if not path.is_dir():
        return sha256_of(path).encode()
    files = (
        each for each in sorted(path.iterdir()) if not each.name.startswith((_SEAL, _TICKS, "."))
    )
    return "".join(f"{sha256_of(each)}  {each.name}\n" for each in files).encode()


def _is_sealed(path: Path, seal: Path) -> bool:
    try:
        return seal.read_bytes() == _content_of(path)
    except OSError:
        return False


@contextmanager
def caching(subject: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot cache {subject} in {cache_folder()}: {error.strerror}. Free some space, "
            "or set XDG_CACHE_HOME to another folder."
        ) from None


def _entry(folder: Path, index: dict[str, Any]) -> CachedInput:
    others = {name: value for name, value in index.items() if name != "times"}
    return CachedInput(folder, times=index["times"] and Times(**index["times"]), **others)


def _open(folder: Path) -> CachedInput | None:
    """Return None if the entry is missing or damaged."""
    if not _is_sealed(folder, folder / _SEAL):
        return None
    return _entry(folder, json.loads((folder / "index.json").read_text()))


def _build(source: Source, sha256: str, folder: Path) -> CachedInput:
    if isinstance(source, Capture):
        from headrace._io.inputs.captures import write_capture as write_columns
    else:
        from headrace._io.inputs.arrays import write_columns

    partial = folder.with_suffix(PARTIAL_SUFFIX)
    for leftover in (folder, partial):
        shutil.rmtree(leftover, ignore_errors=True)
    partial.mkdir()
    try:
        index = write_columns(source, partial)
        if sha256_of(source.file) != sha256:
            raise InputError(f"{source.path} changed while it was read. Run again on a still copy.")
        (partial / "index.json").write_text(json.dumps(index))
        (partial / _SEAL).write_bytes(_content_of(partial))
        for path in partial.iterdir():
            sync(path)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return _entry(folder, index)
