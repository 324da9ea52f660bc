"""Claims, and the conditions that they are made of."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple

import sympy as sp

from hdasym.common.errors import InputError
from hdasym.model.expressions import Calls, Expr, Names, ParsedText, d
from hdasym.model.kernels import Kernel

Event = Literal["recovery", "concentration", "thresholds"]
CONCENTRATION_TOLERANCE = Fraction(1, 20)  # the share of Δ_k by which a simulated entry may stray


class ClaimForm(NamedTuple):
    """A kind of claim: its event, and whether it speaks where its condition is true, and false."""

    event: Event | None
    when_true: bool
    when_false: bool
    wording: str


_RECOVERS = "the true partition is recovered with probability tending to 1"
FORMS = {
    "consistent_if": ClaimForm("recovery", True, False, f"{_RECOVERS} if"),
    "consistent_only_if": ClaimForm("recovery", False, True, f"{_RECOVERS} only if"),
    "consistent_iff": ClaimForm("recovery", True, True, f"{_RECOVERS} exactly when"),
    "concentrates_if": ClaimForm(
        "concentration", True, False, "every kernel entry is its κ + o_P(Δ_k) if"
    ),
    "thresholds_separate_if": ClaimForm(
        "thresholds",
        True,
        False,
        "the thresholds t_K1 to t_K3 separate the distances of steps 2 and 3, with probability "
        "tending to 1, if",
    ),
    "holds": ClaimForm(None, True, True, "for all large d,"),
}

OF_A_CLASS = ("n", "tr", "tr2", "L", "kappa_star", "beta", "norm2", "mu_Sigma_mu")
OF_A_PAIR = ("Delta", "Delta_Sigma", "Delta_k", "kappa", "rho", "dot")
# Parameters may take these names, which then hide the quantities.
_UNRESERVED = re.compile(r"dot|(norm2|mu_Sigma_mu)_\d+")

_CONDITIONS = {
    "cond_1": "limit(norm2_{i}/d) < inf and 0 < limit(tr_{i}/d) < inf",
    "A_i": "Delta > 0 and limit(tr2_{i}/Delta**2) == 0",
    "A_ii": "Delta > 0 and limit(L_{i}/Delta**2) == 0",
    "cond_2": "Delta > 0 and limit(Delta_Sigma/Delta) < 1",
    "C_i": "limit(xi/d) == 0",
    "C_ii": "limit(tr2_{i}/d**2) == 0 and limit(L_{i}/d**2) == 0",
    "C_iii": "limit((norm2_1**r + norm2_2**r - 2*dot**r)/d**r) > 0",
    "cond_4": "limit(abs(norm2_1 - norm2_2)/d) > 0",
    "cond_5": "limit(rho) < 1",
}
CONDITION_NAMES = tuple(_CONDITIONS)


class limit(sp.Function):  # type: ignore[misc]
    """The limit as d → ∞. Only the analysis evaluates it."""

    is_extended_real = True

    @classmethod
    def eval(cls, x: Expr) -> Expr | None:
        return x if x.is_number else None


class Comparison(NamedTuple):
    """True when `left` `relation` `right` holds for all large d."""

    left: Expr
    relation: str
    right: Expr


class Junction(NamedTuple):
    """Conditions joined by "and" or "or", or one denied by "not"."""

    word: Literal["and", "or", "not"]
    parts: tuple[Condition, ...]


type Condition = Comparison | Junction
ALWAYS = Junction("and", ())


@dataclass(frozen=True)
class Claim:
    """A statement of the form `key` about `condition`, made wherever `assume` holds."""

    key: str
    condition: Condition
    assume: Condition

    @property
    def form(self) -> ClaimForm:
        return FORMS[self.key]


def comparisons(condition: Condition) -> Iterator[Comparison]:
    """Every comparison in a condition."""
    if isinstance(condition, Comparison):
        yield condition
    else:
        for part in condition.parts:
            yield from comparisons(part)


def quantity(kind: str, *classes: int) -> Expr:
    """The symbol of a quantity. Classes count from 0."""
    return sp.Symbol(f"{kind}[{','.join(map(str, classes))}]", extended_real=True)


@cache
def meaning(symbol: Expr) -> tuple[str, tuple[int, ...]] | None:
    """The kind and classes of a quantity's symbol; None for a parameter or d."""
    kind, bracket, classes = symbol.name.partition("[")
    return (kind, tuple(map(int, classes[:-1].split(",")))) if bracket else None


@cache
def quantity_names(n_classes: int) -> dict[str, Expr]:
    """The symbol of each quantity that a condition can name without brackets."""
    names = {f"{kind}_{i + 1}": quantity(kind, i) for kind in OF_A_CLASS for i in range(n_classes)}
    names |= {f"kappa_{i + 1}": quantity("kappa", i, i) for i in range(2)}
    names |= {"kappa_3": quantity("kappa", 0, 1)}
    return names | {kind: quantity(kind, 0, 1) for kind in OF_A_PAIR if kind != "kappa"}


def is_reserved(name: str, n_classes: int) -> bool:
    """Whether a parameter may not have this name."""
    taken = {"d", "xy", "xx", "yy", "dist2", "and", "or", "not", "limit", *CONDITION_NAMES}
    return name in taken or (name in quantity_names(n_classes) and not _UNRESERVED.fullmatch(name))


def paper_condition(name: str, kernel: Kernel) -> Condition | None:
    """A condition of Egashira, Yata and Aoshima. None where it needs a polynomial kernel."""
    if name not in ("C_i", "C_iii"):
        return _paper_condition(name, sp.S.One, sp.S.Zero)
    polynomial = kernel.as_polynomial()
    return _paper_condition(name, *polynomial) if polynomial else None


@cache
def _paper_condition(name: str, r: Expr, xi: Expr) -> Condition:
    text = " and ".join(dict.fromkeys(_CONDITIONS[name].format(i=i) for i in (1, 2)))
    return _Reader(text, {"r": r, "xi": xi}, 2, None).read()


def parse_condition(text: str, parameters: Names, n_classes: int, kernel: Kernel) -> Condition:
    return _Reader(text, parameters, n_classes, kernel).read()


_RELATIONS: Mapping[type, str] = {
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
}  # fmt: skip


class _Reader:
    def __init__(self, text: str, parameters: Names, n_classes: int, kernel: Kernel | None) -> None:
        self.n_classes, self.kernel, self.parameters = n_classes, kernel, parameters
        names = {"oo": sp.oo, "inf": sp.oo, "d": d, **quantity_names(n_classes), **parameters}
        calls: Calls = {
            "limit": lambda x: limit(x),
            **{kind: self._indexed(kind, 1) for kind in OF_A_CLASS},
            **{kind: self._indexed(kind, 2) for kind in OF_A_PAIR},
        }
        self.source = ParsedText(text, names, calls, hints=CONDITION_NAMES)

    def read(self) -> Condition:
        return self._condition(self.source.tree)

    def _condition(self, node: ast.expr) -> Condition:
        match node:
            case ast.BoolOp(op, values):
                parts = tuple(map(self._condition, values))
                return Junction("and" if isinstance(op, ast.And) else "or", parts)
            case ast.UnaryOp(ast.Not(), operand):
                return Junction("not", (self._condition(operand),))
            case ast.Compare(first, ops, rest) if all(type(op) in _RELATIONS for op in ops):
                sides = pairwise(self.source.number(side) for side in (first, *rest))
                links = [
                    Comparison(a, _RELATIONS[type(op)], b)
                    for op, (a, b) in zip(ops, sides, strict=True)
                ]
                return links[0] if len(links) == 1 else Junction("and", tuple(links))
            case ast.Name() if (named := self._named(self.source.spelling(node))) is not None:
                return named
        self.source.number(node)  # an unknown name has a better message
        raise InputError(
            f"{self.source.spelling(node)!r} is a number, where a condition is needed. Compare it "
            "with something, as in rho < 1."
        )

    def _named(self, name: str) -> Condition | None:
        if name.lower() in ("true", "false") and name not in self.parameters:
            return ALWAYS if name.lower() == "true" else Junction("or", ())
        if name not in _CONDITIONS or self.kernel is None:
            return None
        condition = paper_condition(name, self.kernel)
        if condition is None:
            raise InputError(
                f"{name} needs a polynomial kernel, not {self.kernel.text!r}. Write the condition "
                "out, as in limit(Delta_k) > 0."
            )
        return condition

    def _indexed(self, kind: str, count: int) -> Callable[..., Expr]:
        def build(*classes: Expr) -> Expr:
            valid = all(i.is_Integer and 1 <= i <= self.n_classes for i in classes)
            if len(classes) != count or not valid:
                usage = f"{kind}(1, 2)" if count == 2 else f"{kind}_1"
                raise InputError(
                    f"{kind} takes {count} class numbers from 1 to {self.n_classes}. Write {usage}."
                )
            return quantity(kind, *sorted(int(i) - 1 for i in classes))

        return build
