import itertools

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from hdasym.model.kernels import parse_kernel, xy
from hdasym.model.reader import from_kernel
from hdasym.model.sums import Sum, dist2, pair_sums, xx, yy
from hdasym.theory.criterion import consistency_rule
from hdasym.theory.definiteness import decreases_with_distance, describe, gives_distances
from hdasym.theory.symbolic import with_known_signs

LEAVES = ("xy", "xy", "dist2", "-dist2", "xx*yy", "xx + yy", "gaussian", "cosine", "energy")
LEAVES += ("cosine", "cosine/2", "sqrt(dist2)", "xx + yy - 2*xy", "xx + yy - 3*xy")
SHAPES = (
    "(A) + (B)", "(A) - (B)", "(A)*(B)", "exp((A)/9)", "exp(-(A)/9)", "(1 + A)**2", "(A - 1)**3",
    "-sqrt(A)", "1/(1 + A)", "-log(1 + A)", "-(A)**(3/2)", "2*(A)", "(A)*exp(xx/9 + yy/9)",
    "2**((A)/9)", "(1/2)**((A)/9)", "cosh((A)/9)", "sinh((A)/9)", "1/(2 - (A))", "(3 - A)**(-1/2)",
    "asin(A)", "-acos(A)", "acos(A)", "(1 + A)*exp(-(A))", "(1 + 2*(A))*exp(-(A))", "-(A)/(1 + A)",
    "-sqrt(1 - (A))", "-log(2 - (A))", "sqrt(1 - (A)**2) + (A)*asin(A)",
    "sqrt(1 - (A)**2) + asin(A)",
)  # fmt: skip


def random_kernel(rng, depth):
    if depth == 0:
        return rng.choice(LEAVES)
    one, other = random_kernel(rng, depth - 1), random_kernel(rng, 0)
    return rng.choice(SHAPES).replace("A", one).replace("B", other)


def least_eigenvalue(kernel, rng, *, centred):
    """As a share of the largest entry, over sets of points in few and in many dimensions."""
    least = 0
    for dimension, scale in itertools.product((1, 3, 12), (0.1, 0.5, 2)):
        points = rng.normal(size=(40, dimension)) * scale
        gram = points @ points.T
        norms, squares = np.diag(gram)[:, None], cdist(points, points, "sqeuclidean")
        with np.errstate(all="ignore"):  # rounding must not take a cosine past 1
            values = {xy: gram * (1 - 1e-15), xx: norms, yy: norms.T, dist2: squares}
            sums = {
                z: pair_sums(z.args[0], points[None], points[None])[0]
                for z in kernel.expression.atoms(Sum)
            }
            k = kernel.on_arrays(values | sums, dimension)
        size = np.abs(k).max()
        if np.isfinite(size) and size > 0:
            k = k - k.mean(0) - k.mean(1, keepdims=True) + k.mean() if centred else k
            least = min(least, np.linalg.eigvalsh(k)[0] / size)
    return least


def is_right(kernel, rng):
    # A root near 0, as in acos near 1, turns a rounding of 1e-15 into 1e-7.
    tolerance = 1e-5 if kernel.expression.has(xy) else 1e-9
    centred = describe(kernel) != "positive definite"
    return least_eigenvalue(kernel, rng, centred=centred) >= -tolerance


def test_a_kernel_called_definite_has_no_negative_eigenvalue(rng):
    shown = 0
    for _ in range(80):
        try:
            kernel = parse_kernel(random_kernel(rng, rng.integers(1, 3)))
        except ValueError:
            continue
        if gives_distances(kernel):
            assert is_right(kernel, rng), kernel.text
            shown += 1
    assert shown >= 12


ARC = "acos(cosine)"
KNOWN = {
    "positive definite": (
        "linear", "polynomial(3, d)", "gaussian", "laplace", "rational_quadratic", "exponential",
        "cosine", "xy*gaussian", "2**(xy/d)", "cosh(xy/d)", "sinh(xy/d)", "1/(2 - cosine)",
        "(3 - 2*cosine)**(-1/2)", "1/(2 - gaussian)", "exp(-sqrt(1 - cosine))", f"exp(-{ARC})",
        "1 - dist2/(dist2 + d)", "1/sqrt(dist2 + 4)", "(xx + yy - dist2)/2", "1/(1 + xx + yy)",
        "(1 + sqrt(3*dist2/d))*exp(-sqrt(3*dist2/d))", "(xy + 1)**2 - 1",
        "(1 + sqrt(5*dist2) + 5*dist2/3)*exp(-sqrt(5*dist2))", "exp(-(xx + yy - 2*xy)/d)",
        f"1 - {ARC}/pi", f"sqrt(xx*yy)*(sin({ARC}) + (pi - {ARC})*cos({ARC}))/pi",
        f"(sqrt(xx*yy - xy**2) + (pi - {ARC})*xy)/(pi*d)",
        f"xx*yy*(3*sin({ARC})*cosine + (pi - {ARC})*(1 + 2*cosine**2))",
        f"xy*(1 - {ARC}/pi) + sqrt(xx*yy)*(sin({ARC}) + (pi - {ARC})*cosine)/pi",
        "2/pi*asin(2*xy/sqrt((1 + 2*xx)*(1 + 2*yy)))",
        "asin((1 + xy/d)/sqrt((2 + xx/d)*(2 + yy/d)))",
    ),
    "conditionally positive definite": (
        "energy", "-dist2", "-log(1 + dist2)", "xy + xx*exp(xx) + yy*exp(yy)", f"-{ARC}",
        "-sqrt(dist2 + 1)", "-dist2/(1 + dist2)", "-sqrt(2 - 2*cosine)", "-sqrt(xx + yy - 2*xy)",
    ),
    "indefinite": (
        "sigmoid", "sin(xy/d)", "-xy", "polynomial(2, -1)", "exp(-dist2**2)", "-dist2**2", ARC,
        "(1/2)**(xy/d)", "1/(2 + cosine)", "cosh(dist2/d)", "(1 + 2*sqrt(dist2))*exp(-sqrt(dist2))",
        "(1 + dist2)*exp(-dist2)", f"sin({ARC})", f"-{ARC}**2", "exp(-(xx + yy + 2*xy)/d)",
        "exp(-dist2/997) - exp(-991*dist2) + exp(-dist2/7) - 3*exp(-dist2/11)",
    ),
    # Each is definite in few dimensions, or near the origin, and no further.
    "not shown to be positive definite": ("max(0, 1 - sqrt(dist2/d)/5)**2",),
}  # fmt: skip


@pytest.mark.parametrize(("description", "text"), [(x, k) for x in KNOWN for k in KNOWN[x]])
def test_known_kernels(description, text, rng):
    kernel = parse_kernel(text)
    assert describe(kernel) == description
    assert not gives_distances(kernel) or is_right(kernel, rng)


@pytest.mark.parametrize("text", ["1/(2 - xy/d)", "asin(xy/d)", "asin(2*cosine)"])
def test_a_power_series_with_a_bounded_domain_is_not_called_definite(text):
    assert not gives_distances(parse_kernel(text))


@pytest.mark.parametrize(
    "text",
    [
        "exp(-dist2/gamma)", "exp(-gamma*dist2)", "exp(-dist2/(2*sigma**2))", "2**(-dist2/d)",
        "exp(-(xx + yy - 2*xy)/d)", "exp(2*xy/d)*exp(-xx/d)*exp(-yy/d)", "1/exp(sqrt(dist2)/s)",
        "(1 + dist2/(2*a*l**2))**(-a)", "(1 + sqrt(3*dist2)/l)*exp(-sqrt(3*dist2)/l)",
    ],
)  # fmt: skip
def test_a_falling_function_of_distance_is_known_in_any_spelling(text):
    scenario = from_kernel(text)
    assert describe(with_known_signs(scenario)[0].kernel) == "positive definite"
    assert consistency_rule(scenario) == "Delta_Sigma < Delta"


@pytest.mark.parametrize("text", ["atan((dist2 + 3)/(dist2 - 3))", "-atan(tan(dist2))"])
def test_a_kernel_that_jumps_up_does_not_fall_with_distance_although_its_slope_is_negative(text):
    assert not decreases_with_distance(parse_kernel(text))
