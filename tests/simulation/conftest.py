import pytest

from hdasym.model.noise import NOISES


@pytest.fixture
def matched_early(monkeypatch):
    """Let the matched sampler run at a d where full vectors and dense matrices are cheap."""
    for law in NOISES.values():
        monkeypatch.setattr(law, "matched_size", 100)
