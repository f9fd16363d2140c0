"""Which moves are legal, what they do, and which happen by themselves."""

import contextlib
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ft_gym import Game, IllegalMoveError, InputError, Variant
from tests.slow_rules import VARIANTS, SlowGame
from tests.tables import (
    AUTO_HOMES,
    CAPACITIES,
    LARGEST,
    ROOMY,
    ROOMY_ALTERNATING,
    SMALLEST,
    table,
)

RUN = "9S 8S 7S 6S 5S 4S 3S 2S"
KINGS = ["KC", "KC", "KS", "KS", "KH", "KH", "KD", "KD"]


def test_every_reference_game(reference):
    for row in reference("pysol-games.jsonl"):
        capacity = "free" if row["variant"] == "josephine" else "single"
        game = Game(row["deal"], row["variant"], capacity=capacity)
        for move, legal in zip(row["moves"], row["legal"], strict=False):
            assert legal is None or game.legal_moves() == legal, (row["deal"], game.line)
            game.play(move)
    assert game.won


def test_every_reference_win_replays(reference):
    for row in reference("winnable.jsonl"):
        game = Game(row["deal"], capacity="single")
        game.play_line(row["moves"])
        assert game.won and game.over and game.home == 104


# From PySolFC 3.6.1: the moves that it allows after a line.
@pytest.mark.parametrize(
    ("variant", "deal", "line", "legal"),
    [
        (
            "forty-thieves",
            10,
            "d 1-f 2-f 9-5 2-1 9-5 9-f 9-0",
            "0-9 1-9 2-9 3-5 3-9 4-9 5-9 6-9 7-9 7-f 8-9 d w-9",
        ),
        (
            "josephine",
            2**63 - 1,
            "d 1-f 9-f 9-2 1-2 1-5 1-f 4-6",
            "0-1 2-1 2-1x2 2-1x3 3-1 4-1 4-9 5-1 5-1x2 6-1 6-1x2 7-1 8-1 9-1 d w-1",
        ),
        (
            "streets",
            32_000,
            "d 4-f 7-f 3-f 3-5 3-f 3-5",
            "0-3 1-3 2-3 4-3 5-3 6-3 7-3 7-9 8-3 9-1 9-3 d w-3",
        ),
        (
            "maria",
            2,
            "d 0-2 1-5 4-7 3-0 3-f 3-7 3-7",
            "0-3 1-3 2-3 4-3 5-3 6-3 7-3 8-3 d w-3 w-5 w-7",
        ),
        ("limited", 32_000, "d", "1-2 10-f 7-0 9-5 9-f d"),
    ],
)
def test_each_variants_moves_are_pysolfcs(variant, deal, line, legal):
    game = Game(deal, variant, capacity="free" if variant == "josephine" else "single")
    game.play_line(line)
    assert game.legal_moves() == legal.split()


def test_the_opening_of_deal_1_is_pysolfcs():
    game = Game(1, capacity="single")
    for move, legal in [("d", ["7-3", "d"]), ("7-3", ["7-5", "7-f", "d"]), ("7-f", ["5-f", "d"])]:
        game.play(move)
        assert game.legal_moves() == legal


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    deal=st.integers(1, 10**6),
    variant=st.sampled_from([ROOMY, ROOMY_ALTERNATING])
    | st.sampled_from([*VARIANTS, LARGEST, SMALLEST]),
    capacity=st.sampled_from(CAPACITIES),
    auto_home=st.sampled_from(AUTO_HOMES),
)
def test_random_games_match_the_slow_rules(deal, variant, capacity, auto_home):
    game = Game(deal, variant, capacity=capacity, auto_home=auto_home)
    slow, choices = SlowGame(deal, variant, capacity, auto_home), random.Random(deal)
    for _ in range(120):
        legal = slow.legal_moves()
        assert game.legal_moves() == legal
        assert slow.cards().items() <= game.position().items()
        if not legal:
            break
        move = choices.choice(legal)
        game.play(move)
        slow.play(move)
    assert (game.line, game.home, game.won) == (slow.line, slow.home, slow.won)
    spelled_out = Game(deal, variant, capacity=capacity)
    spelled_out.play_line(game.line)
    assert slow.cards().items() <= spelled_out.position().items()


@pytest.mark.parametrize("variant", [ROOMY, ROOMY_ALTERNATING])
@pytest.mark.parametrize("capacity", CAPACITIES)
def test_play_accepts_exactly_the_listed_moves(variant, capacity):
    game, choices = Game(3, variant, capacity=capacity), random.Random(0)
    piles = range(game.variant.columns + 1)
    runs = ["", *(f"x{count}" for count in range(2, game.variant.ranks + 1))]
    moves = [
        "d",
        *(f"{a}-{b}{run}" for a in ["w", *piles] for b in ["f", *piles] for run in runs),
    ]
    for _ in range(60):
        accepted = []
        for move in moves:
            with contextlib.suppress(IllegalMoveError):
                game.copy().play(move)
                accepted.append(move)
        assert sorted(accepted) == game.legal_moves()
        if accepted:
            game.play(choices.choice(accepted))


@pytest.mark.parametrize(
    ("capacity", "longest"),
    [
        ("single", [1, 1, 1, 1]),
        ("linear", [1, 2, 3, 4]),
        ("doubling", [1, 2, 4, 8]),
        ("free", [8] * 4),
    ],
)
def test_capacity_does_not_count_the_destination(capacity, longest):
    for spare, expected in enumerate(longest):
        game = Game.from_position(table(RUN, *KINGS[: 8 - spare]), capacity=capacity)
        assert sum(move.startswith("0-9") for move in game.legal_moves()) == expected
        assert min(game.longest_run(into_empty=True), 8) == expected


@pytest.mark.parametrize(
    ("move", "rule"),
    [
        ("0-f", "no foundation is ready for 2S"),
        ("w-f", "the waste is empty"),
        ("0-1", "2S cannot go on 4H, as columns build down in suit"),
        ("1-9x2", "the top 2 cards of column 1 are not a run"),
        ("1-9x3", "column 1 has fewer than 3 cards"),
        ("0-9x2", "a run of 2 is too long: only 1 can move at once"),
        ("9-0", "column 9 is empty"),
        ("0-10", "the columns are numbered 0 to 9"),
        ("0-99", "there is no column 99"),
        ("0-0", "cannot go on"),
        ("0-fx2", "runs move only between columns"),
        ("0-9x0", "a run has 1 to 13 cards"),
    ],
)
def test_an_illegal_move_names_its_rule_and_changes_nothing(move, rule):
    game = Game.from_position(table(RUN, "9C 4H", *KINGS[:7]))
    before = game.position()
    with pytest.raises(IllegalMoveError, match=rule):
        game.play(move)
    assert game.position() == before and game.line == []


@pytest.mark.parametrize("move", ["", "draw", "f-3", "3-w", "3", "-1-2", None, 5])
def test_a_malformed_move_is_refused(move):
    with pytest.raises(InputError, match="is not a move"):
        Game(1).play(move)


def test_the_stock_has_one_pass():
    game = Game(1)
    stock = game.position()["stock"]
    game.play_line(["d"] * 64)
    assert game.position()["waste"] == stock
    with pytest.raises(IllegalMoveError, match="the stock is empty"):
        game.play("d")


def test_safe_waits_for_both_copies_of_the_rank_below():
    assert Game.from_position(table("2S", home="AS", auto_home="safe")).line == []
    assert Game.from_position(table("2S", home="AS AS", auto_home="safe")).line == ["0-f"]
    assert Game.from_position(table("2S", home="AS", auto_home="aces-twos")).line == ["0-f"]


def test_in_alternating_colours_safe_also_waits_for_the_other_colour():
    rules = {"variant": "streets", "auto_home": "safe"}
    assert Game.from_position(table("2S", home="AS AS AH AH AD", **rules)).line == []
    assert Game.from_position(table("2S", home="AS AS AH AH AD AD", **rules)).line == ["0-f"]


def test_automatic_moves_take_the_waste_first_and_then_the_columns_from_the_left():
    game = Game.from_position(table("2S", "AH", waste="AS", auto_home="aces-twos"))
    assert game.line == ["w-f", "0-f", "1-f"]


def test_a_user_made_variant():
    game = Game(5, "ranks=8, columns=6, depth=4, build=suit")
    assert game.variant == Variant(ranks=8, columns=6)
    assert len(game.position()["stock"]) == 64 - 24
    assert Game.from_position(game.position()).position() == game.position()


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"variant": "street"}, "did you mean 'streets'"),
        ({"variant": "ranks=14"}, "ranks must be 2 to 13"),
        ({"variant": "columns=99"}, "columns must be 2 to 13"),
        ({"variant": "depth=x"}, "depth must be 1 to 8"),
        ({"variant": "rank=5"}, "did you mean 'ranks'"),
        ({"variant": "ranks=5"}, "leave no stock"),
        ({"capacity": "double"}, "did you mean 'doubling'"),
        ({"auto_home": True}, "choose from off, safe, aces-twos"),
    ],
)
def test_bad_rules_are_refused(rules, message):
    with pytest.raises(InputError, match=message):
        Game(1, **rules)
