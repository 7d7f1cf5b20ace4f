"""`headrace exec --service`: what the server gets, what is measured of it, and that it ends."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from harness_support import (
    CPUS,
    compile_library,
    faulty_malloc,
    headrace_in_background,
    is_alive,
    wait_until,
)

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path", "unlocked")
MIB = 2**20
ONCE = {"allocator": "own", "repeats": 1, "retries": 0, "ready": "test -e up"}
# Its child leaves the session, notes both their ids, and only then says that they are ready.
CHILD = "setsid sh -c 'echo $PPID $$ >> ids; touch up; exec sleep 120'"
SERVER = f"trap 'rm up; exit' TERM; {CHILD} & wait"
# It is busy and large before it is ready, and then less so for its client.
WORKER = """
import os, time
def work(seconds, size):
    held, end = b"x" * size, time.process_time() + seconds
    while time.process_time() < end: pass
work(0.4, 200 << 20)
open("up", "w")
open("ask").read()
work(0.1, 60 << 20)
if not os.fork():
    work(0.1, 0)
    os._exit(0)
os.wait()
open("answer", "w").close()
time.sleep(120)
"""


def served(client, service=SERVER, **keys):
    return headrace.exec(["sh", "-c", client], service=service, **ONCE | keys)


def survivors():
    return [each for each in Path("ids").read_text().split() if is_alive(each)]


def test_each_trial_has_its_own_server_which_alone_gets_the_settings():
    facts = "echo $V $LD_PRELOAD $(nproc) >> "
    library = faulty_malloc(Path("libplain.so").absolute())
    keys = {"allocator": library, "env": {"V": "v"}, "cpus": CPUS[0], "repeats": 2}
    trials = served(facts + "client", f"{facts} server; {SERVER}", **keys)
    assert trials["status"].tolist() == ["ok", "ok"], trials["error"].tolist()
    assert set(trials["malloc_library"]) == {"libplain.so"}
    assert Path("server").read_text() == f"v {library} 1\n" * 2
    assert Path("client").read_text() == f"{len(CPUS)}\n" * 2
    assert not survivors()


def test_the_server_is_measured_apart_and_only_while_its_client_runs():
    os.mkfifo("ask")
    os.mkfifo("answer")
    trial = served("echo > ask; cat answer", [sys.executable, "-S", "-c", WORKER]).iloc[0]
    assert 0.17 < trial["service_cpu_s"] < 0.55
    assert 60 * MIB < trial["service_peak_rss_bytes"] < 150 * MIB
    assert trial["cpu_s"] < 0.1
    assert trial["peak_rss_bytes"] < 20 * MIB


@pytest.mark.parametrize(
    ("client", "service", "keys", "reason"),
    [
        ("true", "echo $$ > ids; echo no port; exit 4", {}, "ready: exited with status 4: no port"),
        ("true", "sleep 120 & echo $! > ids", {}, "foreground"),
        ("true", SERVER, {"ready": "echo busy; false", "ready_timeout": "0.5s"}, "1: busy"),
        ("true", SERVER, {"ready": "test -e up || exit 1; absent"}, "status 127"),
        (
            "kill -SEGV $(cut -d' ' -f1 ids); sleep 120",
            SERVER,
            {},
            "client ran: killed by signal 11",
        ),
        ("kill -9 $(cat ids); sleep 0.05", SERVER, {}, "the service ended"),
        ("true", SERVER.replace("rm up; exit", "kill -ABRT $$"), {}, "signal 6"),
        ("exit 5", SERVER, {}, "exited with status 5"),
        ("sleep 120", SERVER, {"timeout": "0.3s", "ready_timeout": "1min"}, "killed after 0.3 s"),
    ],
)
def test_a_failure_has_its_reason_and_leaves_nothing(client, service, keys, reason):
    trial = served(client, service, cleanup="touch cleaned", **keys).iloc[0]
    assert reason in trial["error"]
    assert pd.isna(trial["service_cpu_s"])
    assert not survivors()
    assert Path("cleaned").exists()


def test_a_server_that_answers_before_ours_is_started_fails_the_trial():
    Path("up").touch()
    assert "another server" in served("true")["error"].iloc[0]
    assert not Path("ids").exists()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_server_ends_with_headrace(how):
    arguments = ["allocator=own", "--service", SERVER, "--ready", "test -e up"]
    client = ["--command", "echo $$ >> ids; touch begun; sleep 120"]
    with headrace_in_background("exec", *arguments, *client) as process:
        wait_until(Path("begun").exists)
        os.killpg(process.pid, how)
        process.wait()
    wait_until(lambda: not survivors(), patience_s=30)
    assert not Path("up").exists()


@pytest.mark.slow
def test_a_server_that_ignores_the_request_to_stop_is_killed():
    assert served("true", SERVER.replace("rm up; exit", ""))["status"].tolist() == ["ok"]
    assert not survivors()


def test_a_server_behind_a_script_must_get_the_malloc():
    server = f'LD_PRELOAD= {sys.executable} -S -c \'import time; open("up", "w"); time.sleep(120)\''
    with pytest.raises(headrace.InputError, match="without LD_PRELOAD"):
        served("true", server, allocator=faulty_malloc(Path("libplain.so").absolute()))


@pytest.mark.parametrize(("linked", "reason"), [("./libown.so", "mallocx"), ("own.cpp", "its own")])
def test_an_allocator_that_is_called_by_another_name_is_not_replaced(linked, reason):
    Path("own.cpp").write_text('extern "C" const char* mallocx() { return "<jemalloc>: Error"; }')
    Path("server.cpp").write_text('extern "C" char* mallocx(); int main() { return *mallocx(); }')
    compile_library("libown.so", "own.cpp")
    subprocess.run([os.environ.get("CXX", "c++"), "server.cpp", linked, "-o", "server"], check=True)
    with pytest.raises(headrace.InputError, match=f"not in effect: server .*{reason}"):
        served("true", "./server", allocator="glibc")


def test_an_operator_new_that_stays_with_another_malloc_is_not_replaced():
    Path("own.cpp").write_text("void* operator new(decltype(sizeof 0)) { throw 0; }")
    Path("server.cpp").write_text("int* volatile kept; int main() { kept = new int; }")
    linked = compile_library("./libownmalloc.so", "own.cpp")
    subprocess.run([os.environ.get("CXX", "c++"), "server.cpp", linked, "-o", "server"], check=True)
    with pytest.raises(headrace.InputError, match="operator new of libownmalloc"):
        served("true", "./server", allocator="glibc")


def test_a_profile_is_of_the_server():
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    tables = headrace.profile(
        "strace", ["mkdir", "made"], service=SERVER, ready="test -e up", cleanup="rmdir made"
    )
    assert tables["summary"]["status"].tolist() == ["ok"]
    calls = set(tables["calls"]["call"])
    assert "setsid" in calls
    assert not calls & {"mkdir", "mkdirat"}


def test_a_malloc_for_redis():
    if not (shutil.which("redis-server") and shutil.which("redis-benchmark")):
        pytest.skip("Redis is not installed")
    trials = headrace.exec(
        shlex.split("redis-benchmark -s redis.sock -t set -n 5000 -q"),
        service="redis-server --port 0 --unixsocket redis.sock --save ''",
        ready="redis-cli -e -s redis.sock ping",
        metric={"requests_per_s": r"SET: ([\d.]+) requests per second"},
        allocator=["glibc", "own", "mimalloc"],
        repeats=1,
        retries=0,
    ).set_index("allocator")
    if (
        trials["status"]["mimalloc"] == "unavailable"
        or "jemalloc" not in trials["malloc_library"]["own"]
    ):
        pytest.skip("It takes Debian's Redis and mimalloc")
    assert trials["status"].tolist() == ["unsupported", "ok", "ok"]
    assert "redis-server gets its malloc from libjemalloc" in trials["error"]["glibc"]
    assert "mimalloc" in trials["malloc_library"]["mimalloc"]
    measured = trials[trials["status"] == "ok"]
    assert (measured["requests_per_s"] > 5000 / measured["wall_s"] / 2).all()
    assert (measured["service_cpu_s"] > 0).all()
    assert not Path("redis.sock").exists()
