"""The hashes of the files that a sweep depends on."""

import hashlib
import os
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from headrace._errors import InputError
from headrace._files import sha256_of, user_path
from headrace._messages import did_you_mean, printable
from headrace._schema.allocators import is_library_path, split_allocator
from headrace._schema.parts import is_source, selected
from headrace._schema.values import Point


def fingerprint_files(points: Iterable[Point], recorded: Mapping[str, str]) -> dict[str, str]:
    """Return each file's SHA-256 by its path as typed.

    `recorded` is what a resumed run saw. A file that has changed since is refused; an input that
    is out of reach keeps its hash, by which the cache may still know it.
    """
    hashes = {}
    for key, path in dict.fromkeys(_named_files(points)):
        if key == "input.path" and path in recorded and not user_path(path).exists():
            hashes[path] = recorded[path]
            continue
        hashes[path] = fingerprint_file(key, path, recorded)
    return hashes


def fingerprint_file(
    key: str, path: str, recorded: Mapping[str, str], file: Path | None = None
) -> str:
    """`file` is where `path` leads, if it is not simply a path."""
    return _unchanged(path, _hash(key, path, file or user_path(path)), recorded)


def fingerprint_sources(
    sources: Mapping[tuple[str, str], bytes], recorded: Mapping[str, str]
) -> dict[str, str]:
    return {
        path: _unchanged(path, hashlib.sha256(content).hexdigest(), recorded)
        for (_, path), content in sources.items()
    }


def linked_files(words: Sequence[str]) -> list[str]:
    """Return the libraries that a linker's arguments name, by path or in a folder of -L."""
    searched = [
        f"{folder}/lib{name}{suffix}"
        for folder in option_values("-L", words)
        for name in option_values("-l", words)
        for suffix in (".a", ".so")
    ]
    return list(filter(os.path.isfile, [*words, *searched]))


def option_values(option: str, words: Sequence[str]) -> Iterator[str]:
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word.startswith(option):
            yield word.removeprefix(option) or following


def _unchanged(path: str, sha256: str, recorded: Mapping[str, str]) -> str:
    if recorded.get(path, sha256) != sha256:
        raise changed_file(path)
    return sha256


def changed_file(path: str) -> InputError:
    return InputError(
        f"{printable(path)} has changed since this run began, so new trials would not be "
        "comparable with the old. Restore the file, or sweep into a new folder."
    )


def _named_files(points: Iterable[Point]) -> Iterator[tuple[str, str]]:
    for point in points:
        for key in ("input.path", "trace.path", "signatures.path"):
            if key in point:
                yield key, str(point[key])
        if is_source(point.get("workload")):
            yield "workload", str(point["workload"])
        yield from (item for item in selected(point).items() if is_source(item[1]))
        for library in linked_files(shlex.split(str(point.get("kernel.libs", "")))):
            yield "kernel.libs", library
        malloc = split_allocator(str(point["allocator"]))[1]
        if is_library_path(malloc):
            yield "allocator", malloc


def _hash(key: str, path: str, file: Path) -> str:
    try:
        if not file.exists():
            neighbours = file.parent.glob("*")
            hint = did_you_mean(file.name, (neighbour.name for neighbour in neighbours))
            raise InputError(f"{key}={path}: there is no such file.{hint or ' Check the path.'}")
        if not file.is_file():
            raise InputError(f"{key}={path} is not a regular file. Give the path of one.")
        return sha256_of(file)
    except OSError as error:
        raise InputError(f"{key}={path} cannot be read: {error.strerror}.") from None
