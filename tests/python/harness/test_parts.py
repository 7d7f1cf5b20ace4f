"""Users' wait policies and allocators, compiled for real."""

from pathlib import Path

import pytest

import headrace
from headrace import InputError

CHANNEL = {"workload": "channel", "tuples": 2000}
FAULTY_WAIT = """
#include <headrace/wait.hpp>
using namespace headrace;
struct Faulty final : WaitPolicy {
  explicit Faulty(const KeyValues& keys) : fault(keys.choice("fault")) {}
  void wait(Condition ready) override {
    if (fault == "early") return;
    if (fault == "crash") __builtin_trap();
    if (fault == "cancel" && !spin_until(ready, now() + kMicrosecond)) sleep_until(ready);
    if (fault == "none") sleep_until(ready);
    while (fault == "race" && !ready()) {  // No second look once it has said that it sleeps.
      state_ = kAsleep;
      futex_wait(state_, kAsleep);
    }
  }
  void wake(Tally& rings) noexcept override {
    const bool is_stranger = rings++ == 0 && was_rung.exchange(true);
    if (fault != "cancel" || !is_stranger) WaitPolicy::wake(rings);
  }
  std::string fault;
  std::atomic<bool> was_rung{false};
};
HEADRACE_WAIT(faulty) {
  part.choice("fault", {"none", "race", "cancel", "early", "crash"}, "").by_default("none");
  part.count("depth", 1, 9, "").by_default(3).when("fault", "race");
  part.makes<Faulty>();
}
"""
FAULTY_ALLOCATOR = """
#include <headrace/allocator.hpp>
#include <thread>
using namespace headrace;
struct Faulty final : std::pmr::memory_resource {
  Faulty(const KeyValues& keys, memory_resource& upstream)
      : fault(keys.choice("fault")), upstream(upstream), blocks(keys.counter("blocks")) {
    if (fault == "greedy") upstream.deallocate(upstream.allocate(1 << 26), 1 << 26);
  }
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    alignas(128) static char arena[1 << 22];
    blocks.add();
    if (fault == "overlap") return arena;
    if (fault == "unaligned") return arena + 1;
    if (fault == "remote" && was_freed_remotely) return arena;
    return upstream.allocate(bytes, alignment);
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    if (fault == "remote" && std::this_thread::get_id() != owner) was_freed_remotely = true;
    if (fault == "crash" && std::this_thread::get_id() != owner) __builtin_trap();
    if (!was_freed_remotely) upstream.deallocate(block, bytes, alignment);
  }
  bool do_is_equal(const memory_resource&) const noexcept override { return false; }
  std::string fault;
  memory_resource& upstream;
  Counter& blocks;
  std::thread::id owner = std::this_thread::get_id();
  std::atomic<bool> was_freed_remotely{false};
};
HEADRACE_ALLOCATOR(flawed) {
  part.choice("fault", {"none", "greedy", "overlap", "unaligned", "remote", "crash"}, "")
      .by_default("none");
  part.counter("blocks");
  part.trait("remote_free");
  part.makes<Faulty>();
}
"""


@pytest.fixture(scope="module")
def workshop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    (folder / "faulty.cpp").write_text(FAULTY_WAIT)
    (folder / "flawed.cpp").write_text(FAULTY_ALLOCATOR)
    (folder / "c++").mkdir()
    headrace.new("wait", folder / "mine")
    headrace.new("allocator", folder / "c++" / "lists")
    return folder


@pytest.fixture(autouse=True)
def in_workshop(workshop, monkeypatch):
    """Each file is compiled once for all tests."""
    monkeypatch.chdir(workshop)
    monkeypatch.setenv("XDG_CACHE_HOME", str(workshop / "cache"))


@pytest.mark.usefixtures("no_pictures")
def test_a_policy_is_swept_by_its_own_keys_stored_and_resumed(tmp_path, monkeypatch, headrace_here):
    keys = ["wait=mine.cpp,futex", "mine.spin=1us,1000ns,2ms", "workload=channel", "tuples=2000"]
    status, _, errors = headrace_here("sweep", *keys, "repeats=1", "--out", tmp_path / "run")
    assert status == 0, errors
    run = tmp_path / "run"
    trials = headrace.load(run)
    assert trials["verified"].all()
    assert set(zip(trials["wait"], trials["mine.spin"].fillna(""), strict=True)) == {
        ("mine.cpp", "1us"),
        ("mine.cpp", "2ms"),
        ("futex", ""),
    }
    own = trials["wait"] == "mine.cpp"
    for column in ("mine.counter.sleeps", "part_compiler"):
        assert list(trials[column].notna()) == list(own)
    assert (run / "parts" / "mine.cpp").read_text() == Path("mine.cpp").read_text()

    next((run / "trials").iterdir()).unlink()
    status, _, errors = headrace_here("resume", run)
    assert (status, "Compiling" in errors, len(headrace.load(run))) == (0, False, 3)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CXX", "no-such-compiler")
    status, table, _ = headrace_here("show", run)
    assert (status, "mine.cpp" in table, "1us" in table) == (0, True, True)
    assert table.count("mine sleeps") == 1
    Path("mine.cpp").write_text("// Another file.")
    with pytest.raises(InputError, match=r"mine\.cpp has changed"):
        headrace.resume(run)


def test_an_allocator_serves_messages_and_blocks_where_its_trait_allows(tmp_path):
    trials = headrace.sweep(
        workload=["channel", "consume", "larson"],
        allocator="c++/lists.cpp+glibc",
        tuples=2000,
        repeats=1,
        out=tmp_path / "run",
    ).set_index("workload")
    assert dict(trials["status"]) == {"channel": "ok", "consume": "ok", "larson": "unsupported"}
    assert set(trials["allocator"]) == {"c++/lists.cpp"}
    assert set(trials["lists.block"]) == {64}
    assert (trials["held_bytes"].dropna() > 0).sum() == 2


def test_a_counter_sums_all_objects_over_the_timed_part_and_is_a_result(tmp_path):
    keys = {"workload": "recycle", "allocator": "flawed.cpp", "tuples": 3000, "warmup": "5ms"}
    trials = headrace.sweep(
        **keys, workers=[1, 2], repeats=1, require="flawed.counter.blocks<10", out=tmp_path / "run"
    )
    assert (trials["warmup_tuples"] > 0).all()
    assert list(headrace.summarize(trials)["flawed.counter.blocks"]) == [3000, 3000]
    assert ["3.00k" in reason for reason in trials.attrs["missed"]] == [True, True]


def test_a_key_reaches_an_external_allocator():
    keys = {
        "workload": "multicast",
        "chain": False,
        "tuples": 2000,
        "allocator": "glibc",
        "batch": 1,
    }
    plain, greedy = (
        headrace.run(**keys, external_allocator="flawed.cpp", flawed={"fault": fault})["held_bytes"]
        for fault in ("none", "greedy")
    )
    assert 0 < plain < 2**26 <= greedy


def test_a_files_policy_measures_a_traces_capacity_and_its_keys_share_one_peak(tmp_path):
    trials = headrace.sweep(
        workload="channel",
        rate="trace",
        duration="50ms",
        trace={"capacity_of": "mine.cpp", "peak": "0.01x"},
        wait=["mine.cpp", "futex"],
        mine={"spin": ["1us", "2us"]},
        repeats=1,
        out=tmp_path / "run",
    )
    assert list(trials["status"]) == ["ok"] * 3
    assert trials["trace_peak_per_s"].nunique() == 1


@pytest.mark.usefixtures("no_pictures")
def test_explain_takes_a_file_and_a_key_applies_only_under_its_condition(tmp_path):
    headrace.explain(**CHANNEL, wait="faulty.cpp", repeats=1, out=tmp_path / "run")
    trials = headrace.load(tmp_path / "run")
    assert list(trials["faulty.fault"]) == ["none"]
    assert "faulty.depth" not in trials


@pytest.mark.parametrize(
    ("key", "stem", "fault", "named"),
    [
        ("wait", "faulty", "race", "misses a wake-up"),
        ("wait", "faulty", "cancel", "cancellation"),
        ("wait", "faulty", "early", "before its condition holds"),
        ("wait", "faulty", "crash", "wakes when it is rung.*signal"),
        ("allocator", "flawed", "overlap", "overlap"),
        ("allocator", "flawed", "unaligned", "not aligned"),
        ("allocator", "flawed", "remote", "another thread may free"),
        ("allocator", "flawed", "crash", "lets another thread free.*signal"),
    ],
)
def test_a_part_that_fails_its_check_is_not_measured(key, stem, fault, named, tmp_path):
    with pytest.raises(InputError, match=f"conformance check.*{named}"):
        headrace.sweep(
            **CHANNEL, **{key: f"{stem}.cpp", stem: {"fault": fault}}, out=tmp_path / "r"
        )
    assert not (tmp_path / "r").exists()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"wait": "mine.cpp", "mine.spn": 1}, r"Did you mean 'mine\.spin'"),
        ({"wait": "mine.cpp", "mine.spin": "2s"}, "out of range"),
        ({"mine.spin": "1us"}, "is not a key"),
        ({"windw.length": 5}, r"Did you mean 'window\.length'"),
        ({"wait": "absent.cpp"}, "no such file"),
        ({"wait": "flawed.cpp"}, "not a HEADRACE_WAIT"),
        ({"wait": "my-wait.cpp", "my-wait.polls": 1}, r"my_my_wait\.cpp"),
        ({"wait": "spin.cpp"}, "is taken"),
        ({"allocator": "window.cpp"}, "is taken"),
        ({"wait": "mine.cpp", "allocator": "c++/mine.cpp"}, "both have their keys under mine"),
    ],
)
def test_a_bad_name_or_key_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        headrace.run(**CHANNEL, **keys)


def test_a_reference_sees_the_default_of_a_files_key():
    Path("e.yaml").write_text("set: {backoff3.nap: '${mine.spin}'}")
    keys = {"wait": ["mine.cpp", "backoff3"], "workload": "channel"}
    points = headrace.sweep("e.yaml", **keys, dry_run=True)
    assert list(points["backoff3.nap"].dropna()) == [1e-5]


@pytest.mark.usefixtures("no_pictures")
def test_a_time_of_a_built_in_part_is_shown_with_its_unit(tmp_path, headrace_here):
    keys = ["workload=channel", "tuples=100", "wait=backoff3", "backoff3.nap=20us,2ms", "repeats=1"]
    status, table, _ = headrace_here("sweep", *keys, "--out", tmp_path / "run")
    assert (status, "20us" in table, "0.002s" in table) == (0, True, True)


@pytest.mark.usefixtures("no_pictures")
@pytest.mark.usefixtures("unlocked")
def test_tune_searches_the_keys_of_a_workload_that_keep_its_work(tmp_path):
    fixed = {"workers": 1, "allocator": "glibc", "tuples": 100, "repeats": 1}
    lookup = {"entries": 10, "hash": "hash_combine"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CXX", "no-such-compiler")  # So only our own tables can run.
        headrace.tune(workload="lookup", lookup=lookup, **fixed, out=tmp_path / "run")
    tried = headrace.load(tmp_path / "run" / "search")
    assert set(tried["lookup.table"]) == {"fixed", "lru"}
    assert tried["lookup.insert_share"].nunique() == 1


def test_a_file_that_does_not_compile_gets_its_first_error():
    warnings = "".join(f"#warning number {number}\n" for number in range(40))
    Path("broken.cpp").write_text(f"{warnings}int first = undeclared;\nint second = unknown;\n")
    with pytest.raises(InputError, match=r"(?s)wait=broken\.cpp.*:41:.*undeclared") as raised:
        headrace.run(**CHANNEL, wait="broken.cpp")
    assert "unknown" not in str(raised.value)


def test_a_bad_declaration_is_refused():
    Path("odd.cpp").write_text(
        "#include <headrace/allocator.hpp>\n"
        'HEADRACE_ALLOCATOR(odd) { part.count("n", 1, 5, "").by_default(6); }'
    )
    with pytest.raises(InputError, match=r"odd\.n=6 is out of range"):
        headrace.run(**CHANNEL, allocator="odd.cpp")


@pytest.mark.usefixtures("no_pictures")
@pytest.mark.usefixtures("unlocked")
def test_tune_ranks_a_files_settings_beside_a_built_in_policy(tmp_path):
    fixed = {**CHANNEL, "allocator": "slab", "batch": 1, "repeats": 1}
    ranked = headrace.tune(
        **fixed, wait=["mine.cpp", "futex"], mine={"spin": ["1us", "1000ns"]}, out=tmp_path / "run"
    )
    tried = headrace.load(tmp_path / "run" / "search")
    assert set(tried["wait"]) == {"mine.cpp", "futex"}
    assert set(tried["mine.spin"].dropna()) == {"1us"}
    assert not ranked.empty


def test_without_a_compiler_only_a_files_points_are_unavailable(tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    keys = {"wait": ["mine.cpp", "futex"], "mine.spin": "1us", "repeats": 1}
    trials = headrace.sweep(**CHANNEL, **keys, out=tmp_path / "run").set_index("wait")
    assert dict(trials["status"]) == {"mine.cpp": "unavailable", "futex": "ok"}


def test_new_never_overwrites_and_refuses_an_unusable_name(in_tmp_path, headrace_here):
    assert headrace_here("new", "workload", "top")[0] == 0
    assert "HEADRACE_WORKLOAD(top)" in Path("top.cpp").read_text()
    for arguments in (["wait", "top"], ["wait", "spin"], ["wait", "a b"], ["policy", "other"]):
        assert headrace_here("new", *arguments)[0] == 2
    assert [path.name for path in in_tmp_path.glob("*.cpp")] == ["top.cpp"]
    assert "HEADRACE_WORKLOAD(top)" in Path("top.cpp").read_text()
