"""A text file as numbered blocks of whole lines, in UTF-8 with LF line ends."""

import codecs
import io
import sys
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, cast

import webencodings

from headrace._errors import InputError
from headrace._io.tables.source import Source
from headrace._schema.read_options import Settings

BLOCK_BYTES = 1 << 22
LONGEST_ROW_BYTES = 1 << 26

# No text holds a NUL, so one can stand for bytes that do not decode, until their line is known.
_AS_NUL = "headrace.nul"
codecs.register_error(_AS_NUL, lambda error: ("\0", len(cast(UnicodeDecodeError, error).object)))


class Block(NamedTuple):
    first_line: int
    line_count: int
    data: bytes

    def lines(self) -> list[str]:
        # str.splitlines would also split on form feeds and Unicode separators.
        return self.data.decode().split("\n")[:-1]

    def then(self, later: "Block") -> "Block":
        return Block(self.first_line, self.line_count + later.line_count, self.data + later.data)

    def between(self, start: int, stop: int = sys.maxsize) -> "Block":
        """Keep the lines numbered from `start` up to, but without, `stop`."""
        data, count = self.data, self.line_count
        before = min(max(start - self.first_line, 0), count)
        after = min(max(self.first_line + count - stop, 0), count - before)
        kept = count - before - after
        if before:
            data = data.split(b"\n", before)[-1] if kept else b""
        if after:
            data = b"\n".join([*data.split(b"\n", kept)[:kept], b""])
        return Block(self.first_line + before, kept, data)


class Text:
    """A source in UTF-8, or in the encoding that its byte-order mark or the option names."""

    def __init__(self, source: Source, settings: Settings) -> None:
        self.label = source.label
        self._source = source
        self._settings = settings

    def blocks(self) -> Iterator[Block]:
        """Yield the file without its footer."""
        return (block.between(1, self._footer_line) for block in self._all_blocks())

    def top(self, line_count: int) -> Block:
        top = Block(1, 0, b"")
        for block in self.blocks():
            if (top := top.then(block.between(1, line_count + 1))).line_count == line_count:
                break
        return top

    @cached_property
    def _footer_line(self) -> int:
        last: deque[int] = deque(maxlen=self._settings.footer)
        for block in self._all_blocks() if self._settings.footer else ():
            numbered = enumerate(block.data.split(b"\n"), block.first_line)
            last.extend(number for number, line in numbered if line.strip(b' \t,;|"\x1a'))
        return last[0] if last else sys.maxsize

    def _all_blocks(self) -> Iterator[Block]:
        decoder = webencodings.IncrementalDecoder(self._settings.encoding or "utf-8", _AS_NUL)
        line_ends = io.IncrementalNewlineDecoder(None, translate=True)
        line, rest, ended = 1, b"", False
        with self._source.open() as stream:
            while not ended:
                ended = not (data := stream.read(BLOCK_BYTES))
                text = line_ends.decode(decoder.decode(data, final=ended), final=ended)
                data = rest + text.encode()
                if ended and data and not data.endswith(b"\n"):
                    data += b"\n"
                cut = data.rfind(b"\n") + 1
                data, rest = data[:cut], data[cut:]
                if "\0" in text:
                    line += data.partition(b"\0")[0].count(b"\n")
                    raise self._not_text(line, decoder.encoding.name)
                if len(rest) > LONGEST_ROW_BYTES:
                    raise InputError(
                        f"{self.label}, line {line} is too long for a row: over 64 MiB."
                    )
                if count := data.count(b"\n"):
                    yield Block(line, count, data)
                    line += count

    def _not_text(self, line: int, encoding: str) -> InputError:
        option = self._settings.spell("encoding")
        return InputError(
            f"{self.label}, line {line} is not {encoding} text, or holds a NUL. Name the file's "
            f"encoding, as in {option}windows-1252 or {option}utf-16le, or save it in UTF-8."
        )
