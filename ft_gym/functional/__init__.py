"""The game as pure functions on batches of positions, for search and for parts of one's own.

`deal` makes a `States`, and `step` returns a new one and leaves the old as it was. Start with
those two and `mask`. `States` also has the named arrays that an observation or a reward of your
own is written with. docs/functional.md is the guide.

>>> from ft_gym import functional
>>> states = functional.deal([1, 2, 3])
>>> after = functional.step(states, functional.mask(states).argmax(axis=1))
>>> after.waste_size.tolist()
[1, 1, 1]
"""

from ft_gym.functional.operations import (
    concatenate,
    deal,
    draw,
    from_positions,
    hide,
    key,
    mask,
    observe,
    resample,
    reward,
    step,
    where,
)
from ft_gym.functional.parts import (
    ObservationFunction,
    RewardFunction,
    make_observation,
    make_reward,
)
from ft_gym.functional.states import States, rank, suit

__all__ = [
    "ObservationFunction",
    "RewardFunction",
    "States",
    "concatenate",
    "deal",
    "draw",
    "from_positions",
    "hide",
    "key",
    "make_observation",
    "make_reward",
    "mask",
    "observe",
    "rank",
    "resample",
    "reward",
    "step",
    "suit",
    "where",
]
