"""How Sphinx builds the manual. Its source is the whole repository, since pages link into that."""

import os
import re
from importlib.metadata import version as installed_version

from sphinx.application import Sphinx

project = "headrace"
release = installed_version(project)
extensions = [
    "breathe",
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx_external_toc",
]

external_toc_path = "docs/toc.yml"
include_patterns = ["*.md", "docs/**.md", "notebooks/*.ipynb", "bench/README.md"]
include_patterns += [f"{it}/README.md" for it in ("experiments/*", "native/*", "results/reference")]
exclude_patterns = [".venv", "build", "notebooks/results"]
myst_heading_anchors = 3
smartquotes = False

default_role = "code"
autodoc_typehints = "none"  # With them, a call that has overloads would not show its arguments.
python_maximum_signature_line_length = 88

breathe_projects = {project: "../build/doxygen/xml"}
breathe_default_project = project
breathe_default_members = ("members", "undoc-members")
toc_object_entries_show_parents = "hide"

nb_execution_mode = "force"
nb_execution_in_temp = True
nb_execution_raise_on_error = True
nb_execution_timeout = 1800
nb_merge_streams = True

html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = False
html_copy_source = False


def _shorten_trials(_: Sphinx, page: str, source: list[str]) -> None:
    if page.startswith("notebooks/"):
        text = re.sub(r"REPEATS = \d+[^\\]*", "REPEATS = 2", source[0])
        source[0] = re.sub(r'DURATION = \\"[^\\]*', r'DURATION = \\"20ms', text)


def setup(app: Sphinx) -> None:
    if os.environ.get("QUICK"):
        app.connect("source-read", _shorten_trials)
