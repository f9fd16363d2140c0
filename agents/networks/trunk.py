"""The first layer of the built-in networks: from `features` to a vector for each pile.

`Trunk.embed` is the layer in plain torch, and `ft_gym.nn.embedding` describes it step by step.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from agents.networks.compiled.trunk import CompiledTrunk, embed, trunk_shape
from ft_gym._errors import InputError, quote
from ft_gym.mdp.features import FIELDS, LEVELS, feature_size
from ft_gym.nn.embedding import (
    CHANNEL_BLOCK,
    POOLING,
    class_families,
    floors_of,
    linear_channels,
    token_classes,
)
from ft_gym.nn.simd import Floats
from ft_gym.rules.variants import Variant

MAX_WIDTH = 512
_INITIAL_SPREAD = 0.02


class Trunk(nn.Module):
    """Turns `features` into a vector for each pile, and a context that describes the whole table.

    The piles are the columns, the waste, the table as a whole, and an open stock. No weight depends
    on the variant, so a network can be carried from one to another.

    Args:
        variant: The variant whose observations it reads.
        open_stock: Whether those show the order of the stock.
        width: The channels of a pile's vector: a multiple of 32, up to 512.
        compiled: Whether to use the compiled kernels where they can run, which is in float32 on
            the CPU, outside `torch.export`, `torch.compile` and tracing.
        fields: The fields of a token: 12 for `features-1`, and 16 for `features-2`.

    Attributes:
        pile_count: How many piles there are.
        context_size: The length of a context.
    """

    families: Tensor
    first_rows: Tensor
    linear: Tensor
    membership: Tensor

    def __init__(
        self,
        variant: Variant,
        open_stock: bool,
        width: int,
        compiled: bool = True,
        fields: int = FIELDS,
    ) -> None:
        super().__init__()
        widths = range(CHANNEL_BLOCK, MAX_WIDTH + 1, CHANNEL_BLOCK)
        if not isinstance(width, int | np.integer) or int(width) not in widths:
            raise InputError(
                f"The network's width must be a multiple of {CHANNEL_BLOCK}, "
                f"up to {MAX_WIDTH}, not {quote(width)}."
            )
        classes, piles = token_classes(variant, open_stock, fields)
        self.columns, self.width, self.compiled = variant.columns, int(width), compiled
        self.fields, self.pile_count = fields, int(piles[-1]) + 1
        self.context_size = (self.pile_count - self.columns + 1) * self.width
        self._observation_size = feature_size(variant, open_stock, fields)

        families, rows = class_families(open_stock, fields), fields * LEVELS
        self.own = nn.Parameter(torch.zeros(len(families), rows, width))
        self.shared = nn.Parameter(torch.randn(1 + max(families), rows, width) * _INITIAL_SPREAD)

        linear = linear_channels(width)
        constants = {
            "families": np.array(families),
            "first_rows": classes[:, None] * rows + np.arange(fields) * LEVELS,
            "linear": linear,
            "membership": np.float32(np.arange(self.pile_count)[:, None] == piles),
        }
        for name, array in constants.items():
            self.register_buffer(name, torch.tensor(array), persistent=False)
        self._shape = trunk_shape(classes, piles, self.columns, floors_of(linear), fields)
        self._frozen: dict[str, Any] | None = None  # what has been derived from frozen weights
        self.register_load_state_dict_post_hook(_thaw)

    def set_linear(self, linear: Tensor) -> None:
        """Choose, for each channel, whether tokens enter their pile's sum with no ReLU."""
        self.linear.copy_(linear)
        self._shape.floors[:] = floors_of(linear.cpu().numpy())

    def table(self) -> Tensor:
        """The embedding table, `[rows, width]`.

        A class's rows are its own plus its family's, which learn from more examples.
        """
        return (self.own + self.shared.index_select(0, self.families)).view(-1, self.width)

    def tokens_by_lookup(self, codes: Tensor) -> Tensor:
        """For codes `[B, tokens, fields]`, the sum of each token's rows, `[B, tokens, width]`."""
        table, rows = self.table(), codes + self.first_rows
        tokens = nn.functional.embedding(rows[:, :, 0], table)
        for field in range(1, self.fields):
            tokens += nn.functional.embedding(rows[:, :, field], table)
        return tokens

    def tokens_by_product(self, codes: Tensor) -> Tensor:
        """The same, for a GPU, where the gradient of a lookup has to sort all the codes."""
        table, levels = self.table(), torch.arange(LEVELS, device=codes.device)
        one_hot = table.new_zeros(*codes.shape, LEVELS).scatter_(3, codes[..., None], 1)
        return torch.einsum("btfl,tflw->btw", one_hot, table[self.first_rows[..., None] + levels])

    def embed(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """`forward` in plain torch, on any device."""
        codes = observations.unflatten(1, (-1, self.fields)).long()  # [B, tokens, fields]
        tokens = self.tokens_by_product(codes) if codes.is_cuda else self.tokens_by_lookup(codes)
        tokens = torch.where(self.linear, tokens, tokens.relu())
        present = codes[:, :, :1] > 0
        piles = (self.membership @ (tokens * present)).relu()  # sums the tokens of each pile
        pooled = piles[:, : self.columns].sum(1) * POOLING
        return torch.cat([pooled, piles[:, self.columns :].flatten(1)], 1), piles

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """Embed a batch of `features` observations, `[B, size]`, of any dtype.

        Returns:
            The contexts, `[B, context_size]`, and the piles, `[B, pile_count, width]`.

        Raises:
            InputError: The observations are not `features` of this trunk's variant. The plain path
                checks only their shape, since a look at the codes would wait for the device.
        """
        if not self.uses_kernels():
            return self.embed(self._of_right_shape(observations))
        codes = self._checked(observations)
        if torch.is_grad_enabled():
            self.freeze(False)  # a step of training may follow
            return CompiledTrunk.apply(self.table(), codes, self._shape)
        context, piles, _ = embed(self._shape, codes.numpy(), self._flat_table())
        return torch.from_numpy(context), torch.from_numpy(piles)

    def _flat_table(self) -> Floats:
        """The table as the kernels take it when there is no gradient."""
        return self._derived("table", lambda: self.table().numpy().ravel())

    def uses_kernels(self) -> bool:
        """Whether a call made now would run the compiled kernels, and not plain torch."""
        recording = torch.compiler.is_compiling() or torch.jit.is_tracing()
        return self.compiled and not recording and self.own.is_cpu and self.own.dtype == torch.float

    def _checked(self, observations: Tensor) -> Tensor:
        """Observations on the CPU as contiguous bytes, with codes that the kernels can trust."""
        if observations.dtype != torch.uint8:  # so that no wrong code wraps round to a right one
            fitting = (observations >= 0) & (observations < LEVELS)
            observations = torch.where(fitting, observations, LEVELS).to(torch.uint8)
        if self._of_right_shape(observations).numpy().max(initial=0) >= LEVELS:
            raise InputError(
                f"The network needs the `features` observation, whose codes are 0 to {LEVELS - 1}."
            )
        return observations.contiguous()

    def _of_right_shape(self, observations: Tensor) -> Tensor:
        if not torch.jit.is_tracing() and observations.shape[1:] != (self._observation_size,):
            raise InputError(
                "The network needs a batch of the `features` observation of its own variant, "
                f"of shape [B, {self._observation_size}], not {list(observations.shape)}."
            )
        return observations

    def freeze(self, frozen: bool = True) -> None:
        """Keep what calls without gradients derive from the weights, until those may change."""
        self._frozen = {} if frozen else None

    def _derived(self, name: str, derive: Callable[[], Any]) -> Any:
        """What `derive` makes of the weights. While they are frozen, it is made only once."""
        if self._frozen is None or torch.is_grad_enabled():
            return derive()
        if name not in self._frozen:
            self._frozen[name] = derive()
        return self._frozen[name]


def _thaw(trunk: Trunk, _: Any) -> None:
    trunk.freeze(False)
