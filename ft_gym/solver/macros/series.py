"""Series of macro beams: plain ones that widen, and ones that follow relaxed wins."""

import functools
import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from safetensors.numpy import load_file

from ft_gym.nn.simd import Floats
from ft_gym.rules.cards import CARD_CODES, COPIES
from ft_gym.rules.state import ACES_TWOS, AUTO_HOME, BUILD, IN_SUIT, RANKS, STOCK_SIZE, State
from ft_gym.rules.variants import MAX_RANKS
from ft_gym.search.prices import PRICES_SHAPE, Prices
from ft_gym.solver.macros.beam import MacroBeam, bytes_needed
from ft_gym.solver.macros.value import WEIGHTS, make_network
from ft_gym.solver.relaxed.game import Integers, RelaxedGame
from ft_gym.solver.steering import prices_along

_FIRST_WIDTH, _GROWTH = 32, 4
_WIDEST = 1 << 21  # the entries of a wider beam might not fit in 32 bits
_MOST_RANDOM_PRICE = 1.2
# Whether a relaxed win can be played out shows in a narrow beam that keeps strictly to it.
_NARROW, _STRICT = 128, (3.0, 3.0)
_LATE_AND_EARLY_PRICES = ((1.5, 1.5), (2.0, 0.5), (0.5, 0.25))


def suits_macro_beams(state: State) -> bool:
    """Whether to search a position with macro moves.

    They build in suit and know of no forced 2s, and their network knows only full decks. The
    planner's endgames, with so few cards to draw, are left out so that its games stay the same.
    """
    has_the_rules = state[BUILD] == IN_SUIT and not state[AUTO_HOME] & ACES_TWOS
    return bool(has_the_rules and state[RANKS] == MAX_RANKS and state[STOCK_SIZE] > COPIES)


@functools.cache
def _weights() -> dict[str, Floats]:
    return load_file(WEIGHTS)


def _beam(start: State, width: int, prices: Prices | None = None) -> MacroBeam:
    return MacroBeam(start, width, make_network(_weights()), prices)


def _widened(width: int, factor: int, start: State, memory: int) -> int:
    """`width` times `factor`, or as near to that as fits in `memory`."""
    draws = int(start[STOCK_SIZE])
    fixed, each = bytes_needed(0, draws), bytes_needed(1, draws) - bytes_needed(0, draws)
    return max(min(factor * width, (memory - fixed) // each, _WIDEST), 1)


def _random_prices(start: State, seed: int) -> Prices:
    """A price for each card in the waste and for each buried card, the same in every layer."""
    shares = np.random.PCG64(seed).random_raw(PRICES_SHAPE) / 2**64
    prices = (_MOST_RANDOM_PRICE * (2 * shares - 1)).astype(np.float32)
    prices[CARD_CODES:] = prices[CARD_CODES:].cumsum(1)
    return np.repeat(prices[None], int(start[STOCK_SIZE]) + 1, 0)


def widening_macro_beams(start: State, memory: int) -> Iterator[MacroBeam]:
    """Ever wider beams, and when no wider one fits in `memory`, the widest with random prices."""
    width = _widened(_FIRST_WIDTH, 1, start, memory)
    yield _beam(start, width)
    for seed in itertools.count():
        width, before = _widened(width, _GROWTH, start, memory), width
        yield _beam(start, width, _random_prices(start, seed) if width == before else None)


def steered_macro_beams(
    start: State, memory: int, game: RelaxedGame, wins: Sequence[Integers]
) -> Iterator[MacroBeam]:
    """A narrow beam for each relaxed win as it joins `wins`, and ever wider ones until the next."""
    width, followed, prices = _NARROW, 0, itertools.cycle(_LATE_AND_EARLY_PRICES)
    while True:
        if followed < len(wins):
            width, followed = _NARROW, len(wins)
            yield _beam(start, _NARROW, prices_along(game, wins[-1], *_STRICT))
        else:
            width = _widened(width, 2, start, memory)
            yield _beam(start, width, prices_along(game, wins[-1], *next(prices)))
