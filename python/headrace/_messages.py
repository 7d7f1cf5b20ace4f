"""The wording that messages share, and the notes that go to standard error."""

import difflib
import sys
from collections.abc import Callable, Iterable


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def warn(text: str) -> None:
    note(f"Warning: {text}")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def spell(value: object) -> str:
    """Return a key's value as it is typed."""
    if value is None:
        return "n/a"
    if isinstance(value, tuple):
        return f"[{','.join(value)}]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def did_you_mean(
    name: str, known: Iterable[str], simplify: Callable[[str], str] = str.casefold
) -> str:
    """Return a sentence, with a space before it, naming the nearest of `known`; or nothing."""
    originals = {simplify(candidate): candidate for candidate in known}
    typed = simplify(name)
    nearest = (
        [candidate for candidate in originals if candidate.endswith(f".{typed}")]
        or [candidate for candidate in originals if typed and candidate.startswith(typed)]
        or difflib.get_close_matches(typed, originals, n=1)
    )
    return f" Did you mean {originals[nearest[0]]!r}?" if nearest else ""
