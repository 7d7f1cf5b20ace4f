"""Compiling the file of a kernel or another part, once, into the cache."""

import hashlib
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from headrace import _core
from headrace._errors import InputError
from headrace._files import cache_folder, locked, replacing, sha256_of, user_path
from headrace._io.inputs.fingerprints import linked_files, option_values
from headrace._machine.compiler import Compiler
from headrace._machine.facts import build_facts, processor
from headrace._messages import note, printable
from headrace._run.trial.seals import is_intact, seal
from headrace._schema.parts import is_source, name_of

_INSTALLED = Path(_core.__file__).parent
_OUR_FLAGS = ("-std=c++20", "-O3", "-DNDEBUG", "-g1", "-fPIC", "-fvisibility=hidden", "-pthread")
_PART_FLAGS = ("-DHEADRACE_LOADED", "-Wfatal-errors")
_MOST_MESSAGE_LINES = 60


@dataclass(frozen=True)
class Built:
    """`sources` are the file itself and the user's headers, by their paths as typed."""

    library: Path
    sources: dict[str, bytes]


def build_library(
    compiler: Compiler,
    key: str,
    typed: str,
    flags: str = "",
    libs: str = "",
    *,
    part: bool = False,
    shelf: str = "parts",
) -> Built:
    """Compile the file that `key` names, into that folder of the cache.

    With `part`, its HEADRACE_PART can be loaded. Raises InputError with the compiler's own message.
    """
    what = f"{key}={typed}"
    source = str(user_path(typed))
    # The compiler would take such a name for an option, or for a file of options.
    source = f"./{source}" if source.startswith(("-", "@")) else source
    headers = ["-isystem", str(_INSTALLED / "include")]
    options = [*_OUR_FLAGS, *(_PART_FLAGS if part else ()), *headers, *shlex.split(flags)]
    command = [*compiler.command, *options, "-xc++", source]
    linking = _linking(shlex.split(libs))
    digest, own_headers = _survey(what, command, compiler, linking)
    name = name_of(typed) if part else "kernel"  # A profile shows it.
    library = cache_folder() / shelf / digest / f"{name}.so"
    try:
        library.parent.mkdir(parents=True, exist_ok=True)
        with locked(library.with_suffix(".lock"), lambda: note("Waiting for another compiler.")):
            if not is_intact(library):
                note(f"Compiling {printable(typed)}.")
                with replacing(library) as partial:
                    _run(what, [*command, "-xnone", "-shared", *linking, "-o", str(partial)])
                    if _survey(what, command, compiler, linking)[0] != digest:
                        raise InputError(f"{typed} changed while it was compiled. Run again.")
                seal(library)
    except OSError as error:
        raise InputError(
            f"{typed} cannot be compiled into {cache_folder()}: {error.strerror}. Free some "
            "space, or set XDG_CACHE_HOME to another folder."
        ) from None
    sources = {os.path.normpath(path): Path(path).read_bytes() for path in own_headers}
    if typed.startswith("~"):  # Results hold no path of this machine that was not typed.
        start = typed.partition("/")[0]
        home = f"{user_path(start)}/"
        sources = {path.replace(home, f"{start}/", 1): text for path, text in sources.items()}
    return Built(library, {typed: Path(source).read_bytes()} | sources)


def _linking(libs: Sequence[str]) -> list[str]:
    if code := [word for word in libs if is_source(word) or word.endswith(".c")]:
        raise InputError(
            f"kernel.libs names the source file {code[0]}, whose headers could change unseen. "
            "Include it in the kernel's file, or build a library of it."
        )
    words = [os.path.abspath(word) if _is_file(word) else word for word in libs]  # noqa: PTH100
    # A trial must find shared libraries where the linker did.
    folders = [*_library_folders(libs), *(Path(word).parent for word in words if _is_file(word))]
    search = [word for each in folders for word in ("-Xlinker", f"-rpath={each.absolute()}")]
    return [*words, *search, str(_INSTALLED / "lib" / "libheadrace.a"), "-ldl", "-Wl,-z,defs"]


def _is_file(word: str) -> bool:
    return not word.startswith("-") and os.path.isfile(word)  # noqa: PTH113 (never raises)


def _library_folders(words: Sequence[str]) -> list[Path]:
    return list(map(Path, option_values("-L", words)))


def _survey(
    what: str, command: Sequence[str], compiler: Compiler, linking: Sequence[str]
) -> tuple[str, list[str]]:
    """Return a digest of all that decides the library, and the headers that are the user's."""
    with tempfile.NamedTemporaryFile() as rule:
        # The preprocessor's output has every included file, the system's too.
        text = _run(what, [*command, "-E", "-MMD", "-MT", "kernel", "-MF", rule.name])
        files = _prerequisites(os.fsdecode(Path(rule.name).read_bytes()))
    linked = [sha256_of(Path(each)) for each in linked_files(linking)]
    # -march=native means other code on each CPU that shares this cache.
    cpu = processor()
    setting = (compiler, command, linking, linked, cpu.name, cpu.model, cpu.features, build_facts())
    return hashlib.sha256(ascii(setting).encode() + text).hexdigest()[:32], files[1:]


def _prerequisites(rule: str) -> list[str]:
    """Read the files of a rule for make."""
    words = re.findall(r"(?:\\[ #]|[^ \n])+", rule.partition(":")[2].replace("\\\n", " "))
    return [re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in words]


def _run(what: str, command: Sequence[str]) -> bytes:
    ended = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    lines = printable(ended.stderr.decode(errors="replace"), keep="\n\t").splitlines()
    # Warnings must not crowd out the first error.
    first_error = next((at for at, line in enumerate(lines) if "error: " in line), 0)
    lines = lines[max(first_error - _MOST_MESSAGE_LINES // 2, 0) :]
    if (more := len(lines) - _MOST_MESSAGE_LINES) > 0:
        lines = [*lines[:_MOST_MESSAGE_LINES], f"({more:,} more lines)"]
    if ended.returncode != 0:
        raise InputError("\n".join([f"{what} does not compile:", *lines]))
    if lines and "-E" not in command:
        note("\n".join(lines))
    return ended.stdout
