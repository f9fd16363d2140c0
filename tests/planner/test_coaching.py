"""The coach waits only where a card to come makes that worth it, and names the card."""

import numpy as np

import agents
from agents.hints import Adviser
from ft_gym import Game

DEALS = range(20001, 20007)


def waits(name, deal):
    """The game and the hint at each draw that puts a move off."""
    adviser, game = Adviser(name), Game(deal)
    while (advice := adviser.hint(game)).move:
        if advice.move == "d" and advice.can_wait:
            yield game, advice
        game.play(advice.move)


def test_the_coach_seldom_waits_and_always_for_cards_that_could_come():
    count = 0
    for game, advice in (wait for deal in DEALS for wait in waits("coach", deal)):
        assert advice.waits_for and set(advice.waits_for) <= set(game.position()["stock"])
        count += 1
    by_the_planner = [advice for deal in DEALS for _, advice in waits("planner", deal)]
    assert 0 < 3 * count < len(by_the_planner)
    assert not any(advice.waits_for for advice in by_the_planner)


def test_waiting_pays_if_the_most_telling_card_comes():
    def chance_after(game, moves, card):
        stock = game.position()["stock"]
        stock.remove(card)
        other = Game.from_position(game.position() | {"stock": [card, *stock]})
        other.play_line([*moves, "d"])
        return agents.hint(other, "coach").win_probability or 0

    gains = [
        chance_after(game, [], advice.waits_for[0])
        - chance_after(game, advice.can_wait, advice.waits_for[0])
        for deal in DEALS
        for game, advice in waits("coach", deal)
    ]
    assert np.mean(gains) > 0.01 and np.mean(np.array(gains) > 0) > 0.75


def test_a_draw_against_the_hint_is_worth_the_mean_of_the_hints_after_it():
    coach, gaps = agents.load("coach", variant="mini"), []
    for deal in range(20001, 20031):
        game = Game(deal, "mini")
        while move := coach.move(game):
            stock = game.position()["stock"]
            sampled = move != "d" and stock and not len(game.line) % 8
            if sampled and (stated := coach.rate(game)["d"]) is not None:
                after = []
                for index, card in enumerate(stock):
                    order = [card, *stock[:index], *stock[index + 1 :]]
                    (other := Game.from_position(game.position() | {"stock": order})).play("d")
                    after.append(agents.hint(other, "coach").win_probability or 0)
                gaps.append(abs(stated - np.mean(after)))
            game.play(move)
    assert len(gaps) > 100 and np.mean(np.array(gaps) > 0.05) < 0.1
