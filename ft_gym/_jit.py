"""The decorators that compile kernels with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

from ft_gym._kernel_cache import KernelCache

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _compile(function: _Function, **options: bool) -> _Function:
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    dispatcher._cache = KernelCache(function)
    return dispatcher


def kernel(function: _Function) -> _Function:
    """Compile a serial function that releases the GIL and allocates nothing.

    Leaving out Numba's runtime spares an atomic reference count for each array in each call, so
    a kernel takes its working memory as arguments and copies with loops, not slice assignment.
    """
    return _compile(function, _nrt=False)


def inlined(function: _Function) -> _Function:
    """A kernel so small that callers should absorb it."""
    return _compile(function, _nrt=False, forceinline=True)
