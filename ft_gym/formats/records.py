"""Played games as JSON objects, one to a line of a file."""

from collections.abc import Mapping, Sequence
from typing import Any

from ft_gym._errors import InputError, check_format, quote
from ft_gym.game import Game
from ft_gym.rules.deals import deal_label
from ft_gym.rules.positions import Position, write_position
from ft_gym.rules.variants import DEFAULT_VARIANT, Rules

GAME_FORMAT = 1
MAX_GAME_MOVES = 10_000


def game_record(
    rules: Rules, start: int | Position, agent: str, home: int, moves: Sequence[str]
) -> dict[str, Any]:
    """The record of a played game, as a JSON object.

    Args:
        rules: The rules that it was played under.
        start: Its deal number, or the position that it began from.
        agent: The name of whoever played it.
        home: How many cards were home at its end.
        moves: Its moves in notation, automatic ones included.
    """
    return {
        "format": GAME_FORMAT,
        "variant": rules.variant.name,
        "capacity": rules.capacity,
        "auto_home": rules.auto_home,
        **(
            {"position": write_position(rules, start.state, True)}
            if isinstance(start, Position)
            else {"deal": deal_label(start)}
        ),
        "agent": agent,
        "won": home == rules.variant.cards,
        "home": home,
        "moves": list(moves),
    }


def read_record(record: object) -> Game:
    """Replay a record, and return the game at its end; `undo` walks back through it.

    Raises:
        InputError: If the record is malformed or has an illegal move.
    """
    if not isinstance(record, Mapping):
        raise InputError(f"A game is an object with a deal and moves, not {quote(record)}.")
    if record.get("format") is not None:
        check_format("The game", record["format"], GAME_FORMAT)
    moves = record.get("moves")
    if not isinstance(moves, list):
        raise InputError("A game needs 'moves', a list of moves.")
    if len(moves) > MAX_GAME_MOVES:
        raise InputError(f"A game has at most {MAX_GAME_MOVES:,} moves, not {len(moves):,}.")
    settings = {key: record[key] for key in ("variant", "capacity", "auto_home") if key in record}
    if record.get("position") is not None:
        game = Game.from_position(record["position"], **settings)
    elif record.get("deal") is not None:
        game = Game(record["deal"], settings.pop("variant", DEFAULT_VARIANT), **settings)
    else:
        raise InputError("A game needs a 'deal' or a 'position' to start from.")
    game.play_line(moves, from_start=True)
    return game
