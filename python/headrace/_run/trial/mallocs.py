"""Finding a malloc's library, and proving that it serves.

Preloading proves nothing: a missing library only draws a warning, and some that load export no
malloc. So each candidate is preloaded into a child, which says who serves it.
"""

import hashlib
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from headrace import _core
from headrace._errors import InputError
from headrace._files import cache_folder, user_path
from headrace._run.trial.worker_process import call_worker
from headrace._schema.allocators import INSTALLED, MALLOCS, SYSTEM_MALLOC, Malloc, is_library_path
from headrace._schema.experiment import Experiment

_PROBE_TIMEOUT_S = 30.0


@dataclass(frozen=True)
class Library:
    """What to preload, and the file that then serves malloc; or why none does."""

    preload: str = ""
    server: str = ""
    missing: str | None = None
    remedy: str = ""


def with_installed_mallocs(experiment: Experiment) -> Experiment:
    """Put the mallocs of this machine in the place of allocator=installed."""
    given = experiment.axes.get("allocator", [])
    if INSTALLED not in given:
        return experiment
    place = given.index(INSTALLED)
    found = [name for name in MALLOCS if name not in given and not find_malloc(name).missing]
    allocators = [each for each in (*given[:place], *found, *given[place:]) if each != INSTALLED]
    return replace(experiment, axes=experiment.axes | {"allocator": allocators})


def find_malloc(name: str) -> Library:
    """Prove a malloc, given by name or by path. Only a bad path raises InputError."""
    if is_library_path(name):
        return _prove_file(name)
    if name == INSTALLED:
        raise InputError(
            f"allocator={INSTALLED} stands for several mallocs, so it cannot be the value of one "
            "point. Sweep it, or name a malloc."
        )
    if name == SYSTEM_MALLOC:
        return _prove_system()
    malloc = MALLOCS[name]
    missing = f"no {malloc.sonames[0]} that serves malloc was found"
    for candidate in _candidates(malloc):
        server, failure = _probe(candidate)
        if failure:
            missing = f"with {Path(candidate).name} preloaded, {failure}"
        if Path(server).name == Path(candidate).name:
            return Library(server, server)
    return Library(missing=missing, remedy=_remedy(malloc))


def is_glibc(library: str) -> bool:
    return re.match(r"libc[.-]", Path(library).name) is not None


def _candidates(malloc: Malloc) -> Iterator[str]:
    yield from malloc.sonames  # The dynamic loader searches the system for these.
    for prefix in dict.fromkeys([os.environ.get("CONDA_PREFIX"), sys.prefix, sys.base_prefix]):
        for soname in malloc.sonames:
            if prefix and (path := Path(prefix, "lib", soname)).is_file():
                yield _preloadable(path)


def _remedy(malloc: Malloc) -> str:
    if malloc.debian_package is None:
        return "Build it, and give the path of its .so file as the allocator."
    conda = f" or {malloc.conda_package} (conda-forge)" if malloc.conda_package else ""
    return f"Install {malloc.debian_package} (Debian){conda}."


def _prove_system() -> Library:
    # What serves this interpreter serves a trial's too, unless it was preloaded.
    server, failure = _core.malloc_library(), None
    if not is_glibc(server):
        server, failure = _probe("")
    if is_glibc(server):
        return Library("", server)
    if failure:
        return Library(missing=failure, remedy="Reinstall headrace.")
    missing = f"{Path(server).name} serves malloc here, not glibc"
    return Library(missing=missing, remedy="Use a Python on glibc, with no /etc/ld.so.preload.")


def _prove_file(path: str) -> Library:
    preload = _preloadable(user_path(path).absolute())
    server, failure = _probe(preload)
    if server != preload:
        seen = failure or f"{Path(server).name} still serves malloc"
        raise InputError(
            f"allocator={path} does not work as a malloc: with it preloaded, {seen}. Give a shared "
            "library for this machine that exports malloc."
        )
    return Library(preload, server)


def _probe(preload: str) -> tuple[str, str | None]:
    reply = call_worker("probe", None, preload=preload, timeout_s=_PROBE_TIMEOUT_S)
    if "failure" in reply:
        return "", f"the probe failed ({reply['failure']})"
    if not reply["aligns"]:
        return "", "the aligned operator new of C++ fails"
    return reply["malloc_library"], None


def _preloadable(path: Path) -> str:
    """LD_PRELOAD splits at spaces and colons and expands $, so such a path needs an alias."""
    special = re.compile(r"[\s:$]")
    if not special.search(str(path)):
        return str(path)
    folder = cache_folder() / "libraries" / hashlib.sha256(bytes(path)).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    alias = folder / special.sub("_", path.name)
    with suppress(FileExistsError):
        alias.symlink_to(path)
    return str(alias)
