"""The kernels around a hint: they check a question, and say the answer once options are listed."""

import agents.hints.sentences as says
from agents.hints.desk import Notes
from agents.hints.effects import trace
from agents.hints.lessons import (
    say_as_good,
    say_hope,
    say_hoped_cards,
    say_rated_lower,
    say_what_waits,
)
from agents.hints.reasons import say_steps, say_summary
from agents.planner.following import Past, moves_taken_back, rewind
from agents.planner.options import Options
from agents.planner.plans import NO_PROGRESS, is_lost, plan_length
from agents.planner.progress import MAX_SEARCH_POSITIONS
from ft_gym._jit import kernel, outlined
from ft_gym.rules.cards import FOUNDATION_COUNT
from ft_gym.rules.facts import (
    A_MOVE,
    CERTAIN,
    UNKNOWN,
    Sheet,
    constant,
    end,
    record,
    say,
    say_moves,
)
from ft_gym.rules.moves import NO_MOVE, Moves
from ft_gym.rules.state import (
    COLUMNS,
    DEPTH,
    HOME_COUNT,
    RANKS,
    STOCK_SIZE,
    WASTE_SIZE,
    State,
    hide_stock,
    is_won,
)

PLAYING, WON, STUCK = map(constant, ("playing", "won", "stuck"))
"""A game's status."""
LEAST_GAP = CERTAIN // 100
"""How far below the hint a move must be rated to be warned against."""

_CHOICE = "{move:move} {win_probability:percent} {takes_back:flag}"
_ITS_LISTS = "{plan:list} {step_facts:list} {facts:list}"
_ALTERNATIVE = record("alternative", f"{_CHOICE} {_ITS_LISTS}")
_HINT = record(
    "hint",
    f"{_CHOICE} {{lost:flag}} {{held_back:move}} {_ITS_LISTS} "
    "{status:part} {can_wait:list} {hoped_for:list} {alternatives:list}",
)


@kernel
def check_stock(sheet: Sheet, state: State) -> bool:
    """Whether the stock is no larger than a deal can have left it. If it is, say so.

    Every card that a position does not list is taken to be in the stock, so this is how forgotten
    cards show. The position reader lets it pass, because a made-up layout can be played and solved.
    But an agent has never met one, and its confident advice would be about another game.
    """
    stock, waste = int(state[STOCK_SIZE]), int(state[WASTE_SIZE])
    dealt = FOUNDATION_COUNT * int(state[RANKS]) - int(state[COLUMNS]) * int(state[DEPTH])
    if not stock or stock + waste <= dealt:
        return True
    say(sheet, says.STOCK_TOO_LARGE, stock, waste, dealt)
    say(sheet, says.CHECK_LISTS if state[HOME_COUNT] else says.LIST_HOME)
    return False


@kernel
def take_question(sheet: Sheet, past: Past, state: State, recent: Moves) -> bool:
    """Sort the stock of `state` and fill in the caller's `past`, or say why there is no hint."""
    hide_stock(state)
    return check_stock(sheet, state) and rewind(sheet, past, state, recent)


@kernel
def _say_ending(sheet: Sheet, state: State, outcome: int, chance: int) -> None:
    won = is_won(state)
    say(sheet, _HINT, NO_MOVE, chance, False, is_lost(outcome), NO_MOVE)
    end(sheet)  # of the plan
    end(sheet)  # and of its steps
    why = says.WON if won else says.STUCK if outcome == NO_PROGRESS else says.NO_WAY_FOUND
    say(sheet, why, MAX_SEARCH_POSITIONS // 1000)
    end(sheet)
    say(sheet, WON if won else STUCK)
    for _ in range(3):  # no move waits, no card is hoped for, and there is no alternative
        end(sheet)


@outlined
def _say_lists(notes: Notes, state: State, plan: Moves, moves_back: int, lost: bool) -> None:
    """Say a plan's moves and steps, and begin the list of its facts."""
    say_moves(notes.sheet, plan[: plan_length(plan)])
    say_steps(notes, state, plan, moves_back)
    if lost:
        say(notes.sheet, says.LOST)
    say_summary(notes, state, plan, moves_back)


@kernel
def say_hint(
    notes: Notes, options: Options, state: State, recent: Moves, tempting: int, its_chance: int
) -> None:
    """Say the fields of a `Hint`.

    Args:
        notes: Has the sheet.
        options: The options that have been listed.
        state: The position.
        recent: The caller's moves since the last progress.
        tempting: The plan's `lessons.tempting_move`.
        its_chance: That move's chance, or `UNKNOWN`.
    """
    sheet, summary, plan, best = (
        notes.sheet,
        options.summary[0],
        options.plans[0],
        options.chances[0],
    )
    if plan[0] == NO_MOVE:
        _say_ending(sheet, state, summary["outcome"], best)
        return
    visited, lost = options.past.hashes[: len(recent)], is_lost(summary["outcome"])
    rated = not lost and tempting != NO_MOVE and its_chance != UNKNOWN
    warns, back = (
        rated and its_chance <= best - LEAST_GAP,
        moves_taken_back(visited, state, plan[0]),
    )
    say(sheet, _HINT, plan[0], best, back > 0, lost, tempting if warns else NO_MOVE)
    _say_lists(notes, state, plan, back, lost)
    early, total, draws = trace(notes, state, plan)
    waits = draws and not lost and say_what_waits(notes, early, total)
    if warns:
        say_rated_lower(notes, state, notes.effects[:total], tempting, its_chance, best)
    elif rated and not (early or waits):
        say_as_good(notes, state, tempting)
    if draws and not lost:
        say_hope(notes)
    end(sheet)
    say(sheet, PLAYING)
    for effect in notes.effects[early:total]:
        say(sheet, A_MOVE, effect["move"])
    end(sheet)
    if draws and not lost:
        say_hoped_cards(notes)
    end(sheet)
    for option in range(1, summary["count"]):
        plan = options.plans[option]
        back = moves_taken_back(visited, state, plan[0])
        say(sheet, _ALTERNATIVE, plan[0], options.chances[option], back > 0)
        _say_lists(notes, state, plan, back, False)
        end(sheet)
    end(sheet)
