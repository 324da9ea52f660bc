"""Every decision of an algorithm is the sign of a margin: a linear form in the kernel entries."""

from collections import defaultdict
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from gmpy2 import mpq

from hdasym.theory.geometry import Entry
from hdasym.theory.series.coefficients import Constant

type Size = Constant  # a whole number, or a formula in the parameters


class Group(NamedTuple):
    """`size` points of class `cls` that play the same part. `tag` tells groups apart."""

    cls: int
    tag: str
    size: Size = 1


type Cluster = tuple[Group, ...]
type Distance = tuple[Constant, Cluster, Cluster]  # weight · ‖centre − centre‖² in kernel space


def point(a: int, tag: str = "x") -> Cluster:
    """One point of class a. Points with different tags are different points."""
    return (Group(a, tag),)


def whole(a: int, n: Size) -> Cluster:
    """n points of class a, one of which is `point(a)`."""
    return (Group(a, "x"), Group(a, "rest", n - 1))


class LinearForm(NamedTuple):
    """Σ weight · k(x, y) over ordered pairs of distinct points, and Σ weight · k(x, x).

    `pairs` has the weight for x and y in two groups, and `selves` for x in one.
    """

    pairs: tuple[tuple[Group, Group, Constant], ...]
    selves: tuple[tuple[Group, Constant], ...]


class Margin(NamedTuple):
    """A form that is positive when a decision goes the right way.

    The mean of `form` must outgrow the noise of each form in `noisy`, which is `form` itself
    unless a threshold is involved. Each is signed so that a fall in it does the harm. A
    `euclidean` margin is taken under the linear kernel, whatever the scenario's is.
    """

    form: LinearForm
    noisy: tuple[LinearForm, ...]
    euclidean: bool = False


@lru_cache(maxsize=4096)
def distances(*terms: Distance) -> LinearForm:
    """The sum of weighted squared distances, as a form in the kernel entries."""
    weights: dict[tuple[Group, Group], Constant] = defaultdict(mpq)
    for c, *ends in terms:
        shares: dict[Group, Constant] = defaultdict(mpq)
        for side, cluster in zip((1, -1), ends, strict=True):
            size = sum(group.size for group in cluster)
            for group in (group for group in cluster if group.size):
                shares[group] += mpq(side) / size
        for (g, u), (h, v) in product(shares.items(), repeat=2):
            weights[g, h] += c * u * v
    pairs = tuple((g, h, w) for (g, h), w in weights.items() if w and partners(g, h))
    return LinearForm(pairs, tuple((g, w) for (g, h), w in weights.items() if w and g == h))


def margin(*terms: Distance, euclidean: bool = False) -> Margin:
    """The margin that is this sum of weighted squared distances."""
    form = distances(*terms)
    return Margin(form, (form,), euclidean)


def nearer(x: Cluster, near: Cluster, far: Cluster, *, euclidean: bool = False) -> Margin:
    """The margin by which x is nearer to the centre of `near` than to that of `far`."""
    return margin((1, x, far), (-1, x, near), euclidean=euclidean)


def mean_gap(a: int, b: int, share: Constant = 1) -> LinearForm:
    """A form whose mean is `share` times Δ_k."""
    within = ((mpq(-1, 2) * share, point(i), point(i, "y")) for i in (a, b))
    return distances((share, point(a), point(b)), *within)


def partners(g: Group, h: Group) -> Size:
    """How many other points of h each point of g has."""
    return h.size - int(g == h)


@lru_cache(maxsize=4096)
def entries(form: LinearForm) -> tuple[tuple[Entry, Constant], ...]:
    """Each kind of entry in the form with its total weight, which may be zero."""
    totals: dict[Entry, Constant] = defaultdict(mpq)
    for g, h, weight in form.pairs:
        totals[Entry(*sorted((g.cls, h.cls)))] += weight * g.size * partners(g, h)
    for g, weight in form.selves:
        totals[Entry(g.cls, None)] += weight * g.size
    return tuple(totals.items())
