"""The entry kernel of `grade` and `winnable`: whether the hints, which never peek, win a game."""

from agents.api.requests import GRADES
from agents.hints.answering import answer_hint
from agents.hints.workspace import Workspace
from agents.planner.plans import PlanSearch, play_turn
from ft_gym._jit import kernel
from ft_gym.rules.facts import CERTAIN, NOTHING, UNKNOWN, clear, constant, emit, record
from ft_gym.rules.moves import NO_MOVE, Moves, apply_move, is_progress
from ft_gym.rules.state import State, copy_state, hide_stock, is_won
from ft_gym.rules.wording import ERRORS

DEALS_TRIED, DEALS_TRIED_FOR_A_GRADE = 100, 1000
ANY_GRADE = -1

ERRORS["none_winnable"] = "The hints win none of the next {count} deals in the way that is asked."

_GRADE = record("grade", "{wins:flag} {win_probability:percent} {grade:part} {agent:text}")
_GRADES = tuple(map(constant, GRADES))
_EASY_FROM, _MEDIUM_FROM = CERTAIN // 2, CERTAIN // 3


@kernel
def answer_grade(
    planner: PlanSearch, workspace: Workspace, state: State, recent: Moves, wanted: int
) -> bool:
    """Follow the hints from `state`, which is played to its end, and emit how that went.

    Unless `wanted` is `ANY_GRADE`, a game of another of the `GRADES` is left with nothing said.
    Returns whether it is won.
    """
    output, visible, plan = workspace.notes.output, workspace.visible, workspace.options.plans[0]
    copy_state(state, visible)
    if not answer_hint(planner, workspace, visible, recent):
        return False
    clear(output)
    chance = workspace.options.chances[0]
    grade = 0 if chance >= _EASY_FROM else 1 if chance >= _MEDIUM_FROM else 2
    if wanted != ANY_GRADE and (wanted != grade or chance == UNKNOWN):
        return False
    for move in plan:  # which alone depends on the recent moves, and only up to its first progress
        if move != NO_MOVE:
            apply_move(state, move)
        if move == NO_MOVE or is_progress(move):
            break
    line, length = workspace.notes.moves, 1
    while length:
        copy_state(state, visible)
        hide_stock(visible)
        length = play_turn(planner, visible, plan, line)
        for move in line[:length]:
            apply_move(state, move)
    emit(output, _GRADE, is_won(state), chance)
    emit(output, NOTHING if chance == UNKNOWN else _GRADES[grade])
    return is_won(state)
