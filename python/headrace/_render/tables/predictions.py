"""The table of a run's predictions, which stands apart from that of its measurements."""

import math
from collections.abc import Callable

import pandas as pd

from headrace._render.tables.model import NO_RESULT, Cell, Column, Remark, Table
from headrace._render.tables.results import keyed_rows, result_column
from headrace._schema.columns import PREDICTED, THROUGHPUT
from headrace._schema.keys.prediction import CORES
from headrace._stats.summary import Points, numbers, texts


def predictions_table(points: Points, per_trial: bool) -> Table | None:
    """Return None unless some point asked for a prediction."""
    if CORES not in points.keys or not (cores := points.keys[CORES].values):
        return None
    rows, keys, _ = keyed_rows(points, per_trial)
    columns = [
        *keys,
        result_column(rows, THROUGHPUT, "measured here"),
        result_column(rows, PREDICTED, "predicted"),
        *_if_any(rows, "prediction_error", "error", "{:+.0%}".format),
        *_if_any(rows, "predicted_cores_needed", "cores needed", lambda each: f"{math.ceil(each)}"),
        Column.of("bottleneck", texts(rows, "predicted_bottleneck", default=NO_RESULT), "key"),
    ]
    remarks = [
        [Remark("note" if math.isfinite(value) else "no prediction", note)] * bool(note)
        for note, value in zip(
            texts(rows, "prediction_note"), numbers(rows, PREDICTED), strict=True
        )
    ]
    target = f"{CORES}={cores[0]}" if len(cores) == 1 else CORES
    return Table(columns, f"Predicted for {target} by a model, and not measured:", (), remarks)


def _if_any(
    rows: pd.DataFrame, name: str, heading: str, show: Callable[[float], str]
) -> list[Column]:
    values = numbers(rows, name).tolist()
    cells = [Cell(show(each), each) if math.isfinite(each) else Cell(NO_RESULT) for each in values]
    return [Column(heading, cells, "number")] * any(map(math.isfinite, values))
