"""The solver in fixed memory and without the relaxed game, as kernels that JavaScript can call.

The beams and the exhaustive search take turns as they do in `portfolio`.
"""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from ft_gym._jit import inlined, kernel, outlined
from ft_gym.rules.facts import NOTHING, Output, constant, emit, emit_moves, record
from ft_gym.rules.moves import Moves
from ft_gym.rules.state import STATE_SIZE, State, copy_state
from ft_gym.rules.variants import VARIANTS
from ft_gym.solver import exhaustive_kernels as exhaustive
from ft_gym.solver import methods
from ft_gym.solver.beams import widths_and_seeds
from ft_gym.solver.endings import PROVED_LOST, UNDECIDED, Ending, new_ending
from ft_gym.solver.macros.beam import (
    FAILED,
    WON,
    MacroMemory,
    advance_macro_beam,
    as_positions,
    begin_macro_beam,
    new_macro_memory,
)
from ft_gym.solver.macros.prices import FREE_OF_CHARGE, PRICES_SHAPE, Prices, set_random_prices
from ft_gym.solver.macros.value import WEIGHTS, MacroNetwork, make_network
from ft_gym.solver.macros.ways import LONGEST_WIN
from ft_gym.solver.schedule import allowed, exhaustive_allowance
from ft_gym.solver.shortening import shorten_win

_BEAMS = 12  # more than it takes to reach the widest
_BYTES_FOR_A_BEAM = 32 << 20
_EXHAUSTIVE_POSITIONS = 1 << 20
_SLICE = 4096
_PROGRESS = np.dtype(
    [
        ("outcome", np.int64),  # the length of a win, `PROVED_LOST` or `UNDECIDED`
        ("by_beam", np.int64),
        ("exhausts", np.int64),  # whether the exhaustive search can go on
        ("has_beams", np.int64),
        ("beams", np.int64),  # how many have ended
        ("running", np.int64),  # whether the next has begun
        ("before", np.int64),  # the positions of those that have ended
        ("clock", np.int64),  # the positions of all
    ]
)

_SOLUTION = record("solution", "{positions} {verdict:part} {method:part} {moves:list}")
_VERDICT_WON, _VERDICT_LOST, _VERDICT_UNKNOWN = map(constant, ("won", "lost", "unknown"))
_BY_BEAM, _BY_EXHAUSTION = constant(methods.BEAM), constant(methods.EXHAUSTIVE)


class CompactSolver(NamedTuple):
    """One thread's memory. `series` has the first `widths_and_seeds`."""

    progress: NDArray[np.void]
    start: State
    ending: Ending
    beam: MacroMemory
    network: MacroNetwork
    no_prices: Prices
    random_prices: Prices
    series: NDArray[np.int64]


def new_compact_solver() -> CompactSolver:
    """A solver for any deal of a named variant. It takes up to about 70 MB."""
    draws = max(variant.stock for variant in VARIANTS.values())
    series = list(itertools.islice(widths_and_seeds(draws, _BYTES_FOR_A_BEAM), _BEAMS))
    return CompactSolver(
        np.zeros(1, _PROGRESS),
        np.zeros(STATE_SIZE, np.int8),
        new_ending(_EXHAUSTIVE_POSITIONS, depth=LONGEST_WIN),
        new_macro_memory(series[-1][0], draws),
        make_network(load_file(WEIGHTS)),
        FREE_OF_CHARGE,
        np.zeros((1, *PRICES_SHAPE), np.float32),
        np.array(series, np.int64),
    )


@kernel
def begin_solving(solver: CompactSolver, start: State, with_beams: bool) -> None:
    """Make the solver ready to decide `start`."""
    progress = solver.progress[0]
    progress["outcome"], progress["exhausts"], progress["has_beams"] = UNDECIDED, 1, with_beams
    progress["beams"] = progress["running"] = progress["before"] = progress["clock"] = 0
    copy_state(start, solver.start)
    exhaustive.begin(solver.ending.proof, start)


@inlined
def positions_made(solver: CompactSolver) -> int:
    """The work of both methods so far."""
    return int(solver.progress[0]["clock"] + solver.ending.proof.counts[exhaustive.POSITIONS])


@outlined
def _take_win(solver: CompactSolver, line: Moves, by_beam: bool) -> None:
    progress, ending = solver.progress[0], solver.ending
    for index in range(len(line)):
        ending.line[index] = line[index]
    length = shorten_win(ending.shortener, solver.start, ending.line, len(line))
    if length >= 0:
        progress["outcome"], progress["by_beam"] = length, by_beam


@outlined
def _advance_beams(solver: CompactSolver) -> None:
    progress, start, beam = solver.progress[0], solver.start, solver.beam
    repeats = max(progress["beams"] - (_BEAMS - 1), 0)
    width, seed = solver.series[progress["beams"] - repeats]
    if not progress["running"]:
        begin_macro_beam(beam, solver.network, start, width)
        set_random_prices(solver.random_prices[0], seed + repeats)
    prices = solver.random_prices if seed else solver.no_prices
    phase = advance_macro_beam(beam, solver.network, prices, start)
    made = as_positions(beam.progress[0]["tables"])
    progress["clock"], progress["running"] = progress["before"] + made, phase not in (WON, FAILED)
    if not progress["running"]:
        progress["beams"], progress["before"] = progress["beams"] + 1, progress["clock"]
    if phase == WON:
        _take_win(solver, beam.ways.line[: beam.progress[0]["length"]], True)


@outlined
def advance_solving(solver: CompactSolver) -> bool:
    """Do one slice of work, and say whether any is left."""
    progress, proof = solver.progress[0], solver.ending.proof
    made = proof.counts[exhaustive.POSITIONS]
    owed = allowed(exhaustive_allowance(solver.start), progress["clock"]) - made
    owed = owed if progress["has_beams"] else _SLICE
    if progress["exhausts"] and owed > 0:
        outcome = exhaustive.search(proof, made + min(owed, _SLICE))
        progress["exhausts"] = outcome == exhaustive.PAUSED
        if outcome == exhaustive.LOST:
            progress["outcome"], progress["by_beam"] = PROVED_LOST, False
        elif outcome == exhaustive.WON:
            length = exhaustive.write_win(proof, solver.start, solver.ending.line)
            _take_win(solver, solver.ending.line[:length], False)
    elif progress["has_beams"]:
        _advance_beams(solver)
    can_go_on = progress["exhausts"] or progress["has_beams"]
    return bool(progress["outcome"] == UNDECIDED and can_go_on)


@kernel
def emit_solution(output: Output, solver: CompactSolver) -> None:
    """Emit what has been found, as the fields of a `Solution`."""
    outcome = solver.progress[0]["outcome"]
    emit(output, _SOLUTION, positions_made(solver))
    if outcome == UNDECIDED:
        emit(output, _VERDICT_UNKNOWN)
        emit(output, NOTHING)
    else:
        emit(output, _VERDICT_LOST if outcome == PROVED_LOST else _VERDICT_WON)
        emit(output, _BY_BEAM if solver.progress[0]["by_beam"] else _BY_EXHAUSTION)
    emit_moves(output, solver.ending.line[: max(outcome, 0)])
