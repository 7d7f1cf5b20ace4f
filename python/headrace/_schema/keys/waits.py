"""The keys of the wait policies."""

from headrace._schema.key import Key, Scope
from headrace._schema.keys.parts import keys_of, part_choice
from headrace._schema.parts import Part, parts_of

POLICY = part_choice("wait")
ON_CHANNELS = Scope("where threads pass messages over a channel", needs_channel=True)


def _keys_of(policy: Part) -> list[Key]:
    text = f"with wait={policy.name}, where there is a channel"
    return keys_of(policy, Scope(text, lambda point: point.get("wait") == policy.name, True))


KEYS = [
    Key(
        "wait",
        POLICY,
        "What a thread does at an empty or a full channel: a policy's name, or its .cpp file.",
        ON_CHANNELS,
    ),
    *(key for policy in parts_of("wait").values() for key in _keys_of(policy)),
]
