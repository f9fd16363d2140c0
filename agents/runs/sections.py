"""The tables that every config has. Each algorithm declares its own table, in its own file."""

import functools
import json
import re
from typing import TYPE_CHECKING, Annotated, Any, Self

import tomli_w
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from agents.runs.parts import find_function, is_part_name, name_of
from agents.runs.values import normal_spelling
from agents.runs.weights import DEFAULT_NETWORK, Experience
from ft_gym._errors import InputError, choose, quote
from ft_gym.rules.deals import DEAL_SETS, parse_deals
from ft_gym.rules.variants import Rules, make_rules

if TYPE_CHECKING:
    from ft_gym.formats.starts import Starts

MAX_GAMES = 16_384

Fraction = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
GameCount = Annotated[int, Field(ge=1, le=MAX_GAMES)]
BatchSize = Annotated[int, Field(ge=2, le=65_536)]
BufferSize = Annotated[int, Field(ge=1_000, le=10_000_000)]

_OUR_NETWORK = re.compile(r"agents\.networks(\.\w+)?:MoveNetwork")


class Section(BaseModel):
    """A table of a config: a frozen pydantic model that refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def config_keys(cls) -> dict[str, str]:
        """This table's keys, by their `normal_spelling`."""
        keys = (field.alias or name for name, field in cls.model_fields.items())
        return {normal_spelling(key): key for key in keys}

    def table(self) -> dict[str, Any]:
        """The values as they are stored."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


def storable(args: dict[str, Any]) -> dict[str, Any]:
    """A part's arguments, if both a config file and a weights file can hold them."""
    for name, value in args.items():
        try:
            tomli_w.dumps(json.loads(json.dumps({name: value}, allow_nan=False)))
        except (TypeError, ValueError):
            raise InputError(
                f"{quote(name)} cannot be {quote(value)}: a run stores its arguments, so they must "
                "be finite numbers, text, true or false, or lists or tables of those."
            ) from None
    return args


Arguments = Annotated[dict[str, Any], AfterValidator(storable)]


def own_part(value: object) -> str | None:
    """The `module:attribute` of a user's part, given as that or as an object; else `None`."""
    if callable(value):
        return name_of(value)
    return str(value).strip() if is_part_name(str(value).strip()) else None


def _deal_text(value: object) -> str:
    """Deals as `--deals` names them. Those of a file are copied, as a run must describe itself."""
    from ft_gym.formats.deal_files import load_deals, names_file

    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    if not isinstance(value, list) and names_file(text):
        return ", ".join(map(str, load_deals(text)))
    parse_deals(text)
    return ", ".join(part.strip() for part in text.split(","))


def _no_test_deals(value: object) -> str:
    text = _deal_text(value)
    if any(deal in DEAL_SETS["test-10k"] for deal in parse_deals(text)):
        raise InputError("Deals 1-10000 are for testing, so no run may learn or choose on them.")
    return text


def _class_name(what: str, value: object) -> str | None:
    name = own_part(value)
    if value is not None and not name:
        raise InputError(f"{what} is named as module:attribute, not {quote(value)}.")
    return name


@functools.lru_cache(maxsize=2)  # each round of a run asks for them
def _playable(texts: tuple[str, ...], rules: Rules, useful: bool) -> Any:
    from ft_gym.formats import starts

    found = starts.load_starts(list(texts), rules)
    return found and starts.playable(found, useful)


class Environment(Section):
    """`[env]`: the arguments of the environment that a run trains in."""

    variant: str = "forty-thieves"
    capacity: str | None = None
    auto_home: str = "safe"
    stock: str = "hidden"
    observation: str = "features-1"
    mask: str = "useful-1"
    reward: str = "shaped-1"
    skip_forced: bool = True
    deals: Annotated[str, BeforeValidator(_no_test_deals)] | None = None
    starts: list[str] | None = None  # given as a file or a list; kept as a line of JSON for each
    observation_args: Arguments | None = None
    reward_args: Arguments | None = None

    @field_validator("stock", "observation", "mask", "reward", mode="before")
    @classmethod
    def _with_version(cls, value: object, context: ValidationInfo) -> str:
        from ft_gym.mdp import masks, observations, rewards

        field = str(context.field_name)
        if field in ("observation", "reward") and (name := own_part(value)):
            return name
        names = {
            "stock": {name: name for name in observations.STOCKS},
            "observation": observations.OBSERVATIONS,
            "mask": masks.MASKS,
            "reward": rewards.REWARDS,
        }[field]
        return names[choose(field, value, names)]

    @field_validator("starts", mode="before")
    @classmethod
    def _copied(cls, value: Any, context: ValidationInfo) -> list[str] | None:
        from ft_gym.formats.starts import starts_as_texts

        if value is None or (isinstance(value, list) and all(isinstance(v, str) for v in value)):
            return value
        return starts_as_texts(value, make_rules(context.data.get("variant")))

    @model_validator(mode="after")
    def _playable(self) -> Self:
        make_rules(self.variant, self.capacity, self.auto_home)
        if self.deals and self.starts:
            raise InputError("Give deals or starts, not both.")
        for part in ("observation", "reward"):
            if getattr(self, f"{part}_args") and not is_part_name(getattr(self, part)):
                raise InputError(f"The built-in {part} takes no {part}_args.")
        return self

    @property
    def rules(self) -> Rules:
        """The variant and the house rules."""
        return make_rules(self.variant, self.capacity, self.auto_home)

    def loaded_starts(self) -> "Starts | None":
        """The positions that games start from, if not from deals, less those that have no move."""
        return self.playable_starts()[0]

    def playable_starts(self) -> "tuple[Starts | None, str | None]":
        """The `loaded_starts`, and a sentence on any that were left out."""
        useful = self.mask != "legal"
        return _playable(tuple(self.starts), self.rules, useful) if self.starts else (None, None)

    def experience(self) -> Experience:
        """The chosen deals or starts, which a run learns from."""
        if not self.starts:
            return Experience(deals=[self.deals] if self.deals else [])
        from agents.runs.held_out import experience_of
        from ft_gym.formats.starts import load_starts

        return experience_of(load_starts(self.starts, self.rules))

    def arguments(self) -> dict[str, Any]:
        """The keyword arguments of any of the environments. This imports the user's functions."""
        return self.model_dump(exclude={"observation_args", "reward_args"}) | {
            "observation": find_function(self.observation, "observation", self.observation_args),
            "reward": find_function(self.reward, "reward", self.reward_args),
        }


class Architecture(Section):
    """`[network]`: ours, of some `width`, or the user's `class` with its `args`."""

    width: int = Field(default=64, ge=32, le=512, multiple_of=32)
    network_class: str | None = Field(default=None, alias="class")
    args: Arguments | None = None

    @field_validator("network_class", mode="before")
    @classmethod
    def _named(cls, value: object) -> str | None:
        name = _class_name("A network", value)
        return None if name and _OUR_NETWORK.fullmatch(name) else name

    @model_validator(mode="before")
    @classmethod
    def _width_of_ours(cls, values: Any) -> Any:
        """`width` is for our network alone, which may also be given it among its `args`."""
        if not isinstance(values, dict):
            return values
        if cls._named(values.get("class")):
            return {key: value for key, value in values.items() if key != "width"}
        if isinstance(args := values.get("args"), dict) and "width" in args:
            rest = {name: value for name, value in args.items() if name != "width"}
            return values | {"width": args["width"], "args": rest or None}
        return values

    @property
    def name(self) -> str:
        """The network's class, as `module:attribute`."""
        return self.network_class or DEFAULT_NETWORK

    def arguments(self) -> dict[str, Any]:
        """The keyword arguments of the network's constructor."""
        return ({} if self.network_class else {"width": self.width}) | (self.args or {})

    def table(self) -> dict[str, Any]:
        unused = "width" if self.network_class else None
        return {key: value for key, value in super().table().items() if key != unused}


class PlayedBy(Section):
    """`[agent]`: the user's `class` that makes an agent of the trained network, with its `args`."""

    agent_class: str | None = Field(default=None, alias="class")
    args: Arguments | None = None

    @field_validator("agent_class", mode="before")
    @classmethod
    def _named(cls, value: object) -> str | None:
        return _class_name("An agent", value)

    @model_validator(mode="after")
    def _has_class(self) -> Self:
        if self.args and not self.agent_class:
            raise InputError("agent.args are those of agent.class, which is not given.")
        return self


class Shaping(Section):
    """`[shaping]`: changes to the environment's reward, for algorithms that learn from it.

    Attributes:
        win_bonus: What a win earns on top of the environment's reward.
        final_weight: The environment's reward fades linearly to this share of itself.
    """

    win_bonus: NonNegative = 0.0
    final_weight: Fraction = 1.0


class Validation(Section):
    """`[validation]`: the fixed deals that a run is judged on, and how often it plays them."""

    deals: Annotated[str, BeforeValidator(_no_test_deals)] = "validation"
    times: int = Field(default=10, ge=1, le=10_000)


class Compare(Section):
    """`[compare]`: the comparison at the end of a run. A solver's budget asks for a search."""

    deals: Annotated[str, BeforeValidator(_deal_text)] = "test"
    agents: list[str] = ["random", "greedy", "lookahead"]
    solver_deals: int | None = Field(default=None, ge=0)
    solver_seconds: Positive | None = None
