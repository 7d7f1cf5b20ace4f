"""The wording that messages share, and the notes that go to standard error."""

import difflib
import sys
from collections.abc import Iterable


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def warn(text: str) -> None:
    note(f"Warning: {text}")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return a sentence, with a space before it, naming the nearest of `known`; or nothing."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    folded = name.casefold()
    nearest = [candidate for candidate in by_folded if candidate.endswith(f".{folded}")]
    nearest = nearest or difflib.get_close_matches(folded, by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
