"""Hirota's tables, recomputed from their printed values and rerun on fresh data."""

from hdasym.common.records import Record, Result, Table
from hdasym.hirota.records.count import CatalanCount, CountInterval, PowerLaw


class PrintedTable(Record, frozen=True):
    """One printed table. `counts[i]` is C in the transition C + 1 → C.

    Tables 1 and 2 state a slope. Tables 3 and 4 state the best counts, and `deviation` is the
    largest relative gap between their r and β^(−1/2).
    """

    number: int
    counts: tuple[int, ...]
    betas: tuple[float, ...]
    radii: tuple[float, ...]
    fit: PowerLaw
    lives: tuple[CountInterval, ...]
    deviation: float
    stated_slope: float | None
    stated_counts: tuple[int, ...]
    follows: bool

    def stated(self) -> str:
        """What the paper derives from the table, in words."""
        if self.stated_slope is None:
            return _best(self.stated_counts)
        return f"slope {self.stated_slope:.4f}".replace("-", "−")

    def recomputed(self) -> str:
        """What the printed values give, in the same words."""
        if self.stated_slope is None:
            return _best(tuple(life.count for life in self.lives[: len(self.stated_counts)]))
        return f"slope {self.fit.slope:.4f} ± {self.fit.error:.2f}".replace("-", "−")


class Rerun(Record, frozen=True):
    """Fresh samples of one kind of data. `example` and `points` are the first of them."""

    name: str
    description: str
    clusters: int
    catalan_counts: tuple[int, ...]
    default_counts: tuple[int, ...]
    slopes: tuple[float, ...]
    example: CatalanCount
    points: tuple[tuple[float, float], ...]

    def row(self) -> tuple[str, int, str, str, str]:
        """Its row in the table of reruns."""
        slopes = f"{min(self.slopes):.2f} to {max(self.slopes):.2f}" if self.slopes else "–"
        hirota, default = (
            " ".join(map(str, c)) for c in (self.catalan_counts, self.default_counts)
        )
        return self.name, self.clusters, hirota, default, slopes.replace("-", "−")


class HirotaTables(Result, frozen=True):
    """Hirota's printed tables recomputed, and the paper's experiments rerun.

    `triangle` holds, for C = 1 to 5, r_C / r_1 in Table 4 and its median over the reruns.
    """

    printed: tuple[PrintedTable, ...]
    reruns: tuple[Rerun, ...]
    triangle: tuple[tuple[float, float], ...]
    seed: int

    def headline(self) -> str:
        slips = [table for table in self.printed if not table.follows]
        following = len(self.printed) - len(slips)
        return " ".join(
            [
                f"{following} of Hirota's {len(self.printed)} tables give what the paper states.",
                *(f"Table {t.number} gives {t.recomputed()}, not {t.stated()}." for t in slips),
            ]
        )

    def tables(self) -> list[Table]:
        printed = tuple(
            (t.number, t.stated(), t.recomputed(), "yes" if t.follows else "no")
            for t in self.printed
        )
        ratios = tuple((f"{c + 1} → {c}", *pair) for c, pair in enumerate(self.triangle, start=1))
        return [
            Table("Hirota's tables", ("table", "stated", "recomputed", "follows"), printed),
            Table(
                "Hirota's experiments, rerun",
                ("data", "clusters", "Hirota's answers", "the default's", "slope"),
                tuple(rerun.row() for rerun in self.reruns),
            ),
            Table(
                "The triangle's radii over the largest", ("clusters", "Table 4", "rerun"), ratios
            ),
        ]

    def notes(self) -> list[str]:
        derived = max(t.deviation for t in self.printed if t.stated_slope is None)
        return [
            f"In Tables 3 and 4, r is β^(−1/2) to a relative {derived:.0e}, so they assume the "
            "power law and do not test it.",
            "The paper gives neither its data nor its rule for matching moments. The reruns use "
            "data of the kind that it describes, and hdasym's reading of the rule.",
        ]


def _best(counts: tuple[int, ...]) -> str:
    return "best count " + ", then ".join(map(str, counts))
