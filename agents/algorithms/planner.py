"""The planner's training: it plays, learns what its choices led to, and plays again."""

import copy
import functools
import time

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from agents._jobs.pool import Pool, batches
from agents.algorithms.learner import (
    Window,
    descend,
    new_network,
    pick_device,
    reseed,
    restore_into,
    snapshot_of,
    training_deals,
)
from agents.algorithms.self_play import Lesson, play_games
from agents.networks.value_network import ValueNetwork
from agents.players.planning import SearchBudget
from agents.runs.config import Config
from agents.runs.weights import Arrays

_GAMES_IN_A_TASK = 32
_MARGIN, _ENDGAME = 4.0, 2000
_LEAST_RATE = 0.03  # of the first


class PlannerLearner:
    """A step is one position that the search chose to draw from."""

    def __init__(self, config: Config, pool: Pool) -> None:
        self._config, self._pool, self._device = config, pool, pick_device(config.device)
        self._network = new_network(ValueNetwork, config, self._device)
        # Search seeks out an evaluator's errors, so it plays with a running average of the weights.
        self._average = copy.deepcopy(self._network)
        self._both = torch.nn.ModuleList([self._network, self._average])
        self._optimizer = torch.optim.AdamW(
            self._network.parameters(), weight_decay=config.planner.weight_decay, fused=True
        )
        self._window = Window(config.planner.buffer_size)
        self.steps = 0

    def _lesson(self, done: float) -> Lesson:
        settings = self._config.planner
        growth = (settings.last_positions / settings.first_positions) ** done
        return Lesson(
            SearchBudget(round(settings.first_positions * growth), _MARGIN, _ENDGAME),
            settings.first_trace + (settings.last_trace - settings.first_trace) * done,
            settings.first_consolation
            + (settings.last_consolation - settings.first_consolation) * done,
        )

    def advance(self) -> dict[str, float]:
        config, settings = self._config, self._config.planner
        generator, done = reseed(config, self.steps), self.steps / config.steps
        play = functools.partial(play_games, config.env.rules, self.export(), self._lesson(done))
        tasks = batches(training_deals(config, generator, settings.games), _GAMES_IN_A_TASK)
        started = time.process_time()
        played = list(self._pool.map(play, list(tasks)))
        elsewhere = sum(part.seconds for part in played) - (time.process_time() - started)
        for part in played:
            self._window.add(part.examples._asdict())
        count = sum(len(part.examples.targets) for part in played)
        self.steps += count
        rate = settings.learning_rate * max(1 - done, _LEAST_RATE)
        updates = int(np.ceil(settings.reuse * count / settings.batch_size))
        losses = [self._update(generator, rate) for _ in range(updates)]
        return {
            "train/loss": float(np.mean(losses)),
            "train/learning_rate": rate,
            "games/win_rate": sum(part.wins for part in played) / settings.games,
            "time/worker_seconds": max(elsewhere, 0),
        }

    def _update(self, generator: np.random.Generator, rate: float) -> float:
        settings = self._config.planner
        batch = self._window.sample(generator, settings.batch_size, self._device)
        values, odds = self._network(batch["codes"], batch["priors"])
        loss = cross_entropy(values, batch["targets"]) + cross_entropy(odds, batch["won"])
        value = descend(self._optimizer, loss, rate)
        with torch.no_grad():
            pairs = zip(self._average.parameters(), self._network.parameters(), strict=True)
            for average, current in pairs:
                average.lerp_(current, 1 - settings.averaging)
        return value

    def export(self) -> Arrays:
        return self._average.get_weights()

    def adopt(self, weights: Arrays) -> None:
        self._network.set_weights(weights)
        self._average.set_weights(weights)

    def snapshot(self) -> Arrays:
        return snapshot_of(self._both, self._optimizer)

    def restore(self, steps: int, snapshot: Arrays) -> None:
        self.steps = steps
        restore_into(self._both, self._optimizer, snapshot)
