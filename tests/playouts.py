"""Random games through every environment kernel, boiled down to a digest that a process prints."""

import hashlib

import numpy as np

from ft_gym import FortyThievesVectorEnv, functional
from tests.tables import LARGEST, ROOMY, ROOMY_ALTERNATING, SMALLEST, random_actions, table

_FEATURES = {"observation": "features", "mask": "useful", "reward": "shaped"}
_TALLEST = table("2C 9H 4D KS QS JS TS 9S 8S 7S 6S 5S 4S 3S 2S AS", "KH")
_SETTINGS = [
    ({"capacity": "free", "stock": "open", "skip_forced": True}, {"position": _TALLEST}),
    ({"capacity": "free", **_FEATURES}, {"position": _TALLEST}),
    ({"variant": LARGEST, "auto_home": "aces-twos"}, {"deal": [1, 10**20 - 1]}),
    ({"variant": LARGEST, "stock": "open", **_FEATURES}, None),
    ({"variant": SMALLEST, "reward": "win", "deals": "1-5"}, None),
    ({"variant": ROOMY, "capacity": "linear", "auto_home": "safe", **_FEATURES}, None),
    ({"variant": ROOMY_ALTERNATING, "auto_home": "safe"}, None),
]


def digest(steps=100):
    found, generator = hashlib.sha256(), np.random.default_rng(0)
    for arguments, options in _SETTINGS:
        envs = FortyThievesVectorEnv(2, **arguments)
        envs.reset(seed=0, options=options)
        for _ in range(steps):
            actions = random_actions(envs.action_masks(), generator)
            actions[generator.random(2) < 0.05] = envs.single_action_space.n - 1
            observations, rewards, terminated, _, info = envs.step(actions)
            for array in (observations, rewards.round(9) + 0.0, terminated, info["action_mask"]):
                found.update(array.tobytes())
    for variant in (LARGEST, SMALLEST):
        states = functional.resample(functional.deal([1, 2], variant, auto_home="safe"), 0)
        for _ in range(steps // 4):
            actions = random_actions(functional.mask(states, "useful"), generator)
            states = functional.step(np.asarray(states), actions, skip_forced=True)
            found.update(functional.key(states).tobytes())
    return found.hexdigest()


if __name__ == "__main__":
    print(digest())
