"""Plant faults in the samplers, one at a time, and count those that the samplers' tests catch.

    python benchmarks/sampler_faults.py [WORD ...]

Words choose the faults whose names contain them. The faults go into a temporary copy of the source.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
TESTS = [
    "tests/model/test_laws.py",
    *(f"tests/simulation/test_{name}.py" for name in ("sampler_moments", "samplers", "custom")),
]

# For each file, the faults: a name, the right text, and the text that replaces it.
FAULTS = {
    "model/variates.py": [
        ("normal: variance 2% high", "return _normals(", "return 1.01 * _normals("),
        ("t: variance 2% high", "np.sqrt(1 - 2 / nu)", "np.sqrt(1.02 - 2.04 / nu)"),
        (
            "t: one degree of freedom more",
            "standard_t(nu) * np.sqrt(1 - 2 / nu)",
            "standard_t(nu + 1) * np.sqrt(1 - 2 / (nu + 1))",
        ),
        ("chi-square: one degree of freedom more", "a = freedom / 2", "a = (freedom + 1) / 2"),
        ("chi-square: variance 2% high", "2 * a * growth", "2.02 * a * growth"),
        ("chi-square: too few rejected", "1 - 0.0331 * z**4", "1"),
        ("ar1: p 2% low", "    for row in z:", "    p *= 0.98\n    for row in z:"),
        ("ar1: second coordinate left out", "range(1, len(row))", "range(2, len(row))"),
        ("t tail: index too large", "rng.pareto(nu / 2, count)", "rng.pareto(nu / 2 + 0.1, count)"),
        ("t tail: wrong mean", "self.threshold**2 + 2", "self.threshold**2"),
        (
            "t tail: the rest's kurtosis 1 too high",
            "(1 - 2 / nu) ** 2 - 2",
            "(1 - 2 / nu) ** 2 - 1",
        ),
    ],
    "model/ziggurat.py": [
        ("ziggurat: boxes' corners kept", "< math.exp(-x * x / 2)", "< 2"),
        ("ziggurat: tail too long", "if -2 * math.log(v) > beyond * beyond", "if v"),
    ],
    "model/noise.py": [
        (
            "elliptical: scale 2% high",
            "-(2 + excess) / (nu + excess)",
            "1.02 * (nu - 2) / (nu + excess) - 1",
        ),
        (
            "elliptical: one degree of freedom more",
            "self.value\n        if isinstance(rng, Latent):\n            excess",
            "self.value + 1\n        if isinstance(rng, Latent):\n            excess",
        ),
        ("two-point: p 2% high", "        p = self.value\n", "        p = self.value * 1.02\n"),
        (
            "patterns: p 2% high",
            "        return self.value\n",
            "        return self.value * 1.02\n",
        ),
    ],
    "model/correlations.py": [
        ("equal: p 2% high", "p, j = self.value,", "p, j = self.value * 1.02,"),
        ("equal: diagonal one place on", "(np.cumsum(below**2) - below**2)", "np.cumsum(below**2)"),
    ],
    "model/phi.py": [
        ("phi: weights one place back", "np.arange(1, m + 1)", "np.arange(m)"),
        ("phi: weights restart in each block", "float(span.start) + ", ""),
        ("phi: factor transposed", "@ factor.T", "@ factor"),
        ("phi: zero frequency halved", "variances[[0, -1]] *= 2", "variances[-1] *= 2"),
        ("phi: embedding 2% high", ".real * n / 2", ".real * n / 1.96"),
    ],
    "simulation/block_samplers.py": [
        (
            "Wishart: every row has all the freedom",
            "self.freedom - np.arange(width, dtype=float)",
            "np.full(width, self.freedom)",
        ),
        (
            "Wishart: factor's diagonal too large",
            "freedoms[i] + excesses",
            "freedoms[0] + excesses",
        ),
        (
            "Wishart: cross term on the axis dropped",
            "wishart[i, j, b] + y[i, b] * y[j, b]",
            "wishart[i, j, b]",
        ),
        ("Wishart: square on the axis dropped", "* (own[i] > 0)", "* 0"),
        (
            "Wishart: axis variance 2% high",
            "along[i] * normals[i, b]",
            "1.01 * along[i] * normals[i, b]",
        ),
        ("Wishart: products' variance 2% high", "= across[", "= 1.01 * across["),
        (
            "Wishart: norms' variance 2% high",
            "own[i] * diagonal[i, b]",
            "1.01 * own[i] * diagonal[i, b]",
        ),
        ("direct: axis one coordinate too long", "max(high - low, 1)", "high - low + 1"),
        ("patterns: one column too many", "multinomial(self.size,", "multinomial(self.size + 1,"),
        (
            "patterns: axis variance 2% high",
            "np.sqrt(float(self.size))",
            "np.sqrt(self.size / 1.02)",
        ),
    ],
    "simulation/samplers.py": [
        (
            "patterns: variances for deviations",
            "np.sqrt(self._variances)[self._classes]",
            "self._variances[self._classes]",
        ),
        ("block: one degree of freedom more", "self._lengths[block] - 1", "self._lengths[block]"),
        (
            "block: arithmetic mean of two variances",
            "np.outer(sigma, sigma)",
            "np.add.outer(v, v) / 2",
        ),
        ("factor: drawn apart from a spike", "any(self._factor.terms)", "False"),
    ],
    "simulation/shared_factor.py": [
        ("factor: too few terms", "_FEWEST_TERMS), _USUAL_TERMS)", "_FEWEST_TERMS), 2)"),
        ("factor: first coordinates not rescaled", " / np.sqrt(1 - p)\n", "\n"),
        ("factor: cross term dropped", "(draw.axes + shift / 2)", "(shift / 2)"),
        ("factor: variance 2% high", "shift = factors", "shift = 1.01 * factors"),
        ("factor: normal rest dropped", "max(p - weights @ weights, 0)", "0"),
        ("factor: d for d - 1", "(self._d - 1) * p", "self._d * p"),
        (
            "factor: nothing stands in for a block of variance 0",
            "out=rng.normal(size=axes.shape)",
            "out=0 * axes",
        ),
        ("factor: skew not reduced", "    if not _from_mean(noise, p):", "    if True:"),
    ],
    "simulation/draws.py": [
        (
            "elliptical: one scale on a product",
            "scales * scales.transpose(0, 2, 1)",
            "scales * scales",
        ),
        ("elliptical: axes not scaled", "draw.axes[:] *= scales", "pass"),
    ],
    "simulation/matched.py": [
        (
            "matched: tail count fixed",
            "rng.poisson(_LARGE_COORDINATES, (batch, len(self.points)))",
            "np.full((batch, len(self.points)), 8)",
        ),
        ("matched: tail's axis not scaled", "part.axes * scales[:, :, None]", "part.axes"),
        ("matched: tail 5% too heavy", "large.trace * excess", "1.05 * large.trace * excess"),
        ("matched: tail without Φ's weights", "v[a] * mean * m", "v[a] * m"),
        (
            "matched: axis not taken out of the rest",
            "overlaps - np.outer(self.along, self.along)",
            "overlaps",
        ),
        ("matched: each class keeps its own overlap", "self._sum(a, b) for", "self._sum(a, a) for"),
        (
            "matched: products' variance 2% high",
            "self.rest / freedom",
            "1.02 * self.rest / freedom",
        ),
        ("matched: axis variance 2% high", "v * self.along", "1.02 * v * self.along"),
        ("matched: kurtosis 10% low", "kurtosis * square", "0.9 * kurtosis * square"),
        ("matched: kurtosis without Φ's weights", "kurtosis * square", "kurtosis"),
        ("matched: skew 5% low", "skew[a] = v[a]", "skew[a] = 0.95 * v[a]"),
        ("matched: skew counted twice", " - skewness**2", ""),
        ("matched: long points vary no more", "np.maximum(1 + excess, 0)", "np.ones_like(excess)"),
    ],
    "simulation/custom.py": [
        ("own normal: variance 2% high", "* self.deviations", "* self.deviations * 1.01"),
    ],
}


def tests_pass(copy, *flags):
    command = [sys.executable, *flags, "-m", "pytest", "-x", *TESTS]
    environment = os.environ | {"PYTHONPATH": str(copy)}
    status = subprocess.run(command, cwd=copy, env=environment, capture_output=True).returncode
    if status not in (0, 1):
        raise SystemExit(f"pytest could not run the tests: status {status}")
    return status == 0


def is_caught(copy, file, right, wrong):
    path = copy / "hdasym" / file
    source = path.read_text(encoding="utf-8")
    if source.count(right) != 1:
        raise SystemExit(f"{file} must have {right!r} exactly once. Update the fault.")
    path.write_text(source.replace(right, wrong), encoding="utf-8")
    caught = not tests_pass(copy, "-B")  # so that no bytecode of a fault outlives it
    path.write_text(source, encoding="utf-8")
    return caught


def main(words):
    with tempfile.TemporaryDirectory() as folder:
        copy, results = Path(folder), []
        for name in ("hdasym", "tests"):
            shutil.copytree(ROOT / name, copy / name)
        shutil.copy(ROOT / "pyproject.toml", copy)
        if not tests_pass(copy):
            raise SystemExit("The tests fail without any fault.")
        for file, faults in FAULTS.items():
            for name, right, wrong in faults:
                if not words or any(word in name for word in words):
                    results.append(is_caught(copy, file, right, wrong))
                    print(f"{'caught' if results[-1] else 'MISSED'}  {name}", flush=True)
    print(f"{sum(results)} of {len(results)} faults were caught.")


if __name__ == "__main__":
    main(sys.argv[1:])
