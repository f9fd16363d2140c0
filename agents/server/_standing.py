"""The answer of `/v1/moves`: all that a front end needs to draw a game, whatever its rules."""

from typing import Any

from agents.hints.desk import desk
from agents.hints.standing import say_standing
from ft_gym import Game, IllegalMoveError
from ft_gym.rules.deals import deal_label
from ft_gym.rules.facts import take
from ft_gym.rules.notation import parse_move
from ft_gym.rules.refusals import illegality


def try_move(game: Game, move: str | None) -> dict[str, Any]:
    """Make `move`, if there is one. Returns why the rules forbid it, in words and as a fact."""
    refusal = None
    try:
        if move is not None:
            refusal = illegality(game.state, parse_move(move))
            game.play(move)
    except IllegalMoveError as error:
        return {"refused": str(error), "refusal": refusal}
    return {"refused": None, "refusal": None}


def standing(game: Game, refused: dict[str, Any]) -> dict[str, Any]:
    """Describe a game, with what `try_move` said."""
    say_standing(mine := desk(), game.state)
    said = take(mine.notes.sheet)
    return {
        **said,
        **refused,
        "position": game.position(stock=False),
        "legal_moves": sorted(said["legal_moves"]),
        "line": game.line,
        "chosen": game.chosen,
        "deal": None if game.deal is None else deal_label(game.deal),
    }
