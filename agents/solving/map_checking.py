"""Checks the verdicts of a map."""

import random

import numpy as np

from agents._jobs.progress import progress
from agents.solving.maps import Entry, VerdictMap
from ft_gym._errors import InputError
from ft_gym.game import Game
from ft_gym.rules.moves import Moves
from ft_gym.rules.notation import parse_move
from ft_gym.rules.replaying import wins
from ft_gym.rules.variants import Rules
from ft_gym.solver.methods import EXHAUSTIVE, METHODS, PROVER, RELAXED_SEARCH
from ft_gym.solver.relaxed.lines import satisfies_formula
from ft_gym.solver.solve import solve

_REPROOF_MARGIN = 4  # times the positions that the map says a proof took
_LEAST_FOR_A_REPROOF = 20_000_000  # alone, the prover meets its bounds at other times


def _codes(moves: str) -> Moves:
    try:
        return np.array([parse_move(move) for move in moves.split()], np.int16)
    except InputError:
        return np.empty(0, np.int16)


def line_wins(game: Game, moves: str) -> bool:
    """Whether a map's line wins `game`, which is not changed."""
    return wins(game.state, _codes(moves))


def _proved_again(game: Game, entry: Entry) -> str:
    """The verdict of the method that the entry names, run with no other that it does not need."""
    needed = {entry.method or EXHAUSTIVE, *[RELAXED_SEARCH] * (entry.method == PROVER)}
    positions = max(_REPROOF_MARGIN * entry.positions, _LEAST_FOR_A_REPROOF)
    return solve(game, positions=positions, without=set(METHODS) - needed).verdict


def _fault(rules: Rules, prove: bool, formulas: bool, entry: Entry) -> str | None:
    game = Game(entry.deal, rules.variant, capacity=rules.capacity)
    if entry.verdict == "won":
        if not line_wins(game, entry.moves):
            return f"The line for deal {entry.deal} does not replay to a win."
        if formulas and not satisfies_formula(game.state, _codes(entry.moves).tolist()):
            return f"The line for deal {entry.deal} wins, but does not satisfy its formula."
    elif entry.verdict == "lost" and prove and (verdict := _proved_again(game, entry)) != "lost":
        return f"Deal {entry.deal} is marked lost, but the solver says {verdict}."
    return None


def sample_of(verdict_map: VerdictMap, size: int) -> set[int]:
    """The deals of `size` wins and `size` losses, drawn at random but alike on every call."""
    generator, deals = random.Random(0), set()
    for verdict in ("won", "lost"):
        found = [entry.deal for entry in verdict_map.entries if entry.verdict == verdict]
        deals |= set(sorted(found, key=lambda _: generator.random())[:size])
    return deals


def faults(
    verdict_map: VerdictMap,
    *,
    prove: bool = False,
    formulas: bool = False,
    sample: int | None = None,
) -> list[str]:
    """Check a map's verdicts.

    Args:
        verdict_map: The map. Each of its wins is replayed.
        prove: Whether to prove each loss again, by the method that the map names for it.
        formulas: Whether to check that each win satisfies its deal's formula, as it must if the
            formula's losses are to be trusted.
        sample: Limits those two slow checks to so many losses and so many wins.

    Returns:
        A sentence for each deal that fails.
    """
    found, chosen = [], sample_of(verdict_map, sample or len(verdict_map.entries))
    with progress(len(verdict_map.entries)) as advance:
        for entry in verdict_map.entries:
            in_full = entry.deal in chosen
            found.append(_fault(verdict_map.rules, prove and in_full, formulas and in_full, entry))
            advance(f"deal {entry.deal}", 1)
    return [fault for fault in found if fault]
