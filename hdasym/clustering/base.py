"""What an algorithm takes and gives."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]

# Bits of `Partitions.events`.
TIE, EMPTY_CLUSTER, CYCLE = 1, 2, 4

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Compile with Numba on first use, and keep the machine code for later runs."""
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


class Kernels(NamedTuple):
    """The kernel matrices `matrices[b] + ridge[b] * I`, of shape (B, N, N).

    A narrow kernel's diagonal dwarfs its other entries, so the part that every point shares is
    kept apart in `ridge`, and is added only where it does not cancel. Two costs that differ by no
    more than `slack` are tied. Lloyd and Hartigan also take one matrix for a batch of starts.
    """

    matrices: Floats
    ridge: Floats
    slack: float

    @classmethod
    def of(cls, matrices: Floats, slack: float = 0.0) -> "Kernels":
        """Plain kernel matrices: one of shape (N, N), or a batch."""
        batch = np.ascontiguousarray(matrices, dtype=float).reshape(-1, *matrices.shape[-2:])
        return cls(batch, np.zeros(len(batch)), slack)


class Partitions(NamedTuple):
    """Labels of shape (B, N), what happened on the way, and the labels of step 2 if it has one."""

    labels: Ints
    events: Ints
    first: Ints | None = None


@compiled
def squared_distances(kernel: Floats, out: Floats) -> None:
    """Squared distances in kernel space, less the twice-counted ridge."""
    for i in range(len(kernel)):
        for j in range(len(kernel)):
            out[i, j] = (kernel[i, i] + kernel[j, j]) - 2 * kernel[i, j]


@compiled
def take_roots(squares: Floats, ridge: float) -> None:
    """Turn `squared_distances` into distances, up to a shift and a scale, without cancellation.

    An indefinite kernel's negative squares keep their sign.
    """
    shift = np.sqrt(max(2 * ridge, 0.0))
    largest = 0.0
    for square in squares.flat:
        largest = max(largest, abs(2 * ridge + square))
    scale = shift + np.sqrt(largest)  # keeps the units, so that `slack` still applies
    for i in range(len(squares)):
        for j in range(i):
            whole = 2 * ridge + squares[i, j]
            root = np.sqrt(abs(whole))
            if ridge > 0 and whole > 0:
                squares[i, j] *= scale / (root + shift)
            else:
                squares[i, j] = scale * (np.sign(whole) * root - shift)
            squares[j, i] = squares[i, j]
