"""Deal numbers, and the sets that name them."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ft_gym import Game, InputError
from ft_gym.rules.deals import parse_deals
from tests.slow_rules import VARIANTS, SlowGame
from tests.tables import LARGEST, SMALLEST


def test_deal_1_is_pysolfcs():
    position = Game(1).position()
    assert position["columns"][0] == ["3D", "AS", "KD", "7D"]
    assert position["columns"][9] == ["JD", "4H", "8S", "2S"]
    assert position["stock"][:3] + position["stock"][-1:] == ["3S", "9C", "7D", "AC"]


# From PySolFC 3.6.1: the first and last column, and the first and last card of the stock.
@pytest.mark.parametrize(
    ("variant", "deal", "cards"),
    [
        ("josephine", 31_999, "3D 5S 2H 8D AC JC TD 9S 9H 8C"),
        ("forty-thieves", 32_000, "KH 3C 7C 7H 6C 4C 2H JH 5H 5D"),
        ("forty-thieves", 2**32, "QC QH 9D AH KS 9C 3C AS KS 7C"),
        ("forty-thieves", 70715444535048862677, "4D 8D KH QH 5C 9H JD JS 7S 4C"),
        ("streets", 20260726, "JC 3D 5S 3D 4D 4S 6D 4C AC KD"),
        ("maria", 31_999, "3D AC QS 2C 9C KH 4S 6S KC 8C"),
        ("limited", 2**63 - 1, "7H 8S 3S QD 6C KD KH 6H"),
    ],
)
def test_each_shuffle_and_variant_is_pysolfcs(variant, deal, cards):
    position = Game(deal, variant).position()
    columns, stock = position["columns"], position["stock"]
    assert [*columns[0], *columns[-1], stock[0], stock[-1]] == cards.split()


@pytest.mark.parametrize("name", ["pysol-deals.jsonl", "mini-verdicts.jsonl"])
def test_every_reference_deal(reference, name):
    for row in reference(name):
        position = Game(row["deal"], row["variant"]).position()
        assert (position["columns"], position["stock"]) == (row["columns"], row["stock"]), row


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.integers(1, 40_000) | st.integers(1, 10**20 - 1),
    st.sampled_from([*VARIANTS, LARGEST, SMALLEST]),
)
@example(31_999, "forty-thieves")
@example(32_000, "forty-thieves")
@example(2**32 - 1, "forty-thieves")
@example(2**32, "forty-thieves")
@example(2**64 - 1, "forty-thieves")
@example(2**64, "forty-thieves")
@example(10**20 - 1, "forty-thieves")
def test_deals_follow_the_published_recipe(number, variant):
    assert SlowGame(number, variant).cards().items() <= Game(number, variant).position().items()


@pytest.mark.parametrize("number", [0, -1, 10**20, 1.5, 1e19, True, None, "", "1e3", "one", [1]])
def test_a_bad_number_is_refused(number):
    with pytest.raises(InputError, match=r"whole number from 1 to 10\^20 - 1"):
        Game(number)


def test_numbers_come_as_integers_or_text():
    assert {Game(number).deal for number in (7, 7.0, "7", " #7 ", np.int64(7))} == {7}


def test_pysolfcs_ms_numbers_are_the_same_deals_only_below_32000():
    assert {Game(name).deal for name in ("#ms24", "ms24", "MS24", "#ms00024")} == {24}
    assert parse_deals("ms1-ms3, #ms31999") == [1, 2, 3, 31_999]
    with pytest.raises(InputError, match="ms32000 is another shuffle than deal 32000"):
        Game("#ms32000")


def test_a_number_that_a_double_would_round_is_written_as_text():
    assert Game(2**53).position()["deal"] == 2**53
    assert Game(2**53 + 1).position()["deal"] == str(2**53 + 1)


def test_named_sets_ranges_and_lists():
    assert parse_deals("test") == list(range(1, 2001))
    assert parse_deals("test-10k") == list(range(1, 10_001))
    assert parse_deals("validation") == list(range(20_001, 22_001))
    assert parse_deals("validation-10k") == list(range(20_001, 30_001))
    assert parse_deals("1-3, 250") == [1, 2, 3, 250]
    assert parse_deals("1-100,250") == [*range(1, 101), 250]
    assert parse_deals("1-2,100-101") == [1, 2, 100, 101]
    assert parse_deals("7,42,250") == [7, 42, 250]
    assert parse_deals([5, "6"]) == [5, 6]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tset", "did you mean 'test'"),
        ("9-3", "runs backwards"),
        ("0-3", "whole number"),
        ("1-", "whole number"),
        ("", "empty"),
        ("20,001", "not thousands"),
        ("1-2,500", "not thousands"),
        ("1,250", "not thousands"),
        ("1,500 - 2,500", "not thousands"),
        ("1-99999999999999999999", "at most 10,000,000"),
    ],
)
def test_a_bad_set_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_deals(text)
