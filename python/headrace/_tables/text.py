"""A text file as numbered blocks of whole lines, in UTF-8 with LF line ends."""

import codecs
import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from headrace._errors import InputError
from headrace._tables.options import Settings
from headrace._tables.source import Source

BLOCK_BYTES = 1 << 22
LONGEST_ROW_BYTES = 1 << 26

# UTF-32 comes first, because its little-endian mark starts with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]+")


class Block(NamedTuple):
    first_line: int
    line_count: int
    data: bytes

    def lines(self) -> list[str]:
        # str.splitlines would also split on form feeds and Unicode separators.
        return self.data.decode().split("\n")[:-1]

    def between(self, start: int, stop: int) -> "Block":
        """Keep the lines numbered from `start` up to, but without, `stop`."""
        data, count = self.data, self.line_count
        before = min(max(start - self.first_line, 0), count)
        after = min(max(self.first_line + count - stop, 0), count - before)
        if before:
            data = data.split(b"\n", before)[-1]
        if after:
            data = data.rsplit(b"\n", after + 1)[0] + b"\n" if before + after < count else b""
        return Block(self.first_line + before, count - before - after, data)


class Text:
    """Decodes a source. Without a mark or an option, the first line beyond ASCII decides."""

    def __init__(self, source: Source, settings: Settings) -> None:
        self.label = source.label
        self._source = source
        self._settings = settings
        self._encoding = _evident_encoding(source.head(4096), settings.encoding)
        self._guess: str | None = None

    @property
    def is_wide(self) -> bool:
        """Whether characters take several bytes, any of which may look like a control code."""
        return str(self._encoding).startswith(("utf-16", "utf-32"))

    def blocks(self) -> Iterator[Block]:
        """Yield the file without its footer."""
        stop = self._footer_start(self._settings.footer) if self._settings.footer else None
        for block in self._all_blocks():
            yield block if stop is None else block.between(1, stop)

    def _footer_start(self, footer_lines: int) -> int:
        last: deque[int] = deque(maxlen=footer_lines)
        for block in self._all_blocks():
            numbered = enumerate(block.data.split(b"\n"), block.first_line)
            last.extend(number for number, line in numbered if line.strip(b' \t,;|"\x1a'))
        return last[0] if last else 1

    def _all_blocks(self) -> Iterator[Block]:
        decoder = None
        if self._encoding not in (None, "utf-8"):
            decoder = codecs.getincrementaldecoder(str(self._encoding))()
        line, rest, ended = 1, b"", False
        with self._source.open() as stream:
            while not ended:
                data = stream.read(BLOCK_BYTES)
                ended = not data
                if decoder:
                    data = self._transcode(decoder, data, line)
                data, rest = _whole_lines(rest + data, ended)
                if len(rest) > LONGEST_ROW_BYTES:
                    raise InputError(f"{self.label}, line {line} is too long to be a table's row.")
                if line == 1:
                    data = data.removeprefix(codecs.BOM_UTF8)
                if count := data.count(b"\n"):
                    yield Block(line, count, data if decoder else self._as_utf8(data, line))
                    line += count

    def _transcode(self, decoder: codecs.IncrementalDecoder, data: bytes, line: int) -> bytes:
        try:
            return decoder.decode(data, final=not data).encode()
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                before = error.object[: error.start]
                line += before.decode(str(self._encoding), "replace").count("\n")
            raise self._undecodable(line, f"is not {self._encoding} text") from None

    def _as_utf8(self, data: bytes, line: int) -> bytes:
        if data.isascii():
            return data
        encoding = self._encoding or self._guess or self._guess_encoding(data, line)
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError as error:
            line += data.count(b"\n", 0, error.start)
            raise self._undecodable(line, f"is not {encoding} text") from None
        if encoding == "utf-8":
            return data
        for number, cells in enumerate(data.split(b"\n"), line):
            if not cells.isascii() and _is_utf8(cells):
                raise self._undecodable(number, "is in UTF-8, but earlier lines are not")
        return text.encode()

    def _guess_encoding(self, data: bytes, line: int) -> str:
        numbered = enumerate(data.split(b"\n"), line)
        number, first = next((number, cells) for number, cells in numbered if not cells.isascii())
        if _is_utf8(first):
            self._guess = "utf-8"
            return self._guess
        # Western words have an accent here and there. Other scripts fill whole words.
        runs = [len(run) for run in _BEYOND_ASCII.findall(data)]
        if 2 * sum(run for run in runs if run > 2) > sum(runs):
            raise self._undecodable(number, "is neither UTF-8 nor Western European text")
        self._guess = "windows-1252"
        return self._guess

    def _undecodable(self, line: int, problem: str) -> InputError:
        option = self._settings.spell("encoding")
        return InputError(
            f"{self.label}, line {line} {problem}. Name the file's encoding, as in "
            f"{option}windows-1252, {option}windows-1251 or {option}shift-jis, or save it as UTF-8."
        )


def _evident_encoding(head: bytes, named: str | None) -> str | None:
    marked = next((name for mark, name in _MARKS.items() if head.startswith(mark)), None)
    if marked or named not in (None, "utf-16"):
        return marked or named
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if named or (abs(even - odd) > len(head) / 8 and min(even, odd) < len(head) / 16):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _whole_lines(data: bytes, ended: bool) -> tuple[bytes, bytes]:
    """Split off the unfinished last line, and end the others with LF."""
    if ended:
        lines, rest = data + b"\n" if data else b"", b""
    else:
        # A final CR waits, since it may be half of a CRLF.
        cut = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
        lines, rest = data[:cut], data[cut:]
    if b"\r" in lines:
        lines = lines.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return lines, rest


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
