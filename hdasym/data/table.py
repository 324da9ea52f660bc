"""A table of measurements, with samples in rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd

from hdasym.common.errors import InputError
from hdasym.data.arrays import as_floats
from hdasym.data.records.clusters import Provenance
from hdasym.data.titles import refuse_annotations

# Stands for the file's name where the data were passed in Python.
IN_MEMORY = "array"


@dataclass(frozen=True, eq=False, repr=False)
class DataTable:
    """Measurements with their names, labels and history.

    `values[i, j]` is feature `features[j]` of sample `names[i]`.
    Samples without names are numbered from 1. `annotations` are the columns that describe samples
    and are not features; `labels` is the one chosen, with None for a sample that has no label.
    `steps` records what was done to the values, and `notes` what the reader noticed.
    """

    values: NDArray[np.float64]
    names: Sequence[str]
    features: Sequence[str]
    labels: Sequence[str | None] | None = None
    label_title: str = ""
    annotations: Mapping[str, Sequence[str]] = field(default_factory=dict)
    named: bool = True
    file: str = IN_MEMORY
    reading: str = "samples in rows"
    steps: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, data: Any, label: object = None) -> DataTable:
        """The table of an array, a sparse matrix or a DataFrame with samples in rows.

        A flat list is one feature. `label` is the title of the column that the labels came
        from, which must not be among the measurements.
        """
        refuse_annotations(data, label)
        values = as_floats(data)
        values = values[:, None] if values.ndim == 1 else values
        if values.ndim != 2 or not values.size:
            raise InputError(f"the data must be samples × features, got shape {values.shape}.")
        if hasattr(data, "columns") and hasattr(data, "index"):
            return cls(values, list(map(str, data.index)), list(map(str, data.columns)))
        return cls(values, numbered(len(values)), numbered(values.shape[1]), named=False)

    def with_samples(self, keep: NDArray[np.bool_]) -> Self:
        """The samples where `keep` is true, with their labels and annotations."""
        return replace(
            self,
            values=self.values[keep],
            names=list(compress(self.names, keep)),
            labels=None if self.labels is None else list(compress(self.labels, keep)),
            annotations={k: list(compress(v, keep)) for k, v in self.annotations.items()},
        )

    def with_features(self, keep: NDArray[np.bool_]) -> Self:
        """The features where `keep` is true."""
        features = list(compress(self.features, keep))
        return replace(self, values=self.values[:, keep], features=features)

    def noting(self, *notes: str) -> Self:
        """The table with these notes added."""
        return replace(self, notes=(*self.notes, *notes))

    def after(self, step: str, values: NDArray[np.float64] | None = None) -> Self:
        """The table with a step recorded, and the values that it gave."""
        values = self.values if values is None else values
        return replace(self, values=values, steps=(*self.steps, step))

    def provenance(self) -> Provenance:
        """The record of where the table came from and what was done to it."""
        n_samples, n_features = self.values.shape
        return Provenance(self.file, self.reading, n_samples, n_features, self.steps, self.notes)

    def to_frame(self) -> Any:
        """The values as a pandas DataFrame, indexed by sample name."""
        return pd.DataFrame(self.values, index=list(self.names), columns=list(self.features))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        return str(self.provenance())


def numbered(count: int) -> list[str]:
    """The names "1", "2" and so on, for samples or features that have none."""
    return list(map(str, range(1, count + 1)))
