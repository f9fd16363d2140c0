"""What each route takes. Forms are checked here, and what they mean by the kernels.

The engine for JavaScript checks requests by the JSON Schemas of these models. So the schema of each
plain value has a `format`, which names its reader there, and says what it `expects`.
"""

import datetime
import functools
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, ValidationError, WithJsonSchema

from agents.planner.progress import MAX_RECENT
from agents.players.registry import FAIR_AGENTS
from ft_gym._errors import IllegalMoveError, InputError, choose
from ft_gym.rules.cards import RANKS, SUITS, parse_card
from ft_gym.rules.dealing import dealt
from ft_gym.rules.deals import parse_deal
from ft_gym.rules.moves import Moves
from ft_gym.rules.notation import parse_move
from ft_gym.rules.positions import POSITION_FORMAT, read_position
from ft_gym.rules.positions import Position as Start
from ft_gym.rules.replaying import replayed
from ft_gym.rules.state import TALON_SLOTS, State, empty_state
from ft_gym.rules.variants import (
    AUTO_HOMES,
    CAPACITIES,
    DEFAULT_VARIANT,
    MAX_COLUMNS,
    VARIANTS,
    Rules,
    make_rules,
)
from ft_gym.rules.wording import ENGLISH, ERRORS, Wording

MAX_MOVES = 4000
IMPOSSIBLE = -1
"""A move that is well spelled, but that no position allows, such as `0-99`."""
GRADES = ("easy", "medium", "hard")

_LONGEST_TEXT = 60  # of a card's name, or of a value that a refusal shows
_CARDS_AND_RANKS = [rank + suit for rank in RANKS for suit in ("", *SUITS)]

ERRORS |= {
    "no_object": "A request must be an object.",
    "no_such_field": "There is no field {field}.",
    "missing_field": "The field {field} is required.",
    "too_many_items": "The field {field} holds at most {most} items.",
    "wrong_value": "The field {field} must be {expects}.",
    "wrong_text": "The field {field} must be {expects}, not {text}.",
    "one_start": "Send exactly one of 'deal' and 'position'.",
}


def _quoted(text: str) -> str:
    return f"'{text[:_LONGEST_TEXT]}{'...' * (len(text) > _LONGEST_TEXT)}'"


def _refusal(fault: Mapping[str, Any]) -> InputError:
    """The error for one of pydantic's findings."""
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
    kind, value, context = fault["type"], fault["input"], fault.get("ctx", {})
    codes = {"extra_forbidden": "no_such_field", "missing": "missing_field"}
    wrong = "wrong_text" if isinstance(value, str) else "wrong_value"
    return ENGLISH.error(
        {
            "code": "too_many_items" if kind == "too_long" else codes.get(kind, wrong),
            "field": _quoted(path.removeprefix(".")),
            "most": f"{context.get('max_length', 0):,}",
            "expects": context.get("error", "a list" if kind == "list_type" else "an object"),
            "text": isinstance(value, str) and _quoted(value),
        }
    )


def _plain(form: str, expects: str, read: Callable[[Any], Any], **schema: Any) -> Any:
    """How to check a plain value. `read` converts it, or else raises or returns `False`."""

    def checked(value: Any) -> Any:
        try:
            found = read(value)
        except (ValueError, TypeError):
            found = False
        if found is False:
            raise ValueError(expects)
        return found

    schema = {"type": "string", "format": form, "expects": expects} | schema
    return Annotated[Any, PlainValidator(checked), WithJsonSchema(schema)]


def _choice(names: Collection[str]) -> Any:
    expects = f"one of {', '.join(names)}"
    return _plain("choice", expects, lambda text: choose("", text, names), enum=list(names))


def _number(kind: str, above: int, most: int, expects: str) -> Any:
    def read(value: Any) -> Any:
        fits = type(value) in (int, float) and above < value <= most
        return fits and (value if kind == "number" else value == int(value) and int(value))

    return _plain("number", expects, read, type=kind, exclusiveMinimum=above, maximum=most)


def _read_tried(text: Any) -> int:
    try:
        return parse_move(text)
    except IllegalMoveError:
        return IMPOSSIBLE


def _read_names(names: Any) -> Any:
    def fits(card: str) -> bool:
        name = names[card]
        return card in _CARDS_AND_RANKS and isinstance(name, str) and len(name) <= _LONGEST_TEXT

    return isinstance(names, dict) and all(map(fits, names)) and names


def _read_date(text: Any) -> Any:
    return (day := datetime.date.fromisoformat(text)).isoformat() == text and day


_A_DEAL = "a whole number from 1 to 10^20 - 1, as text if it is above 2^53"
_A_MOVE = "a move, such as d, w-f, w-3, 3-f, 3-7 or 3-7x2"
_A_VARIANT = f"{', '.join(VARIANTS)}, or a description such as ranks=8,columns=6"
_NUMBER_OR_TEXT = ["integer", "string"]

Deal: Any = _plain("deal", _A_DEAL, parse_deal, type=_NUMBER_OR_TEXT)
After: Any = _plain(
    "after",
    f"0 or {_A_DEAL}",
    lambda n: 0 if str(n) == "0" else parse_deal(n),
    type=_NUMBER_OR_TEXT,
)
Move: Any = _plain("move", _A_MOVE, parse_move)
TriedMove: Any = _plain("tried move", _A_MOVE, _read_tried)
Card: Any = _plain("card", "a card, such as AS, TD or 10d", lambda text: parse_card(text) and text)
VariantName: Any = _plain(
    "variant",
    _A_VARIANT,
    lambda text: text if isinstance(text, str) and "=" in text else choose("", text, VARIANTS),
    names=list(VARIANTS),
)
AgentName: Any = _plain(
    "agent", "an agent that 'about' lists", lambda name: name in FAIR_AGENTS and name
)
Date: Any = _plain("date", "a day, as YYYY-MM-DD", _read_date)
CardNames: Any = _plain(
    "card names",
    f"an object from cards or ranks, such as TD or T, to names of up to {_LONGEST_TEXT} characters",
    _read_names,
    type="object",
    additionalProperties={"type": "string", "maxLength": _LONGEST_TEXT},
    propertyNames={"enum": _CARDS_AND_RANKS},
)
Capacity: Any = _choice(CAPACITIES)
AutoHome: Any = _choice(AUTO_HOMES)
GradeName: Any = _choice(GRADES)
Format: Any = _number("integer", 0, POSITION_FORMAT, "1, the version that this release reads")
FirstColumn: Any = _number("integer", -1, 1, "0 or 1")
Seconds: Any = _number("number", 0, 10**12, "a number above 0")
Positions: Any = _number("integer", 0, 10**12, "a whole number from 1 to 10^12")
Pile = Annotated[list[Card], Field(max_length=TALON_SLOTS)]


class Request(BaseModel):
    """A request with no fields. No request may have a field that it does not declare."""

    model_config = ConfigDict(strict=True, extra="forbid")

    @classmethod
    def read(cls, fields: Any) -> Self:
        """Check what a caller has sent, and raise `InputError` for the first fault in it."""
        if not isinstance(fields, dict):
            raise ENGLISH.error({"code": "no_object"})
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise _refusal(error.errors()[0]) from None

    @property
    def wording(self) -> Wording:
        """How the answer or the refusal is put into words."""
        return ENGLISH


class RulesRequest(Request):
    """The rules of a game."""

    variant: VariantName | None = Field(
        default=None, description=f"{_A_VARIANT}.", examples=[DEFAULT_VARIANT]
    )
    capacity: Capacity | None = Field(
        default=None, description="How long a run may move at once; the variant's own by default."
    )
    auto_home: AutoHome | None = Field(
        default=None,
        description="Which cards go home by themselves after each move; `off` by default.",
    )

    def dealt(self, deal: int) -> Start:
        """A deal under these rules."""
        rules = make_rules(self.variant, self.capacity, self.auto_home)
        return Start(rules, dealt(empty_state(rules), deal), True, deal)


class Position(RulesRequest):
    """Piles list the deepest card first. A card is rank then suit: `AS`, `TD`, `10d`."""

    columns: list[Pile] = Field(max_length=MAX_COLUMNS, description="The cards of each column.")
    waste: Pile | None = Field(
        default=None, description="The whole waste; the last card is on top."
    )
    foundations: Pile | None = Field(default=None, description="The top card of each started pile.")
    stock: Pile | None = Field(
        default=None,
        description="In drawing order. Without it, the cards not listed, in unknown order.",
    )
    deal: Deal | None = Field(default=None, description="Only a label.")
    format: Format | None = Field(default=None, description="The version of this format, 1.")


class GameRequest(RulesRequest):
    """A game: a `deal` or a `position`, and the moves since."""

    deal: Deal | None = Field(
        default=None, description="1 to 10^20 - 1, as PySolFC numbers them; a string above 2^53."
    )
    position: Position | None = Field(
        default=None, description="In place of `deal`. Rules given beside it replace its own."
    )
    moves: list[Move] = Field(
        default=[],
        max_length=MAX_MOVES,
        description="The moves so far, with the automatic ones spelled out, as in `line`.",
    )
    first_column: FirstColumn = Field(
        default=0,
        description="The number of the leftmost column in words. Moves always count from 0.",
    )
    card_names: CardNames = Field(
        default={}, description='What words call cards and ranks: `{"TD": "the 10 of bells"}`.'
    )

    @property
    def wording(self) -> Wording:
        return Wording(self.card_names, self.first_column)

    @functools.cached_property
    def start(self) -> Start:
        """Where the game began, before any automatic move."""
        if (self.deal is None) == (self.position is None):
            raise ENGLISH.error({"code": "one_start"})
        if self.position is None:
            return self.dealt(self.deal or 0)
        rules = {name: getattr(self, name) for name in RulesRequest.model_fields}
        return read_position(dict(self.position), **rules)

    @property
    def rules(self) -> Rules:
        """The game's rules."""
        return self.start.rules

    @functools.cached_property
    def played(self) -> tuple[State, Moves]:
        """Where the game stands, and its whole line."""
        return replayed(self.start.state, self.moves, self.start.stock_known, whole=True)


class MovesRequest(GameRequest):
    """A game, and perhaps a move to try in it."""

    move: TriedMove | None = Field(
        default=None,
        description="A move to try after `moves`. If it is illegal, `refused` says why.",
    )


class HintRequest(GameRequest):
    """A game to advise on. The order of its stock is dropped before any agent is asked."""

    recent: Annotated[list[Move], Field(max_length=MAX_RECENT)] | None = Field(
        default=None,
        description="Your column-to-column moves since a card was last drawn, left the waste or "
        "went home, so that hints never go in circles. Taken from `moves` by default.",
    )
    agent: AgentName | None = Field(default=None, description="One of the `agents` of `about`.")


class SolveRequest(GameRequest):
    """A game whose stock is known, and a budget."""

    seconds: Seconds = Field(
        default=3, description="The budget in time, which is cut to `max_seconds`."
    )
    positions: Positions | None = Field(
        default=None,
        description="A budget in positions, which repeats exactly unless time runs out first.",
    )


class DealRequest(RulesRequest):
    """A deal by its number."""

    number: Deal = Field(description="1 to 10^20 - 1.", examples=["1"])


class DailyRequest(Request):
    """A day."""

    date: Date | None = Field(default=None, description="As YYYY-MM-DD; today in UTC by default.")


class WinnableRequest(RulesRequest):
    """Where to look for a deal that can be won, and how hard it should be."""

    after: After = Field(default=0, description="The deal to look on from.", examples=["7"])
    grade: GradeName | None = Field(default=None, description="Any by default.")
