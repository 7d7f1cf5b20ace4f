"""A real file system that fills up, or turns read-only, in a mount namespace of the test's own."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from harness_support import HEADRACE, TINY, TINY_ARGUMENTS, trial_files

import headrace

SWEEP = ["sweep", *TINY_ARGUMENTS, "repeats=8", "--out"]


class Disk:
    """Commands that run here see it as `disk`. To the test it is `files`."""

    def __init__(self, holder):
        self._enter = ["nsenter", f"--target={holder}", "-U", "-m", "-w", "--preserve-credentials"]
        self.files = Path(f"/proc/{holder}/cwd/disk")

    def headrace(self, *arguments, **variables):
        command = [*self._enter, *HEADRACE, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
        assert "Traceback" not in done.stderr
        return done

    def fill(self, but_bytes=0):
        with (self.files / "filler").open("wb", buffering=0) as filler:
            with suppress(OSError):
                while True:
                    filler.write(bytes(4096))
            filler.truncate(filler.tell() - but_bytes)

    def empty(self):
        (self.files / "filler").unlink()

    def make_read_only(self):
        subprocess.run([*self._enter, "mount", "-o", "remount,ro,bind", "disk"], check=True)


@pytest.fixture
def disk(in_tmp_path):
    Path("disk").mkdir()
    script = "mount -t tmpfs -o size=4m none disk && echo mounted && exec cat"
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this user may not make a mount namespace")
        yield Disk(holder.pid)


def last_line(done):
    return done.stderr.splitlines()[-1]


def test_a_disk_that_fills_during_a_sweep_loses_no_finished_trial(disk):
    disk.fill(but_bytes=8 * 4096)
    done = disk.headrace(*SWEEP, "disk/run")
    assert done.returncode == 1
    assert "disk/run/trials" in last_line(done) and "No space left" in last_line(done)
    assert "headrace resume disk/run" in done.stderr
    finished = trial_files(disk.files / "run")
    assert 0 < len(headrace.load(disk.files / "run")) == len(finished) < 8

    disk.empty()
    assert disk.headrace("resume", "disk/run").returncode == 0
    assert finished.items() <= trial_files(disk.files / "run").items()
    assert list(headrace.load(disk.files / "run")["repeat"]) == list(range(8))


@pytest.mark.slow
def test_a_full_disk_is_found_before_the_first_trial_and_the_folder_stays_usable(disk):
    disk.fill()
    done = disk.headrace(*SWEEP, "disk/run")
    assert done.returncode == 2
    assert "disk/run: No space left" in last_line(done)
    disk.empty()
    assert disk.headrace("sweep", *TINY_ARGUMENTS, "repeats=1", "--out=disk/run").returncode == 0


@pytest.mark.parametrize(
    "command",
    [
        "windows in.csv --length 1 --to disk/old.csv",
        "run input.path=in.csv input.values=v window.length=2 output.path=disk/old.csv",
        "report run --to disk/old.html",
        "plot run --y cpu_s --to disk/old.svg",
    ],
)
def test_a_file_that_cannot_be_replaced_stays_as_it_was(disk, command):
    Path("in.csv").write_text("v\n" + "1\n" * 100)
    headrace.sweep(repeats=1, out="run", **TINY)
    old = disk.files / command.rpartition("/")[2]
    old.write_text("old")
    disk.fill()
    done = disk.headrace(*command.split())
    assert done.returncode != 0
    assert old.name in last_line(done) and "No space left" in last_line(done)
    assert old.read_text() == "old"
    assert {path.name for path in disk.files.iterdir()} == {old.name, "filler"}


@pytest.mark.slow
def test_a_full_cache_or_temporary_folder_is_named(disk):
    Path("in.csv").write_text("v\n" + "1\n" * 100)
    keys = ["run", "input.path=in.csv", "input.values=v", "window.length=2"]
    folder = str(Path("disk").absolute())
    disk.fill()
    assert "set XDG_CACHE_HOME" in last_line(disk.headrace(*keys, XDG_CACHE_HOME=folder))
    # Python passes over a temporary folder in which it cannot write.
    assert disk.headrace(*keys, TMPDIR=folder).returncode == 0
    disk.empty()
    assert disk.headrace(*keys, XDG_CACHE_HOME=folder).returncode == 0


@pytest.mark.slow
def test_a_read_only_run_can_be_read_and_is_not_written_to(disk):
    headrace.sweep(repeats=2, out=disk.files / "run", **TINY)
    disk.make_read_only()
    for command in ("show disk/run", "compare disk/run disk/run", "report disk/run --to page.html"):
        assert disk.headrace(*command.split()).returncode == 0
    for command in ("resume disk/run", "report disk/run", "plot disk/run", "sweep --out disk/new"):
        done = disk.headrace(*command.split())
        assert done.returncode == 2
        assert "Read-only file system" in last_line(done) and "disk/" in last_line(done)


@pytest.mark.slow
def test_a_read_only_home_does_not_stop_a_sweep(disk):
    disk.make_read_only()
    home = str(Path("disk").absolute())
    keys = [*TINY_ARGUMENTS, "pattern=key_farm", "wait=managed", "repeats=1"]
    assert disk.headrace("sweep", *keys, HOME=home, XDG_CACHE_HOME="").returncode == 0
