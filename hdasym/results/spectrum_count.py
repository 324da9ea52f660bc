"""The number of clusters in a table, with its evidence."""

from hdasym.results.base import Result


class Count(Result, frozen=True):
    clusters: int

    def headline(self) -> str:
        return f"{self.clusters} clusters."
