import math
import operator
from fractions import Fraction

import pytest
import sympy as sp

from hdasym import InputError
from hdasym.model.expressions import d, parse, symbol

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
FUNCTIONS = "sqrt exp log log2 log10 ceil floor sin cos tan asin acos atan sinh cosh tanh erf"
WORDS = "0 1 2 0.5 1e300 1e-300 9 d a pi ( ) ( ) , + - * / ** ^ . [ ] ' < == and lambda : _"
TOKENS = [*WORDS.split(), "min(", "max(", "abs(", *(f"{name}(" for name in FUNCTIONS.split())]


def arithmetic(rng, depth):
    """A text, and its value by Python's own fractions."""
    if depth == 0:
        text = f"{rng.integers(1, 30)}.{rng.integers(10)}"
        return text, Fraction(text)
    (left, x), (right, y) = arithmetic(rng, depth - 1), arithmetic(rng, rng.integers(depth))
    word = rng.choice([*OPERATORS, "min", "max", "abs", "^"])
    if word in ("min", "max"):
        return f"{word}({left}, {right})", {"min": min, "max": max}[word](x, y)
    if word == "abs" or y == 0:
        return f"abs(-{left})", abs(x)
    if word == "^":
        return f"({left}^2)", x**2
    return f"({left} {word} {right})", OPERATORS[word](x, y)


def test_arithmetic_matches_fractions(rng):
    for _ in range(60):
        text, value = arithmetic(rng, 4)
        assert parse(text, {}) == sp.Rational(value), text


def test_any_text_gives_a_real_expression_or_an_input_error(rng):
    for _ in range(1500):
        text = " ".join(rng.choice(TOKENS, rng.integers(1, 7)))
        text += ")" * (text.count("(") - text.count(")"))
        try:
            value = parse(text, {"d": d, "a": symbol("a")})
        except InputError:
            continue
        assert not value.has(sp.nan, sp.zoo, sp.I, sp.Float), text


@pytest.mark.parametrize(
    ("text", "value"),
    [("2*3^2", 18), ("-2^2", -4), ("2^3^2", 512), ("1.1*10", 11), ("1e3", 1000), ("−2 × 3²", -18)],
)
def test_precedence_and_spelling(text, value):
    assert parse(text, {}) == value


@pytest.mark.parametrize(
    ("pasted", "plain"),
    [
        ("2³²", "2**32"),
        ("2¹⁰⁰ ÷ 10⁻³", "2**100 * 1000"),
        ("-d²⋅3", "-3*d*d"),
        ("√d/2 + √(d + 1)", "sqrt(d)/2 + sqrt(d + 1)"),
        ("ln(d) + arctan(π)", "log(d) + atan(pi)"),
    ],
)
def test_pasted_mathematics_keeps_its_value(pasted, plain):
    assert parse(pasted, {"d": d}) == parse(plain, {"d": d})


@pytest.mark.parametrize("name", FUNCTIONS.split())
def test_functions_match_the_math_module(name):
    assert float(parse(f"{name}(0.3)", {})) == pytest.approx(getattr(math, name)(0.3))


@pytest.mark.parametrize(
    ("text", "wording"),
    [
        ("__import__('os').system('touch made')", "never code"),
        ("d.real", "never code"),
        ("[x for x in d]", "not an expression"),
        ("open(1)", "function 'open' is unknown"),
        ("2²^3", "not an expression"),
        ("2²3", "not an expression"),
        ("d!", "not an expression"),
        ("log(d, base=2, base=3)", "one argument twice"),
        ("1 # 2", "not an expression"),
        ("2d", r"write a product as 2\*d"),
        ("9**9**9", "tower of powers"),
        ("d**d**d", "tower of powers"),
        ("exp(exp(exp(9)))", "tower of powers"),
        ("cosh(cosh(cosh(99)))", "tower of powers"),
        ("2**(d + 10**10)", "power is too large"),
        ("exp(d + 1e300*log(2))", "power is too large"),
        ("d**150*d**150", "exponent of 200"),
        ("12**0.999999999", "four decimals"),
        ("floor(pi*1e200)", "under 1e30"),
        ("1e999999999999", "at most 300 digits"),
        ("(x.y + 1)**2", "write xy"),
        ("x @ y", "write xy"),
        ("exp(-‖x − y‖²)", "as dist2"),
        ("1/0", "division by zero"),
        ("sqrt(-d)", "not a real number"),
        ("(-8)**(1/3)", "not a real number"),
        ("min(1)", r"Write min\(x, y"),
        ("1+" * 400 + "1", "at most 300 parts"),
        ("abs(" * 20 + "1" + ")" * 20, "16 deep"),
        ("1" * 2001, "2000 characters"),
    ],
    ids=lambda x: x[:20],
)
def test_bad_expressions_are_refused(text, wording):
    with pytest.raises(InputError, match=wording):
        parse(text, {"d": d})
