"""`headrace windows`, paths given to the function, and the known answers of public data."""

import inspect
import io
import re
import subprocess

import pandas as pd
import pytest
from harness_support import HEADRACE, headrace_command
from listed import READ_OPTIONS
from pandas.testing import assert_frame_equal

import headrace

TRADES = """symbol,time,price,size
NA,2024-01-31T09:30:00Z,1.5,10
007,2024-01-31T09:30:20Z,2.5,20
NA,2024-01-31T09:31:10Z,4.5,30
NA,2024-01-31T09:30:50Z,8.5,40
"""


@pytest.fixture
def command(headrace_here, in_tmp_path):
    """Run the command in this process, and return its status, output and standard error."""
    (in_tmp_path / "trades.csv").write_text(TRADES)

    def command(flags, file="trades.csv"):
        flags = flags.split() if isinstance(flags, str) else flags
        return headrace_here("windows", file, *flags)

    return command


def test_count_windows_are_printed_as_csv(command):
    flags = "--length 2 --slide 1 --key Symbol --value price,4 --aggregate sum,count --partial"
    assert command(flags) == (
        0,
        "symbol,start,end,rows,price_sum,price_count,size_sum,size_count\n"
        "007,0,2,1,2.5,1,20,1\nNA,0,2,2,6.0,2,40,2\nNA,1,3,2,13.0,2,70,2\nNA,2,4,1,8.5,1,40,1\n",
        "",
    )


def test_sessions_and_named_results_are_printed_as_csv(command):
    named = "open=price:first,p25=3:quantile:0.25 --aggregate vwap=price:weighted_mean:size"
    assert command(f"--gap 30s --time time --key symbol --aggregate {named}")[1].splitlines() == [
        "symbol,start,end,rows,open,p25,vwap",
        "007,2024-01-31T09:30:20+00:00,2024-01-31T09:30:50+00:00,1,2.5,2.5,2.5",
        "NA,2024-01-31T09:30:00+00:00,2024-01-31T09:30:30+00:00,1,1.5,1.5,1.5",
        f"NA,2024-01-31T09:30:50+00:00,2024-01-31T09:31:40+00:00,2,8.5,5.5,{475 / 70}",
    ]


def test_the_names_of_results_and_columns_stay_text(command, in_tmp_path):
    (in_tmp_path / "odd.csv").write_text('"a:max, b",w:sum\n1,1\n3,3\n')
    named = "@SUM(A1)=a:max, b:min,007=a:max, b:weighted_mean:w:sum"
    flags = ["--length", "2", "--aggregate", named]
    assert command(flags, "odd.csv")[1] == "start,end,rows,'@SUM(A1),007\n0,2,2,1,2.5\n"
    command([*flags, "--to", "out.parquet"], "odd.csv")
    assert list(pd.read_parquet("out.parquet"))[3:] == ["@SUM(A1)", "007"]


def test_late_rows_are_reported_on_standard_error(command):
    status, out, err = command("--length 1min --time time --value size --lateness 5s --origin 30s")
    assert (status, out.splitlines()[1:]) == (
        0,
        [
            "2024-01-31T09:29:30+00:00,2024-01-31T09:30:30+00:00,2,15.0",
            "2024-01-31T09:30:30+00:00,2024-01-31T09:31:30+00:00,1,30.0",
        ],
    )
    assert re.match(r"Warning: .*\b1 late row of 4\b.*--lateness 5s", err)


def test_parquet_holds_what_the_function_returns(command):
    assert command("--length 1min --time time --key symbol --value size --to out.parquet")[:2] == (
        0,
        "",
    )
    expected = headrace.windows("trades.csv", "1min", time="time", key="symbol", value="size")
    assert_frame_equal(pd.read_parquet("out.parquet"), expected)


def test_every_argument_and_reading_option_is_a_flag(command):
    help_text = command("--help")[1]
    arguments = list(inspect.signature(headrace.windows).parameters)[1:-1]
    for name in [*arguments, *READ_OPTIONS]:
        assert f"--{name.replace('_', '-')} " in help_text


def test_a_reading_option_settles_an_ambiguous_file(command, in_tmp_path):
    path = in_tmp_path / "sales.csv"
    path.write_text('day;"net, EUR"\n01/02/2024;1,5\n')
    flags = ["--length", "1d", "--time", "day", "--value", "net, EUR"]
    assert "--date-order dmy" in command(flags, path)[2]
    assert (
        "2024-02-01T00:00:00,2024-02-02T00:00:00,1,1.5"
        in command([*flags, "--date-order=dmy"], path)[1]
    )
    with pytest.raises(headrace.InputError, match="date_order=dmy"):
        headrace.windows(path, "1d", time="day")
    assert headrace.windows(path, "1d", time="day", date_order="mdy")["start"][0].month == 1


def test_a_missing_time_is_found_by_its_line(command, in_tmp_path):
    (in_tmp_path / "gap.csv").write_text("t,v\n1000,1\n\n,2\n")
    flags = "--length 1s --time t --time-unit ms"
    assert "no time in line 4 of gap.csv" in command(flags, "gap.csv")[2]
    status, out, err = command(f"{flags} --missing-time drop", "gap.csv")
    assert (status, out.splitlines()[1]) == (0, "1970-01-01T00:00:01,1970-01-01T00:00:02,1,1.0")
    assert "Dropped 1 row without a time" in err


def test_a_file_without_rows_gives_only_the_header(command, in_tmp_path):
    (in_tmp_path / "none.csv").write_text("k,t,v\n")
    assert command("--length 1s --time t --key k", "none.csv") == (0, "k,start,end,rows,mean\n", "")


def test_a_bad_cell_does_not_make_another_column_the_value(command, in_tmp_path):
    (in_tmp_path / "bad.csv").write_text("a,b\nhigh,1\n2,2\n3,3\n")
    assert "Several columns hold numbers: 'a', 'b'" in command("--length 1", "bad.csv")[2]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--length 2 --value prise", "Did you mean 'price'?"),
        ("--length 2", "with --value COLUMN"),
        ("--length 1s --value size", "with --time COLUMN"),
        ("--length 2 --aggregate mean,maximum", "--aggregate maximum is not known"),
        ("--length 2 --value symbol --to out.xlsx", ".csv or .parquet"),
        ("--length 2 --value size --to trades.csv", "is the input"),
        ("--value size", "Give --length LENGTH, or --gap TIME"),
        ("--gap 30 --time time --value size", "--gap 30 has no unit"),
        ("--length 2 --aggregate quantile", "--aggregate NAME=COLUMN:quantile:X"),
        ("--length 2 --aggregate mean,a=price:max", "'mean' is not of the form NAME=COLUMN:"),
        ("--length 2 --aggregate a=price:max,a=size:max", "two results 'a'"),
        ("--length 2 --aggregate a=price:maxx", "Did you mean 'max'?"),
        ("--length 2 --aggregate a=price:quantile:95%", "Give a number from 0 to 1"),
        ("--length 2 --aggregate a=price:weighted_mean:sise", "Did you mean 'size'?"),
    ],
)
def test_bad_input_exits_with_2_and_one_message(command, flags, expected):
    status, out, err = command(flags)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert expected in err


def test_standard_input_can_be_the_file():
    done = headrace_command("windows", "/dev/stdin", "--length", "2", input="v\n1\n2\n")
    assert (done.returncode, done.stdout) == (0, "start,end,rows,mean\n0,2,2,1.5\n")


def test_a_closed_pipe_ends_the_command_quietly(tmp_path):
    (tmp_path / "long.csv").write_text("v\n" + "1\n" * 200_000)
    arguments = [*HEADRACE, "windows", tmp_path / "long.csv", "--length", "1"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"start,end,rows,mean\n"
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"", 0)


@pytest.fixture(params=["function", "command"])
def answer(request, command, real_data, pattern, recwarn):
    """Return the result for a public file, and the warnings."""

    def answer(file, **arguments):
        arguments |= {"pattern": pattern, "workers": 2}
        if request.param == "function":
            recwarn.clear()
            arguments["aggregate"] = arguments.get("aggregate", "mean").split(",")
            result = headrace.windows(real_data / file, **arguments)
            return result, "".join(str(each.message) for each in recwarn)
        flags = [f"--{name.replace('_', '-')}={given}" for name, given in arguments.items()]
        status, out, err = command(flags, real_data / file)
        assert status == 0, err
        return pd.read_csv(io.StringIO(out)), err

    return answer


@pytest.mark.parametrize(
    ("file", "columns", "expected"),
    [
        (
            "nasdaq_trades.csv",
            {"key": "id", "value": "price"},
            {
                "AAPL": [76, 14412.162509, 14407.134018, 14416.829361],
                "AMD": [92, 10129.553012, 10112.088249, 10147.551544],
                "AMZN": [67, 9159.649514, 9154.628632, 9164.348648],
                "AVGO": [8, 6998.458148, 6981.867798, 7012.186768],
                "GOOGL": [47, 6370.118858, 6366.793625, 6373.160004],
                "META": [41, 12275.476661, 12264.334381, 12286.455780],
                "MSFT": [49, 16348.333373, 16338.139709, 16357.088562],
                "NVDA": [75, 36292.343933, 36261.622437, 36319.789185],
                "TSLA": [107, 27310.602482, 27284.630142, 27335.990372],
            },
        ),
        (
            "btc_trades.csv",
            {"key": "side", "value": "price"},
            {
                "buy": [135, 3479224.0745, 3477835.98, 3480480.51],
                "sell": [93, 2396866.3038, 2395644.76, 2397954.33],
            },
        ),
        ("ibm_20131007_trade.zip", {"value": 2}, {"": [968, 1767051843, 1766345700, 1767803600]}),
        ("aig_20131007_trade.zip", {"value": 2}, {"": [1011, 494732610, 494520900, 494961400]}),
    ],
    ids=["nasdaq", "btc", "ibm", "aig"],
)
def test_known_count_windows_of_trades(answer, file, columns, expected):
    result, _ = answer(f"trades/{file}", length=100, slide=25, aggregate="mean,min,max", **columns)
    groups = dict(iter(result.groupby(columns.get("key", lambda _: ""), sort=False)))
    assert list(groups) == list(expected)
    for key, group in groups.items():
        found = [len(group), *group[["mean", "min", "max"]].sum()]
        assert found == pytest.approx(expected[key], rel=1e-9)


def test_known_time_windows_of_trades(answer):
    columns = {"key": "id", "time": "timestamp", "value": "price"}
    result, _ = answer("trades/nasdaq_trades.csv", length="1min", **columns)
    assert (len(result), result["mean"].sum()) == (540, pytest.approx(169154.910599, rel=1e-9))


@pytest.mark.parametrize(
    ("file", "rows", "late_rows"),
    [
        ("d-1.csv", 9600, {0: 1544, 100: 421, 500: 26, 1000: 11, 4544: 0}),
        ("d-2.csv", 10800, {0: 3666, 100: 1281, 500: 31, 1000: 20, 3457: 0}),
    ],
)
def test_known_late_rows_of_a_mobile_network(answer, pattern, file, rows, late_rows):
    time = "S.Client.Detection.Time"
    query = {"key": "S.Device.ID", "time": time, "value": time, "time_unit": "ms", "length": "10s"}
    for lateness, late in late_rows.items() if pattern == "seq" else [(0, late_rows[0])]:
        result, warned = answer(f"out_of_order/{file}", lateness=f"{lateness}ms", **query)
        assert result["rows"].sum() == rows - late
        assert f"Dropped {late:,} late rows" in warned if late else not warned
