"""A trial notices when something else takes its CPUs."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from harness_support import headrace_in_background

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

CPU = min(os.sched_getaffinity(0))


@contextmanager
def busy_neighbour():
    with subprocess.Popen(["sh", "-c", "while :; do :; done"], start_new_session=True) as process:
        try:
            os.sched_setaffinity(process.pid, [CPU])
            yield
        finally:
            process.kill()


def working_descendants(process):
    with suppress(OSError):
        for child in Path(f"/proc/{process}/task/{process}/children").read_text().split():
            if len(list(Path(f"/proc/{child}/task").iterdir())) > 1:
                yield int(child)
            yield from working_descendants(child)


def signal_all(processes, number):
    for process in processes:
        with suppress(ProcessLookupError):
            os.kill(process, number)


@pytest.mark.parametrize("keys", [{"pattern": "seq"}, {"workload": "recycle"}, {"rate": "10k"}])
def test_another_process_on_its_cpu_disturbs_a_trial(keys):
    with busy_neighbour():
        trial = headrace.run(cpus=CPU, duration="0.3s", **keys)
    assert trial["status"] == "ok"
    assert trial["disturbed"]
    assert 0.1 < trial["disturbed_share"] <= 1


def test_another_process_on_its_cpu_disturbs_a_program():
    spin = "import time\nwhile time.process_time() < 0.2: pass"
    with busy_neighbour():
        trials = headrace.exec([sys.executable, "-c", spin], allocator="glibc", cpus=CPU, repeats=1)
    assert trials["disturbed"].all()


@pytest.mark.parametrize("workload", ["channel", "recycle"])
def test_a_stop_disturbs_a_trial(workload):
    with headrace_in_background("run", f"workload={workload}", "duration=0.6s", "--json") as run:
        while run.poll() is None:
            trial = list(working_descendants(run.pid))
            signal_all(trial, signal.SIGSTOP)
            time.sleep(0.3 if trial else 0)
            signal_all(trial, signal.SIGCONT)
            time.sleep(0.1)
        assert json.loads(run.stdout.read())["disturbed_share"] > 0.3


def test_a_stop_disturbs_a_program():
    script = "(sleep 0.4; kill -CONT $$) & kill -STOP $$"
    trials = headrace.exec(["sh", "-c", script], allocator="glibc", repeats=1)
    assert (trials["disturbed_share"] > 0.3).all()
