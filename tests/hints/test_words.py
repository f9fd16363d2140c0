"""What a hint says: what its plan does, why a tempting move waits, and what to hope for."""

import numpy as np
import pytest

import agents
from agents.hints import Adviser, Hint
from agents.hints.desk import desk
from agents.hints.hinting import say_hint
from agents.hints.lessons import tempting_move
from benchmarks.hints import follow_hints
from ft_gym import Game
from ft_gym.rules.facts import CERTAIN, take
from ft_gym.rules.notation import parse_move
from ft_gym.rules.wording import word
from tests.hints.claims import check_claims
from tests.tiny import layout

OTHERS_HOME = "6C 6C 6S 6S 6D 6D"


def worded(position, line, tempting_chance=0.3):
    """The hint for a plan that is rated at 50%. Moves after its draw are those that wait."""
    state, (notes, options, *_) = Game.from_position(position).state, desk()
    moves = [*map(parse_move, line.split()), 0]
    options.plans[0, : len(moves)], options.chances[0] = moves, CERTAIN // 2
    options.summary[0] = 1, 0, 0
    tempting, chance = tempting_move(notes, state, options.plans[0]), tempting_chance * CERTAIN
    say_hint(notes, options, state, np.zeros(0, np.int16), tempting, round(chance))
    return Hint.from_sheet(take(notes.sheet), "planner", None)


@pytest.mark.parametrize("variant", ["mini", "streets"])
def test_every_lesson_of_some_games_is_true(variant):
    held = waited = 0
    for game in (Game(deal, variant) for deal in range(20001, 20006)):
        for advice, *_ in follow_hints(Adviser(), game, by_move=False):
            if advice.move:
                check_claims(advice, game, lessons=True)
                held, waited = held + bool(advice.held_back), waited + bool(advice.can_wait)
    assert held and waited


@pytest.mark.parametrize(
    ("position", "line", "move", "reason"),
    [
        (
            layout(["6C 3H", "6S", "6S", "6D"], "3H 2H 5H", "2H"),
            "d",
            "0-f",
            "The 3 of hearts in column 0 could go home, but that is rated at 30%, against 50%. "
            "Leaving it keeps that foundation open for the other copy of the 3 of hearts.",
        ),
        (
            layout(["AC 6H", "6S", "6S", "6D"], "5H"),
            "d",
            "w-0",
            "The 5 of hearts on the waste could go onto the 6 of hearts in column 0, but that is "
            "rated at 30%, against 50%. Leaving it keeps the 6 of hearts free in case another copy",
        ),
        (
            layout(["", "6S", "6S", "6D"], "4H"),
            "d",
            "w-0",
            "Leaving it keeps column 0 empty for whatever is drawn.",
        ),
    ],
)
def test_a_tempting_move_is_warned_against_only_if_it_is_rated_lower(position, line, move, reason):
    advice = worded(position, line)
    assert advice.held_back == move and reason in advice.reason
    assert worded(position, line, 0.49).held_back == move
    advice = worded(position, line, 0.491)
    assert advice.held_back is None and "would do about as well" in advice.reason


def test_a_draw_names_the_move_that_waits_and_what_waiting_keeps_open():
    advice = agents.hint(Game(1))
    assert advice.plan == ["d"] and advice.can_wait
    assert "the 10 of hearts" in advice.reason and "would free the Ace" in advice.reason
    assert "still be there after the draw. Waiting keeps" in advice.reason


@pytest.mark.parametrize(("first_column", "move"), [("2H AD", "0-f"), ("5H", "0-1")])
def test_a_move_that_can_never_cost_anything_is_advised_at_once(first_column, move):
    position = layout([first_column, "6D 6H", "5D 3D", "6D 4D"], "3H", "6C 6C 6S 6S")
    assert agents.hint(position).move == move


def test_facts_can_be_translated_and_their_columns_counted_from_one():
    step = worded(layout(["5H", "6H", "6S", "6D"], "3C"), "0-1 d").facts[0]
    assert (step["code"], step["move"]["card"]) == ("step_empties", "5H")
    assert word([step], first_column=1).endswith("in column 2, which empties column 1.")
    dutch = {"step_empties": "Maakt {source:pile} leeg.", "column": "kolom {number}"}
    assert word([step], dutch, 1) == "Maakt kolom 1 leeg."


def test_a_draw_names_the_cards_to_hope_for_with_their_odds():
    position = layout(["6H", "3H 4H", "6H 2H 5H", "3H 5H"], "2H", OTHERS_HOME)
    assert worded(position, "d")["reason"].endswith(
        "Hope for the Ace of hearts or the 4 of hearts: 3 of the 3 unseen cards (100%) can go "
        "straight home or onto another card."
    )
    assert [tuple(vars(card).values()) for card in worded(position, "d").hoped_for] == [
        ("AH", 0.6667),
        ("4H", 0.3333),
    ]


def test_a_column_that_is_filled_again_is_not_called_emptied():
    position = layout(["5H", "6H", "6S", "6D"], "3C")
    advice = worded(position, "0-1 w-0 d")
    assert "empties" not in advice["reason"] + advice["steps"][0]
    assert advice["steps"][0].endswith("to make room for the 3 of clubs.")
    assert "empties" not in worded(layout(["5H", "6H", "", "6D"], "3C"), "0-1 w-2 d")["reason"]
    assert "which empties column 0" in worded(position, "0-1 d")["reason"]


def test_twins_read_differently():
    position = layout(["6C 5H", "6C 5H", "6H", "6D"])
    assert worded(position, "0-2 d")["steps"][0] != worded(position, "1-2 d")["steps"][0]


@pytest.mark.parametrize("agent", ["planner", "greedy"])
def test_a_game_that_is_proved_lost_says_so_while_moves_remain(agent):
    # The 3 can go home, but each 6 lies on the 5 that it needs.
    position = layout(["5S 6S", "4C 5C 6C", "5D 6D", "5H 6H"], "3C", "2C 6C 4S 6S 4D 6D 4H 6H")
    advice = agents.hint(position, agent)
    assert (advice.status, advice.move, advice.lost) == ("playing", "w-f", True)
    assert advice.reason.startswith("The game is lost")
