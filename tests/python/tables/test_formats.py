"""Typed formats, JSON Lines, packing, pipes and the files that are refused."""

import bz2
import gzip
import io
import lzma
import os
import subprocess
import sys
import threading
import zipfile
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from listed import READ_OPTIONS

from headrace import InputError

TABLE = pa.table({"k": ["NA", "007", None], "v": [1.5, None, 3.0]})
CELLS = list(TABLE.to_pydict().values())


def as_parquet(table):
    pq.write_table(table, stream := io.BytesIO())
    return stream.getvalue()


def as_feather(table, new_writer=pa.ipc.new_file):
    with new_writer(stream := io.BytesIO(), table.schema) as writer:
        writer.write_table(table)
    return stream.getvalue()


def zipped(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


FORMATS = {
    "csv": b"k,v\nNA,1.5\n007,\n,3\n",
    "jsonl": b'{"k": "NA", "v": 1.5}\n\n{"k": "007"}\n{"v": 3, "k": null}\n',
    "parquet": as_parquet(TABLE),
    "feather": as_feather(TABLE),
    "arrow stream": as_feather(TABLE, pa.ipc.new_stream),
}
PACKINGS = {
    "plain": bytes,
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "zip": lambda data: zipped({"a/": b"", "a/t": data, "__MACOSX/a/._t": b"x"}),
    "zip in gz": lambda data: gzip.compress(zipped({"t": data})),
}
typed_formats = pytest.mark.parametrize("stored", [as_parquet, as_feather])


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("form", FORMATS)
def test_the_content_tells_format_and_packing(read, save, tiny_chunks, form, packing):
    path = save(PACKINGS[packing](FORMATS[form]), "misleading.tsv.gz")
    assert read(path, "v:value", "k:key") == CELLS[::-1]


@pytest.mark.parametrize("packing", [name for name in PACKINGS if name != "plain"])
def test_a_packed_file_cut_short_is_refused(refusal, packing):
    packed = PACKINGS[packing](b"v\n" + "".join(f"{n}\n" for n in range(2000)).encode())
    assert "cut short" in refusal(packed[:-20], "v:value")


@pytest.mark.parametrize("form", ["parquet", "feather"])
def test_a_typed_file_cut_short_is_refused(refusal, form):
    assert "cut short" in refusal(FORMATS[form][:-20], "v:value")


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_pipe_reads_like_a_file(read, tmp_path, form):
    os.mkfifo(pipe := tmp_path / "pipe")
    content = gzip.compress(FORMATS[form])
    writer = threading.Thread(target=pipe.write_bytes, args=[content], daemon=True)
    writer.start()
    assert read(pipe, "k:key", "v:value") == CELLS


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "is empty"),
        (b"\n ,\n", "is empty"),
        (zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "Save the sheet as CSV"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "Save the sheet as CSV"),
        (zipped({"a.csv": "", "b.csv": ""}), "holds 2 files (a.csv, b.csv)"),
        (b'[\n {"v": 1}\n]', "one JSON array"),
        (b"<!DOCTYPE html>\n<p>Not found", "HTML"),
        (bytes(range(256)), "line 1 is not utf-8 text"),
        (b'{"v": 1}\n{"v": \n', "line 2 is not one JSON object"),
        (b'// note\n{"v": 1}\n', "line 1 is not one JSON object"),
        (b'{"v": 1}\n\n{"v": [2]}\n', "line 3, column 'v' holds a list"),
        (b'{"v": 1}\n{"v": "two"}\n', "line 2, column 'v': 'two' is not a number"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_is_no_table_is_refused_with_the_reason(refusal, content, reason):
    message = refusal(content, "v:value")
    assert "table.csv" in message
    assert reason in message


def test_a_path_that_is_no_file_is_refused(refusal, tmp_path):
    assert "There is no file" in refusal(tmp_path / "absent.csv")
    assert "is a folder" in refusal(tmp_path)
    assert "device" in refusal(Path(os.devnull))


def test_a_file_that_changes_after_opening_is_refused(opened, chunks_of, save):
    table = opened("k,v\na,1\n")
    save("v,k\n10,a\n")
    with pytest.raises(InputError, match="changed while it was being read"):
        chunks_of(table, "v:value")


def test_json_fields_may_be_nested_late_or_of_mixed_types(read):
    file = '{"k": 7, "at": {"x": true}}\n' * 1200 + '{"k": "07", "late": 1.250}\n'
    keys, nested, late = read(file, "k:key", "at.x:value", "LATE:value")
    assert (keys[-2:], nested[-2:], late[-2:]) == (["7", "07"], [1, None], [None, 1.25])


def test_a_json_number_is_not_subject_to_the_decimal_option(read):
    assert read('{"v": 1.234}\n{"v": "1.234"}\n', "v:value", decimal="comma") == [[1.234, 1234]]


@typed_formats
@pytest.mark.parametrize(
    ("role", "cells", "expected"),
    [
        ("key", pa.array([7, None, 8], pa.int8()), None),
        ("key", pa.array([" a", "", None]), None),
        ("value", pa.array([2**63 - 1, None], pa.uint64()), pa.array([2**63 - 1, None])),
        ("value", pa.array([0.5, float("nan")], pa.float32()), pa.array([0.5, None])),
        ("value", pa.array([True, False]), pa.array([1, 0])),
        ("value", pa.array([Decimal("0.30"), Decimal("1.10")]), pa.array([0.3, 1.1])),
        ("value", pa.array(["1", "NA", "2,5"]).dictionary_encode(), pa.array([1, None, 2.5])),
        ("value", pa.array([], pa.int8()), pa.array([], pa.int64())),
        ("time", pa.array([1, None], pa.timestamp("ms", "Europe/Berlin")), None),
        ("time", pa.array([date(2024, 1, 31)]), pa.array([datetime(2024, 1, 31)])),
        ("time", pa.array(["31.01.2024"]), pa.array([datetime(2024, 1, 31)])),
    ],
)
def test_stored_types_take_their_role(arrays, tiny_chunks, stored, role, cells, expected):
    (found,) = arrays(stored(pa.table({"c": cells})), f"c:{role}")
    assert found.equals(cells if expected is None else expected)


@typed_formats
def test_stored_cells_that_do_not_fit_are_named(refusal, opened, tiny_chunks, stored):
    file = stored(pa.table({"big": pa.array([1, 2, 3, 2**63], pa.uint64()), "list": [[1]] * 4}))
    assert f"row 4, column 'big': '{2**63}'" in refusal(file, "big:value")
    assert "column 'list' holds list" in refusal(file, "list:key")
    assert opened(file).locate(3) == "row 4"


@typed_formats
def test_repeated_and_dotted_names_reach_the_right_column(read, stored):
    file = stored(pa.table([[1], [2], [3]], names=["a", "a", "a.b"]))
    assert read(file, "a.b:value", "2:value", "1:value", "2:key") == [[3], [2], [1], [2]]


@pytest.mark.parametrize("option", READ_OPTIONS)
@pytest.mark.parametrize("value", ["hex", "", "-1"])
def test_a_bad_option_is_named_as_the_user_spells_it(refusal, option, value):
    flag = "--" + option.replace("_", "-")
    assert f"{flag} {value} is not valid. Give " in refusal("v\n1\n", **{option: value})


def test_options_overrule_detection(read, refusal):
    assert read("a;b,c\nx;y,1\n", "a;b:key", delimiter="comma") == [["x;y"]]
    assert read("a,b\nx,1\n", "a,b:key", format="TSV") == [["x,1"]]
    assert "Leave out --format csv" in refusal(FORMATS["parquet"], format="csv")


def test_the_command_loads_without_the_heavy_libraries():
    command = [sys.executable, "-X", "importtime", "-m", "headrace", "windows", "--help"]
    loaded = set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())
    assert "headrace" in loaded and not {"pyarrow", "pandas"} & loaded
