"""What the analysis concludes about one case."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from hdasym.theory.constants import Undecided, approximate
from hdasym.theory.decisions import point
from hdasym.theory.judge import Call, Judge
from hdasym.theory.margins import Margin, distances
from hdasym.theory.records import Prediction

_ACROSS = distances((1, point(0), point(1)))


class Ruling(NamedTuple):
    """A margin under the judge's kernel, and how it goes."""

    judge: Judge
    margin: Margin
    call: Call

    def room(self) -> float:
        """How far the margin is from zero, as a share of the distance across classes."""
        means = [self.judge.mean(form).terms for form in (self.margin.form, _ACROSS)]
        if all(means) and means[0][0][0] == means[1][0][0]:
            with suppress(Undecided, ZeroDivisionError):
                share = abs(approximate(means[0][0][1]) / approximate(means[1][0][1]))
                return float(share / (1 + share))
        return 1.0


@dataclass(frozen=True)
class Finding:
    """A prediction, and the rulings that it rests on.

    `certain` says that the error tends to 0 or to 1, rather than to something between. `settles`
    marks a case with no known rule whose geometry does settle, so that a simulated error that has
    stopped changing past the horizon may stand in for one.
    """

    prediction: Prediction
    reason: str
    rulings: tuple[Ruling, ...] = ()
    certain: bool = False
    settles: bool = False

    def room(self) -> float:
        return min((ruling.room() for ruling in self.rulings), default=1.0)


def rule_on(judge: Judge, margins: Iterable[Margin]) -> tuple[Ruling, ...]:
    return tuple(Ruling(judge, margin, judge.call(margin)) for margin in margins)


def all_needed(rulings: tuple[Ruling, ...]) -> Finding:
    """The finding when the event happens just if every margin is positive."""
    for call, ending in (
        (Call.WRONG, "so the error tends to 1"),
        (
            Call.CHANCE,
            "by chance, as the margin does not outgrow its noise: the error stays positive",
        ),
    ):
        if failed := [ruling for ruling in rulings if ruling.call is call]:
            reason = f"{failed[0].margin.failure}, {ending}."
            reason = reason if reason.startswith("t_") else reason[0].upper() + reason[1:]
            return Finding("inconsistent", reason, (failed[0],), certain=call is Call.WRONG)
    if any(ruling.call is Call.UNKNOWN for ruling in rulings):
        return Finding(
            "undecided",
            "A margin does not outgrow the bound on its noise, and the noise's limiting law is "
            "not known.",
        )
    reason = "Every margin is positive and outgrows its noise, so the error tends to 0."
    return Finding("consistent", reason, rulings, certain=True)
