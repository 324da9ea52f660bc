"""Random cases over the whole file format, with small values so that ties are common."""

ALGORITHMS = ("lloyd", "hartigan", "single", "complete", "average", "ward", "madd", "kernel_pca")
KERNELS = (
    *["linear"] * 6, *["polynomial(2)"] * 2, "polynomial(3)", "polynomial(3, d)",
    "polynomial(4, 1)", *["gaussian"] * 2, "gaussian(1/(8*d))", "gaussian(1/d**2)",
    "gaussian(1/sqrt(d))", "gaussian(1)", "laplace", "laplace(1/d)", "rational_quadratic",
    "rational_quadratic(1, 2)", "exponential(1/(4*d))", "cosine", "energy", "sigmoid(1/(4*d))",
    "sigmoid(1/d, -1)", "sin(xy/d)", "xy/d + gaussian", "xy*gaussian", "-xy", "xy/d - (xy/d)**2",
    "-dist2**2", "-log(1 + dist2)", "cos(dist2/d)", "xx*yy", "exp(xy/d**2)",
)  # fmt: skip
BLOCKS = ([], [], ["d/2"], ["d/2"], [1], [1], ["d**(2/3)"], [2, "d/4"], ["sqrt(d)"])
MEAN_SCALES = (*[""] * 9, "*d**(-1/8)", "*d**(-1/4)", "*d**(-3/8)", "*d**(1/4)", "*d**(-9/40)")
CORRELATIONS = (*["independent"] * 8, "phi", "ar1(1/2)", "ar1(-1/3)", "equal(1/4)", "equal(1/d)")
NOISES = (
    *["normal"] * 11, "t(6)", "t(3)", "two_point(1/2)", "two_point(1/5)", "elliptical_t(5)",
    "uniform", "gamma(2)",
)  # fmt: skip


def random_document(rng, *, plain=False):
    """The keys of a scenario file. A `plain` one has normal, independent coordinates."""

    def pick(options):
        return options[rng.integers(len(options))]

    blocks, scale = pick(BLOCKS), pick(MEAN_SCALES)
    shared = pick(("0", "0", "1")) if scale else "0"

    def mean(size):
        lone = size in (1, 2) and rng.random() < 0.4
        return f"{shared} + {pick((-2, -1, 0, 0, 1, 1, 2, 3))}{'*sqrt(d)' if lone else scale}"

    def variance(size):
        if size in (1, 2) and rng.random() < 0.6:
            return pick(("d", "d/4", "sqrt(d)", "d**(3/4)", "d**(3/2)"))
        if rng.random() < 0.15:
            return pick(("0", "0", "1/d", "d**(1/4)", "d**(-1/4)"))
        gaps = ("1", "1", "1 + 1/sqrt(d)", "1 + 2*d**(-1/4)")
        return pick(gaps if scale else ("1", "1", "1/4", "2", "3", "5", "10"))

    def per_block(value):
        return [value(size) for size in (*blocks, "d")] if rng.random() < 0.6 else value("d")

    def laws():
        if plain or rng.random() < 0.3:
            return {}
        return {"correlation": pick(CORRELATIONS), "noise": pick(NOISES)}

    populations = [
        {"n": pick((1, 2, 2, 3, 3, 4, 6)), "mean": per_block(mean), "variance": per_block(variance)}
        | laws()
        for _ in range(pick((2, 2, 2, 2, 3, 3, 4)))
    ]
    algorithm = pick(
        [x for x in ("lloyd", *ALGORITHMS) if x != "kernel_pca" or not populations[2:]]
    )
    random_starts = algorithm in ("lloyd", "hartigan") and rng.random() < 0.25
    return {
        "kernel": pick(KERNELS),
        "algorithm": algorithm,
        "start": "random" if random_starts else "one-per-class",
        "blocks": blocks,
        "population": populations,
    }
