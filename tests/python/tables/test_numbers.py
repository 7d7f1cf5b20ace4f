"""Value columns of text files."""

from math import inf

import pyarrow as pa
import pytest


def column(*cells, delimiter=";"):
    return f"k{delimiter}v\n" + "".join(f'a{delimiter}"{cell}"\n' for cell in cells)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["9007199254740993", "-9223372036854775808", "+7", "007"], [2**53 + 1, -(2**63), 7, 7]),
        (["1", "", "NA", "n/a", "NaN", "null", "#N/A", " 2 "], [1, *[None] * 6, 2]),
        (["1,234,567", "1,000", "12,34,567"], [1234567, 1000, 1234567]),
        (["1.000", "1.234.567"], [1000, 1234567]),
        (["1 000", "2\u00a0000", "3'000"], [1000, 2000, 3000]),
        (["\u22125", "(6)", "7-"], [-5, -6, -7]),
        (["1", "94.0", "6.8E7", ".5"], [1.0, 94.0, 6.8e7, 0.5]),
        (["1", "inf", "-Infinity"], [1.0, inf, -inf]),
        (["1,234", "1,234.5", "(2.5)"], [1234.0, 1234.5, -2.5]),
        (["1,234", "1.234,5", "1,5e3", "-inf"], [1.234, 1234.5, 1500.0, -inf]),
        (["1,234", "0,125"], [1.234, 0.125]),
    ],
)
def test_numbers_read_as_written(read, tiny_chunks, cells, expected):
    assert repr(read(column(*cells), "v:value")) == repr([expected])


def test_a_late_fraction_makes_every_chunk_float(arrays, tiny_chunks):
    (values,) = arrays(column(*["1"] * 450, "1.5"), "v:value")
    assert values.equals(pa.array([1.0] * 450 + [1.5]))


@pytest.mark.parametrize(("last", "first"), [("0,5", 1.234), ("1,000,000", 1234)])
def test_a_late_cell_settles_the_early_ones(read, tiny_chunks, last, first):
    assert read(column(*["1,234"] * 450, last), "v:value")[0][0] == first


@pytest.mark.parametrize(
    ("cell", "delimiter", "with_point", "with_comma"),
    [("1.234", ";", 1.234, 1234), ("1,234", ",", 1234, 1.234), ("1.234", "\t", 1.234, 1234)],
)
def test_an_ambiguous_mark_is_asked_about(read, refusal, cell, delimiter, with_point, with_comma):
    file = column("5", cell, delimiter=delimiter)
    message = refusal(file, "v:value")
    assert f"table.csv, line 3, column 'v': '{cell}'" in message
    assert "--decimal point or --decimal comma" in message
    assert read(file, "v:value", decimal="point") == [[5, with_point]]
    assert read(file, "v:value", decimal="comma") == [[5, with_comma]]


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_three_decimals_in_a_clean_file_are_decimals(read, delimiter):
    assert read(column("1.234", "5.678", delimiter=delimiter), "v:value") == [[1.234, 5.678]]


@pytest.mark.parametrize(
    "file", ["v;w\n1.234;0,5\n", "v;w\n1.234;0.5\n", 'v,w\n1.234,"0,5"\n', "v\tw\n1,234\t0.5\n"]
)
def test_other_columns_never_settle_the_mark(refusal, file):
    assert "--decimal point or --decimal comma" in refusal(file, "v:value")


@pytest.mark.parametrize(
    ("cell", "problem"), [("1e400", "is too large"), ("1700000000000000001", "would be rounded")]
)
def test_a_float_column_gives_no_cell_another_value(refusal, cell, problem):
    assert f"line 3, column 'v': '{cell}' {problem}" in refusal(column("0.5", cell), "v:value")


def test_large_integers_that_are_floats_may_stand_among_floats(read):
    cells = ["0.5", str(2**70), "123456789012345670000", "-inf"]
    assert read(column(*cells), "v:value") == [list(map(float, cells))]


@pytest.mark.parametrize("first", ["1", "1.5"])
@pytest.mark.parametrize("cell", ["abc", "0x10", "#DIV/0!", "12 kg", "1,23,4", "1_0", "--5", "5%"])
def test_a_bad_cell_is_named(refusal, tiny_chunks, first, cell):
    message = refusal(column(*[first] * 9, cell, "2"), "v:value")
    assert f"line 11, column 'v': '{cell}' is not a number" in message


def test_mixed_marks_are_refused(refusal):
    message = refusal(column("1.5", "2,5"), "v:value")
    assert "line 3, column 'v': '2,5' needs --decimal comma, but '1.5'" in message
    assert "Try --decimal point" in refusal(column("1.5"), "v:value", decimal=",")


def test_an_integer_is_never_rounded(refusal):
    message = refusal(column(1, 2, 2**63, 4), "v:value")
    assert f"line 4, column 'v': '{2**63}' is not a 64-bit integer" in message


def test_one_column_serves_in_several_roles(read):
    columns = read(column("007", "NA", ""), "v:key", "v:value", "2:time")
    assert columns == [["007", "NA", None], [7, None, None], [7, None, None]]
