"""The names that `headrace list` gives."""

import headrace

METRICS = list(headrace.list("metrics")["name"])
PATTERNS = list(headrace.list("patterns")["name"])
WAITS = list(headrace.list("waits")["name"])

_KEYS = headrace.list("keys").set_index("name")["values"]
AGGREGATES = _KEYS["aggregate"].split(", ")
_INPUT_KEYS = {name.removeprefix("input.") for name in _KEYS.index if name.startswith("input.")}
# These choose what is read or saved, and the others say how.
_CHOOSING = {"path", "key", "values", "texts", "time", "time_unit", "from", "to", "save_to"}
READ_OPTIONS = sorted(_INPUT_KEYS - _CHOOSING)
