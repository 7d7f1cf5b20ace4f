"""workload=lookup, as a user runs it."""

import pandas as pd
import pytest
from harness_support import forecast_of, hide_libraries, ran

import headrace
from headrace import InputError

pytestmark = pytest.mark.usefixtures("in_tmp_path", "shared_cache")


# Each case compiles one file.
@pytest.mark.parametrize(
    ("tables", "hashes"),
    [
        (["fixed", "lru"], ["hash_combine", "xxhash"]),
        (["tbb_unordered", "tbb_hash"], ["hash_combine"]),
        (["cuckoo"], ["xxhash"]),
        pytest.param(["tbb_unordered", "tbb_hash"], ["xxhash"], marks=pytest.mark.slow),
        pytest.param(["cuckoo"], ["hash_combine"], marks=pytest.mark.slow),
    ],
)
def test_each_table_answers_right_under_each_hash_while_threads_insert(tables, hashes):
    lookup = {"table": tables, "hash": hashes}
    lookup |= {"entries": 1000, "insert_share": 0.3}
    trials = headrace.sweep(
        workload="lookup", lookup=lookup, workers=3, tuples=50_001, repeats=1, out="run"
    )
    assert list(ran(trials)["verified"]) == [True] * len(tables) * len(hashes)
    assert set(trials["tuples_in"]) == {50_001}
    assert set(trials["threads"]) == {3}
    assert "allocations" not in trials.dropna(axis="columns", how="all")


@pytest.mark.parametrize(
    ("insert_share", "length"),
    [(1, {"tuples": 1000, "warmup": "5ms"}), (0, {"duration": "10ms"})],
)
def test_a_table_of_one_entry_serves_only_inserts_or_none(insert_share, length):
    lookup = {"entries": 1, "insert_share": insert_share}
    trial = headrace.run(workload="lookup", lookup=lookup, workers=2, **length)
    assert trial["verified"], trial["error"]


@pytest.mark.parametrize(
    ("argument", "advice"),
    [
        ("duration=1s", "give tuples in place of duration"),
        ("allocator=slab", "give a malloc"),
        ("tuples=1e12", "lower tuples"),
    ],
)
def test_what_cannot_be_measured_is_unsupported(argument, advice):
    status, reason = forecast_of("workload=lookup", argument)
    assert status == "unsupported"
    assert advice in reason


def test_a_share_above_one_is_refused():
    with pytest.raises(InputError, match="from 0 to 1"):
        headrace.run(workload="lookup", lookup={"insert_share": 5})


def test_a_library_that_is_not_installed_is_named(monkeypatch):
    hide_libraries(monkeypatch)
    assert forecast_of("workload=lookup")[0] == "ready"
    status, reason = forecast_of("workload=lookup", "lookup.table=cuckoo", "lookup.hash=xxhash")
    assert status == "unavailable"
    assert "libcuckoo-dev" in reason
    assert "libxxhash-dev" in reason
    assert "libcuckoo-dev" in headrace.doctor().set_index("check")["remedy"]["libcuckoo"]


@pytest.mark.parametrize("name", ["hash_combine", "xxhash"])
def test_shell_model_gives_the_same_matrix_under_either_hash(name):
    trial = headrace.run(workload="shell_model", shell_model={"hash": name, "scale": 0.05})
    ran(pd.DataFrame([trial]))
    assert trial["verified"]
