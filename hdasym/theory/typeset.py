"""A statement as a theorem in LaTeX, with its assumptions. docs/mathematics.md justifies them."""

from collections.abc import Iterable

import sympy as sp

from hdasym.model.claims import Comparison, Condition, Junction, quantity
from hdasym.model.expressions import Expr, d
from hdasym.model.kernels import ARGUMENTS, median, xx, xy
from hdasym.model.matern import Matern
from hdasym.model.sums import Sum
from hdasym.theory.displays import display, fits
from hdasym.theory.notation import Barred, Notation, named
from hdasym.theory.rules import CLASSIFIER_RULES
from hdasym.theory.statement import Statement, mapped, symbols_in
from hdasym.theory.symbolic import with_known_signs
from hdasym.theory.written_out import DELTA, Scaling, WrittenOut, scaling

_PREAMBLE = r"""% Needs \usepackage{amsmath}.
\ifcsname theorem\endcsname\else\newtheorem{theorem}{Theorem}\fi"""
_SMALL_NOISE = (
    r"\[ \operatorname{tr}\Sigma_i^2 = o(d^2), \quad \operatorname{Var}\|x - \mu_i\|^2 = o(d^2). \]"
)
_MEANINGS = frozendict(
    {
        Sum: r"$\operatorname{E}_{i,j}$ is the mean for $x$ of class $i$ and $y$ of class $j$",
        Matern: r"$M_\nu(t) = 2^{1-\nu} t^\nu K_\nu(t)/\Gamma(\nu)$",
        median: r"$\mathit{median}$ is that of $\|x - y\|^2$ over the sample's pairs",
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
        *(_in_limits(statement, limits, kernel) if limits else _at_finite_d(statement)),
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
        return rf"${Notation().latex(x / d**rate, breakable=True)} \to \bar{{{name}}} > 0$"
    bound = " > 0" if x.is_positive else r" \ge 0" if x.is_nonnegative else ""
    kind = "a fixed " if limits else "a "
    return f"${name}{bound}$ is {kind}{'whole ' * bool(x.is_integer)}number"


def _conclusion(statement: Statement) -> str:
    classifies = statement.scenario.algorithm in CLASSIFIER_RULES
    event = "labels a new point of each class correctly" if classifies else "recovers the classes"
    method = statement.method.replace("k-means", "$k$-means")
    return f"Then {method} {event} with probability tending to~1"


def _in_limits(statement: Statement, limits: Scaling, kernel: Expr) -> list[str]:
    """The kernel matrix over a power of d converges, so each strict inequality decides."""
    generic, taken = (
        Notation(statement.k, True),
        {x.name.split("_")[0] for x in kernel.free_symbols},
    )

    def in_limits(x: Expr, notation: Notation) -> Expr:
        names = {p: Barred(p.name, positive=True) for p in limits.rates}
        for name in x.free_symbols:
            kind, classes = named(name) or ("", ())
            if kind in _LETTERS:
                letter = next((y for y in _LETTERS[kind] if y not in taken), kind)
                index = "".join(map(notation.index, classes))
                paired = kind != "Delta" or statement.k > 2
                names[name] = sp.Symbol(f"{letter}_{index}" if paired else letter, positive=True)
        return (
            sp.Abs(x.args[0].xreplace(names), evaluate=False)
            if x.func is sp.Abs
            else x.xreplace(names)
        )

    def fits_in_limits(condition: Condition, notation: Notation) -> bool:
        return fits(mapped(condition, lambda x: in_limits(x, notation)), notation)

    def tends(moment: Expr) -> str:
        limit = generic.latex(in_limits(moment, generic))
        return rf"\frac{{{generic.latex(moment)}}}{{d}} \to {limit}"

    shown = statement.shown(statement.condition, WrittenOut(limits.scenario), fits_in_limits)
    used = symbols_in(Junction("and", (shown.condition, shown.definitions)))
    # Under a kernel of distances alone, the means' own lengths do not matter.
    by_distance = statement.setting.radial or kernel == xy or not kernel.has(xy, xx)
    moments = [] if by_distance else [quantity("norm2", 0), quantity("dot", 0, 1)]
    if by_distance or DELTA in used:
        moments.append(DELTA)
    definitions = mapped(shown.definitions, lambda x: in_limits(x, generic))
    continuous = "the kernel is continuous at these limits, and that "
    continuous *= not statement.setting.definite
    return [
        r"Assume that, as $d \to \infty$, for $i \neq j$,",
        rf"\[ {r', \quad '.join(map(tends, [*moments, quantity('tr', 0)]))} > 0. \]",
        f"Assume also that {continuous}a point $x$ of class $i$ has",
        _SMALL_NOISE,
        *(["Put", display(definitions, generic)] if shown.definitions.parts else []),
        f"{_conclusion(statement)} if{shown.pairs}",
        display(mapped(shown.condition, lambda x: in_limits(x, shown.notation)), shown.notation),
        "Unless the two sides of an inequality are equal, this is also necessary."
        if statement.necessary
        else "This is a sufficient condition.",
    ]


def _at_finite_d(statement: Statement) -> list[str]:
    """With no scaling, the theorem assumes of the noise just what the proof needs."""
    writer = WrittenOut(statement.scenario)
    shown = statement.shown(statement.in_kernel_space, writer, None)
    written = statement.shown(statement.condition, writer, fits)
    same = [f"The condition says that{written.pairs}", display(*written[:2])]
    return [
        "Put",
        display(shown.definitions, Notation(statement.k, True), ","),
        f"and consider{shown.pairs} the condition",
        display(shown.condition, shown.notation),
        r"Let $\varepsilon$ be the least difference between the two sides of an inequality there.",
        r"Assume that, as $d \to \infty$, each entry of the kernel matrix is within "
        r"$o_P(\varepsilon)$ of the kernel's value at the expectations of its arguments.",
        f"{_conclusion(statement)} if the condition holds for all large $d$.",
        "If it fails for all large $d$, the probability does not tend to~1."
        if statement.necessary
        else "This is a sufficient condition.",
        *([] if written.definitions.parts else same),
    ]


def _listed(items: Iterable[str]) -> str:
    *others, last = [*items] or [""]
    return f"{', '.join(others)} and {last}" if others else last
