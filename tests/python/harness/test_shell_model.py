"""The stand-in for LSU3shell, as a user runs it."""

import pytest
from harness_support import points_of
from internals import job_of

import headrace
from headrace import InputError

pytestmark = pytest.mark.usefixtures("in_tmp_path")
SMALL = {"workload": "shell_model", "shell_model.scale": 0.05}


def test_each_remedy_saves_allocations_on_the_same_work():
    remedies = {"shell_model.pool": [False, True], "shell_model.small_vector": [False, True]}
    trials = headrace.sweep(**SMALL, **remedies, workers=2, repeats=1, out="run")
    assert trials["verified"].all()
    assert set(trials["tuples_in"]) == {150}
    assert set(trials["allocator"]) == {"glibc"}
    calls = trials.set_index(list(remedies))["allocations"]
    assert calls[True, True] < calls[True, False] < calls[False, False]
    assert calls[True, True] < calls[False, True] < calls[False, False]


def test_static_alone_cannot_serve_it():
    trials = headrace.sweep(**SMALL, allocator=["pool", "static"], repeats=1, out="run")
    pool, static = trials.sort_values("allocator").itertuples()
    assert pool.verified
    assert pool.held_bytes > 0
    assert static.status == "unsupported"
    assert "try pool" in static.error


def test_only_pools_can_be_shared():
    points = points_of(
        "workload=shell_model", "shell_model.pool=false,true", "shell_model.shared_pool=false,true"
    )
    assert [point.get("shell_model.shared_pool") for point in points] == [None, False, True]


def test_its_work_is_fixed(capsys):
    (point,) = points_of("workload=shell_model", "tuples=100")
    assert not {"tuples", "duration"} & point.keys()
    assert "tuples is ignored" in capsys.readouterr().err
    small, large = (job_of("workload=shell_model", f"shell_model.scale={n}") for n in (1, 10))
    assert large.timeout_s > 5 * small.timeout_s


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [("dataset", "E", "A, B, C, D"), ("scale", 0, "out of range"), ("pool", "shared", "true")],
)
def test_bad_values_are_refused(key, value, message):
    with pytest.raises(InputError, match=message):
        headrace.run(workload="shell_model", shell_model={key: value})
