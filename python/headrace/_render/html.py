"""Filling in the templates, which make all the HTML of pages and notebooks."""

from pathlib import Path

import jinja2
from markupsafe import Markup

from headrace._messages import counted, printable

TEMPLATES = Path(__file__).with_name("templates")


def _visible(value: object) -> object:
    """Spell out what would reorder the text around it, or is not UTF-8."""
    is_text = isinstance(value, str) and not isinstance(value, Markup)
    return printable(str(value), keep="\n") if is_text else value


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES),
    autoescape=True,
    finalize=_visible,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters["counted"] = counted


def render(template: str, **content: object) -> str:
    return _ENVIRONMENT.get_template(template).render(content)
