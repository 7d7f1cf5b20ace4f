"""Writing files so that a crash loses nothing, locking them, and finding our own."""

import fcntl
import hashlib
import importlib.resources
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PARTIAL_SUFFIX = ".partial"


def packaged(name: str) -> Path:
    """Return a folder that ships with headrace, such as `configs`."""
    return Path(str(importlib.resources.files("headrace") / name))


def user_path(typed: str | os.PathLike[str]) -> Path:
    """Expand a leading ~, which the shell leaves alone after `KEY=`."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111 (Path's own raises for ~$draft.csv)


def path_if_given(typed: str | os.PathLike[str] | None) -> Path | None:
    return None if typed is None else user_path(typed)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "headrace"


def text_if_readable(path: Path | str) -> str:
    """Read a file of /proc or /sys, which may be missing or forbidden."""
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sync(path: Path) -> None:
    """Flush a file, or a folder's list of names, to the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def partial_beside(path: Path) -> Path:
    """Return a hidden name that no other writer has, and that is short whatever the file's."""
    return path.with_name(f".{path.name[:40]}.{os.urandom(6).hex()}{PARTIAL_SUFFIX}")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to; what is written appears at `path` whole or not at all."""
    partial = partial_beside(path)
    try:
        yield partial
        sync(partial)
        partial.replace(path)
        sync(path.parent)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


@contextmanager
def locked(
    path: Path, when_busy: Callable[[], None] = lambda: None, *, shared: bool = False
) -> Iterator[None]:
    """Hold a lock on `path`, which the kernel frees if this process dies.

    If another process holds it, call `when_busy`, which may raise, and then wait.
    """
    kind = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    try:
        # NFS locks only what is open for writing.
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
    except PermissionError:
        if not path.exists():
            raise
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW)  # Another user made it.
    try:
        with suppress(OSError):  # Whatever our umask, other users must be able to wait for it.
            os.fchmod(descriptor, os.fstat(descriptor).st_mode | 0o444)
        try:
            fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            when_busy()
            fcntl.flock(descriptor, kind)
        yield
    finally:
        os.close(descriptor)
