"""The two ways that hdasym fails: the input is wrong, or the suite is."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral


class InputError(ValueError):
    """The input breaks a rule. The message names the place, the rule and the likely fix."""


class FunctionFailed(Exception):
    """A user's function raised an exception, or gave something other than labels.

    A search passes over a case that raises `InputError`, but must stop for this. It becomes one
    only on its way out, in `as_input_error`.
    """


class SuiteFault(RuntimeError):
    """The analysis and the simulation contradict each other, so one of them has a bug."""


@contextmanager
def as_input_error() -> Iterator[None]:
    """Report the fault of a user's function as bad input, with its own traceback as the cause."""
    try:
        yield
    except FunctionFailed as error:
        raise InputError(str(error)) from error.__cause__


def require_whole(name: str, value: object, least: int, most: int | None = None) -> None:
    """Refuse an argument that is not a whole number within these bounds."""
    if not isinstance(value, Integral) or int(value) < least or (most and int(value) > most):
        span = f" from {least} to {most:,}" if most else f", {least} or more"
        raise InputError(f"{name}: it must be an integer{span}, not {value!r}.")
