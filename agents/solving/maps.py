"""Builds maps of verdicts, and checks them."""

from collections.abc import Iterable, Iterator

import numpy as np

from agents.solving.deals import Row
from ft_gym._errors import InputError
from ft_gym.game import Game
from ft_gym.rules.deals import parse_deal
from ft_gym.rules.notation import parse_move
from ft_gym.rules.variants import Rules
from ft_gym.solver.line_check import wins
from ft_gym.solver.maps import Entry, VerdictMap
from ft_gym.solver.solve import solve

_REPROOF_MARGIN = 4  # times the positions that the map says a proof took


def entry_of(row: Row) -> Entry:
    """A solver's row as a map keeps it: without its time, which would never repeat."""
    return Entry(parse_deal(row["deal"]), row["verdict"], row["positions"], " ".join(row["moves"]))


def decided_entries(earlier: VerdictMap, rules: Rules, deals: Iterable[int]) -> dict[int, Entry]:
    """What a new map of `deals` can take over from an earlier one."""
    if earlier.rules != rules:
        raise InputError(
            f"The earlier map is of {earlier.rules.variant.name} with capacity "
            f"{earlier.rules.capacity}, not {rules.variant.name} with capacity {rules.capacity}."
        )
    wanted = set(deals)
    return {e.deal: e for e in earlier.entries if e.verdict != "unknown" and e.deal in wanted}


def _replays(game: Game, moves: str) -> bool:
    try:
        return wins(game.state, np.array([parse_move(move) for move in moves.split()], np.int16))
    except InputError:
        return False


def faults(verdict_map: VerdictMap, *, prove: bool = False) -> Iterator[str]:
    """A sentence for each win that does not replay and, if asked, each loss not proved again."""
    rules = verdict_map.rules
    for entry in verdict_map.entries:
        game = Game(entry.deal, rules.variant, capacity=rules.capacity)
        if entry.verdict == "won" and not _replays(game, entry.moves):
            yield f"The line for deal {entry.deal} does not replay to a win."
        elif entry.verdict == "lost" and prove:
            verdict = solve(game, positions=_REPROOF_MARGIN * max(entry.positions, 1)).verdict
            if verdict != "lost":
                yield f"Deal {entry.deal} is marked lost, but the solver says {verdict}."
