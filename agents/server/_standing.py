"""How a game stands: all that a front end needs to draw it without knowing the rules."""

from typing import Any

from agents.hints import Adviser
from ft_gym import Game, IllegalMoveError, solve
from ft_gym.rules.deals import deal_label
from ft_gym.rules.moves import is_progress
from ft_gym.rules.notation import parse_move
from ft_gym.rules.state import STOCK_SIZE
from ft_gym.solver.budget import MIN_MEMORY

# Enough for an ending with little left to think about, and a few milliseconds at most.
_FINISHING_POSITIONS = 2000


def finishing_line(game: Game) -> list[str] | None:
    """A winning line, if no card is hidden any more and a brief search finds one."""
    visible = Game.from_position(game.position(stock=False))
    if not visible.stock_known or visible.over:
        return None
    # Sending cards straight home is the ending that players expect to watch, so it goes first.
    direct = visible.copy()
    while homeward := [move for move in direct.legal_moves() if move.endswith("-f")]:
        direct.play(homeward[0])
    if direct.won:
        return direct.line
    solution = solve(visible, positions=_FINISHING_POSITIONS, memory=MIN_MEMORY)
    return solution.moves if solution.verdict == "won" else None


def _status(game: Game, legal_moves: list[str], adviser: Adviser) -> str:
    if any(is_progress(parse_move(move)) for move in legal_moves):
        return "playing"
    # Only a search can tell whether shifting cards between columns leads anywhere.
    return adviser.hint(game.position(stock=False)).status


def standing(game: Game, move: str | None, adviser: Adviser) -> dict[str, Any]:
    """Try `move` in `game`, and describe the result as `Moves`."""
    refused = None
    if move is not None:
        try:
            game.play(move)
        except IllegalMoveError as error:
            refused = str(error)
    legal_moves = game.legal_moves()
    return {
        "status": _status(game, legal_moves, adviser),
        "position": game.position(stock=False),
        "legal_moves": legal_moves,
        "refused": refused,
        "line": game.line,
        "chosen": game.chosen,
        "longest_run": {
            "onto_card": game.longest_run(),
            "into_empty": game.longest_run(into_empty=True),
        },
        "finish": finishing_line(game),
        "deal": None if game.deal is None else deal_label(game.deal),
        "ranks": game.variant.ranks,
        "home": game.home,
        "stock_size": int(game.state[STOCK_SIZE]),
    }
