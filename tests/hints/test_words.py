"""What a hint says: what its plan does, why a tempting move waits, and what to hope for."""

import pytest

import agents
from agents.hints import Adviser
from agents.hints.advice import word_hint
from agents.players.protocol import Plan
from benchmarks.hints import follow_hints
from ft_gym import Game
from ft_gym.rules.notation import parse_move
from tests.hints.claims import check_claims
from tests.tiny import layout

OTHERS_HOME = "6C 6C 6S 6S 6D 6D"


def worded(position, line):
    plan = Plan([parse_move(move) for move in line.split()])
    return word_hint(Game.from_position(position).state, [plan], [], lost=False)


@pytest.mark.parametrize("variant", ["mini", "ranks=6,columns=5,depth=3,build=alternating"])
def test_every_lesson_of_some_games_is_true(variant):
    held = 0
    for game in (Game(deal, variant) for deal in range(20001, 20004)):
        for advice, *_ in follow_hints(Adviser(), game, by_move=False):
            if advice.move:
                check_claims(advice, game, lessons=True)
                held += bool(advice.held_back)
    assert held


@pytest.mark.parametrize(
    ("position", "line", "move", "reason"),
    [
        (
            layout(["6C 3H", "6S", "6S", "6D"], "3H 2H 5H", "2H"),
            "d",
            "0-f",
            "The 3 of hearts in column 0 could go home, but then the 2 of hearts could no longer "
            "be built on it, and its twin, which is in the waste, would have to wait for the other "
            "foundation.",
        ),
        (
            layout(["6C 3H", "6S 3H", "6S", "6D"], "", "2H"),
            "1-f d",
            "0-f",
            "could go home, but the plan gives the only place there to its twin.",
        ),
        (
            layout(["AC 6H", "6S", "6S", "6D"], "5H"),
            "d",
            "w-0",
            "The 5 of hearts on the waste could go onto the 6 of hearts in column 0, but it would "
            "bury the Ace of clubs deeper.",
        ),
        (
            layout(["", "6S", "6S", "6D"], "4H"),
            "d",
            "w-0",
            "could go into column 0, but an empty column is worth keeping",
        ),
    ],
)
def test_a_tempting_move_is_named_with_what_it_would_cost(position, line, move, reason):
    advice = worded(position, line)
    assert advice["held_back"] == move
    assert reason in advice["reason"]


def test_a_draw_names_the_cards_to_hope_for_with_their_odds():
    position = layout(["6H", "3H 4H", "6H 2H 5H", "3H 5H"], "2H", OTHERS_HOME)
    assert worded(position, "d")["reason"].endswith(
        "Hope for the Ace of hearts or the 4 of hearts: 3 of the 3 unseen cards (100%) can go "
        "straight home or onto another card."
    )
    assert [tuple(vars(card).values()) for card in worded(position, "d")["hoped_for"]] == [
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
