"""Weights files: safetensors, with a label that says what they are for. Nothing is unpickled."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, PrivateAttr, model_validator

from agents._upgrades import upgrade_label, upgrade_weights
from agents.identity import code_digest
from agents.runs.parts import find, find_function, is_part_name, pack_parts, unpack_parts
from ft_gym._errors import InputError, check_format
from ft_gym.rules.variants import Rules, make_rules

Arrays = dict[str, NDArray[Any]]

WEIGHTS_FORMAT = 1
MAX_WEIGHTS_BYTES = 256 << 20
MAX_CHECKPOINT_BYTES = 4096 << 20
DEFAULT_NETWORK = "agents.networks:MoveNetwork"

_KEY = "ft-gym"
_LONGEST_NAME = 500
_BASE_64 = r"^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?$"


class Experience(BaseModel, frozen=True):
    """The chosen games that weights have learned from. Random training deals need no record.

    Attributes:
        deals: Sets of deals, each named as for `--deals`.
        starts: For each position, its deal's number or 0, and its evidence (see `held_out`) in
            base 64.
    """

    deals: list[str] = []
    starts: list[tuple[int, Annotated[str, Field(pattern=_BASE_64)]]] = []

    def __bool__(self) -> bool:
        return bool(self.deals or self.starts)

    def __or__(self, other: "Experience | None") -> "Experience":
        both = ((name, [*ours, *getattr(other, name, ())]) for name, ours in self)
        return Experience(**{name: list(dict.fromkeys(items)) for name, items in both})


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
        coach_calibration: The same for its play as a coach, if that has been fitted too.
        learned_from: Their experience, with that of every run and teacher before them. Weights
            from before 0.3.0 have `None`.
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
    coach_calibration: list[FiniteFloat] | None = Field(None, min_length=5, max_length=5)
    learned_from: Experience | None = None

    # The keyword arguments of the observation function, once the user has named that function.
    # No file can set this.
    _observation_args: dict[str, Any] | None = PrivateAttr(None)
    # Nor can a file set this: the class that makes an agent of the network, its arguments, and
    # whether it sees the stock.
    _agent: tuple[str, dict[str, Any], bool] | None = PrivateAttr(None)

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

    def calibration_for(self, coaches: bool) -> list[float] | None:
        """The calibration of a coach or of a planner. The two play nearly alike."""
        return (coaches and self.coach_calibration) or self.calibration

    def observing_with(self, name: str, args: Mapping[str, Any] | None = None) -> Self:
        """This label with an observation that the user named, which `observer` may then give."""
        label = self.model_copy(update={"observation": name})
        label._observation_args = dict(args or {}) if is_part_name(name) else None
        return label

    def played_by(self, agent: Any) -> Self:
        """This label with a config's `[agent]`, which its weights then play through."""
        label = self.model_copy()
        if name := agent.agent_class:
            peeks = self.stock == "open" or bool(getattr(find(name, "agent"), "sees_stock", False))
            label._agent = name, agent.args or {}, peeks
        return label

    @property
    def agent(self) -> tuple[str, dict[str, Any], bool] | None:
        """The run's `agent.class`, its `args` and `sees_stock`, if it was opened by its folder."""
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

    def code_digests(self) -> list[str]:
        """A digest of each of the user's parts that takes part in playing."""
        parts: list[tuple[Any, Any]] = []
        if self.network_class != DEFAULT_NETWORK:
            parts.append((find(self.network_class, "network"), self.network_args))
        if is_part_name(self.observation):
            parts.append((self.observer, None))
        if self._agent:
            parts.append((find(self._agent[0], "agent"), self._agent[1]))
        return [f"{code_digest(part, args)} {args}" for part, args in parts]

    @property
    def env_kwargs(self) -> dict[str, Any]:
        """The arguments of an environment like the one that the weights were trained in."""
        shared = {"variant", "capacity", "auto_home", "stock", "mask", "skip_forced"}
        return self.model_dump(include=shared) | {"observation": self.observer}


class Weights(NamedTuple):
    """A network's arrays by name, with their label."""

    label: Label
    arrays: Arrays


def checksum(arrays: Arrays) -> str:
    """A hash of some weights, whatever their label."""
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(name.encode() + arrays[name].tobytes())
    return digest.hexdigest()


def pack(arrays: Arrays, metadata: Mapping[str, Any]) -> bytes:
    """The bytes of a safetensors file, with JSON metadata, a version and a checksum."""
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    header = {"format": WEIGHTS_FORMAT, "sha256": checksum(arrays), **metadata}
    return safetensors.numpy.save(arrays, {_KEY: json.dumps(header)})


def unpack(data: bytes, source: object) -> tuple[Arrays, dict[str, Any]]:
    """The arrays and metadata of `pack`; `source` names them in errors."""
    try:
        arrays = safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError):
        raise InputError(f"{source} is cut short, damaged or not a safetensors file.") from None
    try:
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        metadata = json.loads(header["__metadata__"][_KEY])
        version, stated = metadata["format"], metadata["sha256"]
    except (KeyError, RecursionError, TypeError, ValueError):
        raise InputError(f"{source} was not written by ft-gym.") from None
    check_format(source, version, WEIGHTS_FORMAT)
    if stated != checksum(arrays):
        raise InputError(f"{source} is damaged: its contents do not match its checksum.")
    return arrays, metadata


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
    arrays, metadata = unpack(data, source)
    try:
        label = Label.model_validate(upgrade_label(metadata.get("label")))
    except ValueError:
        raise InputError(f"{source} does not hold weights that this release can play.") from None
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise InputError(f"{source} holds weights that are not finite numbers.")
    return Weights(label, upgrade_weights(arrays, label))
