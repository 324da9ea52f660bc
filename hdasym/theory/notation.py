"""Formulas in the language of scenario files, as mathematics for a terminal, and as LaTeX."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import sympy as sp
from sympy.printing.latex import LatexPrinter, translate
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from hdasym.model.arithmetic import MAX_DIGITS
from hdasym.model.claims import Comparison, Condition, Junction, limit, meaning
from hdasym.model.expressions import Expr, d
from hdasym.model.kernels import Kernel
from hdasym.model.sums import sees_coordinates
from hdasym.theory.sums import ExpectedSum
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
}
_SQUARED_GAP = r"\left\|\mu_{A} - \mu_{B}\right\|^2"  # Δ, in a formula that is written out
_FOR_TERMINAL = {
    "n": "n{A}",
    "norm2": "‖μ{A}‖²",
    "dot": "μ{A}ᵀμ{B}",
    "tr": "tr Σ{A}",
    "beta": "β{A}",
    "Delta": "‖μ{A} − μ{B}‖²",
    "Delta_k": "Δ_k",
}
_SUBSCRIPTS = str.maketrans("0123456789ij", "₀₁₂₃₄₅₆₇₈₉ᵢⱼ")
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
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
    """Take common powers of d out, so that they cancel."""
    if formula.has(leading_term):
        rough = formula.atoms(leading_term)
        return formula.xreplace({x: x.func(sp.factor_terms(x.args[0])) for x in rough})
    if not formula.has(d) or sp.count_ops(formula) > _LARGEST_TO_FACTOR:
        return formula
    return sp.factor_terms(formula).replace(lambda x: x.is_Mul, _one_power_of_d)


def _one_power_of_d(product: Expr) -> Expr:
    """sympy leaves d·d^(p − 1) as it is."""
    powers = [x for x in product.args if x.as_base_exp()[0] == d]
    if len(powers) < 2:
        return product
    rest = (x for x in product.args if x not in powers)
    return sp.Mul(*rest, d ** sp.Add(*(x.as_base_exp()[1] for x in powers)))


def _readable(formula: Expr) -> Expr:
    """With decimals for constants that are approximate, or have too many digits for Python."""
    rough = (x for term in formula.atoms(leading_term) for x in term.atoms(sp.Rational))
    long = (x for x in formula.atoms(sp.Rational) if max(abs(x.p), x.q) > 10**MAX_DIGITS)
    decimals = {x: x.evalf(6) for x in rough if x.q > 10**6} | {x: x.evalf(15) for x in long}
    return formula.xreplace(decimals)


class Barred(sp.Symbol):  # type: ignore[misc]
    """A parameter with a bar over it, which names its limit over a power of d."""


@dataclass(frozen=True)
class Notation:
    """The ways to write a formula or a condition about this many classes.

    A `generic` formula writes the first two classes as i and j, which stand for any.
    """

    n_classes: int = 2
    generic: bool = False

    def text(self, x: Expr | Condition) -> str:
        """In the language of scenario files."""
        return _Text(self).written(x)

    def terminal(self, x: Expr | Condition) -> str:
        """As mathematics in plain text."""
        text = _Terminal(self).written(x).replace("**", "^").replace("-", "−")
        text = re.sub(r"\*(?=\d)", "·", text)
        return re.sub(r"(?<![\w^√])(\d+)\*", r"\1", text).replace("*", " ")

    def latex(self, x: Expr | Condition, *, breakable: bool = False) -> str:
        """If `breakable`, with no fraction or tall bracket, inside which no line can end."""
        if not breakable:
            return _Latex(self).written(x)
        text = re.sub(r"\\(left|right)\b", "", _BreakableLatex(self).written(x))
        return text.replace(r"\cdot", r"\,\penalty999")

    def index(self, a: int) -> str:
        """The subscript of a class, counting from 0."""
        return "ij"[a] if self.generic else str(a + 1)

    def of_pair(self, classes: tuple[int, ...]) -> str:
        """What follows a name such as Δ_k, where the pair needs saying."""
        named = self.n_classes > 2 or max(classes) > 1
        return f"({', '.join(map(self.index, classes))})" if named else ""


def text(formula: Expr) -> str:
    """The formula in the language of scenario files."""
    return Notation().text(formula)


def latex(formula: Expr, n_classes: int = 2) -> str:
    """The formula in LaTeX. With over two classes, each quantity of a pair names its classes."""
    return Notation(n_classes).latex(formula)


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
        lines[name] = _labelled(name, rf"\text{{{word}}}" if word else latex(value))
    return lines


def _labelled(condition: str, body: str) -> str:
    return rf"\text{{{PAPERS_CONDITIONS[condition][0]}:}}\quad {body}"


def named(x: Expr) -> tuple[str, tuple[int, ...]] | None:
    """The kind and classes of a quantity's symbol, or of one for a moment of any populations."""
    if x.name in ("dot", "Delta"):
        return x.name, (0, 1)
    if found := re.fullmatch(r"(norm2|tr|tr2|mu_Sigma_mu|dot)_(\d+(_\d+)?)", x.name):
        return found[1], tuple(int(number) - 1 for number in found[2].split("_"))
    return meaning(x)


def _filled(pattern: str, indices: list[str]) -> str:
    return pattern.replace("{A}", indices[0]).replace("{B}", indices[-1])


def _quantity(kind: str, classes: tuple[int, ...], notation: Notation) -> str:
    name = _filled(_QUANTITIES[kind], [f"{{{notation.index(a)}}}" for a in classes])
    if kind == "kappa" and not notation.of_pair(classes):
        return f"{name}_{classes[0] + 1 if classes[0] == classes[1] else 3}"
    return name + notation.of_pair(classes) if len(classes) == 2 and kind != "dot" else name


def _letter(character: str) -> str:
    """One character of a name, in a form that pdfLaTeX has."""
    if character.isascii():
        return character.replace("_", r"\_")
    word = unicodedata.name(character, "x").split()[-1].lower().replace("lamda", "lambda")
    return f"{{{translate(word.capitalize() if character.isupper() else word)}}}"


class _Printer:
    """What our printers add to sympy's: conditions, and sums that do not start with a minus."""

    _relations: Mapping[str, str] = frozendict()
    _word = " {} "
    _print: Callable[[Expr], str]

    def __init__(self, notation: Notation) -> None:
        super().__init__()
        self.notation = notation

    def written(self, x: Expr | Condition, *, inner: bool = False) -> str:
        if isinstance(x, Comparison):
            relation = self._relations.get(x.relation, x.relation)
            return f"{self.written(x.left)} {relation} {self.written(x.right)}"
        if not isinstance(x, Junction):
            return self._print(self._prepared(_readable(x)))
        whole = self._word.format(x.word).join(self.written(y, inner=True) for y in x.parts)
        return f"({whole})" if inner else whole or str(x.word == "and").lower()

    def _prepared(self, x: Expr) -> Expr:
        return x

    def _as_ordered_terms(self, x: Expr, order: str | None = None) -> list[Expr]:
        return sorted(x.as_ordered_terms(), key=lambda term: term.could_extract_minus_sign())


class _Text(_Printer, StrPrinter):  # type: ignore[misc]
    """The syntax of scenario files, where it differs from sympy's."""

    def _print_And(self, x: Expr) -> str:
        return " and ".join(self._clause(part) for part in sp.ordered(x.args))

    def _print_Or(self, x: Expr) -> str:
        return " or ".join(self._clause(part) for part in sp.ordered(x.args))

    def _print_Not(self, x: Expr) -> str:
        return f"not {self._clause(x.args[0])}"

    def _clause(self, x: Expr) -> str:
        return f"({self._print(x)})" if isinstance(x, sp.And | sp.Or) else self._print(x)

    def _print_Symbol(self, x: Expr) -> str:
        kind, classes = named(x) or (x.name, ())
        if len(classes) == 2:
            notation = Notation(3) if kind == "kappa" else self.notation  # κ always names its pair
            return kind + notation.of_pair(classes)
        return f"{kind}_{classes[0] + 1}" if classes else kind

    def _print_Exp1(self, x: Expr) -> str:
        return "exp(1)"  # E is an ordinary name

    def _print_Function(self, x: Expr) -> str:
        name = type(x).__name__.lower().replace("ceiling", "ceil")
        return f"{name}({self.stringify(x.args, ', ')})"

    _print_Min = _print_Max = _print_Function

    def _print_Relational(self, x: Expr) -> str:
        return f"{self._print(x.lhs)} {x.rel_op} {self._print(x.rhs)}"


class _SampleSize(sp.Symbol):  # type: ignore[misc]
    """A symbol that stands first in a product."""

    @classmethod
    def class_key(cls) -> tuple[int, int, str]:
        return 1, 9, cls.__name__  # after numbers, and before other symbols


class _root(sp.Function):  # type: ignore[misc]
    """A square root, which sympy does not split into those of its factors."""


def _under_one_root(product: Expr) -> Expr:
    """sympy writes √(2x/d) as √2·√x/√d. The root of a squared length stays a length."""
    halves = [x for x in product.args if x.is_Pow and abs(x.exp) == sp.S.Half]
    roots = [x for x in halves if not (x.base.is_Symbol and x.base.name in _ARGUMENTS)]
    if len(roots) < 2:
        return product
    inside, rest = sp.Mul(*roots) ** 2, sp.Mul(*(x for x in product.args if x not in roots))
    if (q := rest.as_coeff_Mul()[0].as_numer_denom()[1]) == inside.as_coeff_Mul()[0]:
        inside, rest = inside / q**2, rest * q
    return rest / _root(1 / inside) if sp.numer(inside) == 1 else rest * _root(inside)


class _Mathematics(_Printer):
    """The habits of print: n before Δ, class 1 before class 2, and one root in a product."""

    def _prepared(self, x: Expr) -> Expr:
        sizes = {n: _SampleSize(n.name) for n in x.free_symbols if n.name.startswith("n[")}
        if isinstance(x, sp.Abs):  # sympy would choose the sign inside anew
            return sp.Abs(self._prepared(x.args[0]), evaluate=False)
        return x.xreplace(sizes).replace(lambda y: y.is_Mul, _under_one_root)

    def _as_ordered_terms(self, x: Expr, order: str | None = None) -> list[Expr]:
        def place(term: Expr) -> tuple[bool, bool, int, list[str]]:
            subscripts = (re.search(r"[_\[][\dij,]+|$", y.name) for y in term.free_symbols)
            indices = sorted({c for found in subscripts if found for c in found[0] if c.isalnum()})
            return term.could_extract_minus_sign(), not indices, len(indices), indices

        return sorted(x.as_ordered_terms(), key=place)


class _Terminal(_Mathematics, _Text):
    _relations = frozendict({"!=": "≠", "==": "=", ">=": "≥"})

    def _print_Symbol(self, x: Expr) -> str:
        kind, classes = named(x) or ("", ())
        if kind not in _FOR_TERMINAL:
            return super()._print_Symbol(x)
        indices = [self.notation.index(a).translate(_SUBSCRIPTS) for a in classes]
        pair = self.notation.of_pair(classes) if kind == "Delta_k" else ""
        return _filled(_FOR_TERMINAL[kind], indices) + pair

    def _print_Pow(self, x: Expr, rational: bool = False) -> str:
        base = self.parenthesize(x.base, PRECEDENCE["Pow"])
        if x.base.is_Symbol and base.endswith("‖²") and x.exp.is_positive:
            base, power = base[:-1], 2 * x.exp
        else:
            compound = x.base.is_Symbol and (" " in base or "ᵀ" in base or "‖" in base)
            base, power = f"({base})" if compound else base, x.exp
        if power.is_Integer and power > 0:
            return f"{base}{'' if power == 1 else str(power).translate(_SUPERSCRIPTS)}"
        if power in (sp.S.Half, -1):
            return f"1/{base}" if power == -1 else f"√{base}"
        return f"{base}^{self.parenthesize(power, PRECEDENCE['Pow'])}"

    def _print_Abs(self, x: Expr) -> str:
        return f"|{self._print(x.args[0])}|"

    def _print__root(self, x: Expr) -> str:
        return f"√({self._print(x.args[0])})"

    def _print(self, x: Expr, **options: object) -> str:
        if isinstance(x, ExpectedSum) and not sees_coordinates(x.args[0]):
            return f"(1ᵀμ{self.notation.index(int(x.args[1])).translate(_SUBSCRIPTS)})"
        return str(StrPrinter._print(self, x, **options))

    def _print_Pi(self, x: Expr) -> str:
        return "π"


def _raised(body: str, exponent: str | None) -> str:
    return body if exponent is None else rf"\left({body}\right)^{{{exponent}}}"


class _Latex(_Mathematics, LatexPrinter):  # type: ignore[misc]
    _relations = frozendict({"!=": r"\neq", "==": "=", ">=": r"\ge"})
    _default_settings = LatexPrinter._default_settings | {"inv_trig_style": "full"}
    _word = r" \text{{ {} }}\allowbreak "

    def _print_Symbol(self, x: Expr, style: str = "plain") -> str:
        if x.name in _ARGUMENTS:
            return _ARGUMENTS[x.name]
        if known := named(x):
            kind, classes = known
            if x.name == "Delta":
                return _filled(_SQUARED_GAP, [f"{{{self.notation.index(a)}}}" for a in classes])
            return _quantity(kind, classes, self.notation)
        if re.fullmatch(r"[A-Za-z]+\d*(_[A-Za-z\d]+)?", x.name):
            return re.sub(r"^([A-Za-z]{2,})", r"\\mathit{\1}", super()._print_Symbol(x, style))
        return r"\mathit{" + "".join(map(_letter, x.name)) + "}"

    def _print_Pow(self, x: Expr) -> str:
        base = self._print(x.base) if x.base.is_Symbol else ""
        if base.endswith(r"\|^2") and x.exp.is_positive:
            return base[:-2] + ("" if x.exp == sp.S.Half else f"^{{{self._print(2 * x.exp)}}}")
        if ("^" in base or "operatorname" in base) and x.exp not in (-1, sp.S.Half, -sp.S.Half):
            return rf"\left({base}\right)^{{{self._print(x.exp)}}}"
        return str(super()._print_Pow(x))

    def _print__root(self, x: Expr, exp: str | None = None) -> str:
        return _raised(rf"\sqrt{{{self._print(x.args[0])}}}", exp)

    def _print_Barred(self, x: Expr) -> str:
        name = self._print_Symbol(x)
        return rf"\overline{{{name}}}" if "mathit" in name else rf"\bar{{{name}}}"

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


class _BreakableLatex(_Latex):
    def _print_Mul(self, x: Expr) -> str:
        if x.could_extract_minus_sign():
            return f"- {self.parenthesize(-x, PRECEDENCE['Add'])}"
        top, bottom = sp.fraction(x, exact=True)
        if bottom != 1:
            above = self.parenthesize(top, PRECEDENCE["Add"])
            return rf"{above}/\penalty999 {self.parenthesize(bottom, PRECEDENCE['Mul'])}"
        factors = (self.parenthesize(y, PRECEDENCE["Add"]) for y in x.as_ordered_factors())
        return r" \cdot ".join(factors)

    def _print_Pow(self, x: Expr) -> str:
        if x.base.is_Atom and x.exp.is_Atom:
            return super()._print_Pow(x)
        if x.base.is_Atom and x.base.is_positive:
            return self._print_ExpBase(sp.exp(x.exp * sp.log(x.base), evaluate=False))
        return rf"\left({self._print(x.base)}\right)^{{{self._print(x.exp)}}}"

    def _print_Rational(self, x: Expr) -> str:
        return str(x)

    def _print_Function(self, x: Expr, exp: str | None = None) -> str:
        """sympy puts the argument in braces, which would keep it on one line."""
        name, arguments = (
            re.sub("^a", "arc", type(x).__name__).lower(),
            ", ".join(map(self._print, x.args)),
        )
        return _raised(rf"\operatorname{{{name}}}({arguments})", exp)

    def _print__root(self, x: Expr, exp: str | None = None) -> str:
        return _raised(f"({self._print(x.args[0])})^{{1/2}}", exp)

    _print_ExpBase = _print_log = _print_Min = _print_Max = _print_Function

    def _print_Abs(self, x: Expr, exp: str | None = None) -> str:
        return _raised(rf"\lvert {self._print(x.args[0])}\rvert ", exp)
