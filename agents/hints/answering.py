"""The entry kernels of a hint and of a game's chances, for Python and JavaScript alike.

An entry kernel leaves its answer, or an error, on the output. One that takes long works in *steps*.
It is called with `BEGIN`, and then with `GO_ON`, and returns how much work each call did, until it
has emitted its answer and returns `DONE`. `FINISH` has it emit what it has found so far.
"""

from agents.hints.drops import emit_chances
from agents.hints.hinting import advise, check_stock, take_question
from agents.hints.ratings import Ratings, begin_rating, rate_next
from agents.hints.workspace import Workspace
from agents.planner.plans import PlanSearch
from ft_gym._jit import kernel
from ft_gym.rules.facts import clear
from ft_gym.rules.moves import Moves
from ft_gym.rules.state import State

BEGIN, GO_ON, FINISH = range(3)
DONE = -1


@kernel
def answer_hint(planner: PlanSearch, workspace: Workspace, state: State, recent: Moves) -> bool:
    """Sort the stock of `state`, and emit a hint for it. Returns false if that is refused."""
    clear(workspace.notes.output)
    if not take_question(workspace.notes.output, workspace.options.past, state, recent):
        return False
    advise(planner, workspace.notes, workspace.options, state, recent)
    return True


@kernel
def answer_chances(
    planner: PlanSearch,
    workspace: Workspace,
    ratings: Ratings,
    start: State,
    line: Moves,
    step: int,
) -> int:
    """Rate a game, one position in each step."""
    clear(workspace.notes.output)
    if step == BEGIN:
        begin_rating(ratings, start)
        return 0 if check_stock(workspace.notes.output, start) else DONE
    if step == GO_ON and rate_next(planner, ratings, line):
        return 1
    emit_chances(workspace.notes, ratings, start, line)
    return DONE
