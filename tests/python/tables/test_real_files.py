"""Public data sets, against figures that were computed without headrace."""

from datetime import UTC, datetime

import numpy as np
import pytest


def sum_of_window_means(values):
    return np.lib.stride_tricks.sliding_window_view(values, 100)[::25].mean(axis=1).sum()


def test_quoted_trades_with_crlf(read, real_data):
    path = real_data / "trades/nasdaq_trades.csv"
    keys, prices, times = read(path, "id:key", "price:value", "timestamp:time")
    apple = [price for key, price in zip(keys, prices, strict=True) if key == "AAPL"]
    assert len(keys) == 14_842
    assert sum_of_window_means(apple) == pytest.approx(14412.162509, rel=1e-9)
    assert times[-1] == datetime(2023, 9, 5, 16, 59, 59, tzinfo=UTC)


def test_zipped_trades_without_a_header(read, real_data):
    (prices,) = read(real_data / "trades/ibm_20131007_trade.zip", "2:value")
    assert len(prices) == 24_293
    assert sum_of_window_means(prices) == pytest.approx(1767051843, rel=1e-9)


@pytest.mark.parametrize(("name", "late"), [("d-1.csv", 1544), ("d-2.csv", 3666)])
def test_events_with_semicolons_and_offsets(arrays, real_data, name, late):
    detected, received, received_ms = arrays(
        real_data / "out_of_order" / name,
        "S.Client.Detection.Time:time",
        "S.Message.received.time:time",
        "S.Message.received.time.ms:value",
    )
    assert (detected.to_numpy() < np.maximum.accumulate(detected.to_numpy())).sum() == late
    assert received.type.tz == "+01:00"
    assert (received.cast("int64").to_numpy() == received_ms.to_numpy() * 1000).all()


def test_points_with_a_trailing_comma(opened, read, real_data):
    path = real_data / "skyline/nba-U-8-17264.csv"
    assert opened(path).columns == list("12345678")
    assert len(read(path, "8:value")[0]) == 17_264


def test_counts_without_a_final_newline(read, real_data):
    times, counts = read(real_data / "rates/nyc_taxi.csv", "timestamp:time", "value:value")
    assert sum(counts) == 156_219_716
    assert times[np.argmax(counts)] == datetime(2014, 11, 2, 1)
