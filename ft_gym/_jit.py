"""The decorators that compile kernels with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba import types

from ft_gym._kernel_cache import KernelCache

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _widened(kind: Any) -> Any:
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.signed else kind


def _compile(function: _Function, outlined: bool = False, **options: bool) -> _Function:
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    dispatcher._cache = KernelCache(function, outlined)
    if outlined:
        template = dispatcher.get_call_template
        dispatcher.get_call_template = lambda args, kws: template(tuple(map(_widened, args)), kws)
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


def outlined(function: _Function) -> _Function:
    """A kernel so large that callers should only know its address.

    Numba copies a callee into each caller, and optimises it again there. Above a large kernel that
    costs seconds of compiling at every level, and gains nothing. Nor is it compiled anew for each
    constant or narrow integer that a caller passes.
    """
    return _compile(function, outlined=True, _nrt=False)
