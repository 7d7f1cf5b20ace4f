"""Which functions belong to an allocator, and how to name a function briefly."""

import re
from pathlib import PurePath
from typing import NamedTuple

KERNEL = "kernel"
OURS = "headrace"

_MALLOC_LIBRARY = re.compile(r"lib(jemalloc|tcmalloc|mimalloc|tbbmalloc|hoard)")
_MALLOC_FUNCTION = re.compile(
    r"(__GI_)?_*(libc_)?"
    r"(malloc|calloc|realloc|reallocarray|c?free|p?valloc|aligned_alloc|(posix_|mid_)?memalign"
    r"|int_(malloc|free|realloc|memalign)\w*|malloc_(consolidate|trim|usable_size)|sysmalloc\w*"
    r"|tcache_\w+|unlink_chunk|arena_get\w*|[mh]\w+_trim|systrim|m(un|re)map_chunk)([@.].*)?"
    r"|operator (new|delete)\b.*|_Z(n[wa]m|d[la]Pv).*"
)
_OUR_ALLOCATORS = re.compile(
    r"(streamflow::|(Slab|Static|Streamflow|Malloc|Metered)Resource::|SlabCache::|ReturnQueue"
    r"|(\w*ObjectPool|PoolResource|BlockDepot|PerThread)(<…>)?::).*"
)
_NOISE = re.compile(r"headrace::(detail::)?|\(anonymous namespace\)::|__cxx11::|\[abi:\w+\]")
_OPERATOR = re.compile(r"operator ?(\(\)|<=>|<<=?|>>=?|->\*?|[<>]=?| (new|delete)(\[\])?)")


class Frame(NamedTuple):
    function: str
    library: str


def frame_of(symbol: str | None, path: str) -> Frame:
    """Keep no folder. Code without a symbol goes by its library's name, in brackets."""
    library = PurePath(path.removesuffix(" (deleted)")).name.strip("[]") or "unknown"
    if library.startswith(("kernel.", "vmlinux")) or re.search(r"\.ko(\.\w+)?$", library):
        library = KERNEL
    elif library.startswith("_core.") and PurePath(path).parent.name == OURS:
        library = OURS
    if symbol in (None, "", "[unknown]"):
        return Frame(f"[{library}]", library)
    return Frame(re.sub(r"@@?(GLIBC|CXXABI|GCC)\w*[\d.]*$", "", str(symbol)), library)


def is_allocator(frame: Frame, malloc_file: str = "") -> bool:
    """`malloc_file` is the name of the preloaded library, all of which counts."""
    if frame.library == KERNEL:
        return False
    if frame.library == malloc_file or _MALLOC_LIBRARY.match(frame.library):
        return True
    if "headrace::" in frame.function and _OUR_ALLOCATORS.match(short_name(frame.function)):
        return True
    return _MALLOC_FUNCTION.fullmatch(frame.function) is not None


def short_name(function: str) -> str:
    """Drop a C++ name's return type, parameters, template arguments and our namespace."""
    text = _NOISE.sub("", function)
    if text.startswith("[") or not re.search(r"[<(]", text):
        return text
    name, depth, index = "", 0, 0
    while index < len(text):
        operator = _OPERATOR.match(text, index)
        token = operator[0] if operator else text[index]
        index += len(token)
        if token in ("<", "("):
            name += "<…>" if token == "<" and depth == 0 else ""
            depth += 1
        elif token in (">", ")"):
            depth = max(depth - 1, 0)
        elif depth == 0:
            name += token
    name = re.sub(r" (const|volatile|&&?|\[clone [^]]*\])(?=$|::| )", "", name)
    return re.split(r"(?<!operator) ", name.strip())[-1] or text
