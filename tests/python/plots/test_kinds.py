"""Speedups, bars, results on x, and latency distributions."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from analysis.synthetic import make_trials, spoil
from harness_support import REPOSITORY, TINY, edit_json, headrace_in_process
from internals import data_of, figure_of

import headrace

pytestmark = [
    pytest.mark.filterwarnings("error::UserWarning"),
    pytest.mark.usefixtures("in_tmp_path"),
]
SCALING = make_trials(workers=[2, 4, 8], allocator=["glibc", "slab"], cores=4)
SCALING["threads"] = SCALING.workers + np.where(SCALING.allocator == "slab", 1, 3)


def line(ax, label):
    return next(each for each in ax.lines if each.get_label() == label)


@pytest.fixture(scope="module")
def stored_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("latency") / "run"
    headrace.sweep(**TINY, workers=[1, 2], repeats=2, out=folder)
    return folder


@pytest.fixture
def trials(stored_run, tmp_path):
    return headrace.load(shutil.copytree(stored_run, tmp_path / "run"))


def give_latencies(trials, row, samples_us):
    values, counts = np.unique(samples_us, return_counts=True)
    pairs = np.column_stack([values * 1000, counts]).tolist()
    columns = {"status": "ok", "latency_max_us": float(values[-1])}
    edit_json(trials.trial_file[row], details={"latency_histogram_ns": pairs}, columns=columns)
    trials.loc[row, "latency_samples"] = len(samples_us)


def test_a_cdf_has_the_share_of_all_samples_within_each_latency(trials):
    random = np.random.default_rng(1)
    samples = [random.integers(1, 500, 700), random.integers(400, 9000, 300)]
    for row, own in enumerate(samples):
        give_latencies(trials, row, own)
    (ax,) = headrace.plot(trials[trials.workers == 1], kind="cdf").axes
    times, percents = ax.lines[0].get_data()
    assert list(times) == list(
        np.quantile(
            np.concatenate(samples), percents / 100 - 1e-9 * (percents > 0), method="inverted_cdf"
        )
    )
    assert (percents[0], percents[-1], ax.get_xscale()) == (0, 100, "log")


def test_a_distribution_of_transit_times_has_their_median():
    trial = headrace.sweep(workload="channel", rate="20k", duration="50ms", repeats=1, retries=0)
    curve = data_of(trial, kind="cdf", y="transit").set_index("y").x
    assert curve[50] == pytest.approx(trial.transit_p50_us[0], rel=0.01)
    assert "Transit" in headrace.plot(trial, kind="box", y="transit").axes[0].get_ylabel()


def test_an_older_run_has_no_distribution_of_transit_times():
    older = REPOSITORY / "tests/python/harness/format1"
    with pytest.raises(headrace.InputError, match="no histogram of transit"):
        headrace.plot(older, kind="cdf", y="transit")


def test_a_heatmap_has_each_median_in_its_cell_and_a_gap_for_a_failure():
    lost = (SCALING.workers == 4) & (SCALING.allocator == "slab")
    trials = spoil(SCALING, lost, status="failed")
    (ax,) = headrace.plot(trials, x="workers", by="allocator", kind="heatmap").axes
    medians = headrace.summarize(trials).pivot(index="allocator", columns="workers")
    wanted = medians["throughput_per_s"].to_numpy(float)
    np.testing.assert_allclose(ax.collections[0].get_array().filled(np.nan), wanted)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["glibc", "slab"]
    written = [float(text.get_text()) * 1e6 for text in ax.texts]
    assert written == pytest.approx(wanted[np.isfinite(wanted)], rel=0.005)


def test_repeats_are_merged_by_their_counts(trials):
    # Averaging the two medians would give about 3,000.
    fast, slow = np.arange(1, 901), np.arange(5001, 6001, 10)
    give_latencies(trials, 0, fast)
    give_latencies(trials, 1, slow)
    merged = np.concatenate([fast, slow])
    one = trials[trials.workers == 1]

    (box,) = data_of(one, kind="box")[["min", "q1", "y", "q3", "max"]].to_numpy()
    assert list(box) == [1, 250, 500, 750, 5991]
    curve = data_of(one, kind="percentiles").set_index("x").y
    assert list(curve[[0, 50, 90, 99, 99.9]]) == [1, 500, 900, merged[989], merged[998]]
    assert curve.index.max() == 99.9

    (ax,) = headrace.plot(one, kind="box").axes
    (patch,) = ax.patches
    assert (patch.get_y(), patch.get_y() + patch.get_height()) == (250, 750)
    assert list(data_of(spoil(one, one.repeat == 1), kind="box")["max"]) == [900]


def test_the_tail_of_a_percentile_curve_is_stretched(trials):
    give_latencies(trials, 0, np.arange(1, 10_001))
    (ax,) = headrace.plot(trials[:1], kind="percentiles").axes
    pixels = ax.transData.transform([(each, 1) for each in (0, 90, 99, 99.9, 99.99)])[:, 0]
    assert np.diff(pixels) == pytest.approx(np.diff(pixels)[0])
    assert pixels[-1] < ax.bbox.x1


def test_distributions_follow_filtered_and_concatenated_rows(trials, stored_run):
    give_latencies(trials, 2, [7, 7, 7])
    other = headrace.load(stored_run).query("workers == 2")
    both = pd.concat([trials[2:3].assign(build="new"), other.assign(build="old")])
    both.attrs = {}
    maxima = data_of(both, kind="box", x="build").set_index("x")["max"]
    assert maxima.to_dict() == {"new": 7, "old": other.latency_max_us.max()}
    assert len(headrace.summarize(both)) == 2


def test_lost_histograms_are_explained(trials):
    with pytest.raises(headrace.InputError, match="column trial_file"):
        headrace.plot(trials.drop(columns="trial_file"), kind="box")
    with pytest.raises(headrace.InputError, match="holds another trial"):
        headrace.plot(trials.assign(latency_samples=trials.latency_samples + 1), kind="box")
    Path(trials.trial_file[0]).unlink()
    with pytest.raises(headrace.InputError, match="load the run again"):
        headrace.plot(trials, kind="percentiles")


def test_the_command_line_takes_a_kind(trials):
    done = headrace_in_process("plot", trials.attrs["folder"], "--kind", "percentiles")
    svg = Path(trials.attrs["folder"], "plots", "latency-percentiles.svg")
    assert str(svg) in done.stdout
    assert "Percentile" in svg.read_text()


def test_a_speedup_counts_the_noise_of_its_base():
    ends = SCALING[(SCALING.allocator == "slab") & SCALING.workers.isin([2, 8])]
    (ratio,) = headrace.compare(ends, by="workers").itertuples()
    data = data_of(SCALING, kind="speedup").query("series == 'slab'").set_index("x")
    assert list(data.loc[8, ["y", "low", "high"]]) == [ratio.ratio, ratio.low, ratio.high]
    assert data.y[2] == 1
    assert np.isnan(data.low[2])
    (ax,) = headrace.plot(SCALING, kind="speedup").axes
    assert line(ax, "ideal").get_xydata()[[0, -1]].tolist() == [[2, 1], [8, 4]]
    assert ax.get_ylim()[1] > 4


def test_less_time_is_a_speedup():
    timed = SCALING.assign(wall_s=8 / SCALING.workers)
    assert list(data_of(timed, kind="speedup", y="wall_s").y) == [1, 2, 4] * 2


def test_a_series_without_its_base_has_no_speedup():
    spoilt = spoil(SCALING, (SCALING.workers == 2) & (SCALING.allocator == "slab"))
    assert set(data_of(spoilt, kind="speedup").series) == {"glibc"}


def test_a_result_can_be_x():
    (ax,) = headrace.plot(SCALING, x="threads").axes
    assert ax.get_xlabel() == "Threads"
    assert list(line(ax, "glibc").get_xdata()) == [5, 7, 11]
    assert list(line(ax, "slab").get_xdata()) == [3, 5, 9]
    assert headrace.plot(SCALING, x="power_w").axes[0].get_xlabel() == "Power, estimated (W)"


def test_a_line_joins_variants_that_differ_in_numbers():
    variants = {f"size_{n}": {"workers": n, "sources": n} for n in (1, 2, 4)}
    trials = make_trials(variants=variants, allocator=["glibc", "slab"])
    (ax,) = headrace.plot(trials.assign(threads=2 * trials.workers), x="threads").axes
    assert list(line(ax, "slab").get_xdata()) == [2, 4, 8]


def test_bars_are_annotated_and_hollow_when_oversubscribed():
    slab = SCALING[SCALING.allocator == "slab"]
    (ax,) = headrace.plot(slab, kind="bar", annotate="threads").axes
    medians = slab.groupby("workers").throughput_per_s.median()
    assert [bar.get_height() for bar in ax.patches] == pytest.approx(list(medians))
    assert [text.get_text() for text in ax.texts] == ["3", "5", "9"]
    assert [bar.get_facecolor() == (1, 1, 1, 1) for bar in ax.patches] == [False, True, True]


def test_times_go_to_scale_when_a_scale_is_given():
    panes = make_trials(**{"window.slide": ["10ms", "20ms", "1s"]})
    data = data_of(panes, x="window.slide", xscale="linear")
    assert (list(data.x), data.x_name[0]) == ([10, 20, 1000], "window.slide (ms)")


def test_a_series_looks_the_same_in_every_plot_of_a_picture():
    left, right = figure_of(SCALING, {}, {"by": "allocator", "where": {"allocator": "slab"}}).axes
    assert line(right, "slab").get_color() == line(left, "slab").get_color()
    assert line(right, "slab").get_color() != line(left, "glibc").get_color()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"kind": "box", "y": "power_w"}, "takes no y"),
        ({"kind": "percentiles", "x": "workers"}, "takes no x"),
        ({"kind": "bar", "x": "threads"}, "Give a key as x"),
        ({"kind": "speedup", "x": "allocator"}, "not always a number"),
        ({"x": "thread"}, "Did you mean 'threads'"),
        ({"x": "dram_energy_j"}, "No point has both"),
        ({"annotate": "status"}, "not a measured number"),
    ],
)
def test_impossible_plots_are_refused(entry, message):
    with pytest.raises(headrace.InputError, match=message):
        headrace.plot(SCALING, **entry)
