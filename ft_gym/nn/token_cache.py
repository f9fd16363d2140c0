"""`piles.embed_piles` for a search, whose positions share most of their tokens.

A token's vector is the sum of a dozen rows from all over the table. Remembering recent ones gives
the same numbers from a twelfth of the reads.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.mdp.features import FIELDS, Codes
from ft_gym.nn.embedding import FIRST_TOKEN, TOKEN_CLASSES, Layout, token_sum, tokens_present
from ft_gym.nn.simd import VECTOR_WIDTH, Floats, add, aligned, gate, load, store, zeros
from ft_gym.rules.hashing import mix

_SLOTS = 1 << 11
_CODE_BITS = np.uint64(5)  # so a token's codes and its class make an exact key of 64 bits


class TokenCache(NamedTuple):
    keys: NDArray[np.uint64]  # zero in a free slot; no present token has a first code of zero
    vectors: Floats


def new_token_cache(width: int) -> TokenCache:
    return TokenCache(np.zeros(_SLOTS, np.uint64), aligned(np.zeros(_SLOTS * width, np.float32)))


@inlined
def _key(codes: Codes, pile: Layout, token: int) -> np.uint64:
    key, first = np.uint64(pile[TOKEN_CLASSES + token]), (pile[FIRST_TOKEN] + token) * FIELDS
    for field in range(FIELDS):
        key = key << _CODE_BITS | np.uint64(codes[np.uint64(first + field)])
    return key


@kernel
def embed_cached(
    codes: Codes, layout: Layout, table: Floats, width: int, cache: TokenCache, out: Floats
) -> None:
    """Write `width` numbers for each pile. A cache serves one table only."""
    for number in range(len(layout)):
        pile, start = layout[number], number * width
        for lane in range(0, width, VECTOR_WIDTH):
            store(out, start + lane, zeros())
        for token in range(tokens_present(codes, pile)):
            key = _key(codes, pile, token)
            slot = np.int64(mix(key) & np.uint64(_SLOTS - 1))
            if cache.keys[slot] != key:
                cache.keys[slot] = key
                for lane in range(0, width, VECTOR_WIDTH):
                    value = token_sum(codes, pile, token, table[lane:], width)
                    value = value if lane & VECTOR_WIDTH else gate(value, value)
                    store(cache.vectors, slot * width + lane, value)
            for lane in range(0, width, VECTOR_WIDTH):
                total = add(load(out, start + lane), load(cache.vectors, slot * width + lane))
                store(out, start + lane, total)
        for lane in range(start, start + width, VECTOR_WIDTH):
            store(out, lane, gate(load(out, lane), load(out, lane)))
