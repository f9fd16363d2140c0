"""`Game`: undo, copies, and positions in and out."""

import copy
import pickle
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ft_gym import Game, IllegalMoveError, InputError
from tests.tables import LAST_DRAW, ROOMY, nearly_won, table


def wander(game, moves, seed=0):
    """Play at random, and return the positions on the way, the first included."""
    choices, positions = random.Random(seed), [game.position()]
    while len(positions) <= moves and not game.over:
        game.play(choices.choice(game.legal_moves()))
        positions.append(game.position())
    return positions


def test_undo_and_redo_walk_the_whole_game_with_its_automatic_moves():
    game = Game(4, ROOMY, auto_home="safe")
    positions = wander(game, 80)
    assert len(game.line) > len(positions)
    for position in positions[-2::-1]:
        assert game.undo() and game.position() == position
    assert not game.undo()
    for position in positions[1:]:
        assert game.redo() and game.position() == position
    assert not game.redo()


def test_a_new_move_forgets_what_was_undone():
    game = Game(1)
    game.play("d")
    game.undo()
    game.play("7-3")
    assert not game.redo() and game.line == ["7-3"]


@pytest.mark.parametrize(
    "duplicate",
    [Game.copy, copy.copy, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))],
)
def test_a_copy_has_the_same_future_independently(duplicate):
    game = Game(2)
    here = wander(game, 20)[-1]
    twin = duplicate(game)
    future = wander(twin, 40, seed=1)
    assert game.position() == here
    assert wander(game, 40, seed=1) == future


def test_a_line_is_played_whole_or_not_at_all():
    game = Game(1)
    with pytest.raises(IllegalMoveError, match="Move 3: 0-f is illegal"):
        game.play_line("d 7-3 0-f")
    assert game.line == []


def test_a_line_may_spell_out_the_automatic_moves():
    game, again = Game(4, ROOMY, auto_home="safe"), Game(4, ROOMY, auto_home="safe")
    wander(game, 60)
    again.play_line(game.line)
    assert again.position() == game.position()


@pytest.mark.parametrize(
    ("columns", "line", "made"),
    [
        (["9H 4S AC"], "0-f 0-f 0-f", None),
        (["9H 4S AC"], "0-f 0-f 0-1", "0-f 0-f 0-1"),
        (["9H 4S AC", "AH"], "0-f 0-1", "0-f 1-f 0-f 0-1"),
        (["TS 9H 4S AC", "TH"], "0-f 0-1", "0-f 0-f 0-1"),
    ],
)
def test_a_line_may_leave_out_the_deals_automatic_moves(columns, line, made):
    game = Game.from_position(table(*columns, home="3S", auto_home="aces-twos"))
    if made is None:
        with pytest.raises(IllegalMoveError, match="Move 3"):
            game.play_line(line)
    else:
        game.play_line(line)
        assert game.line == made.split()


def test_a_line_that_looks_like_the_automatic_opening_is_played_whole():
    position = table("9H 5S 4S AC", home="3S", auto_home="aces-twos")
    game, recorded = Game.from_position(position), Game.from_position(position)
    game.play_line("0-f 0-f")
    assert game.line == ["0-f"] * 3
    recorded.play_line("0-f 0-f", from_start=True)
    assert recorded.line == ["0-f"] * 2


def test_a_game_is_over_only_when_no_move_is_left():
    game = Game.from_position(LAST_DRAW)
    assert game.legal_moves() == ["d"] and not game.over
    game.play("d")
    assert game.over and not game.won
    game = Game.from_position(nearly_won())
    game.play("0-f")
    assert game.over and game.won


def test_every_position_of_a_game_reads_back():
    for position in wander(Game(6, ROOMY, capacity="free"), 100):
        assert Game.from_position(position).position() == position


def test_resampling_keeps_what_is_seen_and_owes_nothing_to_the_true_order():
    game = Game(1)
    wander(game, 20)
    position = game.position()
    other = Game.from_position(position | {"stock": position["stock"][::-1]})
    sample = game.resample_stock(3)
    assert sample.position() == other.resample_stock(3).position()
    assert sample.position() != game.resample_stock(4).position()
    assert sample.position(stock=False) == game.position(stock=False)
    assert sorted(sample.position()["stock"]) == sorted(position["stock"])
    assert sample.deal is None and not sample.undo()


def test_an_unknown_stock_cannot_be_drawn_until_it_is_resampled():
    seen = Game(1).position(stock=False)
    assert not {"stock", "deal"} & seen.keys()
    game = Game.from_position(seen)
    with pytest.raises(InputError, match="order is unknown"):
        game.play("d")
    assert game.resample_stock(0).play("d") == ["d"]


def test_cards_may_be_spelled_in_several_ways():
    position = Game.from_position(table("10d 10♦ qs K♠️")).position()
    assert position["columns"][0] == ["TD", "TD", "QS", "KS"]


@pytest.mark.parametrize(
    ("position", "message"),
    [
        (table("KS", "KS", "KS"), "more than two copies of KS"),
        (table("2H", "2H", home="3H"), "more than two copies of 2H .counting the cards at home"),
        (table("2C 3C 4C 5C 9H"), "Column 0 is too tall to be real.*9H"),
        (table("KS " * 17), "Column 0 is too tall to be real: it has 17 cards"),
        (table("1S"), "In column 0, '1S' is not a card"),
        (table(home="AS 2S 3S"), "A suit has two foundations"),
        (LAST_DRAW | {"stock": []}, "is missing 6D"),
        (LAST_DRAW | {"stock": ["5D"]}, "more than two copies of 5D.* and is missing 6D"),
        (LAST_DRAW | {"stock": ["KD"]}, "mini has no KD"),
        (LAST_DRAW | {"variant": "maria"}, "has 4 columns, but maria has 9"),
        (table(stok=[]), "did you mean 'stock'"),
        (table(format=2), "format 2"),
        (table(deal=0), "whole number"),
        (table(stock="AS"), "must be a list"),
        ({}, "needs 'columns'"),
        ([], "is an object"),
    ],
)
def test_an_impossible_position_names_its_fault(position, message):
    with pytest.raises(InputError, match=message):
        Game.from_position(position)


JUNK = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["AS", "6D", "", "x"]),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from([*LAST_DRAW, "waste", "deal", "capacity", "auto_home", "format"]), JUNK)
def test_any_value_anywhere_gives_a_game_or_an_input_error(key, value):
    try:
        game = Game.from_position(LAST_DRAW | {key: value})
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert game.legal_moves()


def test_chosen_tells_a_players_moves_from_the_automatic_ones():
    game = Game(1, auto_home="aces-twos")
    game.play_line("7-3 d")
    assert [game.line[index] for index in game.chosen] == ["7-3", "d"] != game.line
