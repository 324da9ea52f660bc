"""Functions that Numba compiles. Numba itself is loaded only when the first one is called."""

import hashlib
import pickle
from collections.abc import Callable
from functools import cached_property, update_wrapper
from inspect import ismodule
from typing import Any, cast

lazy from hdasym.common.machine_code import jit


def compiled[F: Callable[..., Any]](function: F) -> F:
    """Compile with Numba on first use, and keep the machine code for later runs."""
    return cast(F, _Compiled(function))


class _Compiled:
    def __init__(self, function: Any) -> None:
        self._function = function
        update_wrapper(self, function)

    def __call__(self, *arguments: Any) -> Any:
        return self._dispatcher(*arguments)

    @cached_property
    def _dispatcher(self) -> Any:
        return jit(self._function, self.fingerprint)

    @property
    def _numba_type_(self) -> Any:
        """Numba asks for this when one compiled function calls another."""
        return self._dispatcher._numba_type_

    @cached_property
    def fingerprint(self) -> bytes:
        """A hash of the function's code, and of the constants and functions that it uses.

        All of these end up in its machine code, while Numba watches only the function's own file.
        """
        code, scope = self._function.__code__, self._function.__globals__
        used = [scope[name] for name in code.co_names if name in scope]
        for module in [x for x in used if ismodule(x) and not hasattr(x, "__version__")]:
            used += [getattr(module, name) for name in code.co_names if hasattr(module, name)]
        parts = [_identity(x) for x in (self._function.__defaults__, *used) if x is not self]
        own = code.co_code, code.co_consts, code.co_names, code.co_varnames
        return hashlib.sha256(repr((own, parts)).encode()).digest()


def _identity(value: Any) -> bytes:
    if isinstance(value, _Compiled):
        return value.fingerprint
    return pickle.dumps(getattr(value, "__version__", None) if ismodule(value) else value)
