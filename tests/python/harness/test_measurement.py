"""Energy, pinning and the proof of malloc, each through a whole trial."""

import json
import os
import threading
import time
from pathlib import Path

import pytest
from harness_support import (
    TINY,
    TINY_ARGUMENTS,
    faulty_malloc,
    headrace_command,
    headrace_in_background,
    headrace_in_process,
    library_without_malloc,
)
from listed import METRICS

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")
JOULE = 10**6
TIMED = {"keys": 4, "window": {"length": 20}, "rate": "10k"}


@pytest.fixture
def powercap(tmp_path, monkeypatch):
    monkeypatch.setenv("HEADRACE_SYSFS", str(tmp_path / "sys"))
    folder = tmp_path / "sys" / "class" / "powercap"
    folder.mkdir(parents=True)
    return folder


def add_zone(folder, name, reading=0, range_uj=10**12):
    folder.mkdir()
    (folder / "name").write_text(f"{name}\n")
    (folder / "energy_uj").write_text(f"{reading}\n")
    if range_uj:
        (folder / "max_energy_range_uj").write_text(f"{range_uj}\n")
    return folder / "energy_uj"


def trial_threads():
    """Return the /proc folders of the threads of any trial that runs in the current folder."""
    for process in Path("/proc").glob("[0-9]*"):
        try:
            words = (process / "cmdline").read_bytes().split(b"\0")
            is_trial = words[1:2] == [b"-S"] and words[-2:-1] == [b"trial"]
            if is_trial and (process / "cwd").resolve() == Path.cwd():
                return list((process / "task").iterdir())
        except OSError:
            continue
    return []


def trial_while_counters_move(steps):
    """Run a trial and, once its threads run, write each step's readings to their counters."""
    ended = threading.Event()

    def move():
        while len(trial_threads()) < 2 and not ended.wait(0.01):
            pass
        for readings in steps:
            time.sleep(0.5)
            for counter, reading in readings.items():
                with counter.open("r+") as file:  # In place and never empty, as in sysfs.
                    file.write(f"{reading}\n")

    mover = threading.Thread(target=move)
    mover.start()
    try:
        return headrace.run(duration=0.5 * len(steps) + 0.75, **TIMED)
    finally:
        ended.set()
        mover.join()


@pytest.mark.usefixtures("unlocked")
def test_m1_a_counter_that_wraps_is_followed(powercap):
    counter = add_zone(powercap / "intel-rapl:0", "package-0", 900, range_uj=1000)
    trial = trial_while_counters_move([{counter: 300}, {counter: 800}, {counter: 100}])
    assert trial["energy_source"] == "rapl"
    assert trial["energy_j"] * JOULE == pytest.approx(1200, abs=2.001)


@pytest.mark.usefixtures("unlocked")
def test_m1_a_wrap_of_unknown_range_is_not_measured(powercap):
    counter = add_zone(powercap / "intel-rapl:0", "package-0", 900, range_uj=None)
    trial = trial_while_counters_move([{counter: 300}])
    assert (trial["status"], trial["energy_source"]) == ("ok", "estimated")
    assert trial["energy_j"] > 0


@pytest.mark.usefixtures("unlocked")
def test_m2_only_packages_are_added(powercap):
    zones = {
        "intel-rapl:0": ("package-0", 20),
        "intel-rapl:0:0": ("core", 12),
        "intel-rapl:0:1": ("dram", 3),
        "intel-rapl-mmio:0": ("package-0", 20),
        "intel-rapl:1": ("package-1", 15),
        "intel-rapl:2": ("psys", 50),
    }
    step = {add_zone(powercap / zone, name): j * JOULE for zone, (name, j) in zones.items()}
    trial = trial_while_counters_move([step])
    assert trial["energy_source"] == "rapl"
    assert (trial["energy_j"], trial["dram_energy_j"]) == pytest.approx((35, 3))


@pytest.mark.parametrize("sensor", ["absent", "unreadable", "stuck"])
@pytest.mark.usefixtures("unlocked")
def test_m3_without_a_working_sensor_energy_is_a_labelled_estimate(powercap, sensor):
    if sensor != "absent":
        counter = add_zone(powercap / "intel-rapl:0", "package-0", 900)
    if sensor == "unreadable":
        counter.unlink()
        counter.mkdir()  # Root could read a file without permissions.
    trial = headrace.run(duration=1 if sensor == "stuck" else 0.05, **TIMED)
    assert (trial["status"], trial["energy_source"]) == ("ok", "estimated")
    assert trial["energy_j"] > 0
    assert trial["energy_note"]


def test_m5_pinned_workers_stay_on_the_one_allowed_cpu():
    allowed = os.sched_getaffinity(0)
    last = {max(allowed)}
    arguments = ["workers=4", "pin=compact", "keys=16", "duration=0.5s", "--json"]
    seen = {}
    os.sched_setaffinity(0, last)
    try:
        with headrace_in_background("run", *arguments) as process:
            os.sched_setaffinity(0, allowed)
            while process.poll() is None:
                for thread in trial_threads():
                    try:
                        seen[thread.name] = os.sched_getaffinity(int(thread.name))
                    except ProcessLookupError:
                        break
                time.sleep(0.02)
            output, errors = process.communicate()
    finally:
        os.sched_setaffinity(0, allowed)

    trial = json.loads(output)
    assert (trial["verified"], trial["cores"], trial["oversubscribed"]) == (True, 1, True)
    assert "oversubscribed" in errors
    assert len(seen) > 4
    assert all(cpus == last for cpus in seen.values())


def test_a_paced_trial_fills_every_column_that_this_machine_can():
    trial = headrace.run(duration=0.1, **TIMED)
    may_be_null = {"error", "energy_note", "dram_energy_j", "core_rtt_ns", "steal_share"}
    may_be_null |= {"spin_yielded", "sustainable_low_per_s", "sustainable_high_per_s"}
    may_be_null |= {"skyline_points", "pane_skyline_points", "hops_per_s", "hop_latency_us"}
    may_be_null |= {"hop_latency_p50_us"}
    may_be_null |= {"flows", "matches", "dropped_tuples", "trace_peak_per_s", "idle_power_w"}
    may_be_null |= {"allocated_bytes", "stand_in_for", "kernel_compiler", "node_hardware"}
    may_be_null |= {"malloc_settings", "kept_up", "part_compiler"}
    may_be_null |= {name for name in METRICS if name.startswith(("packets_", "perf_", "predict"))}
    may_be_null |= {"manager", "mode_switches", "blocking_push_ns", "blocking_pop_ns"}
    may_be_null |= {"exit_code", "output_sha256", "peak_total_rss_bytes", "processes"}
    may_be_null |= {"major_faults", "turns", "group", "link", "printed_units"}
    may_be_null |= {"checked_against", "checked_tuples"}
    may_be_null |= {name for name in METRICS if name.startswith(("service_", "window_latency_"))}
    assert {name for name in METRICS if trial[name] is None} <= may_be_null


@pytest.mark.parametrize(
    ("allocator", "library"),
    [
        ("glibc", "libc.so"),
        ("slab", "libc.so"),
        ("jemalloc", "libjemalloc.so"),
        ("slab+jemalloc", "libjemalloc.so"),
        ("tcmalloc", "libtcmalloc"),
        ("mimalloc", "libmimalloc.so"),
        ("tbb", "libtbbmalloc_proxy.so"),
    ],
)
def test_each_malloc_is_proved_to_serve(allocator, library):
    try:
        trial = headrace.run(allocator=allocator, batch=1, **TINY)
    except headrace.InputError as error:
        assert "Install" in str(error)
        pytest.skip(str(error))
    assert trial["verified"]
    assert trial["malloc_library"].startswith(library)


def test_an_inherited_preload_does_not_pose_as_glibc():
    library = faulty_malloc(Path("other.so").absolute())
    environment = os.environ | {"LD_PRELOAD": library}
    done = headrace_command("run", "allocator=glibc", *TINY_ARGUMENTS, "--json", env=environment)
    assert json.loads(done.stdout)["malloc_library"].startswith("libc.so")
    assert "LD_PRELOAD is not passed to trials" in done.stderr


def test_a_library_may_have_spaces_and_colons_in_its_path():
    Path("my libs").mkdir()
    trial = headrace.run(allocator=f"slab+{faulty_malloc('my libs/v1:a.so')}", **TINY)
    assert (trial["verified"], trial["allocator"]) == (True, "slab+my libs/v1:a.so")


@pytest.mark.usefixtures("no_pictures")
def test_a_malloc_is_unavailable_until_a_conda_prefix_holds_one_that_serves(monkeypatch, capsys):
    if headrace.doctor().set_index("check")["ok"]["allocator=hoard"]:
        pytest.skip("Hoard is installed, so it cannot stand for a missing malloc")
    library = Path("conda", "lib", "libhoard.so").absolute()
    library.parent.mkdir(parents=True)
    monkeypatch.setenv("CONDA_PREFIX", str(library.parents[1]))
    library_without_malloc(library)

    with pytest.raises(headrace.InputError, match="Nothing can run"):
        headrace.sweep(allocator="hoard", **TINY)
    done = headrace_in_process(
        "sweep", "allocator=hoard,slab", "repeats=1", *TINY_ARGUMENTS, "--out", "run"
    )
    assert done.returncode == 0
    assert "1 point will be unavailable" in done.stderr
    assert list(headrace.load("run")["status"]) == ["unavailable", "ok"]

    faulty_malloc(library)
    assert list(headrace.resume("run")["malloc_library"]) == ["libhoard.so", "libc.so.6"]
