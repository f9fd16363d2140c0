"""The kernels around a hint: they check a question, and emit the answer. Start at `advise`."""

import agents.hints.sentences as says
from agents.hints.details import emit_gains, emit_passed_over, emit_what_waits, tempting_move
from agents.hints.effects import trace
from agents.hints.reasons import emit_step
from agents.hints.workspace import PlanNotes
from agents.planner.following import Past, moves_taken_back, rewind
from agents.planner.options import Options, list_options, rate_move
from agents.planner.plans import NO_PROGRESS, PlanSearch, is_lost, make_plan, plan_length
from agents.planner.progress import MAX_SEARCH_POSITIONS
from agents.planner.replies import draw_card
from ft_gym._jit import kernel, outlined
from ft_gym.rules.cards import COPIES, FOUNDATION_COUNT, SUIT_COUNT, SUIT_STEP
from ft_gym.rules.facts import (
    A_CARD,
    A_MOVE,
    CERTAIN,
    UNKNOWN,
    Output,
    constant,
    emit,
    emit_moves,
    end,
    record,
)
from ft_gym.rules.moves import (
    DRAW,
    NO_MOVE,
    Moves,
    apply_move,
    automatic_move,
    builds_on,
    goes_home,
)
from ft_gym.rules.state import (
    COLUMNS,
    DEPTH,
    HOME_COUNT,
    RANKS,
    STOCK_SIZE,
    UNSEEN,
    WASTE_SIZE,
    State,
    column_top,
    copy_state,
    hide_stock,
    is_won,
)

PLAYING, WON, STUCK = map(constant, ("playing", "won", "stuck"))
"""A game's status."""
LEAST_GAP = CERTAIN // 100
"""How far below the hint a move must be rated to be warned against."""

_CHOICE = "{move:move} {win_probability:percent} {takes_back:flag}"
_ITS_LISTS = (
    "{plan:list} {chosen:list} {step_facts:list} {facts:list} {detail_facts:list} "
    "{steps:each step_facts} {reason:words facts} {details:words detail_facts}"
)
_ALTERNATIVE = record("alternative", f"{_CHOICE} {_ITS_LISTS}")
_HINT = record(
    "hint",
    f"{_CHOICE} {{lost:flag}} {{held_back:move}} {_ITS_LISTS} "
    "{status:part} {can_wait:list} {waits_for:list} {hoped_for:list} {alternatives:list}",
)
_A_FLAG = record("flag", "{:flag}")
_HOPED_CARD = record("hoped card", "{card:name} {probability:percent}")


@kernel
def check_stock(output: Output, state: State) -> bool:
    """Whether the stock is no larger than a deal can have left it. If it is, say so.

    Every card that a position does not list is taken to be in the stock, so this is how forgotten
    cards show. The position reader lets it pass, because a made-up layout can be played and solved.
    But an agent has never met one, and its confident advice would be about another game.
    """
    stock, waste = int(state[STOCK_SIZE]), int(state[WASTE_SIZE])
    dealt = FOUNDATION_COUNT * int(state[RANKS]) - int(state[COLUMNS]) * int(state[DEPTH])
    if not stock or stock + waste <= dealt:
        return True
    emit(output, says.STOCK_TOO_LARGE, stock, waste, dealt)
    emit(output, says.CHECK_LISTS if state[HOME_COUNT] else says.LIST_HOME)
    return False


@kernel
def take_question(output: Output, past: Past, state: State, recent: Moves) -> bool:
    """Sort the stock of `state` and fill in the caller's `past`, or say why there is no hint."""
    hide_stock(state)
    return check_stock(output, state) and rewind(output, past, state, recent)


@kernel
def _emit_ending(output: Output, state: State, outcome: int, chance: int) -> None:
    won = is_won(state)
    emit(output, _HINT, NO_MOVE, chance, False, is_lost(outcome), NO_MOVE)
    for _ in range(3):  # there is no move, none is chosen, and there is no step
        end(output)
    why = says.WON if won else says.STUCK if outcome == NO_PROGRESS else says.NO_WAY_FOUND
    emit(output, why, MAX_SEARCH_POSITIONS // 1000)
    end(output)
    end(output)  # of the details
    emit(output, WON if won else STUCK)
    for _ in range(4):  # nothing waits, no card is awaited or hoped for, there is no alternative
        end(output)


@outlined
def _emit_plan(
    notes: PlanNotes, options: Options, option: int, state: State, moves_back: int
) -> None:
    """Emit an option's moves, its steps and its line, and begin its details. It is left traced."""
    output, plan = notes.output, options.plans[option]
    moves = plan[: plan_length(plan)]
    emit_moves(output, moves)
    copy_state(state, notes.spare)
    for move in moves:
        emit(output, _A_FLAG, automatic_move(notes.spare) == NO_MOVE)
        apply_move(notes.spare, move)
    end(output)
    early, total, _ = trace(notes, state, plan)
    card = options.waits_for[0] if option == 0 and total > early else 0
    for step in range(len(moves)):
        emit_step(notes, step, early, total, moves_back, card, options.reply)
    end(output)
    if is_lost(options.summary[0]["outcome"]):
        emit(output, says.LOST)
    emit_step(notes, 0, early, total, moves_back, card, options.reply)
    end(output)
    if early > 1:
        emit_gains(output, state, notes.drawing, notes.effects[:early])


@outlined
def _emit_hoped_cards(output: Output, state: State) -> None:
    """Emit each unseen card that could go home or onto a card at once, with its chance to be next.

    Those that go home come first, and then the likelier and the higher ones.
    """
    stock = int(state[STOCK_SIZE])
    for home in (True, False):
        for copies in range(COPIES, 0, -1):
            for place in range(int(state[RANKS]) * SUIT_COUNT):
                card = SUIT_STEP * (place % SUIT_COUNT) + state[RANKS] - place // SUIT_COUNT
                fits = home
                for column in range(state[COLUMNS]):
                    fits |= builds_on(state, card, column_top(state, column))
                if fits and state[UNSEEN + card] == copies and goes_home(state, card) == home:
                    emit(output, _HOPED_CARD, card, (2 * CERTAIN * copies + stock) // (2 * stock))


@outlined
def emit_hint(
    notes: PlanNotes, options: Options, state: State, recent: Moves, tempting: int, its_chance: int
) -> None:
    """Emit the fields of a `Hint`.

    Args:
        notes: Has the output.
        options: The options that have been listed, with the reply to the first card awaited.
        state: The position.
        recent: The caller's moves since the last progress.
        tempting: The plan's `details.tempting_move`, or `NO_MOVE`.
        its_chance: That move's chance, or `UNKNOWN`.
    """
    output, summary = notes.output, options.summary[0]
    plan, best = options.plans[0], options.chances[0]
    if plan[0] == NO_MOVE:
        _emit_ending(output, state, summary["outcome"], best)
        return
    visited, lost = options.past.hashes[: len(recent)], is_lost(summary["outcome"])
    back = moves_taken_back(visited, state, plan[0])
    rated = not lost and tempting != NO_MOVE and its_chance != UNKNOWN
    warns = rated and its_chance <= best - LEAST_GAP
    emit(output, _HINT, plan[0], best, back > 0, lost, tempting if warns else NO_MOVE)
    _emit_plan(notes, options, 0, state, back)
    early, total, draws = trace(notes, state, plan)
    awaited = 0
    while total > early and options.waits_for[awaited]:
        awaited += 1
    if total and not early:
        emit_what_waits(output, notes.effects[:total], options.waits_for[:awaited])
    if warns or (rated and plan[0] == DRAW):
        emit_passed_over(notes, state, total, tempting, its_chance if warns else best, best)
    end(output)
    emit(output, PLAYING)
    for effect in notes.effects[early:total]:
        emit(output, A_MOVE, effect["move"])
    end(output)
    for card in options.waits_for[:awaited]:
        emit(output, A_CARD, card)
    end(output)
    if draws and not lost:
        _emit_hoped_cards(output, notes.drawing)
    end(output)
    for option in range(1, summary["count"]):
        move = options.plans[option, 0]
        back = moves_taken_back(visited, state, move)
        emit(output, _ALTERNATIVE, move, options.chances[option], back > 0)
        _emit_plan(notes, options, option, state, back)
        end(output)
    end(output)


@outlined
def advise(
    planner: PlanSearch, notes: PlanNotes, options: Options, state: State, recent: Moves
) -> None:
    """Emit a planner's hint for a question that `take_question` has taken."""
    list_options(planner, options, state, recent)
    tempting = tempting_move(notes, state, options.plans[0]) if options.chances[0] > 0 else NO_MOVE
    its_chance = rate_move(planner, options, state, tempting) if tempting else UNKNOWN
    if options.waits_for[0]:
        trace(notes, state, options.plans[0])
        draw_card(notes.drawing, options.waits_for[0])
        make_plan(planner, notes.drawing, options.reply)  # as the next hint would
    emit_hint(notes, options, state, recent, tempting, its_chance)
