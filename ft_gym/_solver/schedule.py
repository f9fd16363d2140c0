"""What the solver tries, in what order. None of it depends on the budget, so a larger budget only
carries on from where a smaller one stopped.
"""

import functools
import itertools
from collections.abc import Iterator
from pathlib import Path

from safetensors.numpy import load_file

from ft_gym._game.state import HOME_COUNT, RANKS, STOCK_SIZE, State
from ft_gym._game.variants import Variant
from ft_gym._search.judge import Judge, make_judge
from ft_gym._search.tree import MAX_NODES
from ft_gym._solver.beam import Plan

GUIDE = Path(__file__).with_name("guide.safetensors")

_PROVABLE_CARDS = 72


@functools.lru_cache(maxsize=8)
def judges(variant: Variant) -> tuple[Judge, Judge]:
    """The hand judge and the best there is for the variant."""
    hand = make_judge(variant)
    return hand, hand


def _is_small(start: State) -> bool:
    return 8 * int(start[RANKS]) - int(start[HOME_COUNT]) <= _PROVABLE_CARDS


def proof_positions(start: State, beam_positions: int) -> int:
    """How far the exhaustive search should be when the beams have made `beam_positions`."""
    if _is_small(start) or not start[STOCK_SIZE]:
        return 2000 + 8 * beam_positions
    return 500 + beam_positions // 4


def plans(start: State, memory: int, workers: int) -> Iterator[Plan]:
    draws, width = int(start[STOCK_SIZE]), 4
    for seed in itertools.count():
        plan = Plan(width, 16 * width, 4 * width, 0.0, 0.4, 0.1, seed)
        yield plan
        wider = Plan(2 * width, 32 * width, 8 * width)
        if wider.bytes_needed(draws) <= memory and wider.nodes <= MAX_NODES:
            width *= 2
