"""The C++ library as the Python package installs it."""

import os
import re
import subprocess
from importlib.resources import files
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
INCLUDE = Path(str(files("headrace") / "include/headrace/headrace.hpp")).parents[1]

PRELUDE = """
#include <headrace/headrace.hpp>
#include <string_view>
struct Row { int key; long time; std::string name; };
struct Opaque { int number; };
std::vector<Row> rows;
void add(int&, const Row&);
auto stream = headrace::from(rows);
auto windows = stream.count_windows(4);
"""
MISTAKES = {
    "stream.filter([](int) { return true; })": "filter() needs",
    "stream.map([](const Row&) {})": "map() needs",
    "stream.flat_map([](const Row&) { return 1; })": "flat_map() needs",
    "stream.key_by([](const Row& r) { return Opaque{r.key}; })": "key_by() needs",
    "stream.key_by([](const Row& r) { return std::string_view(r.name); })": "cannot be a view",
    "stream.time_windows(&Row::name, 5)": "time_windows() needs",
    "windows.lateness(3)": "lateness() is for time windows",
    "windows.whole([](const Row&) { return 1; })": "whole() needs",
    "windows.incremental([](int copy, const Row&) { ++copy; })": "incremental() needs",
    "windows.two_stage(add, [](std::span<const Row>) { return 1; })": "second function like Value",
    "windows.aggregate(add, add)": "a second function like void(State&, const State&)",
    "windows.incremental(add).run([](int) {})": "run() needs",
    "headrace::source([] { return 1; })": "source() needs",
    "stream.event_time(&Row::name)": "event_time() needs",
    "stream.session_windows(&Row::name, 5)": "session_windows() needs",
    "stream.process([](int, const Row&, headrace::Sender<int>&) {})": "process() needs",
    "stream.join(stream, [](const Row&) { return 1; })": "join() needs a function",
    "stream.join(stream.key_by(&Row::key), [](Row, Row) { return 1; })": "keys of the same type",
}


@pytest.fixture(scope="module")
def errors():
    body = "".join(f"void f{i}() {{ (void){call}; }}\n" for i, call in enumerate(MISTAKES))
    command = [os.environ.get("CXX", "c++"), "-std=c++20", "-fsyntax-only", f"-I{INCLUDE}"]
    compiled = subprocess.run(
        [*command, "-xc++", "-"], input=PRELUDE + body, text=True, capture_output=True
    )
    return [line for line in compiled.stderr.splitlines() if " error: " in line]


@pytest.mark.parametrize("advice", MISTAKES.values())
def test_a_wrong_signature_is_told_what_is_needed(errors, advice):
    assert any("headrace: " in error and advice in error for error in errors)


def test_the_advice_is_not_buried_under_other_errors(errors):
    assert len(errors) < 2 * len(MISTAKES), errors


def test_each_folder_includes_only_those_below_it():
    layers = ["platform", "meter", "memory", "table"]
    layers += ["channel", "graph", "window", "pattern", "builder", "application"]
    parts = {"waits": "channel", "queues": "channel", "allocators": "memory"}
    for tree in (ROOT / "native/include/headrace", ROOT / "native/src"):
        for file in tree.glob("*/*.?pp"):
            used = set(re.findall(r'#include "headrace/(\w+)/', file.read_text()))
            layer = parts.get(file.parent.name, file.parent.name)
            assert used <= set(layers[: layers.index(layer) + 1]), file
