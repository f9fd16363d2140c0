"""Training configs: TOML files, checked, any value of which the command line can replace."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from ft_gym._errors import InputError, choose, quote, unknown
from ft_gym._files import read_text
from ft_gym.rules.deals import DEAL_SETS, parse_deals
from ft_gym.rules.variants import Rules, make_rules

DEFAULT_CONFIG = "ppo"
ALGORITHMS = ("ppo", "dqn", "planner", "distil")

Fraction = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Games = Annotated[int, Field(ge=1, le=16_384)]
BatchSize = Annotated[int, Field(ge=2, le=65_536)]
Capacity = Annotated[int, Field(ge=1_000, le=10_000_000)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _deal_text(value: object) -> str:
    """Deals as `--deals` names them, but never from a file: a run must describe itself."""
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    parse_deals(text)
    return text


def _refuse_test_deals(text: str) -> str:
    if any(deal in DEAL_SETS["test-10k"] for deal in parse_deals(text)):
        raise InputError("Deals 1-10000 are for testing, so no run may learn or choose on them.")
    return text


class Environment(_Section):
    variant: str = "forty-thieves"
    capacity: str | None = None
    auto_home: str = "safe"
    stock: str = "hidden"
    observation: str = "features-1"
    mask: str = "useful-1"
    reward: str = "shaped-1"
    skip_forced: bool = True
    deals: str | None = None

    @field_validator("stock", "observation", "mask", "reward", mode="before")
    @classmethod
    def _with_version(cls, value: object, context: Any) -> str:
        from ft_gym.mdp import masks, observations, rewards

        names = {
            "stock": {name: name for name in observations.STOCKS},
            "observation": {k: v for k, v in observations.OBSERVATIONS.items() if k != "state"},
            "mask": masks.MASKS,
            "reward": rewards.REWARDS,
        }[context.field_name]
        return names[choose(context.field_name, value, names)]

    @field_validator("deals", mode="before")
    @classmethod
    def _training_deals(cls, value: object) -> str | None:
        return None if value is None else _refuse_test_deals(_deal_text(value))

    @model_validator(mode="after")
    def _playable(self) -> Self:
        make_rules(self.variant, self.capacity, self.auto_home)
        return self

    @property
    def rules(self) -> Rules:
        return make_rules(self.variant, self.capacity, self.auto_home)


class Network(_Section):
    width: int = Field(default=64, ge=32, le=512, multiple_of=32)


class Shaping(_Section):
    win_bonus: Weight = 0.0  # on top of the environment's reward
    final_weight: Fraction = 1.0  # the environment's reward fades to this share of itself


class PPO(_Section):
    games: Games = 512
    rollout: int = Field(default=32, ge=2, le=1024)
    batch_size: BatchSize = 1024
    epochs: int = Field(default=1, ge=1, le=100)
    learning_rate: Positive = 0.0015
    gamma: Fraction = 0.997
    gae_lambda: Fraction = 0.8
    clip_range: Positive = 0.2
    entropy: Weight = 0.005
    value_weight: Weight = 0.5
    max_grad_norm: Positive = 1.0


class DQN(_Section):
    games: Games = 512
    buffer_size: Capacity = 100_000
    learning_starts: int = Field(default=20_000, ge=0)
    batch_size: BatchSize = 512
    gradient_steps: int = Field(default=1, ge=1, le=1000)
    learning_rate: Positive = 0.001
    gamma: Fraction = 0.997
    n_steps: int = Field(default=4, ge=1, le=64)
    target_update: int = Field(default=8_000, ge=1)
    first_epsilon: Fraction = 0.05
    last_epsilon: Fraction = 0.002
    temperature: Weight = 0.02
    gap: float = Field(default=0.5, ge=0, lt=1)
    exploration_fraction: float = Field(default=0.1, gt=0, le=1)
    max_grad_norm: Positive = 10.0


class Planner(_Section):
    games: Games = 128
    first_positions: int = Field(default=80, ge=1, le=1_000_000)
    last_positions: int = Field(default=250, ge=1, le=1_000_000)
    first_trace: Fraction = 0.65
    last_trace: Fraction = 0.5
    first_consolation: Fraction = 0.6
    last_consolation: Fraction = 0.3
    buffer_size: Capacity = 100_000
    reuse: Positive = 2.5
    batch_size: BatchSize = 512
    learning_rate: Positive = 0.0008
    weight_decay: Weight = 0.05
    averaging: float = Field(default=0.985, ge=0, lt=1)


class Distil(_Section):
    teacher: str = "planner"
    games: Games = 64
    buffer_size: Capacity = 400_000
    reuse: Positive = 8.0
    batch_size: BatchSize = 512
    learning_rate: Positive = 0.002


class Validation(_Section):
    deals: str = "validation"
    times: int = Field(default=10, ge=1, le=10_000)

    @field_validator("deals", mode="before")
    @classmethod
    def _held_out(cls, value: object) -> str:
        return _refuse_test_deals(_deal_text(value))


class Compare(_Section):
    deals: str = "test"
    agents: list[str] = ["random", "greedy", "lookahead"]
    solver_deals: int = Field(default=200, ge=0)
    solver_seconds: Positive = 0.5

    _checked = field_validator("deals", mode="before")(_deal_text)


class Config(_Section):
    format: Literal[1] = 1
    name: str = "run"
    algorithm: str = "ppo"
    seed: int = Field(default=0, ge=0, lt=2**32)
    steps: int = Field(default=10_000_000, ge=1, le=10**13)
    threads: int = Field(default=1, ge=1, le=256)
    device: str = Field(default="auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")
    init: str | None = None
    checkpoint_seconds: Positive = 60.0
    env: Environment = Environment()
    network: Network = Network()
    shaping: Shaping = Shaping()
    ppo: PPO = PPO()
    dqn: DQN = DQN()
    planner: Planner = Planner()
    distil: Distil = Distil()
    validation: Validation = Validation()
    compare: Compare = Compare()

    @field_validator("algorithm", mode="before")
    @classmethod
    def _known(cls, value: object) -> str:
        return choose("algorithm", value, ALGORITHMS)

    @field_validator("name", mode="before")
    @classmethod
    def _one_folder(cls, value: object) -> str:
        name = str(value).strip()
        if not re.fullmatch(r"[^./\\\x00-\x1f][^/\\\x00-\x1f]{0,99}", name):
            raise InputError(
                f"The name {quote(value)} cannot name a folder: use 1 to 100 characters, "
                "with no slash and no dot at the start."
            )
        return name

    def relevant(self) -> dict[str, Any]:
        """Every value that bears on this algorithm, defaults included."""
        unused = set(ALGORITHMS) - {self.algorithm}
        if self.algorithm not in ("ppo", "dqn"):
            unused.add("shaping")
        return self.model_dump(exclude=unused, exclude_none=True)

    def to_toml(self) -> str:
        return tomli_w.dumps(self.relevant())


def flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value with its dotted key."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


_KEYS = [key for key, _ in flattened(Config().model_dump())]


def _checked_key(key: str) -> str:
    key = key.strip().lower().replace("-", "_")
    if key in _KEYS:
        return key
    if homes := [known for known in _KEYS if known.endswith("." + key.rpartition(".")[2])]:
        raise InputError(f"Unknown config key {quote(key)}; did you mean {' or '.join(homes)}?")
    raise unknown("config key", key, _KEYS)


def _parse_override(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"A setting is KEY=VALUE, as in ppo.games=256, not {quote(text)}.")
    key = _checked_key(key)
    try:
        parsed = tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value.strip()
    return key, value.strip() if key in ("name", "init") and value.strip()[0].isdigit() else parsed


def make_config(values: Mapping[str, Any], overrides: Sequence[str] = ()) -> Config:
    """Check nested values, after replacing those that `KEY=VALUE` overrides name."""
    nested: dict[str, Any] = {}
    given = [(_checked_key(key), value) for key, value in flattened(values)]
    for key, value in given + [_parse_override(text) for text in overrides]:
        section, _, field = key.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[field] = value
    try:
        return Config.model_validate(nested)
    except ValidationError as failure:
        error = failure.errors()[0]
        key = ".".join(map(str, error["loc"]))
        if error["type"] == "value_error":
            raise InputError(f"Config {key}: {error['ctx']['error']}") from None
        wanted = error["msg"].removeprefix("Input ").removeprefix("String ")
        raise InputError(f"Config {key} {wanted}, not {quote(error['input'])}.") from None


def _shipped_configs() -> dict[str, Path]:
    package = Path(__file__).parent.parent
    folder = package / "_configs" if (package / "_configs").is_dir() else package.parent / "configs"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def config_path(name: str | os.PathLike[str] | None) -> Path:
    """A config file, or one of ours by name: `mini-ppo`, or `configs/mini-ppo.toml` anywhere."""
    path, shipped = Path(name or DEFAULT_CONFIG), _shipped_configs()
    if name and path.is_file():
        return path
    if str(path.parent) not in (".", "configs"):
        raise InputError(f"There is no config file {path}.")
    if path.name.removesuffix(".toml") not in shipped:
        raise unknown("config", path.name.removesuffix(".toml"), shipped)
    return shipped[path.name.removesuffix(".toml")]


def load_config(name: str | os.PathLike[str] | None, overrides: Sequence[str] = ()) -> Config:
    """Read a config. Unless it says otherwise, a run is named after the file."""
    path = config_path(name)
    try:
        values = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    if not values:
        raise InputError(f"{path} is empty; a config needs at least one value.")
    return make_config({"name": path.stem.lstrip(".") or "run", **values}, overrides)
