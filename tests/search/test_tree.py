import numpy as np
import pytest

import agents
from agents.planner.waiting import find_route, new_route
from ft_gym import Game
from ft_gym.rules.notation import move_name, parse_move
from ft_gym.rules.state import WASTE_SIZE
from ft_gym.rules.variants import make_rules
from ft_gym.search.evaluator import evaluate_position, for_another_thread, make_evaluator
from ft_gym.search.macros import ANY_MOVE, EARLY_SPLITS
from ft_gym.search.tables import is_cleared
from ft_gym.search.tree import NOT_RATED, new_tree, search_ending, search_turn
from tests.tiny import layout, midgame, played, position_of, shipped_evaluator, spell_line


def searched(game, positions):
    tree = new_tree(positions)
    return tree, search_turn(tree, make_evaluator(game.variant), game.state, positions, 1, np.inf)


def reached(game, tree, node):
    route = new_route()
    return played(game, tree, route, find_route(tree, node, route))


@pytest.mark.parametrize("auto_home", ["off", "safe", "aces-twos"])
@pytest.mark.parametrize("capacity", ["single", "linear", "doubling", "free"])
@pytest.mark.parametrize("build", ["suit", "alternating"])
def test_every_node_is_reached_by_its_line_under_the_games_own_rules(build, capacity, auto_home):
    variant, checked = f"ranks=7,columns=8,depth=2,build={build}", 0
    for deal in range(1, 13):
        game = midgame(deal, 8, variant, capacity=capacity, auto_home=auto_home)
        tree, _ = searched(game, 60)
        for node in range(0, tree.counts["nodes"][0], 3):
            assert np.array_equal(reached(game, tree, node).state, position_of(tree, node))
            checked += 1
    assert checked > 30


def test_a_long_run_is_spelled_in_single_cards():
    game = Game.from_position(layout(["2C 5H 4H 3H 2H", "6H", "", ""], capacity="single"))
    line = [move_name(move) for move in spell_line(game.state, [parse_move("0-1x4")])]
    game.play_line(line)
    assert game.position()["columns"] == [["2C"], ["6H", "5H", "4H", "3H", "2H"], [], []]
    assert len(line) == 9


def test_a_run_is_split_to_make_a_base_for_the_waste():
    game = Game.from_position(layout(["6C 5H 4H 3H", "6S 4H", "6D 2S", "6D 2C"], waste="6S 4C"))
    assert searched(game, 50)[0].counts["nodes"] == 1  # the 3 could move, but to no end
    game = Game.from_position(layout(["6C 5H 4H 3H", "6S 5H", "6D 2S", "6D 2C"], waste="6S 4H"))
    tree, best = searched(game, 50)
    assert position_of(tree, best)[WASTE_SIZE] == 1


def test_the_best_node_has_the_highest_value_whatever_was_searched_before():
    rules = make_rules()
    evaluator, used = shipped_evaluator(rules), new_tree(700)
    remembering = for_another_thread(evaluator, 1 << 10)
    for game in (midgame(deal, 20) for deal in (20001, 20002, 20003, 20001)):
        fresh = new_tree(700)
        best = search_turn(fresh, evaluator, game.state, 100, 7, 4.0)
        assert search_turn(used, remembering, game.state, 100, 7, 4.0) == best
        assert used.counts == fresh.counts
        values = fresh.nodes["value"][: fresh.counts["nodes"][0]]
        rated = np.flatnonzero(values != NOT_RATED)
        true = [evaluate_position(evaluator, position_of(fresh, node)) for node in rated]
        assert values[rated] == pytest.approx(true, abs=1e-6) and best == values.argmax()


@pytest.mark.parametrize("waste", ["", "6H"])
def test_the_search_of_an_ending_draws_the_last_card_and_stops_at_a_win(waste):
    position = layout(["5H 6H", "5H", "", ""], waste, foundations="6C 6C 6S 6S 6D 6D 4H 4H")
    game, tree = Game.from_position(position).resample_stock(0), new_tree(100)
    assert reached(game, tree, search_ending(tree, game.state, 100)).won


def test_an_ending_splits_a_run_before_the_king_that_it_wants_takes_a_space():
    columns = [
        *("KD QD", "TH 9H 8H 7H", "KH QH JH", "7D 6D 5D", "8S", "2C QH JC TD 9D 8D 7D 6D"),
        *("AH 4S 4H KC QC JC TC 9C 8C", "2H", "JD TD QS JS", "KH"),
    ]
    waste = (
        "5C JH 6H 5S 7H TC 5C TH 9D 9S JD KD 8D 6C QD KC "
        "6S 9C KS TS 9H 4C 7S 8H 3H 7C 3C 6C 7C 8C QC 5H"
    )
    position = layout(columns, waste, "4C AC KS 3S 6H 5D 3D", "forty-thieves")
    game = Game.from_position(position | {"stock": ["4D"]})
    tree = new_tree(3000)
    assert not reached(game, tree, search_ending(tree, game.state, 3000)).won
    assert not tree.queue[0]
    assert reached(game, tree, search_ending(tree, game.state, 3000, EARLY_SPLITS)).won


def test_an_ending_that_macro_moves_cannot_win_is_won_with_single_moves_too():
    columns = [
        *("3H 5D", "QD", "JH 7S JH TH 9H 8H 7H 6H", "7S 5S JS TS 9S 8S", "JD 8S QS JS TS 9S"),
        *("TH 9H 8H", "6S 7H", "QC JC TC 9C 8C 7C", "6S", ""),
    ]
    waste = (
        "5C KH 4D 3C 5H 9D 5H KD 4H QS KC 7D KH 4C 6H QH "
        "QD KS JC KD TD KC KS 8D 6C TC JD QC QH TD 6D"
    )
    position = layout(columns, waste, "9C 2C 5S 4S 3H 2H 9D 3D", "forty-thieves")
    game = Game.from_position(position | {"stock": ["4H"]})
    tree = new_tree(1000)
    assert not is_cleared(game.state, tree.tables[search_ending(tree, game.state, 1000)])
    assert not tree.queue[0]
    assert is_cleared(game.state, tree.tables[search_ending(tree, game.state, 1000, ANY_MOVE)])
    while not game.won:
        advice = agents.hint(game, "planner")
        assert advice.win_probability == 1
        game.play(advice.move)
