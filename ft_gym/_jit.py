"""The decorators that compile kernels with Numba."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba import types

from ft_gym._kernel_cache import KernelCache, sources_hash

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _widened(kind: Any) -> Any:
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.signed else kind


def _compile(function: _Function, outlined: bool = False, **options: bool) -> _Function:
    if numba.config.DISABLE_JIT:
        return function
    options |= {"nogil": True, "no_cfunc_wrapper": True}

    # The code that unpacks Python's arguments often takes longer to compile than the kernel, and
    # most kernels are called only by others. Those call a twin that goes without it.
    @functools.cache
    def for_kernels() -> Any:
        twin = numba.njit(error_model="numpy", no_cpython_wrapper=True, **options)(function)
        twin._cache = KernelCache(function, "outlined" if outlined else "linked", sources)
        return twin

    def call_template(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        arguments = tuple(map(_widened, arguments)) if outlined else arguments
        return for_kernels().get_call_template(arguments, keywords)

    # Hashed at import: a file edited later must not lend its hash to the code now loaded.
    sources = sources_hash(function.__module__)
    dispatcher = numba.njit(error_model="numpy", **options)(function)
    dispatcher._cache = KernelCache(function, "python", sources)
    dispatcher.for_kernels, dispatcher.get_call_template = for_kernels, call_template
    dispatcher.get_overload = lambda signature: for_kernels().get_overload(signature)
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
