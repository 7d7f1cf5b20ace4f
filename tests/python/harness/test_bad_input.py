"""Bad input gets one message, exit status 2 and no trial."""

import os
from pathlib import Path

import pytest
from harness_support import TINY, headrace_command, library_without_malloc

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")
PRICES = "input.path=prices.csv"
POINTS = "run workload=skyline input.path=times.csv"
TIMED = "run input.path=times.csv input.values=n window.length=1s"


@pytest.fixture
def refusal(headrace_here):
    """Run the command line in this process, expecting it to refuse; return its message."""
    Path("prices.csv").write_text("id,price\na,1\nb,2\n")
    Path("words.csv").write_text("id,price\na,1\nb,two\n")
    Path("header.csv").write_text("id,price\n")
    Path("times.csv").write_text("t,n,gap,far\n2024-01-01,1,1,1\n2024-01-02,2,,1e18\n")
    Path("text.so").write_text("not a library")
    Path("plots.yaml").write_text("plots: [{x: workers, y: throughput}]")

    def refused(*arguments):
        before = sorted(Path().rglob("*"))
        status, out, errors = headrace_here(*arguments)
        assert (status, out, errors.count("Error:")) == (2, "", 1)
        assert sorted(Path().rglob("*")) == before
        return errors

    return refused


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("sweep worker=2", "Did you mean 'workers'?"),
        ("run --workers 2", "workers=VALUE"),
        ("sweep --repeats=3", "Write repeats=3."),
        ("sweep out=new", "--out new"),
        ("windows prices.csv length=2", "Write --length 2."),
        ("exec sort -r big.txt", "go after --"),
        ("profile sort -r big.txt", "as in: headrace profile -- ls -l"),
        ("run ysb", "Write workload=ysb."),
        ("sweep ysb", "Write workload=ysb."),
        ("run quickstart", "headrace sweep quickstart"),
        ("run threads=2", "Set workers"),
        ("sweep workers=1-4", "'range(1,5)'"),
        ("sweep length=2", "Did you mean 'window.length'?"),
        ("sweep window=2", "window.length, window.slide"),
        ("sweep +typo=1", "'typo' is not a key"),
        ("sweep workers=1 2", "'2' is not of the form KEY=VALUE"),
        ("sweep workers=", "workers= has no value"),
        ("sweep workers=1 workers=2", "workers is given twice"),
        ("sweep workers=1,0", "workers=0 is out of range"),
        ("sweep workers=513", "from 1 to 512"),
        ("sweep workers=1.5", "whole number"),
        ("sweep workers=true", "is not a count"),
        ("sweep workers=[1,2]", "workers=A,B"),
        ("sweep workers=1,,2", "workers=1,,2 cannot be read"),
        ("sweep workers=interval(1,2)", "cannot be read"),
        ("sweep workers=range(1,1)", "The sweep of workers is empty"),
        ("sweep workers=range(1,3,0)", "workers"),
        ("sweep keys=1e999k", "keys=1e999k is out of range"),
        ("sweep seed=range(0,99999999999)", "more than 100,000 values"),
        ("sweep seed=range(0,1000) batch=range(1,1000)", "the limit is 100,000"),
        ("sweep duration=0s", "duration=0s is out of range"),
        ("sweep duration=5sec", "is not a time"),
        ("sweep duration=1s tuples=1k", "both set"),
        ("sweep rate=-1", "rate=-1 is out of range"),
        ("sweep rate=inf", "is not a rate"),
        ("sweep rate=sustain", "Did you mean 'sustainable'?"),
        ("sweep rate=sustainable tuples=1k", "Give duration in place of tuples"),
        ("sweep rate=replay speedup=0", "speedup=0 is out of range"),
        ("sweep speedup=1,2", "it applies with rate=replay"),
        (f"run {PRICES} input.values=price rate=replay", "needs input.time"),
        (f"run {PRICES} input.values=price workload=ysb", "generates its own events"),
        ("run workload=algotrader algotrader.fit_points=3", "from 4 to 1,000,000"),
        (f"run {PRICES} input.values=[1,2] workload=algotrader", "workload=algotrader reads one"),
        ("sweep workload=skyline keys=1,2", "to workloads that have a key"),
        ("run workload=skyline skyline.dimensions=9", "from 1 to 8"),
        ("run workload=skyline skyline.distribution=anti", "Did you mean 'anticorrelated'?"),
        (f"{POINTS} input.values=[1,2,3,4,5,6,7,8,9]", "reads up to 8"),
        (f"{POINTS} input.values=[n,2]", "names the column 'n' twice"),
        (f"{POINTS} input.values=[n,gap]", "line 3: column 'gap' has no finite value"),
        ("sweep skew=nan", "skew=nan is not a number"),
        ("sweep chain=maybe", "neither true nor false"),
        ("sweep cpus=3-1", "not a set of CPUs"),
        ("sweep cpus=60000", "may not use"),
        ("sweep workload=summ", "Did you mean 'sum'?"),
        ("sweep pattern=keyfarm", "Did you mean 'key_farm'?"),
        ("sweep allocator=jemaloc", "Did you mean 'jemalloc'?"),
        ("sweep allocator=jemalloc+slab", "a pair such as slab+jemalloc"),
        ("sweep allocator=absent.so", "allocator=absent.so: there is no such file"),
        ("sweep allocator=slab,text.so", "allocator=text.so does not work as a malloc"),
        ("sweep repeats=1,2", "repeats cannot vary"),
        ("sweep pattern=seq workers=1,2", "workers is swept, but it changes no point"),
        ("sweep pattern=seq allocator=slab,glibc", "only its malloc part applies"),
        ("sweep pacing=sleep,spin", "unless rate=max"),
        (f"sweep {PRICES} input.values=price keys=1,2", "without input.path"),
        ("sweep input.path=price.csv input.values=price", "Did you mean 'prices.csv'?"),
        ("sweep input.path=. input.values=price", "not a regular file"),
        (f"sweep {PRICES}", "needs input.values"),
        (f"sweep {PRICES} input.values=prise", "no column 'prise'. Did you mean 'price'?"),
        (f"sweep {PRICES} input.values=price input.key=id,symbol", "no column 'symbol'"),
        (f"sweep {PRICES} input.values=[id,price]", "names 2 columns"),
        (f"sweep {PRICES} input.values=price input.decimal=dot", "input.decimal=dot"),
        ("sweep input.path=words.csv input.values=price", "two"),
        ("sweep input.path=header.csv input.values=price", "has no rows"),
        ("sweep pattern=pane_farm workers=2 second_workers=3", "both set the same stage"),
        ("sweep pattern=win_farm fusion=0,1", "fusion is swept, but it changes no point"),
        ("sweep workers=2 ownership=wrapper,copy", "where overlapping windows are dealt"),
        ("sweep ownership=unique_ptr", "Choose from wrapper, shared_ptr, copy"),
        ("sweep window.length=1m", "or a time, such as 10ms, 5min"),
        ("sweep window.length=0", "out of range"),
        ("sweep window.length=0s", "from 1ns to 365d"),
        ("sweep window.length=1.5ns", "whole number of nanoseconds"),
        ("sweep window.length=1s window.slide=25", "window.slide=25 is a count"),
        ("sweep window.slide=1s", "window.length=1000 is a count"),
        ("sweep window.length=1s window.lateness=5", "window.lateness=5 is a count"),
        ("sweep window.length=1h window.slide=1ns", "use a longer slide"),
        ("sweep window.length=1s time_step=1000", "is not a time"),
        (TIMED, "needs input.time"),
        (f"{TIMED} input.time=n", "Set input.time_unit"),
        (f"{TIMED} input.time=t input.time_unit=s", "holds timestamps"),
        (f"{TIMED} input.time=gap input.time_unit=s", "line 3: column 'gap' has no time"),
        (f"{TIMED} input.time=far input.time_unit=s", "line 3: column 'far' has a time outside"),
        (f"{TIMED} input.time=t input.from=1", "is a number, but"),
        (f"{TIMED} input.time=t input.from=01/02/2024", "neither a number nor a time"),
        (f"{TIMED} input.time=t input.from=2024-01-01T00:00Z", "has a zone"),
        (f"{TIMED} input.time=t input.to=9999-01-01", "years 1678 to 2261"),
        (f"{TIMED} input.time=t input.from=2025-01-01", "selects none of the 2 rows"),
        (f"run {PRICES} input.values=price input.from=2024-01-01", "not a row number"),
        (f"run {PRICES} input.values=price input.from=1 input.to=1", "selects nothing"),
        (f"run {PRICES} input.values=price input.key=[id,ID]", "names the column 'id' twice"),
        ("sweep output.path=out.csv", "overwritten by each of 6 trials"),
        ("run output.path=out.txt", ".csv or .parquet"),
        ("run output.path=absent/out.csv", "no folder"),
        (f"run {PRICES} input.values=price output.path=prices.csv", "is the input itself"),
        ("run workers=1,2", "use `sweep`"),
        ("sweep quikstart", "Did you mean 'quickstart'?"),
        ("sweep plots.yaml", "throughput_per_s"),
        ("sweep --out prices.csv", "exists and is not a run"),
        ("sweep --out .", "exists and is not a run"),
        ("sweep --out prices.csv/run", "Cannot write a run"),
        ("resume absent", "absent is not a folder"),
        ("show .", "has no manifest.json"),
        ("plot absent", "absent is not a folder"),
        ("list key", "Did you mean 'keys'?"),
    ],
)
def test_the_message_names_the_mistake(refusal, command, expected):
    assert expected in refusal(*command.split())


def test_a_library_that_loads_but_does_not_serve_is_refused(refusal):
    library = library_without_malloc("idle.so")
    assert "still serves malloc" in refusal("sweep", f"allocator={library}")


def test_a_pipe_is_refused_before_it_is_opened(refusal):
    os.mkfifo("pipe.csv")
    assert "not a regular file" in refusal("run", "input.path=pipe.csv", "input.values=a")


def test_a_real_process_prints_one_line_and_no_traceback():
    done = headrace_command("sweep", "wokers=2")
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)


@pytest.mark.parametrize(
    "call",
    [
        lambda: headrace.run(workers=[1, 2]),
        lambda: headrace.run(window={"lenght": 5}),
        lambda: headrace.sweep(workers=[], **TINY),
        lambda: headrace.sweep({"workers": [1, 2]}),
        lambda: headrace.load("absent"),
    ],
)
def test_python_calls_raise_input_error(call):
    with pytest.raises(headrace.InputError):
        call()
