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
