"""Distillation: a network learns to make a teacher's moves, and then plays with no search."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic import PositiveInt

from agents.algorithms.common.rounds import RoundLearner
from agents.runs.sections import BatchSize, BufferSize, GameCount, Positive
from agents.runs.weights import Arrays

if TYPE_CHECKING:
    from torch import Tensor


def _is_file(teacher: str) -> bool:
    return teacher.lower().endswith(".jsonl")


class Distil(RoundLearner):
    """Behavioural cloning of any agent or games. A step is one decision of the teacher's.

    It plays with the network's highest logit, and its weights are marked as taught.

    Papers:
        - Pomerleau (1988), ALVINN: An Autonomous Land Vehicle in a Neural Network, NIPS 1.
        - Rusu et al. (2015), Policy Distillation, arXiv:1511.06295.
    """

    class Settings(RoundLearner.Settings):
        """The config's `[distil]`."""

        teacher: str = "planner"  # named as for `ft-gym evaluate`, or a `.jsonl` file of games
        games: GameCount = 64  # in a round
        buffer_size: BufferSize = 400_000
        replay_ratio: Positive = 8.0  # how often an example is learned from, on average
        batch_size: BatchSize = 512
        learning_rate: Positive = 0.002  # at the start
        solver_positions: PositiveInt = 200_000  # for each deal, if the solver teaches

    section = "distil"
    settings: Settings

    def setup(self) -> None:
        import torch

        from agents.algorithms.common.demonstrations import read_games
        from agents.players.registry import load_player, resolve

        super().setup()
        self.teacher = teacher = self.settings.teacher
        self._source: Any
        if _is_file(teacher):
            self._source, self.taught_from = read_games(self.config, teacher)
        else:
            self._source = resolve(teacher, allow_solver=True)
            load_player(self._source, self.config.env.rules)  # raises if it cannot play this game
        self.network = self.make_network()
        self.optimizer = torch.optim.Adam(self.network.parameters(), fused=True)

    def play_round(self) -> list[Arrays]:
        from agents.algorithms.common.demonstrations import examples_of

        if not _is_file(self.settings.teacher):
            return super().play_round()
        picks = self.rng.integers(len(self._source), size=self.settings.games)
        return [examples_of(self.config, [self._source[pick] for pick in picks])]

    def example_maker(self) -> Callable[[Sequence[int]], Arrays]:
        from agents.algorithms.common.demonstrations import demonstrate

        return partial(demonstrate, self.config, self._source)

    def loss(self, batch: dict[str, "Tensor"]) -> "Tensor":
        """The cross entropy of the teacher's action, among the allowed ones."""
        from torch.nn.functional import cross_entropy

        choices = self.network.choices(batch["observations"], batch["masks"])
        return cross_entropy(choices.logits, choices.slots_of(batch["actions"]).squeeze(1))

    def checkpointed(self) -> dict[str, Any]:
        others = self._attributes_but("network", "buffer", "_source", "taught_from")
        return others | {"module": self.network}
