"""What a player can learn from a hint: why a tempting move is not made, and what to hope for.

The reason given is the planner's own. The move waits for the draw, or it is rated lower, or it is
about as good. A fact of the position may follow, to say what not making it keeps open.
"""

import agents.hints.sentences as says
from agents.hints.desk import Effects, Notes
from agents.hints.effects import Effect, note_effect, say_move, trace
from agents.hints.reasons import has_gains, say_gains
from ft_gym._jit import inlined, kernel, outlined
from ft_gym.rules.cards import CARD_CODES, NO_CARD, SUIT_COUNT, SUIT_STEP
from ft_gym.rules.facts import CERTAIN, Sheet, end, record, say
from ft_gym.rules.moves import (
    DRAW,
    HOME,
    LEGAL,
    NO_MOVE,
    WASTE,
    Moves,
    broken_rule,
    builds_on,
    goes_home,
    list_moves,
)
from ft_gym.rules.state import (
    COLUMNS,
    STOCK_SIZE,
    UNSEEN,
    State,
    column_top,
    low_home,
    rank_of,
    stock_card,
    suit_of,
)
from ft_gym.rules.variants import MAX_RANKS
from ft_gym.solver.endings import nothing_hidden

# How much a move tempts. From `_EMPTIES` up it is *obvious*: a player expects to be told of it.
_DULL, _FILLS, _BUILDS, _EMPTIES, _FREES, _GOES_HOME = range(6)
_MOST_CARDS_NAMED = 3
_HOPED_CARD = record("hoped card", "{card:name} {probability:percent}")


@inlined
def _temptation(state: State, effect: Effect) -> int:
    if effect["target"] == HOME:
        return _GOES_HOME
    if effect["source"] == WASTE:
        return _BUILDS if effect["base"] else _FILLS
    if not effect["left"]:
        return _EMPTIES if effect["base"] else _DULL
    return _FREES if goes_home(state, effect["uncovered"]) else _DULL


@kernel
def tempting_move(notes: Notes, state: State, plan: Moves) -> int:
    """The most tempting move that a plan neither makes nor puts off, or `NO_MOVE`."""
    (early, total, _), effect = trace(notes, state, plan), notes.effects[-1]
    found, most = NO_MOVE, _DULL
    for move in notes.moves[: list_moves(state, notes.moves)]:
        if move != DRAW:
            note_effect(state, move, effect)
            appeal = _temptation(state, effect)
            for index in range(total):
                own = notes.effects[index]
                if own["move"] == move or (index < early and own["source"] == effect["source"]):
                    appeal = _DULL
            if appeal > most:
                found, most = move, appeal
    return found


@kernel
def _say_option(sheet: Sheet, state: State, effect: Effect) -> None:
    """Say that a move could be made, and what tempts about it."""
    card, source, base, target = effect["card"], effect["source"], effect["base"], effect["target"]
    appeal = _temptation(state, effect)
    if appeal == _GOES_HOME:
        say(sheet, says.COULD_GO_HOME, card, source)
    elif appeal == _BUILDS:
        say(sheet, says.COULD_BUILD, card, source, base, target)
    elif appeal == _FILLS:
        say(sheet, says.COULD_FILL, card, source, target)
    else:
        left = effect["left"]
        say(sheet, says.WOULD_FREE if left else says.WOULD_EMPTY, effect["uncovered"] or source)
        say_move(sheet, effect)


@outlined
def _card_for(state: State, base: int, unseen: bool) -> int:
    """A card that could be built on `base`, among those `unseen` or those not home; or none."""
    for suit in range(SUIT_COUNT):
        card = SUIT_STEP * suit + rank_of(base) - 1
        in_play = state[UNSEEN + card] > 0 if unseen else low_home(state, suit) < rank_of(card)
        if in_play and builds_on(state, card, base):
            return card
    return NO_CARD


@outlined
def _say_what_stays_open(sheet: Sheet, form: int, state: State, effect: Effect) -> None:
    """Say, in a sentence of this `form`, what not making a move keeps open."""
    card, base, on_show = effect["card"], effect["base"], effect["source"] != WASTE
    if effect["target"] == HOME:
        only_place = low_home(state, suit_of(card)) != rank_of(card) - 1
        lower = _card_for(state, card, only_place) if on_show else NO_CARD
        if lower or only_place:
            say(sheet, form)
            say(sheet, says.BASE_FOR if lower else says.HOME_FOR_TWIN, card, lower)
        return
    say(sheet, form)
    other = _card_for(state, base, True) if base else NO_CARD
    if not base:
        say(sheet, says.COLUMN_FREE, effect["target"])
    elif other == card:
        say(sheet, says.PLACE_FOR_TWIN, base, card)
    else:
        say(sheet, says.PLACE_FOR if other else says.BASE_FREE, base, other)


@outlined
def say_what_waits(notes: Notes, early: int, total: int) -> bool:
    """Say what the plan that was traced last puts off, if that is of note, and whether it is."""
    sheet, state, waiting = notes.sheet, notes.drawing, notes.effects[early:total]
    gains, effect, chosen, most = (
        has_gains(state, notes.aim, waiting),
        notes.effects[-1],
        -1,
        _BUILDS,
    )
    if early:  # their cards may not be on show yet
        if gains:
            say(sheet, says.REST_CAN_WAIT)
            say_gains(sheet, state, notes.aim, waiting)
        return gains
    for index in range(len(waiting)):
        if broken_rule(state, waiting[index]["move"]) == LEGAL:
            note_effect(state, waiting[index]["move"], effect)
            if _temptation(state, effect) > most:
                chosen, most = index, _temptation(state, effect)
    if chosen < 0 and not gains:
        return False
    note_effect(state, waiting[max(chosen, 0)]["move"], effect)
    say(sheet, says.CAN_WAIT)
    if chosen >= 0 or (len(waiting) == 1 and effect["left"]):
        _say_option(sheet, state, effect)
    else:
        say(sheet, says.WOULD_START)
        say_move(sheet, effect)
        say_gains(sheet, state, notes.aim, waiting)
    _say_what_stays_open(sheet, says.WAITING_KEEPS, state, effect)
    return True


@outlined
def say_rated_lower(
    notes: Notes, state: State, own: Effects, move: int, chance: int, best: int
) -> None:
    """Warn against a move whose `chance` is below the plan's. That plan has the `own` effects."""
    sheet, effect = notes.sheet, notes.effects[-1]
    note_effect(state, move, effect)
    say(sheet, says.RATED_LOWER, chance, best)
    _say_option(sheet, state, effect)
    going_home = effect["target"] == HOME
    pile = effect["source"] if going_home else effect["target"]
    for other in own:
        if other["target"] == pile and other["card"] != effect["card"]:
            say(
                sheet,
                says.PLAN_BUILDS_ON_IT if going_home else says.PLAN_NEEDS_PLACE,
                other["card"],
            )
        if pile in (other["source"], other["target"]):
            return
    _say_what_stays_open(sheet, says.LEAVING_KEEPS, state, effect)


@kernel
def say_as_good(notes: Notes, state: State, move: int) -> None:
    """Say that a tempting move is rated about as high as the plan."""
    note_effect(state, move, notes.effects[-1])
    say(notes.sheet, says.AS_GOOD)
    _say_option(notes.sheet, state, notes.effects[-1])


@kernel
def _list_hopes(state: State, cards: Moves) -> int:
    """Write the unseen cards that could go home or onto a card at once, and return how many.

    Those that go home come first, and then the likelier and the higher ones.
    """
    count = 0
    for order in range(4 * MAX_RANKS * SUIT_COUNT):
        group, place = divmod(order, MAX_RANKS * SUIT_COUNT)
        card = SUIT_STEP * (place % SUIT_COUNT) + MAX_RANKS - place // SUIT_COUNT
        fits = goes_home(state, card)
        if state[UNSEEN + card] == 2 - group % 2 and fits == (group < 2):
            for column in range(state[COLUMNS]):
                fits |= builds_on(state, card, column_top(state, column))
            cards[count] = card
            count += fits
    return count


@inlined
def _share(count: int, unseen: int) -> int:
    return (2 * CERTAIN * count + unseen) // (2 * unseen)


@outlined
def say_hoped_cards(notes: Notes) -> None:
    """Say each card to hope for from the draw of the plan that was traced last."""
    state = notes.drawing
    for card in notes.moves[: _list_hopes(state, notes.moves)]:
        say(notes.sheet, _HOPED_CARD, card, _share(state[UNSEEN + card], state[STOCK_SIZE]))


@outlined
def say_hope(notes: Notes) -> None:
    """Say the odds that the next card is one of those."""
    sheet, state, good = notes.sheet, notes.drawing, 0
    cards = notes.moves[: _list_hopes(state, notes.moves[:CARD_CODES])]
    for card in cards:
        good += state[UNSEEN + card]
    if nothing_hidden(state):
        say(sheet, says.CARD_TO_COME, stock_card(state, 0))
    elif not good:
        say(sheet, says.NO_HOPE)
    else:
        say(sheet, says.HOPE, good, state[STOCK_SIZE], _share(good, state[STOCK_SIZE]))
        for card in cards[:_MOST_CARDS_NAMED]:
            say(sheet, says.CARD, card)
        if len(cards) > _MOST_CARDS_NAMED:
            say(sheet, says.ANOTHER_CARD)
        end(sheet)
