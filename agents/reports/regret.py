"""An agent's regret: the chance of winning that its moves give away, by the planner's ratings."""

import functools
import itertools
from collections import Counter
from statistics import fmean

from agents._jobs.pool import Pool, batches
from agents.evaluation.entrants import Entrant
from agents.evaluation.results import Evaluation, Row
from agents.evaluation.stored import SAVED
from agents.hints import Adviser
from agents.players.registry import plays, resolve
from ft_gym._errors import InputError
from ft_gym.game import Game
from ft_gym.rules.facts import CERTAIN, UNKNOWN
from ft_gym.rules.moves import DRAW, HOME, NO_MOVE, WASTE, source_of, target_of
from ft_gym.rules.state import STOCK_SIZE
from ft_gym.rules.variants import Rules

STAGES = ("early", "middle", "late", "ending")
"""The three thirds of the stock, and the play once it is empty."""
KINDS = ("draw", "home", "waste", "column", "quit")
"""Of the move that was played: a draw, any move home, a move to a column from those piles, and
none, where the agent resigned, forfeited or ran out of turns."""

_JUDGE = "planner"
_GAMES_IN_A_TASK = 8
_judge = functools.cache(functools.partial(Adviser, _JUDGE))


def check_judge(rules: Rules) -> None:
    """Refuse rules that the planner cannot rate."""
    if not plays(resolve(_JUDGE), rules):
        raise InputError(f"Regret needs the planner, which has not learned {rules.variant.name}.")


def _kind(move: int) -> str:
    if move in (DRAW, NO_MOVE):
        return "draw" if move else "quit"
    return "home" if target_of(move) == HOME else "waste" if source_of(move) == WASTE else "column"


def regret_of(game: Game) -> Counter[str]:
    """The chance that a game's moves gave away, in parts of `CERTAIN`, by stage and by kind."""
    ratings, found = _judge().ratings(game), Counter[str]()
    assert ratings is not None
    moves, states = zip(*game.history(), strict=True)
    for rating, state, move in zip(ratings.positions, states, (*moves[1:], NO_MOVE), strict=True):
        # A game that stops before it is won loses all the chance that it had left.
        kept = rating["chosen"] if move or game.won else 0
        if UNKNOWN not in (rating["before"], kept):
            drawn = max(game.variant.stock - int(state[STOCK_SIZE]), 0)
            for key in (STAGES[3 * drawn // game.variant.stock], _kind(move)):
                found[key] += int(rating["before"] - kept)
    return found


def _rate(entrant: Entrant, seed: int, played: list[tuple[int, str]]) -> list[Counter[str]]:
    return [regret_of(entrant.replayed(deal, seed, line)) for deal, line in played]


def regrets(evaluation: Evaluation, count: int, pool: Pool) -> dict[str, Row]:
    """For each fair agent whose moves are known, its mean regret over its first `count` games."""
    rows = {}
    for games in evaluation.finished if count else ():
        if games.entrant.spec.sees_stock or games.entrant.spec.kind == SAVED:
            continue
        played = zip(evaluation.deals[:count], games.lines or [""] * count, strict=False)
        rate = functools.partial(_rate, games.entrant, evaluation.contest.seed)
        rated = [*itertools.chain(*pool.map(rate, [*batches(played, _GAMES_IN_A_TASK)]))]
        means = {key: fmean(one[key] for one in rated) / CERTAIN for key in STAGES + KINDS}
        total = sum(means[key] for key in KINDS)
        rows[games.name] = {"games": len(rated), "total": total, **means}
    return rows
