"""Replay buffers: two of transitions for DQN, and one of examples for supervised learning."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.runs.weights import Arrays
from ft_gym.envs.batch import Batch
from ft_gym.rules.state import STATE_SIZE


class Transitions(NamedTuple):
    """Each leads from a position to the one up to `n_steps` later, or to its game's end."""

    observations: NDArray[Any]
    masks: NDArray[np.uint8]
    actions: NDArray[np.int64]
    rewards: NDArray[np.float32]
    discounts: NDArray[np.float32]  # zero after a game's true end
    next_observations: NDArray[Any]
    next_masks: NDArray[np.uint8]


class Returns(NamedTuple):
    """Actions that were taken, with their λ-returns and what they were thought to give away."""

    observations: NDArray[Any]
    masks: NDArray[np.uint8]
    actions: NDArray[np.int64]
    returns: NDArray[np.float32]
    regrets: NDArray[np.float32]  # the best Q value less the action's


class ReplayBuffer:
    """The latest transitions of the games in `batch`, sampled uniformly with n-step returns.

    It keeps states and not observations, so a transition takes about 500 bytes. They lie in a ring
    of rows, one for each step of all the games.

    Args:
        batch: The games, whose states and masks it reads and whose observation it gives.
        size: How many transitions to keep.
        n_steps: How many rewards each return sums.
        gamma: The discount.
    """

    def __init__(self, batch: Batch, size: int, n_steps: int, gamma: float) -> None:
        self._batch, self._n_steps, self._gamma = batch, n_steps, gamma
        self._shape = shape = (max(size // len(batch.states), n_steps + 2), len(batch.states))
        self._states = np.empty((*shape, STATE_SIZE), np.int8)
        self._masks = np.empty((*shape, -(-batch.action_count // 8)), np.uint8)
        self._actions = np.empty(shape, np.int16)
        self._rewards = np.empty(shape, np.float32)
        self._ended = np.empty(shape, bool)
        # By row and game, where a game was cut short: the next row holds its successor instead.
        self._cut_short: dict[int, dict[int, dict[str, Any]]] = {}
        self._rows = 0

    def __len__(self) -> int:
        """How many transitions have all their later steps stored."""
        return min(max(self._rows - self._n_steps, 0) * self._shape[1], self.capacity)

    @property
    def capacity(self) -> int:
        """Its length when it is full. The latest `n_steps` of each game do not count."""
        return (self._shape[0] - 1 - self._n_steps) * self._shape[1]

    def add_positions(self) -> None:
        """Call before the games step."""
        row = self._rows % self._shape[0]
        self._states[row], self._masks[row] = self._batch.states, np.packbits(self._batch.masks, 1)

    def add_results(
        self, actions: np.ndarray, rewards: np.ndarray, ended: np.ndarray, infos: list[Any]
    ) -> None:
        """Call after they have stepped."""
        row = self._rows % self._shape[0]
        self._actions[row], self._rewards[row], self._ended[row] = actions, rewards, ended
        self._cut_short[row] = {
            game: infos[game]
            for game in np.flatnonzero(ended).tolist()
            if infos[game].get("TimeLimit.truncated")
        }
        self._rows += 1

    def sample(self, count: int) -> Transitions:
        """`count` transitions, drawn with NumPy's global generator."""
        ring, (rows, games) = self._shape[0], self._pick(count)
        rewards, discounts = np.zeros(count, np.float32), np.ones(count, np.float32)
        going, last = np.ones(count, bool), rows
        for step in range(self._n_steps):
            last = np.where(going, (rows + step) % ring, last)
            rewards += going * discounts * self._rewards[last, games]
            discounts[going] *= self._gamma
            going &= ~self._ended[last, games]
        later = (last + 1) % ring
        states, masks = self._states[later, games], self._unpacked(later, games)
        for index in np.flatnonzero(~going):
            if info := self._cut_short[last[index]].get(games[index]):
                states[index], masks[index] = info["terminal_state"], info["action_mask"]
            else:
                discounts[index] = 0
        return Transitions(
            self._batch.observe(self._states[rows, games]),
            self._unpacked(rows, games),
            self._actions[rows, games].astype(np.int64),
            rewards,
            discounts,
            self._batch.observe(states),
            masks,
        )

    def _pick(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows and the games of `count` random transitions."""
        ages, games = np.divmod(np.random.randint(len(self), size=count), self._shape[1])
        return (self._rows - 1 - self._n_steps - ages) % self._shape[0], games

    def _unpacked(self, rows: np.ndarray, games: np.ndarray) -> NDArray[np.uint8]:
        return np.unpackbits(self._masks[rows, games], 1, self._batch.action_count)


class LambdaReplayBuffer(ReplayBuffer):
    """A replay buffer that also keeps the Q values with which the games were played.

    They give Peng's Q(λ) return of a transition, cut off after `n_steps`, with no further pass of
    any network. Such returns grow stale, and a uniform sample would miss a third of them, so it
    gives out the least used transitions first. The arguments are those of `ReplayBuffer`, and λ.
    """

    def __init__(
        self, batch: Batch, size: int, n_steps: int, gamma: float, q_lambda: float
    ) -> None:
        super().__init__(batch, size, n_steps, gamma)
        self._weights = (gamma * q_lambda) ** np.arange(n_steps, dtype=np.float32)
        self._best = np.empty(self._shape, np.float32)
        self._regrets = np.empty(self._shape, np.float32)
        self._uses = np.empty(self._shape, np.float32)  # with a random fraction, which breaks ties

    def add_estimates(self, best: np.ndarray, taken: np.ndarray) -> None:
        """Call before the games step, with each one's highest Q value and that of its action."""
        row = self._rows % self._shape[0]
        self._best[row], self._regrets[row] = best, best - taken
        self._uses[row] = np.random.random(len(best))

    def _pick(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        ring, width = self._shape
        ready = (self._rows - 1 - self._n_steps - np.arange(len(self) // width)) % ring
        uses = self._uses[ready].ravel()
        least = uses.argpartition(min(count, len(uses)) - 1)[:count]
        places, games = np.divmod(np.resize(least, count), width)
        self._uses[ready[places], games] += 1
        return ready[places], games

    def sample_returns(self, count: int) -> Returns:
        """The `count` least used transitions."""
        rows, games = self._pick(count)
        path = (rows[:, None] + np.arange(self._n_steps + 1)) % self._shape[0]
        steps = path[:, :-1], games[:, None]
        best, ended = self._best[path, games[:, None]], self._ended[steps]
        errors = self._rewards[steps] + self._gamma * best[:, 1:] * ~ended - best[:, :-1]
        # A game that was cut short has no estimate of what followed, so its last one stands.
        for index, step in np.argwhere(ended).tolist():
            if games[index] in self._cut_short[path[index, step]]:
                errors[index, step] = 0
        same_game = ended.cumsum(1) == ended
        return Returns(
            self._batch.observe(self._states[rows, games]),
            self._unpacked(rows, games),
            self._actions[rows, games].astype(np.int64),
            best[:, 0] + (errors * same_game) @ self._weights,
            self._regrets[rows, games],
        )


class ExampleBuffer:
    """The latest `size` examples, as named arrays with a row for each."""

    def __init__(self, size: int) -> None:
        self._size, self._added = size, 0
        self._arrays: Arrays = {}

    def __len__(self) -> int:
        return min(self._added, self._size)

    def add(self, examples: Mapping[str, NDArray[Any]]) -> int:
        """Store examples over the oldest, and return how many they were."""
        count = len(next(iter(examples.values())))
        rows = (self._added + np.arange(count)) % self._size
        for name, array in examples.items():
            if name not in self._arrays:
                self._arrays[name] = np.empty((self._size, *array.shape[1:]), array.dtype)
            self._arrays[name][rows] = array
        self._added += count
        return count

    def sample(self, rng: np.random.Generator, count: int) -> Arrays:
        """`count` examples, drawn uniformly."""
        rows = rng.integers(len(self), size=count)
        return {name: array[rows] for name, array in self._arrays.items()}
