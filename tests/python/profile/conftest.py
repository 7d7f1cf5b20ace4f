"""A program to profile, and the rule that a test skips where its profiler cannot run."""

import functools
import os
import subprocess
from pathlib import Path

import pytest

import headrace
from headrace._machine.profilers import OBSTACLES


@pytest.fixture(scope="session")
def subject(tmp_path_factory):
    path = tmp_path_factory.mktemp("subject") / "a $b=c (d)"
    source = Path(__file__).with_name("subject.cpp")
    flags = ["-O2", "-fomit-frame-pointer", "-pthread"]
    subprocess.run([os.environ.get("CXX", "c++"), *flags, "-o", path, source], check=True)
    return str(path)


@pytest.fixture(scope="session")
def needs():
    obstacle_to = functools.cache(lambda tool: OBSTACLES[tool]())

    def require(tool):
        if obstacle := obstacle_to(tool):
            pytest.skip(". ".join(obstacle))

    return require


@pytest.fixture
def profile(needs, in_tmp_path, monkeypatch):
    """`headrace.profile`, without the pictures, which take most of its time."""
    monkeypatch.setattr("headrace._api.profiles.write_all", lambda _: None)

    def run(tool, *arguments, **keys):
        needs(tool)
        return headrace.profile(tool, *arguments, **keys)

    return run
