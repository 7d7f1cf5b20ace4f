"""The protocol workload, on generated traffic and on captures."""

import gzip
import random
import re
import struct
from pathlib import Path

import pytest
from captures import (
    ETHERNET,
    FRAME_OF_LINK,
    block,
    enhanced,
    pcap,
    section,
    simple,
)
from internals import capture_is_cut, job_of

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

PROTOCOLS = ["http", "tls", "dns", "ssh", "smtp", "pop3", "imap", "ntp", "dhcp", "sip", "other"]


def run_on(content, **keys):
    Path("in.dat").write_bytes(content)
    return headrace.run(workload="protocol", input={"path": "in.dat"}, **keys)


def job_on(content, *arguments):
    Path("in.dat").write_bytes(content)
    return job_of("workload=protocol", "input.path=in.dat", *arguments)


def labels_of(trial):
    assert trial["verified"]
    counts = {name: trial[f"packets_{name}"] for name in PROTOCOLS}
    assert sum(counts.values()) == trial["tuples_in"]
    return {name: count for name, count in counts.items() if count}


def test_generated_traffic_has_every_protocol_on_two_threads():
    trial = headrace.run(workload="protocol", protocol={"flows": 800}, tuples=60_000, warmup="5ms")
    assert list(labels_of(trial)) == PROTOCOLS
    assert (trial["tuples_in"], trial["threads"]) == (60_000, 2)


def test_a_flow_that_opens_with_keep_alives_is_identified():
    def datagram(payload):
        header = struct.pack("!2HI2BH2I", 0x4500, 28 + len(payload), 0, 64, 17, 0, 1, 2)
        return header + struct.pack("!4H", 5060, 5060, 8 + len(payload), 0) + payload

    payloads = [b"\r\n\r\n"] * 8 + [b"REGISTER sip:a.example SIP/2.0\r\n\r\n", b"\r\n\r\n"]
    assert labels_of(run_on(pcap(map(datagram, payloads), link=101))) == {"sip": 2, "other": 8}


def test_flows_is_no_key_of_a_capture():
    assert "protocol.flows" not in run_on(pcap([ETHERNET]))


@pytest.mark.parametrize("order", "<>")
def test_pcap_of_each_link_type(order):
    for link, frame in FRAME_OF_LINK.items():
        assert labels_of(run_on(pcap([frame, b"", frame], link, order))) == {"dns": 2, "other": 1}


def test_pcapng_of_several_sections_and_interfaces():
    content = b""
    for order, links in zip("<>", [[*FRAME_OF_LINK], [*reversed(FRAME_OF_LINK)]], strict=True):
        content += section(order, *links) + block(order, 0xBAD, b"custom")
        content += simple(order, FRAME_OF_LINK[links[0]])
        for interface, link in enumerate(links):
            content += enhanced(order, FRAME_OF_LINK[link], interface)
    trial = run_on(gzip.compress(content), workers=2)
    assert (labels_of(trial), trial["flows"]) == ({"dns": 22}, 2)


def test_simple_packet_ends_at_the_snap_length():
    job = job_on(section("<", 1, snap=45) + simple("<", ETHERNET, snap=45))
    assert Path(job.columns["frames"]).read_bytes() == struct.pack("=II", 45, 1)


def test_flows_begin_anew_in_each_lap():
    trial = run_on(pcap([b"", ETHERNET, ETHERNET]), tuples=31)
    assert (labels_of(trial), trial["flows"]) == ({"dns": 20, "other": 11}, 10)


def timed_pcapng(resolution):
    untimed = simple(">", ETHERNET)
    timed = [enhanced(">", ETHERNET, ticks=ticks) for ticks in (1024, 1536)]
    return section(">", 1, resolution=resolution) + untimed + b"".join(timed) + untimed


@pytest.mark.parametrize(
    ("content", "times_ns"),
    [
        (pcap([ETHERNET] * 3), [0, 250_000, 500_000]),
        (pcap([ETHERNET] * 3, order=">", magic=0xA1B23C4D), [0, 250, 500]),
        (timed_pcapng(9), [0, 0, 512, 512]),
        (timed_pcapng(0x80 | 10), [0, 0, 500_000_000, 500_000_000]),
    ],
    ids=["microseconds", "nanoseconds", "decimal", "binary"],
)
def test_times_of_a_replay(content, times_ns):
    job = job_on(content, "rate=replay")
    ticks = memoryview(Path(job.columns["times"]).read_bytes()).cast("q")
    assert [tick * job.tick_ns for tick in ticks] == times_ns


# The laps of the longer capture would outrun nanoseconds, so the engine gets coarser times.
@pytest.mark.parametrize("speedup", [2, 2000])
def test_replay_sends_what_is_due(speedup):
    capture = pcap([ETHERNET] * 4, step=100_000 * speedup)
    trial = run_on(capture, rate="replay", speedup=speedup, duration="550ms")
    assert labels_of(trial) == {"dns": 6}


@pytest.mark.parametrize(
    "content",
    [
        pcap([ETHERNET] * 3)[:-1],
        pcap([ETHERNET] * 3)[: -len(ETHERNET) - 1],
        (section("<", 1) + enhanced("<", ETHERNET) * 3)[:-1],
        section("<", 1) + enhanced("<", ETHERNET) * 2 + b"\6",
        gzip.compress(pcap([ETHERNET] * 3), compresslevel=0)[:-20],
    ],
    ids=["packet", "header", "block", "block type", "gzip"],
)
def test_cut_off_file_warns_also_from_the_cache(content, capsys):
    for _ in range(2):
        assert run_on(content)["tuples_in"] == 2
        assert re.search(r"in\.dat.*cut off.* 2 ", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (b"a,b\n1,2\n", "not a pcap"),
        (gzip.compress(b"a,b\n1,2\n"), "not a pcap"),
        (pcap([]), "has no packets"),
        (pcap([ETHERNET])[:10], "cut off before"),
        (pcap([ETHERNET], link=127), "Packet 1 of in.dat has link type 127"),
        (pcap([ETHERNET]) + b"\xff" * 32, "damaged after 1 packet"),
        (pcap([ETHERNET]) + bytes(32), "damaged after 1 packet"),
        (section("<", 1) + enhanced("<", ETHERNET, interface=1), "damaged after 0 packets"),
        (b"\x1f\x8bnot gzip at all", "damaged after 0 packets"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_file_is_refused(content, words):
    with pytest.raises(headrace.InputError, match=words):
        run_on(content)


def test_mutated_file_is_read_or_refused(tmp_path):
    generator, outcomes = random.Random(1), set()
    for whole in [pcap([ETHERNET] * 2), timed_pcapng(6)] * 150:
        content = bytearray(whole)
        for _ in range(3):
            content[generator.randrange(len(content))] = generator.randrange(256)
        Path("in.dat").write_bytes(content)
        try:
            outcomes.add(capture_is_cut("in.dat", tmp_path))
        except headrace.InputError:
            outcomes.add("refused")
    assert outcomes == {False, True, "refused"}


# The packets, and the protocols among ours, that tshark finds.
CAPTURES = {
    "http.cap": (43, {"http", "dns"}),
    "http-2-out-of-order.pcap": (12, {"http"}),
    "smtp.pcap": (60, {"smtp", "dns"}),
    "ntp.pcap": (32, {"ntp", "dns"}),
    "dhcp.pcap": (4, {"dhcp"}),
    "dhcpv6_1.pcap": (12, {"dhcp"}),
    "sip-rtp.pcap": (691, {"dns", "sip", "dhcp"}),
    "ssh.cap": (90, {"ssh"}),
    "ssl-3.pcap": (23, {"tls"}),
    "802.1Q_dvlan.cap": (20, set()),
    "6in4tunnel.pcap": (127, {"tls", "dns", "http"}),
    "dns_udp.pcap": (2, {"dns"}),
    "dns_tcp.pcap": (11, {"dns"}),
    "ipv4_tcp_http_xml.pcap": (1, {"http"}),
    "tcp-handshake-nano.pcap": (3, set()),
    "quic_handshake.pcap": (18, set()),
    "LINKTYPE_RAW_ipv6.pcap": (1, {"dns"}),
    "pptp.pcap": (23, set()),
    "test001_le.pcapng": (4, {"dhcp"}),
    "test001_be.pcapng": (4, {"dhcp"}),
    "test202_le.pcapng": (8, {"dhcp"}),
    "pop3.pcap": (144, {"pop3"}),
    "imap.pcap": (33, {"imap"}),
    "http.pcapng": (10, {"http"}),
}


@pytest.mark.parametrize("name", CAPTURES)
def test_real_capture(real_data, name):
    trial = headrace.run(workload="protocol", input={"path": str(real_data / "captures" / name)})
    assert (trial["tuples_in"], labels_of(trial).keys() - {"other"}) == CAPTURES[name]
