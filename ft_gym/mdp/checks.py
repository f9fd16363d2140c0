"""Checks on the actions that users hand in, and the way between an action and a move's name."""

import numbers

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ft_gym._errors import IllegalMoveError, InputError, quote
from ft_gym.mdp.actions import action_of, move_of
from ft_gym.rules.moves import LEGAL, NO_SUCH_COLUMN, broken_rule, count_of, source_of, target_of
from ft_gym.rules.notation import move_name, parse_move
from ft_gym.rules.refusals import check_move, refusal
from ft_gym.rules.state import RANKS, State


def read_count(value: object, what: str, lowest: int, highest: int) -> int:
    """An integer of any kind, booleans aside, from `lowest` to `highest`."""
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        number = int(value)
        if lowest <= number <= highest:
            return number
    raise InputError(
        f"{what} must be a whole number from {lowest} to {highest:,}, not {quote(value)}."
    )


def read_action(action: object, count: int, lowest: int = 0) -> int:
    """One of `count` actions, from an integer or from an array or tensor that holds just one."""
    if hasattr(action, "item") and np.prod(getattr(action, "shape", 0)) == 1:
        action = action.item()
    return read_count(action, "An action", lowest, count - 1)


def read_actions(
    actions: ArrayLike,
    games: int,
    count: int,
    *,
    lowest: int = 0,
    ignored: NDArray[np.int64] | None = None,
) -> NDArray[np.int64]:
    """A checked copy of a batch of actions.

    Args:
        actions: One for each game.
        games: How many games there are.
        count: How many actions there are.
        lowest: The lowest value allowed, 0 or -1.
        ignored: The games whose actions may be any integer, and come back as -1.
    """
    try:
        given = np.asarray(actions)
    except ValueError:
        given = np.asarray(actions, object)
    if given.shape != (games,) or (games and given.dtype.kind not in "iu"):
        raise InputError(
            f"The actions must be {games} integers, one for each game, "
            f"not {given.dtype} of shape {given.shape}."
        )
    checked, lowest = given.astype(np.int64), lowest if given.dtype.kind == "i" else 0
    if ignored is not None:
        checked[ignored] = 0
    # Seen as unsigned, an action below the lowest is a huge one.
    shifted = (checked - lowest if lowest else checked).view(np.uint64)
    if games and shifted.item(worst := shifted.argmax()) >= count - lowest:
        read_action(given[worst].item(), count, lowest)
    if ignored is not None:
        checked[ignored] = -1
    return checked


def illegal_action(
    state: State, action: int, mask: str = "legal", game: int | None = None
) -> IllegalMoveError:
    """The error that names the rule which keeps an action in range out of a mask."""
    what = f"Action {action}"
    if move := move_of(state, action):
        what += f" ({move_name(move)})"
        reason = refusal(state, move) or f"the {mask} mask leaves it out"
    else:
        reason = "it moves a run to an empty column, and there is none"
    where = "" if game is None else f" in game {game}"
    return IllegalMoveError(f"{what} is illegal{where}: {reason}.")


def action_for_move(state: State, move: str) -> int:
    """A move's action. An illegal move raises if it has none, or if that plays another move."""
    code = parse_move(move)
    if (
        broken_rule(state, code) == NO_SUCH_COLUMN
        or source_of(code) == target_of(code)
        or count_of(code) > state[RANKS]
    ):
        check_move(state, code)
    action = action_of(state, code)
    played = move_of(state, action)
    if played != code and broken_rule(state, played) == LEGAL:
        check_move(state, code)
    return int(action)


def move_for_action(state: State, action: int, game: int | None = None) -> str:
    """The move, legal or not, of an action in range. It raises if the action has no move now."""
    if move := move_of(state, action):
        return move_name(move)
    raise illegal_action(state, action, game=game)
