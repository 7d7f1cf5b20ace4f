"""Peers that need an optional library, compiled on first use from the sources that we ship."""

import ctypes
import functools
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from headrace._errors import InputError
from headrace._machine.compiler import Compiler, find_compiler
from headrace._machine.libraries import NATIVE_SOURCES, needs_of, optional_libraries
from headrace._run.trial.build import build_library
from headrace._run.trial.provision import Provider, Provision, UnavailableError
from headrace._run.trial.worker_process import without_folders
from headrace._schema.parts import SELECTORS
from headrace._schema.values import Point

_HEADERS = shlex.join(f"-I{NATIVE_SOURCES / folder}" for folder in ("", "workloads", "peers"))


def peer_provider() -> Provider:
    compiler_of = functools.cache(find_compiler)
    libraries = {library.name: library for library in optional_libraries()}
    missing = functools.cache(lambda name: libraries[name].missing(compiler_of()))
    build = functools.cache(_build)

    @contextmanager
    def stage(point: Point) -> Iterator[dict[str, Any]]:
        needs = needs_of(point)
        flags = " ".join(library.flags for library, _, _ in needs)
        libs = " ".join(library.libs for library, _, _ in needs)
        _, key, source = needs[0]
        built = build(compiler_of(), key, source, flags, libs)
        if isinstance(built, str):
            remedies = (library.remedy for library, _, _ in needs)
            raise UnavailableError(
                " ".join([f"{key}={point[key]} cannot be used: {built}.", *remedies])
            )
        yield (
            {"parts": {point[key]: str(built)}}
            if key in SELECTORS
            else {"peer.library": str(built)}
        )

    def provide(point: Point) -> Provision | None:
        if not (needs := needs_of(point)):
            return None
        lacks = [". ".join(lack) for library, _, _ in needs if (lack := missing(library.name))]
        return Provision(missing=" ".join(lacks) or None, stage=functools.partial(stage, point))

    return provide


def _build(compiler: Compiler, key: str, source: Path, flags: str, libs: str) -> Path | str:
    """Return the compiled file, or why there is none that can be loaded."""
    try:
        flags = f"{_HEADERS} {flags}"
        library = build_library(
            compiler, key, str(source), flags, libs, part=True, shelf="peers"
        ).library
        ctypes.CDLL(str(library))
    except (InputError, OSError) as error:
        lines = str(error).splitlines()
        return without_folders(next((line for line in lines if "error" in line), lines[-1]))
    return library
