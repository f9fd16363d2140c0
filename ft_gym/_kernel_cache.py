"""Keeps compiled kernels on disk, under a hash of their sources.

Numba's own cache looks only at a kernel's file, so it would keep running old rules after an edit
or an upgrade elsewhere. Ours is keyed on every project file that the kernel's module imports,
directly or not. Without a writable folder, kernels are compiled afresh in each process.
"""

import ast
import contextlib
import functools
import hashlib
import importlib.util
import os
import pickle
import re
import shutil
import sys
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numba
from llvmlite import binding as llvm
from numba.core import caching, compiler, serialize

UNUSED_DAYS = 14  # after which the kernels of other sources are removed

_ROOT = Path(__file__).parent.parent
_PACKAGES = ("ft_gym", "agents")
# Parsing whole files would add a tenth of a second to every start, so only these lines are parsed.
_IMPORT = re.compile(
    r"^ *(from (?:\.|ft_gym|agents)[\w.]* import (?:\([^)]*\)|.*)|import .*(?:ft_gym|agents).*)",
    re.MULTILINE,
)
_CACHE_FOLDER = re.compile(r"(ft_gym|agents)\.[\w.]+-[0-9a-f]{16}")
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def cache_folder() -> Path:
    """Where compiled kernels are kept: `FT_GYM_CACHE`, or the user's cache folder."""
    if chosen := os.environ.get("FT_GYM_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "ft-gym"


@functools.cache
def _source_file(module: str) -> Path | None:
    """The file of one of the project's modules or packages; `None` for any other name."""
    if module.partition(".")[0] not in _PACKAGES:
        return None
    path = _ROOT.joinpath(*module.split("."))
    return next(filter(Path.is_file, [path.with_suffix(".py"), path / "__init__.py"]), None)


def _imported_names(statement: str, package: str) -> list[str]:
    """Everything that an import statement in `package` names, if it is a module."""
    try:
        node = ast.parse(statement).body[0]
    except SyntaxError:  # prose in a docstring
        return []
    if isinstance(node, ast.ImportFrom):
        base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
        return [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []


@functools.cache
def _read_module(module: str) -> tuple[str, list[str]]:
    """A module's source, and the project's modules that it imports."""
    if (path := _source_file(module)) is None:
        return "", []
    source = path.read_text(encoding="utf-8")
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    names = (name for line in _IMPORT.findall(source) for name in _imported_names(line, package))
    return source, list(filter(_source_file, names))


@functools.cache
def sources_hash(module: str) -> str:
    """A hash of a module and of every project file that it imports, directly or not."""
    reached, waiting = set(), [module]
    while waiting:
        if (name := waiting.pop()) not in reached:
            reached.add(name)
            waiting += _read_module(name)[1]
    text = "\0".join(_read_module(name)[0] for name in sorted(reached))
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@functools.cache
def _mark_as_used(folder: Path) -> None:
    with contextlib.suppress(OSError):
        os.utime(folder)


@functools.cache
def _before_first_compile() -> None:
    """Say why there is a wait, and clear out old kernels.

    Two installed releases may share the cache, so other sources' kernels go only once unused.
    """
    print("Compiling kernels; this happens once and can take minutes.", file=sys.stderr)
    oldest = time.time() - UNUSED_DAYS * 24 * 3600
    with contextlib.suppress(OSError):
        for folder in cache_folder().iterdir():
            if _CACHE_FOLDER.fullmatch(folder.name) and folder.stat().st_mtime < oldest:
                shutil.rmtree(folder, ignore_errors=True)


def compiled_for_kernels(kernel: Any, signature: Any) -> Any:
    """The form of a kernel that other kernels call, which is loaded or made if need be."""
    twin = kernel.for_kernels()
    twin.compile(signature)
    return twin.overloads[signature]


class Outlined(NamedTuple):
    """A kernel that others call by a symbol, which differs from one compilation to the next."""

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


def linked_code(result: Any) -> Any:
    """The LLVM module of a compiled kernel, as Numba would copy it into a caller."""
    return type(result.library)._get_module_for_linking(result.library)


class KernelCache(caching.NullCache):
    """One file for each kernel and signature, so that processes never race on an index.

    A file starts with a checksum of the rest, because damaged machine code would crash the process.

    Args:
        function: The kernel.
        use: Whether Python calls this form of it, or kernels, which link it in or know its address.
        sources: The `sources_hash` of its module.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        use: Literal["python", "linked", "outlined"],
        sources: str,
    ) -> None:
        self._module, self._name, self._use = function.__module__, function.__name__, use
        self._folder = f"{function.__module__}-{sources}"

    def _path(self, signature: Any, codegen: Any) -> Path:
        build = (numba.__version__, sys.version, numba.config.BOUNDSCHECK, codegen.magic_tuple())
        key = hashlib.sha256(repr((signature, self._use, build)).encode()).hexdigest()[:16]
        return cache_folder() / self._folder / f"{self._name}-{key}.nbc"

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's cache would now load its whole compiler, which takes most of a second and which
        # finished code that allocates nothing has no use for.
        path, data = self._path(signature, context.codegen()), b""
        with contextlib.suppress(OSError):
            data = path.read_bytes()
        checksum, compiled = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
        if checksum != hashlib.sha256(compiled).digest():
            _before_first_compile()
            return None
        _mark_as_used(path.parent)
        callees, parts = pickle.loads(compiled)
        for symbol, callee in callees.items():
            _outlined[symbol], found = callee, callee.compiled()
            address = found.library.get_pointer_to_function(found.fndesc.mangled_name)
            llvm.add_symbol(symbol, address)
        return self._offer(signature, compiler.CompileResult._rebuild(context, *parts))

    def _offer(self, signature: Any, result: Any) -> Any:
        """Have the callers of an outlined kernel link nothing in, and find it by its symbol."""
        if self._use == "outlined":
            _outlined[result.fndesc.mangled_name] = Outlined(self._module, self._name, signature)
            result.library._get_module_for_linking = lambda: llvm.parse_assembly("")
        return result

    def save_overload(self, signature: Any, result: Any) -> None:
        path = self._path(signature, result.codegen)
        compiled = serialize.dumps((outlined_callees(linked_code(result)), result._reduce()))
        self._offer(signature, result)
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            # Not `tempfile`, whose files only their owner may read, whatever the umask.
            partial = path.with_name(uuid.uuid4().hex)
            partial.write_bytes(hashlib.sha256(compiled).digest() + compiled)
            partial.replace(path)
