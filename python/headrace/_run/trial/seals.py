"""The checksum beside a file or a folder in the cache, without which it is not trusted."""

import hashlib
from pathlib import Path

from headrace._files import sha256_of, write_atomically


def seal(path: Path) -> None:
    write_atomically(_seal_of(path), _checksum(path))


def is_intact(path: Path) -> bool:
    try:
        return path.exists() and _seal_of(path).read_bytes() == _checksum(path).encode()
    except OSError:
        return False


def _seal_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.sha256")


def _checksum(path: Path) -> str:
    files = sorted(filter(Path.is_file, [path, *path.rglob("*")]))
    listing = [(str(file.relative_to(path)), sha256_of(file)) for file in files]
    return hashlib.sha256(ascii(listing).encode()).hexdigest()
