"""What a trial's file holds beyond its row: its samples over time, and its latencies."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from headrace._errors import InputError
from headrace._schema.columns import SAMPLED, THROUGHPUT, TIME, TRIAL_FILE
from headrace._store.manifest import DAMAGE
from headrace._store.trials import Trial, read_trial

NS_PER_US = 1000


class _OtherTrialError(Exception):
    pass


def read_samples(path: str, wall_s: float = math.nan) -> pd.DataFrame:
    """`wall_s`, where the row has it, shows that the file is still the row's."""
    with _trial_in(path, "samples") as trial:
        if not (math.isnan(wall_s) or math.isclose(wall_s, trial.columns["wall_s"])):
            raise _OtherTrialError
        samples = pd.DataFrame(trial.details.get("timeline", {}), columns=[TIME, *SAMPLED])
        samples = samples.astype(np.float64)
    return samples.assign(tuples_per_j=samples[THROUGHPUT] / samples["power_w"])


def read_histogram(path: str, quantity: str, count: float) -> tuple[NDArray[np.float64], float]:
    """Return the pairs of a bucket in ns and its count, and the maximum in us.

    `quantity` is latency or transit. `count` is the row's latency samples, if it has them.
    """
    with _trial_in(path, "latencies") as trial:
        if not math.isnan(count) and _buckets(trial, "latency")[:, 1].sum() != count:
            raise _OtherTrialError
        if f"{quantity}_histogram_ns" in trial.details:
            buckets = _buckets(trial, quantity)
            largest = trial.columns.get(f"{quantity}_max_us")
            return buckets, float(largest or buckets[:, 0].max(initial=0) / NS_PER_US)
    raise InputError(
        f"{path!r} was stored by a version that kept no histogram of {quantity} times. Sweep "
        f"again, or plot y={quantity}_p50_us or {quantity}_p99_us."
    )


def _buckets(trial: Trial, quantity: str) -> NDArray[np.float64]:
    return np.array(trial.details[f"{quantity}_histogram_ns"], dtype=np.float64).reshape(-1, 2)


@contextmanager
def _trial_in(path: str, subject: str) -> Iterator[Trial]:
    if not path:
        raise InputError(
            f"The {subject} are read from the file that the column {TRIAL_FILE} names, and these "
            "trials name none. Pass what headrace.load or headrace.sweep returns, with that column."
        )
    try:
        yield read_trial(Path(path))
    except (OSError, _OtherTrialError, *DAMAGE) as error:
        state = "holds another trial" if isinstance(error, _OtherTrialError) else "is damaged"
        problem = error.strerror if isinstance(error, OSError) else f"the file {state}"
        raise InputError(
            f"Cannot read the {subject} in {path!r}: {problem}. If the run or the current folder "
            "has moved, load the run again."
        ) from None
