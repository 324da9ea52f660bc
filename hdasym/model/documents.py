"""The shape of a scenario file: which keys it has, and what kind of value each takes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from numbers import Real
from typing import Any

from hdasym.common.errors import InputError
from hdasym.model.arithmetic import MAX_DIGITS
from hdasym.model.claims import FORMS
from hdasym.model.expressions import names_in, suggestion

MAX_PARAMETERS = 32
_DESCRIPTIONS = ("title", "about", "topic", "expected")
_KEYS = (
    *_DESCRIPTIONS,
    "kernel",
    "algorithm",
    "start",
    "blocks",
    "parameters",
    "population",
    "claim",
)
_POPULATION_KEYS = ("n", "mean", "variance", "correlation", "noise")
# What LaTeX's commands become between double quotes, where \e, \b, \f, \r, \t and \n are escapes.
# A real tab or line break is harmless, so those two count only before the rest of a command.
_ESCAPED_COMMAND = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f]|\r(?!\n)"
    r"|\t(heta|au|imes|o|op|ext[a-z]*|anh?|ilde|frac)(?![a-z])"
    r"|(^|[ $({*/=])\n(u|e|eq|abla|otin)(?![a-z])"
)


@contextmanager
def at(key: str) -> Iterator[None]:
    """Put `key` before the message of any `InputError` from the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{key}: {error}") from None


def _kind(value: Any) -> str:
    kinds = {dict: "table", str: "text", int: "number", float: "number", bool: "truth value"}
    return kinds.get(type(value), type(value).__name__)


def _table(value: Any, keys: Iterable[str]) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(
            f"expected a table of keys, got a {_kind(value)}. Put it under a [header]."
        )
    table = {}
    for key, item in value.items():
        name = str(key).strip().lower()
        if name not in keys:
            misplaced = name in _KEYS and keys is not _KEYS
            hint = "Move it above the first [header]." if misplaced else suggestion(name, keys)
            raise InputError(f"the key {key!r} is unknown here. {hint}")
        if name in table:
            raise InputError(f"the key {name!r} is given twice. Keep one.")
        table[name] = item
    return table


def _text(key: str, value: Any, *, lists: bool = False) -> Any:
    """A value as the text of an expression, or as a list of them."""
    if lists and isinstance(value, list | tuple):
        return [_text(key, item) for item in value]
    if not isinstance(value, str | Real | Decimal):
        raise InputError(
            f"{key}: expected a number or text in quotes, got a {_kind(value)}. Change it."
        )
    if isinstance(value, int) and abs(value) >= 10**MAX_DIGITS:
        raise InputError(
            f"{key}: a number may have at most {MAX_DIGITS} digits. Use a smaller one."
        )
    if _ESCAPED_COMMAND.search(str(value)):
        raise InputError(
            f"{key}: a backslash was read as an escape, which gave {value!r:.60}. In a file, put "
            r"such text in single quotes, as in title = '\exp(-d)'; in Python, use a raw string."
        )
    return str(value)


def tidied(document: Mapping[str, Any]) -> dict[str, Any]:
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
        tidy[str(name)] = _texts(key, value, ("integers", "reals")) if ranged else _text(key, value)
    return tidy


def unused_parameters(document: Mapping[str, Any]) -> list[str]:
    """The parameters of a tidied document that no key uses, directly or through other ones."""
    parameters = document.get("parameters", {})
    unused = dict(parameters)
    pending = [document.get(key, []) for key in ("kernel", "blocks", "population", "claim")]
    if isinstance(parameters.get("median"), str):
        pending.append("median")  # `advise` defines it for whichever kernel the user tries next
    while pending:
        match pending.pop():
            case str(text):
                pending += [unused.pop(name) for name in names_in(text, parameters) & unused.keys()]
            case dict(table):
                pending += table.values()
            case items:
                pending += items
    return list(unused)


def without_unused(document: Mapping[str, Any], keep: Iterable[str] = ()) -> dict[str, Any]:
    """The document without its unused parameters, except those to `keep`."""
    unused = set(unused_parameters(document)).difference(keep)
    parameters = {k: v for k, v in document.get("parameters", {}).items() if k not in unused}
    return {**document, "parameters": parameters}
