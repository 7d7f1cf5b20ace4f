"""What a key is: how its value is read, and when it has any effect."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import get_args

from headrace._errors import InputError
from headrace._schema.values import Point, Value
from headrace._schema.workloads import Kind

_LONGEST_ECHO = 200


@dataclass(frozen=True)
class Scope:
    """When a key applies. `text` ends the sentence "it applies ..."."""

    text: str
    test: Callable[[Point], bool] = lambda _: True
    needs_channel: bool = False
    kinds: tuple[Kind, ...] = get_args(Kind)  # `test` sees only the keys of the point's kind.

    def holds(self, point: Point, has_channels: bool) -> bool:
        return (has_channels or not self.needs_channel) and self.test(point)


ALWAYS = Scope("always")


@dataclass(frozen=True)
class Key:
    """One setting of a trial. Its default, if it has one, is in configs/ or a part's."""

    name: str
    read: Callable[[object], Value]
    help: str
    applies: Scope = ALWAYS
    for_engine: bool = True  # Passed to the native module under the same name.
    is_text: bool = False  # A path or a name, whose punctuation is not Hydra's grammar.
    is_verbatim: bool = False  # Text for a program, where commas always sweep, as does a range.
    takes_list: bool = False
    excludes: str | None = None
    keeps_work: bool = False  # A part's key that says how the work is done, and not what it is.
    implied: Value | None = None  # What it was in runs that were stored before it existed.

    def parse(self, given: object) -> Value | None:
        """Return the canonical value, or None for None, which stands for the default."""
        if given is None:
            return None
        if isinstance(given, list) and not self.takes_list:
            raise InputError(
                f"{self.name}={_echo(given)} is a list where one value is needed. To try several, "
                f"sweep them: {self.name}=A,B."
            )
        try:
            return self.read(given)
        except ValueError as error:
            raise InputError(f"{self.name}={_echo(given)} {error}") from None


def only_for(kinds: tuple[Kind, ...], text: str, keys: list[Key]) -> list[Key]:
    """Narrow `keys` to some kinds of workload. `text` is for those that had no scope."""
    return [
        replace(
            key,
            applies=replace(Scope(text) if key.applies is ALWAYS else key.applies, kinds=kinds),
        )
        for key in keys
    ]


def _echo(given: object) -> str:
    text = str(given) if str(given).isprintable() else repr(given)
    return text if len(text) <= _LONGEST_ECHO else f"{text[:_LONGEST_ECHO]}..."
