"""Frames and capture files, written byte by byte."""

import struct

QUERY = b"id\1\0\0\1\0\0\0\0\0\0\1a\7example\0\0\1\0\1"
UDP = struct.pack("!4H", 4000, 5000, 8 + len(QUERY), 0) + QUERY
IPV4 = struct.pack("!2HI2BH2I", 0x4500, 20 + len(UDP), 0, 64, 17, 0, 1, 2) + UDP
IPV6 = struct.pack("!IH2B4Q", 6 << 28, len(UDP), 17, 64, 1, 1, 1, 2) + UDP
ETHERNET = bytes(12) + b"\x08\0" + IPV4
FRAME_OF_LINK = {
    0: b"\2\0\0\0" + IPV4,
    1: bytes(12) + b"\x81\0\0\1\x86\xdd" + IPV6,
    12: IPV4,
    14: IPV6,
    101: IPV6,
    108: b"\0\0\0\x18" + IPV6,
    113: bytes(14) + b"\x08\0" + IPV4,
    228: IPV4,
    229: IPV6,
    276: b"\x86\xdd" + bytes(18) + IPV6,
}


def pcap(frames, link=1, order="<", magic=0xA1B2C3D4, step=250):
    header = struct.pack(f"{order}I2H4I", magic, 2, 4, 0, 0, 65535, link)
    return header + b"".join(
        struct.pack(f"{order}4I", 1_700_000_000, row * step, len(frame), len(frame)) + frame
        for row, frame in enumerate(frames)
    )


def block(order, kind, body):
    body += bytes(-len(body) % 4)
    length = struct.pack(f"{order}I", len(body) + 12)
    return struct.pack(f"{order}I", kind) + length + body + length


def section(order, *links, snap=0, resolution=6):
    options = struct.pack(f"{order}2HB7x", 9, 1, resolution)
    return block(order, 0x0A0D0D0A, struct.pack(f"{order}I2Hq", 0x1A2B3C4D, 1, 0, -1)) + b"".join(
        block(order, 1, struct.pack(f"{order}2HI", link, 0, snap) + options) for link in links
    )


def enhanced(order, frame, interface=0, ticks=0):
    header = struct.pack(f"{order}5I", interface, 0, ticks, len(frame), len(frame))
    return block(order, 6, header + frame)


def simple(order, frame, snap=None):
    return block(order, 3, struct.pack(f"{order}I", len(frame)) + frame[:snap])
