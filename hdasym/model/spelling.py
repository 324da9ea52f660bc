"""Mathematics as people type or paste it, rewritten in the plain spelling of scenario files."""

import re
import unicodedata
from collections.abc import Container

_SIGNS = str.maketrans(
    {
        **dict.fromkeys("−–", "-"),
        **dict.fromkeys("×·⋅∗", "*"),
        **dict.fromkeys("≤⩽≦", "<="),
        **dict.fromkeys("≥⩾≧", ">="),
        "∆": "Δ",  # the sign for an increment, which some keyboards give for the letter
        **{"÷": "/", "≠": "!=", "^": "**", "∞": " inf ", "∧": " and ", "∨": " or ", "¬": " not "},
    }
)
_RAISED = str.maketrans("⁺⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "+-0123456789")
_LOWERED = str.maketrans("₀₁₂₃₄₅₆₇₈₉ₖ", "0123456789k")
# A raised number before another power is left alone, and so refused: x²^3 has two readings.
_SUPERSCRIPT = re.compile(r"[⁺⁻]?[⁰¹²³⁴-⁹]++(?!\s*(\*\*|[⁺⁻⁰¹²³⁴-⁹]))")
_SYNONYMS = frozendict(
    ln="log", lim="limit", arcsin="asin", arccos="acos", arctan="atan", ceiling="ceil",
    Inf="inf", infinity="inf", Infinity="inf",
)  # fmt: skip


def with_plain_signs(text: str) -> str:
    """The text with signs such as ≤, &&, √, ² and ₁ in ASCII."""
    text = _SUPERSCRIPT.sub(lambda x: f"**({x[0].translate(_RAISED)})", text.translate(_SIGNS))
    text = re.sub("[₀-₉]+|ₖ", lambda x: f"_{x[0].translate(_LOWERED)}", text)
    text = re.sub(r"√\s*([\w.]+)", r" sqrt(\1)", text).replace("√", " sqrt")
    text = text.replace("&&", " and ").replace("||", " or ")
    return re.sub("!(?!=)", " not ", text).strip()


def usual_name(name: str, known: Container[str]) -> str:
    """`name` if it is known, as a parameter ξ is. Otherwise rho for ρ, log for ln, and so on."""
    if name in known:
        return name
    return _SYNONYMS.get(name) or "".join(map(_spelt_out, unicodedata.normalize("NFKC", name)))


def _spelt_out(letter: str) -> str:
    match unicodedata.name(letter, "").replace("LAMDA", "LAMBDA").split():
        case ["GREEK", case, "LETTER", word]:
            return word.capitalize() if case == "CAPITAL" else word.lower()
    return letter
