"""Forty Thieves solitaire: the game, its Gymnasium environments and an exact solver.

Start with `Game` to play from Python, with `gymnasium.make("ft_gym:FortyThieves-v0")` to train, and
with `solve` to decide a deal. `ft_gym.functional` steps batches of positions, and `ft_gym.sb3` has
the games as a stable-baselines3 `VecEnv`.

Importing this registers the environment ids. Names load on first use, so the import is quick.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

from ft_gym._errors import IllegalMoveError as IllegalMoveError
from ft_gym._errors import InputError as InputError
from ft_gym.envs.registration import register_environments as _register_environments
from ft_gym.rules.variants import Variant as Variant

if TYPE_CHECKING:
    from ft_gym.envs.single import FortyThievesEnv as FortyThievesEnv
    from ft_gym.envs.vector import FortyThievesVectorEnv as FortyThievesVectorEnv
    from ft_gym.game import Game as Game
    from ft_gym.mdp.observations import decode_state as decode_state
    from ft_gym.solver.solve import Solution as Solution
    from ft_gym.solver.solve import solve as solve

__version__ = "0.3.0"

_HOMES = {
    "FortyThievesEnv": "envs.single",
    "FortyThievesVectorEnv": "envs.vector",
    "Game": "game",
    "Solution": "solver.solve",
    "decode_state": "mdp.observations",
    "solve": "solver.solve",
}
__all__ = sorted([*_HOMES, "IllegalMoveError", "InputError", "Variant"])


def __getattr__(name: str) -> Any:
    if name == "functional":
        return _import_module("ft_gym.functional")
    if name not in _HOMES:
        raise AttributeError(f"module 'ft_gym' has no attribute {name!r}")
    return getattr(_import_module(f"ft_gym.{_HOMES[name]}"), name)


_register_environments()
