"""Compiles kernels with Numba, and caches them on disk under a hash of their sources.

Numba's own cache looks only at a kernel's file, so it would keep running old rules after an edit
or an upgrade elsewhere. Ours is keyed on every project file that the kernel's module imports,
directly or not. Without a writable folder, kernels are compiled afresh in each process.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import caching, compiler, serialize

_Function = TypeVar("_Function", bound=Callable[..., Any])
_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(r"^from ((?:ft_gym|agents)[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def cache_folder() -> Path:
    """Where compiled kernels are kept: `FT_GYM_CACHE`, or the user's cache folder."""
    if chosen := os.environ.get("FT_GYM_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "ft-gym"


@functools.cache
def _source(module: str) -> str:
    path = _ROOT.joinpath(*module.split(".")).with_suffix(".py")
    return path.read_text(encoding="utf-8") if path.is_file() else ""


@functools.cache
def _sources_hash(module: str) -> str:
    reached, waiting = set(), [module]
    while waiting:
        name = waiting.pop()
        if name not in reached and _source(name):
            reached.add(name)
            for package, names in _IMPORT.findall(_source(name)):
                waiting += [package, *(f"{package}.{part}" for part in re.findall(r"\w+", names))]
    text = "\0".join(_source(name) for name in sorted(reached))
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@functools.cache
def _announce() -> None:
    print("Compiling kernels; this happens once and can take a minute.", file=sys.stderr)


class _SourceKeyedCache(caching.NullCache):
    """One file for each kernel and signature, so that processes never race on an index."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = function.__name__
        # Hashed at import: a file edited later must not lend its hash to the code now loaded.
        self._folder = f"{function.__module__}-{_sources_hash(function.__module__)}"

    def _path(self, signature: Any, codegen: Any) -> Path:
        build = (numba.__version__, sys.version, numba.config.BOUNDSCHECK, codegen.magic_tuple())
        key = hashlib.sha256(repr((signature, build)).encode()).hexdigest()[:16]
        return cache_folder() / self._folder / f"{self._name}-{key}.nbc"

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's cache would now load its whole compiler, which takes most of a second and which
        # finished code that allocates nothing has no use for.
        try:
            compiled = pickle.loads(self._path(signature, context.codegen()).read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):
            _announce()
            return None
        return compiler.CompileResult._rebuild(context, *compiled)

    def save_overload(self, signature: Any, result: Any) -> None:
        path = self._path(signature, result.codegen)
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
                file.write(serialize.dumps(result._reduce()))
            os.replace(file.name, path)


def _compile(function: _Function, **options: bool) -> _Function:
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    dispatcher._cache = _SourceKeyedCache(function)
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
