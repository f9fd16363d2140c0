"""`candidates` and `rate_batch`: the search and its ratings, for a batch."""

import numpy as np
import pytest

import agents
from ft_gym import Game, InputError, functional
from tests.tiny import layout, midgame

GAMES = [
    midgame(deal, draws) for deal, draws in ((20001, 0), (20002, 25), (20003, 50), (20004, 64))
]
STATES = functional.concatenate([game.to_states() for game in GAMES])


@pytest.mark.parametrize("name", ["lookahead", "planner"])
def test_each_line_leads_to_its_candidate_and_the_best_comes_first(name):
    found = agents.load(name).candidates(STATES, most=5)
    assert found.counts.max() == 5 and len(found.states) == len(found.values) == found.counts.sum()
    for index, (game, line) in enumerate(zip(found.games, found.lines, strict=True)):
        (replay := GAMES[game].copy()).play_line(line)
        assert replay.position(stock=False) == found.states.position(index)
    assert len(set(functional.key(found.states).tolist())) == len(found.states)
    firsts = (np.cumsum(found.counts) - found.counts)[found.counts > 0]
    assert found.best(found.values).tolist() == firsts.tolist()
    assert found.best(-found.values)[1] == firsts[2] - 1


def test_the_order_of_the_stock_changes_no_candidate_and_no_rating():
    planner, shuffled = agents.load("planner"), functional.resample(STATES, 1)
    one, other = planner.candidates(STATES), planner.candidates(shuffled)
    assert np.array_equal(np.asarray(one.states), np.asarray(other.states))
    assert np.array_equal(one.values, other.values) and one.lines == other.lines
    assert not one.states.stock_known[one.states.stock_size > 1].any()
    assert np.array_equal(planner.rate_batch(STATES), planner.rate_batch(shuffled), equal_nan=True)


def test_a_finished_game_has_no_candidate_and_an_ending_has_its_win():
    ending = layout(["5H 6H", "5H 6H", "", ""], foundations="6C 6C 6S 6S 6D 6D 4H 4H")
    searcher = agents.load("lookahead")
    found = searcher.candidates(functional.from_positions([ending]))
    assert found.counts.tolist() == [1] and found.states.won.all()
    over = searcher.candidates(found.states)
    assert over.counts.tolist() == [0] and len(over.states) == 0 and over.lines == []


def test_a_batch_is_rated_as_each_of_its_games():
    planner = agents.load("planner")
    games = [Game.from_position(game.position()) for game in GAMES[:3]]
    ratings = planner.rate_batch(functional.concatenate([game.to_states() for game in games]))
    for game, row in zip(games, ratings, strict=True):
        rated = np.flatnonzero(~np.isnan(row)).tolist()
        assert {game.move_of(action): row[action] for action in rated} == planner.rate(game)


@pytest.mark.parametrize(
    ("name", "states", "most", "complaint"),
    [
        (
            "planner",
            functional.deal([1], "ranks=7,columns=5"),
            4,
            "no weights for ranks=7,columns=5",
        ),
        ("greedy", STATES, 4, "greedy does not search"),
        ("planner", STATES, 0, "most must be 1 to 1,000"),
        ("planner", Game(1), 4, "States"),
    ],
)
def test_what_has_no_candidates_is_refused_by_name(name, states, most, complaint):
    with pytest.raises(InputError, match=complaint):
        agents.load(name).candidates(states, most)
