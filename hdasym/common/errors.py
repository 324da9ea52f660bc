"""The two ways that hdasym fails: the input is wrong, or the suite is."""

from numbers import Integral


class InputError(ValueError):
    """The input breaks a rule. The message names the place, the rule and the likely fix."""


class SuiteFault(RuntimeError):
    """The analysis and the simulation contradict each other, so one of them has a bug."""


def require_whole(name: str, value: object, least: int, most: int | None = None) -> None:
    """Refuse an argument that is not a whole number within these bounds."""
    if not isinstance(value, Integral) or int(value) < least or (most and int(value) > most):
        span = f" from {least} to {most:,}" if most else f", {least} or more"
        raise InputError(f"{name}: it must be an integer{span}, not {value!r}.")
