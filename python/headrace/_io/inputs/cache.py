"""The cache of parsed inputs, addressed by a file's content and how it is read."""

import hashlib
import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from headrace._errors import InputError
from headrace._files import PARTIAL_SUFFIX, cache_folder, locked, sha256_of, sync
from headrace._io.inputs.source import Capture, Lines, Source
from headrace._messages import warn

# Raise this whenever the same file would be parsed into different bytes.
_LAYOUT = 3
_SEAL = "sha256"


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
    A column of text is `text0`, its cells end to end, and their `text0_sizes` (int64).
    """

    folder: Path
    rows: int
    distinct_keys: int
    times: Times | None
    is_cut: bool = False  # The file ends within a row, which is left out.
    notes: Sequence[str] = ()
    ticks: dict[int, Path] = field(default_factory=dict, compare=False)  # Those checked so far.

    @property
    def columns(self) -> dict[str, str]:
        names = ("keys", "values", "bytes", "frames", "text*")
        paths = (path for name in names for path in self.folder.glob(name))
        return {path.name: str(path) for path in paths if path.stat().st_size}

    @property
    def labels(self) -> Path:
        return self.folder / "labels"


def cached_input(source: Source, sha256: str) -> CachedInput:
    """Return the columns of `source`, whose content has this hash, parsing it if need be."""
    identity = (sha256, source.file.suffixes, replace(source, path=""))
    folder = cache_entry(identity, source.path, lambda folder: _parse(source, sha256, folder))
    index = json.loads((folder / "index.json").read_text())
    times = index.pop("times")
    cached = CachedInput(folder, times=times and Times(**times), **index)
    for note in cached.notes:
        warn(f"{source.path} {note}")
    return cached


def cached_ticks(cached: CachedInput, tick_ns: int) -> Path:
    """Return a file of the input's times as int64 ticks from the earliest, writing it once."""
    name = f"ticks-{tick_ns}"

    def write(folder: Path) -> None:
        from headrace._io.inputs.arrays import write_ticks

        assert cached.times
        write_ticks(cached.folder / "nanoseconds", cached.times.earliest_ns, tick_ns, folder / name)

    if tick_ns not in cached.ticks:
        folder = cache_entry((cached.folder.name, tick_ns), "the input's times", write)
        cached.ticks[tick_ns] = folder / name
    return cached.ticks[tick_ns]


def cache_entry(identity: object, subject: str, write: Callable[[Path], object]) -> Path:
    """Return the folder of `identity`. If it is missing or damaged, `write` fills it anew."""
    name = hashlib.sha256(ascii((_LAYOUT, identity)).encode()).hexdigest()[:32]
    folder = cache_folder() / "inputs" / name
    if _is_sealed(folder):
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with locked(folder.with_suffix(".lock")):
            if not _is_sealed(folder):
                _build(folder, write)
    except OSError as error:
        raise InputError(
            f"Cannot cache {subject} in {cache_folder()}: {error.strerror}. Free some space, "
            "or set XDG_CACHE_HOME to another folder."
        ) from None
    return folder


def _hashes_of(folder: Path) -> bytes:
    files = (each for each in sorted(folder.iterdir()) if not each.name.startswith((_SEAL, ".")))
    return "".join(f"{sha256_of(each)}  {each.name}\n" for each in files).encode()


def _is_sealed(folder: Path) -> bool:
    try:
        return (folder / _SEAL).read_bytes() == _hashes_of(folder)
    except OSError:
        return False


def _build(folder: Path, write: Callable[[Path], object]) -> None:
    partial = folder.with_suffix(PARTIAL_SUFFIX)
    for leftover in (folder, partial):
        shutil.rmtree(leftover, ignore_errors=True)
    partial.mkdir()
    try:
        write(partial)
        (partial / _SEAL).write_bytes(_hashes_of(partial))
        for path in partial.iterdir():
            sync(path)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _parse(source: Source, sha256: str, folder: Path) -> None:
    if not source.file.is_file():
        raise InputError(
            f"input.path={source.path} is neither here nor in this machine's cache. Resume "
            "from the folder where the sweep was started."
        )
    if isinstance(source, Capture):
        from headrace._io.inputs.captures import write_capture as write_columns
    elif isinstance(source, Lines):
        from headrace._io.inputs.arrays import write_lines as write_columns
    else:
        from headrace._io.inputs.arrays import write_columns

    index = write_columns(source, folder)
    if sha256_of(source.file) != sha256:
        raise InputError(f"{source.path} changed while it was read. Run again on a still copy.")
    (folder / "index.json").write_text(json.dumps(index))
