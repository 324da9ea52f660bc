"""The rules read in floating point, against the same rules read as exact series."""

import pytest
from float_reader import compared


@pytest.mark.parametrize("family", range(12))
def test_float_reader_agrees_with_the_series_reader(family, seed):
    readings = list(compared(100 * seed + family, 25))
    assert all(floats == series for floats, series in readings)
    assert any(any(series) for _, series in readings)
