"""Reading scenario files. Every error names the file, the key, the rule and the likely fix."""

import graphlib
import math
import re
import tomllib
import unicodedata
import warnings
from collections.abc import Callable, Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any

import sympy as sp

from hdasym.common.errors import InputError
from hdasym.model.arithmetic import FUNCTIONS, TooLarge, substitute
from hdasym.model.claims import ALWAYS, FORMS, Claim, comparisons, is_reserved, parse_condition
from hdasym.model.correlations import CORRELATIONS
from hdasym.model.documents import at, tidied, unused_parameters, without_unused
from hdasym.model.expressions import (
    CONSTANTS,
    MAX_LENGTH,
    Expr,
    Names,
    d,
    names_in,
    near_miss,
    parse,
    suggestion,
    symbol,
    timed_reading,
)
from hdasym.model.kernels import ARGUMENTS, NAMED_KERNELS, Kernel, parse_kernel, xy
from hdasym.model.laws import parse_law
from hdasym.model.noise import NOISES
from hdasym.model.populations import Population
from hdasym.model.scenario import Range, Scenario
from hdasym.model.spelling import usual_name, with_plain_signs

__all__ = ["MAX_CLASSES", "at", "from_document", "from_kernel", "from_text", "read", "variant"]

MAX_FILE_BYTES = 65_536
MAX_CLASSES = 12
MAX_BLOCKS = 16

STANDARD_FAMILY = Path(__file__).with_name("standard-family.toml")
STARTS = ("one-per-class", "random")


def read(path: Path, origin: str | None = None) -> Scenario:
    """The scenario in a file. Messages call it `origin`, by default its path."""
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
        _require_short(len(content), str(path))
        return from_text(content.decode(), origin or str(path))
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: a scenario file is UTF-8 text. Save it as UTF-8.") from None


def _require_short(size: int, origin: str) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{origin}: a file may have at most {MAX_FILE_BYTES} bytes. Shorten it.")


def from_text(text: str, origin: str = "scenario") -> Scenario:
    """The scenario that TOML text describes."""
    _require_short(len(text), origin)
    plain = text.removeprefix("\N{BYTE ORDER MARK}").replace("\N{NO-BREAK SPACE}", " ")
    lines = re.split(r"\r\n?|\n", plain)
    try:
        # A decimal stays text, to be read exactly like any other expression.
        document = tomllib.loads("\n".join(lines), parse_float=str)
    except (ValueError, RecursionError) as error:
        where = re.search(r"at line (\d+)", str(error))
        line = f", in {lines[int(where[1]) - 1][:60]!r}" if where else ""
        fix = (
            r"Put text that has a backslash in single quotes, as in title = '\xi > 0'."
            if "\\" in line
            else 'Put text and expressions in straight double quotes, as in mean = "5/3", and '
            "write decimals with a point."
        )
        raise InputError(f"{origin}: this is not TOML: {error}{line}. {fix}") from None
    return from_document(document, origin)


def from_document(document: Mapping[str, Any], origin: str = "scenario") -> Scenario:
    """The scenario with these keys. If it names no populations, it takes the standard family's."""
    with at(origin), timed_reading():
        tidy = tidied(document)
        if not tidy:
            raise InputError("it is empty. `hdasym new FILE` writes a file to start from.")
        if "population" not in tidy:
            tidy = _with_standard_family(tidy)
        scenario = _build(tidy, origin)
        _require_used(scenario)
        return scenario


def _require_used(scenario: Scenario) -> None:
    """Refuse a parameter that has no effect, since a search over it would only seem thorough."""
    if not (unused := unused_parameters(scenario.document)):
        return
    used = [name for name in scenario.document["parameters"] if name not in unused]
    hints = {name: hint for name in unused if (hint := near_miss(name, used))}
    name = next(iter(hints or unused))
    fix = f"Did you mean {hints[name]!r}?" if hints else "Use it, or delete it."
    message = f"parameters.{name}: no population, kernel, block or claim uses {name!r}. {fix}"
    if scenario.ranges or scenario.claim is None:
        raise InputError(message)
    # A claim on one case may be a counterexample that an earlier release saved in this state.
    warnings.warn(f"{scenario.origin}: {message}", stacklevel=2)


def from_kernel(text: str) -> Scenario:
    """A kernel alone. Any name in it that means nothing yet is a parameter, 0 or more.

    It is above 0 if the kernel needs that, to have a value or to depend on the data. The degree of
    a power of x·y is a whole number, 1 or more.
    """
    taken = {*map(str, ARGUMENTS), "d", "median", "sum", *NAMED_KERNELS, *FUNCTIONS, *CONSTANTS}
    names = re.findall(r"(?<![\w.])([^\W\d]\w*)(?!\w|\s*[(=])", with_plain_signs(text[:MAX_LENGTH]))
    new = (name for name in names if not {usual_name(name, taken), name.lower()} & taken)
    free = {name: {"reals": [0, 1]} for name in new}
    free.pop(text.strip(), None)  # a name by itself is a misspelt kernel
    document = {"kernel": text, "parameters": free, "population": [{"n": 2}] * 2}
    expression = from_document(document, "derive").kernel.expression
    for name in (x for x in expression.free_symbols if x.name in free):
        at_zero = expression.xreplace({name: sp.S.Zero})
        if at_zero.has(sp.zoo, sp.nan) or not at_zero.has(*ARGUMENTS):
            free[name.name] = {"reals": [1, 2]}
    powers = expression.atoms(sp.Pow)
    for degree in (x.exp for x in powers if x.base.has(xy) and x.exp.is_Symbol):
        free[str(degree)] = {"integers": [1, 2]}
    return from_document(document, "derive")


def variant(
    scenario: Scenario, parameters: Mapping[str, str] | None = None, **keys: str
) -> Scenario:
    """The scenario read again with some keys, or the values of some parameters, replaced.

    A parameter that the change leaves without a use is dropped.
    """
    known = {**scenario.document.get("parameters", {}), **scenario.values}
    for name in (parameters or {}).keys() - known.keys():
        hint = suggestion(name, known) if known else "It has none."
        raise InputError(f"{scenario.origin}: {name!r} is not one of its parameters. {hint}")
    document = {**scenario.document, **keys, "parameters": {**known, **(parameters or {})}}
    if "kernel" in keys:
        document.pop("claim", None)  # it may name conditions that the new kernel lacks
    with at(scenario.origin):
        document = without_unused(tidied(document), keep=parameters or ())
    return from_document(document, scenario.origin)


def _with_standard_family(document: dict[str, Any]) -> dict[str, Any]:
    if "blocks" in document:
        raise InputError("blocks: these divide the populations, but there is no [[population]].")
    family = read(STANDARD_FAMILY).document
    own = document.get("parameters", {})
    parameters = own | {name: v for name, v in family["parameters"].items() if name not in own}
    return document | {"parameters": parameters} | {k: family[k] for k in ("blocks", "population")}


def _build(document: dict[str, Any], origin: str) -> Scenario:
    tables = document["population"]
    if not 2 <= len(tables) <= MAX_CLASSES:
        raise InputError(
            f"population: there must be 2 to {MAX_CLASSES} classes, not {len(tables)}. Start each "
            "with [[population]]."
        )
    parameters, ranges = _parameters(document.get("parameters", {}), tables)
    names = {**parameters, "d": d}
    with at("kernel"):
        kernel = parse_kernel(document.get("kernel", "linear"), parameters)
    with at("blocks"):
        sizes = document.get("blocks", [])
        if not isinstance(sizes, list) or len(sizes) >= MAX_BLOCKS:
            raise InputError(f"expected a list of at most {MAX_BLOCKS - 1} sizes, as in [1, 10].")
        blocks = tuple(parse(size, names) for size in sizes)
    populations = tuple(
        _population(f"population[{i}]", table, names, len(blocks) + 1)
        for i, table in enumerate(tables, 1)
    )
    start = re.sub("[ _]", "-", document.get("start", STARTS[0]).strip().lower())
    if start not in STARTS:
        raise InputError(f"start: {start!r} is unknown. {suggestion(start, STARTS)}")
    if document.get("expected", "supported") not in ("supported", "refuted", "undecided"):
        raise InputError('expected: a verdict is "supported", "refuted" or "undecided".')
    claim = (
        _claim(document["claim"], parameters, len(tables), kernel) if "claim" in document else None
    )
    algorithm = document.get("algorithm", "lloyd").strip().lower()
    scenario = Scenario(
        kernel, algorithm, start, blocks, populations, claim, ranges, {}, document, origin
    )
    scenario.validate()
    scenario.validate_ranges()
    _require_small_powers(scenario)
    return scenario


def _require_small_powers(scenario: Scenario) -> None:
    """Refuse a power that is too large at the ends of the ranges, such as a**a**a."""
    places = [("kernel", scenario.kernel.expression), *scenario.numbers()]
    for i, population in enumerate(scenario.populations, 1):
        laws = {"correlation": population.correlation, "noise": population.noise}
        places += [(f"population[{i}].{key}", law.argument) for key, law in laws.items()]
        places += [(f"population[{i}].n", population.n)]
    if claim := scenario.claim:
        for key, condition in (("assume", claim.assume), (claim.key, claim.condition)):
            places += [(f"claim.{key}", x.left - x.right) for x in comparisons(condition)]
    for end in (min, max) if scenario.ranges else ():
        ends = {
            symbol(name): sp.Rational(x)
            for name, r in scenario.ranges.items()
            if math.isfinite(x := end(r.low, r.high))
        }
        for key, expression in places:
            try:
                substitute(expression, ends)
            except TooLarge as error:
                raise InputError(f"{key}: at the ends of the ranges, {error}") from None
            except ValueError, TypeError:
                continue  # one point without a value does not spoil a range


def _parameters(
    table: Mapping[str, Any], populations: list[dict[str, Any]]
) -> tuple[dict[str, Expr], dict[str, Range]]:
    """What each name stands for, and the ranges of those that vary."""
    sizes = {f"n_{i}" for i, p in enumerate(populations, 1) if p.get("n") == f"n_{i}"}
    for name in table.keys() - sizes:
        plain = name.isidentifier() and name == unicodedata.normalize("NFKC", name)
        if not plain or is_reserved(name, len(populations)):
            rule = "is reserved" if plain else "is not a name of letters, digits and _"
            raise InputError(f"parameters.{name}: {name!r} {rule}. Choose another name.")
    names = {name: symbol(name) for name, value in table.items() if isinstance(value, dict)}
    fixed = {name: text for name, text in table.items() if name not in names}
    uses = {name: names_in(text, table) & fixed.keys() for name, text in fixed.items()}
    try:
        for name in graphlib.TopologicalSorter(uses).static_order():
            with at(f"parameters.{name}"):
                names[name] = parse(fixed[name], {**names, "d": d})
    except graphlib.CycleError as error:
        circle = " → ".join(error.args[1])
        raise InputError(f"parameters: {circle} is a circle. Give one a number.") from None
    ranges = {}
    for name in (name for name in table if name not in fixed):
        with at(f"parameters.{name}"):
            ranges[name] = _range(table[name], {**names, "d": d})
    return names, ranges


def _range(table: dict[str, Any], names: Names) -> Range:
    kind, texts = next(iter(table.items()), ("reals", None))
    if len(table) != 1 or not isinstance(texts, list) or len(texts) != 2:
        raise InputError("a range has two ends. Write { reals = [0, 1] } or { integers = [1, 6] }.")
    ends = [parse(text, {"inf": sp.oo, "oo": sp.oo, **names}) for text in texts]
    if not all(end.is_number and (end.is_infinite or abs(end) <= 10**30) for end in ends):
        raise InputError(
            "the ends of a range are inf, -inf or numbers, at most 1e30 in size. Multiply by d "
            "where the parameter is used, and put a relation between parameters under assume."
        )
    low, high = (
        _end(end, inward, whole=kind == "integers")
        for end, inward in zip(ends, (math.ceil, math.floor), strict=True)
    )
    if low > high or math.inf in (low, -high):
        raise InputError(
            f"the range from {texts[0]} to {texts[1]} is empty. Put the low end first."
        )
    return Range(low, high, kind == "integers")


def _end(end: Expr, inward: Callable[[Expr], int], *, whole: bool) -> Fraction | float:
    """An end as a fraction or an infinite float. An irrational one moves inward to a decimal."""
    if end.is_infinite:
        return float(end)
    scale = 1 if whole else int(end.q) if end.is_Rational else 10**12
    return Fraction(int(inward(end * scale)), scale)


def _population(place: str, table: dict[str, Any], names: Names, n_blocks: int) -> Population:
    def per_block(key: str, default: str) -> tuple[Expr, ...]:
        texts = table.get(key, default)
        with at(f"{place}.{key}"):
            if isinstance(texts, str):
                return (parse(texts, names),) * n_blocks
            if len(texts) != n_blocks:
                raise InputError(
                    f"a list has one value for each block, the last included: {n_blocks}, not "
                    f"{len(texts)}. Change it, or the key `blocks`."
                )
            return tuple(parse(text, names) for text in texts)

    with at(f"{place}.n"):
        if "n" not in table:
            raise InputError("the sample size is required. Add n = 10, say.")
        n = parse(table["n"], names)
        if n.has(d):
            raise InputError("the sample size stays fixed as d grows. Take d out of it.")
    with at(f"{place}.correlation"):
        correlation = parse_law(table.get("correlation", "independent"), CORRELATIONS, names)
    with at(f"{place}.noise"):
        noise = parse_law(table.get("noise", "normal"), NOISES, names)
    mean, variance = per_block("mean", "0"), per_block("variance", "1")
    return Population(n, mean, variance, correlation.simplified(), noise)


def _claim(table: dict[str, str], parameters: Names, n_classes: int, kernel: Kernel) -> Claim:
    keys = [key for key in table if key in FORMS]
    if len(keys) != 1:
        raise InputError(f"claim: it needs exactly one of {', '.join(FORMS)}; it has {len(keys)}.")
    if keys[0] == "thresholds_separate_if" and n_classes != 2:
        raise InputError(f"claim.{keys[0]}: the thresholds are defined for two classes only.")
    conditions = {}
    for key, text in table.items():
        with at(f"claim.{key}"):
            conditions[key] = parse_condition(text, parameters, n_classes, kernel)
    return Claim(keys[0], conditions[keys[0]], conditions.get("assume", ALWAYS))
