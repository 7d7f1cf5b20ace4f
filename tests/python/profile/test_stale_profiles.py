"""A stored profile does not stand for a program or a malloc that has since changed."""

from pathlib import Path

import pytest

import headrace


def test_a_changed_script_or_malloc_setting_is_refused(profile, monkeypatch, capsys):
    Path("s.sh").write_text("echo 1 > out")
    monkeypatch.setenv("MALLOC_ARENA_MAX", "1")
    for _ in range(2):
        profile("strace", ["sh", "s.sh", "out"], out="p")
    assert "MALLOC_ARENA_MAX=1" in capsys.readouterr().err
    monkeypatch.setenv("MALLOC_ARENA_MAX", "2")
    with pytest.raises(headrace.InputError, match="MALLOC_ARENA_MAX=1"):
        profile("strace", ["sh", "s.sh", "out"], out="p")
    Path("s.sh").write_text("echo 2 > out")
    with pytest.raises(headrace.InputError, match=r"s\.sh has changed"):
        profile("strace", ["sh", "s.sh", "out"], out="p")
