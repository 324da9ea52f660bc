from pathlib import Path

import numpy as np
import pytest

from hdasym.cli.main import main


@pytest.mark.parametrize(("command", "options"), [("count", []), ("cluster", ["-k", "2"])])
def test_a_page_about_one_sample_speaks_of_no_simulation(command, options, rng, words):
    points = rng.standard_normal((20, 50)) + np.repeat([0, 5], 10)[:, None]
    np.savetxt("points.csv", points, delimiter=",")
    assert main([command, "points.csv", *options, "--out", "out"]) == 0
    text = words(Path(f"out/{command}.html"))
    assert "One sample is evidence, not proof" in text
    assert "Simulation is evidence" not in text
