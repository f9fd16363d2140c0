"""Holds each claim in a hint's words against a replay of its plan."""

import re

import pytest

from ft_gym import Game
from ft_gym.rules.cards import card_words, parse_card
from ft_gym.rules.wording import word

CARD = r"the (\w+ of [a-z]+)"
NOT_OF_THE_PLAN = {
    *("lost", "can_wait", "rest_can_wait", "rated_lower", "as_good", "hope", "no_hope"),
    *("card_to_come", "waiting_keeps", "leaving_keeps", "plan_builds_on_it", "plan_needs_place"),
}


def is_progress(move):
    return move == "d" or "w" in move or "f" in move


def words(card):
    return card_words(parse_card(card))


def pile(position, name):
    return position["waste"] if name == "w" else position["columns"][int(name)]


def lifted(position, move):
    source, count = re.fullmatch(r"(\w+)-(?:\d+|f)x?(\d*)", move).groups()
    return pile(position, source)[-int(count or 1)]


def _check_steps(option, position):
    """Each step names the card that its own move lifts, and the pile that it comes from."""
    game = Game.from_position(position, auto_home="off")
    for move, step in zip(option.plan, option.steps, strict=True):
        if move == "d":
            assert step == "Draws the next card."
            return
        source = move.partition("-")[0]
        assert re.search(CARD, step)[1] == words(lifted(game.position(), move))
        assert ("the waste" if source == "w" else f"column {source}") in step
        game.play(move)


def _check_lessons(advice, game, end):
    facts = {fact["code"]: fact for fact in advice.facts}
    assert bool(advice.held_back) == ("rated_lower" in facts)
    if advice.held_back:
        assert advice.held_back in game.legal_moves() and advice.held_back not in advice.plan[:1]
        warning = facts["rated_lower"]
        assert warning["chance"] <= advice.win_probability - 0.00999
        assert warning["best"] == advice.win_probability
        assert words(lifted(game.position(), advice.held_back)) in word([warning])
    if advice.can_wait:  # they must still be legal after the draw
        Game.from_position(end.position(), auto_home="off").play_line(["d", *advice.can_wait])
    else:
        assert not {"can_wait", "rest_can_wait"} & set(facts)
    if advice.plan[-1] != "d" or advice.lost:
        assert advice.hoped_for == []
        return
    position, playable = {**end.position(), "auto_home": "off"}, {}
    stock = position["stock"]
    for card in set(stock):
        rest = stock[: stock.index(card)] + stock[stock.index(card) + 1 :]
        drawn = Game.from_position({**position, "stock": [card, *rest]})
        drawn.play("d")
        targets = [move[2:] for move in drawn.legal_moves() if move[0] == "w"]
        if any(target == "f" or pile(position, target) for target in targets):
            playable[card] = pytest.approx(stock.count(card) / len(stock), abs=0.000051)
    assert {hoped.card: hoped.probability for hoped in advice.hoped_for} == playable


def check_claims(option, game, lessons=False):
    before, end = game.position(), game.copy()
    end.play_line([move for move in option.plan if move != "d"])
    after = end.position()
    assert option.reason == word(option.facts)
    _check_steps(option, before)
    if lessons:
        _check_lessons(option, game, end)
    text = word([fact for fact in option.facts if fact["code"] not in NOT_OF_THE_PLAN])
    assert ("draws" in text.lower()) == (option.plan[-1] == "d")
    assert ("wins" in text.lower()) == end.won
    if option.takes_back:
        return
    for numbers in re.findall(r"empties columns? ((?:\d+(?:, | and )(?=\d+(?! cards)))*\d+)", text):
        columns = re.findall(r"\d+", numbers)
        assert all(pile(before, column) and not pile(after, column) for column in columns)
        assert after["columns"].count([]) == before["columns"].count([]) + len(columns)
    for count in re.findall(r"[Ss]ends (\d+|the)", text):
        assert end.home - game.home == (1 if count == "the" else int(count))
    for count in re.findall(r"takes (\d+|the)", text):
        assert len(before["waste"]) - len(after["waste"]) == (1 if count == "the" else int(count))
    for card, column in re.findall(rf"frees {CARD} in column (\d+)", text):
        assert words(pile(after, column)[-1]) == card
        assert len(pile(after, column)) < len(pile(before, column))
