"""`features-1` never changes, because stored weights depend on every code."""

import hashlib

import numpy as np
import pytest

from ft_gym import FortyThievesVectorEnv
from tests.tables import LARGEST, ROOMY, ROOMY_ALTERNATING, SMALLEST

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


def digest(variant, stock):
    envs = FortyThievesVectorEnv(
        GAMES, variant, observation="features", stock=stock, mask="useful", deals="1-1000"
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
