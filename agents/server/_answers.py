"""The bodies that the API returns."""

import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Status = Annotated[
    Literal["playing", "won", "stuck"],
    Field(description="`stuck`: no card can ever again be drawn, leave the waste or go home."),
]
DealNumber = Annotated[int | str, Field(description="A string above 2^53.")]


class Refusal(BaseModel):
    detail: str = Field(description="One sentence that names the field, the cards or the limit.")


class Fact(BaseModel):
    """One sentence or clause as data. Its other fields are those that its template names."""

    model_config = ConfigDict(extra="allow")

    code: str = Field(description="The key of its template.")


class Health(BaseModel):
    status: Literal["ok"]
    version: str


class VariantRow(BaseModel):
    name: str
    ranks: int
    columns: int
    depth: int
    build: str
    capacity: str
    agents: list[str] = Field(description="Those that can play it, at its own capacity.")


class Limits(BaseModel):
    body_bytes: int | None = Field(description="Null in the engine for JavaScript.")
    moves: int
    recent: int
    max_seconds: float = Field(description="The cap on one solve or review.")


class About(BaseModel):
    version: str
    agent: str = Field(description="Who answers when a request names no agent.")
    agents: list[str] = Field(description="The agents that a request may name.")
    variants: list[VariantRow]
    limits: Limits
    templates: dict[str, str] = Field(description="The English of every fact, by its code.")


class VisiblePosition(BaseModel):
    """What a player sees. Piles list the deepest card first."""

    variant: str
    capacity: str
    auto_home: str
    columns: list[list[str]]
    waste: list[str]
    foundations: list[str] = Field(description="The top card of each started pile.")


class DealtPosition(VisiblePosition):
    stock: list[str] = Field(description="In drawing order.")
    deal: DealNumber


class Daily(BaseModel):
    date: datetime.date
    deal: int = Field(description="The date's digits: 26 July 2026 is deal 20260726.")
    position: DealtPosition


class LongestRun(BaseModel):
    onto_card: int
    into_empty: int


class Moves(BaseModel):
    status: Status
    position: VisiblePosition
    legal_moves: list[str]
    refused: str | None = Field(description="Why `move` was not made, or null.")
    refusal: Fact | None = Field(description="The same as data, if any position allows the move.")
    line: list[str] = Field(description="Every move so far; send it back as `moves`.")
    chosen: list[int] = Field(description="The indexes in `line` of the moves not automatic.")
    longest_run: LongestRun = Field(description="How many cards may move at once now.")
    finish: list[str] | None = Field(
        description="Once the win is certain, with no card left hidden, a line that wins."
    )
    deal: DealNumber | None
    ranks: int = Field(description="The top rank; the game has eight cards of each rank.")
    home: int = Field(description="How many cards are on the foundations.")
    stock_size: int
    agents: list[str] = Field(
        description="The agents that can play by this game's rules, with none standing in."
    )


class Choice(BaseModel):
    move: str | None = Field(description="Null unless the game is being played.")
    plan: list[str] = Field(
        description="A line from `move` to a draw, a card leaving the waste or a card going home."
    )
    reason: str = Field(description="In plain words. Columns count from 0.")
    win_probability: float | None = Field(description="Null unless the agent is calibrated.")
    steps: list[str] = Field(description="A sentence for each move of `plan`.")
    takes_back: bool = Field(description="Whether `move` returns to a recent position.")
    facts: list[Fact] = Field(description="What `reason` says, as data.")
    step_facts: list[Fact] = Field(description="What `steps` say, as data.")
    details: str = Field(description="What else there is to say, if anything.")
    detail_facts: list[Fact] = Field(description="What `details` says, as data.")
    chosen: list[bool] = Field(description="For each move of `plan`, false if it is automatic.")


class HopedCard(BaseModel):
    card: str
    probability: float = Field(description="The chance that it is the next card drawn.")


class Hint(Choice):
    status: Status
    alternatives: list[Choice] = Field(description="Best first; none is rated above the hint.")
    agent: str = Field(description="The agent that answered.")
    note: str | None = Field(description="Anything unusual, such as another agent standing in.")
    lost: bool = Field(description="Whether the game is proved lost, though moves may remain.")
    held_back: str | None = Field(
        description="A tempting move that is rated a point or more lower."
    )
    can_wait: list[str] = Field(
        description="The moves that the plan puts off until after its draw."
    )
    waits_for: list[str] = Field(description="The cards to come that make waiting better.")
    hoped_for: list[HopedCard] = Field(
        description="The cards that could go home or onto a card if the plan's draw turns them up."
    )


class Point(BaseModel):
    moves: int = Field(description="The length of the game's line, automatic moves included.")
    win_probability: float


class Drop(BaseModel):
    moves: int = Field(description="The length of the game's line before the move.")
    move: str
    before: float
    after: float
    cause: Literal["move", "luck"] = Field(description="The player's choice, or the card drawn.")
    reason: str = Field(description="In plain words. Columns count from 0.")
    card: str | None = Field(description="For `luck`, the card that was drawn.")
    better_move: str | None = Field(description="For `move`, the hint in that position.")
    better_plan: list[str] = Field(description="The plan that `better_move` starts.")
    facts: list[Fact] = Field(description="What `reason` says, as data.")


class Chances(BaseModel):
    agent: str = Field(description="The agent that rated the game.")
    points: list[Point] = Field(description="In the order of play.")
    drops: list[Drop] = Field(description="The largest first. One draw can be both kinds.")
    note: str | None = Field(description="Why there are no points, if no agent states chances.")


class Winnable(BaseModel):
    deal: DealNumber
    win_probability: float | None = Field(description="The hint's chance at the start.")
    grade: Literal["easy", "medium", "hard"] | None = Field(
        description="`easy` from a chance of a half, `medium` from a third."
    )
    agent: str = Field(description="Who won it. If that is `lookahead`, there is no grade.")


class Verdict(BaseModel):
    verdict: Literal["won", "lost", "unknown"] = Field(description="`unknown`: out of budget.")
    moves: list[str] = Field(description="A winning line from here; empty unless `won`.")
    seconds: float
    positions: int
    method: str | None = Field(None, description="What decided it.")
    note: str | None = Field(None, description="Anything unusual, such as a search cut short.")


class Review(BaseModel):
    """Moves are counted along the game's line, automatic ones included; 0 is the start."""

    summary: str
    facts: list[Fact] = Field(description="What `summary` says, as data.")
    won: bool
    moves: int
    last_win: int | None = Field(description="After this many moves a win is known.")
    first_loss: int | None = Field(description="After this many a loss is proved.")
    exact: bool = Field(description="Whether every position was decided.")
    played: str | None = Field(description="The game's move at `last_win`.")
    better_move: str | None = Field(description="A move there that keeps the win.")
    line: list[str] = Field(description="A win from `last_win`, starting with `better_move`.")
    seconds: float
    positions: int
    format: int
    note: str | None = Field(None, description="Anything unusual, such as a search cut short.")
