"""The calls that say what headrace and this machine offer."""

import pandas as pd

from headrace._api.notebook import as_prose
from headrace._tools.catalog.doctor import examine
from headrace._tools.catalog.topics import rows_of


def list_topic(topic: str | None = None) -> pd.DataFrame:
    """Return the workloads, patterns, allocators, waits, queues, keys, metrics or experiments.

    Without a topic, return the names under each.
    """
    return as_prose(pd.DataFrame(rows_of(topic)))


def doctor() -> pd.DataFrame:
    """Return what this machine can measure: a row per `check`, with a `remedy` unless `ok`."""
    return as_prose(pd.DataFrame(examine()))
