"""Proving which malloc a program gets, without running it.

The dynamic loader is asked to link the program and stop, as `ldd -r` does, and to tell of each
symbol that it binds. That a library was loaded would prove nothing.
"""

import mmap
import os
import re
import shutil
import stat
import struct
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from headrace._run.trial.mallocs import is_glibc

_TRACE = {
    "LD_TRACE_LOADED_OBJECTS": "1",
    "LD_WARN": "1",
    "LD_BIND_NOW": "1",
    "LD_DEBUG": "bindings",
}
_TRACE_TIMEOUT_S = 60
# Beside malloc, the names by which code asks one allocator in particular for memory.
_BINDING = re.compile(
    r"binding file (.*) \[0\] to (.*) \[0\]: normal symbol `(malloc|_Znwm|mallocx|je_mallocx?"
    r"|(?:tc|mi|scalable)_(?:malloc|new)|mi_(?:zalloc|malloc_aligned|heap_malloc))'"
)
# A copy that is built in under other names binds nothing, but even stripped it has its messages.
# Python holds a mimalloc that it does not use unless PYTHONMALLOC asks for it.
_OF_JEMALLOC, _OF_MIMALLOC, _OF_PYTHON = b"<jemalloc>: ", b"mimalloc: warning: ", b"PYTHONMALLOC"
_NEW = "_Znwm"
_GLIBC_LOADER = re.compile(r"ld-linux|ld64\.so|ld\.so")
_PT_INTERP = 3
_MOST_INTERPRETERS = 5


@dataclass(frozen=True)
class Binding:
    """The file that serves a program's malloc, and why that is unknown or does not settle it."""

    program: str
    server: str | None = None
    obstacle: str = ""
    called: str = ""  # The program's name before links were followed.

    def problem(self, preload: str) -> str | None:
        """Say why `preload`, or glibc if that is empty, does not serve."""
        name = Path(self.called or self.program).name
        if self.server is None or self.obstacle:
            return f"{name} {self.obstacle}"
        if self.server == preload or (not preload and is_glibc(self.server)):
            return None
        if self.server == self.program:
            return f"{name} has its own malloc"
        return f"{name} gets its malloc from {Path(self.server).name}"


def find_program(word: str, environment: Mapping[str, str]) -> str | None:
    """Return the file that `word` starts, as exec would find it."""
    return shutil.which(word, path=environment.get("PATH"))


class Prover:
    """Remembers each proof for as long as the program's file stays the same."""

    def __init__(self) -> None:
        self._known: dict[object, Binding] = {}

    def prove(self, file: str, preload: str, environment: Mapping[str, str]) -> Binding:
        """A script is judged by its interpreter."""
        try:
            called = _interpreted_by(file, environment)
            program = os.path.realpath(called)
            status = Path(program).stat()
            linking = frozenset(item for item in environment.items() if item[0].startswith("LD_"))
            identity = (program, status.st_ino, status.st_ctime_ns, preload, linking)
            if identity not in self._known:
                self._known[identity] = _bind(program, preload, environment)
            return replace(self._known[identity], called=called)
        except OSError as error:
            return Binding(file, obstacle=f"cannot be examined ({error.strerror})")


def _interpreted_by(file: str, environment: Mapping[str, str]) -> str:
    for _ in range(_MOST_INTERPRETERS):
        with Path(file).open("rb") as opened:
            line = opened.readline(256)
        if line.startswith(b"\x7fELF"):
            break
        words = list(map(os.fsdecode, line[2:].split())) if line.startswith(b"#!") else []
        file = words[0] if words else "/bin/sh"
        if Path(file).name == "env":
            named = (word for word in words[1:] if not word.startswith("-") and "=" not in word)
            file = find_program(next(named, file), environment) or file
    return file


def _bind(program: str, preload: str, environment: Mapping[str, str]) -> Binding:
    with Path(program).open("rb") as file:
        try:
            loader = _loader_of(file)
        except (struct.error, ValueError, OverflowError):
            return Binding(program, obstacle="is not a whole executable")
    if loader is None:
        return Binding(program, obstacle="is statically linked")
    if not _GLIBC_LOADER.match(Path(loader).name):  # Another loader would run the program.
        return Binding(program, obstacle=f"is not linked by glibc, but by {Path(loader).name}")
    if preload and _gains_privileges(program):
        return Binding(program, obstacle="is setuid or the like, so it ignores preloads")

    if _has_malloc_built_in(program):
        return Binding(program, server=program)

    variables = {**os.environ, **environment, **_TRACE, "LD_PRELOAD": preload}
    variables.pop("LD_DEBUG_OUTPUT", None)
    try:
        traced = subprocess.run(
            [loader, program],
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TRACE_TIMEOUT_S,
        )
    except subprocess.TimeoutExpired:
        return Binding(program, obstacle="could not be linked in time")
    bindings = _BINDING.findall(os.fsdecode(traced.stderr))
    servers = {user: to for user, to, name in bindings if name == "malloc"}
    server = next((to for user, to in servers.items() if is_glibc(user)), None)
    # A program at a fixed address that takes &malloc offers a stub, which leads on to the server.
    server = servers.get(program, server)
    if not server:
        return Binding(program, obstacle="could not be linked with a malloc")
    behind_server = {server, *(to for user, to, _ in bindings if user == server)}
    for user, to, name in bindings:
        # The operator new of a C++ library calls malloc, but that of a malloc's library does not.
        bypasses = "malloc" in Path(to).name if name == _NEW else name != "malloc"
        if bypasses and user != to and to not in behind_server:
            called = "operator new" if name == _NEW else name
            obstacle = f"allocates with {called} of {Path(to).name}, which is not replaced"
            return Binding(program, server, obstacle)
    return Binding(program, server)


def _has_malloc_built_in(program: str) -> bool:
    with (
        Path(program).open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        if content.find(_OF_JEMALLOC) >= 0:
            return True
        return content.find(_OF_MIMALLOC) >= 0 and content.find(_OF_PYTHON) < 0


def _loader_of(file: BinaryIO) -> str | None:
    """Return the interpreter that an ELF file names."""
    header = file.read(64)
    order = "<" if header[5:6] == b"\x01" else ">"
    layouts = ("32xQ14xHH", "I4xQ16xQ") if header[4:5] == b"\x02" else ("28xI10xHH", "II8xI")
    table, entry_size, entries = struct.unpack_from(order + layouts[0], header)
    for entry in range(entries):
        file.seek(table + entry * entry_size)
        kind, offset, size = struct.unpack_from(order + layouts[1], file.read(entry_size))
        if kind == _PT_INTERP:
            file.seek(offset)
            return os.fsdecode(file.read(min(size, 4096)).partition(b"\0")[0])
    return None


def _gains_privileges(program: str) -> bool:
    status = Path(program).stat()
    if os.statvfs(program).f_flag & os.ST_NOSUID:
        return False
    if status.st_mode & stat.S_ISUID and status.st_uid != os.getuid():
        return True
    if status.st_mode & stat.S_ISGID and status.st_gid != os.getgid():
        return True
    with suppress(OSError):
        return bool(os.getxattr(program, "security.capability")) and os.getuid() != 0
    return False
