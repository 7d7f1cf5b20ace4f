"""Writing the windows that a trial computed to `output.path`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from pyarrow import feather

from headrace._tables import write_table
from headrace._trial.job import Job


def write_output(job: Job, results: Mapping[str, bytes]) -> None:
    """Write key, start, end and the aggregate, sorted by key and start."""
    ids = np.frombuffer(results["keys"], np.uint32)
    starts = np.frombuffer(results["starts"], np.int64)
    values = np.frombuffer(results["values"], np.float64)
    aggregate = job.settings["aggregate"]
    frame = pd.DataFrame(
        {
            "start": starts,
            "end": starts + job.settings["window.length"],
            aggregate: values.astype(np.int64) if aggregate == "count" else values,
        }
    )
    order = ["start"]
    if job.input is None:
        frame.insert(0, "key", ids)
        order.insert(0, "key")
    elif "input.key" in job.point:
        labels = feather.read_table(job.input.labels)
        name = "key" if labels.column_names[0] in frame else labels.column_names[0]
        frame.insert(0, name, labels[0].take(ids).to_pandas(types_mapper=pd.ArrowDtype))
        order.insert(0, name)
    write_table(frame.sort_values(order, ignore_index=True), str(job.point["output.path"]))
