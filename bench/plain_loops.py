"""The applications' plain loops, each checked against its workload before it is timed."""

import functools
import io
import subprocess
import tempfile
from typing import Any

import pandas as pd

from bench.comparison import Measure
from bench.engine import verified_trial
from bench.programs import baseline, run_baseline

# The name of each, and its keys in a trial.
APPLICATIONS: dict[str, dict[str, Any]] = {
    "wordcount": {"workload": "wordcount"},
    "spike": {"workload": "spike"},
    **{
        f"nexmark {query}": {"workload": "nexmark", "nexmark": {"query": query}}
        for query in ("q5", "q7", "q8")
    },
}


def _in_order(results: pd.DataFrame) -> pd.DataFrame:
    return results.sort_values(list(results.columns), ignore_index=True)


@functools.cache
def check_same_results(application: str) -> None:
    """Row by row, over two laps, since times and ids move on with each."""
    name, *arguments = application.split()
    printed = subprocess.check_output([baseline(f"plain_{name}"), *arguments, "results"])
    tuples, rows = printed.split(b"\n", 1)
    with tempfile.TemporaryDirectory() as folder:
        output = {"path": f"{folder}/results.parquet"}
        verified_trial(**APPLICATIONS[application], tuples=int(tuples), output=output)
        expected = pd.read_parquet(output["path"])
    found = pd.read_csv(io.BytesIO(rows), names=list(expected.columns), na_filter=False)
    pd.testing.assert_frame_equal(
        _in_order(found), _in_order(expected), check_dtype=False, rtol=1e-9, obj=application
    )


def plain_loop(application: str) -> Measure:
    def millions_a_second() -> float:
        check_same_results(application)
        name, *arguments = application.split()
        return run_baseline(f"plain_{name}", *arguments) / 1e6

    return millions_a_second
