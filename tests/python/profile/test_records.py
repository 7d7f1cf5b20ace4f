"""The readers of the tools' files, on what the real tools produce only now and then."""

import random
from collections import Counter

import pandas as pd
import pytest

from headrace._profile import heaptrack_file, perf_tables
from headrace._profile.flame import flame_boxes
from headrace._profile.perf_script import CUT_OFF, Sample, parse_script
from headrace._profile.strace import parse_calls
from headrace._profile.symbols import Frame, is_allocator, short_name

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


@pytest.mark.parametrize("seed", range(5))
def test_times_and_flame_boxes_match_a_naive_count(seed):
    generator = random.Random(seed)
    frames = [Frame(name, "app") for name in ("a", "b", "c", "malloc")]
    stacks = [tuple(generator.choices(frames, k=generator.randint(1, 5))) for _ in range(200)]
    times = perf_tables.seconds_by_stack([Sample(0, 10**9, stack) for stack in stacks])
    functions = perf_tables.functions_table(times, is_allocator).set_index("function")
    for frame in frames:
        assert functions["self_s"][frame.function] == sum(each[-1] == frame for each in stacks)
        assert functions["total_s"][frame.function] == sum(frame in each for each in stacks)
    allocator = perf_tables.allocator_table(times, is_allocator)
    assert allocator["cpu_s"].tolist() == [sum(frames[3] in each for each in stacks)]

    boxes = flame_boxes(perf_tables.stacks_table(times))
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
    cores = perf_tables.cores_table(one + two, 0, 10**9)
    expected = pd.Series([1.0] * 50 + [2.0] * 50)
    assert (cores["busy_cores"] - expected).abs().max() < 1e-6


def test_heap_records_are_counted_across_chunks(monkeypatch):
    monkeypatch.setattr(heaptrack_file, "_CHUNK_BYTES", 7)
    lines = ["v 10200 2", "s app", "s work", "s headrace_mark", "i 1 1 2", "i 2 1 3", "t 1 0"]
    lines += ["t 2 0", *(f"a {size:x} 1" for size in range(1, 19)), "+ 11", "a 1 2", "+ 12"]
    lines += ["+ 11", "- 11", "+ 1"] * 9 + ["a 2 2", "+ 13", "+ 1", "a 3 2", "+ 14", "+ 11", ""]
    record = heaptrack_file.HeapRecord("\n".join(lines).encode())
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
