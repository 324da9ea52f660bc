"""The algorithms as their definitions read, on one kernel matrix of floats, fractions or mpmath
numbers. They share no code with hdasym. A tie goes to the first candidate."""

from itertools import combinations

import mpmath


def groups(labels):
    """A partition, whatever its clusters are called."""
    labels = list(labels)
    return {frozenset(i for i, x in enumerate(labels) if x == name) for name in labels}


def to_centre(k, x, cluster):
    """Step 3's distance from point x to the centre of a cluster."""
    m = len(cluster)
    inner = sum(k[i][j] for i in cluster for j in cluster)
    return k[x][x] + inner / m**2 - 2 * sum(k[x][i] for i in cluster) / m


def _nearest(k, clusters):
    names = [c for c, members in enumerate(clusters) if members]
    return [min(names, key=lambda c: to_centre(k, x, clusters[c])) for x in range(len(k))]


def _members(labels, count):
    return [[i for i, x in enumerate(labels) if x == c] for c in range(count)]


def lloyd(k, starts):
    """None if it cycles."""
    seen = [_nearest(k, [[start] for start in starts])]
    while (labels := _nearest(k, _members(seen[-1], len(starts)))) != seen[-1]:
        if labels in seen:
            return None
        seen.append(labels)
    return labels


def scatter(k, cluster):
    """The sum of squared distances to the centre."""
    inner = sum(k[i][j] for i in cluster for j in cluster)
    return sum(k[i][i] for i in cluster) - inner / len(cluster) if cluster else 0


def hartigan(k, starts):
    labels, before = _nearest(k, [[start] for start in starts]), None
    while labels != before:
        before = list(labels)
        for x, home in enumerate(before):
            others = [[i for i in c if i != x] for c in _members(labels, len(starts))]
            if others[home]:
                costs = [scatter(k, [*c, x]) - scatter(k, c) for c in others]
                labels[x] = min([home, *range(len(starts))], key=costs.__getitem__)
    return labels


def squares(k):
    return [[k[i][i] + k[j][j] - 2 * k[i][j] for j in range(len(k))] for i in range(len(k))]


def distances(k):
    """An indefinite kernel's negative squares keep their sign."""
    return [[abs(x) ** 0.5 * (-1 if x < 0 else 1) for x in row] for row in squares(k)]


def profiles(k):
    """MADD's dissimilarities, times N − 2."""
    dist, points = distances(k), range(len(k))
    return [
        [sum(abs(dist[x][z] - dist[y][z]) for z in points if z not in (x, y)) for y in points]
        for x in points
    ]


def gap_of(name, k):
    """How far apart a linkage holds two clusters to be."""
    if name == "ward":
        return lambda a, b: scatter(k, a + b) - scatter(k, a) - scatter(k, b)
    table = {"average": distances, "madd": profiles}.get(name, squares)(k)
    summary = {"single": min, "complete": max}.get(name, lambda x: sum(x) / len(x))
    return lambda a, b: summary([table[i][j] for i in a for j in b])


def linkage(name, k, count):
    gap, clusters = gap_of(name, k), [[i] for i in range(len(k))]
    while len(clusters) > count:
        a, b = min(combinations(clusters, 2), key=lambda pair: gap(*pair))
        clusters = [c for c in clusters if c not in (a, b)] + [a + b]
    return [next(c for c, members in enumerate(clusters) if i in members) for i in range(len(k))]


def kernel_pca(k):
    """By the eigenvectors of the kernel on an orthonormal basis of the contrasts."""
    n = len(k)
    basis = mpmath.zeros(n, n - 1)
    for j in range(1, n):
        for i in range(j + 1):
            basis[i, j - 1] = (1 if i < j else -j) / mpmath.sqrt(j * (j + 1))
    _, vectors = mpmath.eigsy(basis.T * mpmath.matrix(k) * basis)
    return [int(score > 0) for score in basis * vectors[:, n - 2]]


def run(name, k, starts):
    if name in ("lloyd", "hartigan"):
        return {"lloyd": lloyd, "hartigan": hartigan}[name](k, list(starts))
    return kernel_pca(k) if name == "kernel_pca" else linkage(name, k, len(starts))
