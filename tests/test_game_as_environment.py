"""`Game` gives and does what the environment would, and shows itself."""

import io

import numpy as np
import pytest
from PIL import Image

from ft_gym import FortyThievesEnv, Game, IllegalMoveError, InputError, functional
from tests.tables import ROOMY, ROOMY_ALTERNATING, random_actions, table


@pytest.mark.parametrize("mask", ["legal", "useful"])
@pytest.mark.parametrize(
    ("variant", "auto_home", "observation", "stock"),
    [
        (ROOMY, "off", "features", "hidden"),
        (ROOMY_ALTERNATING, "safe", "state", "open"),
        ("forty-thieves", "aces-twos", "features", "open"),
    ],
)
def test_it_equals_the_environment_step_for_step(variant, auto_home, observation, stock, mask):
    env = FortyThievesEnv(
        variant, auto_home=auto_home, observation=observation, stock=stock, mask=mask
    )
    generator = np.random.default_rng(0)
    for deal in (1, 2):
        game = Game(deal, variant, auto_home=auto_home)
        seen, info = env.reset(options={"deal": deal})
        for step in range(120):
            assert np.array_equal(game.observation(observation, stock), seen)
            assert np.array_equal(game.action_mask(mask), info["action_mask"])
            assert np.array_equal(game.resample_stock(0).action_mask(mask), info["action_mask"])
            if not info["action_mask"].any():
                break
            action = random_actions(info["action_mask"], generator)
            assert game.step(action)[0] == env.move_of(action)
            seen, *_, info = env.step(action)
            if step % 7 == 0:
                game = Game.from_states(game.to_states()).copy()


def test_the_useful_mask_follows_undo_and_redo():
    game = Game.from_position(table("8S 7S", "3D 8S", "2C KH", "3C", "4C", "5C", "9C", waste="KD"))
    game.play("0-1")
    game.play("2-7")
    game.play("1-0")
    back = game.action_of("0-1")
    assert game.action_mask("legal")[back] and not game.action_mask("useful")[back]
    game.undo()
    assert game.action_mask("useful")[game.action_of("1-8")]
    game.redo()
    assert not game.action_mask("useful")[back]
    game.play("w-8")
    assert game.action_mask("useful")[back]


def test_a_bad_action_changes_nothing():
    game = Game(1)
    with pytest.raises(IllegalMoveError, match="the waste is empty"):
        game.step(1)
    for action in (-1, 232, "d", 0.0):
        with pytest.raises(InputError, match="from 0 to 231"):
            game.step(action)
    assert game.line == []


def test_an_unknown_stock_is_not_shown_as_if_it_had_an_order():
    game = Game.from_position(Game(1).position(stock=False))
    assert np.array_equal(game.observation("features"), Game(1).observation("features"))
    assert not Game.from_states(game.to_states()).stock_known
    with pytest.raises(InputError, match="order is unknown"):
        game.observation("state", stock="open")


def test_the_key_is_that_of_what_a_player_sees():
    game = Game.from_position(table("8S 7S", "8S", "2C"))
    start = game.key()
    assert start == game.resample_stock(1).key() == functional.key(game.to_states())[0]
    game.play("0-1")
    assert game.key() != start  # the same columns in another order have other actions
    game.play("1-0")
    assert game.key() == start
    assert Game.from_position(table("8S 7S", "8S", "2C", home="AH")).key() != start
    assert len({Game(deal).key() for deal in range(1, 200)}) == 199


def test_it_prints_as_a_table_and_draws_itself_without_the_order_of_the_stock():
    game = Game.from_position(Game(1, "mini").position() | {"deal": None})
    assert "6H  2D  3S  5H" in str(game) and repr(game).startswith("<Game mini")
    assert Image.open(io.BytesIO(game._repr_png_())).format == "PNG"
    twin = game.resample_stock(0)
    assert (str(twin), twin._repr_png_()) == (str(game), game._repr_png_())
