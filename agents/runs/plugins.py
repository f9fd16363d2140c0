"""Finds an algorithm by name. Each module of `agents.algorithms` is one, and no list names them.

The algorithms lie above this package, so they are imported only when a config asks for them.
"""

import functools
import importlib
import pkgutil
from pathlib import Path
from typing import Any

from agents.runs.parts import find, is_part_name
from agents.runs.sections import Section, own_part
from ft_gym._errors import InputError, choose, quote

_PACKAGE = "agents.algorithms"


@functools.cache
def built_in_algorithms() -> tuple[str, ...]:
    """The names of the modules in `agents.algorithms`."""
    modules = pkgutil.iter_modules([str(Path(__file__).parent.parent / "algorithms")])
    return tuple(module.name for module in modules if not module.ispkg)


def algorithm_name(value: object) -> str:
    """The name to store for a built-in's name, a `module:attribute` or a class."""
    if not (name := own_part(value)):
        return choose("algorithm", value, built_in_algorithms())
    short = name.partition(":")[2].lower()
    return short if name.lower() == f"{_PACKAGE}.{short}:{short}" else name


def find_algorithm(name: str) -> Any:
    """The `Learner` subclass that a stored name stands for.

    A built-in is the class that is named like its module, such as `PPO` in `ppo`.
    """
    if not is_part_name(name):
        members = vars(importlib.import_module(f"{_PACKAGE}.{name}"))
        return next(member for key, member in members.items() if key.lower() == name)
    found, base = find(name, "algorithm"), importlib.import_module(_PACKAGE).Learner
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"The algorithm {name} is not a subclass of agents.algorithms.Learner.")
    settings = getattr(found, "Settings", None)
    if not (isinstance(settings, type) and issubclass(settings, Section)):
        raise InputError(
            f"The Settings of {name} must be a subclass of Learner.Settings, not {quote(settings)}."
        )
    return found
