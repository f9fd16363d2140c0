"""What one step does to a game: its move, the automatic moves after it, and any forced ones."""

from ft_gym._jit import inlined
from ft_gym.mdp.masks import LONGEST_DETOUR, Mask, Trail, extend_trail, fill_mask
from ft_gym.rules.moves import Moves, is_progress, play
from ft_gym.rules.state import HOME_COUNT, State


@inlined
def play_with_trail(state: State, trail: Trail, move: int) -> None:
    """Make a legal move and the automatic ones after it, and keep the trail up to date."""
    home = state[HOME_COUNT]
    extend_trail(state, trail, move)
    play(state, move)
    if state[HOME_COUNT] != home:
        trail[0] = 0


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
