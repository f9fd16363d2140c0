"""Tells the deals that the fair planner wins, which a player can therefore win with no peeking."""

from agents.hints.desk import Notes
from agents.planner.plans import Planner, chance_of, make_plan, play_turn
from ft_gym._jit import kernel
from ft_gym.rules.facts import CERTAIN, NOTHING, UNKNOWN, constant, record, say
from ft_gym.rules.moves import Moves, apply_move
from ft_gym.rules.state import State, copy_state, hide_stock, is_won

MOST_DEALS_TRIED = 100
NONE_FOUND = f"The planner wins none of the next {MOST_DEALS_TRIED} deals."

_GRADED = record("graded deal", "{win_probability:percent} {grade:part}")
_EASY, _MEDIUM, _HARD = map(constant, ("easy", "medium", "hard"))
_EASY_FROM, _MEDIUM_FROM = CERTAIN // 2, CERTAIN // 3


@kernel
def say_if_winnable(planner: Planner, notes: Notes, plan: Moves, state: State) -> bool:
    """Have the planner play a deal in `state`. If it wins, say its opening chance and its grade."""
    visible, line = notes.spare, notes.moves
    copy_state(state, notes.aim)
    length = 1
    while length:
        copy_state(state, visible)
        hide_stock(visible)
        length = play_turn(planner, visible, plan, line)
        for move in line[:length]:
            apply_move(state, move)
    if not is_won(state):
        return False
    hide_stock(notes.aim)
    chance = chance_of(planner, make_plan(planner, notes.aim, plan))
    say(notes.sheet, _GRADED, chance)
    grade = _EASY if chance >= _EASY_FROM else _MEDIUM if chance >= _MEDIUM_FROM else _HARD
    say(notes.sheet, NOTHING if chance == UNKNOWN else grade)
    return True
