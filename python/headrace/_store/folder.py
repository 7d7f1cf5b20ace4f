"""Making a run's folder, and being its only writer."""

import itertools
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from headrace._errors import InputError
from headrace._files import PARTIAL_SUFFIX, locked, replacing, write_atomically
from headrace._schema.experiment import as_yaml
from headrace._store.manifest import MANIFEST, Manifest, write_manifest
from headrace._store.trials import TRIALS

_LOCK = ".lock"
_EXPERIMENT = "experiment.yaml"
_RESULTS = Path("results")


def holds_run(folder: Path) -> bool:
    """Raises InputError if `folder` holds anything else, which a sweep must not mix with."""
    with _reporting(folder):
        if (folder / MANIFEST).exists():
            return True
        if folder.exists() and not (folder.is_dir() and all(map(_is_scrap, folder.iterdir()))):
            raise InputError(f"{folder} exists and is not a run. Give a new or an empty folder.")
        return False


def new_folder() -> Path:
    """Make a folder under results/ that no other sweep has, even one started this second."""
    stamp = time.strftime("%Y%m%d-%H%M%S")
    with _reporting(_RESULTS):
        _RESULTS.mkdir(exist_ok=True)
        for number in itertools.count(1):
            folder = _RESULTS / (stamp if number == 1 else f"{stamp}-{number}")
            with suppress(FileExistsError):
                folder.mkdir()
                break
    return folder


def make_folder(folder: Path) -> Path:
    with _reporting(folder):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    def refuse() -> None:
        raise InputError(f"Another headrace is writing to {folder}. Wait for it to end.")

    with ExitStack() as stack:
        with _reporting(folder):
            stack.enter_context(locked(make_folder(folder) / _LOCK, refuse))
        yield


def adding_trials_to(folder: Path) -> AbstractContextManager[None]:
    """For several writers, each of its own trials. They wait for one that is `writing_to` it."""
    return locked(folder / _LOCK, shared=True)


def start_run(folder: Path, manifest: Manifest) -> None:
    with _reporting(folder):
        write_manifest(folder, manifest)


def furnish(folder: Path, manifest: Manifest, sources: Mapping[tuple[str, str], bytes]) -> None:
    """Add what follows from the manifest and users' code, and clear what is left half done."""
    with _reporting(folder):
        (folder / TRIALS).mkdir(exist_ok=True)
        for place in (folder, folder / TRIALS):
            for partial in place.glob(f".*{PARTIAL_SUFFIX}"):
                partial.unlink()
        if not (folder / _EXPERIMENT).exists():
            write_atomically(folder / _EXPERIMENT, as_yaml(manifest.experiment))
    keep_sources(folder, sources)


def keep_sources(folder: Path, sources: Mapping[tuple[str, str], bytes]) -> None:
    with _reporting(folder):
        for (shelf, path), content in sources.items():
            parts = ("_" if part == ".." else part for part in Path(path).parts if part != "/")
            if not (copy := folder.joinpath(shelf, *parts)).exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                with replacing(copy) as partial:
                    partial.write_bytes(content)


def revise(folder: Path, old: Manifest, new: Manifest) -> None:
    if new == old:
        return
    with _reporting(folder):
        file = folder / _EXPERIMENT  # It is left as it is if the user has edited it.
        if file.is_file() and file.read_bytes() == as_yaml(old.experiment).encode():
            write_atomically(file, as_yaml(new.experiment))
        write_manifest(folder, new)


def _is_scrap(path: Path) -> bool:
    return path.name == _LOCK or path.match(f".{MANIFEST}.*{PARTIAL_SUFFIX}")


@contextmanager
def _reporting(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write a run to {folder}: {error.strerror}. Choose another folder."
        ) from None
