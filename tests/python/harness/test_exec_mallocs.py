"""A malloc gets a score only where it serves the program."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness_support import faulty_malloc, library_without_malloc

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

# It takes &malloc and, given an argument, holds 16 MiB for long enough to be sampled.
PROGRAM = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef OWN
static char heap[1 << 25];
static size_t used;
void* malloc(size_t size) { return heap + sizeof heap - (used += (size + 15) & ~15ul); }
void free(void* block) { (void)block; }
#endif
int main(int count, char** words) {
  void* (*volatile allocate)(size_t) = malloc;
  memset(allocate(1 << 24), 1, 1 << 24);
  if (count > 1) usleep(200000);
  return 0;
}
"""
FLAGS = {"static": ["-static"], "own": ["-DOWN"], "fixed": ["-no-pie", "-fno-pic"]}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    (folder / "program.c").write_text(PROGRAM)
    for name, flags in FLAGS.items():
        command = [os.environ.get("CXX", "c++"), "-x", "c", "program.c", *flags, "-o", name]
        subprocess.run(command, cwd=folder, check=True)
    return {name: str(folder / name) for name in FLAGS} | {
        "malloc": faulty_malloc(folder / "my malloc.so")
    }


def script(text):
    Path("script").write_text(text)
    Path("script").chmod(0o755)
    return "./script"


def refusal(command, allocator):
    with pytest.raises(headrace.InputError) as raised:
        headrace.exec(command, allocator=allocator, repeats=2)
    return str(raised.value)


def test_without_an_allocator_all_that_are_installed_are_compared_and_loaded():
    trials = headrace.exec(["true"], dry_run=True)
    if "jemalloc" not in set(trials["allocator"]):
        pytest.skip("jemalloc is not installed")
    assert trials["allocator"][0] == "glibc"
    assert set(trials["status"]) == {"ready"}

    trials = headrace.exec(["cat", "/proc/self/maps"], allocator=["glibc", "jemalloc"], repeats=1)
    assert list(trials["malloc_library"]) == ["libc.so.6", "libjemalloc.so.2"]
    found = headrace.exec(
        ["grep", "-q", "libjemalloc", "/proc/self/maps"], allocator=["glibc", "jemalloc"], repeats=1
    )
    assert list(found["exit_code"]) == [1, 0]


def test_a_library_that_cannot_serve_is_refused():
    Path("text.so").write_text("not a library")
    assert "no such file" in refusal(["true"], "missing.so")
    assert "does not work as a malloc" in refusal(["true"], "text.so")
    assert "does not work as a malloc" in refusal(["true"], library_without_malloc("./empty.so"))


@pytest.mark.parametrize(
    ("name", "reason"), [("static", "is statically linked"), ("own", "has its own malloc")]
)
def test_a_program_that_ignores_a_preload_gets_no_score_for_it(built, name, reason, capsys):
    assert f"is not in effect: {name} {reason}" in refusal([built[name]], built["malloc"])
    assert reason in refusal([built[name]], "glibc")
    assert reason in refusal([script(f"#!{built[name]}\n")], built["malloc"])
    assert reason in refusal([script(f"#!/usr/bin/env {built[name]}\n")], built["malloc"])

    trials = headrace.exec([built[name]], repeats=1)
    assert (list(trials["allocator"]), list(trials["status"])) == (["own"], ["ok"])
    assert reason in capsys.readouterr().err


def test_a_fixed_address_program_and_a_script_are_served(built):
    for command in ([built["fixed"], "wait"], [script(f"#!/bin/sh\n{built['fixed']}\n")]):
        trials = headrace.exec(command, allocator=["glibc", built["malloc"]], repeats=1)
        assert list(trials["malloc_library"]) == ["libc.so.6", "my_malloc.so"]


@pytest.mark.parametrize(
    ("child", "reason"),
    [
        ("{static}", "static is statically linked"),
        ("{own}", "own has its own malloc"),
        ("env -i {fixed}", "fixed was started without LD_PRELOAD"),
    ],
)
def test_a_wrapper_does_not_hide_a_child_that_is_not_served(built, child, reason):
    command = ["sh", "-c", f"echo >> runs; {child.format(**built)} wait; true"]
    assert reason in refusal(command, built["malloc"])
    assert Path("runs").read_text() == "\n"


def test_a_setuid_program_ignores_preloads(built, monkeypatch):
    shutil.copy(built["fixed"], "tool")
    Path("tool").chmod(0o4755)
    if os.statvfs("tool").f_flag & os.ST_NOSUID:
        pytest.skip("this file system ignores setuid")
    points = headrace.exec(["./tool"], allocator=built["malloc"], dry_run=True)
    assert list(points["status"]) == ["ready"]  # Its owner gains nothing.
    owner = os.getuid()
    monkeypatch.setattr(os, "getuid", lambda: owner + 1)  # Only root could give the file away.
    assert "tool is setuid" in refusal(["./tool"], built["malloc"])
