"""The features never change, because stored weights depend on every code."""

import hashlib
from collections import Counter

import numpy as np
import pytest

from ft_gym import FortyThievesVectorEnv, functional
from tests.tables import LARGEST, ROOMY, ROOMY_ALTERNATING, SMALLEST
from tests.tiny import midgame

GAMES, STEPS = 32, 200
# Made by release 0.1.0, with a hidden stock and then an open one.
DIGESTS = {
    "forty-thieves": ("09753634c193", "2968a3847b63"),
    "maria": ("7b9e384aef65", "29b981f4515e"),
    "limited": ("6ba85cdf0b41", "37ad9152b11f"),
    "mini": ("42a217e07331", "86fc2c422556"),
    ROOMY: ("a581a8edb83e", "4a05e5dabe8e"),
    ROOMY_ALTERNATING: ("4eeb48723098", "79bc52cb82b5"),
    LARGEST: ("f05b68b40931", "d224d729a409"),
    SMALLEST: ("97058f28ba2f", "25f44b1719e3"),
    "columns=13,depth=1": ("0430d6cb926f", "3afc9da6bb91"),
}


def digest(variant, stock, observation="features"):
    envs = FortyThievesVectorEnv(
        GAMES, variant, observation=observation, stock=stock, mask="useful", deals="1-1000"
    )
    found = hashlib.sha256(envs.reset(seed=0)[0].tobytes())
    # PCG64's raw stream is the same in every release of NumPy.
    for bits in np.random.PCG64(0).random_raw((STEPS, GAMES, envs.single_action_space.n)):
        actions = np.argmax((bits | np.uint64(1)) * envs.action_masks(), axis=1)
        found.update(envs.step(actions)[0].tobytes())
    return found.hexdigest()[:12]


@pytest.mark.parametrize("variant", DIGESTS)
def test_random_games_have_the_released_codes(variant):
    assert (digest(variant, "hidden"), digest(variant, "open")) == DIGESTS[variant]


@pytest.mark.parametrize(
    ("variant", "wanted"), [("forty-thieves", "09458efe88ed"), ("maria", "204028b6fc18")]
)
def test_random_games_have_the_pinned_codes_of_the_second_version(variant, wanted):
    assert digest(variant, "hidden", "features-2") == wanted


def runs_needed(cards, in_suit):
    """Slowly: send home what can go, and count the cards that find no base among the rest."""
    left = Counter(cards)
    for suit in list(range(4)) * 2:
        card = 16 * suit + 1
        while left[card]:
            left[card], card = left[card] - 1, card + 1
    if in_suit:  # a card's nth copy sits on the nth copy of its base
        out, home = Counter(cards), Counter(cards) - left
        return sum(out[card + 1] <= nth for card in out for nth in range(home[card], out[card]))
    kinds = Counter((card // 32, card % 16) for card in left.elements())
    return sum(max(count - kinds[1 - red, rank + 1], 0) for (red, rank), count in kinds.items())


@pytest.mark.parametrize("stock", ["hidden", "open"])
@pytest.mark.parametrize("variant", ["forty-thieves", "maria", "mini"])
def test_the_second_version_adds_the_whole_waste_and_its_digging_to_the_first(variant, stock):
    for deal in range(1, 6):
        game = midgame(deal, 6 * deal, variant)
        game.play_line(["d"] * (len(game.position()["stock"]) - 1))
        states, shape = game.to_states(), game.variant
        first = functional.observe(states, "features-1", stock).reshape(-1, 12)
        second = functional.observe(states, "features-2", stock).reshape(-1, 16)
        start, size = shape.columns * shape.depth, states.waste_size[0]
        deep = range(start + 24, start + shape.stock)
        assert np.array_equal(np.delete(second, deep, 0)[:, :12], first)
        tokens = second[start : start + shape.stock]
        assert np.count_nonzero(tokens[:, 0]) == size
        decks = [16 * suit + rank for suit in range(4) for rank in range(1, shape.ranks + 1)] * 2
        for index in range(size):
            out = Counter(decks) - Counter(states.waste[0, :index].tolist())
            wanted = runs_needed(list(out.elements()), shape.build == "suit")
            assert tokens[size - 1 - index, 12] == min(wanted, 25)
