"""Ranges, and the functions that reorder or cast them."""

import functools
import itertools
import random
from decimal import Decimal
from pathlib import Path

import pytest
import yaml

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.fixture
def values_of(headrace_here):
    def values(argument):
        key = argument.partition("=")[0]
        status, out, errors = headrace_here("sweep", argument, *NEEDS.get(key, []), "--cfg")
        assert status == 0, errors
        return values_in(out, key)

    return values


def values_in(text, key):
    sections = yaml.safe_load(text)
    return sections["sweep"][key] if "sweep" in sections else [sections["set"][key]]


def values_in_file(key, text):
    Path("study.yaml").write_text(f"sweep:\n  {key}: {text}\n")
    others = dict(each.split("=") for each in NEEDS.get(key, []))
    return values_in(headrace.sweep("study.yaml", cfg=True, **others), key)


NEEDS = {"window.lateness": ["window.length=1s"], "trace.peak": ["rate=trace"]}
CASES = [
    ("batch", "sort(range(10,21,4),reverse=true)", [18, 14, 10]),
    ("batch", "sort(range(20,9,-4))", [12, 16, 20]),
    ("batch", "sort(sweep=shuffle(range(1,7)))", [1, 2, 3, 4, 5, 6]),
    ("batch", "int(range(1,7,1.5))", [1, 2, 4, 5]),
    ("batch", "tag(small,range(start=1,stop=3))", [1, 2]),
    ("seed", "range(9007199254740993,9007199254740995)", [2**53 + 1, 2**53 + 2]),
    ("duration", "range(0.1,0.4,0.1)", [0.1, 0.2, 0.3]),
    ("duration", "range(0.9,0.6,-0.1)", [0.9, 0.8, 0.7]),
    ("duration", "sort(1s,200ms,3)", [0.2, 1, 3]),
    ("rate", "range(100k,500k,100k)", [100_000, 200_000, 300_000, 400_000]),
    ("keys", "range(500,1.5k,step=0.5k)", [500, 1000]),
    ("duration", "range(0.5s,2s,500ms)", [0.5, 1, 1.5]),
    ("window.length", "sort(range(1s,4s),reverse=true)", ["3s", "2s", "1s"]),
    ("window.lateness", "range(0,1ms,400us)", ["0s", "400us", "800us"]),
    ("trace.peak", "range(1x,2x,0.5x)", ["1x", "1.5x"]),
    ("rate", "sort(2M,max,30k,500)", [500, 30_000, 2_000_000, "max"]),
]


@pytest.mark.parametrize(("key", "text", "values"), CASES)
def test_a_sweep_has_its_exact_values_when_typed_and_in_a_file(values_of, key, text, values):
    assert values_of(f"{key}={text}") == values
    assert values_in_file(key, text) == values


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("range(0.1,0.4,0.1)", [0.1, 0.2, 0.3]),
        ("range(1k,3k,1k)", [1000, 2000]),
        ("range(3)", [0, 1, 2]),
        ("range(1e-3,3e-3,step=1e-3)", [0.001, 0.002]),
        ("sort(range(10,21,4),reverse=true)", [18, 14, 10]),
        ("float(range(1,3))", ["1.0", "2.0"]),
        ("range(n)", ["range(n)"]),
        ("sum(range(9))", ["sum(range(9))"]),
    ],
)
def test_a_variable_sweeps_a_range_of_numbers_and_keeps_other_text(values_of, text, values):
    assert values_of(f"env.V={text}") == values


def test_ranges_agree_with_counting_in_decimal():
    generator = random.Random(1)
    for _ in range(60):
        unit = Decimal(10) ** -generator.randint(0, 3)
        start, stop = (unit * each for each in generator.sample(range(1, 40), 2))
        step = unit * generator.randint(1, 7) * (1 if start < stop else -1)
        counted = itertools.count(start, step)
        values = [float(next(counted))]
        while min(start, stop) < (value := next(counted)) < max(start, stop):
            values.append(float(value))
        text = f"range({start},{stop},{step})"
        swept = functools.partial(values_in_file, "duration")
        assert swept(text) == values
        assert swept(f"sort({text})") == sorted(values)
        assert swept(f"sort({text},reverse=true)") == sorted(values, reverse=True)
        assert sorted(swept(f"shuffle(float({text}))")) == sorted(values)


def test_a_shuffle_is_the_same_each_time(values_of):
    first, second = (values_of("batch=int(shuffle(range(1,30)))") for _ in range(2))
    assert first == second != sorted(first)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("shuffle(range(0,1000000000000))", "more than 100,000 values"),
        ("sort(range(5,1))", "is empty"),
        ("range(1,3s)", "cannot be read"),
        ("range(0,inf)", "cannot be read"),
        ("range(0,1,0.0)", "cannot be read"),
        ("range(1,3),7", "seed"),
        ("sort(range(1,3),range(5,7))", "cannot be read"),
    ],
)
def test_a_range_without_end_or_values_is_refused(headrace_here, text, message):
    status, _, errors = headrace_here("sweep", f"seed={text}", "--cfg")
    assert status == 2 and message in errors
