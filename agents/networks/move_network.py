"""The network that PPO, DQN and distillation train by default: a logit for each move, and a value.

`MoveNetwork.score_moves` and `Trunk.embed` are the whole network, in plain torch. On the CPU,
`agents.networks.compiled` computes the same for the few moves that are allowed.
"""

import copy

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor, nn

from agents.networks.base import MASKED, Array, Choices, Network
from agents.networks.compiled.move_list import MoveShape, list_moves
from agents.networks.compiled.moves import CompiledMoves, score
from agents.networks.compiled.packing import Packed, Packing, flat_parameters
from agents.networks.move_kinds import KINDS, SOURCE, action_table, targets_and_kinds
from agents.networks.spaces import game_of
from agents.networks.trunk import Trunk
from ft_gym._errors import InputError
from ft_gym.mdp.features import LENGTH, RANK
from ft_gym.rules.variants import Variant

_KIND_SPREAD = 0.3
# Logits closer than this share of their size are compared again in double precision, rounded to
# the step. Stored agents' games depend on that step.
_CLOSE_CALL, _LOGIT_STEP = 1e-4, 1e-6


class MoveNetwork(Network):
    """Scores a move from its source pile, its target pile, its kind and a summary of the table.

    It reads the `features` observation. All columns share their weights, and so do all suits and
    all moves, so no weight depends on the variant. The logit of an action that its mask does not
    allow is `MASKED`.

    Args:
        observation_space: The space of a `features` observation.
        action_space: The space of the actions.
        width: The channels of each hidden vector: a multiple of 32, up to 512.
        variant: The variant. The spaces tell it, but for a few variants of one's own.
        stock: `"hidden"` or `"open"`. The spaces tell that too.
        compiled: Whether to use the compiled kernels where they can run. Turn them off for
            `torch.func`, for second derivatives, or to put hooks on the layers.

    Raises:
        InputError: The spaces are not those of `features`, or the width is not allowed.
    """

    actions: Tensor

    def __init__(
        self,
        observation_space: Box,
        action_space: Discrete,
        width: int = 64,
        *,
        variant: str | Variant | None = None,
        stock: str | None = None,
        compiled: bool = True,
    ) -> None:
        super().__init__(observation_space, action_space)
        game, open_stock, fields = game_of(observation_space, action_space, variant, stock)
        self.trunk = Trunk(game, open_stock, width, compiled, fields)
        self.summary = nn.Linear(self.trunk.context_size, width)
        self.heads = nn.Linear(width, 2 * width)  # half for the moves, half for the value
        self.value = nn.Linear(width, 1)
        self.pair = nn.Linear(2 * width, width, bias=False)  # of a source and a target
        self.kinds = nn.Parameter(torch.randn(KINDS, width) * _KIND_SPREAD)
        self.mix = nn.Linear(width, width // 2)
        self.score = nn.Linear(width // 2, 1, bias=False)

        table = action_table(game)
        self.register_buffer("actions", torch.tensor(table), persistent=False)
        self._shape = MoveShape(table, game.columns, game.depth * fields)
        self._packing = Packing(self)

    def score_moves(
        self, observations: Tensor, context: Tensor, piles: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Everything after the trunk, in plain torch.

        Args:
            observations: `[B, size]`.
            context: The trunk's contexts, `[B, context_size]`.
            piles: The trunk's piles, `[B, piles, width]`.

        Returns:
            The logits of all the actions, allowed or not, `[B, actions]`, and the values, `[B]`.
        """
        columns, fields = self._shape.columns, self.trunk.fields
        depth = self._shape.stride // fields
        top_runs = observations.unflatten(1, (-1, fields))[:, : columns * depth : depth].long()
        targets, kinds = targets_and_kinds(self.actions, top_runs[..., RANK], top_runs[..., LENGTH])

        for_moves, for_value = self.heads(self.summary(context).relu()).chunk(2, 1)
        # Each pile passes each half of `pair` once, however many moves it takes part in.
        as_source, as_target = (piles @ half.T for half in self.pair.weight.chunk(2, 1))
        as_source = as_source + for_moves[:, None]
        hidden = as_source.index_select(1, self.actions[:, SOURCE])  # [B, actions, width]
        hidden += as_target.gather(1, targets[:, :, None].expand_as(hidden))
        hidden += nn.functional.embedding(kinds, self.kinds)
        logits = self.score(self.mix(hidden.relu_()).relu())
        return logits.squeeze(2), self.value(for_value.relu()).squeeze(1)

    def forward(self, observations: Array, masks: Array) -> tuple[Tensor, Tensor]:
        """The logits, `[B, actions]`, and the values, `[B]`. It takes NumPy arrays too."""
        if self.trunk.uses_kernels():
            logits, actions, values = self.choices(observations, masks)
            # Empty slots, whose action is -1, land in a spare first column.
            dense = logits.new_full((len(logits), 1 + len(self.actions)), MASKED)
            return dense.scatter(1, actions + 1, logits)[:, 1:].contiguous(), values
        if not (isinstance(observations, Tensor) and isinstance(masks, Tensor)):
            observations, masks = self.as_observations(observations), self.as_masks(masks)
        logits, values = self.score_moves(observations, *self.trunk(observations))
        return torch.where(masks.bool(), logits, MASKED), values

    def choices(self, observations: Array, masks: Array) -> Choices:
        """As `Network.choices`. On the CPU it scores only the allowed moves."""
        if not self.trunk.uses_kernels():
            return super().choices(observations, masks)
        codes = self.trunk._checked(torch.as_tensor(observations, device="cpu"))
        allowed = torch.as_tensor(masks, device="cpu").numpy().astype(bool, copy=False)
        if allowed.shape != (len(codes), len(self._shape.actions)):
            raise InputError(
                f"The masks must have the shape {[len(codes), len(self._shape.actions)]}, "
                f"not {list(allowed.shape)}."
            )
        flat, packed = self.trunk._derived("packed", self._pack)
        moves = list_moves(self._shape, codes.numpy(), allowed)
        if torch.is_grad_enabled():
            given = self._packing, packed, moves
            return Choices(*CompiledMoves.apply(given, *self.trunk(codes), flat))
        # Autograd's bookkeeping would take longer than the kernels do for a few positions.
        outputs = score(packed, moves, self.trunk._shape, codes.numpy(), self.trunk._flat_table())
        return Choices(*map(torch.from_numpy, outputs))

    def values(self, observations: Array) -> Tensor:
        """The values alone, `[B]`."""
        context, _ = self.trunk(torch.as_tensor(observations, device=self.kinds.device))
        _, for_value = self.heads(self.summary(context).relu()).chunk(2, 1)
        return self.value(for_value.relu()).squeeze(1)

    @torch.no_grad()
    def best_actions(self, observations: Array, masks: Array) -> Tensor:
        """As `Network.best_actions`, but on the CPU close calls are decided in double precision.

        So a tie goes to the lowest action, and never to a rounding error.
        """
        if not self.kinds.is_cpu:  # other devices may lack double precision
            return super().best_actions(observations, masks)
        choices = self.choices(observations, masks)
        rough, actions = choices.logits.float().numpy(), choices.actions.numpy()
        places = np.arange(len(rough)), rough.argmax(1)
        highest, best = rough[places], torch.from_numpy(actions[places])
        close = (rough >= (highest - _CLOSE_CALL * (1 + abs(highest)))[:, None]) & (actions >= 0)
        if rows := np.flatnonzero(close.sum(1) > 1).tolist():
            codes, allowed = self.as_observations(observations)[rows], self.as_masks(masks)[rows]
            embedded = (part.double() for part in self.trunk(codes))
            in_double = self.trunk._derived("double", lambda: copy.deepcopy(self).double())
            logits, _ = in_double.score_moves(codes, *embedded)
            best[rows] = torch.where(allowed, logits / _LOGIT_STEP, -torch.inf).round().argmax(1)
        return best

    def freeze(self, frozen: bool = True) -> None:
        """As `Network.freeze`. Calls without gradients then reuse the kernels' copy of the weights.

        A call with gradients ends the freeze, and so do `load_state_dict` and `set_weights`.
        """
        self.trunk.freeze(frozen)

    def _pack(self) -> tuple[Tensor, Packed]:
        flat = flat_parameters(self)
        return flat, self._packing.pack(flat)
