"""Distillation: a move network learns to make a teacher's moves, and then plays with no search."""

import functools
import time
from collections.abc import Sequence

import numpy as np
import torch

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
from agents.networks.move_network import MoveNetwork
from agents.players.playing import play_deals
from agents.players.registry import AgentSpec, load_player, resolve
from agents.runs.config import Config
from agents.runs.weights import Arrays
from ft_gym._jit import kernel
from ft_gym.envs.batch import Batch
from ft_gym.mdp.actions import action_count, action_of
from ft_gym.mdp.masks import TRAIL_SIZE, Mask, Trail, extend_trail, fill_mask
from ft_gym.rules.dealing import dealt
from ft_gym.rules.moves import MAX_MOVES, NO_MOVE, Moves, apply_move, automatic_move
from ft_gym.rules.state import STATE_SIZE, State, copy_state, empty_state

_GAMES_IN_A_TASK = 32


@kernel
def _note_decisions(
    state: State, trail: Trail, line: Moves, options: Moves, out: tuple[State, Mask, Moves]
) -> int:
    """Replay a line, noting each position where the useful mask had its move among others."""
    (states, masks, actions), count = out, 0
    for move in line:
        if automatic_move(state) == NO_MOVE:
            choices = fill_mask(state, trail, True, options, masks[count])
            actions[count] = action_of(state, int(move))
            if choices > 1 and masks[count, actions[count]]:
                copy_state(state, states[count])
                count += 1
        extend_trail(state, trail, int(move))
        apply_move(state, int(move))
    return count


def _watch(config: Config, teacher: AgentSpec, deals: Sequence[int]) -> tuple[Arrays, float]:
    """The teacher's decisions on some deals, and the CPU time that they took."""
    rules, started = config.env.rules, time.process_time()
    outcomes = play_deals(load_player(teacher, rules), rules, deals, config.seed)
    room, used = sum(len(outcome.moves) for outcome in outcomes), 0
    states, actions = np.empty((room, STATE_SIZE), np.int8), np.empty(room, np.int16)
    masks = np.empty((room, action_count(rules.variant)), np.int8)
    for outcome in outcomes:
        used += _note_decisions(
            dealt(empty_state(rules), outcome.deal),
            np.zeros(TRAIL_SIZE, np.uint64),
            outcome.moves,
            np.empty(MAX_MOVES, np.int16),
            (states[used:], masks[used:], actions[used:]),
        )
    viewer = Batch(1, rules.variant, stock=config.env.stock, observation=config.env.observation)
    codes = viewer.observe(states[:used])
    examples: Arrays = {"codes": codes, "masks": masks[:used], "actions": actions[:used]}
    return examples, time.process_time() - started


class DistilLearner:
    """A step is one decision of the teacher's."""

    def __init__(self, config: Config, pool: Pool) -> None:
        self._config, self._pool, self._device = config, pool, pick_device(config.device)
        self._teacher = resolve(config.distil.teacher)
        load_player(self._teacher, config.env.rules)
        self._network = new_network(MoveNetwork.for_game, config, self._device)
        self._optimizer = torch.optim.Adam(self._network.parameters(), fused=True)
        self._window = Window(config.distil.buffer_size)
        self.steps = 0

    def advance(self) -> dict[str, float]:
        config, settings = self._config, self._config.distil
        generator = reseed(config, self.steps)
        rate = settings.learning_rate * (1 - self.steps / config.steps)
        tasks = batches(training_deals(config, generator, settings.games), _GAMES_IN_A_TASK)
        started = time.process_time()
        seen = list(self._pool.map(functools.partial(_watch, config, self._teacher), list(tasks)))
        elsewhere = sum(seconds for _, seconds in seen) - (time.process_time() - started)
        for examples, _ in seen:
            self._window.add(examples)
        count = sum(len(examples["actions"]) for examples, _ in seen)
        self.steps += max(count, 1)
        updates = int(np.ceil(settings.reuse * count / settings.batch_size))
        losses = [self._update(generator, rate) for _ in range(updates)]
        return {
            "train/loss": float(np.mean(losses or [0])),
            "time/worker_seconds": max(elsewhere, 0),
        }

    def _update(self, generator: np.random.Generator, rate: float) -> float:
        batch = self._window.sample(generator, self._config.distil.batch_size, self._device)
        choices = self._network.choices(batch["codes"], batch["masks"])
        slots = choices.slots_of(batch["actions"]).squeeze(1)
        return descend(
            self._optimizer, torch.nn.functional.cross_entropy(choices.logits, slots), rate
        )

    def export(self) -> Arrays:
        return self._network.get_weights()

    def adopt(self, weights: Arrays) -> None:
        self._network.set_weights(weights)

    def snapshot(self) -> Arrays:
        return snapshot_of(self._network, self._optimizer)

    def restore(self, steps: int, snapshot: Arrays) -> None:
        self.steps = steps
        restore_into(self._network, self._optimizer, snapshot)
