"""The decisions that the algorithms take, as margins. `sizes` are the classes' sample sizes."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, permutations

from hdasym.model.claims import CONCENTRATION_TOLERANCE
from hdasym.theory.margins import Cluster, Distance, Form, Group, Margin, distances, margin

Sizes = tuple[int, ...]


def point(a: int, tag: str = "x") -> Cluster:
    return (Group(a, tag),)


def whole(a: int, n: int) -> Cluster:
    """Class a, with its point x told apart from the rest."""
    return (Group(a, "x"), Group(a, "rest", n - 1))


def _crowded(sizes: Sizes) -> list[int]:
    return [a for a, n in enumerate(sizes) if n > 1]


def _rivals(sizes: Sizes) -> Iterator[tuple[int, int]]:
    """Each class with more than one point, beside each other class."""
    return ((a, b) for a, b in permutations(range(len(sizes)), 2) if sizes[a] > 1)


def nearer_start(a: int, near: int, far: int) -> Margin:
    """Step 2: a point of class a is nearer the start in class `near` than that in `far`."""
    failure = f"step 2 gives points of class {a + 1} to the start in class {far + 1}"
    return margin(failure, (1, point(a), point(far, "start")), (-1, point(a), point(near, "start")))


def step_two(sizes: Sizes) -> list[Margin]:
    return [nearer_start(a, a, b) for a, b in _rivals(sizes)]


def apart(a: int, b: int) -> Margin:
    return margin(
        f"step 2 merges the starts of classes {a + 1} and {b + 1}", (1, point(a), point(b))
    )


def starts_stay(sizes: Sizes) -> list[Margin]:
    """Only an indefinite kernel can put a start nearer another start than itself."""
    return [apart(a, b) for a, b in combinations(range(len(sizes)), 2)]


def nearer_centre(x: Group, near: Cluster, far: Cluster, failure: str = "") -> Margin:
    return margin(failure, (1, (x,), far), (-1, (x,), near))


def step_three(sizes: Sizes, *, singletons: bool) -> list[Margin]:
    """The true partition is a fixed point of step 3."""
    return [
        nearer_centre(
            Group(a, "x"),
            whole(a, sizes[a]),
            whole(b, sizes[b]),
            f"even from the true partition, step 3 moves points of class {a + 1} to class {b + 1}",
        )
        for a, b in permutations(range(len(sizes)), 2)
        if singletons or sizes[a] > 1
    ]


def single_moves(sizes: Sizes) -> list[Margin]:
    """No move of one point improves on the true partition."""
    return [
        margin(
            f"moving a point of class {a + 1} to class {b + 1} lowers the sum of squares",
            (Fraction(sizes[b], sizes[b] + 1), point(a), whole(b, sizes[b])),
            (-Fraction(sizes[a], sizes[a] - 1), point(a), whole(a, sizes[a])),
        )
        for a, b in _rivals(sizes)
    ]


def merges(sizes: Sizes, finished: Sequence[set[int]]) -> list[Margin]:
    """Two points of class a merge before any two classes do.

    Under Ward's rule the classes `finished[a]` are whole clusters by then. For the other linkages
    the size of a cluster does not matter, and none need be.
    """
    margins = []
    for a in _crowded(sizes):
        for b, c in combinations(range(len(sizes)), 2):
            p, q = (sizes[i] if i in finished[a] else 1 for i in (b, c))
            across = (Fraction(p * q, p + q), whole(b, p), whole(c, q))
            failure = f"classes {b + 1} and {c + 1} merge before class {a + 1} is one cluster"
            margins.append(margin(failure, across, (Fraction(-1, 2), point(a), point(a, "y"))))
    return margins


def profile_gaps(sizes: Sizes, a: int, b: int) -> list[Margin]:
    """MADD: classes a and b lie at different distances from a third point, of some class."""

    def contrast(one: Cluster, other: Cluster, c: int) -> Form:
        return distances((1, one, point(c, "z")), (-1, other, point(c, "z")))

    classes = range(len(sizes))
    within = tuple(
        contrast(point(i), point(i, "y"), c)
        for i in _crowded(sizes)
        for c in classes
        if sizes[c] > 2 * (c == i)
    )
    failure = f"classes {a + 1} and {b + 1} lie at the same distances from the other points"
    gaps = (contrast(point(a), point(b), c) for c in classes if sizes[c] > (c in (a, b)))
    return [Margin(gap, (gap, *within), failure) for gap in gaps]


def mean_gap(a: int, b: int, share: Fraction) -> Form:
    """A form whose mean is `share` times Δ_k."""
    terms: list[Distance] = [(-share / 2, point(i), point(i, "y")) for i in (a, b)]
    return distances((share, point(a), point(b)), *terms)


def concentration(sizes: Sizes, side: int) -> list[Margin]:
    """Every entry is within a small share of |Δ_k| of its κ. `side` is the sign of Δ_k."""
    classes = range(len(sizes))
    forms = [Form((), ((Group(a, "x"), Fraction(-1)),)) for a in classes]
    for a, b in combinations_with_replacement(classes, 2):
        x, y, half = Group(a, "x"), Group(b, "y"), Fraction(1, 2)
        forms += [Form(((x, y, half), (y, x, half)), ())] if a != b or sizes[a] > 1 else []
    room = mean_gap(0, 1, side * CONCENTRATION_TOLERANCE)
    return [Margin(room, (form,), "an entry's noise is as large as Δ_k") for form in forms]


def thresholds(sizes: Sizes, wide: int) -> list[Margin]:
    """The events of Theorem 2's proof. Each threshold is midway between two expected distances."""
    half = Fraction(1, 2)
    across = (point(0), point(1))
    room = distances((half, *across), (-half, point(wide), point(wide, "y")))
    margins = [Margin(room, (distances((1, *across)),), "a distance across classes is below t_K1")]
    for a, b in ((0, 1), (1, 0)):
        own, other = (point(a), whole(a, sizes[a])), (point(a), whole(b, sizes[b]))
        room = distances((half, *other), (-half, *own))
        failure = f"t_K{a + 2} does not separate class {a + 1}'s distances to the two centres"
        margins.append(Margin(room, (distances((-1, *own)), distances((1, *other))), failure))
    for a in _crowded(sizes):
        within = (point(a), point(a, "y"))
        room = distances((half, *across), (half, point(wide), point(wide, "y")), (-1, *within))
        failure = f"a distance within class {a + 1} is above t_K1"
        margins.append(Margin(room, (distances((-1, *within)),), failure))
    return margins
