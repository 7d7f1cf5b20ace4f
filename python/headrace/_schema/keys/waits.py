"""The keys of the wait policies."""

from collections.abc import Callable

from headrace import _core
from headrace._schema import values
from headrace._schema.key import Key, Scope
from headrace._schema.values import Choice, Count, Number, Point, Seconds

_HELP = {
    "adaptive": "Spins while that gains throughput, and otherwise sleeps on a futex.",
    "spin": "Polls without sleeping.",
    "block": "Sleeps on a mutex and a condition variable.",
    "futex": "Sleeps on a futex, with no lock.",
    "backoff2": "Polls, then sleeps for a fixed time between polls.",
    "backoff3": "Polls, then naps between polls, then sleeps between them.",
    "managed": "A manager thread switches each channel between block and spin.",
}
POLICY = Choice(lambda: {name: _HELP.get(name, "") for name in _core.wait_policies()})
ON_CHANNELS = Scope("where threads pass messages over a channel", needs_channel=True)


def _with(policy: str, unless: str = "", also: Callable[[Point], bool] = bool) -> Scope:
    return Scope(
        f"with wait={policy}, where there is a channel{unless}",
        lambda point: point.get("wait") == policy and also(point),
        needs_channel=True,
    )


_POLLS = Count(0, 10**7)
_SLEEP = Seconds(least="1us", most="1s")

# fmt: off
KEYS = [
    Key("wait", POLICY, "What a thread does at an empty or a full channel.",
        Scope(f"{ON_CHANNELS.text} of this engine", needs_channel=True)),
    Key("spin.yield", values.flag, "Let a spinner yield when threads outnumber cores.",
        _with("spin")),

    Key("backoff2.polls", _POLLS, "Polls, 100 ns apart, before the first sleep.",
        _with("backoff2")),
    Key("backoff2.sleep", _SLEEP, "The sleep between later polls.", _with("backoff2")),
    Key("backoff3.polls", _POLLS, "Polls, 100 ns apart, before the first nap.", _with("backoff3")),
    Key("backoff3.naps", _POLLS, "Naps before the first sleep.", _with("backoff3")),
    Key("backoff3.nap", _SLEEP, "The length of a nap.", _with("backoff3")),
    Key("backoff3.sleep", _SLEEP, "The sleep between polls after the naps.", _with("backoff3")),

    Key("managed.interval", Seconds(least="10ms"),
        "How often the manager reads and decides. By default, a hundredth of the time so far, "
        "from 10 ms to 1 s.",
        _with("managed")),
    Key("managed.watts_per_throughput", Number(0, 10**6),
        "Percent more power that a switch to nonblocking may cost for each percent of throughput.",
        _with("managed", ", without a cap", lambda point: "managed.power_cap" not in point)),
    Key("managed.power_cap", Number(0, 10**6),
        "Watts up to which a switch to nonblocking is kept, whatever it gains.", _with("managed")),
    Key("managed.pause_intervals", Count(0, 10**6),
        "For how long a node is left alone after a switch of its was rolled back.",
        _with("managed")),
]
# fmt: on
