"""What the algorithms, laws and symbols are, for a reader who has not seen the manual.

LaTeX stands between dollar signs. A word in capitals marks a place to fill in.
"""

from collections.abc import Iterable

_LINKAGE = "Agglomerative clustering in the kernel's feature space, cut at the number of classes"
_CENTROID = "The nearest-centre classifier in the kernel's feature space"
_SVM = "The hard-margin support vector machine"
_CORRECTED = "corrected for the bias that the classes' spreads cause"
ALGORITHMS = frozendict(
    lloyd="Kernel k-means by Lloyd's iteration. It starts from STARTS (step 1), gives each point "
    "to the nearest start (step 2), and then to the nearest cluster centre until nothing changes "
    "(step 3).",
    hartigan="Kernel k-means by Hartigan's moves. It starts from STARTS (step 1), gives each "
    "point to the nearest start (step 2), and then moves one point at a time while that lowers "
    "the within-cluster sum of squares.",
    single=f"{_LINKAGE}, with single linkage: two clusters are as far apart as their nearest "
    "points.",
    complete=f"{_LINKAGE}, with complete linkage: two clusters are as far apart as their farthest "
    "points.",
    average=f"{_LINKAGE}, with average linkage: two clusters are as far apart as their points are "
    "on average.",
    ward=f"{_LINKAGE}, with Ward's linkage: each merge adds least to the within-cluster sum of "
    "squares.",
    madd=f"{_LINKAGE}, with average linkage on MADD: two points differ by the mean absolute "
    "difference of their distances to the other points.",
    kernel_pca="Two clusters from the sign of the first kernel principal component.",
    centroid=f"{_CENTROID}, trained on these points.",
    centroid_corrected=f"{_CENTROID}, trained on these points and {_CORRECTED}.",
    svm=f"{_SVM}, trained on these points.",
    svm_corrected=f"{_SVM}, trained on these points and {_CORRECTED}.",
    nearest_neighbour="The classifier that gives a new point the class of the nearest of these "
    "points, in the kernel's feature space.",
    own="The user's own clusterer, run on the data.",
)
STARTS = frozendict(
    {
        "one-per-class": "one random point of each class",
        "random": "points drawn at random from the whole sample",
    }
)
ERRORS = frozendict(
    recovery="The probability that the clusters are not exactly the classes.",
    classification="The probability that a classifier mislabels any of the new points, which are "
    "one from each class.",
    concentration=r"The probability that some kernel entry strays from its $\kappa$ by more than "
    r"$\Delta_k/20$.",
    thresholds="The probability that some distance is on the wrong side of its threshold.",
)
# Noise laws go on from "the noise", and correlations from "mixed to have".
LAWS = frozendict(
    normal="has independent normal coordinates",
    t="has independent $t$ coordinates with $ARGUMENT$ degrees of freedom",
    elliptical_t="is multivariate $t$ with $ARGUMENT$ degrees of freedom",
    two_point="has independent two-valued coordinates, the larger value with probability "
    "$ARGUMENT$",
    uniform="has independent uniform coordinates",
    gamma="has independent gamma coordinates of shape $ARGUMENT$",
    independent="",
    ar1="correlation $BASE^{|l - m|}$ between coordinates $l$ and $m$",
    equal="correlation $ARGUMENT$ between any two coordinates",
    phi=r"covariance $\Phi_{lm} = b_l b_m 0.3^{|l - m|^{1/3}}$ before it is scaled by that "
    "variance, with $b_l^2 = 1/2 + l/(d + 1)$",
)

_AT_MEANS = r"the kernel with $x^\top y$, $\|x - y\|^2$ and its other sums at their expected values"
# Each kind of quantity: its symbol, its meaning, and the kinds that the meaning uses. A and B are
# two classes, and PAIR is how a symbol names them.
_QUANTITIES = frozendict(
    n=("$n_i$", "The number of points of class $i$.", ()),
    moments=(r"$\mu_i$, $\Sigma_i$", "The mean vector and covariance matrix of class $i$.", ()),
    L=("$L_i$", r"The variance of $\|x - \mu_i\|^2$, for $x$ in class $i$.", ("moments",)),
    Delta=(r"$\Delta PAIR$", r"$\|\mu_A - \mu_B\|^2$, the gap in mean.", ("moments",)),
    Delta_Sigma=(
        r"$\Delta_\Sigma PAIR$",
        r"$\left|\operatorname{tr}\Sigma_A - \operatorname{tr}\Sigma_B\right|$, the gap in "
        "spread.",
        ("moments",),
    ),
    kappa=("KAPPAS", f"The typical kernel entry BETWEEN: {_AT_MEANS}.", ("moments",)),
    kappa_star=(r"$\kappa_i^*$", "The same for a point of class $i$ with itself.", ("kappa",)),
    beta=(
        r"$\beta_i$",
        r"$\kappa_i^* - WITHIN_I$, the spread of class $i$ in the kernel's feature space.",
        ("kappa_star",),
    ),
    Delta_k=(
        r"$\Delta_k PAIR$",
        "$SEPARATION$, the squared distance between the classes in the kernel's feature space.",
        ("kappa",),
    ),
    rho=(
        r"$\rho PAIR$",
        r"$\left|\beta_A - \beta_B\right|/\Delta_k PAIR$. It is infinite if $\Delta_k PAIR \le 0$.",
        ("beta", "Delta_k"),
    ),
)
_TWO_CLASSES = frozendict(
    KAPPAS=r"$\kappa_1$, $\kappa_2$, $\kappa_3$",
    BETWEEN="within class 1, within class 2, and across them",
    WITHIN_I=r"\kappa_i",
    SEPARATION=r"\kappa_1 + \kappa_2 - 2\kappa_3",
    PAIR="",
    _A="_1",
    _B="_2",
)
_MORE_CLASSES = frozendict(
    KAPPAS=r"$\kappa(i, j)$",
    BETWEEN="between distinct points of classes $i$ and $j$",
    WITHIN_I=r"\kappa(i, i)",
    SEPARATION=r"\kappa(i, i) + \kappa(j, j) - 2\kappa(i, j)",
    PAIR="(i, j)",
    _A="_i",
    _B="_j",
)


def definitions(kinds: Iterable[str], n_classes: int) -> dict[str, str]:
    """Symbol → meaning, for these kinds of quantity and for all that their meanings use."""
    needed = {kind if kind in _QUANTITIES else "moments" for kind in kinds}
    for kind in reversed(_QUANTITIES):
        needed.update(_QUANTITIES[kind][2] if kind in needed else ())

    def filled(text: str) -> str:
        for place, words in (_TWO_CLASSES if n_classes == 2 else _MORE_CLASSES).items():
            text = text.replace(place, words)
        return text

    return {filled(x[0]): filled(x[1]) for kind, x in _QUANTITIES.items() if kind in needed}
