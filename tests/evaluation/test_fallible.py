"""Agents that are slow, keep a memory for each game, or answer with nonsense."""

import re
from collections import defaultdict

import pytest

import agents
from ft_gym import Game, InputError

MINI = {"deals": "1-12", "variant": "mini"}


class Chatter:
    """Reads the text, as a language model would, and loses its thread in every third game."""

    games_at_once = 5

    def __init__(self, nonsense=None):
        self.nonsense, self.stocks, self.widest = nonsense, defaultdict(list), 0

    def answer(self, turn):
        (stocks := self.stocks[turn.game_id]).append(turn.game.to_states().stock_size[0])
        if self.nonsense and len(stocks) == 4 and list(self.stocks).index(turn.game_id) % 3 == 0:
            return self.nonsense
        return re.findall(r"^(\S+): ", turn.text().partition("these moves:")[2], re.MULTILINE)[-1]

    def act_batch(self, turns):
        self.widest = max(self.widest, len(turns))
        return [self.answer(turn) for turn in turns]


@pytest.mark.parametrize("nonsense", ["0-0", "I would draw a card.", 10**6])
def test_an_illegal_move_forfeits_its_game_alone(nonsense):
    results = agents.evaluate(
        {"sound": Chatter(), "fallible": Chatter(nonsense)}, **MINI, on_illegal="forfeit"
    )
    assert (results["sound"].forfeits, results["fallible"].forfeits) == (0, 4)
    assert (results.home["sound"] == results.home["fallible"]).sum() >= 8
    with pytest.raises(InputError, match="deal 1"):
        agents.evaluate(Chatter(nonsense), **MINI)


def test_each_game_has_an_id_of_its_own_and_few_are_played_at_once():
    agents.evaluate(chatter := Chatter(), **MINI)
    assert len(chatter.stocks) == 12 and chatter.widest == 5
    assert all(stocks == sorted(stocks, reverse=True) for stocks in chatter.stocks.values())


def test_the_text_has_the_rules_and_moves_and_nothing_of_the_stocks_order():
    texts = []
    for game in (Game(1), Game(1).resample_stock(1)):
        agents.load(lambda turn: texts.append(turn.text()) or "d").move(game)
    assert texts[0] == texts[1]
    assert "build down in suit" in texts[0] and "7-3: TH onto JH" in texts[0]


def test_review_has_a_stable_name():
    (game := Game(1, "mini")).play_line(["d"] * 3)
    assert agents.review(game, seconds=20).summary
