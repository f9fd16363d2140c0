"""Regret is charged for giving a game up, and not for playing it out."""

import pytest

import agents
from agents.reports.regret import regret_of
from ft_gym import Game
from ft_gym.rules.facts import CERTAIN


def test_a_game_that_stops_early_is_charged_with_the_chance_that_was_left():
    game = Game(20001, "mini")
    while (advice := agents.hint(game, "planner")).move:
        left = round(advice.win_probability * CERTAIN)
        if len(game.line) % 10 == 0:
            assert regret_of(game)["quit"] == left
        game.play(advice.move)
    assert regret_of(game).total() == 0


@pytest.mark.parametrize("move", [None, "0-0"])
def test_an_agent_that_resigns_or_forfeits_at_once_has_all_the_regret(move):
    deals = range(20001, 20005)
    results = agents.evaluate(
        {"quitter": lambda turn: move}, deals=deals, variant="mini", regret=4, on_illegal="forfeit"
    )
    chances = [agents.hint(Game(deal, "mini"), "planner").win_probability for deal in deals]
    regret = results.regret["quitter"]
    assert regret.total == regret.quit == pytest.approx(sum(chances) / 4)
