"""Reading scenario files. Every error names the file, the key, the rule and the likely fix."""

import graphlib
import math
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

from hdasym.errors import InputError
from hdasym.model.claims import ALWAYS, FORMS, Claim, is_reserved, parse_condition
from hdasym.model.expressions import (
    CONSTANTS,
    FUNCTIONS,
    MAX_LENGTH,
    Expr,
    Names,
    d,
    parse,
    suggestion,
    symbol,
)
from hdasym.model.kernels import ARGUMENTS, NAMED_KERNELS, Kernel, parse_kernel
from hdasym.model.populations import CORRELATIONS, NOISES, Population, parse_law
from hdasym.model.scenario import Range, Scenario

MAX_FILE_BYTES = 65_536
MAX_CLASSES = 12
MAX_BLOCKS = 16
MAX_PARAMETERS = 32

STANDARD_FAMILY = Path(__file__).with_name("standard-family.toml")
STARTS = ("one-per-class", "random")
_WORDS = ("title", "about", "topic", "expected")
_KEYS = (*_WORDS, "kernel", "algorithm", "start", "blocks", "parameters", "population", "claim")
_POPULATION_KEYS = ("n", "mean", "variance", "correlation", "noise")


def read(path: Path, origin: str | None = None) -> Scenario:
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise InputError(f"{path}: a file may have at most {MAX_FILE_BYTES} bytes. Shorten it.")
        return from_text(content.decode("utf-8-sig"), origin or str(path))
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: a scenario file is UTF-8 text. Save it as UTF-8.") from None


def from_text(text: str, origin: str = "scenario") -> Scenario:
    try:
        document = tomllib.loads(text, parse_float=Decimal)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{origin}: this is not TOML: {error}. Put text and expressions in double quotes, as "
            'in mean = "5/3", and write decimals with a point.'
        ) from None
    return from_document(document, origin)


def from_document(document: Mapping[str, Any], origin: str = "scenario") -> Scenario:
    """The scenario with these keys. If it names no populations, it takes the standard family's."""
    with at(origin):
        tidy = _tidy(document)
        if "population" not in tidy:
            tidy = _with_standard_family(tidy)
        return _build(tidy, origin)


def from_kernel(text: str) -> Scenario:
    """A kernel alone. Any name in it that means nothing yet is a parameter, 0 or more."""
    taken = {*map(str, ARGUMENTS), "d", *NAMED_KERNELS, *FUNCTIONS, *CONSTANTS}
    names = re.findall(r"(?<![\w.])([^\W\d]\w*)(?!\w|\s*[(=])", text[:MAX_LENGTH])
    free = {name: {"reals": [0, 1]} for name in names if not {name, name.lower()} & taken}
    return from_document(
        {"kernel": text, "parameters": free, "population": [{"n": 2}] * 2}, "derive"
    )


def variant(
    scenario: Scenario, parameters: Mapping[str, str] | None = None, **keys: str
) -> Scenario:
    """The scenario read again with some keys, or the values of some parameters, replaced."""
    known = {**scenario.document.get("parameters", {}), **scenario.values}
    for name in (parameters or {}).keys() - known.keys():
        hint = suggestion(name, known) if known else "It has none."
        raise InputError(f"{scenario.origin}: {name!r} is not one of its parameters. {hint}")
    document = {**scenario.document, **keys, "parameters": {**known, **(parameters or {})}}
    if "kernel" in keys:
        document.pop("claim", None)  # it may name conditions that the new kernel lacks
    return from_document(document, scenario.origin)


@contextmanager
def at(key: str) -> Iterator[None]:
    """Name the place in any complaint about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}: {error}") from None


def _table(value: Any, keys: Iterable[str]) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"expected a table of keys, got {value!r}. Put it under a [header].")
    table = {}
    for key, item in value.items():
        name = key.strip().lower()
        if name not in keys:
            misplaced = name in _KEYS and keys is not _KEYS
            hint = "Move it above the first [header]." if misplaced else suggestion(key, keys)
            raise InputError(f"the key {key!r} is unknown here. {hint}")
        if name in table:
            raise InputError(f"the key {name!r} is given twice. Keep one.")
        table[name] = item
    return table


def _text(key: str, value: Any, *, lists: bool = False) -> Any:
    """A value as the text of an expression, or as a list of them."""
    if lists and isinstance(value, list | tuple):
        return [_text(key, item) for item in value]
    if not isinstance(value, str | int | float | Decimal | Fraction):
        raise InputError(f"{key}: expected a number or text in quotes, got {value!r}. Change it.")
    return str(value)


def _tidy(document: Mapping[str, Any]) -> dict[str, Any]:
    """The same document with known, lower-case keys, and text for every value."""
    tidy: dict[str, Any] = {}
    for key, value in _table(document, _KEYS).items():
        if key == "population":
            tables = value if isinstance(value, list | tuple) else [value]
            tidy[key] = [
                _texts(f"{key}[{i}]", t, _POPULATION_KEYS) for i, t in enumerate(tables, 1)
            ]
        elif key == "claim":
            tidy[key] = _texts(key, value, ("assume", *FORMS))
        elif key == "parameters":
            tidy[key] = _tidy_parameters(value)
        else:
            tidy[key] = _text(key, value, lists=key == "blocks")
    return tidy


def _texts(place: str, value: Any, keys: tuple[str, ...]) -> dict[str, Any]:
    with at(place):
        table = _table(value, keys)
    listed = ("mean", "variance", "integers", "reals")
    return {k: _text(f"{place}.{k}", item, lists=k in listed) for k, item in table.items()}


def _tidy_parameters(table: Any) -> dict[str, Any]:
    if not isinstance(table, Mapping) or len(table) > MAX_PARAMETERS:
        raise InputError(f"parameters: expected a [parameters] table of at most {MAX_PARAMETERS}.")
    tidy = {}
    for name, value in table.items():
        key = f"parameters.{name}"
        if isinstance(value, list | tuple):
            raise InputError(f"{key}: say what kind of range it is, as in {{ reals = [0, 1] }}.")
        ranged = isinstance(value, Mapping)
        tidy[name] = _texts(key, value, ("integers", "reals")) if ranged else _text(key, value)
    return tidy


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
    return scenario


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
    uses = {
        name: fixed.keys() & re.findall(r"(?<![\w.])\w+(?![\w(])", fixed[name]) for name in fixed
    }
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
    ends = [parse(text, names) for text in texts]
    if not all(end.is_number and abs(end) <= 10**30 for end in ends):
        raise InputError(
            "the ends of a range are numbers, at most 1e30 in size. Multiply by d where the "
            "parameter is used, and put a relation between parameters in the claim's assume."
        )
    # An irrational end moves inward to a decimal.
    low, high = (
        Fraction(end.p, end.q) if end.is_Rational else Fraction(int(inward(end * 10**12)), 10**12)
        for end, inward in zip(ends, (math.ceil, math.floor), strict=True)
    )
    if kind == "integers":
        low, high = Fraction(math.ceil(low)), Fraction(math.floor(high))
    if low > high:
        raise InputError(
            f"the range from {texts[0]} to {texts[1]} is empty. Put the low end first."
        )
    return Range(low, high, kind == "integers")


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
    return Population(n, per_block("mean", "0"), per_block("variance", "1"), correlation, noise)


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
