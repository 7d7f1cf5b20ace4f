"""Past a limit the refusal needs little memory, and at the limit the work is accepted."""

import json
import re
import resource
from pathlib import Path

import pytest
from harness_support import headrace_command, headrace_in_process

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def within_1_gib(command):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    done = headrace_command(*command.split(), preexec_fn=cap)
    assert "Traceback" not in done.stderr
    return done


@pytest.mark.parametrize(
    ("keys", "limit"),
    [
        ("workers=513", "512"),
        ("sources=257", "256"),
        ("pattern=key_farm.pane_farm workers=512 first_workers=512", "1024"),
        ("batch=2M", "1,000,000"),
        ("capacity=2M", "1,000,000"),
        ("keys=11M", "10,000,000"),
        ("window.length=1000M window.slide=1", "100000000"),
    ],
)
def test_past_the_limit_of_a_key(keys, limit):
    done = headrace_in_process("run", *keys.split())
    assert (done.returncode, limit in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("sweep seed=range(0,1000000000000)", "100,000"),
        ("sweep seed=range(0,1000) batch=range(1,1000) capacity=range(1,1000)", "100,000"),
        ("sweep seed=range(0,50000) repeats=100k", "100,000"),
        ("exec param.N=range(0,1000) env.M=range(0,1000) -- echo {N}", "100,000"),
        ("windows in.csv --time t --length 1e9 --slide 1", "1,000,000,000 windows"),
        ("windows in.csv --time t --length 5e7 --slide 1", "memory"),
    ],
)
def test_past_a_limit(command, limit):
    Path("in.csv").write_text("t,v\n1,1\n")
    done = within_1_gib(command)
    assert done.returncode == 2
    assert limit in done.stderr
    assert not Path("results").exists()


def test_at_the_limits():
    keys = "workers=512 sources=256 batch=1M capacity=1M keys=10M repeats=100k"
    done = within_1_gib(f"sweep {keys} window.length=100M window.slide=1 --dry-run")
    assert "1 point, 100,000 trials" in done.stderr


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        # Stacks and the running threads' heaps race for the last of the address space.
        ("workers=512", "refused a thread|out of memory"),
        ("keys=10M window.length=100", "out of memory"),
    ],
)
def test_what_is_within_the_limits_but_does_not_fit_fails_clearly(keys, reason):
    done = within_1_gib(f"run {keys} --json")
    assert done.returncode == 1
    assert re.search(reason, json.loads(done.stdout)["error"])
