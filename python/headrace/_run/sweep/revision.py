"""What a sweep may change in a stored run, because no trial depends on it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from headrace._store.folder import revise_run
from headrace._store.manifest import Manifest

_SECTIONS = ("description", "plots", "require")


def revised(folder: Path, manifest: Manifest, asked: Mapping[str, Any]) -> Manifest:
    """Store those sections as they are `asked` for now, and remove the plots that they outdate."""
    stored = manifest.experiment
    if all(stored.get(name) == asked.get(name) for name in _SECTIONS):
        return manifest
    from headrace._render.plots.files import outdated_files

    kept = {name: section for name, section in stored.items() if name not in _SECTIONS}
    new = replace(
        manifest, experiment=kept | {name: asked[name] for name in _SECTIONS if name in asked}
    )
    outdated = outdated_files(stored.get("plots") or [], asked.get("plots", []))
    revise_run(folder, manifest, new, outdated)
    return new
