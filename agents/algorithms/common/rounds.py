"""The loop of the algorithms that learn from whole games: play a round, then fit the examples."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from agents._jobs.pool import batches
from agents.algorithms.common.learner import Learner
from agents.runs.weights import Arrays
from ft_gym.rules.deals import TRAINING_DEALS, parse_deals

if TYPE_CHECKING:
    import torch

    from agents.runs.config import Config

_GAMES_IN_A_TASK = 32


class RoundLearner(Learner):
    """Plays a round of games on the workers, and takes gradient steps on the latest examples.

    A step of the run is one example. The settings must have `games`, `buffer_size`,
    `replay_ratio`, `batch_size` and `learning_rate`. A subclass sets `optimizer` in `setup`.

    Attributes:
        final_learning_rate: The learning rate falls linearly, but not below this share of itself.
    """

    learns_from_reward = False
    final_learning_rate: ClassVar[float] = 0.0
    optimizer: "torch.optim.Optimizer"

    @classmethod
    def useful_threads(cls, config: "Config") -> int:
        return min(config.threads, math.ceil(config.settings.games / _GAMES_IN_A_TASK))

    def setup(self) -> None:
        from agents.algorithms.common.buffers import ExampleBuffer

        self.buffer = ExampleBuffer(self.settings.buffer_size)

    def example_maker(self) -> Callable[[Sequence[int]], Arrays]:
        """What a worker calls on some deals of this round, to play them and get their examples."""
        raise NotImplementedError

    def loss(self, batch: dict[str, "torch.Tensor"]) -> "torch.Tensor":
        """The loss on a minibatch of those examples."""
        raise NotImplementedError

    def tasks(self) -> list[list[int]]:
        """The deals of a new round, in a list for each task of a worker."""
        named = self.config.env.deals
        deals = TRAINING_DEALS if named is None else parse_deals(named)
        picks = self.rng.integers(len(deals), size=self.settings.games)
        return list(batches((deals[pick] for pick in picks), _GAMES_IN_A_TASK))

    def update(self) -> float:
        """Take one gradient step, and return its loss."""
        import torch

        batch = self.buffer.sample(self.rng, self.settings.batch_size)
        loss = self.loss(
            {key: torch.as_tensor(rows).to(self.device) for key, rows in batch.items()}
        )
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss.item()

    def play_round(self) -> list[Arrays]:
        """The examples of one round, in any number of parts."""
        return self.map(self.example_maker(), self.tasks())

    def advance(self) -> dict[str, float]:
        return self.learn_from(self.play_round())

    def learn_from(self, examples: list[Arrays]) -> dict[str, float]:
        """Add a round to the buffer, take the gradient steps that it earns, and return metrics."""
        settings, count = self.settings, sum(map(self.buffer.add, examples))
        rate = self.anneal(self.optimizer, settings.learning_rate, self.final_learning_rate)
        updates = math.ceil(settings.replay_ratio * count / settings.batch_size)
        losses = [self.update() for _ in range(updates)]
        self.steps += max(count, 1)
        return {"train/loss": float(np.mean(losses or [0])), "train/learning_rate": rate}
