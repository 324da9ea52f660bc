"""Formulas as text and as LaTeX."""

import re
import unicodedata
from collections.abc import Mapping

import sympy as sp
from sympy.printing.latex import LatexPrinter, translate
from sympy.printing.str import StrPrinter

from hdasym.model.arithmetic import MAX_DIGITS
from hdasym.model.claims import limit, meaning
from hdasym.model.expressions import Expr, d
from hdasym.model.kernels import Kernel
from hdasym.theory.symbolic import leading_term

_LARGEST_TO_FACTOR = 300  # operations
_QUANTITIES = {
    "n": "n_{A}",
    "norm2": r"\left\|\mu_{A}\right\|^2",
    "dot": r"\mu_{A}^\top\mu_{B}",
    "tr": r"\operatorname{tr}\Sigma_{A}",
    "tr2": r"\operatorname{tr}\Sigma_{A}^2",
    "mu_Sigma_mu": r"\mu_{A}^\top\Sigma_{A}\mu_{A}",
    "L": "L_{A}",
    "kappa_star": r"\kappa_{A}^*",
    "beta": r"\beta_{A}",
    "Delta": r"\Delta",
    "Delta_Sigma": r"\Delta_\Sigma",
    "Delta_k": r"\Delta_k",
    "rho": r"\rho",
    "kappa": r"\kappa",
}
_ARGUMENTS = {
    "xy": r"x^\top y",
    "xx": r"\left\| x\right\|^2",
    "yy": r"\left\| y\right\|^2",
    "dist2": r"\left\| x - y\right\|^2",
    "dot": r"\mu_{1}^\top\mu_{2}",
}
_NORM, _TRACE = _QUANTITIES["norm2"], r"\operatorname{tr}\Sigma_i"
_NORM_1, _NORM_2, _NORM_I = (_NORM.replace("{A}", index) for index in "12i")
# Each condition's name and definition in the paper.
PAPERS_CONDITIONS = {
    "cond_1": ("(1)", rf"{_NORM_I} = O(d), \quad {_TRACE} \asymp d"),
    "A_i": ("(A-i)", rf"{_TRACE}^2/\Delta^2 \to 0"),
    "A_ii": ("(A-ii)", r"L_i/\Delta^2 \to 0"),
    "cond_2": ("(2)", r"\limsup \Delta_\Sigma/\Delta < 1"),
    "C_i": ("(C-i)", r"\xi/d \to 0"),
    "C_ii": ("(C-ii)", rf"{_TRACE}^2/d^2 \to 0, \quad L_i/d^2 \to 0"),
    "C_iii": (
        "(C-iii)",
        rf"\liminf \left({_NORM_1[:-1]}{{2r}} + {_NORM_2[:-1]}{{2r}} "
        r"- 2(\mu_1^\top\mu_2)^r\right)/d^r > 0",
    ),
    "cond_4": ("(4)", rf"\liminf \left|{_NORM_1} - {_NORM_2}\right|/d > 0"),
    "cond_5": ("(5)", r"\limsup \rho < 1"),
}


def tidy(formula: Expr) -> Expr:
    """Take common powers of d out, so that they cancel; show long constants as decimals."""
    if formula.has(leading_term):
        rough = formula.atoms(leading_term)
        return formula.xreplace({x: x.func(_rounded(sp.factor_terms(x.args[0]))) for x in rough})
    if not formula.has(d) or sp.count_ops(formula) > _LARGEST_TO_FACTOR:
        return formula
    return sp.factor_terms(formula).replace(lambda x: x.is_Mul, _one_power_of_d)


def _rounded(formula: Expr) -> Expr:
    long = (x for x in formula.atoms(sp.Rational) if x.q > 10**6)
    return formula.xreplace({x: x.evalf(6) for x in long})


def _one_power_of_d(product: Expr) -> Expr:
    """sympy leaves d·d^(p − 1) as it is."""
    powers = [x for x in product.args if x.as_base_exp()[0] == d]
    if len(powers) < 2:
        return product
    rest = (x for x in product.args if x not in powers)
    return sp.Mul(*rest, d ** sp.Add(*(x.as_base_exp()[1] for x in powers)))


def _readable(formula: Expr) -> Expr:
    """Python refuses to print whole numbers of thousands of digits."""
    long = (x for x in formula.atoms(sp.Rational) if max(abs(x.p), x.q) > 10**MAX_DIGITS)
    return formula.xreplace({x: x.evalf(15) for x in long})


def text(formula: Expr) -> str:
    """The formula in the language of scenario files."""
    return str(_Text().doprint(_readable(formula)))


def latex(formula: Expr, n_classes: int = 2) -> str:
    """The formula in LaTeX. With over two classes, each quantity of a pair names its classes."""
    printer = _Latex()
    printer.n_classes = n_classes
    return str(printer.doprint(_readable(formula)))


def equations(
    kernel: Kernel,
    symbols: Mapping[str, Expr],
    formulas: Mapping[str, Expr],
    conditions: Mapping[str, Expr | bool | None],
) -> dict[str, str]:
    """One LaTeX equation for the kernel, for each quantity and for each condition."""
    n_classes = max(2, *(a + 1 for x in symbols.values() for a in (meaning(x) or ("", ()))[1]))
    lines = {"kernel": f"k(x, y) = {latex(kernel.expression)}"}
    for name, formula in formulas.items():
        lines[name] = f"{latex(symbols[name], n_classes)} = {latex(formula)}"
    for name, value in conditions.items():
        word = {True: "holds", False: "fails", None: "undecided"}.get(value)
        body = rf"\text{{{word}}}" if word else latex(value)
        lines[name] = _labelled(name, body)
    return lines


def _labelled(condition: str, body: str) -> str:
    return rf"\text{{{PAPERS_CONDITIONS[condition][0]}:}}\quad {body}"


def _quantity(kind: str, classes: tuple[int, ...], n_classes: int = 2) -> str:
    a, b = classes[0] + 1, classes[-1] + 1
    name = _QUANTITIES[kind].replace("{A}", f"{{{a}}}").replace("{B}", f"{{{b}}}")
    if kind == "kappa" and n_classes == 2:
        return f"{name}_{a if a == b else 3}"
    return f"{name}({a}, {b})" if len(classes) == 2 < n_classes and kind != "dot" else name


def _letter(character: str) -> str:
    """One character of a name, in a form that pdfLaTeX has."""
    if character.isascii():
        return character.replace("_", r"\_")
    word = unicodedata.name(character, "x").split()[-1].lower().replace("lamda", "lambda")
    return f"{{{translate(word.capitalize() if character.isupper() else word)}}}"


class _Text(StrPrinter):  # type: ignore[misc]
    """The syntax of scenario files, where it differs from sympy's."""

    def _as_ordered_terms(self, x: Expr, order: str | None = None) -> list[Expr]:
        return sorted(x.as_ordered_terms(), key=lambda term: term.could_extract_minus_sign())

    def _print_And(self, x: Expr) -> str:
        return " and ".join(self._clause(part) for part in sp.ordered(x.args))

    def _print_Or(self, x: Expr) -> str:
        return " or ".join(self._clause(part) for part in sp.ordered(x.args))

    def _print_Not(self, x: Expr) -> str:
        return f"not {self._clause(x.args[0])}"

    def _clause(self, x: Expr) -> str:
        return f"({self._print(x)})" if isinstance(x, sp.And | sp.Or) else str(self._print(x))

    def _print_Symbol(self, x: Expr) -> str:
        kind, classes = meaning(x) or (x.name, ())
        numbers = [str(a + 1) for a in classes]
        if len(classes) == 2 and (kind == "kappa" or classes != (0, 1)):
            return f"{kind}({', '.join(numbers)})"
        return f"{kind}_{numbers[0]}" if len(classes) == 1 else kind

    def _print_Exp1(self, x: Expr) -> str:
        return "exp(1)"  # E is an ordinary name

    def _print_Function(self, x: Expr) -> str:
        name = type(x).__name__.lower().replace("ceiling", "ceil")
        return f"{name}({self.stringify(x.args, ', ')})"

    _print_Min = _print_Max = _print_Function

    def _print_Relational(self, x: Expr) -> str:
        return f"{self._print(x.lhs)} {x.rel_op} {self._print(x.rhs)}"


def _raised(body: str, exponent: str | None) -> str:
    return body if exponent is None else rf"\left({body}\right)^{{{exponent}}}"


class _Latex(LatexPrinter):  # type: ignore[misc]
    _as_ordered_terms = _Text._as_ordered_terms
    n_classes = 2

    def _print_Symbol(self, x: Expr, style: str = "plain") -> str:
        if known := meaning(x):
            return _quantity(*known, self.n_classes)
        kind, _, index = x.name.rpartition("_")
        if x.name in _ARGUMENTS:
            return _ARGUMENTS[x.name]
        if kind in ("norm2", "tr", "tr2", "mu_Sigma_mu") and index.isdecimal():
            return _quantity(kind, (int(index) - 1,))
        if re.fullmatch(r"[A-Za-z]+\d*(_[A-Za-z\d]+)?", x.name):
            return re.sub(r"^([A-Za-z]{2,})", r"\\mathit{\1}", super()._print_Symbol(x, style))
        return r"\mathit{" + "".join(map(_letter, x.name)) + "}"

    def _print_Pow(self, x: Expr) -> str:
        base = self._print(x.base) if x.base.is_Symbol else ""
        if ("^" in base or "operatorname" in base) and x.exp not in (-1, sp.S.Half, -sp.S.Half):
            return rf"\left({base}\right)^{{{self._print(x.exp)}}}"
        return str(super()._print_Pow(x))

    def _print_ExpBase(self, x: Expr, exp: str | None = None) -> str:
        """In an exponent, a fraction or a further script is too small to read."""
        power = self._print(x.args[0])
        if re.search(r"\\frac|[_^]", power):
            return _raised(rf"\exp\left({power}\right)", exp)
        return str(super()._print_ExpBase(x, exp))

    def _print_limit(self, x: Expr, exp: str | None = None) -> str:
        return _raised(rf"\lim_{{d\to\infty}} {self.parenthesize(x.args[0], 45)}", exp)

    def _print_Relational(self, x: Expr) -> str:
        """As in the paper, a limit bounded above is a limsup, and one bounded below a liminf."""
        text = str(super()._print_Relational(x))
        if x.rel_op in ("==", "!="):
            return text
        return text.replace(r"\lim_", r"\limsup_" if x.lts.has(limit) else r"\liminf_")

    def _print_leading_term(self, x: Expr, exp: str | None = None) -> str:
        return _raised(rf"\left({self._print(x.args[0])}\right)(1 + o(1))", exp)

    def _print_order_of(self, x: Expr, exp: str | None = None) -> str:
        return _raised(rf"O\left({self._print(x.args[0])}\right)", exp)
