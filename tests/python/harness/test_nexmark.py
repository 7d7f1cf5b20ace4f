"""Nexmark's events, and each query against DuckDB's answer on the saved ones."""

import pandas as pd
import pytest
from harness_support import forecast_of

import headrace

pytestmark = pytest.mark.usefixtures("in_tmp_path")

SECOND = 10**9
LAP = 505_000
# The first passes a lap's end. The second has 20 events in a window, and several sessions a bidder.
STREAMS = {
    "dense": {"tuples": 600_000, "seed": 10},
    "sparse": {"tuples": 20_000, "time_step": "500ms"},
}
ENGINES = {"dense": {"workers": 2}, "sparse": {"workers": 3, "batch": 7}}

TUMBLE = f"time // {10 * SECOND} * {10 * SECOND}"
SQL = {
    "q1": "SELECT auction, bidder, price * 0.908::DOUBLE AS price, time FROM bid",
    "q2": "SELECT auction, price FROM bid WHERE auction % 123 = 0",
    "q3": """
        SELECT name, city, state, auction.id AS auction
        FROM auction JOIN person ON seller = person.id
        WHERE category = 10 AND state IN ('OR', 'ID', 'CA')""",
    "q5": f"""
        SELECT (time // {2 * SECOND} - earlier) * {2 * SECOND} AS start, auction, count(*) AS bids
        FROM bid, range(5) AS slides(earlier)
        GROUP BY start, auction
        QUALIFY bids = max(bids) OVER (PARTITION BY start)""",
    "q7": f"""
        SELECT {TUMBLE} AS start, auction, bidder, price FROM bid
        QUALIFY price = max(price) OVER (PARTITION BY start)""",
    "q8": f"""
        SELECT start, id, name FROM (SELECT *, {TUMBLE} AS start FROM person)
        WHERE (start, id) IN (SELECT {TUMBLE}, seller FROM auction)""",
    "q11": f"""
        WITH gaps AS (
            SELECT bidder, time, time - lag(time) OVER (PARTITION BY bidder ORDER BY time) AS gap
            FROM bid
        ), numbered AS (
            SELECT bidder, time, count(*) FILTER (gap >= {10 * SECOND})
                OVER (PARTITION BY bidder ORDER BY time) AS session
            FROM gaps
        )
        SELECT bidder, min(time) AS start, max(time) + {10 * SECOND} AS "end", count(*) AS bids
        FROM numbered GROUP BY bidder, session""",
}


def verified(query, **keys):
    trial = headrace.run(workload="nexmark", nexmark={"query": query}, **keys)
    assert trial["verified"], trial["error"]
    return trial


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """The tables of a stream, which is saved once."""
    folder = tmp_path_factory.mktemp("events")

    def tables_of(stream):
        if not (folder / stream).exists():
            verified("q2", **STREAMS[stream], input={"save_to": str(folder / stream)})
        names = ("person", "auction", "bid")
        return {name: folder / stream / f"{name}.parquet" for name in names}

    return tables_of


def in_order(rows):
    return rows.sort_values(list(rows.columns), ignore_index=True)


@pytest.mark.parametrize("stream", STREAMS)
@pytest.mark.parametrize("query", SQL)
def test_a_query_gives_the_answer_of_duckdb(query, stream, saved):
    with pytest.importorskip("duckdb").connect() as database:
        for name, path in saved(stream).items():
            database.read_parquet(str(path)).create_view(name)
        expected = database.sql(SQL[query]).df()
    verified(query, **STREAMS[stream], **ENGINES[stream], output={"path": "out.parquet"})
    actual = pd.read_parquet("out.parquet")
    pd.testing.assert_frame_equal(
        in_order(actual), in_order(expected), check_dtype=False, check_exact=True
    )

    assert len(expected) > 0
    if query == "q5" or (query, stream) == ("q7", "dense"):
        assert expected["start"].duplicated().any(), "no window has a tie"
    if (query, stream) == ("q11", "sparse"):
        pauses = in_order(expected).eval("start.shift(-1) - end")
        assert (pauses == 0).any(), "no two bids are exactly a gap apart"


def test_the_events_have_the_mix_of_the_benchmark(saved):
    person, auction, bid = map(pd.read_parquet, saved("dense").values())
    assert [len(person), len(auction), len(bid)] == [12_000, 36_000, 552_000]
    assert list(person["id"]) == list(range(1000, 13_000))
    assert list(auction["id"]) == list(range(1000, 37_000))
    times = pd.concat([person["time"], auction["time"], bid["time"]]).sort_values()
    assert list(times) == list(range(0, 60 * SECOND, 100_000))
    assert set(auction["category"]) == {10, 11, 12, 13, 14}
    assert len(set(person["state"]) - {"OR", "ID", "CA"}) == 3
    assert bid["price"].between(100, 10**8).all()
    assert bid["price"].median() == pytest.approx(10**5, rel=0.05)

    for table, size in ((person, 200), (auction, 500), (bid, 100)):
        texts = [name for name in ("name", "city", "state", "extra") if name in table]
        letters = sum(table[name].str.len().mean() for name in texts)
        assert letters + 8 * (table.shape[1] - len(texts)) == pytest.approx(size, rel=0.05)

    for table, column, named, active, hot_share in (
        (bid, "auction", auction, 100, 0.5),
        (bid, "bidder", person, 1000, 0.75),
        (auction, "seller", person, 1000, 0.75),
    ):
        latest = pd.merge_asof(table[["time"]], named[["time", "id"]], on="time")["id"]
        age = latest - table[column]
        assert (table[column].min(), age.min(), age.max()) == (1000, -10, active - 1)
        hot = latest // 100 * 100 + (column == "bidder")
        assert (table[column] == hot).mean() == pytest.approx(hot_share, abs=0.02)


@pytest.mark.parametrize("query", ["q3", "q5", "q8", "q11"])
def test_a_timed_trial_is_checked_over_several_laps(query):
    trial = verified(query, tuples=2 * LAP, pattern="seq")
    assert trial["results_out"] > 0
    assert trial["checked_against"] == "reference"


def test_flink_names_the_queries_that_it_has():
    status, said = forecast_of("workload=nexmark", "nexmark.query=q3", "runtime=flink")
    assert status == "unsupported"
    assert "q5" in said


@pytest.mark.parametrize(
    "name", ["wordcount", "spike", "fraud", "nexmark", "applications", "nexmark-flink"]
)
def test_every_point_of_a_shipped_experiment_can_run(name):
    points = headrace.sweep(name, dry_run=True)
    assert len(points) > 1
    assert set(points["status"]) <= {"ready", "unavailable" if "flink" in name else "ready"}
