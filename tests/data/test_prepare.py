from pathlib import Path

import numpy as np
import pytest

from hdasym import InputError
from hdasym.data.prepare import log_hint, standardise_features, take_logs
from hdasym.data.reader import read_table
from hdasym.data.table import DataTable

GAPS = "id,kind,a,b\nP,x,1,NA\nQ,y,5,4\nR,y,3,8\n"


def read(text, **options):
    Path("t.csv").write_text(text)
    return read_table("t.csv", **options)


def test_missing_cells_are_reported_and_not_mended():
    with pytest.raises(InputError, match=r"1 missing cell.*feature 'b' of sample 'P'.*--missing"):
        read(GAPS)


@pytest.mark.parametrize(
    ("how", "values", "labels", "step"),
    [
        ("drop-features", [[1], [5], [3]], "xyy", "Dropped 1 feature"),
        ("drop-samples", [[5, 4], [3, 8]], "yy", "Dropped samples 'P'"),
        ("mean", [[1, 6], [5, 4], [3, 8]], "xyy", "Filled 1 missing cell"),
    ],
)
def test_each_way_with_missing_cells_is_recorded(how, values, labels, step):
    table = read(GAPS, missing=how, label_column="kind")
    assert (table.values.tolist(), table.labels) == (values, list(labels))
    assert table.steps[0].startswith(step)


def test_classes_are_chosen_before_gaps_count():
    assert read(GAPS, label_column="kind", classes=["y"]).names == ["Q", "R"]
    with pytest.raises(InputError, match="no sample has label 'z'"):
        read(GAPS, label_column="kind", classes=["z"])


def test_constant_features_and_duplicates_are_reported_and_kept():
    table = read("id,a,b\nP,7,0\nQ,7,2\nR,7,-0\n")
    assert table.values.shape == (3, 2)
    assert "1 constant feature, kept: 'a'." in table.notes
    assert "Duplicate samples, kept: 'P = R'." in table.notes


@pytest.mark.parametrize(
    ("row", "floor", "logs", "step"),
    [
        ([0.5, 8], None, [-1, 3], "log2(x)"),
        ([0, 7], None, [0, 3], "log2(1 + x)"),
        ([-9, 256], None, [0, 8], "log2(max(x, 1)), which raised 50.0%"),
        ([-9, 32], 16, [4, 5], "log2(max(x, 16))"),
    ],
)
def test_logs_say_which_were_taken(row, floor, logs, step):
    table = take_logs(DataTable.of([row]), floor)
    assert table.values.tolist() == [logs]
    assert step in table.steps[0]


def test_log_ratios_are_not_logged_again():
    with pytest.raises(InputError, match="look like logarithms already"):
        take_logs(DataTable.of([[-1.2, 3.4]]))


def test_the_hint_is_for_long_tails_only(rng):
    logs = rng.normal(8, 2, (10, 500))
    assert "look unlogged" in log_hint(DataTable.of(2**logs))[0]
    assert not log_hint(DataTable.of(logs))
    assert not log_hint(DataTable.of(100 * logs))


def test_the_most_variable_are_chosen_after_logs_and_before_standardising():
    table = read("a,b,c\n1000,1,4\n2000,64,4\n", log=True, top=1, standardise=True)
    assert table.features == ["b"]
    assert table.values[:, 0] == pytest.approx([-(0.5**0.5), 0.5**0.5])


def test_standardising_leaves_a_constant_at_zero():
    assert not standardise_features(DataTable.of(np.full((7, 1), 0.1))).values.any()
