"""One rule for each algorithm. docs/mathematics.md derives them."""

from collections.abc import Callable

from hdasym.theory.rules import events, hartigan, linkage, lloyd, madd
from hdasym.theory.rules.base import Rule, Setting

RULES: frozendict[str, Callable[[Setting], Rule]] = frozendict(
    lloyd=lloyd.rule,
    hartigan=hartigan.rule,
    single=linkage.plain,
    complete=linkage.plain,
    average=linkage.plain,
    ward=linkage.ward,
    kernel_pca=linkage.kernel_pca,
    madd=madd.rule,
)

# Claims about these events do not depend on the algorithm.
EVENT_RULES: frozendict[str, Callable[[Setting], Rule]] = frozendict(
    concentration=events.concentration, thresholds=events.thresholds
)
