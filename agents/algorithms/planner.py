"""The planner's training: its search plays, and its value network learns what that led to."""

import copy
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from agents.algorithms.common.rounds import RoundLearner
from agents.runs.sections import BatchSize, BufferSize, Fraction, GameCount, NonNegative, Positive
from agents.runs.weights import Arrays
from ft_gym._errors import InputError

if TYPE_CHECKING:
    from torch import Tensor

    from agents.runs.config import Config

_MARGIN = 4.0  # how far below the best position, in log odds, the search still tries a move
_ENDGAME_POSITIONS = 1500  # the search's budget once the stock is out
_STRETCH = 7  # how many times its budget a search may take while it keeps finding better positions
_LEAST_VARIANCE = 0.02  # keeps games that are as good as decided from ruling the loss on gaps
_ADAM_EPSILON = 1e-8  # torch's; the gradients of rare tokens are far below stable-baselines3's


def _gap_loss(values: "Tensor", rivals: "Tensor", gaps: "Tensor") -> "Tensor":
    """The summed squared error of the gaps, scaled as the cross entropy scales a small error."""
    chosen, rejected = values.sigmoid(), rivals.sigmoid()
    middle = (chosen + rejected).detach() / 2
    errors = (rejected - chosen - gaps).square()
    return (errors / (2 * (middle * (1 - middle) + _LEAST_VARIANCE))).sum()


class Planner(RoundLearner):
    """TD(λ) on the positions that a search chooses to draw from. A step is one such position.

    It plays with the search, guided by a running average of the value network's weights: a search
    seeks out an evaluator's errors, and the average has fewer. Each `first_` setting moves to its
    `last_` over the run. With rivals, it also learns the gap between the position that it chose and
    one that it rejected, from two games with the same luck; see `agents.planner.self_play`.

    Papers:
        - Sutton (1988), Learning to predict by the methods of temporal differences, Machine
          Learning 3.
        - Baxter et al. (1999), TDLeaf(λ): Combining Temporal Difference Learning with Game-Tree
          Search, arXiv:cs/9901001.
        - Bertsekas (1997), Differential Training of Rollout Policies, Proceedings of the 35th
          Allerton Conference on Communication, Control, and Computing.
        - Polyak and Juditsky (1992), Acceleration of Stochastic Approximation by Averaging, SIAM
          Journal on Control and Optimization 30.
    """

    class Settings(RoundLearner.Settings):
        """The config's `[planner]`."""

        games: GameCount = 128  # in a round
        first_positions: int = Field(default=80, ge=1, le=1_000_000)  # the search's, for a turn
        last_positions: int = Field(default=250, ge=1, le=1_000_000)  # also in validations
        first_lambda: Fraction = 0.65  # of TD(λ)
        last_lambda: Fraction = 0.5
        first_consolation: Fraction = 0.6  # the most that a loss is worth, a win being 1
        last_consolation: Fraction = 0.3
        waits: bool = False  # whether its games put off the moves that can wait, as real play does
        warm_up: Fraction = 0.0  # the share of the run that has no rivals and no early ends
        early_end: Fraction = 0.0  # the chance, at each turn, that a decided game ends on its value
        rival_rate: Fraction = 0.0  # the chance that one branches off, in an open game with none
        rival_turns: float = Field(default=3.0, ge=1)  # on average, unless the two games meet
        rival_weight: NonNegative = 3.0  # of the gaps in the loss
        decided_share: Fraction = 1.0  # of the examples kept once a game is as good as decided
        buffer_size: BufferSize = 100_000
        replay_ratio: Positive = 2.5  # how often an example is learned from, on average
        batch_size: BatchSize = 512
        learning_rate: Positive = 0.0008  # at the start
        weight_decay: NonNegative = 0.05
        muon_factor: NonNegative = 0.0  # see `make_optimizer`
        ema_decay: float = Field(default=0.985, ge=0, lt=1)  # of the running average, at each step

    section = "planner"
    player = "search"
    final_learning_rate = 0.03
    settings: Settings

    @classmethod
    def check(cls, config: "Config") -> None:
        super().check(config)
        ours = config.env.observation.startswith("features-")
        if config.network.network_class or config.network.args or not ours:
            raise InputError(
                "The planner's search runs its own compiled network on the features observation, "
                "so it takes no network.class, network.args or other env.observation."
            )

    def setup(self) -> None:
        import torch

        from agents.algorithms.common.optimizers import make_optimizer
        from agents.networks import ValueNetwork

        super().setup()
        env, width, settings = self.config.env, self.config.network.width, self.settings
        self.network = ValueNetwork(env.rules.variant, env.stock == "open", width).to(self.device)
        self.average = copy.deepcopy(self.network)
        self.optimizer = make_optimizer(self.network, settings, self.team, _ADAM_EPSILON)
        self.validation_budget = str(settings.last_positions)
        self._next_round: list[Arrays] = []
        torch.set_num_threads(max(self.config.threads // 2, 1))  # the workers need the other half

    def _between(self, first: float, last: float) -> float:
        return first + (last - first) * self.progress

    def example_maker(self) -> Callable[[Sequence[int]], Arrays]:
        from agents.planner.budgets import SearchBudget
        from agents.planner.self_play import RoundSettings, play_games

        settings = self.settings
        growth = (settings.last_positions / settings.first_positions) ** self.progress
        positions = round(settings.first_positions * growth)
        warm = self.progress >= settings.warm_up
        now = RoundSettings(
            SearchBudget(
                positions, _MARGIN, _ENDGAME_POSITIONS, waits=settings.waits, stretch=_STRETCH
            ),
            self._between(settings.first_lambda, settings.last_lambda),
            self._between(settings.first_consolation, settings.last_consolation),
            settings.rival_rate * warm,
            settings.rival_turns,
            settings.decided_share,
            settings.early_end * warm,
        )
        env = self.config.env
        return partial(play_games, env.rules, self.get_weights(), now, starts=env.loaded_starts())

    def advance(self) -> dict[str, float]:
        """Learn from one round while the workers play the next."""
        examples = self._next_round or self.play_round()
        goes_on = self.steps + sum(len(part["won"]) for part in examples) < self.config.steps
        with ThreadPoolExecutor(1) as background:
            playing = background.submit(self.map, self.example_maker(), self.tasks() * goes_on)
            if self.config.threads == 1:
                playing.result()
            metrics = self.learn_from(examples)
        self._next_round = playing.result()
        won = np.concatenate([part["won"][part["first"]] for part in examples])
        return metrics | {"games/win_rate": float(won.mean())}

    def loss(self, batch: dict[str, "Tensor"]) -> "Tensor":
        """The value learns the TD(λ) return, and the odds that hints show learn who won."""
        import torch
        from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

        from agents.networks.compiled.threads import in_threads
        from agents.planner.self_play import network_inputs

        paired, count = batch["has_rival"], len(batch["states"])
        states = torch.cat([batch["states"], batch["rival_states"][paired]]).cpu().numpy()
        env = self.config.env
        inputs_of = partial(network_inputs, env.rules.variant, env.stock == "open")
        parts = in_threads(len(states), lambda share: inputs_of(states[slice(*share)]))
        inputs = map(np.concatenate, zip(*parts, strict=True))
        values, odds = self.network(*(torch.as_tensor(each, device=self.device) for each in inputs))
        loss = cross_entropy(values[:count], batch["targets"])
        loss = loss + cross_entropy(odds[:count], batch["won"])
        gaps = _gap_loss(values[:count][paired], values[count:], batch["gaps"][paired])
        return loss + self.settings.rival_weight * gaps / count

    def update(self) -> float:
        loss = super().update()
        for average, now in zip(self.average.parameters(), self.network.parameters(), strict=True):
            average.detach().lerp_(now.detach(), 1 - self.settings.ema_decay)
        return loss

    def get_weights(self) -> Arrays:
        return self.average.get_weights()

    def checkpointed(self) -> dict[str, Any]:
        others = self._attributes_but("network", "average", "buffer", "_next_round")
        return others | {"module.0": self.network, "module.1": self.average}
