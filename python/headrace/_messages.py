"""The wording that messages share, and the notes that go to standard error."""

import difflib
import sys
import unicodedata
from collections.abc import Callable, Iterable, Sequence

_TEXT_DIRECTION = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def note_paragraphs(texts: Sequence[str]) -> None:
    if texts:
        note("".join(f"\n{printable(text)}\n" for text in texts))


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


def printable(text: str, keep: str = "") -> str:
    """Spell out control characters, other than those in `keep`, so no terminal obeys them."""
    if text.isprintable():
        return text
    return "".join(
        ascii(char)[1:-1] if char not in keep and _is_control(char) else char for char in text
    )


def _is_control(char: str) -> bool:
    return unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") or char in _TEXT_DIRECTION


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


def suggest(name: object, known: Iterable[str]) -> str:
    """Return the sentence that ends a message about an unknown name."""
    names = list(known)
    if guess := did_you_mean(str(name), names):
        return guess.lstrip()
    return f"Choose from: {printable(', '.join(names))}." if names else "There are none."
