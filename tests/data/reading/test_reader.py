"""Plain tables, as people and spreadsheets save them."""

import csv
import gzip
import io
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hdasym import InputError
from hdasym.data.reader import read_table
from hdasym.data.reading import rows

CLEAN = """\
sample,kind,TP53,MYC,KRAS
Ann,a,1.5,2000.25,-3
Bo,b,2.5,3,4
007,a,1234.5,0.5,7
"""
VALUES = [[1.5, 2000.25, -3], [2.5, 3, 4], [1234.5, 0.5, 7]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAME_FOLDER = settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150
)


def read(text, name="t.csv", **options):
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
    return read_table(name, **options)


SAVED_AS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "space after comma": CLEAN.replace(",", ", "),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("2000", "2.000").replace("1234", "1.234"),
    "thousands spaces": GERMAN.replace("2000", "2\u00a0000"),
    "thousands commas": CLEAN.replace("2000.25", '"2,000.25"'),
    "typeset minus": CLEAN.replace("-", "−"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "title": "Study 4,,,,\nExported:,2022,,,\n,,,,\n" + CLEAN,
    "comments": "# made by a script, on Monday\n" + CLEAN + "# the end\n",
    "sep line": "sep=;\n" + GERMAN,
    "empty rows": CLEAN.replace("Bo", ",,,,\n\n  \nBo") + ",,,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "totals and a footnote": CLEAN + "Total,,1238.5,2003.75,8\nSource: the lab,,,,\n",
    "units": CLEAN.replace("Ann", ",,mg,mg,mg\nAnn"),
    "two header rows": "Who,,Genes,,\n" + CLEAN,
    "short header": CLEAN.replace("sample,", ""),
    "remarks": CLEAN.replace("KRAS", "KRAS,Remarks").replace(",4\n", ',4,"redo,\nlater"\n'),
    "other case": CLEAN.replace("kind", "Kind "),
}


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_every_way_of_saving_gives_the_clean_table(text):
    table = read(text, label_column="kind")
    assert table.values.tolist() == VALUES
    assert (table.names, table.labels) == (["Ann", "Bo", "007"], ["a", "b", "a"])
    assert table.features == ["TP53", "MYC", "KRAS"]


def test_gzip_and_workbooks_give_the_clean_table():
    assert read(gzip.compress(CLEAN.encode()), "t.csv.GZ").values.tolist() == VALUES
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame(["See the next sheet"]).to_excel(book, sheet_name="About", index=False)
        frame = pd.read_csv(io.StringIO(CLEAN))
        frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    table = read_table("t.xlsx", sheet="Data")
    assert (table.values.tolist(), table.names) == (VALUES, ["Ann", "Bo", "007"])
    with pytest.raises(InputError, match=r"no sheet 'data2'. It has About, Data"):
        read_table("t.xlsx", sheet="data2")


@SAME_FOLDER
@given(
    data=st.data(),
    shape=st.tuples(st.integers(2, 6), st.integers(2, 6)),
    separator=st.sampled_from(",;\t"),
    comma=st.booleans(),
    turned=st.booleans(),
    short=st.booleans(),
    title=st.booleans(),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_is_written_is_read_back(data, shape, separator, comma, turned, short, title, quoting):
    n, d = shape
    number = st.integers(-(10**9), 10**9).map(lambda i: (2 * i + 1) / 4)
    values = data.draw(st.lists(st.lists(number, min_size=d, max_size=d), min_size=n, max_size=n))
    name = st.text("abé漢 ,;\"'=<_1", max_size=5).map(lambda text: f"q{text}z")
    names = data.draw(st.lists(name, min_size=n, max_size=n, unique=True))
    grid = [["", *(f"m{j}" for j in range(d))]]
    for sample, row in zip(names, values, strict=True):
        grid.append([sample, *(str(x).replace(".", "," if comma else ".") for x in row)])
    grid = list(zip(*grid, strict=True)) if turned else grid
    stream = io.StringIO()
    lines = [*([["A title"], []] if title else []), grid[0][short:], *grid[1:]]
    csv.writer(stream, delimiter=separator, quoting=quoting).writerows(lines)
    table = read(stream.getvalue(), samples="columns" if turned else "rows")
    assert (table.values.tolist(), table.names) == (values, names)


PIECES = [*',,,,;\t\n\n\n" .-#', "1", "2", "30", "4.5", "a", "NA", "id", "label", "gene", "Total"]


@SAME_FOLDER
@given(
    opening=st.sampled_from(["", "", "", CLEAN, "#1.2\n2\t2\n", "!series_matrix_table_begin\n"]),
    pieces=st.lists(st.sampled_from(PIECES), max_size=40),
    samples=st.sampled_from([None, "rows", "columns"]),
    header=st.sampled_from([None, True, False]),
    as_labels=st.sampled_from([None, None, "l.csv", "l.cls"]),
)
def test_any_text_gives_a_sound_table_or_a_message(opening, pieces, samples, header, as_labels):
    text = opening + "".join(pieces)
    try:
        if as_labels:
            Path(as_labels).write_text(text)
        table = read(CLEAN if as_labels else text, samples=samples, header=header, labels=as_labels)
    except InputError:
        return
    assert table.values.shape == (len(table.names), len(table.features))
    assert table.values.size
    assert np.isfinite(table.values).all()


@pytest.mark.parametrize(
    ("title", "cells"),
    [
        ("", "0 1 2 3 4"),
        ("Unnamed: 0", "7 3 9 1 4"),
        ("Patient ID", "1017 2203 1544 9 12"),
        ("subjectId", "5 3 8 1 2"),
        ("anything", "1 2 3 4 5"),
        ("run", "2013_01 2013_02 2013_07 2014_01 2015_03"),
        ("who", "Ann 12 Bo Cy Di"),
    ],
)
def test_names_and_row_numbers_are_not_features(title, cells):
    lines = [f"{name},{i * i}.5,{-i}" for i, name in enumerate(cells.split())]
    table = read("\n".join([f"{title},a,b", *lines]))
    assert (table.features, table.names) == (["a", "b"], cells.split())
    assert "Sample names are in" in str(table)


def test_a_numeric_label_column_stays_out_unless_kept():
    text = "x,y,label\n0.5,3,1\n1.5,2,1\n7,9,2\n"
    assert read(text).features == ["x", "y"]
    assert "Not measurements (by its title): 'label'" in str(read(text))
    assert read(text, keep=["label"]).features == ["x", "y", "label"]
    assert read(text, ignore=["y"]).features == ["x"]


@pytest.mark.parametrize(
    ("text", "shape"),
    [
        ("1\n2\n10\n11\n", (4, 1)),
        ("1,2\n5,4\n10,3\n", (3, 2)),
        ("0,1,2\n0.5,1.5,2.5\n3.5,2.5,0.1\n", (2, 3)),
        (",101,57\nA,1,2\nB,5,4\n", (2, 2)),
        ("label,101,57\nA,1,2\nA,5,4\n", (2, 2)),
    ],
)
def test_a_first_row_of_numbers_is_a_header_only_with_reason(text, shape):
    assert read(text).values.shape == shape


def test_a_gap_in_the_corner_does_not_make_a_header():
    with pytest.raises(InputError, match="1 missing cell"):
        read(",2.5,3\n1.5,4,7\n0.5,1,1\n")


@pytest.mark.parametrize(
    "text",
    [
        "gene,A,B,C\nTP53,1.5,2,3\nMYC,4,5,6\n",
        "A,B,C,gene\n1.5,2,3,TP53\n4,5,6,MYC\n",
        "Entrez ID,Symbol,Length,A,B,C\n7157,TP53,900,1.5,2,3\n4609,MYC,750,4,5,6\n",
        ",A,B,C\n1007_s_at,1.5,2,3\n1053_at,4,5,6\n",
        "gene,A,B,C,Total\nclass,x,x,y,\nTP53,1.5,2,3,6.5\nMYC,4,5,6,15\n",
    ],
)
def test_genes_in_rows_are_recognised(text):
    table = read(text)
    assert (table.values.tolist(), table.names) == ([[1.5, 4], [2, 5], [3, 6]], ["A", "B", "C"])
    assert "3 samples × 2 features" in str(table)
    assert "samples in columns" in str(table)


@pytest.mark.parametrize("header", ["s1,s2,s3", "protein,fat,ash"])
def test_measurements_with_titles_like_names_do_not_turn_the_table(header):
    assert read(f"{header}\n1.5,2,3\n4.5,5,6\n").values.tolist() == [[1.5, 2, 3], [4.5, 5, 6]]


def test_a_tall_named_table_is_not_guessed_at():
    text = ",A,B,C,D\n" + "".join(f"name{i}x,{i}.5,2,3,{i % 7}\n" for i in range(600))
    with pytest.raises(InputError, match=r"does not say which are the samples. Add --samples"):
        read(text)
    assert read(text, samples="columns").values.shape == (4, 600)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "holds no numbers"),
        (CLEAN.replace("2.5", "#DIV/0!"), "line 3: '#DIV/0!' in column 'TP53' is not a finite"),
        (CLEAN.replace("2.5", "inf"), "line 3: 'inf'"),
        (CLEAN.replace("2.5", '"2,5"'), "line 3: '2,5'.* with a decimal point"),
        (CLEAN.replace("2.5", "2,5"), "line 3: it has 6 cells where other rows have 5"),
        (CLEAN[:-7], "line 4: it has 3 cells.*cut short"),
        (CLEAN.replace("Bo", '"Bo'), "line 3: .*unclosed quote"),
        (CLEAN + CLEAN, "line 5: 'TP53'"),
        ("a,b,c\n1.5,2%,3\n4,5%,6\n", "line 2: '2%' in column 'b'"),
        ("a;b\n1.234;5\n7;2.500\n", "1.234 may be a decimal or a number in thousands"),
        ("a\tb\n1,234\t5\n7\t2,500\n", "1,234 may be a decimal"),
        ("gene\tA\tB\np\t1.200\t5\nq\t17\t23.500\n", "1.200 may be a decimal"),
        ('a,b\n1.125,2.375\n"1,2",3.625\n', "line 2: 1.125 may be a decimal"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "the header has 2 cells and the rows have 4"),
        (CLEAN.encode("utf-16"), "not UTF-8 text. Save it as"),
        ("a,b\n1,2\n", "has one sample"),
        ("gene,A,B\nclass,1,2\n", "no measurements beside its names and labels"),
    ],
)
def test_a_spoilt_table_is_refused_with_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_the_decimal_mark_can_be_given():
    text = "a;b\n1.234;5\n7;2.500\n"
    assert read(text, decimal="point").values.tolist() == [[1.234, 5], [7, 2.5]]
    assert read(text, decimal="comma").values.tolist() == [[1234, 5], [7, 2500]]


@pytest.mark.parametrize("option", ["label_column", "name_column", "ignore", "keep"])
def test_a_misspelt_title_is_refused(option):
    with pytest.raises(InputError, match=r"has no column.* 'knid'"):
        read(CLEAN, **{option: "knid"})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv.gz", gzip.compress(CLEAN.encode())[:-12], "damaged or misnamed"),
        ("t.xlsx", b"a,b\n", "damaged or misnamed"),
        ("t.xls", b"", "Save it as CSV"),
    ],
)
def test_a_damaged_file_is_refused(name, content, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


@pytest.mark.parametrize(
    ("limit", "size"), [("MAX_BYTES", 50), ("MAX_CELLS", 19), ("MAX_ROWS", 3), ("MAX_COLUMNS", 4)]
)
def test_each_limit_is_enforced_on_the_uncompressed_table(monkeypatch, limit, size):
    monkeypatch.setattr(rows, limit, size)
    with pytest.raises(InputError, match="past the limit"):
        read(gzip.compress(CLEAN.encode()), "t.csv.gz")


def workbook(cells, *edits):
    """A workbook with these cells, and then these changes to its sheet's XML."""
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for place, value in cells.items():
        book.active[place] = value
    book.save(stream)
    with zipfile.ZipFile(stream) as old, zipfile.ZipFile("t.xlsx", "w") as new:
        for name in old.namelist():
            content = old.read(name)
            for before, after in edits if name.endswith("sheet1.xml") else ():
                assert before in content
                content = content.replace(before, after)
            new.writestr(name, content)
    return "t.xlsx"


SQUARE = {"A1": 1.5, "B1": 2, "A2": 3, "B2": 4.5}


@pytest.mark.parametrize(
    ("cells", "edits", "message"),
    [
        ({"XFD7000": 1} | {f"A{i}": 1 for i in range(1, 7000)}, [(b"A1:XFD7000", b"A1")], "limit"),
        ({"B2": "#DIV/0!"}, [], "line 2: '#DIV/0!'"),
        ({"B2": None}, [], "1 missing cell"),
        ({}, [(b"4.5", b"four")], "not a sound workbook"),
    ],
)
def test_a_spoilt_workbook_is_refused_with_the_cause(cells, edits, message):
    with pytest.raises(InputError, match=message):
        read_table(workbook(SQUARE | cells, *edits))


@pytest.mark.parametrize("size", [b"A1", b"A1:XFD1048576"])
def test_the_size_that_a_sheet_declares_is_not_trusted(size):
    assert read_table(workbook(SQUARE, (b"A1:B2", size))).values.tolist() == [[1.5, 2], [3, 4.5]]


def test_a_whole_number_stored_with_a_point_is_the_same_name():
    cells = {"A1": "id", "B1": "x", "A2": 7, "B2": 1.5, "A3": 9, "B3": 2.5}
    assert read_table(workbook(cells, (b"<v>7<", b"<v>7.0<"))).names == ["7", "9"]


@pytest.mark.parametrize("place", ["A1", "A3", "D3", "A6"])
@pytest.mark.parametrize("text", ["1,2", "1.234,5"])
def test_text_in_a_workbook_does_not_change_its_numbers(place, text):
    cells = {"A2": "sample", "B2": "x", "C2": "y", "D2": "remark", "A3": "p", "A4": "q", "A5": "r"}
    cells |= {"B3": 1.125, "C3": 2.375, "B4": 3, "C4": 4.625, "B5": 5.875, "C5": 6}
    cells |= {"D3": "new", "D4": "old", "D5": "old", place: text}
    if place == "A6":
        cells[place] = f"See {text}"
    table = read_table(workbook(cells), ignore="remark")
    assert table.values.tolist() == [[1.125, 2.375], [3, 4.625], [5.875, 6]]


def test_a_decimal_comma_applies_only_to_a_workbooks_text():
    book = workbook(SQUARE | {"A1": 1.125, "B2": "1,2"})
    for decimal in (None, "comma"):
        assert read_table(book, decimal=decimal).values.tolist() == [[1.125, 2], [3, 1.2]]
    with pytest.raises(InputError, match="stores its numbers as numbers"):
        read_table(workbook(SQUARE), decimal="comma")


@pytest.mark.parametrize("separator", [",", "\t"])
def test_only_measurements_decide_the_decimal_mark(separator):
    text = 'sample|x|y|doses\n"1,2"|1.125|2.375|"1,4"\nq|3.625|4.875|"2,5"\n'
    table = read(text.replace("|", separator), ignore="doses")
    assert (table.values.tolist(), table.names) == ([[1.125, 2.375], [3.625, 4.875]], ["1,2", "q"])
    assert "decimal commas" not in table.reading


def test_thousands_marks_that_leave_no_doubt_need_no_option():
    table = read("a\tb\n1.200\t23.500\n1.234.567\t5\n")
    assert table.values.tolist() == [[1200, 23500], [1234567, 5]]


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_the_first_visible_sheet_is_read(state):
    book = openpyxl.Workbook()
    for sheet, rows_ in ((book.active, [[9, 7], [8, 5]]), (book.create_sheet("Data"), VALUES)):
        for row in rows_:
            sheet.append(row)
    book.active, book["Sheet"].sheet_state = 1, state
    book.save("t.xlsx")
    assert read_table("t.xlsx").values.tolist() == VALUES
    assert read_table("t.xlsx", sheet="Sheet").values.tolist() == [[9, 7], [8, 5]]


def test_what_is_said_to_be_left_out_is_left_out():
    table = read(CLEAN, ignore=["ann", "myc"])
    assert (table.names, table.features) == (["Bo", "007"], ["TP53", "KRAS"])
    table = read("gene,A,B,C\nTP53,1.5,2,3\nMYC,4,5,6\nKRAS,7,8,9\n", ignore=["b", "myc"])
    assert table.values.tolist() == [[1.5, 7], [3, 9]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sheet": "Data"}, "not a workbook, so --sheet does not apply"),
        ({"ignore": "b"}, "no column or row 'b'"),  # a label, not a title
        ({"ignore": "column 9"}, "no column or row 'column 9'"),
        ({"keep": "Ann"}, "no column or row 'Ann'"),
        ({"keep": "MYC", "ignore": "myc"}, "cannot also be ignored"),
        ({"header": "no"}, "header must be True or False"),
    ],
)
def test_an_option_without_effect_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN, **options)
