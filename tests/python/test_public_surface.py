"""What a release offered stays, and nothing becomes public by accident."""

from pathlib import Path

from public_surface import offered, promised

import headrace


def test_nothing_that_was_promised_has_gone():
    assert promised() - offered() == set()


def test_all_that_is_offered_is_promised():
    assert offered() - promised() == set(), "Run: python tests/python/public_surface.py"


def test_every_module_is_private():
    package = Path(headrace.__file__).parent
    modules = [path.name for path in package.glob("*.py")]
    packages = [path.parent.name for path in package.glob("*/__init__.py")]
    assert "_cli" in packages
    assert [name for name in [*modules, *packages] if not name.startswith("_")] == []
