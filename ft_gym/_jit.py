"""The decorators that compile kernels with Numba. docs/kernels.md says when to use which."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

from ft_gym._numba import Form, compile_lazily

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _compile(function: _Function, form: Form, inline: bool = False) -> _Function:
    return function if numba.config.DISABLE_JIT else compile_lazily(function, form, inline)


def kernel(function: _Function) -> _Function:
    """Compile a serial function that releases the GIL and allocates nothing.

    Leaving out Numba's runtime spares an atomic reference count for each array in each call, so
    a kernel takes its working memory as arguments and copies with loops, not slice assignment.
    """
    return _compile(function, "linked")


def inlined(function: _Function) -> _Function:
    """A kernel so small that callers should absorb it."""
    return _compile(function, "linked", inline=True)


def outlined(function: _Function) -> _Function:
    """A kernel so large that callers should only know its address.

    Numba copies a callee into each caller, and optimises it again there. Above a large kernel that
    costs seconds of compiling at every level, and gains nothing.
    """
    return _compile(function, "outlined")
