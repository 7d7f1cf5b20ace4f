"""The packets of a pcap or pcapng file.

dpkt knows the layouts. The loops are ours, because its readers pass a cut packet off as whole, and
in pcapng skip simple packet blocks and heed only the first section and interface.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedIOBase
from typing import Any, NamedTuple

from dpkt import UnpackError, pcap, pcapng

_NS_PER_S = 10**9
# Far above any real record, so that a damaged length is not taken for a file that was cut off.
_LONGEST_RECORD = 1 << 26
_SECTION = struct.pack(">I", pcapng.PCAPNG_BT_SHB)
_BYTE_ORDERS = {struct.pack(f"{order}I", pcapng.BYTE_ORDER_MAGIC): order for order in "<>"}
_BLOCKS = {
    pcapng.PCAPNG_BT_IDB: {
        "<": pcapng.InterfaceDescriptionBlockLE,
        ">": pcapng.InterfaceDescriptionBlock,
    },
    pcapng.PCAPNG_BT_EPB: {"<": pcapng.EnhancedPacketBlockLE, ">": pcapng.EnhancedPacketBlock},
    pcapng.PCAPNG_BT_PB: {"<": pcapng.PacketBlockLE, ">": pcapng.PacketBlock},
}


class ForeignFileError(Exception):
    """The file does not begin as a capture does."""


class DamagedFileError(Exception):
    """A record contradicts itself or those before it."""


class Frame(NamedTuple):
    link_type: int
    time_ns: int | None
    data: bytes


@dataclass(frozen=True)
class _Interface:
    link_type: int
    snap_length: int
    ticks_per_s: int
    offset_s: int


def read_frames(file: BufferedIOBase) -> Iterator[Frame]:
    """Raises EOFError, after the whole packets, if the file ends within a record."""
    magic = file.read(4)
    if magic == _SECTION:
        return _pcapng_frames(file)
    if int.from_bytes(magic, "big") in pcap.MAGIC_TO_PKT_HDR:
        return _pcap_frames(file, magic)
    raise ForeignFileError


def _read(file: BufferedIOBase, size: int) -> bytes:
    if not 0 <= size <= _LONGEST_RECORD:
        raise DamagedFileError
    data = file.read(size)
    if len(data) < size:
        raise EOFError
    return data


def _pcap_frames(file: BufferedIOBase, magic: bytes) -> Iterator[Frame]:
    record_type = pcap.MAGIC_TO_PKT_HDR[int.from_bytes(magic, "big")]
    header_type = pcap.LEFileHdr if record_type.__hdr_fmt__.startswith("<") else pcap.FileHdr
    header = header_type(magic + _read(file, header_type.__hdr_len__ - len(magic)))
    link_type = header.linktype & 0xFFFF  # The other bits tell of checksums.
    tick_ns = 1 if header.magic == pcap.TCPDUMP_MAGIC_NANO else 1000
    while first := file.read(1):
        record = record_type(first + _read(file, record_type.__hdr_len__ - 1))
        if record.tv_sec == record.len == record.caplen == 0:  # Zeros, as a crash leaves them.
            raise DamagedFileError
        time_ns = record.tv_sec * _NS_PER_S + record.tv_usec * tick_ns
        yield Frame(link_type, time_ns, _read(file, record.caplen))


def _pcapng_frames(file: BufferedIOBase) -> Iterator[Frame]:
    interfaces: list[_Interface] = []
    for order, kind, block in _blocks(file):
        try:
            if kind == pcapng.PCAPNG_BT_SHB:
                interfaces = []
            elif kind == pcapng.PCAPNG_BT_IDB:
                interfaces.append(_interface(_BLOCKS[kind][order](block), order))
            elif kind == pcapng.PCAPNG_BT_SPB:
                yield _simple_frame(block, order, interfaces[0])
            elif kind in _BLOCKS:
                yield _timed_frame(block, _BLOCKS[kind][order](), interfaces)
        except (UnpackError, IndexError, ValueError, struct.error):
            raise DamagedFileError from None


def _blocks(file: BufferedIOBase) -> Iterator[tuple[str, int, bytes]]:
    """Yield each block after its byte order and type. The first one's type has been read."""
    order, start = "", _SECTION
    while start:
        start += _read(file, 12 - len(start))
        if start.startswith(_SECTION):
            order = _BYTE_ORDERS.get(start[8:], "")
        if not order:
            raise DamagedFileError
        kind, length = struct.unpack_from(f"{order}II", start)
        block = start + _read(file, length - len(start))
        if block[-4:] != block[4:8]:
            raise DamagedFileError
        yield order, kind, block
        start = file.read(1)


def _interface(block: Any, order: str) -> _Interface:
    options = {option.code: option.data for option in block.opts}
    (resolution,) = options.get(pcapng.PCAPNG_OPT_IF_TSRESOL, [6])
    (offset_s,) = struct.unpack(f"{order}q", options.get(pcapng.PCAPNG_OPT_IF_TSOFFSET, bytes(8)))
    ticks_per_s = (2 if resolution & 0x80 else 10) ** (resolution & 0x7F)
    return _Interface(block.linktype, block.snaplen, ticks_per_s, offset_s)


def _simple_frame(block: bytes, order: str, interface: _Interface) -> Frame:
    (length,) = struct.unpack_from(f"{order}I", block, 8)
    captured = min(length, interface.snap_length or length)
    return Frame(interface.link_type, None, _data(block, 12, captured))


def _timed_frame(block: bytes, header: Any, interfaces: list[_Interface]) -> Frame:
    header.unpack_hdr(block)
    interface = interfaces[header.iface_id]
    ticks = header.ts_high << 32 | header.ts_low
    time_ns = ticks * _NS_PER_S // interface.ticks_per_s + interface.offset_s * _NS_PER_S
    return Frame(interface.link_type, time_ns, _data(block, 28, header.caplen))


def _data(block: bytes, start: int, size: int) -> bytes:
    if start + size > len(block) - 4:
        raise DamagedFileError
    return block[start : start + size]
