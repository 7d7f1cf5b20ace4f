"""Which functions belong to an allocator, and how to name a function briefly."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath
from typing import NamedTuple

KERNEL = "kernel"
OURS = "headrace"
UNKNOWN = "unknown"
LIBRARY_MARK = "`"  # Between a library and its function, as DTrace writes them.

_LINUX = re.compile(r"\[kernel\..*|.*/(vmlinux(-\d[^/]*|\.debug)?|[^/]+\.ko(\.(gz|xz|zst|debug))?)")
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


def library_names(paths: Iterable[str]) -> dict[str, str]:
    """Keep no folder. Files that share a name are numbered in the order of their paths."""
    taken = Counter([KERNEL, OURS, UNKNOWN])
    names: dict[str, str] = {}
    for path in sorted(set(paths)):
        file = PurePath(path.removesuffix(" (deleted)"))
        if path in ("", "[unknown]"):
            names[path] = UNKNOWN
        elif _LINUX.fullmatch(path):
            names[path] = KERNEL
        elif file.name.startswith("_core.") and file.parent.name == OURS:
            names[path] = OURS
        elif str(file) in names:
            names[path] = names[str(file)]
        else:
            name = file.name.strip("[]") or UNKNOWN
            taken[name] += 1
            names[path] = name if taken[name] == 1 else f"{name} #{taken[name]}"
    return names


def frame_of(symbol: str | None, library: str) -> Frame:
    """Code without a symbol goes by its library's name, in brackets."""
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
    library, mark, function = function.rpartition(LIBRARY_MARK)
    return library + mark + _bare_name(_NOISE.sub("", function))


def _bare_name(text: str) -> str:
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


def shared_names(frames: Iterable[Frame]) -> set[str]:
    """Return the names that functions of several libraries have."""
    libraries = Counter(frame.function for frame in set(frames))
    return {function for function, count in libraries.items() if count > 1}


def qualified_name(frame: Frame, shared: set[str]) -> str:
    is_shared = frame.function in shared
    return f"{frame.library}{LIBRARY_MARK}{frame.function}" if is_shared else frame.function
