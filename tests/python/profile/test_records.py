"""The readers of the tools' files, on what the real tools produce only now and then."""

import random
from collections import Counter

import pandas as pd
import pytest
from internals import (
    CUT_OFF,
    Frame,
    HeapRecord,
    Sample,
    allocator_table,
    cores_table,
    flame_boxes,
    functions_table,
    is_allocator,
    leaders,
    parse_calls,
    parse_script,
    patch,
    seconds_by_stack,
    short_name,
    stacks_table,
)

SCRIPT = """\
headrace-launch 7 1.000000000: 1000
\t 10 main (/bin/headrace-launcher)

my 1 thread    8    2.000000000:    1000
\t ff clear_page ([kernel.kallsyms])
\t 20 std::function<void (int)>::operator() (/home/a (b)/app)
\t 30 _start (/home/a (b)/app)

app 8 2.500000000: PERF_RECORD_LOST lost 12
app 8 3.000000000: 1000
\t 40 [unknown] (/lib/libz.so.1)
\t ffffffffffffffff [unknown] ([unknown])

app 8 4.000000000: 1000

"""


def test_samples_keep_their_stacks_and_admit_what_is_missing():
    recording = parse_script(SCRIPT.splitlines(keepends=True), None)
    assert recording.lost == 12
    assert [[frame.function for frame in sample.stack] for sample in recording.samples] == [
        ["_start", "std::function<void (int)>::operator()", "clear_page"],
        [CUT_OFF.function, "[libz.so.1]"],
        [CUT_OFF.function, "[unknown]"],
    ]
    assert [frame.library for frame in recording.samples[0].stack] == ["app", "app", "kernel"]
    part = parse_script(SCRIPT.splitlines(keepends=True), range(2_600_000_000, 4_000_000_000))
    assert ([sample.time_ns for sample in part.samples], part.lost) == ([3_000_000_000], 0)


def times_in(*paths):
    """A second more in the function `work` of each file than in that of the one before."""
    lines = []
    for place, path in enumerate(paths, 1):
        lines += [f"app 8 1.000000000: {place * 10**9}\n", f"\t 10 work ({path})\n", "\n"]
    return seconds_by_stack(parse_script(lines, None).samples)


def test_files_of_one_name_and_linux_are_each_a_library_of_their_own():
    times = times_in(
        *("[kernel.kallsyms]", "/cache/kernel.so", "/bin/kernel", "/bin/vmlinux-reader"),
        *("/new/app", "/old/app", "/old/app (deleted)", "/lib/modules/ext4.ko.xz"),
    )
    functions = functions_table(times, is_allocator)
    seconds = {"kernel": 9, "kernel.so": 2, "kernel #2": 3, "vmlinux-reader": 4}
    seconds |= {"app": 5, "app #2": 13}
    assert dict(zip(functions["library"], functions["self_s"], strict=True)) == seconds

    labelled = {f"{library}`work": time for library, time in seconds.items()}
    names, (bars,) = leaders([functions], "function", ["self_s"])
    assert dict(zip(names, bars[0], strict=True)) == labelled
    boxes = flame_boxes(stacks_table(times))
    towers = {box.function: round(box.share * 36) for box in boxes if "work" in box.function}
    assert towers == labelled


def test_a_function_that_moves_to_another_library_between_points_keeps_its_bar():
    tables = [functions_table(times_in(each), is_allocator) for each in ("/a", "/b")]
    assert leaders(tables, "function", ["self_s"])[0] == ["work"]


def test_heap_records_keep_files_of_one_name_apart():
    lines = ["v 10200 2", "s /b/libx.so", "s /a/libx.so", "s work", "i 1 1 3", "i 2 2 3"]
    record = HeapRecord("\n".join([*lines, "t 1 0", "t 2 1", ""]).encode())
    assert [each.frame.library for each in record.callers(2)] == ["libx.so", "libx.so #2"]


@pytest.mark.parametrize("seed", range(5))
def test_times_and_flame_boxes_match_a_naive_count(seed):
    generator = random.Random(seed)
    frames = [Frame(name, "app") for name in ("a", "b", "c", "malloc")]
    stacks = [tuple(generator.choices(frames, k=generator.randint(1, 5))) for _ in range(200)]
    times = seconds_by_stack([Sample(0, 10**9, stack) for stack in stacks])
    functions = functions_table(times, is_allocator).set_index("function")
    for frame in frames:
        assert functions["self_s"][frame.function] == sum(each[-1] == frame for each in stacks)
        assert functions["total_s"][frame.function] == sum(frame in each for each in stacks)
    allocator = allocator_table(times, is_allocator)
    assert allocator["cpu_s"].tolist() == [sum(frames[3] in each for each in stacks)]

    boxes = flame_boxes(stacks_table(times))
    roots = Counter(each[0].function for each in stacks)
    assert {box.function: round(box.share * 200) for box in boxes if box.row == 0} == roots
    for box in boxes:
        assert box.row == 0 or any(
            below.row == box.row - 1
            and below.left - 1e-9 <= box.left <= below.left + below.share - box.share + 1e-9
            for below in boxes
        )


def test_busy_cores_follow_the_threads():
    period = 10**6
    one = [Sample(time, period, ()) for time in range(period, 10**9 + 1, period)]
    two = [Sample(time, period, ()) for time in range(5 * 10**8 + period, 10**9 + 1, period)]
    cores = cores_table(one + two, 0, 10**9)
    expected = pd.Series([1.0] * 50 + [2.0] * 50)
    assert (cores["busy_cores"] - expected).abs().max() < 1e-6


def test_heap_records_are_counted_across_chunks(monkeypatch):
    patch(monkeypatch, _CHUNK_BYTES=7)
    lines = ["v 10200 2", "s app", "s work", "s headrace_mark", "i 1 1 2", "i 2 1 3", "t 1 0"]
    lines += ["t 2 0", *(f"a {size:x} 1" for size in range(1, 19)), "+ 11", "a 1 2", "+ 12"]
    lines += ["+ 11", "- 11", "+ 1"] * 9 + ["a 2 2", "+ 13", "+ 1", "a 3 2", "+ 14", "+ 11", ""]
    record = HeapRecord("\n".join(lines).encode())
    assert {kind.size: n for kind, n in record.allocations([1, 3]).items()} == {18: 9, 2: 10}
    assert sum(record.allocations(None).values()) == 21


def test_a_call_that_others_interrupt_counts_once():
    lines = [
        "1 10.000000 futex(0x7f, 0x80 <unfinished ...>",
        "2 10.100000 access(0x7f, 0x4)       = -1 ENOENT (No such file or directory) <0.000020>",
        "2 10.200000 --- SIGCHLD {si_signo=SIGCHLD} ---",
        "1 10.300000 <... futex resumed>) = -1 EAGAIN (Resource temporarily unavailable) <0.3>",
        "1 10.400000 read(0, 0x7f, 0x1) = ? ERESTARTSYS (To be restarted) <0.5>",
        "2 10.500000 pause( <unfinished ...>",
        "1 11.000000 exit_group(0)   = ?",
    ]
    assert [(call.name, call.error, call.seconds) for call in parse_calls(lines)] == [
        ("access", "ENOENT", 0.00002),
        ("futex", "EAGAIN", 0.3),
        ("read", None, 0.5),
        ("exit_group", None, None),
        ("pause", None, None),
    ]


@pytest.mark.parametrize(
    ("name", "short", "allocates"),
    [
        ("operator new[](unsigned long)", "operator new[]", True),
        ("__GI___libc_malloc", "__GI___libc_malloc", True),
        ("_int_free", "_int_free", True),
        ("free@plt", "free@plt", True),
        ("headrace::detail::SlabCache::refill", "SlabCache::refill", True),
        ("headrace::ObjectPool<A<int> >::create", "ObjectPool<…>::create", True),
        ("app #2`int f<int>(int)", "app #2`f<…>", False),
        ("free_list_length", "free_list_length", False),
        ("SlabCache::refill", "SlabCache::refill", False),
        ("void std::vector<A<(B)1> >::grow<int>(int&&) const", "std::vector<…>::grow<…>", False),
        ("bool (anonymous namespace)::operator<(A, A)", "operator<", False),
        (
            "f(int)::{lambda()#1}::operator()() const [clone .cold]",
            "f::{lambda#1}::operator()",
            False,
        ),
    ],
)
def test_names(name, short, allocates):
    assert (short_name(name), is_allocator(Frame(name, "app"))) == (short, allocates)
