"""Every fact that advice can state, with its English. `ft_gym.rules.facts` explains the fields."""

from ft_gym.rules.facts import error, fact
from ft_gym.rules.wording import TEMPLATES


def _move(code: str, template: str) -> int:
    """Declare a fact about a move. All such have the same fields, whichever their English shows."""
    form = fact(code, "{card:card} {count} {source:pile} {base:card} {target:pile}")
    TEMPLATES[code] = template
    return form


# A move, as it follows the verb "move". Its piles are named if the cards alone fit two moves.
MOVES = (
    _move("home", "{card:card} home"),
    _move("onto", "{card:card} onto {base:rank}"),
    _move("into", "{card:card} into an empty column"),
    _move("run_onto", "{card:card} and its run onto {base:rank}"),
    _move("run_into", "{card:card} and its run into an empty column"),
)
MOVES_WITH_PILES = (
    _move("home_from", "{card:card} home from {source:pile}"),
    _move("onto_from", "{card:card} from {source:pile} onto {base:rank} {target:in}"),
    _move("into_from", "{card:card} from {source:pile} into an empty column"),
    _move("run_onto_from", "{card:card} and its run from {source:pile} to {target:pile}"),
    _move("run_into_from", "{card:card} and its run from {source:pile} into an empty column"),
)
CARD = fact("card", "{card:card}")
TWIN = fact("twin", "the twin of {card:card}")

# A move with what it gains, which may stand wherever a move does.
TO_WIN = fact("to_win", "{move:part} to win the game")
TO_FREE = fact("to_free", "{move:part} to free {card:card}")
TO_DIG_OUT = fact("to_dig_out", "{move:part} to dig out {card:card}")
TO_GET_AT = fact("to_get_at", "{move:part} to get at {card:card}")
TO_GET_AT_TWIN = fact("to_get_at_twin", "{move:part} to get at its twin")
TO_EMPTY = fact("to_empty", "{move:part} to empty its column")
TO_START_EMPTYING = fact("to_start_emptying", "{move:part} to start emptying its column")
TO_MAKE_ROOM = fact("to_make_room", "{move:part} to make room for {card:card}")
TO_LET_FOLLOW = fact("to_let_follow", "{move:part} to let {card:card} follow")
TO_LEAVE_WASTE = fact("to_leave_waste", "{move:part} to get it off the waste")
TO_UNCOVER = fact("to_uncover", "{move:part} to uncover {card:card}")

# A move with what it costs.
FILLING = fact("filling", "{move:part}, giving up working space")
USING_PLACE = fact("using_place", "{move:part}, using up that place")
LEAVING_PLAY = fact("leaving_play", "{move:part}, taking it out of play")
BLOCKING = fact("blocking", "{move:part}, covering a card that needs to move", "{card:card}")
TAKING_PLACE = fact("taking_place", "{move:part}, taking a place from {card:card}")
TAKING_TWINS_PLACE = fact("taking_twins_place", "{move:part}, taking that place from its twin")

# A step of a plan. The first is the hint's line.
STEP = fact("step", "Move {move:part}.")
TAKES_BACK = fact("takes_back", "Take your last move back: move {move:part}.")
TAKES_MORE_BACK = fact("takes_more_back", "Take your last {count} moves back: move {move:part}.")
DRAWS = fact("draws", "Draw a card.")
MUST_DRAW = fact("must_draw", "Draw a card: nothing else can move.")
WAITS_FOR_PLACE = fact(
    "waits_for_place", "Draw first: if {card:part} comes, you will want that place on {base:rank}."
)
WAITS_FOR_MOVE = fact(
    "waits_for_move", "Draw first: if {card:part} comes, you will want {base:card} free to move."
)
WAITS_FOR_HOME = fact(
    "waits_for_home", "Draw first: if {card:part} comes, you will want to send it home instead."
)
WAITS_FOR_COLUMN = fact(
    "waits_for_column", "Draw first: if {card:part} comes, you will want the empty column."
)
WAITS_FOR_CARD = fact(
    "waits_for_card", "Draw first: if {card:part} comes, you will be glad you left {left:card}."
)

# The details: what a plan gains, what it puts off, and what it passes over.
PLAN = fact("plan", "The plan {gains:and}.")
PLAN_WINS = fact("plan_wins", "The plan wins the game.")
GAINS_COLUMN = fact("gains_column", "gains an empty column")
GAINS_COLUMNS = fact("gains_columns", "gains {count} empty columns")
SENDS_CARD = fact("sends_card_home", "sends {card:card} home")
SENDS_CARDS = fact("sends_cards_home", "sends {count} cards home")
TAKES_CARD = fact("takes_card", "takes {card:card} off the waste")
TAKES_CARDS = fact("takes_cards", "takes {count} cards off the waste")
CAN_WAIT = fact("can_wait", "After the draw you can still move {move:part}.")
ALSO_WAITS_FOR = fact("also_waits_for", "Waiting also pays if {cards:or} comes.")
RATED_LOWER = fact(
    "rated_lower",
    "Your chance falls from {best:percent} to {chance:percent} if you move {move:part}.",
)
AS_GOOD = fact("as_good", "Moving {move:part} would do about as well.")

# The end of a game.
WON = fact("won", "Every card is home.")
LOST = fact("lost", "The game is lost.")
STUCK = fact(
    "stuck", "The game is lost: the stock is empty, and no card can go home or leave the waste."
)
NO_WAY_FOUND = fact("no_way_found", "No progress was found in {count},000 positions.")

# The review of a game: what went wrong, and then what would have been better.
MISTAKE = fact("mistake", "Your chance fell to {after:percent} when you moved {played:part}.")
DREW_TOO_SOON = fact("drew_too_soon", "Your chance fell to {after:percent} when you drew.")
BURIED = fact("buried", "Your chance fell to {after:percent} when you drew, burying {card:card}.")
BETTER_MOVE = fact("better_move", "Moving {better:part} would have kept {before:percent}.")
BETTER_DRAW = fact("better_draw", "Drawing first would have kept {before:percent}.")
BAD_LUCK = fact(
    "bad_luck",
    "You drew {card:card}, which left {after:percent}. "
    "An average card would have kept {before:percent}.",
)

# A position that no hint is given for.
STOCK_TOO_LARGE = error(
    "stock_too_large",
    "The position leaves {stock:card/cards} in the stock and {waste} in the waste, but only "
    "{dealt} are dealt to the stock in {variant:text}; {advice:part}.",
)
LIST_HOME = error(
    "list_foundations",
    "list the cards at home under 'foundations', and every card of the 'columns'",
)
CHECK_LISTS = error(
    "check_lists", "check that 'foundations' and 'columns' list every card that is there"
)
