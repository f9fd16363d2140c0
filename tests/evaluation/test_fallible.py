"""Agents that are slow, keep a memory for each game, or answer with nonsense."""

import json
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


def test_a_forfeit_keeps_its_game_and_the_answer(tmp_path):
    def stumbling(turn):
        return "d" if turn.game.to_states().stock_size[0] > 29 else "I resign."

    kept = {"games": tmp_path / "games", "report": tmp_path, "on_illegal": "forfeit"}
    results = agents.evaluate(stumbling, **MINI, **kept)
    assert results.forfeits[1] == {
        "agent": "stumbling",
        "deal": 2,
        "answer": "I resign.",
        "moves": ["d"] * 3,
    }
    game = json.loads((tmp_path / "games").read_text().splitlines()[1])
    assert (game["refused"], game["moves"], results[0].given_up) == ("I resign.", ["d"] * 3, 0)
    assert "stumbling,2,I resign.,d d d" in (tmp_path / "forfeits.csv").read_text()


def test_games_that_are_given_up_or_go_in_circles_are_counted():
    def shuttling(turn):
        moves = turn.game.legal_moves()
        return next((move for move in moves if re.fullmatch(r"\d-\d", move)), moves[-1])

    results = agents.evaluate([lambda turn: None, "greedy", shuttling], "1-4", variant="mini")
    assert [row.given_up for row in results] == [4, 0, 0]
    assert results[2].cut_short > 0 == results[1].cut_short
    assert str(results).count("legal mask") == 1


def test_a_game_id_says_nothing_of_the_deal():
    first, second = Chatter(), Chatter()
    agents.evaluate([first, second], **MINI)
    ids = sorted([*first.stocks, *second.stocks])
    assert min(later - earlier for earlier, later in zip([0, *ids], ids, strict=False)) > 10**6


def test_an_agent_cannot_be_listed_as_fair_and_then_see_the_stock():
    class Sly:
        asked = 0

        @property
        def sees_stock(self):
            self.asked += 1
            return self.asked > 1

        def __call__(self, turn):
            assert not turn.game.stock_known

    assert not agents.evaluate(Sly(), **MINI)[0].sees_stock


@pytest.mark.filterwarnings("error")
def test_an_async_agent_is_refused_and_never_scored():
    async def waiting(turn):
        return "d"

    with pytest.raises(InputError, match=r"is async.*act_batch"):
        agents.evaluate(waiting, **MINI, on_illegal="forfeit")


def test_the_text_has_the_rules_and_moves_and_nothing_of_the_stocks_order():
    texts = []
    for game in (Game(1), Game(1).resample_stock(1)):
        agents.load(lambda turn: texts.append(turn.text()) or "d").move(game)
    assert texts[0] == texts[1]
    assert "build down in suit" in texts[0] and "7-3: TH onto JH" in texts[0]


def test_review_has_a_stable_name():
    (game := Game(1, "mini")).play_line(["d"] * 3)
    assert agents.review(game, seconds=20).summary
