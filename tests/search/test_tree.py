import numpy as np
import pytest

from ft_gym import Game
from ft_gym.rules.hashing import position_hash
from ft_gym.rules.notation import move_name, parse_move
from ft_gym.search.evaluator import make_evaluator
from ft_gym.search.tree import BEST, NO_NODE, NODES, add_root, clear, grow, line_to, new_tree
from tests.tiny import layout, midgame, spell_line


def searched(game, nodes):
    tree, evaluator = new_tree(nodes), make_evaluator(game.variant)
    add_root(tree, evaluator, game.state)
    return tree, grow(tree, evaluator, nodes, np.inf)


def spelled(game, tree, node):
    line = np.empty(500, np.int16)
    return [move_name(move) for move in spell_line(game.state, line[: line_to(tree, node, line)])]


@pytest.mark.parametrize("auto_home", ["off", "safe", "aces-twos"])
@pytest.mark.parametrize("capacity", ["single", "linear", "doubling", "free"])
@pytest.mark.parametrize("build", ["suit", "alternating"])
def test_every_node_is_reached_by_its_line_under_the_games_own_rules(build, capacity, auto_home):
    variant, checked = f"ranks=7,columns=8,depth=2,build={build}", 0
    for deal in range(1, 7):
        game = midgame(deal, 8, variant, capacity=capacity, auto_home=auto_home)
        tree, _ = searched(game, 60)
        for node in range(0, tree.counts[NODES], 3):
            replay = game.copy()
            replay.play_line(spelled(game, tree, node))
            assert position_hash(replay.state) == position_hash(tree.states[node])
            checked += 1
    assert checked > 30


def test_a_long_run_is_spelled_in_single_cards():
    game = Game.from_position(layout(["2C 5H 4H 3H 2H", "6H", "", ""], capacity="single"))
    line = [move_name(move) for move in spell_line(game.state, [parse_move("0-1x4")])]
    game.play_line(line)
    assert game.position()["columns"] == [["2C"], ["6H", "5H", "4H", "3H", "2H"], [], []]
    assert len(line) == 9


def test_growing_in_stages_equals_growing_at_once():
    game = midgame(2, 6, "ranks=13,columns=13,depth=1")
    whole, _ = searched(game, 150)
    tree, evaluator = new_tree(150), make_evaluator(game.variant)
    add_root(tree, evaluator, Game(5, game.variant).state)
    clear(tree)
    add_root(tree, evaluator, game.state)
    assert add_root(tree, evaluator, game.state) == NO_NODE
    for nodes in (10, 50, 10_000):
        grow(tree, evaluator, nodes, np.inf)
    assert tree.counts[NODES] == 150
    assert np.array_equal(tree.states, whole.states)
    assert tree.values[tree.counts[BEST]] == tree.values.max()


def test_the_search_stops_at_a_win():
    position = layout(["5H 6H", "5H 6H", "", ""], foundations="6C 6C 6S 6S 6D 6D 4H 4H")
    game = Game.from_position(position)
    tree, winner = searched(game, 100)
    game.play_line(spelled(game, tree, winner))
    assert game.won
