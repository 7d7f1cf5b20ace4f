import numpy as np
import pytest
from analysis.synthetic import make_trials, spoil
from internals import data_of, figure_of
from plots.pictures import check_plot

from headrace import InputError, compare

ENTRY = {"x": "workers", "by": "allocator", "relative_to": "jemalloc"}
ALLOCATORS = ["glibc", "jemalloc", "slab"]


def relative(trials, **changes):
    return data_of(trials, **ENTRY | changes)


def test_each_mark_is_compared_with_the_base_of_its_own_x_and_panel():
    trials = make_trials(workers=[1, 2], allocator=ALLOCATORS, ownership=["wrapper", "copy"])
    table = compare(trials, by="allocator", baseline="jemalloc")
    ratios = table.set_index(["ownership", "workers", "allocator"])["ratio"]
    data = relative(trials)
    assert len(data) == 8 and set(data.series) == {"glibc", "slab"}
    assert set(data.y_name) == {"throughput_per_s (% above jemalloc)"}
    for mark in data.itertuples():
        place = mark.panel.removeprefix("ownership="), mark.x
        assert mark.y == pytest.approx(100 * (ratios[(*place, mark.series)] - 1))
        assert (mark.low < mark.y < mark.high, mark.interval) == (True, "paired")


def test_a_base_without_x_serves_every_x_and_a_failed_base_leaves_a_gap():
    trials = make_trials(1, workers=[1, 2], pattern=["seq", "key_farm"])
    trials["throughput_per_s"] = 100 + 50 * trials.workers.fillna(0)
    assert list(relative(trials, by="pattern", relative_to="seq").y) == [50, 100]
    trials = make_trials(1, workers=[1, 2], allocator=ALLOCATORS[:2])
    trials = spoil(trials, (trials.workers == 1) & (trials.allocator == "jemalloc"))
    assert list(np.isnan(relative(trials).y)) == [True, False]


def test_a_mark_inherits_the_doubts_of_its_base():
    trials = make_trials(1, workers=[1], allocator=ALLOCATORS[:2])
    trials["oversubscribed"] = trials.allocator == "jemalloc"
    assert relative(trials).oversubscribed.all()


def test_negative_bars_hang_from_zero_inside_the_axes():
    trials = make_trials(workers=[1, 2], allocator=ALLOCATORS[:2]).assign(threads=3)
    entry = ENTRY | {"kind": "bar", "annotate": "threads", "labels": {"jemalloc": "je"}}
    (ax,) = figure_of(trials, entry).axes
    bottom, top = ax.get_ylim()
    assert bottom < relative(trials).low.min() < -50 and top > 0
    assert [text.xy[1] for text in ax.texts] == [0, 0]
    assert ax.get_ylabel() == "Throughput above je (%)"


def test_a_base_that_is_absent_or_never_ok_is_refused():
    trials = make_trials(1, workers=[1], allocator=ALLOCATORS)
    with pytest.raises(InputError, match=r"no value of allocator.*Did you mean 'jemalloc'"):
        relative(trials, relative_to="jemaloc")
    with pytest.raises(InputError, match="nothing to draw relative to jemalloc"):
        relative(spoil(trials, trials.allocator == "jemalloc"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"by": None}, "there is no by"),
        ({"kind": "speedup"}, "takes no relative_to"),
        ({"kind": "timeline", "x": None}, "takes no relative_to"),
        ({"x": "threads"}, "Give a key as x"),
    ],
)
def test_mistakes_are_found_before_any_trial(change, message):
    with pytest.raises(InputError, match=message):
        check_plot(ENTRY | change)
