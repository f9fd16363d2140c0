"""The main play test, which runs in each browser."""

from itertools import cycle

from tests.server.games import won_game


def chosen_moves(game):
    """The moves of `game` that were not automatic. The game is left at its start."""
    moves, line = [], game.line
    while game.undo():
        moves.insert(0, line[len(game.line)])
    return moves


def win_a_whole_game(visit, variant):
    """Win by dragging, tapping and keys in turn. `visit(path)` opens the page."""
    game = won_game(variant, "aces-twos")
    moves = chosen_moves(game)
    player = visit(f"/?deal={game.deal}&variant={variant}")
    ways = cycle([player.by_dragging, player.by_tapping] * 3 + [player.by_keys])
    for number, move in enumerate(moves):
        next(ways)(move)
        game.play(move)
        if number % 10 == 0:
            player.assert_shows(game)
    player.assert_shows(game)
    assert player.text("#ending-title") == "You won!"
    assert player.text("#move-count") == str(len(moves))
    assert [result["won"] for result in player.stored("results")["games"]] == [True]
    return player
