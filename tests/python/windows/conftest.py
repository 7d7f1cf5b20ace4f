"""Every pattern and worker count, and a way to read refusals."""

from functools import partial

import pytest
from internals import give_windows_blocks_of
from listed import PATTERNS

import headrace


@pytest.fixture(params=PATTERNS)
def pattern(request):
    return request.param


@pytest.fixture(params=[1, 2, 7])
def windows(request, pattern):
    return partial(headrace.windows, pattern=pattern, workers=request.param)


@pytest.fixture
def refusal():
    def refusal(*args, **arguments):
        with pytest.raises(headrace.InputError) as caught:
            headrace.windows(*args, **arguments)
        return str(caught.value)

    return refusal


@pytest.fixture(params=["one block", "tiny blocks"])
def any_blocks(request, monkeypatch):
    """Also make a few rows span many blocks, as millions of rows do."""
    if request.param == "tiny blocks":
        give_windows_blocks_of(monkeypatch, 2)
