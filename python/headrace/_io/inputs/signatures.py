"""A user's list of signatures, from its text to the file that a trial maps."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import webencodings

from headrace._core import LONGEST_SIGNATURE
from headrace._errors import InputError
from headrace._files import user_path
from headrace._io.inputs.cache import cache_entry
from headrace._schema.keys import KEYS
from headrace._schema.values import Count

_MOST_SIGNATURES = cast(Count, KEYS["signatures.count"].read).most
_MOST_BYTES = 1 << 26
_LONGEST_ECHO = 60

_LINE_END = re.compile(r"\r\n?|\n")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_NOT_HEX = re.compile(r"[^0-9a-fA-F\s]")


@dataclass(frozen=True)
class SignatureList:
    """`column` holds each signature after its length, which is two bytes, the low one first."""

    column: Path
    count: int


def cached_signatures(path: str) -> SignatureList:
    signatures = read_signatures(path)
    packed = b"".join(len(each).to_bytes(2, "little") + each for each in signatures)
    digest = hashlib.sha256(packed).hexdigest()
    folder = cache_entry(digest, path, lambda folder: (folder / "signatures").write_bytes(packed))
    return SignatureList(folder / "signatures", len(signatures))


def read_signatures(path: str) -> list[bytes]:
    signatures = []
    for number, line in enumerate(_LINE_END.split(_text_of(path)), 1):
        if content := _COMMENT.sub("", line).strip():
            try:
                signatures.append(_signature_in(content))
            except ValueError as error:
                echo = content[:_LONGEST_ECHO] + "..." * (len(content) > _LONGEST_ECHO)
                raise InputError(f"{path}, line {number}: {echo!r} {error}") from None
    if not signatures:
        raise InputError(f"{path} holds no signature. Give one on each line, such as 4d5a9000.")
    if len(signatures) > _MOST_SIGNATURES or sum(map(len, signatures)) > _MOST_BYTES:
        raise InputError(
            f"{path} is too long. Give at most {_MOST_SIGNATURES:,} signatures, of "
            f"{_MOST_BYTES >> 20} MiB in all."
        )
    return signatures


def _text_of(path: str) -> str:
    try:
        data = user_path(path).read_bytes()
    except OSError as error:
        raise InputError(f"signatures.path={path} cannot be read: {error.strerror}.") from None
    # Only names and comments can be beyond ASCII, and neither is used. In a signature, the stand-in
    # for bytes that do not decode is refused as no hex digit.
    text: str = webencodings.decode(data, "utf-8", errors="replace")[0]
    if "\0" in text:
        raise InputError(f"{path} is not plain text. Unpack it, or save it as UTF-8.")
    return text


def _signature_in(content: str) -> bytes:
    digits = content.rpartition("=")[2]
    if stray := _NOT_HEX.search(digits):
        raise ValueError(
            f"has {stray[0]!r}, which is not a hex digit. Give fixed bytes, without wildcards, as "
            "in 4d5a9000 or name=4d5a9000, or start the line with #."
        )
    if any(len(group) % 2 for group in digits.split()):
        raise ValueError("has half a byte. Give two hex digits for each.")
    signature = bytes.fromhex("".join(digits.split()))
    if not 1 <= len(signature) <= LONGEST_SIGNATURE:
        raise ValueError(f"has {len(signature):,} bytes. Give from 1 to {LONGEST_SIGNATURE:,}.")
    return signature
