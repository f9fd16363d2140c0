"""Weights files: safetensors, with a label that says what they are for. Nothing is unpickled."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, PrivateAttr, model_validator

from agents._upgrades import upgrade_label
from agents.runs.parts import find_function, is_part_name, pack_parts, unpack_parts
from ft_gym._errors import InputError, quote
from ft_gym.rules.variants import Rules, make_rules

Arrays = dict[str, NDArray[Any]]

WEIGHTS_FORMAT = 1
MAX_WEIGHTS_BYTES = 256 << 20
MAX_CHECKPOINT_BYTES = 4096 << 20
DEFAULT_NETWORK = "agents.networks:MoveNetwork"

_KEY = "ft-gym"
_LONGEST_NAME = 500


class Label(BaseModel):
    """The environment that weights were made for, what plays them, and how they came about.

    Attributes:
        algorithm: What trained them. It is only a record: playing never imports it.
        player: `network` plays the highest logit of a `Network`, and `search` searches with a
            value network.
        observation: A built-in's name, or that of a user's function; `observer` gives the function.
        width: That of our own networks.
        network_class: The `Network`, as `module:attribute`, and `network_args` its arguments.
        teacher: The agent whose moves they were taught, if there was one.
        calibration: For `search`, the weights that make its chances true, once they are fitted.
    """

    model_config = ConfigDict(frozen=True)

    algorithm: str = Field(max_length=_LONGEST_NAME)
    variant: str
    capacity: str
    auto_home: str
    stock: Literal["hidden", "open"]
    observation: str = Field(max_length=_LONGEST_NAME)
    mask: Literal["legal", "useful-1"]
    width: int = Field(ge=32, le=512, multiple_of=32)
    teacher: str | None
    player: Literal["network", "search"]
    skip_forced: bool
    network_class: str = Field(max_length=_LONGEST_NAME)
    network_args: dict[str, Any]
    calibration: list[FiniteFloat] | None = Field(None, min_length=5, max_length=5)

    # The keyword arguments of the observation function, once the user has named that function.
    # No file can set this.
    _observation_args: dict[str, Any] | None = PrivateAttr(None)
    # Nor can a file set this: the class that makes an agent of the network, and its arguments.
    _agent: tuple[str, dict[str, Any]] | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _playable(self) -> Self:
        from ft_gym.mdp.observations import OBSERVATIONS

        make_rules(self.variant, self.capacity, self.auto_home)
        known = self.observation in OBSERVATIONS.values() or is_part_name(self.observation)
        if not (known and is_part_name(self.network_class)):
            raise ValueError("unknown observation or network")
        if self.network_class == DEFAULT_NETWORK:  # so that the limits on `width` hold for it
            self.network_args["width"] = self.width
        return self

    def __getstate__(self) -> dict[str, Any]:
        observation = None if self._observation_args is None else self.observation
        names = [self.network_class, observation, self._agent[0] if self._agent else None]
        return super().__getstate__() | {"parts": pack_parts(names)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        unpack_parts(state["parts"])
        super().__setstate__(state)

    @property
    def rules(self) -> Rules:
        """The rules that the weights were trained under."""
        return make_rules(self.variant, self.capacity, self.auto_home)

    def observing_with(self, name: str, args: Mapping[str, Any] | None = None) -> Self:
        """This label with an observation that the user named, which `observer` may then give."""
        label = self.model_copy(update={"observation": name})
        label._observation_args = dict(args or {}) if is_part_name(name) else None
        return label

    def played_by(self, agent: Any) -> Self:
        """This label with a config's `[agent]`, which its weights then play through."""
        label = self.model_copy()
        label._agent = (agent.agent_class, agent.args or {}) if agent.agent_class else None
        return label

    @property
    def agent(self) -> tuple[str, dict[str, Any]] | None:
        """The `agent.class` and `agent.args` of the run, if it was opened by its folder."""
        return self._agent

    @property
    def observer(self) -> Any:
        """The environments' `observation` argument: a built-in's name, or the user's function.

        Raises:
            InputError: Only the weights file names the function, and a file is not trusted.
        """
        if is_part_name(self.observation) and self._observation_args is None:
            raise InputError(
                f"These weights need the observation function {self.observation}, and a weights "
                "file cannot have a function called. Keep the file in its run folder, whose "
                "config.toml names the function, or give it as agents.load(..., observation=...)."
            )
        return find_function(self.observation, "observation", self._observation_args)

    @property
    def env_kwargs(self) -> dict[str, Any]:
        """The arguments of an environment like the one that the weights were trained in."""
        shared = {"variant", "capacity", "auto_home", "stock", "mask", "skip_forced"}
        return self.model_dump(include=shared) | {"observation": self.observer}


class Weights(NamedTuple):
    """A network's arrays by name, with their label."""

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
    except (KeyError, RecursionError, TypeError, ValueError):
        raise InputError(f"{source} was not written by ft-gym.") from None
    if version != WEIGHTS_FORMAT:
        raise InputError(
            f"{source} has format {quote(version)}, and this release reads format {WEIGHTS_FORMAT}."
        )
    if checksum != _checksum(arrays):
        raise InputError(f"{source} is damaged: its contents do not match its checksum.")
    return arrays, notes


def read_bytes(path: Path, limit: int = MAX_WEIGHTS_BYTES) -> bytes:
    """A weights file or a checkpoint, if it has at most `limit` bytes."""
    try:
        if path.stat().st_size > limit:
            raise InputError(f"{path} is larger than the limit of {limit >> 20} MB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def pack_weights(weights: Weights) -> bytes:
    """The bytes of a weights file."""
    return pack(weights.arrays, {"label": weights.label.model_dump()})


def unpack_weights(data: bytes, source: object) -> Weights:
    """Check and parse the bytes of a weights file; `source` names them in errors."""
    arrays, notes = unpack(data, source)
    try:
        label = Label.model_validate(upgrade_label(notes.get("label")))
    except ValueError:
        raise InputError(f"{source} does not hold weights that this release can play.") from None
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise InputError(f"{source} holds weights that are not finite numbers.")
    return Weights(label, arrays)
