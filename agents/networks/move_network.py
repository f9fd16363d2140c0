"""The network under PPO, DQN and distillation: a score for each allowed move, and a value.

A position has few allowed moves, so only those are scored: each from the vectors of its source and
target piles, its kind, and a summary of the whole table.
"""

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray
from torch import Tensor, nn

from agents.networks.base import MASKED, Array, Choices, Network
from agents.networks.spaces import game_of
from agents.networks.trunk import Trunk
from ft_gym._jit import inlined, kernel
from ft_gym.mdp.actions import action_count, action_of
from ft_gym.mdp.features import FIELDS, LENGTH, RANK, Codes
from ft_gym.mdp.observations import observation_space
from ft_gym.rules.moves import DRAW, HOME, WASTE, make_move
from ft_gym.rules.state import HEIGHTS, empty_state
from ft_gym.rules.variants import Variant, make_rules

Integers = NDArray[np.int64]

_DRAWS, _WASTE_HOME, _WASTE_OUT, _COLUMN_HOME, _SHIFTS = 0, 1, 2, 4, 6
_KINDS = _SHIFTS + 4
_ANY_EMPTY = -1
_SAMPLE, _SLOT, _ACTION, _SOURCE, _TARGET, _KIND = range(6)


def _action_table(variant: Variant) -> Integers:
    """For each action: its source and target among the trunk's piles, its kind and its cards."""
    waste, table = variant.columns, variant.columns + 1
    state, rows = empty_state(make_rules(variant)), np.zeros((action_count(variant), 4), np.int64)
    assert not state[HEIGHTS]  # so `action_of` reads each run as going to an empty column
    rows[action_of(state, DRAW)] = table, waste, _DRAWS, 1
    rows[action_of(state, make_move(WASTE, HOME, 1))] = waste, table, _WASTE_HOME, 1
    for column in range(variant.columns):
        rows[action_of(state, make_move(WASTE, column, 1))] = waste, column, _WASTE_OUT, 1
        rows[action_of(state, make_move(column, HOME, 1))] = column, table, _COLUMN_HOME, 1
        for other in set(range(variant.columns)) - {column}:
            rows[action_of(state, make_move(column, other, 1))] = column, other, _SHIFTS, 1
        for count in range(2, variant.ranks + 1):
            rows[action_of(state, make_move(column, 0, count))] = column, _ANY_EMPTY, _SHIFTS, count
    return rows


@inlined
def _refine(codes: Codes, stride: int, columns: int, entry: Integers) -> tuple[int, int]:
    """An action's target and its full kind: whether it fills a column, and splits a run."""
    source, target, kind, count = entry[0], entry[1], entry[2], entry[3]
    if target == _ANY_EMPTY:
        target = 0
        while target < columns - 1 and codes[target * stride + RANK]:
            target += 1
    if kind == _WASTE_OUT:
        return target, kind + int(codes[target * stride + RANK] == 0)
    if kind < _COLUMN_HOME:
        return target, kind
    run, rank = np.int64(codes[source * stride + LENGTH]), np.int64(codes[source * stride + RANK])
    if kind == _COLUMN_HOME:
        return target, kind + int(run > 1)
    base = np.int64(codes[target * stride + RANK])
    if base == 0:
        return target, kind + 2 + int(count < run)
    return target, kind + int(base - np.int64(codes[target * stride + LENGTH]) != rank)


@kernel
def _list_choices(
    codes: Codes, masks: NDArray[np.bool_], table: Integers, shape: tuple[int, int], out: Integers
) -> None:
    """Describe each allowed action in a column of `out`. `shape` is the columns and their depth."""
    found = 0
    for sample in range(len(masks)):
        mask, first = masks[sample], found
        for action in range(len(mask)):
            if mask[action]:
                target, kind = _refine(codes[sample], FIELDS * shape[1], shape[0], table[action])
                out[_SAMPLE, found], out[_SLOT, found] = sample, found - first
                out[_ACTION, found], out[_KIND, found] = action, kind
                out[_SOURCE, found], out[_TARGET, found] = table[action, 0], target
                found += 1


class MoveNetwork(Network):
    def __init__(
        self,
        observation_space: Box,
        action_space: Discrete,
        width: int = 64,
        *,
        variant: str | Variant | None = None,
        stock: str | None = None,
    ) -> None:
        super().__init__(observation_space, action_space)
        variant, open_stock = game_of(observation_space, action_space, variant, stock)
        self.trunk = Trunk(variant, open_stock, width)
        self.summary = nn.Linear(self.trunk.context_size, width)
        self.heads = nn.Linear(width, 2 * width)  # half for the moves, half for the value
        self.value = nn.Linear(width, 1)
        self.pair = nn.Linear(2 * width, width, bias=False)
        self.kinds = nn.Parameter(torch.randn(_KINDS, width) * 0.3)
        self.mix = nn.Linear(width, width // 2)
        self.score = nn.Linear(width // 2, 1, bias=False)
        self._actions, self._shape = _action_table(variant), (variant.columns, variant.depth)

    @classmethod
    def for_game(cls, variant: Variant, open_stock: bool, width: int) -> "MoveNetwork":
        spaces = observation_space(variant, True, open_stock), Discrete(action_count(variant))
        return cls(*spaces, width, variant=variant, stock="open" if open_stock else "hidden")

    def _listed(self, codes: Tensor, masks: Array) -> Tensor:
        allowed = (masks.cpu().numpy() if isinstance(masks, Tensor) else masks) != 0
        allowed = allowed.reshape(len(codes), len(self._actions))
        out = np.empty((_KIND + 1, np.count_nonzero(allowed)), np.int64)
        tokens = codes.cpu().numpy()
        _list_choices(tokens, allowed, self._actions, self._shape, out)
        return torch.as_tensor(out, device=codes.device)

    def _heads(self, context: Tensor) -> tuple[Tensor, Tensor]:
        for_moves, for_value = self.heads(self.summary(context).relu_()).chunk(2, 1)
        return for_moves, self.value(for_value.relu()).squeeze(1)

    def values(self, observations: Array) -> Tensor:
        return self._heads(self.trunk(self.trunk.check(self.as_observations(observations)))[0])[1]

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        logits, actions, values = self.choices(observations, masks)
        count = len(self._actions)
        dense = logits.new_full((len(logits), count + 1), MASKED)
        return dense.scatter(1, actions % (count + 1), logits)[:, :count], values

    def choices(self, observations: Array, masks: Array) -> Choices:
        codes = self.trunk.check(self.as_observations(observations))
        samples, slots, actions, sources, targets, kinds = self._listed(codes, masks)
        ends = torch.stack([sources, targets], 1) + (samples * len(self.trunk.layout))[:, None]
        context, piles = self.trunk(codes, ends.flatten())
        summary, values = self._heads(context)
        hidden = self.pair(piles.view(-1, self.pair.in_features))
        hidden += summary.index_select(0, samples)
        hidden += self.kinds.index_select(0, kinds)
        hidden.relu_()
        logits = self.score(self.mix(hidden).relu_()).squeeze(1)
        shape = (len(codes), int(slots.max()) + 1 if len(slots) else 1)
        return Choices(
            logits.new_full(shape, MASKED).index_put((samples, slots), logits),
            actions.new_full(shape, -1).index_put((samples, slots), actions),
            values,
        )

    def freeze(self, frozen: bool = True) -> None:
        self.trunk.freeze(frozen)

    def for_play(self) -> Network:
        self.double()
        return super().for_play()
