"""Holds each fact of a hint against a replay of its plan."""

import re

import pytest

from ft_gym import Game
from ft_gym.rules.wording import word


def is_progress(move):
    return move == "d" or "w" in move or "f" in move


def pile(position, name):
    return position["waste"] if name in ("w", "waste") else position["columns"][int(name)]


def effect(game, move):
    """What a move does, in the fields that facts have. The game makes it."""
    position = game.position()
    source, target, count = re.fullmatch(r"(\w+)-(\d+|f)x?(\d*)", move).groups()
    count, base = int(count or 1), [None] if target == "f" else pile(position, target)[-1:]
    game.play(move)
    return {
        "card": pile(position, source)[-count],
        "count": count,
        "source": "waste" if source == "w" else int(source),
        "base": base[0] if base else None,
        "target": "home" if target == "f" else int(target),
        "left": pile(position, source)[:-count],
    }


def effects(game, moves):
    game = Game.from_position(game.position(), auto_home="off")
    return [effect(game, move) for move in moves if move != "d"]


def check_move(fact, made):
    """The fact is about the first of the moves `made`, and the later ones bear out its purpose."""
    this, *later = made
    named, code = fact.get("move", fact), fact["code"]
    assert all(named[key] == this[key] for key in ("card", "count", "source", "base", "target"))
    lifted = [other for other in later if other["source"] == this["source"]]
    if code == "to_free":
        assert (this["left"][-1], lifted[0]["target"]) == (fact["card"], "home")
    elif code == "to_dig_out":
        assert fact["card"] in this["left"][:-1]
        assert fact["card"] in [other["card"] for other in lifted if other["target"] == "home"]
    elif code == "to_get_at":
        assert fact["card"] == lifted[0]["card"] and fact["card"] in this["left"]
    elif code in ("to_empty", "to_start_emptying"):
        assert (this["left"] == []) == (code == "to_empty") and not [this, *lifted][-1]["left"]
        assert this["source"] not in [other["target"] for other in later]
    elif code in ("to_make_room", "to_let_follow"):
        place = this["source" if code == "to_make_room" else "target"]
        assert fact["card"] in [other["card"] for other in later if other["target"] == place]
    elif code == "to_get_at_twin":
        assert this["card"] in this["left"]
    elif code == "to_uncover":
        assert fact["card"] == this["left"][-1]
    elif code == "to_leave_waste":
        assert this["source"] == "waste"


def _check_one_move_is_meant(fact, game):
    """No other legal move, leaving aside which empty column it takes, reads the same."""
    while "move" in fact:
        fact = fact["move"]
    if not fact["code"].endswith("_from"):
        others = [effects(game, [move])[0] for move in game.legal_moves() if move != "d"]
        alike = {
            (other["source"], other["base"] and other["target"])
            for other in others
            if other["card"] == fact["card"] and bool(other["base"]) == bool(fact["base"])
            if (other["target"] == "home") == (fact["target"] == "home")
        }
        assert len(alike) == 1


def _check_gains(fact, before, end):
    after = end.position()
    gained = {
        "gains": after["columns"].count([]) - before.position()["columns"].count([]),
        "sends": end.home - before.home,
        "takes": len(before.position()["waste"]) - len(after["waste"]),
    }
    for gain in fact["gains"]:
        assert gained[gain["code"].partition("_")[0]] == gain.get("count", 1)


def check_details(advice, game):
    """What only a hint has, and not its alternatives."""
    (end := game.copy()).play_line([move for move in advice.plan if move != "d"])
    facts = {fact["code"]: fact for fact in advice.detail_facts}
    assert bool(advice.held_back) == ("rated_lower" in facts)
    if advice.held_back:
        warning = facts["rated_lower"]
        assert advice.held_back != advice.move and warning["best"] == advice.win_probability
        assert warning["chance"] <= advice.win_probability - 0.00999
        check_move(warning["move"], effects(game, [advice.held_back]))
    assert ("can_wait" in facts) == (advice.move == "d" and bool(advice.can_wait))
    assert advice.can_wait or not advice.waits_for
    assert set(advice.waits_for) <= set(end.position()["stock"])
    if advice.can_wait:  # they must still be legal after the draw
        Game.from_position(end.position(), auto_home="off").play_line(["d", *advice.can_wait])
    if "can_wait" in facts:
        check_move(facts["can_wait"]["move"], effects(game, advice.can_wait))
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


def check_claims(option, game):
    """The line, the steps and the gains of a hint or an alternative."""
    (end := game.copy()).play_line([move for move in option.plan if move != "d"])
    made = effects(game, option.plan)
    assert (option.reason, option.details) == (word(option.facts), word(option.detail_facts))
    assert option.reason.removeprefix("The game is lost. ") == option.steps[0]
    for at, (move, step) in enumerate(zip(option.plan, option.step_facts, strict=True)):
        if move == "d":
            assert option.steps[at].startswith("Draw ")
            assert (step["code"] == "must_draw") == (end.legal_moves() == ["d"])
        else:
            check_move(step["move"], made[at:])
            assert (step["move"]["code"] == "to_win") == (end.won and at == len(made) - 1)
    for fact in option.detail_facts:
        assert end.won or fact["code"] != "plan_wins"
        if fact["code"] == "plan":
            _check_gains(fact, game, end)


def check_hint(advice, game):
    check_claims(advice, game)
    check_details(advice, game)
    if advice.move != "d":
        _check_one_move_is_meant(advice.step_facts[0], game)
