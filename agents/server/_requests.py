"""The bodies that the API takes. Types are checked here; what they mean, by `ft_gym`."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, WithJsonSchema

from agents.hints import MAX_RECENT
from agents.planner.following import since_progress
from agents.players.registry import FAIR_AGENTS
from agents.server._settings import DEFAULT_SECONDS, MAX_MOVES
from ft_gym import Game, InputError
from ft_gym.rules.deals import deal_label, parse_deal
from ft_gym.rules.positions import Position as CheckedPosition
from ft_gym.rules.positions import read_position
from ft_gym.rules.variants import AUTO_HOMES, CAPACITIES, VARIANTS

_DEAL_SCHEMA = {
    "anyOf": [
        {"type": "integer", "minimum": 1},
        {"type": "string", "pattern": "^#?(ms)?[0-9]{1,20}$"},
    ]
}
Deal = Annotated[
    int | str,
    PlainValidator(lambda value: deal_label(parse_deal(value))),
    WithJsonSchema(_DEAL_SCHEMA),
]
Capacity = Annotated[str, WithJsonSchema({"type": "string", "enum": list(CAPACITIES)})]
AutoHome = Annotated[str, WithJsonSchema({"type": "string", "enum": list(AUTO_HOMES)})]
AgentName = Annotated[str, WithJsonSchema({"type": "string", "enum": list(FAIR_AGENTS)})]

VARIANT_HELP = f"{', '.join(VARIANTS)}, or your own: `ranks=8,columns=6,depth=4,build=suit`."
ONE_START = "Send exactly one of 'deal' and 'position'."
CAPACITY_HELP = "How long a run may move at once; the variant's own by default."


class _Ruled(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    variant: str | None = Field(None, description=VARIANT_HELP)
    capacity: Capacity | None = Field(None, description=CAPACITY_HELP)
    auto_home: AutoHome | None = Field(
        None, description="Which cards go home by themselves after each move; `off` by default."
    )


class Position(_Ruled):
    """Piles list the deepest card first. A card is rank then suit: `AS`, `TD`, `10d`."""

    columns: list[list[str]] = Field(description="One list of cards for each column.")
    waste: list[str] | None = Field(None, description="The whole waste; the last card is on top.")
    foundations: list[str] | None = Field(None, description="The top card of each started pile.")
    stock: list[str] | None = Field(
        None, description="In drawing order. Without it, the cards not listed, in unknown order."
    )
    deal: Deal | None = Field(None, description="Only a label.")
    format: int | None = Field(None, description="The version of this format, 1.")


class GameRequest(_Ruled):
    """A game: a `deal` or a `position`, and the moves since."""

    deal: Deal | None = Field(
        None, description="1 to 10^20 - 1, as PySolFC numbers them; a string above 2^53."
    )
    position: Position | None = Field(
        None, description="In place of `deal`. Rules given beside it replace its own."
    )
    moves: list[str] = Field(
        [],
        max_length=MAX_MOVES,
        description="The moves so far, with the automatic ones spelled out, as in `line`.",
    )

    def _rules(self) -> dict[str, Any]:
        return {"variant": self.variant, "capacity": self.capacity, "auto_home": self.auto_home}

    def game(self) -> Game:
        """Replay the request."""
        if (self.deal is None) == (self.position is None):
            raise InputError(ONE_START)
        rules = self._rules()
        if self.position is not None:
            game = Game.from_position(self.position.model_dump(exclude_none=True), **rules)
        else:
            game = Game(self.deal or 0, **rules)
        game.play_line(self.moves)
        return game


class MovesRequest(GameRequest):
    """A game, and perhaps a move to try in it."""

    move: str | None = Field(
        None, description="A move to try after `moves`. If it is illegal, `refused` says why."
    )


class HintRequest(GameRequest):
    """A game to advise on. The order of its stock is dropped before any agent is asked."""

    recent: list[str] | None = Field(
        None,
        max_length=MAX_RECENT,
        description="Your column-to-column moves since a card was last drawn, left the waste or "
        "went home, so that hints never go in circles. Taken from `moves` by default.",
    )
    agent: AgentName | None = Field(None, description="A built-in agent; the server's by default.")

    def question(self) -> tuple[CheckedPosition, list[str]]:
        """The position to advise on, and the moves since the last progress."""
        if self.position is not None and self.deal is None and not self.moves:
            # A `Game` would first make the automatic moves, which the caller has yet to see.
            given = read_position(self.position.model_dump(exclude_none=True), **self._rules())
            return given, self.recent or []
        game = self.game()
        recent = list(since_progress(game.line)) if self.recent is None else self.recent
        return CheckedPosition(game.rules, game.state, game.stock_known, None), recent


class SolveRequest(GameRequest):
    """A game whose stock is known, and a budget."""

    seconds: float = Field(
        DEFAULT_SECONDS,
        gt=0,
        allow_inf_nan=False,
        description="The budget in time. More than the server's `max_seconds` is cut to that.",
    )
    positions: int | None = Field(
        None,
        ge=1,
        le=10**12,
        description="A budget in positions, which repeats exactly unless time runs out first.",
    )
