"""A short seeded run of each fuzzer. HEADRACE_FUZZ_SECONDS makes each that long, and unseeded."""

import gzip
import os
import re
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from captures import ETHERNET, FRAME_OF_LINK, enhanced, pcap, section, simple
from harness_support import REPOSITORY

pytestmark = [pytest.mark.fuzz, pytest.mark.usefixtures("in_tmp_path")]
HERE = Path(__file__).parent

OPENINGS = [b"GET / HTTP/1.1\r\n", b"SSH-2.0-x", b"220 a ESMTP\r\n", b"\x16\x03\x01\x00\x09\x01"]
PERF_STREAM = bytes(16) + struct.pack("=IHHII8sQ", 3, 1 << 13, 32, 7, 7, b"app", 1)

# Each with its sources, its number of inputs in a short run, and the inputs that it starts from.
NATIVE = {
    "packets": (
        ["packets/decode", "protocol/identify"],
        100_000,
        [*FRAME_OF_LINK.values(), *OPENINGS],
    ),
    "matcher": (
        [
            f"signatures/{name}"
            for name in ("aho_corasick", "automaton", "filler", "signature_list")
        ],
        2_000,
        [b"\x02\x0a\x04\x00abab\x02\x00baxxababababxx"],
    ),
}
PYTHON = {
    "units": (
        3_000,
        [b"1.5ms", b"2e3k", b"0-3,8", b"1.8x", b"1-2:30:00", b"cpu_s<=5ms", b"1h 2min"],
    ),
    "overrides": (500, [b"1,2", b"range(1,9)", b"[a,'b,c']", b"'it\\'s',${x}"]),
    "captures": (
        1_000,
        [
            pcap([ETHERNET] * 2),
            gzip.compress(pcap([ETHERNET], order=">"), mtime=0),
            section("<", 1, 101) + enhanced("<", ETHERNET) + simple("<", ETHERNET),
        ],
    ),
    "signature_lists": (2_000, [b"# a\nname=4d5a 9000\r\nff\n", "00 # \xe9".encode("utf-16")]),
    "tool_output": (
        3_000,
        [
            b"app 8 3.000000000: 1000\n\t 40 a<b>::operator()(int) (/lib/libz.so.1)\n\n",
            b"1 1.0 read(0 <unfinished ...>\n1 1.3 <... read resumed>) = -1 EINTR (x) <0.3>\n",
            b"v 10200 3\ns 3 app\ns 1 f\ni 1 1 2 1 5\nt 1 0\nt 1 1\na 8 2\n+ 0\n",
            PERF_STREAM,
        ],
    ),
    "tables": (
        400,
        [
            b't,k,v\n2024-01-31T09:30:00Z,a,1.5\n2024-01-31 09:31,"b,c",\n',
            b"\xef\xbb\xbf# x\nZeit;Wert\r\n31.01.2024 09:30;1.234,5\r\nSumme;3\r\n",
            "a\tb\n1/2/03 4:05 PM\t$1,000\n".encode("utf-16"),
            b'{"t": 1, "k": "a", "v": null}\n{"t": 2.5, "v": 3}\n',
            b"1  2\n3  4\n",
        ],
    ),
}


def fuzz(command, runs, seeds):
    corpus = Path("corpus")
    corpus.mkdir()
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
    seconds = os.environ.get("HEADRACE_FUZZ_SECONDS")
    length = [f"-max_total_time={seconds}"] if seconds else [f"-runs={runs}", "-seed=1"]
    options = ["-timeout=30", "-max_len=600", "-print_final_stats=1", *length]
    done = subprocess.run([*command, corpus, *options], capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    assert len(list(corpus.iterdir())) > len(seeds), "no input reached anything new"
    print(re.search(r"Done \d+ runs in \d+ second", done.stderr)[0])


@pytest.mark.parametrize("name", NATIVE)
def test_native_parser(name):
    sources, runs, seeds = NATIVE[name]
    native = REPOSITORY / "native"
    command = [os.environ.get("CLANG", "clang++"), "-std=c++20", "-O1", "-g1", "-o", "fuzzer"]
    command += ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
    command += [f"-I{native}/include", f"-I{native}/workloads", HERE / f"{name}.cpp"]
    subprocess.run([*command, *(f"{native}/workloads/{each}.cpp" for each in sources)], check=True)
    fuzz(["./fuzzer"], runs, seeds)


@pytest.mark.parametrize("name", PYTHON)
def test_python_parser(name):
    fuzz([sys.executable, HERE / "targets.py", name], *PYTHON[name])
