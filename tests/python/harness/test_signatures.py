import hashlib
import itertools
import struct
from collections import defaultdict
from pathlib import Path

import pytest
from harness_support import headrace_command, library_without_malloc, points_of, undrawn

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

REQUEST = b"POST /upload HTTP/1.1\r\nHost: example.com\r\n\r\n"
LIST = "# Two threats\n\nCafé.Virus=7669727573\n  77 6F 72 6D  # a worm\n"


@pytest.fixture(params=["aho_corasick", "hyperscan"])
def matcher(request, needs):
    if request.param == "hyperscan":
        needs("signatures.matcher=hyperscan")
    return request.param


def scan(**keys):
    return headrace.run(workload="signatures", **keys)


def written(content, name="list.txt"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def capture(*segments):
    """Write a pcap file of raw IPv4, from (client's port, sequence number, payload)."""
    content = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 101)
    for second, (port, sequence, payload) in enumerate(segments):
        size = 40 + len(payload)
        content += struct.pack("<IIII", second, 0, size, size)
        content += struct.pack(">HHIBBHII", 0x4500, size, 0, 64, 6, 0, 0x0A000001, 0x0A000002)
        content += struct.pack(">HHIIHHI", port, 80, sequence, 0, 0x5010, 65535, 0) + payload
    return written(content, "traffic.pcap")


def test_neither_the_farm_nor_the_batch_changes_what_is_found():
    alone = scan(tuples=30_000)
    farm = scan(tuples=30_000, workers=3, chain=False, batch=64)
    assert (alone.status, farm.status) == ("ok", "ok")
    assert alone.matches == farm.matches > 100
    assert (alone["signatures.count"], alone.batch, alone.capacity) == (2000, 1, 4096)


def test_a_users_list_is_planted_and_also_found_by_chance(matcher):
    keys = {"tuples": 5000, "signatures.matcher": matcher}
    planted = scan(**keys, **{"signatures.path": written(LIST)})
    common = scan(**keys, **{"signatures.path": written(b"<p>".hex())})
    assert (planted.status, common.status) == ("ok", "ok")
    assert 0 < 10 * planted.matches < common.matches


def test_a_capture_has_a_match_across_two_packets_and_no_false_one(matcher):
    body = len(REQUEST)
    path = capture(
        (1001, 0, REQUEST + b"a vir"),
        (1002, 0, REQUEST + b"a wo"),
        (1001, body + 5, b"us"),
        (1001, body + 5, b"us"),  # Sent again.
        (1002, body + 9, b"rm"),  # After a gap.
        (1003, 0, b"SSH-2.0-virus\r\n"),
    )
    keys = {"input.path": path, "signatures": {"path": written(LIST), "matcher": matcher}}
    once = scan(**keys)
    assert (once.status, once.tuples_in, once.matches) == ("ok", 6, 1)
    laps = scan(**keys, tuples=62, workers=2)
    assert (laps.status, laps.matches) == ("ok", 10)


def test_a_match_is_found_in_whatever_order_its_packets_come(matcher):
    parts = [(0, REQUEST + b"a v"), (len(REQUEST) + 3, b"ir"), (len(REQUEST) + 5, b"us, a worm")]
    orders = enumerate(itertools.permutations(parts), 1001)
    path = capture(*((port, *part) for port, order in orders for part in order))
    trial = scan(input={"path": path}, signatures={"path": written(LIST), "matcher": matcher})
    assert (trial.status, trial.matches) == ("ok", 12)


def test_every_seam_of_a_real_capture_that_is_out_of_order_is_matched(real_data):
    path = real_data / "captures" / "http-2-out-of-order.pcap"
    rest, payloads = path.read_bytes()[24:], {}
    while rest:
        end = 16 + int.from_bytes(rest[8:12], "little")
        packet, rest = rest[16 + 14 : end], rest[end:]
        tcp = packet[4 * (packet[0] & 15) : int.from_bytes(packet[2:4])]
        if payload := tcp[4 * (tcp[12] >> 4) :]:
            payloads[tcp[:2], int.from_bytes(tcp[4:8])] = payload
    streams, seams = defaultdict(bytes), []
    for (port, _), payload in sorted(payloads.items()):
        seams += [streams[port][-20:] + payload[:20]] * bool(streams[port])
        streams[port] += payload
    count = sum(stream.count(seam) for stream in streams.values() for seam in seams)
    listed = written("\n".join(seam.hex() for seam in seams))
    trial = scan(input={"path": path}, signatures={"path": listed})
    assert (trial.status, trial.matches) == ("ok", count)
    assert count >= 2


def test_matches_of_the_warm_up_are_not_counted():
    path = capture((1001, 0, REQUEST + b"virus"))
    trial = scan(input={"path": path}, signatures={"path": written(LIST)}, tuples=7, warmup="20ms")
    assert (trial.status, trial.matches) == ("ok", 7)


def test_a_real_capture(real_data):
    path = real_data / "captures" / "http.cap"
    trial = scan(input={"path": path}, signatures={"path": written(b"HTTP/1.1 200 OK".hex())})
    # The file has three: the second response is sent twice.
    assert path.read_bytes().count(b"HTTP/1.1 200 OK") == 3
    assert (trial.status, trial.tuples_in, trial.matches) == ("ok", 43, 2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_list_is_read_however_it_was_saved(encoding, line_end):
    path = written(LIST.replace("\n", line_end).encode(encoding))
    traffic = capture((1001, 0, REQUEST + b"a virus, a worm, a worm, half a wor, " + LIST.encode()))
    # The list's own text has the word "worm" once, in a comment.
    assert scan(input={"path": traffic}, signatures={"path": path}).matches == 4


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("4d5a\n\nEvil=4d??5a\n", r"list.txt, line 3: 'Evil=4d\?\?5a' has '\?'.*wildcards"),
        ("4d5\n", "line 1: '4d5' has half a byte"),
        ("4 d5a\n", "line 1: '4 d5a' has half a byte"),
        ("4d5a\r\nEvil=\r\n", "line 2: 'Evil=' has 0 bytes"),
        ("00" * 2049, r"line 1: '0+\.\.\.' has 2,049 bytes"),
        ("# nothing\n", "holds no signature"),
        (b"\x1f\x8b\x08\x00", "is not plain text"),
    ],
)
def test_a_bad_list_is_refused(content, message):
    with pytest.raises(headrace.InputError, match=message):
        scan(signatures={"path": written(content)})


def test_a_missing_list_is_refused():
    written(LIST)
    with pytest.raises(headrace.InputError, match=r"no such file. Did you mean 'list.txt'"):
        scan(signatures={"path": "lists.txt"})


def test_a_list_takes_the_place_of_a_count():
    (point,) = points_of("workload=signatures", f"signatures.path={written(LIST)}")
    assert "signatures.count" not in point
    with pytest.raises(headrace.InputError, match="only one can hold"):
        scan(signatures={"path": written(LIST), "count": 5})


def test_the_lists_hash_is_recorded_and_a_change_is_refused():
    keys = {"workload": "signatures", "signatures.path": written(LIST), "tuples": 100}
    headrace.sweep(**keys, repeats=1, out="run")
    assert hashlib.sha256(LIST.encode()).hexdigest() in Path("run/manifest.json").read_text()
    written(LIST + "00ff\n")
    with pytest.raises(headrace.InputError, match="has changed since this run began"):
        headrace.sweep(**keys, repeats=1, out="run")


def test_without_hyperscan_its_points_are_unavailable(monkeypatch):
    library_without_malloc("libhs.so.5")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path.cwd()), prepend=":")
    keys = ["workload=signatures", "signatures.matcher=aho_corasick,hyperscan", "tuples=100"]
    sweep = headrace_command("sweep", undrawn(), *keys, "repeats=1", "--out", "run")
    assert "unavailable" in sweep.stderr
    assert "libhyperscan5" in sweep.stderr
    assert sorted(headrace.load("run").status) == ["ok", "unavailable"]
    assert "libhyperscan5" in headrace_command("doctor").stdout


@pytest.mark.parametrize("batch", [1, 16])
def test_a_service_time_holds_a_worker_to_that_rate_and_changes_no_match(batch):
    keys = {"tuples": 500, "batch": batch, "signatures.count": 50}
    slowed = scan(**keys, **{"signatures.service_time": "50us"})
    assert slowed["verified"] and slowed["matches"] == scan(**keys)["matches"]
    assert slowed["throughput_per_s"] <= 20_000
