import numpy as np
import pytest

from hdasym.model.kernels import parse_kernel
from hdasym.theory.definiteness import describe, gives_distances

LEAVES = ("xy", "xy", "dist2", "-dist2", "xx*yy", "xx + yy", "gaussian", "cosine", "energy")
SHAPES = (
    "(A) + (B)", "(A) - (B)", "(A)*(B)", "exp((A)/9)", "exp(-(A)/9)", "(1 + A)**2", "(A - 1)**3",
    "-sqrt(A)", "1/(1 + A)", "-log(1 + A)", "-(A)**(3/2)", "2*(A)", "(A)*exp(xx/9 + yy/9)",
)  # fmt: skip


def random_kernel(rng, depth):
    if depth == 0:
        return rng.choice(LEAVES)
    one, other = random_kernel(rng, depth - 1), random_kernel(rng, 0)
    return rng.choice(SHAPES).replace("A", one).replace("B", other)


def test_a_kernel_called_definite_has_no_negative_eigenvalue(rng):
    shown = 0
    for _ in range(200):
        text = random_kernel(rng, rng.integers(1, 3))
        try:
            kernel = parse_kernel(text)
        except ValueError:
            continue
        if not gives_distances(kernel):
            continue
        points = rng.normal(size=(25, 3)) * rng.choice([0.3, 1])
        gram = points @ points.T
        norms = np.diag(gram)[:, None]
        k = kernel.on_arrays(gram, norms, norms.T, np.abs(norms + norms.T - 2 * gram), 3)
        size = np.abs(k).max()
        if describe(kernel) != "positive definite":
            k = k - k.mean(0) - k.mean(1, keepdims=True) + k.mean()
        assert not np.isfinite(size) or np.linalg.eigvalsh(k)[0] >= -1e-9 * size, text
        shown += 1
    assert shown >= 20


@pytest.mark.parametrize(
    ("description", "kernels"),
    [
        ("positive definite", "linear polynomial(3,d) gaussian laplace rational_quadratic"),
        ("positive definite", "exponential cosine xy*gaussian"),
        ("conditionally positive definite", "energy -dist2 -log(1+dist2) xy+xx*exp(xx)+yy*exp(yy)"),
        ("indefinite", "sigmoid sin(xy/d) -xy polynomial(2,-1) exp(-dist2**2) -dist2**2"),
    ],
)
def test_known_kernels(description, kernels):
    assert {describe(parse_kernel(text)) for text in kernels.split()} == {description}
