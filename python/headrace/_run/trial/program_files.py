"""The files that a program's command names, and which of them it only reads."""

import functools
import glob
import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from headrace._errors import InputError
from headrace._files import sha256_of, user_path
from headrace._io.inputs.fingerprints import changed_file, fingerprint_file
from headrace._messages import printable, warn
from headrace._schema.programs import Invocation

# A name may stand inside a word: --config=a.toml, @args, sh -c 'sort <a.txt', open("a b.txt").
_INNER_NAMES = (r"'([^']+)'", r'"([^"]+)"', r"""[^\s'"`=,;:|&<>()@\[\]]+""", r"(?<!\S)-\w(\S+)")
_FOLDER = re.compile(r"(?<!\S)(?:cd|-C) +([^\s;&|]+)")
_NOT_STORED = re.compile(r"/(proc|sys|dev(?!/shm/))/")

# Changes whenever a file is written or replaced, but not with its mode.
_Stamp = tuple[int, int, int]


def named_files(
    invocation: Invocation, *, of_steps: bool = True, on_path: bool = True
) -> dict[str, Path]:
    """Return the regular files that exist now, by the names that the user gave them."""
    variables = invocation.environment
    programs = (invocation.command[0], invocation.subject[0])
    names = _possible_names(invocation.run_texts + invocation.step_texts * of_steps)
    patterns = [name for name in names if "*" in name and re.search(r"\w", name)]
    names |= {match for pattern in patterns for match in glob.glob(pattern)}  # noqa: PTH207
    files = {}
    for name in sorted({*names, invocation.input or ""}):
        path = str(user_path(os.path.expandvars(name.replace("$PWD/", "./"))))
        file: str | None = path
        # With a PATH for each point, one name would stand for several programs.
        if name in programs or not os.path.isfile(path):  # noqa: PTH113
            is_searched = "/" in name or (on_path and "PATH" not in variables)
            file = shutil.which(name) if is_searched else None
        if file and os.access(file, os.R_OK) and not _NOT_STORED.match(file):
            files[name] = Path(file)
    return files


@functools.lru_cache(maxsize=1024)
def _possible_names(texts: tuple[str, ...]) -> frozenset[str]:
    names = frozenset(name for text in texts for name in _names_in(text))
    folders = [folder.strip("'\"") for folder in _FOLDER.findall(" ".join(texts))]
    return names | {f"{folder}/{name}" for folder in folders for name in names}


def _names_in(text: str) -> Iterator[str]:
    yield text
    with suppress(ValueError):
        yield from shlex.split(text)
    for pattern in _INNER_NAMES:
        yield from re.findall(pattern, text)


def check_unchanged(invocations: list[Invocation], recorded: Mapping[str, str]) -> dict[str, str]:
    """Return the hashes of the `recorded` files. Raises InputError if one has changed."""
    if not recorded:
        return {}
    files = {name: file for each in invocations for name, file in named_files(each).items()}
    hashes = {}
    for name, sha256 in recorded.items():
        if name in files:
            hashes[name] = fingerprint_file("file", name, recorded, files[name])
        elif any(each.makes_files for each in invocations):  # It may make the file again.
            hashes[name] = sha256
        else:
            raise changed_file(name)
    return hashes


class FileWatch:
    """Tells a program's inputs from its outputs: an input is a file that a run leaves as it was.

    `save` gets the hashes of all inputs whenever they are more, or fewer.
    """

    def __init__(self, hashes: Mapping[str, str], save: Callable[[dict[str, str]], None]) -> None:
        self._hashes, self._save = dict(hashes), save
        self._stamps: dict[str, _Stamp | None] = {}
        self._outputs: set[str] = set()

    @contextmanager
    def around(self, invocation: Invocation) -> Iterator[None]:
        """Raises InputError if an input has changed since the last run."""
        files = named_files(invocation)
        before = {name: _stamp(file) for name, file in files.items()}
        for name in files.keys() & self._hashes.keys():
            if self._stamps.get(name, before[name]) != before[name]:
                fingerprint_file("file", name, self._hashes, files[name])
        yield
        known = dict(self._hashes)
        self._outputs |= named_files(invocation, on_path=False).keys() - files.keys()
        for name, file in files.items():
            self._stamps[name] = _stamp(file)
            if self._stamps[name] != before[name]:
                self._note_written(name, file)
            elif name not in self._hashes and name not in self._outputs:
                self._hashes[name] = sha256_of(file)
        if self._hashes != known:
            self._save(dict(self._hashes))

    def _note_written(self, name: str, file: Path) -> None:
        self._outputs.add(name)
        if name in self._hashes and not (file.is_file() and sha256_of(file) == self._hashes[name]):
            del self._hashes[name]
            warn(
                f"{printable(name)} changed while the program ran, and is now taken for its "
                "output. If you changed it, measure again into a new folder."
            )


class SetupWatch:
    """Points take turns, so one's --setup must not write over what another's left for it."""

    def __init__(self) -> None:
        self._left: dict[Path, tuple[object, str]] = {}

    @contextmanager
    def around(self, invocation: Invocation) -> Iterator[None]:
        before = {file: _stamp(file) for file in self._left}
        yield
        recipe = (invocation.setup, invocation.environment)
        for file, (their_recipe, sha256) in self._left.items():
            is_touched = their_recipe != recipe and _stamp(file) != before[file]
            if is_touched and not (file.is_file() and sha256_of(file) == sha256):
                raise InputError(
                    f"The --setup of one point has changed {printable(str(file))}, which another "
                    "point uses, so both would measure the same. Put a {NAME} of param.NAME in "
                    "that file's name, or use --prepare, which comes before every run."
                )
        for file in named_files(invocation, of_steps=False).values():
            if file not in self._left:
                self._left[file] = (recipe, sha256_of(file))


def _stamp(file: Path) -> _Stamp | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
