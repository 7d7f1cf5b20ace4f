"""A program to profile, and the rule that a test skips where its profiler cannot run."""

import os
import subprocess
from pathlib import Path

import pytest
from internals import patch

import headrace


@pytest.fixture(scope="session")
def subject(tmp_path_factory):
    path = tmp_path_factory.mktemp("subject") / "a $b=c (d)"
    source = Path(__file__).with_name("subject.cpp")
    flags = ["-O2", "-fomit-frame-pointer", "-pthread"]
    subprocess.run([os.environ.get("CXX", "c++"), *flags, "-o", path, source], check=True)
    return str(path)


@pytest.fixture
def profile(needs, in_tmp_path, monkeypatch):
    """`headrace.profile`, without the pictures, which take most of its time."""
    patch(monkeypatch, write_all=lambda _: None)

    def run(tool, *arguments, **keys):
        needs(f"profile --with {tool}")
        return headrace.profile(tool, *arguments, **keys)

    return run
