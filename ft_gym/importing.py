"""Finding the functions and classes that users name as `module:attribute`."""

import functools
import importlib
import os
import sys
from typing import Any

from ft_gym._errors import InputError, quote

__all__ = ["import_object", "object_name"]


def import_object(name: str, what: str = "object") -> Any:
    """Import what `module:attribute` names. The working directory is searched last.

    An error that the module itself raises, a failed import of another module included, is left as
    it is, so that its traceback leads into the user's code.

    Args:
        name: For example `my_package.rewards:tidy`. The attribute may have dots too.
        what: What the object is to be, for messages: `reward`, `network` and so on.

    Raises:
        InputError: If the name is malformed, or its module or attribute does not exist.
    """
    module_name, _, attribute = name.strip().partition(":")
    if not all(part.isidentifier() for part in f"{module_name}.{attribute}".split(".")):
        raise InputError(
            f"The {what} {quote(name)} must be written module:attribute, as in my_module:my_name."
        )
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    importlib.invalidate_caches()  # the file may have been written a moment ago
    try:
        found: Any = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise
        advice = " Leave out the .py." if module_name.endswith(".py") else ""
        raise InputError(
            f"Cannot import the {what} {name}: there is no module {error.name}, "
            f"installed or in {os.getcwd()}.{advice}"
        ) from None
    try:
        return functools.reduce(getattr, attribute.split("."), found)
    except AttributeError:
        raise InputError(
            f"Cannot import the {what} {name}: {module_name} has no attribute {attribute}."
        ) from None


def object_name(thing: object) -> str:
    """The `module:attribute` of a function or class; for any other object, that of its class.

    A `functools.partial` has the name of its function. `import_object` cannot find a lambda, or
    anything that was defined inside a function, by its name.
    """
    named: Any = thing.func if isinstance(thing, functools.partial) else thing
    if not hasattr(named, "__qualname__"):
        named = type(named)
    return f"{getattr(named, '__module__', None) or type(named).__module__}:{named.__qualname__}"
