"""The chance of winning over a played game, and its largest drops.

Each position is rated as a hint would rate it, with the order of the stock hidden. So a drop is
a fair judgement of what the player could know. A drop across a draw has two parts: from the best
plan down to drawing at once, which the player chose, and from there to the card that came, which
is luck.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from agents.hints.advice import DECIMALS, word_plan
from agents.hints.plans import plans_of
from agents.hints.positions import nothing_hidden
from agents.hints.progress import BRIEF_SEARCH_POSITIONS, way_to_progress
from agents.hints.words import percent, the
from agents.players.protocol import Plan, PlanningPlayer
from ft_gym.game import Game
from ft_gym.rules.cards import card_name
from ft_gym.rules.moves import DRAW, automatic_move
from ft_gym.rules.notation import move_name
from ft_gym.rules.state import State, hide_stock, is_won, waste_top

MAX_POINTS = 300
MAX_DROPS = 5
LEAST_DROP = 0.03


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
    """

    moves: int
    move: str
    before: float
    after: float
    cause: str
    reason: str
    card: str | None = None
    better_move: str | None = None
    better_plan: list[str] = field(default_factory=list)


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

    def to_json(self) -> dict[str, Any]:
        """The chances as `/v1/chances` returns them."""
        return asdict(self)


class RatedGame:
    """The positions of a game in which the player had a choice, each rated when first needed."""

    def __init__(self, player: PlanningPlayer, game: Game, stop: Callable[[], bool]) -> None:
        self._player, self._rules, self._stop = player, game.rules, stop
        self._moves, self._states = zip(*game.history(), strict=True)
        self._best = functools.cache(self._best_plan)
        # Each is a length of the game's line, and so an index into the states.
        self._choices = [at for at, state in enumerate(self._states) if not automatic_move(state)]

    def _visible(self, choice: int) -> State:
        state = self._states[self._choices[choice]].copy()
        hide_stock(state)
        return state

    def _best_plan(self, choice: int) -> Plan:
        state = self._visible(choice)
        if self._stop():
            return Plan([])
        if is_won(state):
            return Plan([], 1.0)
        if way_to_progress(state, positions=BRIEF_SEARCH_POSITIONS) == []:
            return Plan([], 0.0)
        return plans_of(self._player, self._rules, state)[0]

    def _fall(self, first: int, last: int) -> float:
        before, after = self._best(first).chance, self._best(last).chance
        return 0.0 if before is None or after is None else before - after

    def _steepest(self, first: int, last: int) -> int:
        """Bisect a stretch of a thinned game for the choice across which the chance fell most."""
        while last - first > 1:
            middle = (first + last) // 2
            early = self._fall(first, middle) >= self._fall(middle, last)
            first, last = (first, middle) if early else (middle, last)
        return first

    def _drops_at(self, choice: int) -> Iterator[Drop]:
        best, after = self._best(choice), self._best(choice + 1).chance
        if best.chance is None or after is None:
            return
        moves, state = self._choices[choice], self._visible(choice)
        move, chosen = self._moves[moves + 1], after

        def drop(high: float, low: float, cause: str, reason: str, **more: Any) -> Drop:
            high, low = round(high, DECIMALS), round(low, DECIMALS)
            return Drop(moves, move_name(move), high, low, cause, reason, **more)

        if move == DRAW and not nothing_hidden(state):
            chosen = best.chance  # that of a hint to draw counts the moves that wait
            if best.moves != [DRAW]:
                chosen = min(self._player.chance_of_draw(state), chosen)
            card = waste_top(self._states[moves + 1])
            reason = (
                f"The draw was worth {percent(chosen)} on average, but {the(card)} came, "
                f"which left {percent(after)}."
            )
            yield drop(chosen, after, "luck", reason, card=card_name(card))
        if best.moves and best.moves[0] != move:
            better = word_plan(state, best)
            reason = (
                f"{'Drawing at once' if move == DRAW else 'This move'} left {percent(chosen)}, "
                f"where the hint kept {percent(best.chance)}. {better.reason}"
            )
            yield drop(
                best.chance,
                chosen,
                "move",
                reason,
                better_move=better.move,
                better_plan=better.plan,
            )

    def chances(self, agent: str) -> Chances:
        """Rate up to `MAX_POINTS` evenly spaced positions, and find the largest drops."""
        last = len(self._choices) - 1
        rated = [*range(0, last, math.ceil((last or 1) / (MAX_POINTS - 1))), last]
        stretches = sorted(itertools.pairwise(rated), key=lambda pair: -self._fall(*pair))
        # A draw can be a mistake although the chance rose, so every single move is looked at.
        single = [first for first, end in stretches if end - first == 1]
        steep = [self._steepest(*pair) for pair in stretches[:MAX_DROPS]]
        drops = [drop for choice in sorted({*single, *steep}) for drop in self._drops_at(choice)]
        drops = [drop for drop in drops if drop.before - drop.after >= LEAST_DROP]
        drops.sort(key=lambda drop: drop.after - drop.before)
        points = [
            Point(self._choices[choice], round(chance, DECIMALS))
            for choice in sorted({*rated, *steep, *(choice + 1 for choice in steep)})
            if (chance := self._best(choice).chance) is not None
        ]
        return Chances(agent, points, drops[:MAX_DROPS])
