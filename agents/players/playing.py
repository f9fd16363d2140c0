"""Has a player play deals: it is shown what it may see, and every move that it makes is checked."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents._errors import OwnCodeError
from agents.players.protocol import Lines, Player, PlayerError, Turns, new_ids
from ft_gym._errors import InputError
from ft_gym._jit import kernel
from ft_gym.formats.records import MAX_GAME_MOVES
from ft_gym.formats.starts import Starts, opening
from ft_gym.functional.states import sorted_stocks
from ft_gym.mdp.masks import TRAIL_SIZE, Trail, list_useful_moves
from ft_gym.mdp.transitions import apply_with_trail
from ft_gym.rules.moves import (
    LEGAL,
    MAX_MOVES,
    NO_MOVE,
    Moves,
    automatic_move,
    broken_rule,
    list_moves,
)
from ft_gym.rules.notation import move_name
from ft_gym.rules.refusals import refusal
from ft_gym.rules.state import HOME_COUNT, TALON_SLOTS, State
from ft_gym.rules.variants import Rules

MAX_TURNS = 1000  # as many as the environments' steps
_BATCH = 1000
_GOES_ON, _OVER = 0, -1  # any other status is the illegal move that was tried


class Outcome(NamedTuple):
    """One finished game.

    Attributes:
        home: The cards home at its end.
        moves: Its moves, coded.
        refused: If it was forfeited, the answer that was illegal or no move.
        given_up: Whether the player gave it up while it had a useful move.
        cut_short: Whether it was still going after `MAX_TURNS`.
    """

    deal: int
    won: bool
    home: int
    moves: Moves
    refused: str | None = None
    given_up: bool = False
    cut_short: bool = False

    @property
    def line(self) -> list[str]:
        """The game's moves, automatic ones included."""
        return [move_name(move) for move in self.moves.tolist()]


@kernel
def follow(state: State, trail: Trail, line: Moves, log: Moves) -> int:
    """Make a line's moves, with the automatic ones whether or not it spells them out.

    The line is one decision. Its moves are appended to `log`, whose first entry is its length.
    Returns the first illegal move, or `NO_MOVE`.
    """
    index = 0
    while True:
        wanted = int(line[index]) if index < len(line) else NO_MOVE
        move = automatic_move(state)
        if move == NO_MOVE:
            if wanted == NO_MOVE or log[0] >= len(log) - 1 - TALON_SLOTS:
                return NO_MOVE
            if broken_rule(state, wanted) != LEGAL:
                return wanted
            move = wanted
        apply_with_trail(state, trail, move, index == 0)
        index += move == wanted
        log[0] += 1
        log[log[0]] = move


@kernel
def _follow_all(
    games: NDArray[np.int64],
    lines: Lines,
    arrays: tuple[State, Trail, Moves],
    options: Moves,
    statuses: NDArray[np.int64],
) -> None:
    states, trails, logs = arrays
    for row, game in enumerate(games):
        before = logs[game, 0]
        statuses[row] = follow(states[game], trails[game], lines[row], logs[game])
        if statuses[row] == NO_MOVE:
            stuck = logs[game, 0] == before or list_moves(states[game], options) == 0
            statuses[row] = _OVER if stuck else _GOES_ON


def play_deals(
    player: Player,
    rules: Rules,
    deals: Sequence[int],
    seed: int = 0,
    starts: Starts | None = None,
    forfeits: bool = False,
) -> list[Outcome]:
    """Play each deal until it is won, the player gives it up, or `MAX_TURNS` have passed.

    Args:
        player: Is shown each stock sorted, unless it `sees_stock`.
        rules: The variant and the house rules.
        deals: Checked deal numbers.
        seed: The seed of any random choice that the player makes.
        starts: Positions to start from. The deals are then their numbers, from 1.
        forfeits: Whether an illegal move only loses its game.

    Raises:
        InputError: The player failed or made an illegal move. The message names the deal and move.
    """
    if not 0 < len(deals) <= _BATCH:  # play them a batch at a time, which bounds the memory
        parts = (deals[at : at + _BATCH] for at in range(0, len(deals), _BATCH))
        played = (play_deals(player, rules, part, seed, starts, forfeits) for part in parts)
        return list(itertools.chain.from_iterable(played))
    states = np.array([opening(rules, deal, starts, seed) for deal in deals])
    ids, refused = new_ids(len(deals)), dict[int, str]()
    trails = np.zeros((len(deals), TRAIL_SIZE), np.uint64)
    logs = np.zeros((len(deals), 1 + MAX_GAME_MOVES), np.int16)
    options, games = np.zeros(MAX_MOVES, np.int16), np.arange(len(deals))
    for game in games:
        follow(states[game], trails[game], options[:0], logs[game])

    def failure(row: int, what: str, cause: BaseException | None = None) -> InputError:
        game = games[row]
        message = f"On deal {deals[game]}, at move {logs[game, 0] + 1}, the agent {what}"
        return OwnCodeError(message, cause) if cause else InputError(message)

    for _ in range(MAX_TURNS):
        shown = states[games] if player.sees_stock else sorted_stocks(states[games])
        turns = Turns(rules, shown, trails[games], seed, ids[games], refused if forfeits else None)
        try:
            lines = player.choose(turns)
        except PlayerError as error:
            raise failure(error.row, str(error), error.__cause__) from error.__cause__
        statuses = np.empty(len(games), np.int64)
        _follow_all(games, lines, (states, trails, logs), options, statuses)
        for row in np.flatnonzero(statuses > _GOES_ON).tolist():
            move = int(statuses[row])
            if not forfeits:
                reason = refusal(states[games[row]], move)
                raise failure(row, f"played {move_name(move)}, which is illegal: {reason}.")
            refused.setdefault(int(ids[games[row]]), move_name(move))
        if not len(games := games[statuses == _GOES_ON]):
            break

    def outcome(game: int) -> Outcome:
        home, log, answer = int(states[game, HOME_COUNT]), logs[game], refused.get(int(ids[game]))
        moves, cut_short = log[1 : 1 + log[0]].copy(), game in games
        has_move = list_useful_moves(states[game], trails[game], options) > 0
        given_up = has_move and not cut_short and answer is None
        won = home == rules.variant.cards
        return Outcome(deals[game], won, home, moves, answer, given_up, cut_short)

    return list(map(outcome, range(len(deals))))
