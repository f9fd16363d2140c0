"""Whether two agents, runs or jobs are the same. Whatever reuses or pools results asks here.

Each is described by its *ingredients*: a dict of its settings, and of a `digest` of each set of
weights, file of data and piece of the user's code. `agents.runs.held_out` has the other half of an
agent's identity, which is the games that it has learned from.
"""

import collections
import contextlib
import dis
import functools
import hashlib
import importlib.util
import numbers
import os
import random
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np

from ft_gym._errors import quote
from ft_gym.rules.variants import Rules

_Kind = TypeVar("_Kind")
_NOT_THE_USERS = {"agents", "ft_gym", *sys.stdlib_module_names} - {"__main__"}
# A function that uses one of these names is taken to write the files that it mentions.
_WRITING = {"write", "write_text", "write_bytes", "writer", "save", "savez", "dump", "unlink"}
_MODES = {"w", "wb", "a", "ab"}  # and so is one that uses `open` and one of these
_PLACE = "__name__", "__file__"  # where code lies is no part of it
_GENERATORS = np.random.Generator | np.random.RandomState | random.Random
_CONTAINERS = list | dict | set | collections.deque
_working_memory: dict[int, object] = {}  # the containers that were empty when they were first met


def digest(values: Iterable[object]) -> str:
    """Sixteen hexadecimal digits that stand for some values, in their order."""
    hashed = hashlib.sha256()
    for value in values:
        hashed.update(value if isinstance(value, bytes) else f"{value}\n".encode(errors="replace"))
    return hashed.hexdigest()[:16]


def deals_digest(deals: Sequence[int]) -> str:
    """A short name for a list of deals."""
    return f"{len(deals)} with hash {digest(deals)}"


def rules_in_words(rules: Rules) -> str:
    """The part of the rules that weights and maps are made for, as a message names it."""
    return f"{rules.variant.name} with capacity {rules.capacity}"


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """The keys of the ingredients in which two things differ. With none, they are the same."""
    return [key for key in {**new, **old} if old.get(key) != new.get(key)]


def difference_in_words(old: Mapping[str, Any], new: Mapping[str, Any]) -> str | None:
    """The first of their `differences`, as in `seed = 1, not 2`."""
    keys = differences(old, new)
    return f"{keys[0]} = {quote(old.get(keys[0]))}, not {quote(new.get(keys[0]))}" if keys else None


def file_digest(path: str | os.PathLike[str]) -> str | None:
    """The digest of a file, or of the weights in a folder. It is `None` if there are none."""
    with contextlib.suppress(OSError, ValueError):
        files = [Path(path)] if os.path.isfile(path) else sorted(Path(path).glob("*.safetensors"))
        if files and Path(path).name:
            return digest(map(_contents, files))
    return None


def _contents(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def code_digest(part: Any, arguments: object = None) -> str:
    """The digest of a user's function, class or object, with all that it reaches.

    That is its bytecode, and then the functions, modules and values that it refers to, as they are
    in memory, and the files that any of their strings name. Comments, and whatever else its module
    holds, make no difference. Libraries count by name. Working memory does not count: random
    generators, containers that start out empty, and globals that their function assigns.

    Args:
        part: The function, class or object.
        arguments: Its settings. The files that they name count too, unless the part writes files.
    """
    walk = _Walk(part)
    code = walk.digest(part)
    if not walk.writes:
        walk.digest(arguments)
    files = {os.path.realpath(path) for path in walk.named - walk.written if file_digest(path)}
    return digest([code, *sorted(map(str, map(file_digest, files)))])


def reached(part: Any, kind: type[_Kind]) -> list[_Kind]:
    """The objects of some class among all that a user's part reaches, as `code_digest` finds it."""
    (walk := _Walk(part)).digest(part)
    return [thing for thing, _ in walk.done.values() if isinstance(thing, kind)]


@functools.cache
def _is_installed(package: str) -> bool:
    with contextlib.suppress(ImportError, ValueError):
        spec = importlib.util.find_spec(package)
        return bool(spec) and "-packages" in repr(spec)
    return False


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Those of a function, and of the functions and comprehensions inside it."""
    for instruction in dis.get_instructions(code):
        if isinstance(instruction.argval, CodeType):
            yield from _instructions(instruction.argval)
        elif instruction.opname not in ("EXTENDED_ARG", "NOP"):
            yield instruction


class _Walk:
    """One pass over all that a part reaches. The part's own package is never a library."""

    def __init__(self, part: Any) -> None:
        self._package = str(getattr(part, "__module__", "")).partition(".")[0]
        self.done: dict[int, tuple[object, str]] = {}  # holding an object keeps its id its own
        self.named: set[str] = set()
        self.written: set[str] = set()
        self.writes = False

    def _is_users(self, module: str) -> bool:
        package = module.partition(".")[0]
        mine = package == self._package or not _is_installed(package)
        return mine and package not in _NOT_THE_USERS

    def digest(self, thing: Any) -> str:
        if isinstance(thing, str | Path):
            self.named.add(str(thing))
            return repr(os.path.basename(thing) if os.path.isabs(thing) else str(thing))
        if isinstance(thing, numbers.Number | bytes | None):
            return digest([thing])
        if id(thing) not in self.done:
            self.done[id(thing)] = thing, "itself"
            with contextlib.suppress(RecursionError):  # a very long chain counts by its start
                self.done[id(thing)] = thing, digest(map(self.digest, self._pieces(thing)))
        return self.done[id(thing)][1]

    def _pieces(self, thing: Any) -> Iterable[Any]:
        if isinstance(thing, _CONTAINERS) and not thing:
            _working_memory[id(thing)] = thing
        if id(thing) in _working_memory or isinstance(thing, _GENERATORS):
            return ()
        if isinstance(thing, set | frozenset):
            return sorted(map(self.digest, thing))
        if isinstance(thing, list | tuple | dict):
            return list(thing.items() if isinstance(thing, dict) else thing)
        if isinstance(thing, FunctionType):
            return self._function(thing)
        if isinstance(thing, ModuleType):
            return _members(thing) if self._is_users(thing.__name__) else [thing.__name__]
        if isinstance(thing, type):
            users = self._is_users(thing.__module__)
            return [*thing.__bases__, *_members(thing)] if users else [thing.__qualname__]
        if isinstance(thing, property | functools.cached_property):
            return [thing.fget if isinstance(thing, property) else thing.func]
        with contextlib.suppress(Exception):  # it is something like a lock, which holds no data
            if "torch" in sys.modules and isinstance(thing, sys.modules["torch"].Tensor):
                return [thing.detach().cpu().double().numpy().tobytes()]
            if hasattr(type(thing), "__get__") and hasattr(thing, "__wrapped__"):
                return [thing.__wrapped__]  # a static method, or a cached or compiled function
            state = thing.__reduce_ex__(4)  # as pickle would take it apart
            return [list(piece) if isinstance(piece, Iterator) else piece for piece in state]
        return [type(thing)]

    def _function(self, function: FunctionType) -> list[Any]:
        scope, values = function.__globals__, []
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # it has no value yet
                values.append(cell.cell_contents)
        if not self._is_users(scope.get("__name__", "__main__")):
            return [function.__qualname__, *values]
        values += [function.__defaults__, function.__kwdefaults__, *_members(function)]
        steps = list(_instructions(function.__code__))
        ignored = {step.argval for step in steps if step.opname == "STORE_GLOBAL"}
        for at, step in enumerate(steps):
            is_constant = step.opcode in dis.hasconst
            values += [step.opcode, step.argval if is_constant else repr(step.argval).encode()]
            if step.opname == "LOAD_GLOBAL" and step.argval not in {*_PLACE, *ignored}:
                values.append(scope.get(step.argval))
            elif step.opname == "IMPORT_NAME":
                level, names = (before.argval for before in steps[at - 2 : at])
                if level or self._is_users(step.argval):
                    with contextlib.suppress(Exception):  # it will be raised when the code runs
                        values.append(__import__(step.argval, scope, None, names, level))
        texts = {str(value) for value in values if isinstance(value, str | Path)}
        paths = texts | {os.path.join(os.path.dirname(scope.get("__file__", "")), t) for t in texts}
        names = {step.argval for step in steps if step.opcode in dis.hasname}
        writes = names & _WRITING or ("open" in names and texts & _MODES)
        self.writes |= bool(writes)
        (self.written if writes else self.named).update(paths)
        return values


def _members(holder: Any) -> list[tuple[str, Any]]:
    """What a module, class or function defines, less what Python and pydantic note about it."""
    return [
        (name, value)
        for name, value in sorted(vars(holder).items())
        if not name.startswith("__") or isinstance(value, FunctionType)
    ]
