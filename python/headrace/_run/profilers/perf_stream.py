"""Mending perf's records on their way to `perf script`.

perf keeps a process's mappings across exec, and takes a library's lowest mapping for its base. So
whenever the parent had the C library at a lower address, which is every other time, no stack can be
unwound through it. A forged fork before each exec makes perf start that process afresh.
"""

import io
import itertools
import struct
from collections import deque
from collections.abc import Iterator
from typing import IO

import pyarrow as pa

_STREAM_HEADER_BYTES = 16
_HEADER = struct.Struct("=IHH")  # type, flags and size
_COMM, _FORK, _COMPRESSED, _COMPRESSED_AND_PADDED = 3, 7, 81, 83
_BY_EXEC = 1 << 13  # On a fork, it means that the parent's mappings are not inherited.


def mended(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield a stream in perf's pipe format again, with nothing compressed."""
    yield stream.read(_STREAM_HEADER_BYTES)
    for record in _unpacked(_records(stream)):
        kind, flags, _ = _HEADER.unpack_from(record)
        if kind == _COMM and flags & _BY_EXEC:
            yield _fork_before(record)
        yield record


def _fork_before(comm: bytes) -> bytes:
    process, thread = struct.unpack_from("=II", comm, _HEADER.size)
    name_end = comm.index(0, _HEADER.size + 8)
    when = comm[(name_end // 8 + 1) * 8 :]
    body = struct.pack("=IIIIQ", process, 0, thread, 0, 0) + when
    return _HEADER.pack(_FORK, _BY_EXEC, _HEADER.size + len(body)) + body


def _records(stream: IO[bytes]) -> Iterator[bytes]:
    while len(header := stream.read(_HEADER.size)) == _HEADER.size:
        yield header + stream.read(max(_HEADER.unpack(header)[2] - _HEADER.size, 0))


class _Payloads(io.RawIOBase):
    """The one zstd stream that the compressed records make. Those between go to `plain`."""

    def __init__(self, records: Iterator[bytes]) -> None:
        self.plain: deque[bytes] = deque()
        self.has_ended = False
        self._records = records

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        """A record has under 64 KiB, which is the least that Arrow asks for."""
        for record in self._records:
            kind = _HEADER.unpack_from(record)[0]
            if kind == _COMPRESSED:
                return record[_HEADER.size :]
            if kind == _COMPRESSED_AND_PADDED:
                (length,) = struct.unpack_from("=Q", record, _HEADER.size)
                return record[_HEADER.size + 8 :][:length]
            self.plain.append(record)
        self.has_ended = True
        return b""


def _unpacked(records: Iterator[bytes]) -> Iterator[bytes]:
    for first in records:
        if _HEADER.unpack_from(first)[0] in (_COMPRESSED, _COMPRESSED_AND_PADDED):
            break
        yield first
    else:
        return
    payloads = _Payloads(itertools.chain([first], records))
    try:
        for record in _records(pa.CompressedInputStream(payloads, "zstd")):
            while payloads.plain:
                yield payloads.plain.popleft()
            yield record
    except OSError:
        if not payloads.has_ended:  # perf never closes its zstd stream.
            raise
    yield from payloads.plain
