"""How a game stands: all that a front end needs to draw it without knowing the rules."""

from typing import Any

from agents.hints.positions import nothing_hidden
from agents.hints.progress import way_to_progress
from ft_gym import Game, IllegalMoveError, solve
from ft_gym.rules.deals import deal_label
from ft_gym.rules.positions import Position
from ft_gym.rules.state import STOCK_SIZE
from ft_gym.solver.budget import MIN_MEMORY

# Enough for an ending with little left to think about, and a few milliseconds at most.
_FINISHING_POSITIONS = 2000


def finishing_line(game: Game) -> list[str] | None:
    """A winning line, if no card is hidden any more and a brief search finds one."""
    if not nothing_hidden(game.state):
        return None
    visible = Game.starting_at(Position(game.rules, game.state, True, None))
    # Sending cards straight home is the ending that players expect to watch, so it goes first.
    direct = visible.copy()
    while homeward := [move for move in direct.legal_moves() if move.endswith("-f")]:
        direct.play(homeward[0])
    if direct.won:
        return direct.line
    solution = solve(visible, positions=_FINISHING_POSITIONS, memory=MIN_MEMORY)
    return solution.moves if solution.verdict == "won" else None


def try_move(game: Game, move: str | None) -> str | None:
    """Make `move`, if there is one. Returns the reason if the rules forbid it."""
    try:
        if move is not None:
            game.play(move)
    except IllegalMoveError as error:
        return str(error)
    return None


def standing(game: Game, refused: str | None) -> dict[str, Any]:
    """Describe a game as `/v1/moves` does."""
    # Only a search can tell whether shifting cards between columns leads anywhere. If the search
    # runs out of positions, the game is not known to be over.
    status = "won" if game.won else "stuck" if way_to_progress(game.state) == [] else "playing"
    return {
        "status": status,
        "position": game.position(stock=False),
        "legal_moves": game.legal_moves(),
        "refused": refused,
        "line": game.line,
        "chosen": game.chosen,
        "longest_run": {
            "onto_card": game.longest_run(),
            "into_empty": game.longest_run(into_empty=True),
        },
        "finish": finishing_line(game) if status == "playing" else None,
        "deal": None if game.deal is None else deal_label(game.deal),
        "ranks": game.variant.ranks,
        "home": game.home,
        "stock_size": int(game.state[STOCK_SIZE]),
    }
