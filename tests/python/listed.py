"""The names that `headrace list` gives."""

import headrace

METRICS = list(headrace.list("metrics")["name"])
PATTERNS = list(headrace.list("patterns")["name"])
WAITS = list(headrace.list("waits")["name"])

_KEYS = headrace.list("keys").set_index("name")["values"]
AGGREGATES = _KEYS["aggregate"].split(", ")
_INPUT_KEYS = {name.removeprefix("input.") for name in _KEYS.index if name.startswith("input.")}
# The others choose what is read, and these say how.
READ_OPTIONS = sorted(_INPUT_KEYS - {"path", "key", "values", "time", "time_unit", "from", "to"})
