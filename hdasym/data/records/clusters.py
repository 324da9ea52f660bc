"""What was read from a table, and the clusters found in it."""

from hdasym.common.records import Record, Result, Table

# The title of found labels, by which `advise` knows to refuse them.
FOUND_CLUSTER = "found_cluster"


class Provenance(Record, frozen=True):
    """Where a table came from, how it was read, and the `steps` that changed its values.

    `samples` and `features` count what is left after those steps.
    """

    file: str
    reading: str
    samples: int
    features: int
    steps: tuple[str, ...]
    notes: tuple[str, ...]

    def shape(self) -> str:
        """A sentence with the file, its size and how it was read."""
        return (
            f"{self.file}: {self.samples:,} samples × {self.features:,} features ({self.reading})."
        )

    def __str__(self) -> str:
        return "\n  ".join([self.shape(), *self.steps, *self.notes])


class Agreement(Record, frozen=True):
    """The clusters against the known classes: `counts[i][j]` of class i are in cluster j + 1."""

    classes: tuple[str, ...]
    counts: tuple[tuple[int, ...], ...]
    misclustered: float
    adjusted_rand: float


class Clustering(Result, frozen=True):
    """A partition of a table's samples, with clusters numbered from 1 in order of appearance.

    `objective` is the within-cluster sum of squares in kernel space, and `hits` of the `starts`
    reached it. `coordinates` are the samples' first two principal components in that space.
    An outlier has the label 0, and no part in `sizes` or `objective`.
    """

    source: Provenance
    samples: int
    features: int
    clusters: int
    counted: bool
    kernel: str
    algorithm: str
    names: tuple[str, ...]
    labels: tuple[int, ...]
    sizes: tuple[int, ...]
    objective: float
    starts: int
    hits: int
    cycled: bool
    coordinates: tuple[tuple[float, ...], ...]
    variance_shares: tuple[float, ...]
    known: tuple[str | None, ...] | None
    agreement: Agreement | None
    seed: int

    def headline(self) -> str:
        if self.counted and self.clusters == 1:
            return (
                f"No gap was found among the {self.samples} samples. Classes that overlap count "
                "as one cluster; to split the samples all the same, give --clusters K."
            )
        if len(self.sizes) == 1:
            return f"The {self.samples} samples form one cluster."
        *others, last = self.sizes
        sizes = f", of {', '.join(map(str, others))} and {last}" if len(others) < 12 else ""
        if outliers := len(self.outliers()):
            sizes += f", and {outliers} outlier{'s' * (outliers > 1)}"
        return (
            f"The {self.samples} samples fall into {len(self.sizes)} clusters{sizes} "
            f"({self.algorithm}, kernel {self.kernel})."
        )

    def outliers(self) -> list[str]:
        """The names of the samples that belong to no cluster."""
        return [name for name, label in zip(self.names, self.labels, strict=True) if not label]

    def label_table(self) -> Table:
        """Each sample's cluster, and its known class if there are labels."""
        if self.known is None:
            rows = tuple(zip(self.names, self.labels, strict=True))
            return Table("Labels", ("sample", FOUND_CLUSTER), rows)
        with_known = tuple(zip(self.names, self.labels, self.known, strict=True))
        return Table("Labels", ("sample", FOUND_CLUSTER, "known_class"), with_known)

    def tables(self) -> list[Table]:
        members: list[list[str]] = [[] for _ in self.sizes]
        for name, label in zip(self.names, self.labels, strict=True):
            if label:
                members[label - 1].append(name)
        rows = tuple(
            (number, len(names), ", ".join(names[:6]) + (", …" if len(names) > 6 else ""))
            for number, names in enumerate(members, 1)
        )
        tables = [Table("Clusters", ("cluster", "size", "samples"), rows)]
        if self.agreement:
            columns = ("class", *(f"cluster {row[0]}" for row in rows))
            pairs = zip(self.agreement.classes, self.agreement.counts, strict=True)
            tables.append(Table("Known classes", columns, tuple((c, *n) for c, n in pairs)))
        return tables

    def notes(self) -> list[str]:
        notes = [" ".join(self.source.steps)] if self.source.steps else []
        if outliers := self.outliers():
            notes.append(f"Outliers, in no cluster and labelled 0: {', '.join(outliers)}.")
        if self.agreement:
            notes.append(
                f"Against the known classes, {self.agreement.misclustered:.1%} are misclustered; "
                f"the adjusted Rand index is {self.agreement.adjusted_rand:.2f}."
            )
        if self.starts > 1 and self.clusters > 1:
            rare = " A better one may exist: raise --starts." if self.hits < 3 else ""
            notes.append(
                f"{self.hits} of {self.starts} starts ended in this partition, whose sum of "
                f"squares is {self.objective:.6g}.{rare}"
            )
        if self.counted:
            notes.append("The number of clusters was estimated; `hdasym count` shows how surely.")
        if len(self.sizes) < self.clusters:
            notes.append(f"Only {len(self.sizes)} of the {self.clusters} clusters kept any sample.")
        if self.cycled:
            notes.append("The steps cycled and were stopped, as an indefinite kernel can cause.")
        if len(self.sizes) > 1 and min(self.sizes) <= max(1, self.samples / len(self.sizes) / 10):
            notes.append(
                "A cluster this small is often an outlier, which --ignore NAME leaves out, or a "
                "sign of unlogged values."
            )
        if len(self.sizes) > 1:
            notes.append(
                "Any table can be split, pure noise too: clusters are no proof of classes."
            )
        return notes
