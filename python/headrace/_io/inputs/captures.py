"""A capture's packets as the columns of a cache entry.

`bytes` has the frames end to end, `frames` the size and link type of each (two uint32), and
`nanoseconds` their times.
"""

import gzip
import struct
import zlib
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import Path
from typing import Any

from headrace._errors import InputError
from headrace._io.inputs.arrays import survey_times
from headrace._io.inputs.captures_format import (
    DamagedFileError,
    ForeignFileError,
    Frame,
    read_frames,
)
from headrace._io.inputs.source import Source
from headrace._messages import counted

_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK_BYTES = 1 << 20
_FRAME_RECORD = struct.Struct("=II")
_TIME = struct.Struct("=q")

# From a file's link type to the one that is decoded alike, as in native/workloads/packets.
_LINK_TYPES = {
    **dict.fromkeys([0, 108], 0),
    **dict.fromkeys([12, 14, 101, 228, 229], 101),
    **{same: same for same in [1, 113, 276]},
}


def write_capture(source: Source, folder: Path) -> dict[str, Any]:
    """Write a cache entry's files into `folder`, and return what its index says of them."""
    count, timed, time, is_cut = 0, 0, b"", False
    with (
        (folder / "bytes").open("wb", _CHUNK_BYTES) as data,
        (folder / "frames").open("wb", _CHUNK_BYTES) as frames,
        (folder / "nanoseconds").open("wb", _CHUNK_BYTES) as times,
    ):
        try:
            for count, frame in enumerate(_packets(source), 1):
                data.write(frame.data)
                frames.write(_FRAME_RECORD.pack(len(frame.data), _LINK_TYPES[frame.link_type]))
                # A packet without a time gets that of the one before, or else the first that comes.
                if frame.time_ns is not None:
                    time = _TIME.pack(frame.time_ns)
                if time:
                    times.write(time * (count - timed))
                    timed = count
        except EOFError:
            is_cut = True
        # A trial maps columns as 8-byte words, and cannot map an empty file.
        data.write(bytes(8 - data.tell() % 8))

    if count == 0:
        state = "is cut off before its first whole packet" if is_cut else "has no packets"
        raise InputError(f"{source.path} {state}, so there is nothing to measure. Give another.")
    survey = survey_times(folder / "nanoseconds") | {"zone": None} if timed else None
    return {"rows": count, "distinct_keys": 1, "times": survey, "is_cut": is_cut}


def _packets(source: Source) -> Iterator[Frame]:
    """Raises EOFError after the whole packets of a cut file, and InputError for other faults."""
    count = 0
    try:
        with source.file.open("rb") as file:
            for frame in read_frames(_unzipped(file)):
                if abs(frame.time_ns or 0) >= 2**63:
                    raise DamagedFileError
                count += 1
                if frame.link_type not in _LINK_TYPES:
                    raise InputError(
                        f"Packet {count:,} of {source.path} has link type {frame.link_type}, "
                        "which cannot be decoded. Give a capture of Ethernet, Linux cooked, "
                        "loopback or raw IP frames."
                    )
                yield frame
    except ForeignFileError:
        state = "is not a pcap or pcapng file" if source.file.stat().st_size else "is empty"
        raise InputError(
            f"{source.path} {state}, and this workload reads captured packets. Give a file as "
            "tcpdump or Wireshark saves it, plain or in gzip."
        ) from None
    except (DamagedFileError, gzip.BadGzipFile, zlib.error):
        raise InputError(
            f"{source.path} is damaged after {counted(count, 'packet')}: what follows is not a "
            "valid record. Copy it again, in binary mode, or repair it with pcapfix."
        ) from None
    except OSError as error:
        raise InputError(f"{source.path} cannot be read: {error.strerror}.") from None


def _unzipped(file: BufferedIOBase) -> BufferedIOBase:
    is_zipped = file.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC
    file.seek(0)
    return gzip.GzipFile(fileobj=file) if is_zipped else file
