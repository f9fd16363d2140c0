"""Weights files: safetensors, with a label that says what they are for. Nothing is unpickled."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from ft_gym._errors import InputError, quote
from ft_gym.rules.variants import Rules, make_rules

Arrays = dict[str, NDArray[Any]]

WEIGHTS_FORMAT = 1
MAX_WEIGHTS_BYTES = 256 << 20
_KEY = "ft-gym"


class Label(BaseModel):
    """The environment that weights were made for, and how they came about."""

    model_config = ConfigDict(frozen=True)

    algorithm: Literal["ppo", "dqn", "planner", "distil"]
    variant: str
    capacity: str
    auto_home: str
    stock: Literal["hidden", "open"]
    observation: Literal["features-1"]
    mask: Literal["legal", "useful-1"]
    width: int = Field(ge=32, le=512, multiple_of=32)
    teacher: str | None

    @property
    def rules(self) -> Rules:
        return make_rules(self.variant, self.capacity, self.auto_home)


class Weights(NamedTuple):
    label: Label
    arrays: Arrays


def _checksum(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(name.encode() + arrays[name].tobytes())
    return digest.hexdigest()


def pack(arrays: Arrays, notes: Mapping[str, Any]) -> bytes:
    """Arrays and JSON notes as the bytes of a safetensors file, with a version and a checksum."""
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    header = {"format": WEIGHTS_FORMAT, "sha256": _checksum(arrays), **notes}
    return safetensors.numpy.save(arrays, {_KEY: json.dumps(header)})


def unpack(data: bytes, source: object) -> tuple[Arrays, dict[str, Any]]:
    """The arrays and notes of `pack`; `source` names them in errors."""
    try:
        arrays = safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError):
        raise InputError(f"{source} is cut short, damaged or not a safetensors file.") from None
    try:
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        notes = json.loads(header["__metadata__"][_KEY])
        version, checksum = notes["format"], notes["sha256"]
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{source} was not written by ft-gym.") from None
    if version != WEIGHTS_FORMAT:
        raise InputError(
            f"{source} has format {quote(version)}, and this release reads format {WEIGHTS_FORMAT}."
        )
    if checksum != _checksum(arrays):
        raise InputError(f"{source} is damaged: its contents do not match its checksum.")
    return arrays, notes


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_WEIGHTS_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_WEIGHTS_BYTES >> 20} MB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def pack_weights(weights: Weights) -> bytes:
    return pack(weights.arrays, {"label": weights.label.model_dump()})


def unpack_weights(data: bytes, source: object) -> Weights:
    arrays, notes = unpack(data, source)
    try:
        label = Label.model_validate(notes.get("label"))
        make_rules(label.variant, label.capacity, label.auto_home)
    except ValueError:
        raise InputError(f"{source} does not hold weights that this release can play.") from None
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise InputError(f"{source} holds weights that are not finite numbers.")
    return Weights(label, arrays)
