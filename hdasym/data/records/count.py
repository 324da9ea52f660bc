"""The default count of clusters, with its evidence."""

from hdasym.common.records import Record, Table
from hdasym.hirota.records.count import SHOWN, Count


class Candidate(Record, frozen=True):
    """One possible count, and the evidence for it.

    `lifetime`, `valley` and `evidence` are those of its partition with the most evidence, and
    `score` is its best. `margin` is the change in evidence or score that would alter the decision
    on it: positive for the answer, negative for the others.
    """

    count: int
    lifetime: float | None
    valley: float | None
    evidence: float | None
    margin: float
    score: float | None = None


class ValleyCount(Count, frozen=True, kw_only=True):
    """The default count. `candidates` are ranked, the answer first.

    The best score wins among the counts with evidence above `split_bar`, but evidence above
    `finer_bar` rules out all smaller counts. `rates[i]` are the smallest rates at `betas[i]`;
    lifetimes are taken after adding `slowest_rate` to them. `view` holds two coordinates of each
    row used and its piece, with 0 for an outlier.
    """

    candidates: tuple[Candidate, ...]
    split_bar: float
    finer_bar: float
    betas: tuple[float, ...]
    rates: tuple[tuple[float, ...], ...]
    slowest_rate: float
    view: tuple[tuple[float, float, int], ...]
    view_axes: tuple[str, str]

    def tables(self) -> list[Table]:
        columns = ("clusters", "lifetime", "valley", "evidence", "score", "margin")
        rows = tuple(
            (c.count, *map(_rounded, (c.lifetime, c.valley, c.evidence, c.score, c.margin)))
            for c in self.candidates[:SHOWN]
        )
        return [Table("The best counts", columns, rows)]

    def rule(self) -> str:
        """The rule of choice, with this table's thresholds, as a sentence."""
        if any(c.score is not None for c in self.candidates):
            return (
                f"The answer is 1 unless some counts have evidence above {self.split_bar:.1f}. "
                f"It is then the one of those with the best score, but no less than any with "
                f"evidence above {self.finer_bar:.1f}."
            )
        # Releases before 0.3.0 had no scores.
        return (
            f"The answer is the largest count with evidence above {self.finer_bar:.1f}; failing "
            f"that, the strongest above {self.split_bar:.1f}; failing that, 1."
        )

    def notes(self) -> list[str]:
        return [self.rule(), *super().notes()]


class RotationCount(Count, frozen=True, kw_only=True):
    """The default count for a few rows, which are split if `p_value` is at most `level`.

    `p_value` tests whether the rows come from one normal law. `view` is as in `ValleyCount`.
    """

    p_value: float
    level: float
    view: tuple[tuple[float, float, int], ...]
    view_axes: tuple[str, str]
    # No count is scored here, but scripts may look for the key in any default count.
    candidates: tuple[Candidate, ...] = ()

    def headline(self) -> str:
        if self.clusters == 1:
            return f"1 cluster, but {self.used} rows can show only very distinct groups."
        return f"{self.clusters} clusters, from only {self.used} rows (p = {self.p_value:.2g})."

    def rule(self) -> str:
        """The test and its outcome, in words."""
        return (
            f"Rows of one normal law, with any covariance, fall into groups as tight as the best "
            f"here with probability {self.p_value:.2g}. They are split if that is at most "
            f"{self.level:g}. The number of groups is less sure than that there are some."
        )

    def notes(self) -> list[str]:
        return [self.rule(), *super().notes()]


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 2)
