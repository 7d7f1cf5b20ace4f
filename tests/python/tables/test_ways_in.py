"""`windows`, `input.path` and `trace.path` read a file alike, or refuse it in their own words."""

import re
import warnings
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest
from harness_support import headrace_in_process
from internals import job_of

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

OVER_A_CLOCK_CHANGE = (
    "t,v\n2024-03-30T00:30+01:00,1\n2024-03-30T12:00+01:00,2\n2024-04-01T12:00+02:00,4\n"
)


def save(content):
    Path("in.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return "in.csv"


def trial_windows(content, length, aggregate="sum", keys=None, **given):
    headrace.run(
        input={"path": save(content), "values": "v", **given},
        output={"path": "out.parquet"},
        window={"length": length, "slide": length},
        aggregate=aggregate,
        **keys or {},
    )
    return pd.read_parquet("out.parquet")


def by_windows(content, column, **options):
    with warnings.catch_warnings(action="ignore"):
        return headrace.windows(save(content), 1, value=column, **options)["mean"].tolist()


def by_input(content, column, **options):
    return trial_windows(content, 1, values=column, **options)["sum"].tolist()


def by_trace(content, column, **options):
    keys = {"path": save(content), "rate": column, **options}
    job = job_of("rate=trace", *(f"trace.{name}={value}" for name, value in keys.items()))
    return job.settings["trace.rates"]


every_way = pytest.mark.parametrize(
    ("way", "prefix"), [(by_windows, ""), (by_input, "input."), (by_trace, "trace.")]
)


@every_way
@pytest.mark.parametrize(
    ("content", "column", "problem", "option"),
    [
        ("t,v,k\n1,2,a\n2,4,Plzeň\n".encode("cp1250"), "v", "line 3 is not utf-8", "encoding"),
        ("t,v\n1,10\n2,20\nt,v,w\n3,30,7\n4,40,7\n5,50,7\n6,60,7\n", "v", "line 4", None),
        ("a,12 kg\nb,2\nc,3\n", 2, "line 1 could hold column names or data: 'a, 12 kg'", "header"),
        ("t\tv\tu\n1\t1.234\t1,2\n2\t2.500\t3,4\n", "v", "line 2, column 'v': '1.234'", "decimal"),
    ],
)
def test_what_reads_two_ways_is_refused(way, prefix, content, column, problem, option):
    with pytest.raises(headrace.InputError, match=problem) as caught:
        way(content, column)
    assert option is None or f" {prefix}{option}=" in str(caught.value)


@every_way
@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("# t v\n1 10\n2 20\n3 30\n", {}, [10, 20, 30]),
        ("t\tv\tu\n1\t1.234\t1,2\n2\t2.500\t3,4\n", {"decimal": "point"}, [1.234, 2.5]),
        ("t,v,k\n1,2,a\n2,4,Plzeň\n".encode("cp1250"), {"encoding": "windows-1250"}, [2, 4]),
    ],
)
def test_what_reads_one_way_arrives(way, prefix, content, options, expected):
    scale = max(expected) if way is by_trace else 1
    assert way(content, "v", **options) == [value / scale for value in expected]


def test_a_key_keeps_its_letters():
    content = "k,v\nPlzeň,1\n".encode("cp1250")
    assert headrace.windows(save(content), 1, key="k", encoding="cp1250")["k"][0] == "Plzeň"
    assert trial_windows(content, 1, key="k", encoding="cp1250")["k"][0] == "Plzeň"


def test_skipped_lines_are_named_every_time(capfd):
    content = "Sales report\n\nt,v\n[s],[kg]\n1,10\n2,20\n"
    named = re.compile(r"in\.csv .*skipped.*line 1 \('Sales report'\), line 4")
    for way in (by_input, by_input, by_trace):
        way(content, "v")
        assert len(named.findall(capfd.readouterr().err)) == 1
    with pytest.warns(UserWarning, match="line 1 .'Sales report'"):
        headrace.windows("in.csv", 1, value="v")
    assert named.search(
        headrace_in_process("windows", "in.csv", "--length", 1, "--value", "v").stderr
    )
    by_input(content, "v", header="3-4")
    assert "skipped" not in capfd.readouterr().err


def test_a_short_year_needs_the_order_of_dates():
    content = "t,v\n24/01/30,1\n24/01/31,2\n24/02/01,4\n"
    with pytest.raises(headrace.InputError, match=" date_order=ymd"):
        headrace.windows(save(content), "1d", time="t")
    with pytest.raises(headrace.InputError, match=r"input\.date_order=ymd"):
        trial_windows(content, "1d", time="t")
    with pytest.raises(headrace.InputError, match=r"trace\.date_order=ymd"):
        by_trace(content, "v")
    starts = trial_windows(content, "1d", time="t", date_order="ymd")["start"]
    assert list(starts) == list(pd.date_range("2024-01-30", periods=3))


@pytest.mark.parametrize("in_memory", [False, True])
def test_days_of_times_with_several_offsets_need_a_zone(in_memory):
    data = save(OVER_A_CLOCK_CHANGE)
    if in_memory:
        data = pd.read_csv(data).to_dict("list")
        data["t"] = [pd.Timestamp(each).to_pydatetime() for each in data["t"]]
    for arguments in ({"length": "1d"}, {"length": "5h", "origin": "2024-03-30"}):
        with pytest.raises(headrace.InputError, match="time_zone='Europe/Berlin'"):
            headrace.windows(data, time="t", **arguments)
    days = headrace.windows(data, "1d", time="t", aggregate="sum", time_zone="Europe/Berlin")
    assert days["sum"].tolist() == [3, 4]
    assert days["start"][1] == pd.Timestamp("2024-04-01T00:00+02:00")
    assert headrace.windows(data, "1h", time="t", aggregate="sum")["sum"].tolist() == [1, 2, 4]


def test_the_command_and_a_trial_take_the_zone_too():
    with pytest.raises(headrace.InputError, match=r"input\.time_zone="):
        trial_windows(OVER_A_CLOCK_CHANGE, "1d", time="t")
    with pytest.raises(headrace.InputError, match=r"input\.time_zone="):
        trial_windows(OVER_A_CLOCK_CHANGE, 1, time="t", to="2024-03-31")
    days = trial_windows(OVER_A_CLOCK_CHANGE, "1d", time="t", time_zone="+01:00")
    assert days["sum"].tolist() == [3, 4]
    flags = "--time t --length 1d --aggregate sum --time-zone Europe/Berlin"
    lines = headrace_in_process("windows", "in.csv", *flags.split()).stdout.splitlines()
    assert [line.split(",")[-1] for line in lines] == ["sum", "3", "4"]


def test_a_trace_in_local_time_counts_the_hours_that_passed():
    content = "t,v\n2024-03-31 00:00,1\n2024-03-31 01:00,1\n2024-03-31 03:00,1\n"
    job = job_of("rate=trace", f"trace.path={save(content)}", "trace.time_zone=Europe/Berlin")
    assert job.settings["trace.ends"] == pytest.approx([1 / 3, 2 / 3, 1])


@pytest.mark.parametrize("content", [",time,load\n0,10,8\n1,20,4\n", "Rate,hour\n8,10\n4,30\n"])
def test_neither_an_index_nor_the_times_are_taken_for_the_rate(content):
    job = job_of("rate=trace", f"trace.path={save(content)}")
    assert job.settings["trace.rates"] == [1, 0.5]


def test_numbers_with_a_unit_follow_the_days_of_a_zone():
    content = "t,v\n1711755000,1\n1711796400,2\n"
    given = {"time": "t", "time_unit": "s", "time_zone": "+01:00"}
    assert headrace.windows(save(content), "1d", aggregate="sum", **given)["sum"].tolist() == [3]
    assert trial_windows(content, "1d", **given)["sum"].tolist() == [3]
    with pytest.raises(headrace.InputError, match="time_unit"):
        headrace.windows("in.csv", 10, time="t", time_zone="UTC")


@pytest.mark.parametrize(
    ("content", "unit", "length"),
    [
        ("t,v\n1700000000.999999999,1\n1700000001.000000000,2\n", "s", 1),
        ("t;v\n0,5;0\n1700000000,9999999999;1\n1700000001;2\n", "s", 1),
        ("t,v\n1700000000999.999999,1\n1700000001000.0,2\n", "ms", 1000),
        ('{"t":1700000000.999999999,"v":1}\n{"t":1700000001,"v":2}\n', "s", 1),
    ],
)
def test_a_time_keeps_more_digits_than_a_float_has(content, unit, length):
    path = save(content)
    timed = headrace.windows(path, "1s", time="t", time_unit=unit, aggregate="sum")
    bare = headrace.windows(path, length, time="t", aggregate="sum")
    trial = trial_windows(content, "1s", time="t", time_unit=unit)
    assert [each["sum"].tolist()[-2:] for each in (timed, bare, trial)] == [[1, 2]] * 3
    assert timed["start"].iloc[-1] == trial["start"].iloc[-1] == pd.Timestamp(1700000001, unit="s")
    assert bare["start"].iloc[-1] == 1700000001 * length


def test_decimals_in_memory_and_in_parquet_keep_their_digits_too():
    times = [Decimal("1700000000.999999999"), Decimal("1700000000.999999998"), Decimal(1700000001)]
    frame = pd.DataFrame({"t": times, "v": [1, 2, 4]})
    frame.to_parquet("in.parquet")
    for data in (frame, "in.parquet"):
        result = headrace.windows(data, "1s", time="t", time_unit="s", aggregate="first")
        assert result["first"].tolist() == [2, 4]


def test_a_length_over_the_timestamps_of_a_file_needs_a_unit():
    with pytest.raises(headrace.InputError, match="length=60 has no unit"):
        headrace.windows(save("t,v\n2024-01-31,1\n"), 60, time="t")


def test_a_trial_refuses_integers_that_it_would_round():
    content = "v\n1700000000000000001\n1700000000000000003\n1700000000000000005\n"
    assert headrace.windows(save(content), 3, aggregate="std")["std"][0] == 2
    with pytest.raises(headrace.InputError, match="line 2: column 'v' has an integer that a"):
        trial_windows(content, 3, "std")
    assert by_input(f"v\n{-(2**63)}\n{2**60}\n", "v") == [-(2.0**63), 2.0**60]


@pytest.mark.parametrize("changed", ["values", "index.json", "ticks-*[0-9]", "source"])
def test_an_input_that_changed_at_the_same_size_is_read_anew(private_cache, changed):
    content, given = "t,v\n1,10\n2,20\n", {"time": "t", "time_unit": "s"}
    trial_windows(content, "1s", **given)
    if changed == "source":
        content = content.replace("20", "30")
    else:
        (path,) = [each for each in private_cache.rglob(changed) if each.suffix != ".sha256"]
        old = path.read_bytes()
        path.write_bytes(
            old.replace(b'"earliest_ns": 1', b'"earliest_ns": 7')
            if path.suffix
            else bytes(len(old))
        )
        assert path.read_bytes() != old
    windows = trial_windows(content, "1s", **given)
    assert windows["sum"].tolist() == [10, int(content[-3:])]
    assert windows["start"][0] == pd.Timestamp(1, unit="s")
