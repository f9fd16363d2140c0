"""The entry kernels of `solve` and `review` on the compact solver, which the engine has.

Each works in steps, as `agents.hints.answering` describes, and counts its work in positions.
"""

from agents.hints.answering import BEGIN, DONE, FINISH
from ft_gym._jit import kernel
from ft_gym.rules.facts import Output
from ft_gym.rules.moves import Moves
from ft_gym.rules.state import State
from ft_gym.solver import bisection as bisecting
from ft_gym.solver.bisection import EXACT, Bisection
from ft_gym.solver.compact import (
    CompactSolver,
    advance_solving,
    begin_solving,
    emit_solution,
    positions_made,
)
from ft_gym.solver.endings import PROVED_LOST


@kernel
def answer_solve(output: Output, solver: CompactSolver, state: State, step: int) -> int:
    """Decide a position."""
    if step == BEGIN:
        begin_solving(solver, state, True)
    before = positions_made(solver)
    if step != FINISH and advance_solving(solver):
        return positions_made(solver) - before
    emit_solution(output, solver)
    return DONE


@kernel
def answer_review(
    output: Output, solver: CompactSolver, known: Bisection, start: State, line: Moves, step: int
) -> int:
    """Find where a game was lost, by putting the questions of a bisection to the solver."""
    made = 0
    if step == BEGIN:
        bisecting.begin_bisection(known, start, line)
    elif step != FINISH:
        before, goes_on = positions_made(solver), advance_solving(solver)
        made, outcome = positions_made(solver) - before, solver.progress[0]["outcome"]
        if goes_on and positions_made(solver) < bisecting.allowance(known):
            return made
        if 0 <= outcome <= len(known.line):
            bisecting.note_win(known, solver.ending.line[:outcome])
        else:
            bisecting.note_no_win(known, outcome == PROVED_LOST)
    index = EXACT if step == FINISH else bisecting.next_question(known)
    if index != EXACT:
        begin_solving(solver, known.states[index], bisecting.seeks_wins(known))
        return made
    bisecting.emit_review(output, known, line)
    return DONE
