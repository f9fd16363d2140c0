"""Works out which game a pair of spaces belongs to, for a network that is told only the spaces."""

import contextlib
import functools
import itertools

import numpy as np
from gymnasium.spaces import Box, Discrete

from ft_gym._errors import InputError, choose
from ft_gym.mdp.actions import action_count
from ft_gym.mdp.features import FIELDS, FIELDS_2, LEVELS, feature_size
from ft_gym.mdp.observations import STOCKS
from ft_gym.rules.variants import (
    MAX_COLUMNS,
    MAX_DEPTH,
    MAX_RANKS,
    VARIANTS,
    Variant,
    parse_variant,
)


@functools.cache
def _every_variant() -> list[Variant]:
    variants = []
    for shape in itertools.product(
        range(MAX_RANKS + 1), range(MAX_COLUMNS + 1), range(MAX_DEPTH + 1)
    ):
        with contextlib.suppress(InputError):
            variants.append(Variant(*shape))
    return variants


def game_of(
    observation_space: Box,
    action_space: Discrete,
    variant: str | Variant | None = None,
    stock: str | None = None,
) -> tuple[Variant, bool, int]:
    """The variant that has these spaces, whether its stock is open, and the fields of a token.

    Only the variant's ranks, columns and depth can be told from the spaces. A named variant is
    taken before any other that fits.

    Args:
        observation_space: The space of one observation.
        action_space: The space of the actions.
        variant: The variant, if it is known.
        stock: `"hidden"` or `"open"`, if that is known.

    Raises:
        InputError: The spaces are not those of `features`, or they fit several variants.
    """
    stocks = STOCKS if stock is None else [choose("stock", stock, STOCKS)]
    groups = [[parse_variant(variant)]] if variant else [VARIANTS.values(), _every_variant()]
    if isinstance(observation_space, Box) and np.all(observation_space.high == LEVELS - 1):
        for group, fields in itertools.product(groups, (FIELDS, FIELDS_2)):
            fitting = {
                (each.ranks, each.columns, each.depth): (each, setting == "open", fields)
                for each, setting in itertools.product(group, stocks)
                if action_space == Discrete(action_count(each))
                and observation_space.shape == (feature_size(each, setting == "open", fields),)
            }
            if len(fitting) > 1:
                raise InputError(
                    "These spaces fit several variants, so give the network its `variant`."
                )
            if fitting:
                return fitting.popitem()[1]
    raise InputError(
        "The network needs the `features` observation of its own variant: "
        'make the environment with observation="features".'
    )
