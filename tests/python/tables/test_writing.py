"""Writing results as CSV and Parquet."""

import errno
import io
import os
import re

import numpy as np
import pandas as pd
import pytest
from harness_support import headrace_in_process
from internals import write_csv

FRAME = pd.DataFrame({"k": ["=1+1", None], "v": [1.5, np.nan], "n": [2**53 + 1, 0]})


@pytest.fixture
def write_to(tmp_path_factory):
    """Have the command write FRAME's rows, as windows of one row each."""
    FRAME.to_parquet(source := tmp_path_factory.mktemp("source") / "in.parquet")
    flags = ["--length", 1, "--key", "k", "--value", "v,n", "--aggregate", "first"]
    return lambda path: headrace_in_process("windows", source, *flags, "--to", path)


def lines_of(**columns):
    write_csv(pd.DataFrame(columns), stream := io.BytesIO())
    return stream.getvalue().decode().split("\n")[:-1]


def test_every_float_comes_back_bit_for_bit(arrays, tmp_path):
    floats = np.random.default_rng(0).integers(0, 2**64, 70_000, np.uint64).view(np.float64)
    floats = np.append(floats[~np.isnan(floats)], [-0.0, np.inf, -np.inf, 5e-324])
    (path := tmp_path / "out.csv").write_text("\n".join([*lines_of(v=floats), ""]))
    assert arrays(path, "v:value")[0].to_numpy().tobytes() == floats.tobytes()


def test_whole_floats_stay_floats_and_missing_cells_are_empty():
    lines = lines_of(v=[-2.0, np.nan], n=pd.array([None, 2**53 + 1], "Int64"), b=[True, False])
    assert lines == ["v,n,b", "-2.0,,True", f",{2**53 + 1},False"]
    assert lines_of(v=[np.nan]) == ["v", '""']


def test_timestamps_carry_their_offset():
    times = pd.to_datetime(["2023-10-29 00:30Z", "2023-10-29 01:30Z", None])
    assert lines_of(
        berlin=times.tz_convert("Europe/Berlin"),
        west=times.tz_convert("-03:30"),
        naive=times.tz_localize(None) + pd.Timedelta("1ms"),
    )[1:] == [
        "2023-10-29T02:30:00+02:00,2023-10-28T21:00:00-03:30,2023-10-29T00:30:00.001",
        "2023-10-29T02:30:00+01:00,2023-10-28T22:00:00-03:30,2023-10-29T01:30:00.001",
        ",,",
    ]


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_text_is_quoted_and_formulas_stay_text(dtype):
    written = {
        "=1+1": "'=1+1",
        "@A1": "'@A1",
        "-A1": "'-A1",
        "+x,y": '"\'+x,y"',
        "x;=1": '"x;=1"',
        "-5": "-5",
        'a "b"': '"a ""b"""',
        "007": "007",
    }
    assert lines_of(**{"=k": pd.Series(list(written), dtype=dtype)}) == ["'=k", *written.values()]


def test_mixed_objects_and_empty_frames_are_written():
    assert lines_of(k=[1, "a", None], n=[1, 2, 3]) == ["k,n", "1,1", "a,2", ",3"]
    assert lines_of(k=[], t=pd.to_datetime([], utc=True)) == ["k,t"]


def test_parquet_keeps_every_cell_as_it_is(write_to, tmp_path):
    write_to(path := tmp_path / "out.PARQUET")
    written = pd.read_parquet(path).rename(columns={"v_first": "v", "n_first": "n"})
    pd.testing.assert_frame_equal(written[list(FRAME)], FRAME, check_exact=True)


def test_a_failed_write_leaves_the_old_file(write_to, save, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path = save("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    assert "No space left" in write_to(path).stderr
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_replacing_a_file_keeps_its_links_and_permissions(write_to, save, tmp_path):
    (path := save("old")).chmod(0o600)
    (link := tmp_path / "link.csv").symlink_to(path)
    write_to(link)
    assert path.read_text().startswith("k,start,")
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "reason"),
    [("out.xlsx", r"\.csv or \.parquet"), ("no/out.csv", "no folder"), ("dir.csv", "a folder")],
)
def test_a_bad_destination_is_refused_beforehand(tmp_path, name, reason):
    (tmp_path / "dir.csv").mkdir()
    done = headrace_in_process("windows", "absent.csv", "--length", 1, "--to", tmp_path / name)
    assert done.returncode == 2 and re.search(reason, done.stderr)


def test_checking_a_destination_leaves_nothing(tmp_path):
    done = headrace_in_process("windows", "absent.csv", "--length", 1, "--to", tmp_path / "out.csv")
    assert "absent.csv" in done.stderr
    assert not list(tmp_path.iterdir())
