"""What the solver tries, in what order. None of it depends on the budget, so a larger budget only
carries on from where a smaller one stopped.
"""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from safetensors.numpy import load_file

from ft_gym.rules.state import HOME_COUNT, RANKS, STOCK_SIZE, State
from ft_gym.rules.variants import Variant
from ft_gym.search.evaluator import Evaluator, for_another_thread, make_evaluator
from ft_gym.search.tree import MAX_NODES
from ft_gym.solver.beam import Plan

GUIDE = Path(__file__).with_name("guide.safetensors")

_PROVABLE_CARDS = 72
# The hand evaluator is five times as quick, and wins the easy deals first. Past these widths
# the guide wins more in the same time.
_OPENING = (Plan(4, 96), Plan(48, 384, seed=1), Plan(256, 1280, seed=2))
_FIRST_GUIDED, _FIRST_UNGUIDED = 96, 768
_GROWTH, _NODES_PER_WIDTH = 3, 6


@functools.cache
def _guide() -> Evaluator:
    return make_evaluator(Variant(), load_file(GUIDE))


def evaluator_for(variant: Variant, plan: Plan) -> Evaluator:
    return for_another_thread(_guide()) if plan.guided else make_evaluator(variant)


def _is_small(start: State) -> bool:
    return 8 * int(start[RANKS]) - int(start[HOME_COUNT]) <= _PROVABLE_CARDS


def proof_positions(start: State, beam_positions: int) -> int:
    """How far the exhaustive search should be when the beams have made `beam_positions`."""
    if _is_small(start) or not start[STOCK_SIZE]:
        return 2000 + 8 * beam_positions
    return 500 + beam_positions // 4


def plans(start: State, variant: Variant, memory: int) -> Iterator[Plan]:
    """Ever wider beams, and when no wider one fits in `memory`, the widest under other seeds."""
    yield from _OPENING
    guided = replace(variant, capacity=Variant().capacity) == Variant()
    draws, width = int(start[STOCK_SIZE]), _FIRST_GUIDED if guided else _FIRST_UNGUIDED
    for seed in itertools.count(len(_OPENING)):
        yield Plan(width, _NODES_PER_WIDTH * width, guided, seed)
        wider = Plan(_GROWTH * width, _NODES_PER_WIDTH * _GROWTH * width)
        if wider.bytes_needed(draws) <= memory and wider.nodes <= MAX_NODES:
            width = wider.width
