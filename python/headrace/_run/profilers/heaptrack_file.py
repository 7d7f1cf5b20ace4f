"""Reading heaptrack's record, since heaptrack_print gives no sizes by call site, and no part.

Each line is a letter and hexadecimal numbers. `s` (string), `i` (instruction: address, module,
then function, file and line for each inlined level, innermost first) and `t` (trace: instruction,
parent) are numbered from 1; `a` (kind of allocation: size, trace) from 0. `+` is one allocation.
"""

import mmap
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from headrace._run.profilers.symbols import Frame, frame_of, library_names
from headrace._run.profilers.tool import UnreadableRecordError

_FORMATS = (2, 3)
_DEFINITION = re.compile(rb"\n([sita]) ([^\n]*)")
_NUMBERS = re.compile(rb"[0-9a-f]+(?: [0-9a-f]+)+")
_ALLOCATION = re.compile(rb"\n\+ ([0-9a-f]+)")
_SIGN_OFF = re.compile(rb"\nR [0-9a-f]+\n+(#.*\n)*$")
_END_BYTES = 200
_LEAST_RESERVE_BYTES = 2**16
_DAMAGED = "heaptrack's record is damaged"
_CHUNK_BYTES = 2**23
_MARK = "headrace_mark"


class Caller(NamedTuple):
    frame: Frame
    location: str | None


class Kind(NamedTuple):
    size: int
    trace: int
    offset: int  # Of its definition, which its first allocation follows.


class HeapRecord:
    def __init__(self, content: bytes | mmap.mmap) -> None:
        self._content = content
        header = re.match(rb"v \w+ ([0-9a-f]+)\n", content[:100])
        if header is None or (version := int(header[1], 16)) not in _FORMATS:
            raise UnreadableRecordError(
                "heaptrack's record is in an unknown format; versions 1.2 to 1.5 are known"
            )
        self.strings = [""]
        self._instructions: list[list[int]] = [[0, 0]]
        self._traces = [(0, 0)]
        self._kinds: list[Kind] = []
        for found in _DEFINITION.finditer(content):
            letter, rest = found.groups()
            if letter == b"s":
                text = rest.partition(b" ")[2] if version > 2 else rest  # Its length comes first.
                self.strings.append(text.decode(errors="replace"))
            elif not (_NUMBERS.fullmatch(rest) and self._define(letter, rest, found.start())):
                raise UnreadableRecordError(_DAMAGED)
        self._libraries = library_names(self.strings[each[1]] for each in self._instructions)

    def _define(self, letter: bytes, words: bytes, offset: int) -> bool:
        """Return whether it refers only to what came before it, so that every stack ends."""
        numbers = [int(word, 16) for word in words.split()]
        if letter == b"i":
            self._instructions.append(numbers)
            return max([numbers[1], *numbers[2::3], *numbers[3::3]]) < len(self.strings)
        first, trace = numbers[:2]
        if trace >= len(self._traces):
            return False
        if letter == b"t":
            self._traces.append((first, trace))
            return first < len(self._instructions)
        self._kinds.append(Kind(first, trace, offset))
        return True

    def callers(self, trace: int) -> Iterator[Caller]:
        """Yield the functions on a stack, from the innermost."""
        while trace:
            instruction, trace = self._traces[trace]
            _, module, *levels = self._instructions[instruction]
            library = self._libraries[self.strings[module]]
            for start in range(0, len(levels) or 1, 3):
                function, file, line = [*levels[start : start + 3], 0, 0, 0][:3]
                location = f"{PurePath(self.strings[file]).name}:{line}" if file and line else None
                yield Caller(frame_of(self.strings[function], library), location)

    def allocations(self, marks: Sequence[int] | None) -> dict[Kind, int]:
        """Count those of each kind between two marks, or else all."""
        start, end = map(self._offset_of, marks) if marks else (0, len(self._content))
        counts: Counter[bytes] = Counter()
        while start < end:
            stop = self._content.find(b"\n", min(start + _CHUNK_BYTES, end), end)
            stop = end if stop < 0 else stop
            counts.update(_ALLOCATION.findall(self._content, start, stop))
            start = stop
        if any(int(index, 16) >= len(self._kinds) for index in counts):
            raise UnreadableRecordError(_DAMAGED)
        kinds = {self._kinds[int(index, 16)]: count for index, count in counts.items()}
        return {kind: count for kind, count in kinds.items() if not self._is_foreign(kind)}

    @property
    def is_whole(self) -> bool:
        """heaptrack signs off with the resident size, unless the program ends without warning."""
        return _SIGN_OFF.search(self._content[-_END_BYTES:]) is not None

    def _is_foreign(self, kind: Kind) -> bool:
        """heaptrack brings libstdc++ along, which takes a reserve for exceptions on loading."""
        libraries = (caller.frame.library for caller in self.callers(kind.trace))
        is_reserve = next(libraries, "").startswith("libstdc++") and all(
            library.startswith("ld-") for library in libraries
        )
        return (is_reserve and kind.size > _LEAST_RESERVE_BYTES) or self._is_mark(kind)

    def _is_mark(self, kind: Kind) -> bool:
        innermost = next(self.callers(kind.trace), None)
        return innermost is not None and innermost.frame.function == _MARK

    def _offset_of(self, mark: int) -> int:
        for kind in self._kinds:
            if kind.size == mark and self._is_mark(kind):
                return kind.offset
        raise UnreadableRecordError("heaptrack's record does not show where the measured part is")
