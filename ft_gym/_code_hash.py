"""A hash of what a kernel compiles to: its bytecode, and every value that the bytecode names.

Those values are constants, tables and other functions, which are followed in turn. So a change to
a rule reaches exactly the kernels that call it. Comments, docstrings and line numbers are left out.
"""

import dis
import hashlib
import inspect
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

PACKAGES = ("ft_gym", "agents")
_LOADS_A_CONSTANT = frozenset(dis.hasconst)
_ONE_BYTE = 256


def code_hash(*values: Any) -> str:
    """A hash of functions, kernels and plain values, which is the same in every process."""
    return hashlib.sha256(repr(_described(values)).encode()).hexdigest()[:24]


def _is_ours(module: str | None) -> bool:
    return (module or "").partition(".")[0] in PACKAGES


def _described(value: Any) -> Any:
    """A value with a `repr` that is whole, and has no address in it."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, tuple | list):
        return getattr(value, "_fields", None), [_described(item) for item in value]
    if isinstance(value, dict):
        return _described(list(value.items()))
    if isinstance(value, frozenset | set):
        return sorted(map(repr, value))
    if isinstance(value, CodeType):
        return _instructions(value)
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, type):
        return value.__module__, value.__qualname__, getattr(value, "_fields", None)
    if isinstance(function := inspect.unwrap(value), FunctionType):
        options = getattr(value, "kernel_options", None)
        return function.__module__, function.__qualname__, options, _function_hash(function)
    return getattr(value, "__name__", None) or repr(value)


def _instructions(code: CodeType) -> Any:
    # Constants are spelled out, because a docstring is one, and shifts the numbers of the others.
    constants, data = code.co_consts, code.co_code
    steps = [
        (operation, _described(constants[at]) if operation in _LOADS_A_CONSTANT else at)
        for operation, at in zip(data[::2], data[1::2], strict=True)
        if operation
    ]
    return steps, _described(constants[_ONE_BYTE:]), code.co_names, code.co_varnames


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


_hashes: dict[FunctionType, str] = {}


def _function_hash(function: FunctionType) -> str:
    if function in _hashes or not _is_ours(function.__module__):
        return _hashes.get(function, "")
    _hashes[function] = ""  # what a function that calls itself finds
    names = sorted(set(_names(function.__code__)))
    spaces = [function.__globals__]
    for space in spaces:  # which grows by the modules whose attributes the function may read
        found = (space.get(name) for name in names)
        modules = (one for one in found if isinstance(one, ModuleType) and _is_ours(one.__name__))
        spaces += [vars(one) for one in modules if not any(vars(one) is met for met in spaces)]
    named = [(name, space[name]) for space in spaces for name in names if name in space]
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    parts = (function.__code__, function.__defaults__, named, enclosed, vars(function))
    _hashes[function] = code_hash(*parts)
    return _hashes[function]
