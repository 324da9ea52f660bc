"""GCT, GEO series matrices, .npy, and labels from a second file."""

import contextlib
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


def test_a_description_does_not_decide_the_decimal_mark():
    text = "#1.2\n2\t2\nNAME\tDescription\tA\tB\np\t1,4\t1.125\t2.375\nq\t\"5' end\t3.625\t4.875\n"
    assert read_table(write("t.gct", text)).values.tolist() == [[1.125, 3.625], [2.375, 4.875]]


@pytest.mark.parametrize(
    ("cells", "labels", "warning"),
    [
        ("0 0 1", ["tumour", "tumour", "normal"], None),
        ("normal normal tumour", ["normal", "normal", "tumour"], None),
        ("1 1 0", ["normal", "normal", "tumour"], "1 is 'normal', as in GenePattern. GSEA"),
        ("1 1 2", ["1", "1", "2"], "1 is kept as it stands. GSEA"),
    ],
)
def test_a_class_file_that_two_programs_read_differently_is_pointed_out(cells, labels, warning):
    file = write("l.cls", f"3 2 1\n# tumour normal\n{cells}\n")
    table = read_table(write("t.gct", GCT), labels=file)
    assert table.labels == labels
    assert warning in table.notes[-1] if warning else "GSEA" not in str(table)


def test_a_class_file_with_more_classes_than_names_is_refused():
    with pytest.raises(InputError, match="line 2: it names 2 classes"):
        read_table(write("t.gct", GCT), labels=write("l.cls", "3 2 1\n# x y\nx y z\n"))


def series(*lines, names="ABC"):
    """A series matrix with these lines, each a title and its cells, quoted as GEO quotes them."""
    described = ["\t".join([head, *(f'"{cell}"' for cell in cells)]) for head, *cells in lines]
    table = ["\t".join(["ID_REF", *names]), "p" + "\t1.5" * len(names)]
    ends = "!series_matrix_table_begin", "!series_matrix_table_end"
    return write("t.txt", "\n".join([*described, ends[0], *table, ends[1]]))


def test_every_annotation_of_a_series_is_kept_in_place():
    file = series(
        ["!Sample_title", 'disc 5"', "two", '"three"'],
        ["!Sample_characteristics_ch1", "tissue: skin", "tissue: lung", "title: Dr"],
        ["!Sample_characteristics_ch1", "drug: a", "drug: b", "tissue: gut"],
        ["!Sample_characteristics_ch1", "drug: c", "", "10:30"],
        ["!Sample_characteristics_ch2", "tissue: pool", "tissue: pool", "tissue: blood"],
        ["!Sample_description", "", "first", "first"],
        ["!Sample_description", "second", "second", ""],
    )
    assert read_table(file).annotations == {
        "title": ['disc 5"', "two", '"three"'],
        "title.1": ["", "", "Dr"],
        "tissue": ["skin", "lung", "gut"],
        "tissue_ch2": ["pool", "pool", "blood"],
        "drug": ["a", "b", ""],
        "drug.1": ["c", "", ""],
        "characteristics_ch1": ["", "", "10:30"],
        "description": ["", "first", "first"],
        "description.1": ["second", "second", ""],
    }


def test_a_series_may_list_twelve_thousand_samples_in_one_cell():
    names = [f"GSM{1_000_000 + i}" for i in range(12_000)]
    file = series(["!Series_sample_id", " ".join(names)], ["!Sample_title", *names], names=names)
    table = read_table(file)
    assert table.names == table.annotations["title"] == names


def test_a_series_whose_table_lost_a_sample_is_refused():
    with pytest.raises(InputError, match="line 1: it describes more than the table's 2 samples"):
        read_table(series(["!Sample_title", "one", "two", "three"], names="AC"))


def test_repeated_annotations_of_a_gct_file_are_all_kept():
    text = GCT_3.replace("0\t1\n", "0\t2\n").replace("\np\t", "\ndose\t7\t8\t9\np\t")
    annotations = read_table(write("t.gct", text)).annotations
    assert annotations == {"dose": ["1", "1", "2"], "dose.1": ["7", "8", "9"]}


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("t.npy", {"decimal": "comma"}, "--decimal does not apply"),
        ("t.npy", {"header": False}, "--header does not apply"),
        ("t.npy", {"keep": "1"}, "--keep does not apply"),
        ("t.npy", {"sheet": "Data"}, "--sheet does not apply"),
        ("t.npy", {"ignore": "age"}, "no column or row 'age'"),
        ("t.gct", {"header": True}, "--header does not apply"),
        ("t.gct", {"keep": "Description"}, "--keep does not apply"),
        ("t.gct", {"samples": "rows"}, "samples in columns, so --samples does not apply"),
        ("t.gct", {"labels": "l.cls", "label_column": "kind"}, "Leave out --label-column"),
    ],
)
def test_an_option_that_the_format_has_no_use_for_is_refused(name, options, message):
    np.save("t.npy", VALUES)
    write("t.gct", GCT)
    write("l.cls", "3 2 1\n# x y\nx x y\n")
    with pytest.raises(InputError, match=message):
        read_table(name, **options)


def test_any_damage_to_an_npy_header_is_bad_input():
    np.save("t.npy", VALUES)
    sound = Path("t.npy").read_bytes()
    for place in range(75):
        for byte in b"('\n\x00-[b,":
            Path("t.npy").write_bytes(sound[:place] + bytes([byte]) + sound[place + 1 :])
            with contextlib.suppress(InputError):
                assert read_table("t.npy").values.shape == (3, 2)
