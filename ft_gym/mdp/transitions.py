"""What one step does to a game: its move, the automatic moves after it, and any forced ones."""

from ft_gym._jit import inlined
from ft_gym.mdp.masks import LONGEST_DETOUR, Mask, Trail, fill_mask
from ft_gym.rules.hashing import position_hash
from ft_gym.rules.moves import NO_MOVE, Moves, apply_move, automatic_move, is_progress, play
from ft_gym.rules.state import AUTO_HOME, State


@inlined
def apply_with_trail(state: State, trail: Trail, move: int, starts_decision: bool) -> None:
    """Make one legal move. This is the only step that keeps the `useful` mask's trail.

    Progress clears the trail, and otherwise it gains the position in which a decision was made.
    A run that a player moves card by card is one decision, as it is one action, so only its first
    move `starts_decision`.
    """
    length = int(trail[0])
    if is_progress(move):
        trail[0] = 0
    elif starts_decision and length < LONGEST_DETOUR:
        trail[1 + length] = position_hash(state)
        trail[0] = length + 1
    apply_move(state, move)


@inlined
def play_with_trail(state: State, trail: Trail, move: int) -> None:
    """Make a legal move and the automatic ones after it."""
    while move != NO_MOVE:
        apply_with_trail(state, trail, move, True)
        move = automatic_move(state) if state[AUTO_HOME] else NO_MOVE


@inlined
def advance(
    state: State, trail: Trail, move: int, useful: bool, skip_forced: bool, moves: Moves, mask: Mask
) -> int:
    """Make a legal move, write the next mask, and return how many moves that offers.

    With `skip_forced`, play goes on while the mask offers a single move. Under `legal` that move
    may shuttle a card between two columns for ever, so such a chain is cut at `LONGEST_DETOUR`.
    The trail is kept only under `useful`.
    """
    detour = 0
    while True:
        if useful:
            play_with_trail(state, trail, move)
        else:
            play(state, move)
        choices = fill_mask(state, trail, useful, moves, mask)
        if choices != 1 or not skip_forced:
            return choices
        move = int(moves[0])
        detour = 0 if is_progress(move) else detour + 1
        if detour > LONGEST_DETOUR:
            return choices
