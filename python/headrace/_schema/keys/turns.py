"""The key that says whether trials take turns, and where they can."""

from headrace._schema.key import Key, Scope
from headrace._schema.parts import with_trait
from headrace._schema.runtimes import JVM_RUNTIMES
from headrace._schema.values import Point, Seconds

AUTO = "auto"
NONE = "none"


def _length(given: object) -> str | float:
    if given in (AUTO, NONE):
        return str(given)
    try:
        return Seconds(least="1ms")(given)
    except ValueError:
        raise ValueError(f"is not {AUTO}, {NONE} or a time of 1ms or more, such as 20ms.") from None


def may_take_turns(point: Point) -> bool:
    return (
        "duration" in point
        and point.get("rate", "max") == "max"
        and "timeline.interval" not in point
        and point.get("wait") not in with_trait("wait", "managed")
        and point.get("runtime") not in JVM_RUNTIMES
    )


TURN = Key(
    "turn",
    _length,
    "How long a trial runs before another of its group has a turn: auto (the default) for as short "
    "a time as changes no result, a time such as 20ms, or none for whole trials.",
    Scope(
        "to trials that run flat out for a duration, with no timeline, manager or JVM",
        may_take_turns,
    ),
    for_engine=False,
    implied=AUTO,
)
