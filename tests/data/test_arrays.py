"""Every function that takes data in Python reads the same array from it."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from hdasym import InputError, KernelKMeans, advise, cluster, count_clusters

LABELS = np.repeat(["a", "b"], 6)
VALUES = np.random.default_rng(0).poisson(np.repeat([0.5, 30], 6)[:, None], (12, 20)).astype(float)
GAP = np.arange(VALUES.size).reshape(VALUES.shape) == 43  # row 3, column 4
FRAME = pd.DataFrame(VALUES, index=[f"p{i}" for i in range(12)])


def class_traces(data, labels=LABELS):
    return {fit.name: fit.tr for fit in advise(data, labels, kernels=[], jobs=1).classes}


CALLS = {
    "cluster": lambda data: cluster(data, 2).objective,
    "count": lambda data: count_clusters(data).candidates,
    "advise": class_traces,
    "fit": lambda data: KernelKMeans(random_state=0).fit(data).inertia_,
    "score": lambda data: KernelKMeans(random_state=0).fit(VALUES).score(data),
}
every_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


@every_call
def test_sparse_nullable_and_unmasked_data_give_the_dense_answer(call):
    forms = sparse.csr_matrix(VALUES), sparse.coo_array(VALUES), np.ma.array(VALUES, mask=False)
    expected = call(VALUES)
    for data in (*forms, FRAME.astype("Int64")):
        assert call(data) == expected


MISSING = {
    "masked": np.ma.array(VALUES, mask=GAP),
    "masked rows": list(np.ma.array(VALUES.astype(int), mask=GAP)),
    "nullable frame": FRAME.astype("Float64").mask(GAP),
    "object frame": FRAME.astype(object).mask(GAP, pd.NA),
    "lists": np.where(GAP, pd.NA, VALUES).tolist(),
}


@every_call
@pytest.mark.parametrize("data", MISSING.values(), ids=MISSING)
def test_masked_cells_and_na_are_missing_values(call, data):
    with pytest.raises(ValueError, match=r"1 missing cell|nan in row 3, column 4|contains NaN"):
        call(data)


def test_dates_are_not_numbers():
    with pytest.raises(InputError, match="some are dates"):
        cluster(VALUES.astype("datetime64[D]"), 2)


def test_a_sparse_matrix_too_large_to_fill_in_is_refused():
    with pytest.raises(InputError, match=r"800,000\.0 GB of memory as a dense one"):
        cluster(sparse.coo_array((100, 10**12)), 2)


def test_a_series_of_labels_is_joined_by_its_index(rng):
    expected = {
        "a": VALUES[:6].var(axis=0, ddof=1).sum(),
        "b": VALUES[6:].var(axis=0, ddof=1).sum(),
    }
    order = rng.permutation(12)
    for frame, labels in [
        (FRAME, pd.Series(LABELS, FRAME.index).iloc[order]),
        (pd.DataFrame(VALUES).iloc[order], pd.Series(LABELS)),
        (FRAME, pd.Series(LABELS)),  # Its index names no sample, so the order counts.
    ]:
        assert class_traces(frame, labels) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (pd.Series(LABELS, ["P0", *FRAME.index[1:]]), "index lacks the samples 'p0'"),
        (pd.Series(LABELS, ["p1", *FRAME.index[1:]]), "index repeats a name"),
        (pd.Series(LABELS, FRAME.index, name="found_cluster"), "needs real labels"),
        (np.ma.array(LABELS, mask=np.arange(12) == 2), "no label for 'p2'"),
    ],
)
def test_labels_that_do_not_match_the_samples_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        advise(FRAME, labels)
