"""What the analysis derived."""

from typing import Literal

from hdasym.results.base import Result, Table, show_dimension

Prediction = Literal["consistent", "inconsistent", "undecided"]


class Derivation(Result, frozen=True):
    """Formulas, limits, conditions and the prediction for one scenario.

    A limit is a number, "oo", "-oo", or None where it was not established or keeps symbols; then
    `limit_formulas` may hold it. Formulas that keep symbols are generic: they hold where every
    expression in `provisos` is not zero. `latex` has a whole equation for "kernel", for each
    quantity and for each condition.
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

    def headline(self) -> str:
        sentence = f"Prediction: {self.prediction}. {self.reason}"
        if self.horizon is None:
            return sentence
        return f"{sentence} This shows from about d = {show_dimension(self.horizon)} on."

    def tables(self) -> list[Table]:
        quantities = tuple((name, self.limits[name], x) for name, x in self.quantities.items())
        words = {True: "holds", False: "fails", None: "undecided"}
        conditions = tuple(
            (name, value if isinstance(value, str) else words[value])
            for name, value in self.conditions.items()
        )
        tables = [
            Table("Quantities", ("name", "limit", "formula"), quantities),
            Table("Limits as formulas", ("name", "limit"), tuple(self.limit_formulas.items())),
            Table("Conditions", ("name", "as d → ∞"), conditions),
        ]
        return [table for table in tables if table.rows]

    def notes(self) -> list[str]:
        notes = [f"The kernel {self.kernel} is {self.definiteness}."]
        if self.consistent_when:
            notes.append(
                f"Where the kernel entries concentrate, consistent when {self.consistent_when}, "
                "by more than the noise."
            )
        if self.provisos:
            notes.append(
                f"The limits are generic. They do not apply where {' or '.join(self.provisos)} "
                "is zero: fix the parameters to decide such a case."
            )
        return [*notes, *self.caveats]

    def to_latex(self) -> str:
        lines = " \\\\\n".join(f"  {equation}" for equation in self.latex.values())
        return f"\\begin{{gather*}}\n{lines}\n\\end{{gather*}}"
