"""The pile vectors of `ft_gym.nn.embedding`, as a torch layer.

On a CPU the compiled kernels do both passes, several times faster than torch's own embeddings. On
any other device, plain torch operations compute the same thing.
"""

import functools
import operator
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from agents.networks.trunk_kernels import Shape, backward_pass, forward_pass
from ft_gym._errors import InputError
from ft_gym.mdp.features import FIELDS, LEVELS, feature_size
from ft_gym.nn import embedding as piles
from ft_gym.nn.simd import VECTOR_WIDTH, Floats
from ft_gym.rules.variants import Variant
from ft_gym.search.evaluator import POOLING

_INITIAL_SPREAD = 0.02
_SMALLEST_PART = 64
_Result = TypeVar("_Result")
_helpers = functools.cache(ThreadPoolExecutor)


def _in_parts(samples: int, work: Callable[[slice], _Result]) -> list[_Result]:
    """Share a batch among as many threads as torch has, this one among them."""
    count = max(min(torch.get_num_threads(), samples // _SMALLEST_PART), 1)
    parts = [
        slice(samples * index // count, samples * (index + 1) // count) for index in range(count)
    ]
    others = [_helpers().submit(work, part) for part in parts[1:]]
    return [work(parts[0]), *(other.result() for other in others)]


class _CompiledTrunk(torch.autograd.Function):
    @staticmethod
    def forward(
        saved: Any, table: Tensor, codes: Tensor, picks: Tensor, trunk: "Trunk"
    ) -> tuple[Tensor, Tensor]:
        shape = Shape(trunk.layout, trunk.columns, trunk.width)
        vectors = torch.empty(len(codes), len(shape.layout) * shape.width)
        context = torch.empty(len(codes), trunk.context_size)
        rows, tokens, outputs = table.detach().numpy().ravel(), codes.numpy(), vectors.numpy()
        _in_parts(
            len(codes),
            lambda part: forward_pass(
                shape, tokens[part], rows, outputs[part], context.numpy()[part]
            ),
        )
        saved.save_for_backward(table, codes, picks, vectors)
        saved.shape = shape
        return context, vectors.view(-1, shape.width).index_select(0, picks)

    @staticmethod
    def backward(saved: Any, *slopes: Tensor) -> tuple[Tensor, None, None, None]:
        table, codes, picks, vectors = (tensor.detach().numpy() for tensor in saved.saved_tensors)
        of_contexts, of_picks = (slope.contiguous().numpy() for slope in slopes)
        count = len(saved.shape.layout)

        def gradient_of(part: slice) -> Floats:
            own = slice(*np.searchsorted(picks, [part.start * count, part.stop * count]))
            gradient = torch.zeros(table.size).numpy()  # torch aligns it to a cache line
            backward_pass(
                saved.shape,
                (codes[part], table.ravel(), picks[own] - part.start * count, vectors[part]),
                (of_contexts[part], of_picks[own]),
                np.empty(vectors.shape[1], np.float32),
                gradient,
            )
            return gradient

        total = functools.reduce(operator.iadd, _in_parts(len(codes), gradient_of))
        return torch.from_numpy(total).view(table.shape), None, None, None


def plain_trunk(
    table: Tensor, codes: Tensor, picks: Tensor, trunk: "Trunk"
) -> tuple[Tensor, Tensor]:
    """What the compiled kernels compute, on any device."""
    layout = trunk.layout
    counts = layout[:, piles.TOKEN_COUNT].tolist()
    classes = np.concatenate(
        [row[piles.TOKEN_CLASSES :][: row[piles.TOKEN_COUNT]] for row in layout]
    )
    first_rows = classes[:, None] * piles.CLASS_ROWS + np.arange(FIELDS) * LEVELS
    tokens = codes.view(len(codes), -1, FIELDS).long()
    rows = tokens + torch.as_tensor(first_rows, device=codes.device)
    values = nn.functional.embedding_bag(rows.view(-1, FIELDS), table, mode="sum")
    values = values.view(*tokens.shape[:2], -1) * (tokens[:, :, :1] > 0)
    summed_first = torch.arange(table.shape[1], device=codes.device) & VECTOR_WIDTH > 0
    values = torch.where(summed_first, values, values.relu())
    vectors = torch.stack([pile.sum(1) for pile in values.split(counts, 1)], 1).relu()
    pooled = vectors[:, : trunk.columns].sum(1) * POOLING
    context = torch.cat([pooled, vectors[:, trunk.columns :].flatten(1)], 1)
    return context, vectors.flatten(0, 1).index_select(0, picks)


class Trunk(nn.Module):
    """Turns `features` into a vector for each column, the waste, the table and an open stock.

    No weight depends on the variant, so a network can be carried from one to another.
    """

    def __init__(self, variant: Variant, open_stock: bool, width: int) -> None:
        super().__init__()
        self.columns, self.width = variant.columns, width
        self.context_size = (3 + open_stock) * width
        self.layout = piles.pile_layout(variant, open_stock)
        self._size = feature_size(variant, open_stock)
        self._families = list(piles.CLASS_FAMILIES[: piles.class_count(open_stock)])
        shape = (piles.CLASS_ROWS, width)
        self.own = nn.Parameter(torch.zeros(len(self._families), *shape))
        self.shared = nn.Parameter(torch.randn(1 + max(self._families), *shape) * _INITIAL_SPREAD)
        self._frozen: Tensor | None = None

    def table(self) -> Tensor:
        """Each class's own rows plus its family's, which learn from more examples."""
        if self._frozen is not None and not torch.is_grad_enabled():
            return self._frozen
        families = torch.tensor(self._families, device=self.own.device)
        return (self.own + self.shared.index_select(0, families)).view(-1, self.width).float()

    def freeze(self, frozen: bool) -> None:
        """Spare the summing of the table while the weights stay as they are."""
        self._frozen = None
        if frozen:
            self._frozen = self.table().detach()

    def check(self, codes: Tensor) -> Tensor:
        """Observations as bytes that the kernels can trust."""
        codes = codes.to(torch.uint8).contiguous()
        highest = codes.numpy().max() if codes.device.type == "cpu" else codes.max()
        if codes.shape[1:] != (self._size,) or highest >= LEVELS:
            raise InputError("The network needs the `features` observation of its own variant.")
        return codes

    def forward(self, codes: Tensor, picks: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Each sample's context (its columns pooled, then its other piles), and the picked piles.

        `codes` have passed `check`. A pick is `sample * len(layout) + pile`; samples are in order.
        """
        picks = codes.new_zeros(0, dtype=torch.int64) if picks is None else picks
        compute = _CompiledTrunk.apply if codes.device.type == "cpu" else plain_trunk
        context, picked = compute(self.table(), codes, picks, self)
        return context.to(self.own.dtype), picked.to(self.own.dtype)
