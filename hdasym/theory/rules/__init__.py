"""One rule for each algorithm. docs/mathematics.md derives them."""

from collections.abc import Callable

from hdasym.theory.rules import centroid, events, hartigan, linkage, lloyd, madd, neighbour, svm
from hdasym.theory.rules.base import Rule, Setting

CLASSIFIER_RULES: frozendict[str, Callable[[Setting], Rule]] = frozendict(
    centroid=centroid.plain,
    centroid_corrected=centroid.corrected,
    svm=svm.plain,
    svm_corrected=svm.corrected,
    nearest_neighbour=neighbour.rule,
)
RULES: frozendict[str, Callable[[Setting], Rule]] = frozendict(
    lloyd=lloyd.rule,
    hartigan=hartigan.rule,
    single=linkage.plain,
    complete=linkage.plain,
    average=linkage.plain,
    ward=linkage.ward,
    kernel_pca=linkage.kernel_pca,
    madd=madd.rule,
    **CLASSIFIER_RULES,
)

# Claims about these events do not depend on the algorithm.
EVENT_RULES: frozendict[str, Callable[[Setting], Rule]] = frozendict(
    concentration=events.concentration, thresholds=events.thresholds
)
