"""The planner's value network, as it is trained. `ft_gym.search.evaluator` runs it in play."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from agents.networks.trunk import Trunk
from ft_gym.mdp.features import FIELDS_2
from ft_gym.nn.embedding import CHANNEL_BLOCK, linear_channels
from ft_gym.nn.simd import Floats
from ft_gym.rules.variants import Variant
from ft_gym.search.evaluator import FIRST_LAYER, SECOND_LAYER


def _tell_the_trunk(network: Any, _: Any = None) -> None:
    network.trunk.set_linear(network.linear)


class ValueNetwork(nn.Module):
    """Learns a correction to the hand-written evaluator's value, and the odds of winning.

    The correction starts at zero, so an untrained planner already plays as `lookahead` does. This
    is not a `Network`, because it scores no moves: the search does that.

    Args:
        variant: The variant whose `features-2` it reads.
        open_stock: Whether those show the order of the stock.
        width: The channels of a pile's vector: a multiple of 32, up to 512.
    """

    def __init__(self, variant: Variant, open_stock: bool, width: int) -> None:
        super().__init__()
        self.trunk = Trunk(variant, open_stock, width, fields=FIELDS_2)
        # Even the narrowest network needs both kinds of channel. Its weights say which is which.
        linear = linear_channels(width, min(CHANNEL_BLOCK, width // 2))
        self.register_buffer("linear", torch.tensor(linear, dtype=torch.float32))
        self.register_load_state_dict_post_hook(_tell_the_trunk)
        _tell_the_trunk(self)
        self.first = nn.Linear(self.trunk.context_size, FIRST_LAYER)
        self.second = nn.Linear(FIRST_LAYER, SECOND_LAYER)
        self.out = nn.Linear(SECOND_LAYER, 1)
        self.odds_hidden = nn.Linear(FIRST_LAYER + 1, SECOND_LAYER)
        self.odds_out = nn.Linear(SECOND_LAYER, 1)
        for parameter in (*self.out.parameters(), *self.odds_out.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, observations: Tensor, priors: Tensor) -> tuple[Tensor, Tensor]:
        """Evaluate a batch of positions.

        Args:
            observations: Their `features-2`, `[B, size]`.
            priors: The hand-written evaluator's values for them, `[B]`.

        Returns:
            The values and the log odds of winning, each `[B]`. Wins are too noisy a target to
            shape the shared layers, so the odds pass no gradient back to those.
        """
        context, _ = self.trunk(observations)
        first = self.first(context).relu()
        values = priors[:, None] + self.out(self.second(first).relu())
        hidden = self.odds_hidden(torch.cat([first, values], 1).detach()).relu()
        return values.squeeze(1), (values.detach() + self.odds_out(hidden)).squeeze(1)

    def get_weights(self) -> dict[str, Floats]:
        """A copy of the weights as `make_evaluator` takes them, with the trunk's table summed."""
        tensors = {"table": self.trunk.table()} | {
            name: tensor for name, tensor in self.state_dict().items() if "trunk" not in name
        }
        return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}

    def set_weights(self, weights: Mapping[str, Floats]) -> None:
        """Take on the result of `get_weights`."""
        tensors = {name: torch.tensor(array) for name, array in weights.items()}
        own = tensors.pop("table").view_as(self.trunk.own)
        self.load_state_dict(
            tensors | {"trunk.own": own, "trunk.shared": torch.zeros_like(self.trunk.shared)}
        )
