"""The ways in which the analysis declines to answer."""


class Undecided(Exception):
    """The analysis cannot establish this. The message says why."""


class NoValue(Undecided):
    """An expression is not a real number once d is large."""


class TermsCancel(Undecided):
    """Every known term of a series cancelled, and only its remainder is left."""

    def __init__(self) -> None:
        super().__init__("a quantity oscillates, or its terms cancel as far as they were expanded")
