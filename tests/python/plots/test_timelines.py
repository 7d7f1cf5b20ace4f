"""Timelines, drawn from trial files whose samples a test can predict."""

import json

import numpy as np
import pandas as pd
import pytest
from analysis.synthetic import make_trials, spoil
from internals import figure_of
from matplotlib.figure import Figure
from plots.pictures import check_plot, draw_figure, plot_command

import headrace
from headrace import InputError

TIMES = np.arange(1, 21) / 10
OFFERED = 1e6 * (1.5 - np.cos(np.pi * TIMES))
CAPACITIES = {"spin": 3e6, "block": 2e6}


def with_samples(trials, folder):
    """Later repeats are sampled a little later, and the third draws far more power."""
    paths = []
    for number, trial in enumerate(trials.to_dict("records")):
        offered = OFFERED * trial.get("trace.peak", 1)
        samples = {
            "time_s": (TIMES + trial["repeat"] / 100).tolist(),
            "offered_per_s": offered.tolist(),
            "throughput_per_s": np.minimum(offered, CAPACITIES[trial["wait"]]).tolist(),
            "power_w": [(4, 5, 60)[trial["repeat"]]] * 20,
            "cpu_cores": [1.5] * 20,
            "rss_bytes": [2**25] * 20,
            "nonblocking_channels": [int(trial["wait"] == "spin")] * 20,
        }
        paths.append(folder / f"{number}.json")
        columns = {"status": "ok", "wall_s": 2}
        document = {"started": "", "engine_sha256": "", "keys": {}, "columns": columns}
        paths[-1].write_text(json.dumps(document | {"details": {"timeline": samples}}))
    trials.insert(0, "timeline.interval", 0.1)
    return trials.assign(trial_file=list(map(str, paths)))


@pytest.fixture
def trials(tmp_path):
    return with_samples(make_trials(3, wait=["spin", "block"]), tmp_path)


def lines(ax, label):
    return [line for line in ax.lines if line.get_label() == label]


def ylabels(figure):
    return [" ".join(ax.get_ylabel().split()) for ax in figure.axes]


@pytest.mark.parametrize("from_samples", [False, True])
def test_the_default_stack_shows_medians_under_one_offered_line(trials, from_samples):
    if from_samples:
        figure = headrace.plot(headrace.timeline(trials))
    else:
        figure = headrace.plot(trials, kind="timeline")
    rates, power, _, modes = figure.axes
    assert ylabels(figure) == [
        "Throughput (M tuples/s)",
        "Power, estimated (W)",
        "CPU (cores)",
        "Nonblocking channels",
    ]
    assert [ax.get_xlabel() for ax in figure.axes] == ["", "", "", "Time (s)"]
    (offered,) = lines(rates, "offered")
    assert offered.get_ydata() == pytest.approx(OFFERED)
    assert lines(rates, "block")[0].get_ydata() == pytest.approx(np.minimum(OFFERED, 2e6))
    assert set(lines(power, "spin")[0].get_ydata()) == {5}
    assert lines(modes, "spin")[0].get_drawstyle() == "steps-pre"
    assert lines(power, "spin")[0].get_linewidth() > 2 * lines(power, "block")[0].get_linewidth()


def test_a_day_stretches_the_duration_over_24_hours(trials):
    trials, entry = trials.assign(duration=4.0), {"kind": "timeline", "as_day": True}
    rates, *_, last = figure_of(trials, entry).axes
    assert (last.get_xlabel(), last.get_xlim()) == ("Hour of the day", (0, 24))
    for label in ("offered", "spin"):
        assert lines(rates, label)[0].get_xdata() == pytest.approx(6 * TIMES, abs=0.13)
    with pytest.raises(InputError, match="kind=timeline"):
        check_plot({"as_day": True})


def test_rates_that_differ_get_their_own_lines_and_other_keys_their_own_stacks(tmp_path):
    trials = with_samples(
        make_trials(1, wait=["spin", "block"], **{"trace.peak": [1, 2]}), tmp_path
    )
    figure = headrace.plot(trials, y="throughput_per_s,cpu_cores", by="trace.peak", kind="timeline")
    assert [ax.get_title() for ax in figure.axes] == ["wait=spin", "", "wait=block", ""]
    assert len(lines(figure.axes[0], "offered")) == 2


def test_estimates_and_failures_stay_out_of_measured_power(trials):
    trials = spoil(trials, trials["repeat"] == 1)
    trials.loc[trials["repeat"] == 0, "energy_source"] = "rapl"
    figure = headrace.plot(trials, y=["power_w", "tuples_per_j"], kind="timeline")
    assert not any("estimated" in label for label in ylabels(figure))
    assert set(lines(figure.axes[0], "spin")[0].get_ydata()) == {4}
    assert lines(figure.axes[1], "spin")[0].get_ydata() == pytest.approx(OFFERED / 4)


def test_a_filtered_and_extended_timeline_is_drawn_into_axes(trials):
    samples = headrace.timeline(trials).query("time_s > 1.05")
    samples = samples.assign(served=samples["throughput_per_s"] / samples["offered_per_s"])
    ax = Figure().add_subplot()
    headrace.plot(samples, "time_s", "served", "wait", ax=ax)
    assert lines(ax, "spin")[0].get_ydata().tolist() == [1] * 10
    assert ax.get_xlim()[0] > 1
    with pytest.raises(InputError, match="one panel"):
        headrace.plot(samples, y=["served", "power_w"], ax=ax)
    with pytest.raises(InputError, match="is a timeline"):
        headrace.summarize(samples)


def test_a_timeline_is_a_panel_of_a_picture_with_its_data(trials, tmp_path):
    specs = [{"kind": "timeline", "y": ["throughput_per_s", "power_w"]}, {"kind": "bar"}]
    draw_figure(trials, tmp_path / "day", *specs)
    data = pd.read_csv(tmp_path / "day/figure.csv")
    counts = data[data["kind"] == "timeline"].groupby(["y_name", "series"]).size()
    assert counts.to_dict() == {
        ("offered_per_s", "offered"): 20,
        **{(y, wait): 20 for y in specs[0]["y"] for wait in CAPACITIES},
    }
    assert data[data["y_name"] == "power_w"]["estimated"].all()


def test_sampled_trials_have_a_timeline_among_their_default_plots(trials, tmp_path):
    only_power = trials.assign(throughput_per_s=None, latency_p99_us=None, peak_rss_bytes=None)
    plot_command(only_power, tmp_path / "run")
    assert {path.stem for path in tmp_path.glob("run/plots/*")} == {"power", "timeline"}


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"y": "latency_p99_us"}, "not sampled over time"),
        ({"x": "wait"}, "time on x"),
        ({"best": "wait"}, "takes no best"),
        ({"ylabel": "Watts"}, "one axis"),
        ({"by": "wiat"}, "not a key"),
        ({"kind": "line", "y": "cpu_cores"}, "kind=timeline"),
    ],
)
def test_a_bad_entry_is_refused_before_any_trial(entry, message):
    with pytest.raises(InputError, match=message):
        check_plot({"kind": "timeline"} | entry)
