"""Measures the move network's passes, and plain MaskablePPO with our policy beside the trainer."""

import functools
import tempfile
import time
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib import MaskablePPO
from stable_baselines3.common.type_aliases import Schedule

from agents.networks import MoveNetwork, NetworkPolicy
from agents.players.agent import load
from agents.players.turns import TurnBatch
from agents.reports.compare import evaluate
from agents.reports.results import Results
from agents.runs import Config, load_config
from agents.runs.folder import LATEST
from agents.training import train
from ft_gym.sb3 import SB3VecEnv

_SETTLING_STEPS = 150  # after these, the games are at every stage


def _forward(network: MoveNetwork, *batch: NDArray[Any]) -> None:
    with torch.no_grad():
        network.choices(*batch)


def _forward_and_backward(network: MoveNetwork, *batch: NDArray[Any]) -> None:
    network.zero_grad()
    choices = network.choices(*batch)
    (choices.logits.logsumexp(1) + choices.values).mean().backward()


def _least_milliseconds(call: Callable[[], None], rounds: int) -> float:
    call()  # loads the kernels
    return 1000 * min(timeit.repeat(call, timer=time.process_time, repeat=rounds, number=1))


def time_passes(positions: int, rounds: int) -> list[dict[str, Any]]:
    """The least CPU time of each pass of `ppo`'s network on one thread, compiled and plain."""
    torch.set_num_threads(1)
    agent = load("ppo")
    env = SB3VecEnv(positions, **agent.env_kwargs)
    env.seed(0)
    observations: Any = env.reset()
    for _ in range(_SETTLING_STEPS):
        observations, *_ = env.step(agent.act(observations, env.action_masks()))
    trained: Any = agent.network
    spaces = trained.observation_space, trained.action_space
    plain = MoveNetwork(*spaces, trained.trunk.width, compiled=False)
    plain.set_weights(trained.get_weights())
    trained.freeze()  # as in a rollout, until the first pass with gradients
    rows, masks = [], env.action_masks()
    for name, run in ("forward", _forward), ("forward and backward", _forward_and_backward):
        compiled_ms, plain_ms = (
            _least_milliseconds(functools.partial(run, network, observations, masks), rounds)
            for network in (trained, plain)
        )
        rows.append(
            {"pass": name, "positions": positions, "compiled_ms": compiled_ms, "plain_ms": plain_ms}
        )
    return rows


class _PolicyAgent:
    """Plays a stable-baselines3 policy's most likely action."""

    def __init__(self, model: MaskablePPO) -> None:
        self._policy = model.policy

    def act_batch(self, turns: TurnBatch) -> NDArray[np.int64]:
        observations, masks = turns.observations("features"), turns.masks("useful")
        return self._policy.predict(observations, action_masks=masks, deterministic=True)[0]


def _trainers_schedule(config: Config) -> Schedule:
    """A linear fall that, like the trainer's, still learns from the last rollout."""
    settings: Any = config.settings
    one_rollout = settings.num_envs * settings.n_steps / config.steps
    return lambda remaining: settings.learning_rate * min(max(remaining + one_rollout, 0), 1)


def compare_with_trainer(steps: int, seed: int, deals: str) -> Results:
    """Train `mini-ppo` by the trainer and by plain MaskablePPO, and play their last weights."""
    torch.set_num_threads(1)
    overrides = {"steps": steps, "seed": seed, "threads": 1, "validation.times": 1}
    config = load_config("mini-ppo", overrides | {"validation.deals": "20001-20020"})
    settings = config.settings.model_dump(by_alias=False, exclude={"muon_factor", "weight_decay"})
    env = SB3VecEnv(settings.pop("num_envs"), **config.env.arguments(), strict=True)
    model = MaskablePPO(
        NetworkPolicy,
        env,
        policy_kwargs={"network_args": {"width": config.network.width}},
        seed=seed,
        **settings | {"learning_rate": _trainers_schedule(config)},
    )
    plain = _PolicyAgent(model.learn(steps))
    with tempfile.TemporaryDirectory(prefix="ft-gym-") as scratch:
        entrants = {"train.py": train(config, runs=scratch).folder / LATEST, "MaskablePPO": plain}
        return evaluate(entrants, deals, variant="mini", auto_home=config.env.auto_home)
