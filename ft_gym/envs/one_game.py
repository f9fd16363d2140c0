"""What can be asked of a single game, whether it is a whole environment or one of a batch."""

import functools
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from ft_gym._errors import InputError
from ft_gym.envs.batch import ARGUMENTS, METADATA, Batch
from ft_gym.mdp.checks import action_for_move, move_for_action, read_action
from ft_gym.rules.positions import write_position
from ft_gym.rules.state import State


class OneGame:
    """The methods of one game of a `Batch`."""

    _batch: Batch
    _game = 0

    @property
    def strict(self) -> bool:
        """Whether an action outside the mask raises `IllegalMoveError`. It may be changed."""
        return bool(self._batch.strict[self._game])

    @strict.setter
    def strict(self, value: bool) -> None:
        self._batch.set_strict(self._game, value)

    def _state(self) -> State:
        self._batch.require_begun()
        return self._batch.states[self._game]

    def action_masks(self) -> NDArray[np.bool_]:
        """A boolean for each action, true if it is allowed. MaskablePPO calls this."""
        return self._batch.masks[self._game].astype(bool)

    def action_of(self, move: str) -> int:
        """The action that plays a move now. A run into any empty column takes the leftmost.

        Raises:
            IllegalMoveError: If the move is illegal, and has no action or shares a legal move's.
        """
        return action_for_move(self._state(), move)

    def move_of(self, action: int) -> str:
        """The move, legal or not, that an action stands for now.

        Raises:
            IllegalMoveError: If it moves a run to an empty column, and there is none.
        """
        state, game = self._state(), self._game if len(self._batch.states) > 1 else None
        return move_for_action(state, read_action(action, self._batch.action_count), game)

    def position(self) -> dict[str, Any]:
        """The position as a JSON object, with `stock` only if that is open."""
        return write_position(self._batch.rules, self._state(), self._batch.open_stock)

    def render(self) -> Any:
        """The table: text under `ansi`, an RGB array under `rgb_array`. `human` prints the text."""
        return self._batch.render(self._game)


class SubEnvironment(OneGame):
    """Stands in for a vector environment's sub-environment in `call`, `get_attr` and `set_attr`."""

    def __init__(self, batch: Batch, game: int) -> None:
        vars(self).update(
            _batch=batch,
            _game=game,
            observation_space=batch.observation_space,
            render_mode=batch.render_mode,
            metadata=dict(METADATA),
            spec=None,
        )

    @functools.cached_property
    def action_space(self) -> Discrete:
        """The game's own action space, made when it is asked for, since that is slow."""
        return Discrete(self._batch.action_count)

    def __setattr__(self, name: str, value: object) -> None:
        if name in ARGUMENTS and name != "strict":
            raise InputError(
                f"{name} is fixed when the environment is made; of its arguments, "
                "only strict can be set later."
            )
        super().__setattr__(name, value)

    def get_wrapper_attr(self, name: str) -> Any:
        """An attribute. There are no wrappers to search."""
        return getattr(self, name)
