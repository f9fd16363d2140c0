"""Asks a player for its plans in one position. A plan is a line that ends in progress."""

from collections.abc import Sequence
from typing import TypeGuard

import numpy as np

from agents._errors import OwnCodeError
from agents.hints.circles import without_loops
from agents.players.playing import MAX_TURNS, follow
from agents.players.protocol import Plan, PlanningPlayer, Player, PlayerError, Turns
from ft_gym._errors import InputError
from ft_gym.formats.records import MAX_GAME_MOVES
from ft_gym.mdp.masks import LONGEST_DETOUR, TRAIL_SIZE
from ft_gym.rules.moves import DRAW, is_progress
from ft_gym.rules.notation import move_name, refusal
from ft_gym.rules.state import STOCK_SIZE, State, is_won
from ft_gym.rules.variants import Rules

MAX_ALTERNATIVES = 3


def shows_plans(player: Player) -> TypeGuard[PlanningPlayer]:
    """Whether a player can show the plans that it weighed, and not only its move."""
    return hasattr(player, "plans")


def states_chances(player: Player) -> TypeGuard[PlanningPlayer]:
    """Whether a player's plans come with their chances of winning."""
    return shows_plans(player) and player.learned


def as_plan(state: State, line: Sequence[int]) -> list[int]:
    """Cut a legal line at its first draw or last progress, and spell out its automatic moves."""
    draws = DRAW in line
    line = without_loops(state, line[: line.index(DRAW) + 1] if draws else line)
    draws = line[-1:] == [DRAW]
    log = np.zeros(1 + MAX_GAME_MOVES, np.int16)
    # The draw stays out of the replay: which card it turns up, and what follows, is unknown.
    known = np.array(line[: len(line) - draws], np.int16)
    follow(state.copy(), np.zeros(TRAIL_SIZE, np.uint64), known, log)
    moves = log[1 : 1 + log[0]].tolist() + [DRAW] * draws
    while moves and not is_progress(moves[-1]):
        moves.pop()
    return moves


def _play_a_turn(player: Player, rules: Rules, start: State, visited: Sequence[int]) -> list[int]:
    """The moves that a player makes, one choice after another, until it draws or gives up."""
    state, log = start.copy(), np.zeros(1 + MAX_GAME_MOVES, np.int16)
    trail, latest = np.zeros(TRAIL_SIZE, np.uint64), visited[-LONGEST_DETOUR:]
    trail[: 1 + len(latest)] = len(latest), *latest
    for _ in range(MAX_TURNS):
        try:
            line = player.choose(Turns(rules, state[None].copy(), trail[None].copy(), 0))[0]
        except PlayerError as error:
            raise OwnCodeError(f"The agent {error}", error.__cause__) from error.__cause__
        if line[0] == DRAW and state[STOCK_SIZE]:
            return [*log[1 : 1 + log[0]].tolist(), DRAW]
        if move := follow(state, trail, line, log):
            why = refusal(state, move)
            raise InputError(f"The agent played {move_name(move)}, which is illegal: {why}.")
        if not line[0] or is_won(state):
            break
    return log[1 : 1 + log[0]].tolist()


def plans_of(player: Player, rules: Rules, state: State, visited: Sequence[int] = ()) -> list[Plan]:
    """A player's plans, best first. One that makes no progress has no moves.

    Args:
        player: Any fair player.
        rules: The game's rules.
        state: A position whose stock is sorted.
        visited: The hashes of the positions that a player that does not search is to avoid.
    """
    if shows_plans(player):
        plans = player.plans(rules, state, 1 + MAX_ALTERNATIVES)
    else:
        plans = [Plan(_play_a_turn(player, rules, state, visited))]
    return [Plan(as_plan(state, moves), chance) for moves, chance in plans]
