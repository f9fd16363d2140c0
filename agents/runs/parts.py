"""A user's own parts (network, observation, reward, algorithm), and the names that they go by.

Configs and weights store a part as `module:attribute`. An object that no import would find, such
as a lambda or a class from a notebook, gets a name of that form too. That name holds in this
process, and in the workers that a config or a label is sent to.
"""

import contextlib
import functools
import inspect
import itertools
import operator
import pickle
import re
import sys
import threading
import traceback
from collections.abc import Iterable, Mapping
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from ft_gym._errors import InputError, quote
from ft_gym.importing import import_object, object_name

PART_NAME = re.compile(r"\w+(?:\.\w+){0,31}:\w+(?:\.\w+){0,31}")

_MAIN = "__main__"
_FUNCTION_PARAMETERS = {"observation": ["states"], "reward": ["before", "after"]}
_MAIN_GUARD = re.compile(rb"^if __name__\s*==", re.MULTILINE)
_given: dict[str, Any] = {}  # parts that an import in this process would not find
_used: dict[str, Any] = {}  # every part that was named or found, for sending to workers
_received: dict[str, bytes] = {}  # copies from the parent, for a node that lacks their modules
_offered: dict[Path, None] = {}  # folders that have not been trusted, and may hold a run's modules
trust_every_run = threading.Event()  # set by `--trust`


def offer_modules(run: Path, trusted: bool) -> None:
    """Note that a run's modules may lie in its folder or beside it. Only trust lets them run."""
    folders = [run.resolve(), run.resolve().parent]
    if trusted or trust_every_run.is_set():
        sys.path += [str(folder) for folder in folders if str(folder) not in sys.path]
    else:
        _offered.update(dict.fromkeys(folders))


def is_part_name(value: object) -> bool:
    """Whether a value has the form `module:attribute`."""
    return isinstance(value, str) and PART_NAME.fullmatch(value) is not None


def _script_module() -> str:
    """The running script's name as a module, if importing it would not run it again."""
    with contextlib.suppress(AttributeError, OSError, TypeError):
        path = Path(sys.modules[_MAIN].__file__).resolve()  # type: ignore[arg-type]
        folder = Path.cwd() if path.is_relative_to(Path.cwd()) else path.parent
        names = path.relative_to(folder).with_suffix("").parts
        importable = all(name.isidentifier() and name != _MAIN for name in names)
        if importable and _MAIN_GUARD.search(path.read_bytes()):
            return ".".join(names)
    return _MAIN


def name_of(part: Any) -> str:
    """The `module:attribute` under which `find` gives back a class or function."""
    if known := [name for name, other in _given.items() if other is part]:
        return known[0]
    module, _, attribute = re.sub(r"[^\w.:]", "", object_name(part)).partition(":")
    try:
        importable = operator.attrgetter(attribute)(sys.modules[module]) is part
    except (AttributeError, KeyError):
        importable = False
    name = f"{_script_module() if module == _MAIN else module}:{attribute}"
    if not importable:  # a number is no attribute, so the name cannot come to mean another object
        name = next(f"{name}.{n}" for n in itertools.count(1) if f"{name}.{n}" not in _given)
    if not importable or not name.startswith(f"{module}:"):
        _given[name] = part
    _used[name] = part
    return name


def _import(name: str, what: str) -> Any:
    module, _, attribute = name.partition(":")
    failure = f"Cannot import the {what} {name}"
    if module.endswith(f".{_MAIN}"):
        raise InputError(f"{failure}: that module is a program.")
    try:
        with contextlib.redirect_stdout(sys.stderr):
            return import_object(name, what)
    except InputError:
        package = module.partition(".")[0]
        untrusted = [str(folder) for folder in _offered if str(folder) not in sys.path]
        if package not in sys.modules and (found := PathFinder.find_spec(package, untrusted)):
            raise InputError(
                f"{failure}: it came with a run, as {found.origin or package}. Read that code, and "
                "then give --trust, or from Python use Run.open(folder, trust=True)."
            ) from None
        if module != _MAIN and not attribute.rpartition(".")[2].isdigit():
            raise
        raise InputError(
            f"{failure}: it was an object of the program that trained the run. Use the run from "
            "that program, or train with a part from the top level of a module."
        ) from None
    except (Exception, SystemExit) as error:
        trace = traceback.TracebackException.from_exception(error)
        trace.stack[:] = [frame for frame in trace.stack[2:] if "importlib" not in frame.filename]
        raise InputError(f"{failure}:\n{''.join(trace.format()).rstrip()}") from error


def find(name: str, what: str) -> Any:
    """The object that `module:attribute` names. It is imported, and never called.

    Args:
        name: The module is looked for on Python's path, and then in the current folder.
        what: The kind of part, for error messages: `network`, `reward` and so on.

    Raises:
        InputError: It cannot be imported. If its module raised, the message has the traceback.
    """
    if not is_part_name(name):
        raise InputError(f"The {what} must be named as module:attribute, not {quote(name)}.")
    try:
        _used[name] = _given[name] if name in _given else _import(name, what)
    except InputError:
        if name not in _received:
            raise
        _used[name] = _given[name] = pickle.loads(_received[name])
    return _used[name]


def find_function(name: str, what: str, args: Mapping[str, Any] | None = None) -> Any:
    """A built-in's name as it is, or the user's function with `args` as keyword arguments.

    Args:
        name: A built-in's name, or `module:attribute`.
        what: `observation` or `reward`.
        args: What to pass it besides the states.
    """
    if not is_part_name(name):
        return name
    function, given = find(name, what), _FUNCTION_PARAMETERS[what]
    if not callable(function):
        raise InputError(f"The {what} {name} must be a function, not {quote(function)}.")
    try:
        with contextlib.suppress(ValueError):  # compiled functions may have no signature
            inspect.signature(function).bind(*given, **args or {})
    except TypeError as error:
        call = ", ".join([*given, *(f"{key}=..." for key in args or {})])
        raise InputError(f"The {what} {name} cannot be called as ({call}): {error}.") from None
    if args:  # the wrapper keeps the function's attributes, such as `space`
        return functools.update_wrapper(functools.partial(function, **args), function)
    return function


def _by_value(part: Any) -> bytes:
    """A part with its code, and what that uses from its own module."""
    import cloudpickle

    module = sys.modules.get(getattr(part, "__module__", None) or _MAIN)
    if module is None or module.__name__ in (_MAIN, *cloudpickle.list_registry_pickle_by_value()):
        return cloudpickle.dumps(part)
    cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(part)
    finally:
        cloudpickle.unregister_pickle_by_value(module)


def pack_parts(names: Iterable[str | None]) -> dict[str, tuple[bytes, bool]]:
    """For a worker's `unpack_parts`: a copy of each part, and whether it must use that copy."""
    packed = {}
    for name in names:
        if name in _used and not name.startswith(("agents.", "ft_gym.")):
            needed = name in _given or name.startswith(f"{_MAIN}:")
            try:
                packed[name] = _by_value(_used[name]), needed
            except (pickle.PicklingError, TypeError) as error:
                if needed:
                    raise InputError(
                        f"{name} cannot be sent to another process ({error}); "
                        "define it at the top level of a module."
                    ) from error
    return packed


def unpack_parts(packed: Mapping[str, tuple[bytes, bool]]) -> None:
    """Let `find` give the parts that the parent process packed."""
    for name, (copy, needed) in packed.items():
        if needed and (name not in _used or name in _received):
            _given[name] = pickle.loads(copy)
        if name not in _used or name in _received:
            _received[name] = copy
