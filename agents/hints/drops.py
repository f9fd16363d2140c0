"""The chance of winning over a played game, and its largest drops.

A drop across a draw has two parts: from the hint down to drawing at once, which the player chose,
and from there to the card that came, which is luck. Bad luck is listed only if the mistakes leave
room for it.
"""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

import agents.hints.sentences as says
from agents.hints.details import emit_with_cost
from agents.hints.effects import trace
from agents.hints.ratings import NO_PLAN, Ratings
from agents.hints.reasons import emit_with_purpose
from agents.hints.workspace import PlanNotes
from agents.planner.plans import plan_length
from ft_gym._jit import inlined, kernel
from ft_gym.rules.cards import NO_CARD
from ft_gym.rules.facts import CERTAIN, UNKNOWN, Fact, constant, emit, emit_moves, end, record
from ft_gym.rules.moves import DRAW, NO_MOVE, Moves, apply_move, moved_card
from ft_gym.rules.state import WASTE_SIZE, State, copy_state, stock_card, waste_top

MAX_DROPS = 5
LEAST_DROP = 3 * CERTAIN // 100

_CHANCES = record("chances", "{points:list} {drops:list}")
_POINT = record("point", "{moves} {win_probability:percent}")
_DROP = record(
    "drop",
    "{moves} {move:move} {before:percent} {after:percent} {card:name} {better_move:move} "
    "{cause:part} {better_plan:list} {facts:list} {reason:words facts}",
)
_BY_A_MOVE, _BY_LUCK = constant("move"), constant("luck")


@dataclass(frozen=True)
class Point:
    """The chance of winning after so many `moves` of the game's line, automatic ones included."""

    moves: int
    win_probability: float


@dataclass(frozen=True)
class Drop:
    """A fall in the chance of winning across one move.

    Attributes:
        moves: The length of the game's line before the move.
        move: The move that was played.
        before: The chance before it. For luck, the chance of drawing before the card was seen.
        after: The chance after it. For a draw made too early, before the card was seen.
        cause: `move` if the player could have done better, or `luck` for the card that came.
        reason: The drop in words.
        card: For luck, the card that was drawn.
        better_move: For a mistake, the hint that the player would have been given.
        better_plan: The plan that `better_move` starts.
        facts: What `reason` says, as data.
    """

    moves: int
    move: str
    before: float
    after: float
    cause: Literal["move", "luck"]
    reason: str
    card: str | None = None
    better_move: str | None = None
    better_plan: list[str] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)


@dataclass(frozen=True)
class Chances:
    """How a game's chance of winning went, as one fair agent rates it.

    Attributes:
        agent: The agent that rated it.
        points: The chances in the order of play. An endgame that is left undecided has none.
        drops: The largest drops, the largest first.
        note: Why there are no points, if the agent states no chances for this game.
    """

    agent: str
    points: list[Point] = field(default_factory=list)
    drops: list[Drop] = field(default_factory=list)
    note: str | None = None

    @classmethod
    def from_json(cls, found: dict[str, Any]) -> Self:
        """The inverse of `to_json`."""
        points = [Point(**point) for point in found["points"]]
        return cls(found["agent"], points, [Drop(**drop) for drop in found["drops"]], found["note"])

    def to_json(self) -> dict[str, Any]:
        """The chances as `/v1/chances` returns them."""
        return asdict(self)


@inlined
def _fall(ratings: Ratings, drop: int) -> int:
    """The size of a drop, if it is worth listing. Each position has two: its move's, and luck's."""
    rating, is_luck = ratings.positions[drop // 2], drop % 2
    high, low = (
        (rating["chosen"], rating["after"]) if is_luck else (rating["before"], rating["chosen"])
    )
    counts = rating["blind"] if is_luck else rating["plan"] != NO_PLAN
    return high - low if counts and low != UNKNOWN and high - low >= LEAST_DROP else 0


@kernel
def _drop_repeats(ratings: Ratings, state: State, line: Moves) -> None:
    """Of mistakes in a row that each miss a move of the same card, keep only the largest."""
    kept, missed = -1, NO_CARD
    for at in range(len(line)):
        if _fall(ratings, 2 * at):
            better = ratings.plans[ratings.positions[at]["plan"], 0]
            card = NO_CARD if better == DRAW else moved_card(state, better)
            if card == NO_CARD or card != missed:
                kept, missed = at, card
            elif _fall(ratings, 2 * at) > _fall(ratings, 2 * kept):
                ratings.positions[kept]["plan"], kept = NO_PLAN, at
            else:
                ratings.positions[at]["plan"] = NO_PLAN
        apply_move(state, line[at])


@kernel
def _pick_drops(ratings: Ratings, moves: int, picked: Moves) -> int:
    """Write the largest mistakes and then, room allowing, bad luck; sort them; return how many."""
    count = 0
    for is_luck in (0, 1):
        first = count
        for drop in range(is_luck, 2 * moves, 2):
            place = count
            while place > first and _fall(ratings, picked[place - 1]) < _fall(ratings, drop):
                picked[place], place = picked[place - 1], place - 1
            picked[place] = drop
            count = min(count + int(_fall(ratings, drop) > 0), MAX_DROPS)
    for index in range(count):
        for place in range(index, 0, -1):
            if _fall(ratings, picked[place - 1]) < _fall(ratings, picked[place]):
                picked[place - 1], picked[place] = picked[place], picked[place - 1]
    return count


@kernel
def _emit_mistake(
    notes: PlanNotes, state: State, at: int, move: int, rating: Any, plan: Moves
) -> None:
    """Emit what was wrong with a move, and then the first move of the hint's `plan`."""
    output, before, after = notes.output, rating["before"], rating["chosen"]
    early, total, _ = trace(notes, state, plan)
    emit(output, _DROP, at, move, before, after, NO_CARD, plan[0])
    emit(output, _BY_A_MOVE)
    emit_moves(output, plan[: plan_length(plan)])
    if move != DRAW:
        emit(output, says.MISTAKE, after)
        emit_with_cost(notes, state, total, move)
    elif notes.drawing[WASTE_SIZE] < state[WASTE_SIZE]:
        emit(output, says.BURIED, after, waste_top(state))
    else:
        emit(output, says.DREW_TOO_SOON, after)
    emit(output, says.BETTER_MOVE if early else says.BETTER_DRAW, before)
    if early:
        emit_with_purpose(output, notes.effects[:early])
    end(output)


@kernel
def emit_chances(notes: PlanNotes, ratings: Ratings, start: State, line: Moves) -> None:
    """Emit the points and the drops of as much of a game as has been rated."""
    output, state, rated = notes.output, ratings.state, ratings.progress[0]["at"]
    line, picked = line[:rated], ratings.plan
    emit(output, _CHANCES)
    for at in range(rated):
        if ratings.positions[at]["before"] != UNKNOWN:
            emit(output, _POINT, at, ratings.positions[at]["before"])
    end(output)
    copy_state(start, state)
    _drop_repeats(ratings, state, line)
    for drop in picked[: _pick_drops(ratings, len(line), picked)]:
        at, rating = drop // 2, ratings.positions[drop // 2]
        copy_state(start, state)
        for move in line[:at]:
            apply_move(state, move)
        if drop % 2:
            before, card, after = rating["chosen"], stock_card(state, 0), rating["after"]
            emit(output, _DROP, at, DRAW, before, after, card, NO_MOVE)
            emit(output, _BY_LUCK)
            end(output)
            emit(output, says.BAD_LUCK, card, after, before)
            end(output)
        else:
            _emit_mistake(notes, state, at, line[at], rating, ratings.plans[rating["plan"]])
    end(output)
