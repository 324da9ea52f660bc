"""Hypothesis as a source of examples: seeded, silent, and leaving no files behind."""

import os
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from random import Random

lazy import hypothesis
lazy from hypothesis import HealthCheck, Phase, Verbosity
lazy from hypothesis.configuration import set_hypothesis_home_dir, storage_directory
lazy from hypothesis.control import _current_build_context
lazy from hypothesis.errors import NoSuchExample
lazy from hypothesis.internal.conjecture import providers
lazy from hypothesis.internal.constants_ast import Constants
lazy from hypothesis.statistics import collector
lazy from hypothesis.strategies import SearchStrategy

_HOME_LOCK = threading.RLock()  # Hypothesis has one home folder for all threads


class Enough(BaseException):
    """Ends a search. Hypothesis would take an `Exception` for a failure, and replay it."""


def own_settings(examples: int, *phases: Phase) -> hypothesis.settings:
    """Settings for a search. Every one is given, so that none comes from the user's profile."""
    return hypothesis.settings(
        max_examples=examples,
        phases=phases,
        backend="hypothesis",
        database=None,
        deadline=None,
        derandomize=False,
        observability=None,
        print_blob=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )


@contextmanager
def apart_from_users_tests() -> Iterator[None]:
    """Hide the user's running test, its statistics, home folder and source from Hypothesis.

    Define a `@given` function inside this block too: that is when Hypothesis looks for nesting.
    """
    with (
        _HOME_LOCK,
        _current_build_context.with_value(None),
        collector.with_value(None),
        warnings.catch_warnings(),
    ):
        # Hypothesis blames the strategy when another thread, such as Dask's, uses `random`.
        warnings.filterwarnings("ignore", "Do not use the `random` module")
        home = storage_directory(intent_to_write=False).home_directory
        constants_in_source = providers._get_local_constants
        try:
            set_hypothesis_home_dir(os.devnull)  # it does without a cache that it cannot write
            # It would parse every imported module for numbers to try, which is slow, and would
            # let them change what a seed draws.
            providers._get_local_constants = Constants
            yield
        finally:
            set_hypothesis_home_dir(home)
            providers._get_local_constants = constants_in_source


def explore[T](
    strategy: SearchStrategy[T], visit: Callable[[T], float | None], *, examples: int, seed: int
) -> None:
    """Call `visit` on examples. Hypothesis steers toward those for which it returns most."""
    errors: list[Exception] = []

    def search(example: T) -> None:
        try:
            score = visit(example)
        except Exception as error:
            errors.append(error)
            raise Enough from None
        if score is not None:
            hypothesis.target(score)

    with apart_from_users_tests(), suppress(Enough):
        test = hypothesis.seed(seed)(hypothesis.given(strategy)(search))
        own_settings(examples, Phase.generate, Phase.target)(test)()
    if errors:
        raise errors[0]


def shrink[T](strategy: SearchStrategy[T], fails: Callable[[T], bool], start: T) -> None:
    """Have Hypothesis shrink the example `start`, which the strategy must often draw.

    The caller sees the simpler examples through its function `fails`.
    """
    started = False

    def wanted(example: T) -> bool:
        nonlocal started
        started = started or example == start
        return started and fails(example)

    settings = own_settings(500, Phase.generate, Phase.shrink)
    with apart_from_users_tests(), suppress(NoSuchExample):
        hypothesis.find(strategy, wanted, settings=settings, random=Random(0))
