"""What the analysis derived."""

import math
from typing import Literal

from hdasym.common.records import (
    Cell,
    Record,
    Result,
    Table,
    convergence_notes,
    show,
    show_dimension,
)

Prediction = Literal["consistent", "inconsistent", "undecided"]
TOO_FINE = "The function's answer turns on a difference that is too small for floats to hold."
SYMBOLS_REMAIN = "Symbols remain, so the answer is a condition on them."


def beside_whole(x: Cell) -> Cell:
    """With more digits, if it would print as a whole number that it is not: ρ = 0.99999, say."""
    if not isinstance(x, float) or x == round(x) or show(x) != str(round(x)) or abs(x) >= 1000:
        return x
    return f"{x:.{1 - math.floor(math.log10(abs(x - round(x))))}f}".rstrip("0")


class Theorem(Record, frozen=True):
    """The condition under which the algorithm is consistent, for any populations.

    `condition` is in the language of claims, and None if no formula is known. It is sufficient
    where each comparison is decided by more than the noise, and `necessary` says whether it is also
    shown to be necessary there. `text` states it for a terminal, and `latex` as a theorem.
    """

    condition: str | None
    necessary: bool
    text: str
    latex: str


class Derivation(Result, frozen=True):
    """Formulas, limits, conditions and the prediction for one scenario.

    A limit is a number, "oo", "-oo", or None where it was not established or keeps symbols; then
    `limit_formulas` may hold it. Formulas that keep symbols are generic: they hold where every
    expression in `provisos` is not zero. `latex` has a whole equation for "kernel", for each
    quantity and for each condition. Those that are `inapplicable` need a polynomial kernel.
    """

    title: str
    kernel: str
    definiteness: str
    quantities: dict[str, str]
    limits: dict[str, float | str | None]
    limit_formulas: dict[str, str]
    conditions: dict[str, bool | str | None]
    provisos: tuple[str, ...]
    latex: dict[str, str]
    prediction: Prediction
    reason: str
    horizon: int | None = None
    consistent_when: str | None = None
    caveats: tuple[str, ...] = ()
    inapplicable: tuple[str, ...] = ()
    theorem: Theorem | None = None
    limit_error: float | None = None  # the limit of the error as d → ∞
    decay: str | None = None  # for a consistent case, a bound on the error, such as "exp(-c*d)"

    def headline(self) -> str:
        if self.reason == SYMBOLS_REMAIN:
            return self._rule() or "Fix the parameters for a prediction: no one condition is known."
        sentence = f"Prediction: {self.prediction}. {self.reason}"
        if self.horizon is not None:
            sentence += f" This shows from about d = {show_dimension(self.horizon)} on."
        return " ".join([sentence, *convergence_notes(self.limit_error, self.decay)])

    def _rule(self) -> str | None:
        return self.consistent_when and (
            f"Where the kernel entries concentrate, consistent when {self.consistent_when}, "
            "by more than the noise."
        )

    def _quantities(self) -> Table:
        if all(x is None for x in self.limits.values()):
            return Table("Quantities", ("name", "formula"), tuple(self.quantities.items()))
        rows = ((name, beside_whole(self.limits[name]), x) for name, x in self.quantities.items())
        return Table("Quantities", ("name", "limit", "formula"), tuple(rows))

    def tables(self) -> list[Table]:
        words = {True: "holds", False: "fails", None: "undecided"}
        conditions = tuple(
            (name, value if isinstance(value, str) else words[value])
            for name, value in self.conditions.items()
            if name not in self.inapplicable
        )
        tables = [
            self._quantities(),
            Table("Limits as formulas", ("name", "limit"), tuple(self.limit_formulas.items())),
            Table("Conditions", ("name", "as d → ∞"), conditions),
        ]
        return [table for table in tables if table.rows]

    def notes(self) -> list[str]:
        notes = [f"The kernel {self.kernel} is {self.definiteness}."]
        if self.inapplicable:
            notes[0] += f" {' and '.join(self.inapplicable)} apply only to (xi + xy)**r."
        if self.reason != SYMBOLS_REMAIN and not self.theorem and (rule := self._rule()):
            notes.append(rule)
        if self.provisos:
            notes.append(
                f"The limits are generic. They do not apply where {' or '.join(self.provisos)} "
                "is zero: fix the parameters to decide such a case."
            )
        return [*notes, *self.caveats, *([self.theorem.text] if self.theorem else [])]

    def to_latex(self) -> str:
        """The theorem, with the other formulas as comments; without one, those formulas."""
        if self.theorem:
            others = (f"% {equation}" for equation in self.latex.values())
            return "\n".join([self.theorem.latex, "", "% Further formulas, to copy:", *others])
        lines = " \\\\\n".join(f"  {equation}" for equation in self.latex.values())
        return f"\\begin{{gather*}}\n{lines}\n\\end{{gather*}}"
