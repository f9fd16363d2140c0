"""The functional core, held to the vector environment and to `Game`."""

import pickle

import numpy as np
import pytest

from ft_gym import FortyThievesVectorEnv, Game, IllegalMoveError, InputError, functional
from ft_gym.functional import States
from ft_gym.rules.cards import card_name, parse_card
from ft_gym.rules.positions import read_position
from ft_gym.rules.state import STATE_SIZE, TABLEAU
from tests.tables import LARGEST, LAST_DRAW, ROOMY, ROOMY_ALTERNATING, random_actions, table

DEALS = [1, 2, 3, 10**20 - 1]


def played(variant, steps, **rules):
    states, generator = functional.deal(DEALS, variant, **rules), np.random.default_rng(0)
    for _ in range(steps):
        states = functional.step(states, random_actions(functional.mask(states), generator))
    return states


@pytest.mark.parametrize(
    ("rules", "mask", "observation", "reward", "skip_forced"),
    [
        ({"variant": "forty-thieves"}, "useful", "features", "shaped", True),
        ({"variant": ROOMY, "auto_home": "safe"}, "useful", "state", "win", False),
        ({"variant": ROOMY_ALTERNATING, "capacity": "free"}, "legal", "state", "cards", False),
    ],
)
@pytest.mark.filterwarnings("ignore:Most actions of this episode are illegal")  # after an ending
def test_it_equals_the_vector_environment(rules, mask, observation, reward, skip_forced):
    envs = FortyThievesVectorEnv(
        4, mask=mask, observation=observation, reward=reward, skip_forced=skip_forced, **rules
    )
    seen, info = envs.reset(options={"deal": DEALS})
    states, generator = functional.deal(DEALS, **rules), np.random.default_rng(0)
    going = np.ones(4, bool)
    for _ in range(150):
        masks = functional.mask(states, mask)
        assert np.array_equal(masks[going], info["action_mask"][going])
        assert np.array_equal(functional.observe(states, observation)[going], seen[going])
        actions, kept = random_actions(masks, generator), np.asarray(states)
        before, states = states, functional.step(kept, actions, skip_forced=skip_forced)
        assert np.array_equal(before, kept) and np.array_equal(states[~going], before[~going])
        seen, paid, ended, _, info = envs.step(actions)
        assert np.array_equal(functional.reward(before, states, reward)[going], paid[going])
        going &= ~ended
    assert states.home.any()


@pytest.mark.parametrize("variant", ["mini", LARGEST, ROOMY])
@pytest.mark.parametrize("steps", [0, 25, 120])
def test_the_named_arrays_show_the_position(variant, steps):
    states = played(variant, steps)

    def names(cards):
        return [card_name(card) for card in cards if card]

    for game in range(len(states)):
        position = states.position(game)
        columns, waste, stock = position["columns"], position["waste"], position["stock"]
        assert list(map(names, states.columns[game])) == columns
        assert states.heights[game].tolist() == list(map(len, columns))
        assert [names([top]) for top in states.tops[game]] == [pile[-1:] for pile in columns]
        assert states.empty_columns[game] == columns.count([])
        assert (names(states.waste[game]), states.waste_size[game]) == (waste, len(waste))
        assert names([states.waste_top[game]]) == waste[-1:]
        assert (names(states.stock[game]), states.stock_size[game]) == (stock, len(stock))
        for (suit, rank), copies in np.ndenumerate(states.unseen[game]):
            assert stock.count(card_name(16 * suit + rank + 1)) == copies
        tops = np.ndenumerate(states.foundations[game])
        assert names(16 * at[0] + rank for at, rank in tops if rank) == position["foundations"]
        assert states.home[game] == states.foundations[game].sum()
        assert states.won[game] == Game.from_position(position).won


def test_rank_and_suit_take_a_code_apart():
    tops = functional.from_positions([table("KC", "AD", "TH")]).tops[0, :4]
    assert functional.rank(tops).tolist() == [13, 1, 10, 0]
    assert functional.suit(tops).tolist() == [0, 3, 2, -1]


def test_batches_are_cut_joined_and_stored():
    states = played("mini", 9, auto_home="safe")
    keys = functional.key(states)
    assert len(set(keys)) == 4 and len(states[2]) == 1
    assert np.array_equal(functional.key(states[[3, 3, 0]]), keys[[3, 3, 0]])
    assert np.array_equal(functional.concatenate(states), states)
    mixed = functional.where(np.arange(4) < 1, states[::-1], states)
    assert np.array_equal(functional.key(mixed), keys[[3, 1, 2, 3]])
    for twin in (States(np.asarray(states)), pickle.loads(pickle.dumps(states))):
        assert twin.rules == states.rules and twin.position(1) == states.position(1)
    with pytest.raises(InputError, match="one variant, capacity and auto_home"):
        functional.concatenate([states, functional.deal(1, "mini")])


def test_an_empty_batch_is_no_error():
    none = functional.deal([1, 2], "mini")[np.zeros(2, bool)]
    assert functional.mask(functional.step(none, [])).shape == (0, 42)
    assert functional.observe(none).shape[0] == len(none.columns) == len(none.tops) == 0


def test_resampling_owes_nothing_to_the_true_order_and_changes_nothing_in_view():
    states = played("mini", 9)
    shuffled = functional.resample(states, 1)
    assert np.array_equal(functional.resample(functional.hide(states), 1), shuffled)
    assert np.array_equal(functional.resample(shuffled, np.random.default_rng(1)), shuffled)
    assert not np.array_equal(functional.resample(states, 2).stock, shuffled.stock)
    assert np.array_equal(np.sort(shuffled.stock), np.sort(states.stock))
    for view in (functional.key, functional.observe, lambda one: functional.mask(one, "useful")):
        assert np.array_equal(view(shuffled), view(states))


def test_resampling_makes_every_order_as_likely():
    three = LAST_DRAW | {"columns": [["5C"], ["5S"], *LAST_DRAW["columns"][2:]], "stock": None}
    states = functional.from_positions([three])[np.zeros(6000, int)]
    _, counts = np.unique(functional.resample(states, 0).stock, axis=0, return_counts=True)
    assert len(counts) == 6 and counts.min() > 900 and counts.max() < 1100


def test_a_hidden_stock_cannot_be_read_or_drawn_from():
    hidden = functional.hide(functional.deal(1))
    assert "stock" not in hidden.position() and not States(np.asarray(hidden)).stock_known.any()
    for attempt in (
        lambda: hidden.stock,
        lambda: functional.step(hidden, [0]),
        lambda: functional.observe(hidden, stock="open"),
    ):
        with pytest.raises(InputError, match="order is hidden"):
            attempt()
    assert functional.step(hidden, [Game(1).action_of("7-3")]).heights[0, 3] == 5


def test_an_illegal_action_names_its_game_and_minus_one_waits():
    states = functional.deal([1, 1])
    assert functional.step(states, [-1, 0]).waste_size.tolist() == [0, 1]
    with pytest.raises(IllegalMoveError, match=r"\(w-f\) is illegal in game 1: the waste is empty"):
        functional.step(states, [0, 1])
    for actions in ([0], [0, 232], [0, -2], [0.0, 0.0], np.array([0, 2**64 - 1], np.uint64)):
        with pytest.raises(InputError, match="must be"):
            functional.step(states, actions)


@pytest.mark.parametrize(
    "damage",
    [lambda a: a[0], lambda a: a[:0], lambda a: a[:, 1:], lambda a: a + 0.0, lambda a: a.tolist()],
)
def test_an_array_of_another_shape_or_type_is_refused(damage):
    with pytest.raises(InputError, match=r"array of (one|states)"):
        functional.mask(damage(np.asarray(functional.deal([1, 2]))))


@pytest.mark.parametrize("row", [0, 1])
def test_any_changed_byte_of_a_state_is_refused_or_leaves_a_real_position(row):
    whole, refused = np.asarray(played("mini", 20)[: row + 1]), 0
    for offset in range(STATE_SIZE):
        for value in {-128, -1, 0, 1, 63, 127} - {whole[row, offset]}:
            array = whole.copy()
            array[row, offset] = value
            try:
                states = States(array)
            except InputError as error:
                assert f"State {row} is not a real position" in str(error)
                refused += 1
            else:  # only another house rule can do
                again = read_position(states.position(row)).state
                assert row == 0 and np.array_equal(again, array[row, :STATE_SIZE])
    assert refused > 5 * STATE_SIZE - 10


def test_an_unbuilt_column_and_a_damaged_history_are_refused():
    array = np.asarray(functional.from_positions([table("2C 9H 4D 8S 7S")]))
    swapped, damaged = array.copy(), array.copy()
    swapped[0, TABLEAU : TABLEAU + 5] = array[0, TABLEAU : TABLEAU + 5][::-1]
    damaged[0, STATE_SIZE] = 99
    for broken, message in ((swapped, "taller than the rules"), (damaged, "recent moves")):
        with pytest.raises(InputError, match=message):
            functional.mask(broken, "useful")


def test_a_chance_node_on_a_hidden_stock_is_the_draw_that_really_comes():
    states = functional.deal(range(1, 41), "mini", auto_home="safe")
    for _ in range(6):
        cards = [parse_card(states.position(at)["stock"][0]) for at in range(len(states))]
        drawn = functional.draw(functional.hide(states), cards)
        states = functional.step(states, np.zeros(40, int))
        assert np.array_equal(np.asarray(drawn), np.asarray(functional.hide(states)))
    with pytest.raises(InputError, match="not in the stock of state 0"):
        functional.draw(states[:1], [parse_card("KH")])
