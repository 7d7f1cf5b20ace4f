"""Real Flink and Storm, built by Maven."""

import sys
import time
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

import pytest
from harness_support import headrace_in_background, is_alive

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

LISTENING = "0A"


@pytest.fixture(autouse=True)
def shared_builds(private_cache, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "jvm-cache"))


def jvms_in(folder):
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"-Djava.io.tmpdir={folder}/".encode() in (process / "cmdline").read_bytes():
                yield process


def listening_addresses(process):
    """Those of the process's TCP servers, and of all its UDP sockets."""
    files = set()
    with suppress(OSError):
        for descriptor in (process / "fd").iterdir():
            with suppress(OSError):
                files.add(str(descriptor.readlink()))
    for table in ("tcp", "tcp6", "udp", "udp6"):
        with suppress(OSError):
            for fields in map(str.split, (process / "net" / table).read_text().splitlines()[1:]):
                if f"socket:[{fields[9]}]" in files and (fields[3] == LISTENING or "udp" in table):
                    yield address_of(fields[1].partition(":")[0])


def address_of(digits):
    words = [int(digits[start : start + 8], 16) for start in range(0, len(digits), 8)]
    address = ip_address(b"".join(word.to_bytes(4, sys.byteorder) for word in words))
    return getattr(address, "ipv4_mapped", None) or address


@pytest.mark.jvm
@pytest.mark.parametrize("runtime", ["flink", "storm"])
def test_ysb_is_verified_on_loopback_alone_and_leaves_nothing(runtime, tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    keys = [f"runtime={runtime}", "workload=ysb", "workers=2", "tuples=1M", "repeats=1"]
    jvms, addresses = set(), set()
    with headrace_in_background("sweep", *keys, "--out", "run") as sweep:
        while sweep.poll() is None:
            jvms = jvms or set(jvms_in(scratch))
            addresses.update(address for jvm in jvms for address in listening_addresses(jvm))
            time.sleep(0.05)
        assert sweep.returncode == 0, sweep.stderr.read()

    trial = headrace.load("run").iloc[0]
    assert trial.verified
    # A million events fill ten windows of each of a hundred campaigns.
    assert (trial.tuples_in, trial.results_out, trial.latency_samples) == (1_000_000, 1000, 1000)
    assert trial.threads == 3
    assert trial.cpu_s >= trial.source_cpu_s > 0
    assert addresses
    assert all(address.is_loopback for address in addresses), addresses
    assert not any(is_alive(jvm.name) for jvm in jvms)
    assert not list(scratch.glob("headrace-*"))


def verified_trial(**keys):
    trial = headrace.run(**keys)
    assert trial.verified, trial.error
    return trial


@pytest.mark.slow
@pytest.mark.parametrize(
    "keys",
    [
        {"sources": 2, "workers": 3, "skew": 1, "window": {"length": 100, "slide": 30}},
        {"aggregate": "max", "keys": 1, "sources": 2, "window": {"length": 7, "slide": 10}},
        {"aggregate": "mean", "keys": 50, "window": {"length": "5ms", "slide": "2ms"}},
    ],
)
def test_sum_on_flink(keys):
    assert verified_trial(runtime="flink", workload="sum", tuples=100_000, **keys).latency_samples


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "dimensions", "distribution"),
    [
        ({"pattern": "win_farm", "workers": 3}, 8, "correlated"),
        ({"pattern": "pane_farm", "first_workers": 2, "workers": 2}, 3, "anticorrelated"),
    ],
)
def test_skyline_on_flink(keys, dimensions, distribution):
    verified_trial(
        runtime="flink",
        workload="skyline",
        window={"length": "50ms", "slide": "20ms"},
        skyline={"dimensions": dimensions, "distribution": distribution},
        duration="0.3s",
        **keys,
    )


@pytest.mark.slow
@pytest.mark.parametrize("runtime", ["flink", "storm"])
def test_a_paced_trial_sends_what_is_due_and_times_each_window(runtime):
    window = {"length": "2s", "slide": "1s", "lateness": "100ms"}
    trial = verified_trial(runtime=runtime, workload="ysb", sources=2, rate=100_000, window=window)
    assert (trial.tuples_in, trial.results_out, trial.latency_samples) == (100_000, 1000, 1000)
    assert trial.latency_p50_us >= trial.transit_p50_us


@pytest.mark.parametrize(
    "query",
    [
        pytest.param("q5", marks=pytest.mark.jvm),
        *(pytest.param(query, marks=pytest.mark.slow) for query in ("q7", "q8")),
    ],
)
def test_nexmark_on_flink_gives_the_rows_of_the_engine(query):
    # These events pass a lap's end, and have ties in q5 and q7.
    keys = {"workload": "nexmark", "nexmark.query": query, "tuples": 600_000, "seed": 10}
    for runtime in ("native", "flink"):
        verified_trial(runtime=runtime, workers=2, output={"path": f"{runtime}.csv"}, **keys)
    assert Path("flink.csv").read_text() == Path("native.csv").read_text()


@pytest.mark.slow
def test_a_paced_trial_of_nexmark_on_flink_times_each_window():
    trial = verified_trial(runtime="flink", workload="nexmark", rate=200_000)
    assert trial.tuples_in == 200_000
    assert trial.latency_samples == trial.results_out >= 10
