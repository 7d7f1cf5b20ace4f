"""Samples over time, through whole trials."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness_support import TINY, headrace_in_process

import headrace
from headrace import InputError

pytestmark = pytest.mark.usefixtures("in_tmp_path")
SMALL = {"keys": 4, "window.length": 20, "timeline.interval": "20ms", "duration": 0.2}


def total(samples, column):
    return samples[column] @ np.diff(samples["time_s"], prepend=0)


def sampled_trial(**keys):
    trials = headrace.sweep(out="run", repeats=1, **keys)
    assert trials["status"].tolist() == ["ok"]
    return trials.iloc[0], headrace.timeline(trials)


@pytest.mark.parametrize(
    "keys",
    [
        SMALL | {"rate": "20k", "warmup": 0.1},
        SMALL | {"rate": "sustainable", "duration": 0.1},
        SMALL | {"rate": "max", "workers": 2},
        *(
            {"workload": name, "workers": 2, "timeline.interval": "20ms", "duration": 0.1}
            for name in ("recycle", "larson", "consume", "knary")
        ),
    ],
    ids=lambda keys: keys.get("workload") or keys["rate"],
)
def test_samples_add_up_to_the_trial_that_is_reported(keys, monkeypatch):
    monkeypatch.setenv("HEADRACE_SYSFS", "nowhere")
    trial, samples = sampled_trial(**keys)
    assert len(samples) > 1
    assert (np.diff(samples["time_s"], prepend=0) > 0).all()
    assert samples["time_s"].iloc[-1] == pytest.approx(trial["wall_s"])
    assert total(samples, "throughput_per_s") == pytest.approx(trial["tuples_in"])
    assert total(samples, "cpu_cores") == pytest.approx(trial["cpu_s"])
    assert total(samples, "power_w") == pytest.approx(trial["energy_j"])
    assert set(samples["energy_source"]) == {"estimated"}
    assert samples["rss_bytes"].between(2**20, 1.1 * trial["peak_rss_bytes"]).all()
    if keys.get("rate") == "20k":
        assert total(samples, "offered_per_s") == pytest.approx(4000, rel=0.02)
    if keys.get("rate", "max") == "max":
        assert samples["offered_per_s"].isna().all()
    if "workload" in keys:
        assert samples["nonblocking_channels"].isna().all()
        assert trial["threads"] == 2 + (keys["workload"] == "consume")


def test_a_trace_is_sampled_without_being_asked():
    keys = {"workload": "channel", "rate": "trace", "trace.peak": "50k", "duration": 1}
    _, samples = sampled_trial(**keys)
    assert 20 < len(samples) < 150
    assert samples["offered_per_s"].max() > 5 * samples["offered_per_s"].min()


def test_a_timeline_has_the_swept_keys_and_follows_a_filter():
    keys = {"workload": "channel", "timeline.interval": "20ms", "duration": 0.1}
    trials = headrace.sweep(out="run", wait=["spin", "block"], repeats=2, **keys)
    samples = headrace.timeline("run")
    assert "workload" not in samples
    assert samples.groupby(["wait", "repeat"]).ngroups == 4
    modes = samples.groupby("wait")["nonblocking_channels"]
    assert modes.max()["block"] == 0 < modes.median()["spin"]

    kept = headrace.timeline(trials.query("wait == 'block' and repeat == 1"))
    expected = samples.query("wait == 'block' and repeat == 1").reset_index(drop=True)
    pd.testing.assert_frame_equal(kept, expected.drop(columns="spin.yield"))

    done = headrace_in_process("plot", "run", "--kind", "timeline", "--y", "power_w,rss_bytes")
    assert "power-rss_bytes-timeline.png" in done.stdout

    Path(trials["trial_file"][0]).write_bytes(Path(trials["trial_file"][1]).read_bytes())
    with pytest.raises(InputError, match="holds another trial"):
        headrace.timeline(trials)


def test_trials_without_samples_name_the_key():
    trials = headrace.sweep(out="run", repeats=1, **TINY)
    for call in (headrace.timeline, lambda run: headrace.plot(run, kind="timeline")):
        with pytest.raises(InputError, match=r"timeline\.interval"):
            call(trials)


def test_an_interval_that_is_too_short_is_refused():
    with pytest.raises(InputError, match="from 1ms"):
        headrace.run(**{"timeline.interval": "10us"})
