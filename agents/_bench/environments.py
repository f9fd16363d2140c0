"""Steps a second of the environments and of their peers.

Every contender replays random legal actions that were chosen beforehand, so the clock sees only
the environment, resets included. Rounds take turns, so a busy machine slows all of them alike.
"""

import functools
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import gymnasium
import numpy as np

# Plays its recorded actions once, and returns the steps made and the processor time they took.
Round = Callable[[], tuple[int, float]]

_SINGLE_STEPS = 5000
_VECTOR_STEPS = 250  # long enough for most games to end and be dealt again twice
_SEED = 0


class _Contender(NamedTuple):
    name: str
    games: int
    play: Round
    peers: tuple[str, ...] = ()


def _single(env_id: str, **arguments: Any) -> Round:
    env = gymnasium.make(env_id, **arguments)
    env.action_space.seed(_SEED)
    _, info = env.reset(seed=_SEED)
    actions = []
    for _ in range(_SINGLE_STEPS):
        actions.append(int(env.action_space.sample(info.get("action_mask"))))
        _, _, terminated, truncated, info = env.step(actions[-1])
        if terminated or truncated:
            _, info = env.reset()

    def play() -> tuple[int, float]:
        env.reset(seed=_SEED)
        start = time.process_time()
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions), time.process_time() - start

    return play


def _random_allowed(masks: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """An allowed action for each row of `masks`, or any action where there is none."""
    counts = np.count_nonzero(masks, axis=1)
    picks = np.cumsum(counts) - counts + generator.integers(np.maximum(counts, 1))
    return np.append(np.flatnonzero(masks), 0)[picks] % masks.shape[1]


def _vector(env_id: str, games: int, **arguments: Any) -> Round:
    envs = gymnasium.make_vec(env_id, games, "vector_entry_point", **arguments)
    generator = np.random.default_rng(_SEED)
    _, info = envs.reset(seed=_SEED)
    actions = []
    for _ in range(_VECTOR_STEPS):
        masks = info["action_mask"] if "action_mask" in info else np.ones((games, 2), bool)
        actions.append(_random_allowed(masks, generator))
        info = envs.step(actions[-1])[-1]

    # Processor time would add up the threads' time, and so hide what they gain.
    clock = time.perf_counter if "num_threads" in arguments else time.process_time

    def play() -> tuple[int, float]:
        envs.reset(seed=_SEED)
        start = clock()
        for row in actions:
            envs.step(row)
        return games * len(actions), clock() - start

    return play


def _contenders(games: int, arguments: dict[str, Any]) -> Iterator[_Contender]:
    cart_pole, cart_poles = "CartPole-v1", "vector CartPole-v1"
    single = functools.partial(_single, "ft_gym:FortyThieves-v0", **arguments)
    vector = functools.partial(_vector, "ft_gym:FortyThieves-v0", games, **arguments)
    yield _Contender("vector, state", games, vector(), (cart_poles,))
    yield _Contender("vector, features", games, vector(observation="features"), (cart_poles,))
    threaded = vector(observation="features", num_threads=2)
    yield _Contender("vector, features, 2 threads", games, threaded, ("vector, features",))
    training = vector(observation="features", mask="useful", reward="shaped")
    yield _Contender("vector, as in training", games, training, (cart_poles,))
    yield _Contender("single, state", 1, single(), (cart_pole,))
    yield _Contender("single, features", 1, single(observation="features"), (cart_pole,))
    yield _Contender(cart_poles, games, _vector("CartPole-v1", games))
    yield _Contender(cart_pole, 1, _single("CartPole-v1"))


def measure_speeds(games: int, rounds: int, **arguments: Any) -> list[dict[str, Any]]:
    """Each contender's median speed, on one core unless its name says otherwise.

    Args:
        games: How many games the batched contenders step together.
        rounds: How many times each is timed.
        **arguments: The `variant` and `capacity` of our games.

    Returns:
        Its `name`, `games` and `steps_per_second`, and that as a multiple of each of its `peers`.
    """
    contenders = list(_contenders(games, arguments))
    rates: dict[str, list[float]] = {contender.name: [] for contender in contenders}
    tick = time.get_clock_info("process_time").resolution
    for _ in range(rounds):
        for contender in contenders:
            steps, seconds = contender.play()
            rates[contender.name].append(steps / max(seconds, tick))
    medians = {name: statistics.median(found) for name, found in rates.items()}
    return [
        {
            "name": name,
            "games": count,
            "steps_per_second": medians[name],
            "peers": {peer: medians[name] / medians[peer] for peer in peers},
        }
        for name, count, _, peers in contenders
    ]
