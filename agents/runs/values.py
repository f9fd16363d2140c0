"""A config's raw values, from TOML, the command line or Python, as a list of keys and values."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ft_gym._errors import InputError, quote

Key = tuple[str, ...]
Overrides = Mapping[str, Any] | Sequence[str]

MAX_DEPTH = 16
_MAX_INTEGER_BITS = 128
# `tomllib` needs time and memory that grow with the square of a dotted key's length.
_DEEP_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{4 * MAX_DEPTH}}}"""
)
_TOO_DEEP = f"is nested more than {MAX_DEPTH} deep"
_TEXT_KEYS = (("name",), ("init",))  # `name=007` is no number


def parse_toml(text: str, source: object) -> dict[str, Any]:
    """Parse TOML, in time linear in its length. `source` names it in errors."""
    try:
        if _DEEP_KEY.search(text):
            raise RecursionError
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{source} is not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError(f"{source} has a key or a value that {_TOO_DEEP}.") from None
    except ValueError:  # Python converts no integer of more than 4,300 digits
        raise InputError(f"{source} has a number that is far too large.") from None


def normal_spelling(word: str) -> str:
    """One part of a key, whatever its case and separators."""
    return "_".join(word.lower().replace("-", " ").split())


def _plain(value: Any, key: Key, depth: int) -> Any:
    """A value in Python's own types, within the limits on size."""
    if depth > MAX_DEPTH:
        raise InputError(f"The config key {quote('.'.join(key))} {_TOO_DEEP}.")
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, int) and value.bit_length() > _MAX_INTEGER_BITS:
        raise InputError(
            f"The config key {quote('.'.join(key))} has a number that is far too large."
        )
    if isinstance(value, list | tuple | range):
        return [_plain(item, key, depth + 1) for item in value]
    if isinstance(value, Mapping):
        return {name: _plain(item, key, depth + 1) for name, item in value.items()}
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _leaves(key: Key, value: Any) -> Iterator[tuple[Key, Any]]:
    if isinstance(value, Mapping) and len(key) <= MAX_DEPTH:
        for name, inner in value.items():
            # Dots nest, but not within a table of a part's own arguments.
            own = any(normal_spelling(word).endswith("args") for word in key)
            yield from _leaves((*key, *([str(name)] if own else str(name).split("."))), inner)
    else:
        yield key, _plain(value, key, len(key))


def _parse_setting(text: str) -> Iterator[tuple[Key, Any]]:
    """`KEY=VALUE`. The value is read as TOML, or failing that as text."""
    name, equals, written = (part.strip() for part in str(text).partition("="))
    if not equals:
        raise InputError(f"A setting is KEY=VALUE, as in ppo.num_envs=256, not {quote(text)}.")
    key = tuple(name.split("."))
    value: Any = written
    if not (tuple(map(normal_spelling, key)) in _TEXT_KEYS and written[:1].isdigit()):
        try:
            value = parse_toml(f"value = {written}", quote(name))["value"]
        except InputError as error:
            if not isinstance(error.__context__, tomllib.TOMLDecodeError):
                raise
    return _leaves(key, value)


def entries(values: Overrides) -> list[tuple[Key, Any]]:
    """Each value with its key, from nested tables, dotted keys, or `KEY=VALUE` texts."""
    if isinstance(values, Mapping):
        return list(_leaves((), values))
    if not isinstance(values, Sequence):
        raise InputError(f"Give a config's values as a dict, not as {quote(values)}.")
    texts = [values] if isinstance(values, str) else values
    return [entry for text in texts for entry in _parse_setting(text)]


def flattened(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values of a checked config, by their dotted keys."""
    return {".".join(key): value for key, value in entries(values)}
