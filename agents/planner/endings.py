"""Play once nothing is hidden: a search for a win, and the solver for a proof."""

from agents.planner.budgets import SearchBudget
from ft_gym._jit import inlined, outlined
from ft_gym.rules.state import State
from ft_gym.search.macros import ANY_MOVE, EARLY_SPLITS, GAINS
from ft_gym.search.tables import is_cleared
from ft_gym.search.tree import Tree, search_ending
from ft_gym.solver.endings import PROVED_LOST, UNDECIDED, Ending, solve_ending

WON_BY_SEARCH = -5
"""What `decide_ending` answers if the best node of its tree has won."""
GLANCE = 120
"""The positions of a first search, which finds most wins."""


@inlined
def finds_a_win(tree: Tree, state: State, positions: int, sought: int = GAINS) -> bool:
    """Whether a search of so many positions ends with a best node that has won."""
    return is_cleared(state, tree.tables[search_ending(tree, state, positions, sought)])


@outlined
def decide_ending(tree: Tree, ending: Ending, budget: SearchBudget, state: State) -> int:
    """`WON_BY_SEARCH`, or what `solve_ending` answers. The tree is left as it was searched."""
    if finds_a_win(tree, state, GLANCE):
        return WON_BY_SEARCH
    verdict = solve_ending(ending, state, budget.solver)
    # The solver's wins come last: they wander, and are the likeliest not to be found again.
    for sought, positions in ((EARLY_SPLITS, budget.endgame), (ANY_MOVE, budget.endgame // 8)):
        if verdict != PROVED_LOST and finds_a_win(tree, state, positions, sought):
            return WON_BY_SEARCH
        if tree.queue[0]:  # single moves are tried only if the macro moves have run out
            break
    return verdict


@inlined
def is_a_win(verdict: int) -> bool:
    """Whether `decide_ending` has found one."""
    return verdict not in (PROVED_LOST, UNDECIDED)
