"""Delimiters, headers, encodings and the other ways in which a text table is laid out."""

import codecs

import pytest

from headrace import InputError

CLEAN = "id,price,size\nNA,1.5,10\n007,-2.25,20\nZürich,3.0,30\n"
BODY = CLEAN.partition("\n")[2]
COLUMNS = ("id:key", "price:value", "size:value")
CELLS = [["NA", "007", "Zürich"], [1.5, -2.25, 3.0], [10, 20, 30]]

SAVED_AS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned by spaces": CLEAN.replace(",", "   "),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "separate accents": CLEAN.replace("ü", "u\u0308"),
    "title": "Trades, by day\n\n" + CLEAN,
    "padded title": "Trades,,\n,,\n" + CLEAN,
    "notes with numbers": "Exported,2024-01-31\nRows,3\n" + CLEAN,
    "comments": "# one, two, three\n" + CLEAN,
    "header as a comment": "# " + CLEAN,
    "group names": "what,how much,how much\n" + CLEAN,
    "title above spaces": "Trades of the last day\n" + CLEAN.replace(",", " "),
    "comments above spaces": "# made by me\n# seed 42\n# " + CLEAN.replace(",", " "),
    "a trailing delimiter in some rows": CLEAN.replace("20\n", "20,\n"),
    "dashes for units": "id,price,size\n,-,-\n" + BODY,
    "units": "id,price,size\n,[EUR],-\n" + BODY,
    "blank rows": CLEAN.replace("10\n", "10\n\n  \n,,\n") + ",,\n\n",
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "trailing delimiter below the header": "id,price,size\n" + BODY.replace("\n", ",\n"),
    "spaces after delimiters": CLEAN.replace(",", ", "),
    "spaces before quotes": CLEAN.replace(",1.5", ', "1.5"').replace("007", ' "007"'),
    "quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "case and spaces in names": " ID ,Price,SI ZE\n" + BODY,
}


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, request, way, chunked):
    if chunked:
        request.getfixturevalue("tiny_chunks")
    assert read(SAVED_AS[way], *COLUMNS) == CELLS


@pytest.mark.parametrize("above", ["", "Trades\n\n"])
def test_columns_without_a_header_go_by_number(read, above):
    assert read(above + BODY, "1:key", "2:value", "3:value") == CELLS


@pytest.mark.parametrize("first", ["a,", "a,NA"])
def test_a_first_row_with_a_missing_cell_is_not_a_header(read, first):
    assert read(f"{first}\nb,2\nc,3\n", "1:key", "2:value") == [["a", "b", "c"], [None, 2, 3]]


@pytest.mark.parametrize("notes", ["Made,2024-01-31\n\n", "Rows:,2\n"])
def test_notes_as_wide_as_the_table_are_skipped(read, notes):
    assert read(notes + "k,v\na,1\nb,2\n", "k:key", "v:value") == [["a", "b"], [1, 2]]


def test_a_bad_row_below_a_blank_one_is_not_taken_for_the_header(refusal):
    assert "line 4, column '2': 'oops'" in refusal("a,1\nb,2\n\nc,oops\nd,4\ne,5\nf,6\n", "2:value")


def test_one_column_keeps_its_decimal_commas_and_quoted_gaps(read):
    assert read("v\n1,5\n2,25\n", "v:value") == [[1.5, 2.25]]
    assert read("v\n1.234\n2.345\n", "v:value") == [[1.234, 2.345]]
    assert read('v\n1\n""\n\n3\n', "v:value") == [[1, None, 3]]


def test_a_table_of_text_has_a_header_unless_its_first_row_recurs(opened):
    assert opened("from,to\na,b\nb,a\n").columns == ["from", "to"]
    assert opened("a,b\nb,a\na,b\n").columns == ["1", "2"]


@pytest.mark.parametrize("names", ["city,2023,2024", "0,1,2"])
def test_numbers_that_may_be_names_are_asked_about(read, refusal, names):
    file = f"{names}\n7,1.5,2.5\n8,3.5,4.5\n"
    assert "--header 1 if they are names, or --header none" in refusal(file)
    assert read(file, f"{names.split(',')[2]}:value", header="1") == [[2.5, 4.5]]
    assert len(read(file, "3:value", header="none")[0]) == 3


def test_a_second_row_of_text_is_asked_about(read, refusal):
    file = "id,price,size\nname,EUR,lots\n" + BODY
    message = refusal(file, *COLUMNS)
    assert "line 2 could hold column names or data: 'name, EUR, lots'" in message
    assert "--header 1-2" in message
    assert read(file, *COLUMNS, header="1-2") == CELLS


def test_a_named_header_line_may_lie_far_down(read, refusal):
    file = 'a "note, 1\n' * 1000 + CLEAN
    assert read(file, *COLUMNS, header="1001") == CELLS
    assert "no column names on line 2000" in refusal(file, header="2000")


def test_totals_are_neither_counted_nor_dropped_unasked(read, refusal, tiny_chunks):
    file = CLEAN + "Total,2.25,60\n\n"
    message = refusal(file, *COLUMNS)
    assert "line 5" in message
    assert "--footer 1" in message
    assert read(file, *COLUMNS, footer="1") == CELLS
    assert read(file, "size:value", footer="0") == [[10, 20, 30, 60]]
    assert read(file + "Printed on Monday\n", *COLUMNS, footer="2") == CELLS


def test_a_total_in_the_first_row_is_a_key_but_subtotals_are_not(read, refusal):
    assert "--footer 1" in refusal("k,v\na,1\nTotal,1\nb,2\nTotal,2\n", "v:value")
    assert read("k,v\ntotal,1\nused,2\ntotal,3\n", "v:value") == [[1, 2, 3]]


@pytest.mark.parametrize(("row", "count"), [("x,1,5,40", 4), ("x,1", 2)])
def test_a_row_of_another_width_is_refused(refusal, row, count):
    assert f"line 5 has {count} cells where the table has 3" in refusal(CLEAN + row, "id:key")


def test_unquoted_decimal_commas_do_not_shift_the_columns(refusal):
    assert "line 2 has 3 cells" in refusal("k,v\na,1,5\nb,2,5\n", "v:value")


def test_quoted_cells_hold_delimiters_quotes_and_line_breaks(read, tiny_chunks):
    keys = ["a,b", 'say "hi"', "one\n\n" + "long " * 20 + "\nend", '5" disk']
    rows = ['"' + key.replace('"', '""') + '",1\n' for key in keys[:3]]
    assert read("k,v\n" + "".join(rows) + '5" disk,1\n', "k:key") == [keys]


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ('k,v\na,1\n"b,2\nc,3\n', 3),
        ('k,v\na,1\n"b,2\n"c",3\n', 3),
        ('v,k\n1,a\n2,"b\n', 3),
        ('k,v\na,1\nb,"1"2\n', 3),
        ('"a,1\nb,2\nc,3\n', 1),
    ],
)
def test_an_unclosed_quote_swallows_no_rows(refusal, file, line):
    assert f"line {line} opens a quote" in refusal(file, "1:key")


def test_rows_are_located_by_their_line(opened, tiny_chunks):
    table = opened('Title\n\nk,v\na,1\n\n,\n"b\nc",2\nd,3\n' + "e,4\n" * 30)
    assert [table.locate(row) for row in (0, 1, 2, 32)] == [f"line {n}" for n in (4, 7, 9, 39)]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("key", "encoding"),
    [
        ("Plzeň", "windows-1250"),
        ("café €", "cp1252"),
        ("Москва", "cp1251"),
        ("東京都", "shift-jis"),
        ("Zürich", "cp850"),
    ],
)
def test_text_that_is_not_utf8_needs_its_encoding(
    read, refusal, tiny_chunks, key, encoding, line_end
):
    file = ("k,v\n" + "a,1\n" * 20 + f"{key},2\n").replace("\n", line_end).encode(encoding)
    assert "line 22 is not utf-8 text" in refusal(file, "k:key")
    assert "--encoding" in refusal(file, "k:key")
    assert read(file, "k:key", encoding=encoding)[0][-1] == key


@pytest.mark.parametrize("encoding", ["utf-16le", "utf-16be", "utf-32-le"])
def test_wide_text_without_a_mark_needs_its_encoding(read, refusal, encoding):
    file = "k,v\na,10\n".encode(encoding)
    assert "line 1 is not utf-8 text" in refusal(file)
    assert read(file, "v:value", encoding=encoding) == [[10]]


def test_a_mark_overrules_the_encoding_and_a_half_character_is_refused(read, refusal):
    assert read(CLEAN.encode("utf-16"), *COLUMNS, encoding="windows-1252") == CELLS
    assert "line 4 is not utf-16le text" in refusal(CLEAN.encode("utf-16")[:-1], *COLUMNS)


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("k,v\na,1\nk,v\nb,2\n", 3),
        ("k,v\na,NA\nk,v,w\nb,2,3\nc,4,5\n", 3),
        ("a,1\nb,2\nk,v,w\nc,3,7\nd,4,7\ne,5,7\n", 1),
        ("a,1\nk,v\nb,2\nc,3\n", 2),
        ("Source,lab\nRows,2\n\nk,v\na,1\nb,2\n", 4),
        ("v\n1\nv,w\n2,3\n4,5\n6,7\n", 3),
    ],
)
def test_rows_above_a_later_header_are_not_taken_for_a_title(refusal, file, line):
    assert f"line {line}" in refusal(file, "1:key", *["2:value"] * (file[0] != "v"))


def test_a_repeated_header_is_not_counted_as_a_row(refusal):
    assert "line 3 has column names again" in refusal("k,v\na,1\nk,v\nb,2\n", "k:key")


@pytest.mark.parametrize("first", ["a,12 kg", "a,$5", "a,5%", "a,#DIV/0!", "b,oops", ",0"])
def test_a_first_row_that_may_be_spoilt_data_is_not_taken_for_names(refusal, first):
    assert "line 1 could hold column names or data" in refusal(f"{first}\nb,2\nc,3\n")


def test_a_table_of_nothing_but_spoilt_numbers_loses_no_row(refusal):
    assert "line 1 could hold column names or data" in refusal("a,12 kg\nb,13 kg\n")


def test_a_label_above_a_column_of_numbers_is_a_note(read):
    assert read("Rate,100\nGain,2\nt,v\n1,10\n2,20\n", "v:value") == [[10, 20]]


def test_keys_that_look_like_labels_are_data(read):
    assert read("drive,free\nC:,5\nD:,3\n", "free:value") == [[5, 3]]
    assert read("C:,5\nD:,3\n", "2:value") == [[5, 3]]


def test_spaces_below_a_single_name_do_not_split_it(read, refusal):
    assert read("v\n5\n1 234\n2 345\n", "v:value") == [[5, 1234, 2345]]
    assert read("name\nRoom 1\nRoom 2\n", "name:key") == [["Room 1", "Room 2"]]
    assert "--delimiter space" in refusal("Title\n1 234\n2 345\n", "1:value")
    assert read("Title\nt v\n1 234\n2 345\n", "v:value") == [[234, 345]]


def test_commas_below_a_single_name_are_pointed_out(opened, refusal):
    assert "--delimiter comma" in refusal("Title\n1,5\n2,25\n", "1:value")
    assert "--delimiter comma" in opened("v\n1,5\n2,25\n").notes[0]
    assert not opened("v\n1,5\n2,25\n", decimal="comma").notes
    assert opened("Title\n\n1,5\n2,25\n").columns == ["1", "2"]


def test_a_header_alone_gives_one_empty_chunk(read):
    assert read("id,price,size\n", *COLUMNS) == [[], [], []]


def test_names_resolve_exactly_then_loosely_then_by_number(opened):
    table = opened("Price,price,Day Volume,1,x,x,\na,b,c,d,e,f,g\n", header="1")
    assert table.columns == ["Price", "price", "Day Volume", "1", "x (5)", "x (6)", "7"]
    typed = ["price", "dayvolume", "day_volume", "1", "2", "6"]
    found = ["price", "Day Volume", "Day Volume", "1", "price", "x (6)"]
    assert [table.resolve(name) for name in typed] == found
    with pytest.raises(InputError, match="could be column 'Price' or 'price'"):
        table.resolve("PRICE")
    with pytest.raises(InputError, match=r"Did you mean 'Day Volume'\? Its columns are: Price, "):
        table.resolve("day volme")
    for number in ("0", "8"):
        with pytest.raises(InputError, match="has no column"):
            table.resolve(number)
