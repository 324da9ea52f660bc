"""Hypothesis as a source of examples: seeded, silent, and leaving no files behind."""

import os
import warnings
from collections.abc import Callable
from typing import TypeVar

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.strategies import SearchStrategy

T = TypeVar("T")


class Enough(BaseException):
    """Ends a search. Hypothesis would take an `Exception` for a failure, and replay it."""


def explore[T](
    strategy: SearchStrategy[T], visit: Callable[[T], float | None], *, examples: int, seed: int
) -> None:
    """Call `visit` on examples. Hypothesis steers toward those for which it returns most.

    The seed pins the examples only if every integer drawn lies within ±99: Hypothesis mixes in
    larger constants that it finds in the source of whatever is imported.
    """
    errors: list[Exception] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=examples,
        phases=(Phase.generate, Phase.target),
        database=None,
        deadline=None,
        derandomize=False,
        verbosity=Verbosity.quiet,
        suppress_health_check=list(HealthCheck),
    )
    @hypothesis.given(strategy)
    def search(example: T) -> None:
        try:
            score = visit(example)
        except Exception as error:
            errors.append(error)
            raise Enough from None
        if score is not None:
            hypothesis.target(score)

    with warnings.catch_warnings():
        # Hypothesis blames the strategy when another thread, such as Dask's, uses `random`.
        warnings.filterwarnings("ignore", "Do not use the `random` module")
        set_hypothesis_home_dir(os.devnull)  # it does without a cache that it cannot write
        try:
            search()
        except Enough:
            pass
        finally:
            set_hypothesis_home_dir(None)
    if errors:
        raise errors[0]
