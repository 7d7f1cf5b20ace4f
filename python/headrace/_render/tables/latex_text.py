"""Any text as ASCII that pdflatex prints as it is, in any font encoding and with no package."""

import re
import unicodedata

from headrace._stats.values import printable

# fmt: off
_MATH = {
    "$": r"\$", "µ": r"\mu", "×": r"\times", "±": r"\pm", "≈": r"\approx", "≤": r"\leq",
    "≥": r"\geq", "≠": r"\neq", "→": r"\rightarrow", "·": r"\cdot", "∞": r"\infty", "°": r"^\circ",
    "†": r"\dagger", "²": "^2", "³": "^3", "Δ": r"\Delta", "λ": r"\lambda", "\N{MINUS SIGN}": "-",
    "\N{GREEK SMALL LETTER MU}": r"\mu", "§": r"\S", "~": r"{\sim}",
}
_SPELLINGS = {
    **{char: rf"\{char}" for char in "{}%&#_"},
    # In braces, these cannot be taken for an argument of the \\ or the rule before them.
    **{char: f"{{{char}}}" for char in "[]*"},
    **{char: rf"\ensuremath{{{math}}}" for char, math in _MATH.items()},
    "\\": r"\textbackslash{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}",
    "`": r"\`{}", "…": r"\dots{}", "\N{EN DASH}": r"\textendash{}", "—": r"\textemdash{}",
    "ß": r"\ss{}", "ø": r"\o{}", "æ": r"\ae{}", "ł": r"\l{}", "“": "{``}", "”": "{''}",
    "\N{LEFT SINGLE QUOTATION MARK}": "{`}", "\N{RIGHT SINGLE QUOTATION MARK}": "{'}",
}
_ACCENTS = {
    "\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0308": '"', "\u030a": "r",
    "\u030c": "v", "\u0327": "c",
}
# fmt: on
_LIGATURE = re.compile(r"([-',])(?=\1)")
LONGEST_UNBROKEN = 14


def as_printed(text: str) -> str:
    """One line, where a character that pdflatex may lack is its code point, as in [U+4E2D]."""
    line = " ".join(unicodedata.normalize("NFC", printable(text, keep="\n\t")).split())
    return "".join(char if _spell_character(char) else f"[U+{ord(char):04X}]" for char in line)


def escape(text: str) -> str:
    return _spell(as_printed(text))


def escape_breakable(text: str) -> str:
    """Like `escape`, for a narrow column: a long word, such as a path, may break."""

    def breakable(word: str) -> str:
        if len(word) <= LONGEST_UNBROKEN:
            return _spell(word)
        pieces = re.findall(rf"[^_/:=,-]{{1,{LONGEST_UNBROKEN}}}[_/:=,-]{{0,2}}|.", word)
        return r"\allowbreak{}".join(map(_spell, pieces))

    return " ".join(map(breakable, as_printed(text).split()))


def _spell(text: str) -> str:
    pieces = _LIGATURE.sub("\\1\n", text).split("\n")
    # Empty braces would not do: TeX drops them when it hyphenates.
    return r"\kern0pt{}".join("".join(map(_spell_character, piece)) for piece in pieces)


def _spell_character(char: str) -> str:
    if char in _SPELLINGS or char.isascii():
        return _SPELLINGS.get(char, char)
    letter, *accents = list(unicodedata.normalize("NFD", char))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return rf"\{_ACCENTS[accents[0]]}{{{letter}}}"
    return ""
