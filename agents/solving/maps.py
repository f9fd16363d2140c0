"""Builds maps of verdicts, and checks them."""

from collections.abc import Iterable

import numpy as np

from agents._jobs.progress import progress
from agents.solving.deals import Row
from ft_gym._errors import InputError
from ft_gym.game import Game
from ft_gym.rules.deals import parse_deal
from ft_gym.rules.moves import Moves
from ft_gym.rules.notation import parse_move
from ft_gym.rules.variants import Rules
from ft_gym.solver.line_check import wins
from ft_gym.solver.maps import Entry, VerdictMap
from ft_gym.solver.methods import EXHAUSTIVE, METHODS, PROVER, RELAXED_SEARCH
from ft_gym.solver.relaxed.lines import satisfies_formula
from ft_gym.solver.solve import solve

_REPROOF_MARGIN = 4  # times the positions that the map says a proof took
_LEAST_FOR_A_REPROOF = 20_000_000  # alone, the prover meets its bounds at other times


def entry_of(row: Row) -> Entry:
    """A solver's row as a map keeps it: without its time, which would never repeat."""
    deal, moves = parse_deal(row["deal"]), " ".join(row["moves"])
    return Entry(deal, row["verdict"], row["positions"], moves, row["method"])


def decided_entries(earlier: VerdictMap, rules: Rules, deals: Iterable[int]) -> dict[int, Entry]:
    """What a new map of `deals` can take over from an earlier one."""
    if earlier.rules != rules:
        raise InputError(
            f"The earlier map is of {earlier.rules.variant.name} with capacity "
            f"{earlier.rules.capacity}, not {rules.variant.name} with capacity {rules.capacity}."
        )
    wanted = set(deals)
    return {e.deal: e for e in earlier.entries if e.verdict != "unknown" and e.deal in wanted}


def _codes(moves: str) -> Moves:
    try:
        return np.array([parse_move(move) for move in moves.split()], np.int16)
    except InputError:
        return np.empty(0, np.int16)


def _proved_again(game: Game, entry: Entry) -> str:
    """The verdict of the method that the entry names, run with no other that it does not need."""
    needed = {entry.method or EXHAUSTIVE, *[RELAXED_SEARCH] * (entry.method == PROVER)}
    positions = max(_REPROOF_MARGIN * entry.positions, _LEAST_FOR_A_REPROOF)
    return solve(game, positions=positions, without=set(METHODS) - needed).verdict


def _fault(rules: Rules, prove: bool, formulas: bool, entry: Entry) -> str | None:
    game = Game(entry.deal, rules.variant, capacity=rules.capacity)
    if entry.verdict == "won":
        if not wins(game.state, line := _codes(entry.moves)):
            return f"The line for deal {entry.deal} does not replay to a win."
        if formulas and not satisfies_formula(game.state, line.tolist()):
            return f"The line for deal {entry.deal} wins, but does not satisfy its formula."
    elif entry.verdict == "lost" and prove and (verdict := _proved_again(game, entry)) != "lost":
        return f"Deal {entry.deal} is marked lost, but the solver says {verdict}."
    return None


def faults(verdict_map: VerdictMap, *, prove: bool = False, formulas: bool = False) -> list[str]:
    """Check a map's verdicts.

    Args:
        verdict_map: The map. Each of its wins is replayed.
        prove: Whether to prove each loss again, by the method that the map names for it.
        formulas: Whether to check that each win satisfies its deal's formula, as it must if the
            formula's losses are to be trusted.

    Returns:
        A sentence for each deal that fails.
    """
    found = []
    with progress(len(verdict_map.entries)) as advance:
        for entry in verdict_map.entries:
            found.append(_fault(verdict_map.rules, prove, formulas, entry))
            advance(f"deal {entry.deal}", 1)
    return [fault for fault in found if fault]
