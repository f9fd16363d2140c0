"""All that rests on names which Numba keeps private. `tests/test_jit.py` says which has broken.

Numba's own cache looks only at a kernel's file, so it would keep running old rules after an edit
elsewhere. This one is keyed on `code_hash`. docs/kernels.md explains a kernel's three forms.
"""

import functools
import importlib
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numba
from llvmlite import binding as llvm
from numba import types
from numba.core import caching, compiler, compiler_lock, serialize

from ft_gym import _kernel_cache
from ft_gym._code_hash import code_hash

Form = Literal["python", "linked", "outlined"]
"""Whether Python calls a kernel, or other kernels do, which link it in or know its address."""


def compiled_for_kernels(kernel: Any, signature: Any) -> Any:
    """The form of a kernel that other kernels call, which is loaded or made if need be."""
    twin = kernel.for_kernels()
    twin.compile(signature)
    return twin.overloads[signature]


def symbol(compiled: Any) -> str:
    """The name of a compiled kernel's function, which differs from one compilation to the next."""
    return compiled.fndesc.mangled_name


def linked_code(compiled: Any) -> Any:
    """The LLVM module of a compiled kernel, as Numba would copy it into a caller."""
    return type(compiled.library)._get_module_for_linking(compiled.library)


class Outlined(NamedTuple):
    """A kernel that others call by its symbol."""

    module: str
    name: str
    signature: Any

    def compiled(self) -> Any:
        """Its compiled form."""
        kernel = getattr(importlib.import_module(self.module), self.name)
        return compiled_for_kernels(kernel, self.signature)


_outlined: dict[str, Outlined] = {}  # by each symbol under which it has been met


def outlined_callees(code: Any) -> dict[str, Outlined]:
    """The outlined kernels that an LLVM module calls and does not hold, by their symbols."""
    names = (function.name for function in code.functions if function.is_declaration)
    return {name: _outlined[name] for name in names if name in _outlined}


def described_type(kind: Any) -> Any:
    """One of Numba's types, with the names of a named tuple's fields, which its `repr` lacks."""
    if isinstance(kind, tuple | types.BaseTuple):
        return getattr(kind, "instance_class", None), [described_type(part) for part in kind]
    return repr(kind)


class _Cache(caching.NullCache):
    """Gives a dispatcher one file for each signature, so that processes never race on an index."""

    def __init__(self, dispatcher: Any, form: Form) -> None:
        self._dispatcher, self._form = dispatcher, form
        self._compile, self._paths = dispatcher.compile, functools.cache(self._path)
        dispatcher._cache, dispatcher.compile = self, self._compile_once

    def _path(self, signature: Any) -> Path:
        kernel, processor = self._dispatcher, self._dispatcher.targetctx.codegen().magic_tuple()
        build = (numba.__version__, sys.version, numba.config.BOUNDSCHECK, processor)
        key = code_hash(kernel, described_type(signature), self._form, build, _this_module())
        return _kernel_cache.cache_folder() / kernel.__module__ / f"{kernel.__name__}-{key}.nbc"

    def _compile_once(self, signature: Any) -> Any:
        with compiler_lock.global_compiler_lock:
            if signature in self._dispatcher.overloads:
                return self._compile(signature)
            if _kernel_cache.read(path := self._paths(signature)) is not None:
                return self._compile(signature)
            with _kernel_cache.making(path):
                return self._compile(signature)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's cache would now load its whole compiler, which takes most of a second and which
        # finished code that allocates nothing has no use for.
        if (data := _kernel_cache.read(self._paths(signature))) is None:
            return None
        callees, parts = pickle.loads(data)
        for name, callee in callees.items():
            _outlined[name], found = callee, callee.compiled()
            llvm.add_symbol(name, found.library.get_pointer_to_function(symbol(found)))
        return self._offer(signature, compiler.CompileResult._rebuild(context, *parts))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        data = serialize.dumps((outlined_callees(linked_code(compiled)), compiled._reduce()))
        self._offer(signature, compiled)
        _kernel_cache.write(self._paths(signature), data)

    def _offer(self, signature: Any, compiled: Any) -> Any:
        """Have the callers of an outlined kernel link nothing in, and find it by its symbol."""
        if self._form == "outlined":
            kernel = self._dispatcher
            _outlined[symbol(compiled)] = Outlined(kernel.__module__, kernel.__name__, signature)
            compiled.library._get_module_for_linking = lambda: llvm.parse_assembly("")
        return compiled


@functools.cache
def _this_module() -> str:
    """A hash of how kernels are compiled and kept."""
    functions = (compile_lazily, _widened, _Cache.load_overload, _Cache.save_overload)
    return code_hash(*(function.__code__ for function in functions))


def _widened(kind: Any) -> Any:
    """Spares a kernel from being compiled anew for each constant or narrow integer it is passed."""
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.signed else kind


def compile_lazily(function: Callable[..., Any], form: Form, inline: bool = False) -> Any:
    """A function's dispatcher. `form` is how other kernels call it."""

    def dispatcher(form: Form) -> Any:
        made = numba.njit(
            function,
            error_model="numpy",
            nogil=True,
            forceinline=inline,
            _nrt=False,
            no_cfunc_wrapper=True,
            no_cpython_wrapper=form != "python",
        )
        made.kernel_options = options
        _Cache(made, form)
        return made

    def call_template(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        return kernel.for_kernels().get_call_template(tuple(map(_widened, arguments)), keywords)

    # The code that unpacks Python's arguments often takes longer to compile than the kernel, and
    # most kernels are called only by others. Those call a twin that goes without it.
    options = form, inline
    kernel = dispatcher("python")
    kernel.for_kernels = functools.cache(lambda: dispatcher(form))
    kernel.get_call_template = call_template
    kernel.get_overload = lambda signature: kernel.for_kernels().get_overload(signature)
    return kernel
