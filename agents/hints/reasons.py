"""Says each step of a plan in one line: the move, and what the plan goes on to gain by it."""

import agents.hints.sentences as says
from agents.hints.effects import emit_move
from agents.hints.workspace import Effects, PlanNotes
from agents.planner.replies import draw_card
from ft_gym._jit import inlined, outlined
from ft_gym.rules.cards import NO_CARD
from ft_gym.rules.facts import Output, emit
from ft_gym.rules.moves import (
    DRAW,
    HOME,
    NO_MOVE,
    WASTE,
    Moves,
    apply_move,
    goes_home,
    list_moves,
    moved_card,
    source_of,
    target_of,
)
from ft_gym.rules.state import (
    COLUMNS,
    State,
    column_top,
    copy_state,
    empty_columns,
    height,
    is_won,
)

_NAMING_A_CARD_BENEATH = says.TO_GET_AT, says.TO_UNCOVER, says.TO_FREE, says.TO_DIG_OUT


@inlined
def _follower(effects: Effects) -> int:
    """The card that the later moves put straight on the first move's, or `NO_CARD`."""
    card, target = effects[0]["card"], effects[0]["target"]
    for later in effects[1:]:
        if later["target"] == target and (target != HOME or later["card"] == card + 1):
            return int(later["card"])
        if later["source"] == target:
            break
    return NO_CARD


@inlined
def _purpose(effects: Effects) -> tuple[int, int]:
    """The form that says what the first of some moves is for, or 0, and the card that it names.

    The purpose is read off the later moves: what they take from its source or put there, and
    failing that, what they put on its card.
    """
    source, target, left = effects[0]["source"], effects[0]["target"], effects[0]["left"]
    reached = NO_CARD  # the next card to leave the source
    for later in effects[1:]:
        if later["target"] == source:
            return (says.TO_GET_AT, reached) if reached else (says.TO_MAKE_ROOM, later["card"])
        if later["source"] == source:
            if later["target"] == HOME:
                return says.TO_DIG_OUT if reached else says.TO_FREE, later["card"]
            reached, left = reached or later["card"], later["left"]
    empties = source != WASTE and not left
    if reached:
        return says.TO_START_EMPTYING if empties else says.TO_GET_AT, reached
    if empties and (target == HOME or effects[0]["base"]):
        return says.TO_EMPTY, NO_CARD
    if _follower(effects):
        return says.TO_LET_FOLLOW, _follower(effects)
    if source == WASTE:  # an ambiguous move names the waste already
        return 0 if target == HOME or effects[0]["ambiguous"] else says.TO_LEAVE_WASTE, NO_CARD
    uncovered = effects[0]["uncovered"]
    is_new = target != HOME and uncovered not in (NO_CARD, effects[0]["base"])
    return says.TO_UNCOVER if is_new else 0, uncovered


@outlined
def emit_with_purpose(output: Output, effects: Effects) -> None:
    """Emit the first of some moves, with what it gains if that does not go without saying."""
    form, card = _purpose(effects)
    if card == effects[0]["card"] and form in _NAMING_A_CARD_BENEATH:
        form = says.TO_GET_AT_TWIN
    elif card == effects[0]["card"] and form == says.TO_MAKE_ROOM:
        form = 0
    if form:
        emit(output, form, card)
    emit_move(output, effects[0])


@inlined
def _is_taken(notes: PlanNotes, state: State, pile: int) -> bool:
    """Whether a column's top card is as before the draw, and none such is left by what waits."""
    if pile >= WASTE or height(state, pile) != height(notes.drawing, pile):
        return False
    top = column_top(state, pile)
    taken = top != NO_CARD and top == column_top(notes.drawing, pile)
    for column in range(state[COLUMNS]):
        taken &= column_top(notes.aim, column) != top
    return taken


@inlined
def _use_of_waiting(notes: PlanNotes, card: int, reply: Moves) -> tuple[int, int]:
    """The form that says what the `reply` to a card uses and the waiting moves would have taken.

    That is a foundation, a card that they would cover or send home, or else an empty column. The
    second result is that card. If it uses none, the form only names the first card that waits.
    """
    state, drawing, form = notes.spare, notes.drawing, says.WAITS_FOR_CARD
    copy_state(drawing, state)
    draw_card(state, card)
    for move in reply:
        if move == NO_MOVE:
            break
        if move == DRAW:  # the moves that wait again are part of the reply
            continue
        source, target, moved = source_of(move), target_of(move), moved_card(state, move)
        if source == WASTE and target == HOME and moved == card:
            if goes_home(drawing, card) and not goes_home(notes.aim, card):
                return says.WAITS_FOR_HOME, NO_CARD
        elif source == WASTE and moved == card and _is_taken(notes, state, target):
            return says.WAITS_FOR_PLACE, column_top(state, target)
        elif _is_taken(notes, state, source) and height(notes.aim, source) > height(state, source):
            return says.WAITS_FOR_MOVE, column_top(state, source)
        apply_move(state, move)
        if empty_columns(drawing) - empty_columns(state) > empty_columns(notes.aim):
            form = says.WAITS_FOR_COLUMN
    return form, NO_CARD


@outlined
def emit_step(
    notes: PlanNotes, step: int, early: int, total: int, moves_back: int, card: int, reply: Moves
) -> None:
    """Emit one step of the plan that was traced last.

    Args:
        notes: Has the output and the plan's effects.
        step: Which step. The one after the `early` moves is the draw.
        early: How many moves come before the draw.
        total: How many there are with those that wait.
        moves_back: How many of the caller's moves the plan's first takes back.
        card: The card that the draw waits for, or `NO_CARD`.
        reply: The plan after that card.
    """
    output, effects = notes.output, notes.effects[step:early]
    if step == early and card:
        twin = False
        for effect in notes.effects[early:total]:
            twin |= effect["card"] == card
        form, base = _use_of_waiting(notes, card, reply)
        emit(output, form, base or notes.effects[early]["card"])
        emit(output, says.TWIN if twin else says.CARD, card)
    elif step == early:
        emit(output, says.MUST_DRAW if list_moves(notes.drawing, notes.moves) == 1 else says.DRAWS)
    elif moves_back and not step:
        emit(output, says.TAKES_MORE_BACK if moves_back > 1 else says.TAKES_BACK, moves_back)
        emit_move(output, effects[0])
    elif len(effects) == 1 and is_won(notes.drawing):
        emit(output, says.STEP)
        emit(output, says.TO_WIN)
        emit_move(output, effects[0])
    else:
        emit(output, says.STEP)
        emit_with_purpose(output, effects)
