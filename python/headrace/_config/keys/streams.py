"""The keys of channels, and of the rate at which tuples enter them."""

from headrace import _core
from headrace._config import values
from headrace._config.key import Key, Scope, only_for
from headrace._config.values import Choice, Count, Number, one_of

_REPLAYED = Scope("with rate=replay", lambda point: point["rate"] == "replay")
_PACED = Scope("unless rate=max", lambda point: point["rate"] != "max")
_ON_CHANNELS = Scope("where threads pass messages over a channel", needs_channel=True)
_SPINNING = Scope(
    "with wait=spin, where there is a channel",
    lambda point: point.get("wait") == "spin",
    needs_channel=True,
)
_WAIT_HELP = {
    "adaptive": "Spins while traffic is dense, and sleeps on a futex when it is not.",
    "spin": "Polls without sleeping.",
    "block": "Sleeps on a mutex and a condition variable.",
}
_WAITS = Choice(lambda: {name: _WAIT_HELP.get(name, "") for name in _core.wait_policies()})


def _for_streams(keys: list[Key]) -> list[Key]:
    return only_for(("windows", "stream"), "to streaming workloads", keys)


# fmt: off
CHAINING = _for_streams([
    Key("chain", values.flag, "Run light nodes on a neighbour's thread, not on their own."),
])

CHANNELS_AND_RATES = _for_streams([
    Key("wait", _WAITS, "What a thread does at an empty or a full channel.", _ON_CHANNELS),
    Key("spin.yield", values.flag, "Let a spinner yield when threads outnumber cores.", _SPINNING),
    Key("batch", Count(1, 10**6), "Most tuples in a message."),
    Key("capacity", Count(1, 10**6), "Messages that a channel holds.", _ON_CHANNELS),

    Key("rate", values.rate,
        "Tuples a second; max for as many as the graph takes; sustainable to search for the most "
        "at which no backlog grows; or replay to follow the input's own times."),
    Key("speedup", Number(0.001, 10**12), "How many times faster than its own times the input is "
        "replayed.", _REPLAYED),
    Key("pacing", one_of(sleep="", spin=""), "What the source does when it is ahead.", _PACED),
])
# fmt: on
