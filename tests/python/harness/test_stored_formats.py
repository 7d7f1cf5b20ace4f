"""Runs that earlier releases stored."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import headrace


@pytest.fixture
def run(in_tmp_path):
    return Path(shutil.copytree(Path(__file__).with_name("format1"), "run"))


def test_format_1_loads_whole_and_later_columns_are_null(run):
    trials = headrace.load(run).set_index("trial_file")
    files = sorted((run / "trials").iterdir())
    assert len(trials) == len(files) == 4
    for file in files:
        stored = json.loads(file.read_text())
        for name, value in (stored["keys"] | stored["columns"]).items():
            loaded = trials.loc[str(file), name]
            assert pd.isna(loaded) if value is None else loaded == value, name
    assert trials["allocations"].isna().all()
    assert headrace.plot(trials.reset_index(), kind="percentiles").axes[0].lines


def test_its_sweep_is_still_the_same_sweep(run):
    (run / "trials" / "00000-000-0.json").unlink()
    trials = headrace.sweep(str(run / "experiment.yaml"), out=run)
    assert len(trials) == 4 and trials["allocations"].notna().any()


def test_a_channel_sweep_from_before_slots_goes_on_under_slab(in_tmp_path):
    keys = {"workload": "channel", "tuples": 1000, "repeats": 1, "out": "run"}
    headrace.sweep(allocator="slab", **keys)
    with pytest.raises(headrace.InputError, match="differs in allocator"):
        headrace.sweep(**keys)
    manifest = json.loads(Path("run/manifest.json").read_text())
    del manifest["points"][0]["channel.queue"]
    Path("run/manifest.json").write_text(json.dumps(manifest))
    next(Path("run/trials").iterdir()).unlink()
    assert list(headrace.sweep(**keys)["allocator"]) == ["slab"]
