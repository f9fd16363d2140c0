"""What each route answers. An answer that Python has a class for is described by that class."""

import dataclasses
import datetime
import functools
import inspect
import re
from typing import Any, Literal, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, create_model

import agents.hints
from ft_gym.solver.review import Review as SolversReview
from ft_gym.solver.solve import Solution

DealNumber = int | str
_ATTRIBUTE = re.compile(r"^    (\w+): (.*(?:\n        .*)*)", re.MULTILINE)


class Fact(BaseModel):
    """One sentence or clause as data. Its other fields are those that its template names."""

    model_config = ConfigDict(extra="allow")

    code: str = Field(description="The key of its template.")


@functools.cache
def _described(kind: Any, name: str = "", **more: Any) -> Any:
    """A type in which each dataclass is a model, with the descriptions from its docstring."""
    if get_origin(kind) is list:
        return list[_described(*get_args(kind))]  # type: ignore[misc]
    if not dataclasses.is_dataclass(kind):
        return Fact if kind == dict[str, Any] else kind
    doc = inspect.getdoc(kind) or ""
    texts = {key: " ".join(text.split()) for key, text in _ATTRIBUTE.findall(doc)}
    kinds = {key: _described(one) for key, one in get_type_hints(kind).items()} | more
    fields: Any = {key: (one, Field(description=texts.get(key))) for key, one in kinds.items()}
    summary = re.split(r"(?<=\.)\s", doc)[0]
    return create_model(name or kind.__name__, __doc__=summary, **fields)  # type: ignore[union-attr]


Hint, Chances = _described(agents.hints.Hint), _described(agents.hints.Chances)
Verdict = _described(Solution, "Verdict", verdict=Literal["won", "lost", "unknown"])
Review = _described(SolversReview, summary=str, format=int, note=str | None)


class VariantRow(BaseModel):
    """A variant that is offered by name."""

    name: str
    ranks: int
    columns: int
    depth: int
    build: str
    capacity: str
    agents: list[str] = Field(description="Those that can play it, at its own capacity.")


class Limits(BaseModel):
    """The most that one request may hold or ask for."""

    body_bytes: int | None = Field(description="Null in the engine for JavaScript.")
    moves: int
    recent: int
    max_seconds: float = Field(description="The cap on one solve or review.")


class About(BaseModel):
    """What this server or engine offers."""

    version: str
    agent: str = Field(description="Who answers when a request names no agent.")
    agents: list[str] = Field(description="The agents that a request may name.")
    variants: list[VariantRow]
    limits: Limits
    templates: dict[str, str] = Field(
        description="The English of what players are told, by its code."
    )


class VisiblePosition(BaseModel):
    """What a player sees. Piles list the deepest card first."""

    variant: str
    capacity: str
    auto_home: str
    columns: list[list[str]]
    waste: list[str]
    foundations: list[str] = Field(description="The top card of each started pile.")


class DealtPosition(VisiblePosition):
    """The start of a deal, before any automatic move."""

    stock: list[str] = Field(description="In drawing order.")
    deal: DealNumber


class Daily(BaseModel):
    """A day's deal."""

    date: datetime.date
    deal: int = Field(description="The date's digits: 26 July 2026 is deal 20260726.")
    position: DealtPosition


class LongestRun(BaseModel):
    """How many cards may move at once now."""

    onto_card: int
    into_empty: int


class Moves(BaseModel):
    """How a game stands."""

    status: Literal["playing", "won", "stuck"] = Field(
        description="`stuck`: no card can ever again be drawn, leave the waste or go home."
    )
    position: VisiblePosition
    legal_moves: list[str]
    refused: str | None = Field(description="Why `move` was not made, or null.")
    refusal: Fact | None = Field(description="The same as data.")
    line: list[str] = Field(description="Every move so far; send it back as `moves`.")
    chosen: list[int] = Field(description="The indexes in `line` of the moves not automatic.")
    longest_run: LongestRun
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


class Grade(BaseModel):
    """Whether the hints win a game, and how hard it looks without the stock."""

    wins: bool = Field(description="Whether following the hints, asked at each progress, wins.")
    win_probability: float | None = Field(description="The first hint's chance.")
    grade: Literal["easy", "medium", "hard"] | None = Field(
        description="`easy` from a chance of a half, `medium` from a third."
    )
    agent: str = Field(description="Whose hints. If that is `lookahead`, there is no grade.")


class Winnable(Grade):
    """A deal that the hints win."""

    deal: DealNumber
