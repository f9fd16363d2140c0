"""The move, the hint, its alternatives and `rate` are views of one search."""

import pytest

import agents
from agents.hints import Adviser
from agents.planner.budgets import PRESETS, planner_budget
from benchmarks.hints import follow_hints
from ft_gym import Game, InputError


@pytest.mark.parametrize("name", ["planner", "planner@300"])
def test_the_move_the_hint_and_the_ratings_agree(name):
    agent, game, compared = agents.load(name), Game(20002), 0
    for number, (advice, *_) in enumerate(follow_hints(Adviser(name), game, by_move=True)):
        assert agent.move(game) == advice.move
        if advice.move and not number % 4:
            rated = agent.rate(game)
            assert next(iter(rated.items())) == (advice.move, advice.win_probability)
            for other in (other for other in advice.alternatives if other.move in rated):
                assert rated[other.move] == other.win_probability
                compared += 1
    assert compared > 10


def test_a_move_is_rated_as_the_position_after_it_is():
    planner, game, lower = agents.load("coach"), Game(8), 0
    for advice, *_ in follow_hints(Adviser(), game, by_move=True):
        if 30 <= len(game.line) < 90:
            for move, chance in planner.rate(game).items():
                if move not in ("d", advice.move):
                    (after := game.copy()).play(move)
                    later = agents.hint(after, recent=[]).win_probability
                    assert chance == min(later, advice.win_probability)
                    lower += chance < advice.win_probability
    assert lower > 3


def test_only_a_planner_rates_and_only_a_game():
    with pytest.raises(InputError, match="greedy states no chances"):
        agents.load("greedy").rate(Game(1))
    with pytest.raises(InputError, match="takes a Game"):
        agents.load("planner").rate({})


def test_every_budget_waits_and_looks_past_the_draw_and_more_is_never_less():
    budgets = [planner_budget(str(positions)) for positions in (10, 250, 1000, 5000, 100_000)]
    assert all(budget.waits and budget.candidates > 1 for budget in budgets)
    for numbers in zip(*budgets, strict=True):
        assert list(numbers) == sorted(numbers)
    for preset in PRESETS.values():
        assert planner_budget(str(preset.positions)) == preset
