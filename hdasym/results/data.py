"""What was read from a table, and what was done to it."""

from hdasym.results.base import Record


class Source(Record, frozen=True):
    """`samples` and `features` count what is left after the `steps`."""

    file: str
    reading: str
    samples: int
    features: int
    steps: tuple[str, ...]
    notes: tuple[str, ...]

    def shape(self) -> str:
        return (
            f"{self.file}: {self.samples:,} samples × {self.features:,} features ({self.reading})."
        )

    def __str__(self) -> str:
        return "\n  ".join([self.shape(), *self.steps, *self.notes])
