"""The keys of applications: their own, and those that they share with window queries."""

from dataclasses import replace

from headrace._schema import inputs, values
from headrace._schema.key import Key, Scope, only_for

_SHARED = (
    *("runtime", "pattern", "sources"),
    *("first_workers", "second_workers", "fusion", "inner_fusion"),
)
_SHARED_BY_GENERATORS = ("keys", "skew", "time_step")

# fmt: off
KEYS = only_for(("application",), "to applications", [
    Key("input.texts", values.columns, "The columns that an application reads as text.",
        inputs.FROM_FILE, for_engine=False, is_text=True, takes_list=True),
    Key("input.save_to", values.text,
        "A folder for the generated input, a Parquet file for each stream, where only one trial "
        "runs. That sends exactly those tuples once, and closes every window at their end.",
        Scope("to applications, without input.path", lambda point: not inputs.reads_file(point)),
        for_engine=False, is_text=True, excludes="duration"),
    Key("check.budget", values.Seconds(),
        "How long the sequential run that checks a trial may take; by default three times the "
        "timed part, and at least 5s.", keeps_work=True),
])
# fmt: on


def shared(key: Key) -> Key:
    if key.name not in (*_SHARED, *_SHARED_BY_GENERATORS):
        return key
    text = key.applies.text.replace("workloads with windows", "window queries and applications")
    scope = replace(key.applies, text=text, kinds=(*key.applies.kinds, "application"))
    return replace(key, applies=scope)
