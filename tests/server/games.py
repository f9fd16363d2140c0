"""Games in the states that the tests need, found by search so that none depends on a tuning."""

import functools
import json
from itertools import count

from ft_gym import Game, solve

SEARCH = {"positions": 300_000, "memory": 64 * 2**20}

# Made-up answers about deal 1 after eight draws: a mistake, bad luck, and a review with no proof.
_BETTER = {"code": "better_move", "before": 0.6} | {
    "better": {"code": "onto", "card": "5H", "source": 7, "base": "6H", "target": 3}
}
CHANCES = {
    "note": None,
    "points": [
        {"moves": moves, "win_probability": chance}
        for moves, chance in enumerate([0.5, 0.55, 0.6, 0.45, 0.47, 0.45, 0.15, 0.2, 0.1])
    ],
    "drops": [
        {"moves": 5, "before": 0.45, "after": 0.15, "cause": "luck", "better_move": None}
        | {"facts": [{"code": "bad_luck", "before": 0.45, "after": 0.15, "card": "KH"}]},
        {"moves": 2, "before": 0.6, "after": 0.45, "cause": "move", "better_move": "7-3"}
        | {"move": "d", "better_plan": ["7-3", "d"]}
        | {"facts": [{"code": "drew_too_soon", "after": 0.45}, _BETTER]},
    ],
}
REVIEW = {"won": False, "last_win": 0, "first_loss": None, "exact": False} | {
    "played": "d",
    "better_move": "7-3",
    "line": ["7-3"],
}


@functools.cache
def _won(variant, auto_home):
    for deal in count(1):
        game = Game(deal, variant, auto_home=auto_home)
        solution = solve(game, **SEARCH)
        if solution.verdict == "won":
            game.play_line([*game.line, *solution.moves])
            return game


def won_game(variant="mini", auto_home="off"):
    """The first deal that a brief search wins, played to its end."""
    return _won(variant, auto_home).copy()


def nearly_won_game(cards=6):
    """A game whose last moves only send `cards` cards home."""
    game = won_game()
    while game.home > game.variant.cards - cards:
        game.undo()
    return game


def thrown_game():
    """A winnable deal, lost by drawing the whole stock and then playing on to a dead end."""
    game = Game(won_game().deal, "mini")
    game.play_line(["d"] * game.variant.stock)
    while progress := [move for move in game.legal_moves() if "w" in move or "f" in move]:
        game.play(progress[0])
    assert solve(game, **SEARCH).verdict == "lost"
    return game


def game_with_a_run_to_move():
    """A game in which a run can move onto a card, and that move."""
    for deal in count(1):
        game = Game(deal, "josephine")
        for _ in range(40):
            moves = game.legal_moves()
            if runs := [move for move in moves if move.endswith("x2")]:
                if all(game.position()["columns"]):
                    return game, runs[0]
                break
            game.play(next((move for move in moves if move.startswith("w")), moves[0]))
    raise AssertionError


def game_where(find):
    """The first position of some simply played games in which `find` finds something, and that."""
    for deal in count(1):
        game = Game(deal, "mini")
        while not game.over and len(game.line) < 60:
            if found := find(game):
                return game, found
            moves = game.legal_moves()
            game.play(next((move for move in moves if move.endswith("-f")), moves[-1]))
    raise AssertionError


def results(*games):
    """The browser's storage with these results, as the first release wrote them."""
    rows = [
        {"id": str(at), "variant": "forty-thieves", "daily": None, "seconds": None, **game}
        for at, game in enumerate(games)
    ]
    return {"results": json.dumps({"format": 1, "games": rows})}


def settings(**changes):
    """The browser's storage with the usual settings, but for `changes`."""
    usual = {"format": 1, "variant": "forty-thieves", "capacity": None, "auto_home": "aces-twos"}
    return {"settings": json.dumps(usual | changes)}


def request_for(game):
    rules = {"variant": game.variant.name, "capacity": game.capacity, "auto_home": game.auto_home}
    return {"deal": str(game.deal), **rules, "moves": game.line}


def saved(game, **changes):
    """The browser's storage with `game` in progress. This is format 1, which must always load."""
    record = {
        "format": 1,
        "id": "saved",
        "deal": str(game.deal),
        "variant": game.variant.name,
        "capacity": game.capacity,
        "auto_home": game.auto_home,
        "daily": None,
        "line": game.line,
        "undone": [],
        "seconds": 65,
        "started": True,
        "helped": False,
        "won": False,
    }
    return {"game": json.dumps({**record, **changes})}
