"""What each profiler finds, in programs and workloads whose work is known."""

import gzip
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import headrace

SHELL_MODEL = {"workload": "shell_model", "shell_model": {"scale": 0.01}}


def test_perf_unwinds_code_without_frame_pointers(profile, subject):
    tables = profile("perf", [subject, 100_000], allocator=["glibc", "jemalloc"])
    summary = tables["summary"].set_index("allocator")
    assert list(summary["status"]) == ["ok", "ok"]
    for name, library in (("glibc", "libc.so.6"), ("jemalloc", "libjemalloc.so.2")):
        stacks, functions, allocator = (
            tables[each].groupby("allocator").get_group(name)
            for each in ("stacks", "functions", "allocator")
        )
        callers = stacks["stack"][stacks["stack"].str.contains("allocate_tiny")]
        assert callers.str.contains(";outer;allocate_tiny").all()
        assert callers.str.contains("allocate_tiny;(?:operator|\\[libjemalloc)").any()
        assert library in set(allocator["library"])
        by_name = functions.set_index("function")
        assert by_name["total_s"]["outer"] >= by_name["total_s"]["allocate_tiny"]
        assert not by_name["in_allocator"]["allocate_tiny"]
        assert functions["self_s"].sum() == pytest.approx(summary["sampled_cpu_s"][name])
        assert allocator["share"].sum() == pytest.approx(summary["allocator_share"][name])
    changes = tables["difference"].groupby("library")["difference"].sum()
    assert changes["libjemalloc.so.2"] > 0 > changes["libc.so.6"]


def test_perf_unwinds_every_process_of_a_tree(profile, subject):
    # Whether perf alone fails depends on where each child's libraries happen to be mapped.
    script = 'for run in 1 2 3 4 5 6 7 8; do env "$SHELL" -c \'exec "$0" 10000\' "$0"; done'
    tables = profile("perf", ["sh", "-c", script, subject], env={"SHELL": "/bin/sh"})
    stacks = tables["stacks"]["stack"]
    in_malloc = stacks[stacks.str.contains("(?:^|;)(?:malloc|cfree|free)$")]
    assert in_malloc.str.contains("outer").any()
    assert not stacks.str.fullmatch(r"\[callers unknown\];(malloc|cfree|free)").any()


def test_perf_covers_only_the_measured_part_and_names_our_allocators(profile):
    tables = profile("perf", workload="recycle", allocator="streamflow", duration="0.15s")
    assert tables["summary"]["verified"].all()
    assert not tables["stacks"]["stack"].str.contains("Py_Initialize|PyImport|conclude").any()
    assert tables["cores"]["interval_s"].sum() == pytest.approx(tables["summary"]["wall_s"][0])
    ours = tables["allocator"].query("library == 'headrace'")
    assert ours["function"].str.contains("StreamflowResource::do_allocate").any()


@pytest.mark.slow
def test_perf_keeps_a_users_kernel_apart_from_linux(profile):
    source = Path(__file__).parents[3] / "experiments" / "kernels" / "top_mean.cpp"
    functions = profile("perf", workload=str(source), duration="0.3s")["functions"]
    ours = functions[functions["function"].str.contains("TopMean|headrace::")]
    assert "kernel.so" in set(ours["library"])
    assert "kernel" not in set(ours["library"])


@pytest.mark.parametrize(
    "allocator",
    [
        "jemalloc",
        *(
            pytest.param(name, marks=pytest.mark.slow)
            for name in ("glibc", "tcmalloc", "mimalloc", "tbb")
        ),
    ],
)
def test_heaptrack_sees_every_new_under_any_malloc(profile, subject, allocator):
    table = profile("heaptrack", [subject, 10], allocator=allocator)["sizes_by_site"]
    ours = table[table["library"] == Path(subject).name].query("site != 'main'")
    assert set(ours[["size", "site", "allocations", "bytes"]].itertuples(False, None)) == {
        ("0-8 B", "allocate_tiny", 1000, 8000),
        ("33-64 B", "allocate_in_vector", 10, 400),
        ("513 B-1 KiB", "allocate_around_a_bound", 10, 10240),
        (">1 KiB", "allocate_around_a_bound", 10, 10250),
    }


@pytest.mark.slow
def test_the_raw_file_is_heaptracks_own_and_its_report_agrees(profile, subject):
    summary = profile("heaptrack", [subject, 10], out="a b")["summary"]
    raw = Path("a b", summary["raw_file"][0])
    report = subprocess.run(["heaptrack_print", "-f", raw], capture_output=True, text=True).stdout
    calls = re.search(r"^calls to allocation functions: (\d+)", report, re.M)
    assert int(calls[1]) == summary["allocations"][0] + 1  # The reserve of libstdc++.


def test_heaptrack_counts_only_the_programs_calls_and_says_when_some_are_lost(profile):
    Path("c.c").write_text(
        "#include <stdlib.h>\n#include <unistd.h>\nint main(int count, char** words) {\n"
        "for (int left = 5000; left; --left) free(malloc(10));\nif (*words[1] == 'q') _exit(0); }"
    )
    subprocess.run([os.environ.get("CC", "cc"), "-fno-builtin", "-o", "c", "c.c"], check=True)
    summary = profile("heaptrack", ["./c", "{END}"], param={"END": ["whole", "quick"]})["summary"]
    assert summary.loc[0, ["allocations", "allocated_bytes"]].tolist() == [5000, 50_000]
    assert summary["note"].str.contains("_exit").tolist() == [False, True]


def test_heaptrack_counts_what_the_workload_counts_of_its_measured_part(profile):
    tables = profile("heaptrack", out="p", warmup="5ms", **SHELL_MODEL)
    counted = headrace.run(**SHELL_MODEL)
    sites = tables["sites"]
    kernel = sites[sites["site"].str.startswith("shell::")]
    assert kernel["allocations"].sum() == counted["allocations"]
    assert sites["allocations"].sum() - counted["allocations"] < 20  # Those that start a thread.
    everything = gzip.decompress(Path("p", tables["summary"]["raw_file"][0]).read_bytes())
    assert everything.count(b"\n+ ") > counted["allocations"] + 1000


@pytest.mark.slow
def test_points_that_did_unequal_work_are_compared_per_tuple(profile):
    keys = {"workload": "recycle", "recycle": {"rounds": [2, 4]}}
    largest = profile("heaptrack", **keys)["difference"].nlargest(1, "value").iloc[0]
    assert largest["metric"] == "allocations_per_tuple"
    assert largest["baseline"] == largest["value"] == 1


def test_strace_counts_a_programs_calls_and_none_of_the_launchers(profile, subject):
    tables = profile("strace", [subject, 1])
    calls = tables["calls"].set_index("call")
    assert calls.loc["getppid", ["calls", "errors"]].tolist() == [7, 0]
    assert calls.loc["fsync", ["calls", "errors"]].tolist() == [3, 3]
    assert ("fsync", "EBADF", 3) in set(tables["errors"].itertuples(False, None))

    command = ["strace", "-f", "-c", "-U", "name,calls", subject, "1"]
    counted = subprocess.run(command, capture_output=True, text=True).stderr
    theirs = {name: int(count) for name, count in re.findall(r"^(\w+) +(\d+)$", counted, re.M)}
    vary = {"total", "futex", "munmap", "exit", "exit_group"}
    assert calls["calls"].drop(vary, errors="ignore").to_dict() == {
        name: count for name, count in theirs.items() if name not in vary
    }


@pytest.mark.slow
def test_perf_admits_the_threads_that_it_missed(profile):
    summary = profile("perf", workload="larson", duration="0.2s")["summary"].iloc[0]
    remarks = f"{summary['note']} {summary['error']}"
    is_covered = summary.get("sampled_cpu_s", 0) > 0.5 * (summary["cpu_s"] or 1) - 0.02
    assert is_covered or re.search("cover only|no sample|perf lost", remarks)


def test_perf_works_without_access_to_the_kernel(needs):
    needs("profile --with perf")
    script = (
        "import headrace; print(*headrace.doctor().set_index('check').loc['profile --with perf'])"
    )
    unprivileged = ["setpriv", "--bounding-set", "-all"] * (os.geteuid() == 0)
    said = subprocess.run(
        [*unprivileged, sys.executable, "-c", script], capture_output=True, text=True
    ).stdout
    assert said.startswith("True available") or "sysctl kernel.perf_event_paranoid=1" in said


def test_strace_leaves_out_the_start_of_python(profile):
    tables = profile("strace", workers=1, wait="futex", rate=1000, duration="30ms", keys=1)
    assert tables["summary"]["verified"].all()
    names = set(tables["calls"]["call"])
    assert "futex" in names
    assert not names & {"execve", "getdents64", "write", "exit_group"}


@pytest.mark.parametrize("tool", ["perf", "heaptrack", "strace"])
@pytest.mark.parametrize(
    ("fault", "status", "error"),
    [
        ("crash", "failed", "signal 11"),
        pytest.param("hang", "timeout", "killed after", marks=pytest.mark.slow),
    ],
)
def test_a_program_that_fails_has_no_profile(profile, subject, tool, fault, status, error):
    tables = profile(tool, [subject, 1, fault], timeout="1s" if fault == "hang" else None)
    assert list(tables) == ["summary"]
    assert tables["summary"]["status"][0] == status
    assert error in tables["summary"]["error"][0]
