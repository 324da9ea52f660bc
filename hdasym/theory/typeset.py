"""A statement as a theorem in LaTeX, with its assumptions. docs/mathematics.md justifies them."""

from collections.abc import Iterable
from itertools import count

import sympy as sp

from hdasym.model.claims import Comparison, Condition, Junction, quantity
from hdasym.model.expressions import Expr, d
from hdasym.model.kernels import ARGUMENTS, median, xx, xy
from hdasym.model.matern import Matern
from hdasym.model.sums import INNER_PRODUCTS, Sum, swapped
from hdasym.model.sums import x as of_x
from hdasym.model.sums import y as of_y
from hdasym.theory.displays import display, fits
from hdasym.theory.notation import Barred, Notation, named
from hdasym.theory.rules import CLASSIFIER_RULES
from hdasym.theory.statement import Statement, mapped, symbols_in
from hdasym.theory.sums import ExpectedSum
from hdasym.theory.symbolic import with_known_signs
from hdasym.theory.written_out import DELTA, Scaling, WrittenOut, scaling

_PREAMBLE = r"""% Needs \usepackage{amsmath}.
\ifcsname theorem\endcsname\else\newtheorem{theorem}{Theorem}\fi"""
_SMALL_NOISE = (
    r"\[ \operatorname{tr}\Sigma_i^2 = o(d^2), \quad \operatorname{Var}\|x - \mu_i\|^2 = o(d^2). \]"
)
_MEANINGS = frozendict(
    {
        Sum: "$c$ runs over the coordinates",
        Matern: r"$M_\nu(t) = 2^{1-\nu} t^\nu K_\nu(t)/\Gamma(\nu)$",
        median: r"$\mathit{median}$ is that of $\|x - y\|^2$ over the sample's pairs",
    }
)
_IN_FORMULAS = frozendict(
    {
        Sum: r"with $\operatorname{E}_{i,j}$ the mean for $x$ of class $i$ and $y$ of class $j$,",
        median: "with the median taken of the expected squared distances,",
    }
)
# The letter for each moment's limit, and those to use if a parameter has it.
_LETTERS = frozendict(
    norm2=("m", "u", "w"), dot=("m", "u", "w"), tr=("s", "v", "t"), Delta=("delta", "eta", "zeta")
)


def typeset(statement: Statement) -> str:
    """The theorem, as part of a document."""
    kernel, k = with_known_signs(statement.scenario)[0].kernel.expression, statement.k
    limits = scaling(statement.scenario, rates_are_free=statement.abstract)
    sizes, notation = statement.sizes()
    parameters = sorted(kernel.free_symbols - {*ARGUMENTS, d, median}, key=str)
    meanings = [text for part, text in _MEANINGS.items() if kernel.has(part)]
    known = _listed([*(_parameter(x, limits) for x in parameters), *meanings])
    definition = Comparison(sp.Function("k")(*sp.symbols("x y")), "==", kernel)
    lines = [
        _PREAMBLE,
        r"\begin{theorem}",
        rf"For $i = 1, {'2' if k == 2 else '2, 3' if k == 3 else rf'\dots, {k}'}$, draw $n_i$ "
        r"independent points of dimension $d$ with mean $\mu_i$ and covariance matrix $\Sigma_i$.",
        f"The sample sizes are fixed, with {_listed(f'${notation.latex(x)}$' for x in sizes)}.",
        "Take the kernel",
        display(definition, Notation(), "," if known else "."),
        *[f"where {known}."] * bool(known),
        *(_in_limits(statement, limits) if limits else _at_finite_d(statement)),
        r"\end{theorem}",
    ]
    if reading := statement.in_parameters():
        lines.append("For the populations studied here, where they meet these assumptions,")
        lines += ["the condition reads", display(reading, Notation())]
    return "\n".join(lines)


def _parameter(x: Expr, limits: Scaling | None) -> str:
    """What is assumed of one of the kernel's parameters."""
    name = Notation().latex(x)
    if limits and (rate := limits.rates.get(x)):
        limit = Notation().latex(Barred(x.name))
        return rf"${Notation().latex(x / d**rate, breakable=True)} \to {limit} > 0$"
    bound = " > 0" if x.is_positive else r" \ge 0" if x.is_nonnegative else ""
    kind = "a fixed " if limits else "a "
    return f"${name}{bound}$ is {kind}{'whole ' * bool(x.is_integer)}number"


def _conclusion(statement: Statement) -> str:
    classifies = statement.scenario.algorithm in CLASSIFIER_RULES
    event = "labels a new point of each class correctly" if classifies else "recovers the classes"
    method = statement.method.replace("k-means", "$k$-means")
    return f"Then {method} {event} with probability tending to~1"


def _in_limits(statement: Statement, limits: Scaling) -> list[str]:
    """The kernel matrix over a power of d converges, so each strict inequality decides."""
    kernel, generic = limits.scenario.kernel, Notation(statement.k, True)
    names = _LimitNames(limits)
    shown = statement.shown(
        statement.condition,
        WrittenOut(limits.scenario),
        lambda condition, notation: fits(names.put_in(condition, notation), notation),
    )
    lines = [r"Assume that, as $d \to \infty$,"]
    if names.sums:
        tending = (rf"\frac{{1}}{{d}}{generic.latex(x)} \to {y}" for x, y in names.of_sums(generic))
        lines.append("for any two points $x$ of class $i$ and $y$ of class $j$, in probability,")
        lines += [rf"\[ {x}, \]" for x in tending]
    if sp.Tuple(kernel.expression, kernel.diagonal).has(*INNER_PRODUCTS, median):
        # Under a kernel of distances alone, the means' own lengths do not matter.
        by_distance = statement.setting.radial or kernel.expression == xy
        by_distance |= not sp.Tuple(kernel.expression, kernel.diagonal).has(xy, xx)
        moments = [] if by_distance else [quantity("norm2", 0), quantity("dot", 0, 1)]
        used = symbols_in(Junction("and", (shown.condition, shown.definitions)))
        moments += [DELTA] * (by_distance or DELTA in used) + [quantity("tr", 0)]
        pairs = ((generic.latex(x), generic.latex(names.of(x, generic))) for x in moments)
        lines += [
            "and, " * bool(names.sums) + r"for $i \neq j$,",
            rf"\[ {r', \quad '.join(rf'\frac{{{x}}}{{d}} \to {y}' for x, y in pairs)} > 0, \]",
            "and that a point $x$ of class $i$ has",
            _SMALL_NOISE,
        ]
    lines[-1] = lines[-1].replace(r", \]", r". \]")
    if names.sums or not statement.setting.definite:
        lines.append("Let the kernel be continuous at these limits.")
    if definitions := shown.definitions.parts:
        lines += ["Put", display(names.put_in(Junction("and", definitions), generic), generic)]
    if median in symbols_in(Junction("and", (shown.condition, shown.definitions))):
        lines.append(r"Here $\overline{\mathit{median}}$ is the limit of $\mathit{median}/d$.")
    return [
        *lines,
        f"{_conclusion(statement)} if{shown.pairs}",
        display(names.put_in(shown.condition, shown.notation), shown.notation),
        "Unless the two sides of an inequality are equal, this is also necessary."
        if statement.necessary
        else "This is a sufficient condition.",
    ]


class _LimitNames:
    """Symbols for the limits over d of the moments and the sums, which no parameter has taken."""

    def __init__(self, limits: Scaling) -> None:
        kernel = limits.scenario.kernel
        self._barred = {x: Barred(x.name, positive=True) for x in (*limits.rates, median)}
        self._taken = {x.name.split("_")[0] for x in kernel.expression.free_symbols}
        found = sp.Tuple(kernel.expression, kernel.diagonal).atoms(Sum)
        sums = dict.fromkeys(x if x.has(of_x) else swapped(x) for x in sp.ordered(found))
        letters = (x * k for k in count(1) for x in "LPQR" if x * k not in self._taken)
        self.sums = dict(zip(sums, letters, strict=False))

    def of_sums(self, notation: Notation) -> list[tuple[Expr, str]]:
        """Each sum, with its limit in LaTeX."""
        means = {x: ExpectedSum(x, *range(1 + x.has(of_y))) for x in self.sums}
        return [(x, notation.latex(self.of(mean, notation))) for x, mean in means.items()]

    def of(self, x: Expr, notation: Notation) -> Expr:
        """The formula with each moment and each mean of a sum replaced by its limit."""
        if isinstance(x, sp.Abs):  # sympy would choose the sign inside anew
            return sp.Abs(self.of(x.args[0], notation), evaluate=False)
        names = self._barred | {d: sp.S.One}  # a sum of constants gives d
        for mean in x.atoms(ExpectedSum):
            index = "".join(notation.index(int(a)) for a in mean.args[1:])
            names[mean] = sp.Symbol(f"{self.sums[mean.args[0]]}_{index}")
        for name in x.free_symbols:
            kind, classes = named(name) or ("", ())
            if kind in _LETTERS:
                letter = next((y for y in _LETTERS[kind] if y not in self._taken), kind)
                index = "_" + "".join(map(notation.index, classes))
                alone = kind == "Delta" and notation.n_classes == 2
                names[name] = sp.Symbol(letter if alone else letter + index, positive=True)
        return x.xreplace(names)

    def put_in(self, condition: Condition, notation: Notation) -> Condition:
        return mapped(condition, lambda x: self.of(x, notation))


def _at_finite_d(statement: Statement) -> list[str]:
    """With no scaling, the theorem assumes of the noise just what the proof needs."""
    writer = WrittenOut(statement.scenario)
    shown = statement.shown(statement.in_kernel_space, writer, None)
    written = statement.shown(statement.condition, writer, fits)
    same = [f"The condition says that{written.pairs}", display(*written[:2])]
    return [
        "Put",
        display(shown.definitions, Notation(statement.k, True), ","),
        *(
            text
            for part, text in _IN_FORMULAS.items()
            if statement.scenario.kernel.expression.has(part)
        ),
        f"and consider{shown.pairs} the condition",
        display(shown.condition, shown.notation),
        r"Let $\varepsilon$ be the least difference between the two sides of an inequality there.",
        r"Assume that, as $d \to \infty$, each entry of the kernel matrix is within "
        r"$o_P(\varepsilon)$ of the kernel's value at the expectations of its arguments."
        + statement.proviso,
        f"{_conclusion(statement)} if the condition holds for all large $d$.",
        "If it fails for all large $d$, the probability does not tend to~1."
        if statement.necessary
        else "This is a sufficient condition.",
        *([] if written.definitions.parts else same),
    ]


def _listed(items: Iterable[str]) -> str:
    *others, last = [*items] or [""]
    return f"{', '.join(others)} and {last}" if others else last
