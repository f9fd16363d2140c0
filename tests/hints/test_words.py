"""What a hint says: one line for its move, and the details behind it."""

import numpy as np
import pytest

import agents
from agents.hints import Adviser, Hint
from agents.hints.details import tempting_move
from agents.hints.hinting import emit_hint
from agents.hints.workspace import workspace
from agents.planner.options import new_options
from agents.planner.plans import make_plan
from agents.planner.replies import draw_card
from agents.players.registry import load_player, resolve
from benchmarks.hints import follow_hints
from ft_gym import Game
from ft_gym.rules.cards import parse_card
from ft_gym.rules.facts import CERTAIN, take
from ft_gym.rules.notation import move_name, parse_move
from ft_gym.rules.state import hide_stock
from ft_gym.rules.wording import word
from tests.hints.claims import check_hint
from tests.tiny import layout, midgame

OTHERS_HOME = "6C 6C 6S 6S 6D 6D"


def worded(position, line, tempting_chance=0.3, waits_for="", reply=""):
    """The hint for a plan that is rated at 50%. Moves after its draw are those that wait."""
    state, notes, options = Game.from_position(position).state, workspace().notes, new_options()
    for room, text, read in [
        (options.plans[0], line, parse_move),
        (options.reply, reply, parse_move),
        (options.waits_for, waits_for, parse_card),
    ]:
        room[: len(text.split())] = list(map(read, text.split()))
    options.chances[0], options.summary[0]["count"] = CERTAIN // 2, 1
    tempting, chance = tempting_move(notes, state, options.plans[0]), tempting_chance * CERTAIN
    emit_hint(notes, options, state, np.zeros(0, np.int16), tempting, round(chance))
    return Hint.from_json(take(notes.output) | {"agent": "planner"})


@pytest.mark.parametrize("variant", ["mini", "streets"])
def test_every_sentence_of_some_games_is_true_and_every_line_short(variant):
    held = waited = 0
    for game in (Game(deal, variant) for deal in range(20001, 20006)):
        for advice, *_ in follow_hints(Adviser(), game, by_move=False):
            if advice.move:
                check_hint(advice, game)
                assert len(advice.reason) <= 140
                held, waited = held + bool(advice.held_back), waited + bool(advice.can_wait)
    assert held and waited


@pytest.mark.parametrize(
    ("columns", "line", "words"),
    [
        (["AC 5H", "6H", "6S", "6D"], "0-1 0-f", "onto the 6 to free the Ace of clubs"),
        (["AC 5S 5H", "6H", "6S", "6D"], "0-1 0-2 0-f", "onto the 6 to dig out the Ace of clubs"),
        (["2C 5S 5H", "6H", "6S", "6D"], "0-1 0-2 d", "onto the 6 to get at the 5 of spades"),
        (["5S 5H", "6H", "6S", "6D"], "0-1 0-2 d", "onto the 6 to start emptying its column"),
        (["5H", "6H", "6S", "6D"], "0-1 d", "onto the 6 to empty its column"),
        (["5H", "6H", "6S", "6D"], "0-1 w-0 d", "onto the 6 to make room for the 4 of hearts"),
        (["2C 5H", "6H", "6S", "6D"], "0-1 w-1", "onto the 6 to let the 4 of hearts follow"),
        (["2C 5H", "6H", "6S", "6D"], "0-1 d", "onto the 6 to uncover the 2 of clubs"),
        (["6H 5H", "6H", "6S", "6D"], "0-1 d", "onto the 6"),
        (["5H 5H", "6H", "6S", "6D"], "0-1 d", "onto the 6 to get at its twin"),
    ],
)
def test_the_line_names_the_move_and_what_the_plan_gains_by_it(columns, line, words):
    assert worded(layout(columns, "4H"), line).reason == f"Move the 5 of hearts {words}."


def test_the_line_never_names_its_own_card_as_what_it_gains():
    freeing = worded(layout(["3H 3H", "6S", "6S", "6D"], "5H", "2H 2H"), "0-f 0-f d")
    assert freeing.reason == "Move the 3 of hearts home to get at its twin."
    making_room = worded(layout(["3H", "6S", "6S", "6D"], "3H", "2H"), "0-f w-0 d")
    assert making_room.reason == "Move the 3 of hearts home from column 0."


def test_the_line_names_piles_only_where_the_cards_fit_two_moves():
    bases = worded(layout(["5H", "6H", "6H", "6D"]), "0-2 d").reason
    assert bases.startswith("Move the 5 of hearts from column 0 onto the 6 in column 2 to")
    twins = worded(layout(["2C 5H", "5H", "", "6D"]), "0-2 d").reason
    assert twins.startswith("Move the 5 of hearts from column 0 into an empty column to")


def test_the_waste_is_named_once():
    assert worded(layout(["6H", "6S", "6S", "6D"], "5H"), "w-0").reason.count("waste") == 1
    assert worded(layout(["6H", "6H", "6S", "6D"], "5H"), "w-0").reason.count("waste") == 1


def test_the_details_sum_up_a_plan_of_several_moves():
    position = layout(["AC 5H", "6H", "6S", "6D"], "4H")
    assert worded(position, "0-1 0-f w-1 d").details == (
        "The plan gains an empty column, sends the Ace of clubs home and takes the 4 of hearts off "
        "the waste."
    )
    assert "empty" not in worded(position, "0-1 0-f w-0 d").details
    assert worded(position, "0-1 d", 0.5).details == ""


@pytest.mark.parametrize(
    ("position", "line", "move", "words"),
    [
        (layout(["6C 3H", "6S", "6S", "6D"], "5H", "2H"), "d", "0-f", "taking it out of play"),
        (layout(["6C 3H", "3H", "6S", "6D"], "5H", "2H"), "1-f", "0-f", "place from its twin"),
        (layout(["6C 3H", "3H", "6S", "6D"], "5H", "2H 2H"), "1-f", "0-f", "it out of play"),
        (layout(["6C 4H", "6S", "6S", "6D"], "3H", "3H"), "w-0", "0-f", "from the 3 of hearts"),
        (layout(["AC 5H", "6H", "6S", "6D"], "4H"), "0-1 0-f", "w-0", "a card that needs to move"),
        (layout(["AC 6H", "6S", "6S", "6D"], "5H"), "d", "w-0", "using up that place"),
        (layout(["", "6S", "6S", "6D"], "4H"), "d", "w-0", "giving up working space"),
    ],
)
def test_a_tempting_move_is_warned_against_with_what_it_costs(position, line, move, words):
    advice = worded(position, line)
    assert advice.held_back == move and advice.details.endswith(f"{words}.")
    assert "Your chance falls from 50% to 30% if you move the " in advice.details


def test_a_move_within_a_point_of_the_hint_is_not_warned_against():
    position = layout(["AC 6H", "6S", "6S", "6D"], "5H")
    assert worded(position, "d", 0.49).held_back == "w-0"
    advice = worded(position, "d", 0.491)
    assert advice.held_back is None
    assert advice.details == "Moving the 5 of hearts onto the 6 would do about as well."


def test_a_draw_with_no_card_to_wait_for_gives_no_reason_for_waiting():
    advice = worded(layout(["AC 5H", "6H", "6S", "6D"], "3C"), "d 0-1 0-f")
    assert (advice.reason, advice.waits_for, advice.can_wait) == (
        "Draw a card.",
        [],
        ["0-1", "0-f"],
    )
    assert advice.details == (
        "After the draw you can still move the 5 of hearts onto the 6 to free the Ace of clubs."
    )


@pytest.mark.parametrize(
    ("columns", "waiting", "card", "reply", "words"),
    [
        (["2C 5H", "6H", "6S", "6D"], "0-1", "5H", "w-1 d", "that place on the 6"),
        (["2C 3H", "6H", "6S", "6D"], "0-f", "2H", "w-0", "that place on the 3"),
        (["2C 3H", "6H", "6S", "6D"], "0-f", "3H", "w-f", "to send it home instead"),
        (["2C 4H", "5H", "", "6D"], "0-1", "6H", "w-2 1-2", "the 5 of hearts free to move"),
        (["2C 5H", "", "6S", "6D"], "0-1", "4D", "w-1", "the empty column"),
        # The reply makes no use of the place, or the moves that wait leave another like it.
        (["2C 5H", "6H", "6S", "6D"], "0-1", "5H", "d", None),
        (["2C 5H", "6H", "6H", "6D"], "0-1", "5H", "w-1", None),
        (["2C 5H", "", "", "6D"], "0-1", "4D", "w-1", None),
    ],
)
def test_a_wait_says_only_what_the_reply_to_its_card_does(columns, waiting, card, reply, words):
    advice = worded(layout(columns, "3C", "2H"), f"d {waiting}", waits_for=card, reply=reply)
    named = word([{"code": "card", "card": card}]).replace("The", "the")
    named = f"the twin of {named}" if columns[0].endswith(card) else named
    outcome = f"you will want {words}" if words else "you will be glad you left the 5 of hearts"
    assert (advice.reason, advice.waits_for) == (
        f"Draw first: if {named} comes, {outcome}.",
        [card],
    )


def test_the_draw_at_the_end_of_a_plan_has_its_reason_too_and_more_cards_are_details():
    position = layout(["2C 5H", "6H", "6S", "6D"], "5S")
    advice = worded(position, "w-2 d 0-1", waits_for="5H", reply="w-1")
    assert advice.steps[1].endswith("you will want that place on the 6.")
    advice = worded(position, "d 0-1", waits_for="5H AC AD", reply="w-1")
    assert "Waiting also pays if the Ace of clubs or the Ace of diamonds comes." in advice.details


def test_the_reply_to_a_card_is_the_hint_that_follows_it():
    game, reply = midgame(20010, 12), new_options().reply
    planner, state = load_player(resolve("planner"), game.rules).planner, game.state.copy()
    game.play("d")
    hide_stock(state)
    draw_card(state, parse_card(game.position()["waste"][-1]))
    make_plan(planner, state, reply)
    advice = agents.hint(game, "planner")
    assert list(map(move_name, reply[: reply.argmin()])) == advice.plan + advice.can_wait


@pytest.mark.parametrize(("first_column", "move"), [("2H AD", "0-f"), ("5H", "0-1")])
def test_a_move_that_can_never_cost_anything_is_advised_at_once(first_column, move):
    position = layout([first_column, "6D 6H", "5D 3D", "6D 4D"], "3H", "6C 6C 6S 6S")
    assert agents.hint(position).move == move


def test_facts_can_be_translated_and_have_the_piles_that_the_english_leaves_out():
    facts = worded(layout(["5H", "6H", "6S", "6D"], "3C"), "0-1 d").facts
    dutch = {"step": "{move:part}.", "to_empty": "{move:part}", "column": "kolom {number}"}
    assert word(facts, dutch | {"onto": "leeg {source:pile}"}, 1) == "Leeg kolom 1."


def test_the_cards_to_hope_for_are_data_with_their_odds():
    advice = worded(layout(["6H", "3H 4H", "6H 2H 5H", "3H 5H"], "2H", OTHERS_HOME), "d")
    assert [tuple(vars(card).values()) for card in advice.hoped_for] == [
        ("AH", 0.6667),
        ("4H", 0.3333),
    ]


def test_a_plan_says_which_of_its_moves_are_automatic():
    position = layout(["AC 5H", "6H", "6S", "6D"], "4H", auto_home="aces-twos")
    assert worded(position, "0-1 0-f d").chosen == [True, False, True]
    assert worded(position | {"auto_home": "off"}, "0-1 0-f d").chosen == [True] * 3


@pytest.mark.parametrize("agent", ["planner", "greedy"])
def test_a_game_that_is_proved_lost_says_so_while_moves_remain(agent):
    # The 3 can go home, but each 6 lies on the 5 that it needs.
    position = layout(["5S 6S", "4C 5C 6C", "5D 6D", "5H 6H"], "3C", "2C 6C 4S 6S 4D 6D 4H 6H")
    advice = agents.hint(position, agent)
    assert (advice.status, advice.move, advice.lost) == ("playing", "w-f", True)
    assert advice.reason.startswith("The game is lost. Move the 3 of clubs home")
