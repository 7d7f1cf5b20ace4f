"""The bytes of a file, whether it is plain, compressed, alone in a zip or a pipe."""

import bz2
import gzip
import lzma
import os
import shutil
import stat
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa

from headrace._errors import InputError

_Unpack = Callable[[IO[bytes]], Any]

_MOST_LAYERS = 3
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


class Source:
    """A file's unpacked content, which can be read from its start any number of times."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.label = os.fspath(path)
        self._path = Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (never raises)
        self._layers: list[_Unpack] = []
        self._copy: IO[bytes] | None = None
        with self._reporting_damage():
            self._version = self._current_version()
            mode = self._path.stat().st_mode
        if stat.S_ISDIR(mode):
            raise InputError(f"{self.label} is a folder. Name one table file in it.")
        if stat.S_ISCHR(mode) or stat.S_ISBLK(mode):
            raise InputError(f"{self.label} is a terminal or a device. Give a file or a pipe.")
        if not stat.S_ISREG(mode):
            self._copy_to_disk()
        while len(self._layers) < _MOST_LAYERS and (unpack := self._unpacker(self.head(16))):
            self._layers.append(unpack)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self._reporting_damage(), ExitStack() as stack:
            if self._copy is None and self._current_version() != self._version:
                raise InputError(
                    f"{self.label} changed while it was being read. Read a finished copy of it."
                )
            stream: IO[bytes] = stack.enter_context(self._path.open("rb"))
            for unpack in self._layers:
                stream = stack.enter_context(unpack(stream))
            yield stream

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    @contextmanager
    def open_native(self) -> Iterator[pa.NativeFile]:
        """Open for Arrow's readers, which seek, and read on threads of their own."""
        self._make_seekable()
        with self.open() as stream, pa.OSFile(f"/proc/self/fd/{stream.fileno()}") as file:
            yield file

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        """Turn the errors of the system and of the decoders into InputError."""
        try:
            yield
        except FileNotFoundError:
            raise InputError(f"There is no file {self.label}. Check the path.") from None
        except _DAMAGE as error:
            if isinstance(error, OSError) and error.errno:
                raise InputError(f"Cannot read {self.label}: {os.strerror(error.errno)}.") from None
            raise InputError(
                f"{self.label} is damaged, cut short or in another format: "
                f"{str(error).strip().rstrip('.')}. Save or copy it again."
            ) from None

    def _current_version(self) -> tuple[int, int] | None:
        status = self._path.stat()
        return (status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None

    def _make_seekable(self) -> None:
        if self._layers:
            self._copy_to_disk()

    def _copy_to_disk(self) -> None:
        # The copy has no name, so not even a killed process leaves it behind.
        with self.open() as stream:
            copy = tempfile.TemporaryFile()  # noqa: SIM115 (lives as long as this source)
            weakref.finalize(self, copy.close)
            shutil.copyfileobj(stream, copy, 1 << 20)
            copy.flush()
        self._copy, self._layers = copy, []
        self._path = Path(f"/proc/self/fd/{copy.fileno()}")

    def _unpacker(self, magic: bytes) -> _Unpack | None:
        if magic.startswith(b"\x1f\x8b"):
            return gzip.open
        if magic.startswith(b"BZh") and magic[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
            return bz2.open
        if magic.startswith(b"\xfd7zXZ\0"):
            return lzma.open
        if magic.startswith((b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")):
            return lambda stream: pa.CompressedInputStream(stream, "zstd")
        if magic.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            self._make_seekable()
            member = self._only_member()
            return lambda stream: zipfile.ZipFile(stream).open(member)
        return None

    def _only_member(self) -> str:
        with self.open() as stream, zipfile.ZipFile(stream) as archive:
            names = [name for name in archive.namelist() if not _is_clutter(name)]
            if "[Content_Types].xml" in names or {"mimetype", "content.xml"} <= set(names):
                raise spreadsheet_refusal(self.label)
            if len(names) != 1:
                listed = f" ({', '.join(names[:5])}{', ...' * (len(names) > 5)})" if names else ""
                raise InputError(
                    f"{self.label} holds {len(names)} files{listed}, and a table must be alone "
                    "in its zip. Unpack it and name one file."
                )
            try:
                archive.open(names[0]).close()
            except RuntimeError as error:  # A password, or an unknown compression method.
                raise InputError(f"Cannot unpack {self.label}: {error}. Unpack it first.") from None
            return names[0]


def spreadsheet_refusal(label: str) -> InputError:
    return InputError(
        f"{label} is a spreadsheet or another office document, which headrace does not read. "
        "Save the sheet as CSV."
    )


def _is_clutter(member: str) -> bool:
    """Tell folders, and what macOS adds to a zip, from files."""
    name = PurePosixPath(member).name
    return member.endswith("/") or name == ".DS_Store" or name.startswith("._")
