"""DAgger: a network plays its own games, and learns how a searching teacher rates its moves."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from agents.algorithms.common.learner import Learner
from agents.runs.sections import BatchSize, BufferSize, GameCount, NonNegative, Positive
from agents.runs.weights import Arrays
from ft_gym._errors import InputError

if TYPE_CHECKING:
    from torch import Tensor

_STEPS_IN_AN_ADVANCE = 16  # of each game


class DAgger(Learner):
    """Imitation in the student's own positions. A step is one decision of the student's.

    A student that only copies a teacher's games never sees the positions that its own slips lead
    to. Here the student plays, and the teacher rates every allowed move, so that the student also
    learns which moves are as good as the best. The teacher passes over most positions of games
    that are as good as decided.

    It plays with the network's highest logit, and its weights are marked as taught.

    Papers:
        - Ross et al. (2011), A Reduction of Imitation Learning and Structured Prediction to
          No-Regret Online Learning, arXiv:1011.0686.
        - Anthony et al. (2017), Thinking Fast and Slow with Deep Learning and Tree Search,
          arXiv:1705.08439.
    """

    class Settings(Learner.Settings):
        """The config's `[dagger]`."""

        teacher: str = "planner@150"  # an agent that searches, with its budget for a whole turn
        move_positions: int = Field(default=12, ge=1, le=1000)  # its budget after each single move
        move_cost: NonNegative = 0.02  # what each move of a line takes off its rating, in log odds
        temperature: Positive = 0.05  # of the softmax of the ratings, which the student learns
        num_envs: GameCount = 512  # the games that are played side by side
        buffer_size: BufferSize = 300_000
        replay_ratio: Positive = 3.0  # how often an example is learned from, on average
        batch_size: BatchSize = 1024
        learning_rate: Positive = 0.001  # at the start
        vf_coef: NonNegative = 1.0  # the value learns the best move's rating
        max_grad_norm: Positive = 1.0
        muon_factor: NonNegative = 3.0  # see `make_optimizer`
        weight_decay: NonNegative = 0.05

    section = "dagger"
    learns_from_reward = False
    in_team = True
    settings: Settings

    def setup(self) -> None:
        from agents.algorithms.common.buffers import ExampleBuffer
        from agents.algorithms.common.move_ratings import Effort
        from agents.algorithms.common.optimizers import make_optimizer
        from agents.players.registry import load_player, resolve
        from agents.players.searching import SearchingPlayer

        settings = self.settings
        self.teacher = settings.teacher
        searcher = load_player(resolve(self.teacher), self.config.env.rules)
        if not isinstance(searcher, SearchingPlayer):
            raise InputError(
                f"dagger.teacher must search, as the planner does, and {self.teacher} does not. "
                "The algorithm distil can imitate any agent."
            )
        self._searcher, budget = searcher, searcher.budget
        self._effort = Effort(
            budget.positions, settings.move_positions, budget.margin, settings.move_cost
        )
        self.network = self.make_network()
        self.env = self.make_env(settings.num_envs)
        self.buffer = ExampleBuffer(self.team.share(settings.buffer_size))
        self.optimizer = make_optimizer(self.network, settings, self.team)
        self._parameters = list(self.network.parameters())

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """An allowed action for each game, drawn from the student's policy."""
        import torch

        with torch.no_grad():
            choices = self.network.eval().choices(observations, masks)
        noise = choices.logits.new_tensor(self.rng.gumbel(size=tuple(choices.logits.shape)))
        return choices.at((choices.logits + noise).argmax(1)).cpu().numpy()

    def examples(self, observations: np.ndarray) -> Arrays:
        """The teacher's ratings in some of the present positions, chosen by what is at stake."""
        from agents.algorithms.common.move_ratings import fill_stakes, rate_moves

        states, masks = self.env.batch.states, self.env.batch.masks
        fill_stakes(self._searcher.planner.evaluator, states, stakes := np.ones(len(states)))
        chosen = self.rng.random(len(states)) < stakes
        chosen[0] = True  # so that there is always something to learn from
        ratings = rate_moves(self._searcher, self._effort, states[chosen], masks[chosen])
        best = ratings.max(1)
        # Half precision is enough for the gaps between moves, though not for their ratings.
        gaps = (ratings - best[:, None]).astype(np.float16)
        return {"observations": observations[chosen], "gaps": gaps, "best": best}

    def loss(self, batch: Arrays) -> "Tensor":
        """The cross entropies of the policy and of the value with the teacher's ratings."""
        import torch
        from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

        gaps, best = (torch.as_tensor(batch[key], device=self.device) for key in ("gaps", "best"))
        choices = self.network.train().choices(batch["observations"], gaps > -torch.inf)
        gaps = gaps.gather(1, choices.actions.clamp(min=0)).float()
        targets = (gaps / self.settings.temperature).where(choices.allowed, -torch.inf).softmax(1)
        value_loss = binary_cross_entropy_with_logits(choices.values, best.sigmoid())
        return cross_entropy(choices.logits, targets) + self.settings.vf_coef * value_loss

    def update(self) -> float:
        """Take one gradient step on a minibatch, and return its loss."""
        loss = self.loss(self.buffer.sample(self.rng, self.team.share(self.settings.batch_size)))
        self.optimizer.zero_grad()
        loss.backward()
        self.team.average_gradients(self._parameters, self.settings.max_grad_norm)
        self.optimizer.step()
        return loss.item()

    def advance(self) -> dict[str, float]:
        """Step all the games a few times, add their examples to the buffer, and learn from it."""
        settings, added = self.settings, 0
        for _ in range(_STEPS_IN_AN_ADVANCE):
            observations = self.env.observe()
            added += self.buffer.add(self.examples(observations))
            self.env.step(self.act(observations, self.env.batch.masks))
        rate = self.anneal(self.optimizer, settings.learning_rate)
        added = sum(self.team.gather(added))
        updates = math.ceil(settings.replay_ratio * added / settings.batch_size)
        losses = [self.update() for _ in range(updates)]
        self.team.average_buffers(self.network.eval())
        self.steps += settings.num_envs * _STEPS_IN_AN_ADVANCE
        return {"train/loss": float(np.mean(losses)), "train/learning_rate": rate}

    def checkpointed(self) -> dict[str, Any]:
        made_anew = ("buffer", "_searcher", "_effort", "_parameters")
        others = self._attributes_but("network", "env", *made_anew)
        return others | {"module": self.network, "games": self.env}
