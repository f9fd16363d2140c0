"""Chooses among plans so that a stray move can be taken back, yet a follower never circles.

Nothing is remembered between calls, but advice is a pure function of its input. So the advice that
the caller was given at each of its recent moves can be worked out again. While it follows that
advice, it is offered only plans that avoid the positions that it has passed on the way. The rest
of its present plan is always such a plan, so it reaches progress and repeats no position. A move
that was not the advice is a stray. It clears the way, and the next hint is free to go back.
"""

from collections.abc import Sequence

from agents.hints.circles import revisits
from agents.hints.plans import as_plan, plans_of, shows_plans
from agents.hints.progress import way_to_progress
from agents.players.protocol import Plan, Player
from ft_gym.rules.hashing import position_hash
from ft_gym.rules.moves import automatic_move
from ft_gym.rules.state import State
from ft_gym.rules.variants import Rules

# The most earlier positions that one hint plans for again. Later moves count as followed advice.
MAX_REPLANS = 12


class Follower:
    """A caller's way through its recent moves, as the adviser sees it."""

    def __init__(self, player: Player, rules: Rules) -> None:
        self._player, self._rules = player, rules
        self._visited: list[int] = []  # the positions that it has left since it last strayed
        self._unfinished = Plan([])  # what remains of the plan that it is following

    def retrace(self, moves: Sequence[int], states: Sequence[State]) -> None:
        """Work out which of the recent `moves`, each made from one of `states`, were advice."""
        # A player that only gives moves may be the user's own and may not repeat itself. It is
        # asked once, for the plan that it began, and no move counts as a stray.
        repeatable = shows_plans(self._player)
        replans = MAX_REPLANS if repeatable else 1
        for move, state in zip(moves, states, strict=True):
            plan, strayed = self._unfinished, False
            if plan.moves[:1] != [move] and replans and not automatic_move(state):
                replans -= 1
                if open_plans := self._open_plans(state)[0]:
                    plan = open_plans[0]
                    strayed = repeatable and plan.moves[0] != move
            followed = plan.moves[:1] == [move]
            self._unfinished = Plan(plan.moves[1:], plan.chance) if followed else Plan([])
            self._visited = [] if strayed else [*self._visited, int(position_hash(state))]

    def _open_plans(self, state: State) -> tuple[list[Plan], bool]:
        """The plans that do not lead back, best first, and whether the game is proved lost."""
        fresh = plans_of(self._player, self._rules, state, self._visited)
        lost = fresh[0].chance == 0
        plans = [
            plan._replace(chance=0.0) if lost else plan
            for plan in (self._unfinished, *fresh)
            if plan.moves and not revisits(state, plan.moves, self._visited)
        ]
        # The sort is stable, so the unfinished plan gives way only to one that is rated higher.
        return sorted(plans, key=lambda plan: -(plan.chance or 0)), lost

    def plans(self, state: State, way: list[int] | None) -> list[Plan]:
        """The plans to offer in the present position, best first, each with its own first move.

        Args:
            state: The position after the recent moves.
            way: Any way to progress from it, for when the player finds none.
        """
        plans, lost = self._open_plans(state)
        if not plans and way:
            # If every way leads back, the shortest is safe: each move leaves a shorter one.
            way = (
                way_to_progress(state, self._visited)
                or way_to_progress(state, shortest=True)
                or way
            )
            return [Plan(as_plan(state, way), 0.0 if lost else None)]
        by_first_move: dict[int, Plan] = {}
        for plan in plans:
            by_first_move.setdefault(plan.moves[0], plan)
        return list(by_first_move.values())
