"""The two ways that hdasym fails: the input is wrong, or the suite is."""


class InputError(ValueError):
    """The input breaks a rule. The message names the place, the rule and the likely fix."""


class SuiteFault(RuntimeError):
    """The analysis and the simulation contradict each other, so one of them has a bug."""
