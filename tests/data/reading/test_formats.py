"""GCT, GEO series matrices, .npy, and labels from a second file."""

from pathlib import Path

import numpy as np
import pytest

from hdasym import InputError
from hdasym.data.reader import read_table

VALUES = [[1.5, 4], [2, 5], [3, 6]]
GCT = "#1.2\r\n2\t3\r\nNAME\tDescription\tA\tB\tC\r\n11\t7\t1.5\t2\t3\r\n12\tna\t4\t5\t6\r\n"
GCT_3 = "#1.3\n2\t3\t0\t1\nid\tA\tB\tC\ndose\t1\t1\t2\np\t1.5\t2\t3\nq\t4\t5\t6\n"
SERIES = """\
!Series_title\t"A study, of sorts"
!Sample_title\t"one"\t"two"\t"three"
!Sample_characteristics_ch1\t"age: 5"\t"tissue: lung"\t"age: 9"
!Sample_characteristics_ch1\t"tissue: skin"\t""\t"tissue: lung"

!series_matrix_table_begin
"ID_REF"\t"A"\t"B"\t"C"
20\t1.5\t2\t3
21\t4\t5\t6
!series_matrix_table_end
"""


def write(name, text):
    Path(name).write_bytes(text.encode())
    return name


@pytest.mark.parametrize("text", [GCT, GCT_3, SERIES])
def test_the_format_gives_the_orientation_whatever_the_file_is_called(text):
    table = read_table(write("t.txt", text))
    assert (table.values.tolist(), table.names) == (VALUES, ["A", "B", "C"])


def test_annotations_serve_as_labels_and_names():
    assert read_table(write("t.gct", GCT_3), label_column="dose").labels == ["1", "1", "2"]
    table = read_table(write("t.txt", SERIES), label_column="tissue", name_column="title")
    assert (table.labels, table.names) == (["skin", "lung", "lung"], ["one", "two", "three"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GCT.replace("2\t3\r\nNAME", "5\t3\r\nNAME"), "promises 5 genes and 3 samples"),
        (GCT[:-4], "line 5: it has 4 cells"),
        (SERIES[:-30], "cut short"),
        (SERIES.replace("20\t1.5\t2\t3\n21\t4\t5\t6\n", ""), "holds no values"),
    ],
)
def test_an_incomplete_file_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_table(write("t.txt", text))


def test_npy_is_read_either_way_round():
    np.save("t.npy", np.array(VALUES, dtype=np.float32))
    assert read_table("t.npy").values.tolist() == VALUES
    assert read_table("t.npy", samples="columns").values.T.tolist() == VALUES


def test_npy_never_unpickles():
    class Trap:
        def __reduce__(self):
            return Path.touch, (Path("ran"),)

    np.save("t.npy", np.array([[Trap()]]))
    with pytest.raises(InputError, match="as an array of numbers"):
        read_table("t.npy")
    assert not Path("ran").exists()


@pytest.mark.parametrize("array", [np.ones(3), np.ones((2, 2), complex)])
def test_npy_must_be_a_real_matrix(array):
    np.save("t.npy", array)
    with pytest.raises(InputError, match="real numbers in two dimensions"):
        read_table("t.npy")


@pytest.mark.parametrize(
    ("name", "text", "title"),
    [
        ("l.csv", "sample,kind\nC,y\nZ,w\nA,x\nB,x\n", None),
        ("l.csv", "C,y\nA,x\nB,x\n", None),
        ("l.csv", "kind\nC,y\nA,x\nB,x\n", None),
        ("l.csv", "kind,age\nC,y,4\nA,x,5\nB,x,6\n", "kind"),
        ("l.csv", "Design;;\nage;kind;who\n4;y;C\n5;x;A\n6;x;B\n", "kind"),
        ("l.txt", "x\nx\ny\n", None),
        ("l.txt", "kind\nx\nx\ny\n", None),
        ("l.cls", "3 2 1\n# x y\nx x y\n", None),
        ("l.cls", "3 2 1\n# x y\n0 0 1\n", None),
    ],
)
def test_labels_are_joined_by_name_where_there_are_names(name, text, title):
    table = read_table(write("t.gct", GCT), labels=write(name, text), label_column=title)
    assert table.labels == ["x", "x", "y"]


def test_the_label_file_shows_where_the_samples_are():
    data, labels = write("t.csv", ",Aé,B,C\np,1.5,2,3\nq,4,5,6\n"), "C,y\nAe\u0301,x\nB,x\n"
    assert read_table(data, labels=write("l.csv", labels)).values.tolist() == VALUES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,kind\nA,x\nB,x\nc,y\n", "no label for 'C'"),
        ("id,kind\na,x\nb,x\nc,y\n", "no label for 'A', 'B', 'C'; its names are 'a'"),
        ("id,kind\nA,x\nB,x\nC,y\nA,y\n", "gives sample 'A' two labels"),
        ("id,kind,sex\nA,x,f\nB,x,m\nC,y,m\n", "--label-column. It has 'kind', 'sex'"),
        ("x\ny\n", "2 labels for 3 samples"),
    ],
)
def test_labels_that_do_not_fit_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_table(write("t.gct", GCT), labels=write("l.csv", text))


@pytest.mark.parametrize("slip", ["Skin", "skin.", "ｓｋｉｎ"])
def test_labels_that_nearly_agree_are_pointed_out(slip):
    table = read_table(write("t.gct", GCT), labels=write("l.txt", f"skin\nlung\n{slip}\n"))
    assert table.labels == ["skin", "lung", slip]
    assert "count as different classes" in table.notes[-1]
