import os

# The tests run in parallel processes, so further threads would only fight over the cores.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
import pytest
from hypothesis import settings

pytest_plugins = ["sample_results"]

settings.register_profile("hdasym", deadline=None, database=None, derandomize=True)
settings.load_profile("hdasym")


def pytest_addoption(parser):
    parser.addoption(
        "--seeds", type=int, default=1, help="run the seeded tests over this many seeds"
    )


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(metafunc.config.getoption("--seeds")))


@pytest.fixture
def rng(seed):
    return np.random.default_rng(seed)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    """Commands write under the working folder by default."""
    monkeypatch.chdir(tmp_path)
