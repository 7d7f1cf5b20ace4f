"""Memory, threads, the GIL and Ctrl-C."""

import signal
import subprocess
import sys
import threading
import time
import tracemalloc

import internals
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from internals import free_bytes, give_windows_cores, patch, window_column, window_table

from headrace import windows

GIB = 2**30


@pytest.fixture
def engine_calls(monkeypatch):
    """The settings and columns of each call that reaches the engine."""
    calls = []

    def record(settings, columns, statistics):
        calls.append((settings, columns))
        return window_table(settings, columns, statistics)

    patch(monkeypatch, window_table=record)
    return calls


@pytest.mark.parametrize(
    "convert",
    [lambda frame: frame, pa.table, lambda frame: pytest.importorskip("polars").from_pandas(frame)],
    ids=["pandas", "arrow", "polars"],
)
@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_a_plain_table_is_read_in_place(convert, zone):
    rows = np.arange(1_000_000)
    times = pd.DatetimeIndex(rows.view("M8[ms]"), tz="UTC").tz_convert(zone)
    table = convert(pd.DataFrame({"k": rows % 10, "t": times, "v": rows * 1.0}))
    tracemalloc.start()
    try:
        result = windows(table, "1min", key="k", time="t", value="v")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert result["rows"].sum() == len(rows)
    assert peak < len(rows)  # Not even a byte for each row.


def test_named_results_take_one_pass_over_columns_in_place(engine_calls):
    data = {"t": np.arange(9), "a": np.ones(9), "b": np.arange(9)}
    named = {"x": ("a", "max"), "y": ("b", "quantile", 0.1), "z": ("a", "weighted_mean", "b")}
    windows(data, 3, time="t", aggregate=named)
    [(_, columns)] = engine_calls
    assert [
        sum(np.shares_memory(each, data[name]) for each in columns.values()) for name in data
    ] == [1, 1, 1]


def test_a_result_beyond_any_memory_is_refused_before_it_is_computed(refusal, engine_calls):
    data = {"t": np.arange(100_000) * 10**8, "v": np.ones(100_000)}
    assert "Give a longer slide" in refusal(data, 10**8, 1, time="t")
    assert all(settings["window.length"] == 1 for settings, _ in engine_calls)


def test_a_limit_on_the_address_space_is_respected():
    script = (
        "import resource, headrace\n"
        "headrace.windows([1], 1)\n"
        "pages = int(open('/proc/self/statm').read().split()[0])\n"
        "resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + 2**29, -1))\n"
        "headrace.windows({'t': [0], 'v': [1]}, 20_000_000, 1, time='t')"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "gives at least 20,000,000 windows" in done.stderr


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"proc/self/cgroup": "0::/job\n", "sys/fs/cgroup/job/memory.max": "max\n"}, 8 * GIB),
        (
            {
                "proc/self/cgroup": "0::/job/step\n",
                "sys/fs/cgroup/job/step/memory.max": "max\n",
                "sys/fs/cgroup/job/memory.max": f"{4 * GIB}\n",
                "sys/fs/cgroup/job/memory.current": f"{3 * GIB}\n",
                "sys/fs/cgroup/job/memory.stat": f"anon 5\ninactive_file {GIB}\n",
            },
            2 * GIB,
        ),
        (
            {
                "proc/self/cgroup": "5:cpu:/other\n4:memory:/hidden/by/the/container\n",
                "sys/fs/cgroup/memory/memory.limit_in_bytes": f"{4 * GIB}\n",
                "sys/fs/cgroup/memory/memory.usage_in_bytes": f"{GIB}\n",
            },
            3 * GIB,
        ),
    ],
)
def test_free_memory_is_the_least_that_machine_and_cgroups_leave(tmp_path, files, expected):
    for name, text in (files | {"proc/meminfo": f"MemAvailable:  {8 * 2**20} kB\n"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert free_bytes(tmp_path) == expected


@pytest.mark.parametrize(
    ("cores", "rows", "arguments", "expected"),
    [
        (16, 1000, {"key": "k", "aggregate": "median"}, ("seq", None)),
        (2, 100_000, {"key": "k"}, ("seq", None)),
        (16, 100_000, {"key": "k"}, ("key_farm", 8)),
        (16, 100_000, {"partial": True}, ("seq", None)),
        (2, 100_000, {"key": "k", "aggregate": "median"}, ("key_farm", 2)),
        (2, 100_000, {"key": "skewed", "aggregate": "median"}, ("win_farm", 2)),
        (2, 1000, {"workers": 3}, ("pane_farm", 3)),
        (2, 1000, {"workers": 3, "slide": 99}, ("win_farm", 3)),
        (2, 100_000, {"workers": 3, "length": 50_000, "slide": None}, ("win_mapreduce", 3)),
        (2, 1000, {"time": "t", "length": 10_000, "slide": None}, ("seq", None)),
        (2, 600_000, {"time": "t", "length": 10_000, "slide": None, "key": "k"}, ("late_merge", 2)),
        (16, 600_000, {"time": "t", "slide": 100, "key": "k"}, ("key_farm", 8)),
        (2, 100_000, {"time": "t", "length": 10_000, "slide": None, "workers": 1}, ("seq", None)),
    ],
)
def test_auto_follows_the_design_space(monkeypatch, engine_calls, cores, rows, arguments, expected):
    give_windows_cores(monkeypatch, cores)
    patch(monkeypatch, _WORK_FOR_THREADS=50_000)
    row = np.arange(rows)
    data = {"k": row % 64, "skewed": (row % 50 == 0) * 1, "v": row * 1.0, "t": row}
    windows(data, **{"length": 100, "slide": 25, "value": "v"} | arguments)
    [(settings, _)] = engine_calls
    assert (settings["pattern"], settings.get("workers")) == expected


@pytest.mark.parametrize(("name", "pattern"), [("window_table", "seq"), ("window_column", "auto")])
def test_other_threads_run_while_the_engine_does(monkeypatch, name, pattern):
    inside, seen_inside = False, threading.Event()
    compute = getattr(internals, name)

    def mark(*arguments):
        nonlocal inside
        inside = True
        try:
            return compute(*arguments)
        finally:
            inside = False

    def watch():
        while not done.wait(0.001):
            if inside:
                seen_inside.set()

    patch(monkeypatch, **{name: mark})
    done, watcher, interval = (
        threading.Event(),
        threading.Thread(target=watch),
        sys.getswitchinterval(),
    )
    sys.setswitchinterval(1000)  # The watcher now runs only when the GIL is given up.
    try:
        watcher.start()
        values = np.arange(1_000_000.0)
        windows(values, 1000, 1, aggregate="median", pattern=pattern, workers=1)
    finally:
        done.set()
        watcher.join()
        sys.setswitchinterval(interval)
    assert seen_inside.is_set()


@pytest.mark.parametrize("pattern", ["win_mapreduce", "win_farm.win_mapreduce"])
def test_ctrl_c_stops_hours_of_work_and_leaves_the_process_usable(pattern):
    script = (
        "import numpy, headrace\n"
        "values = numpy.random.default_rng(0).random(4_000_000)\n"
        "headrace.windows(values[:9], 3)\n"
        "try:\n"
        "    print('started', flush=True)\n"
        f"    headrace.windows(values, 200_000, 1, aggregate='median', pattern={pattern!r})\n"
        "except KeyboardInterrupt:\n"
        "    print('stopped', headrace.windows([1, 2], 2)['mean'][0])"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as run:
        try:
            assert run.stdout.readline() == "started\n"
            time.sleep(0.5)
            run.send_signal(signal.SIGINT)
            assert run.communicate(timeout=30)[0] == "stopped 1.5\n"
        finally:
            run.kill()


def test_a_signal_stops_the_threads_that_read_a_column():
    calls = []

    def stop_at_second_call(*_):
        # Signals that wait for the end of a native call are handled as one.
        calls.append(None)
        if len(calls) == 2:
            raise KeyboardInterrupt

    values = np.zeros(2**28)  # Zeroed pages that are only read take no memory.
    handler = signal.signal(signal.SIGVTALRM, stop_at_second_call)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.02, 0.02)
    try:
        with pytest.raises(KeyboardInterrupt):
            window_column(values, 2**20, 2**10, "median", 3, False)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)
