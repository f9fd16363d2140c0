"""Every fact that advice can state, with its English. `ft_gym.rules.facts` explains the fields."""

from ft_gym.rules.facts import fact

# A move, as it follows the verb "move".
HOME = fact("home", "{card:card} home from {source:pile}")
ONTO = fact("onto", "{card:card} from {source:pile} onto {base:card} {target:in}")
INTO = fact("into", "{card:card} from {source:pile} into the empty {target:pile}")
RUN_ONTO = fact(
    "run_onto",
    "the run of {count} that starts with {card:card} from {source:pile} "
    "onto {base:card} {target:in}",
)
RUN_INTO = fact(
    "run_into",
    "the run of {count} that starts with {card:card} from {source:pile} "
    "into the empty {target:pile}",
)

# One step of a plan.
STEP = fact("step", "Moves {move:part}.")
MAKES_ROOM = fact("step_makes_room", "Moves {move:part}, to make room for {card:card}.")
EMPTIES = fact("step_empties", "Moves {move:part}, which empties {source:pile}.")
UNCOVERS = fact("step_uncovers", "Moves {move:part}, which uncovers {card:card}.")
LETS_HOME = fact("step_lets_home", "Moves {move:part}, so that {card:card} can go home.")
GETS_AT = fact("step_gets_at", "Moves {move:part}, to get at {card:card}.")
DRAWS = fact("draws", "Draws the next card.")
MUST_DRAW = fact("must_draw", "Draws the next card, as nothing else can move.")
THEN_DRAWS = fact("then_draws", "Then draws the next card.")
TAKES_BACK = fact(
    "takes_back", "Takes the last move back: {card:card} {source:in} returns to {target:pile}."
)
TAKES_MORE_BACK = fact(
    "takes_more_back",
    "Takes the last {count} moves back: {card:card} {source:in} returns to {target:pile}.",
)

# A plan as a whole, and what it gains.
PLAN = fact("plan", "The plan {gains:and}.")
PLAN_AND_DRAW = fact("plan_and_draw", "The plan {gains:and}, then draws.")
WINS = fact("wins", "Wins the game.")
PLAN_WINS = fact("plan_wins", "The plan wins the game.")
GAINS_COLUMN = fact("empties_column", "empties {source:pile}")
GAINS_COLUMNS = fact("gains_columns", "gains {count:empty column/empty columns}")
SENDS_CARD = fact("sends_card_home", "sends {card:card} home")
SENDS_CARDS = fact("sends_cards_home", "sends {count} cards home")
TAKES_CARD = fact("takes_card", "takes {card:card} off the waste")
TAKES_CARDS = fact("takes_cards", "takes {count} cards off the waste")
FREES = fact("frees", "frees {card:card} {source:in}")
MOVES = fact("moves", "moves {move:part}")

# A move that tempts, and why it is not made now.
COULD_GO_HOME = fact("could_go_home", "{card:card} {source:in} could go home")
COULD_BUILD = fact("could_build", "{card:card} {source:in} could go onto {base:card} {target:in}")
COULD_FILL = fact("could_fill", "{card:card} {source:in} could go into the empty {target:pile}")
WOULD_FREE = fact("would_free", "moving {move:part} would free {card:card}")
WOULD_EMPTY = fact("would_empty", "moving {move:part} would empty {source:pile}")
WOULD_START = fact(
    "would_start", "moving {move:part} would begin a series of moves that {gains:and}"
)
CAN_WAIT = fact(
    "can_wait", "{option:part}, but that can wait: the move will still be there after the draw."
)
REST_CAN_WAIT = fact(
    "rest_can_wait", "Another series of moves, which {gains:and}, can wait until after that draw."
)
RATED_LOWER = fact(
    "rated_lower", "{option:part}, but that is rated at {chance:percent}, against {best:percent}."
)
AS_GOOD = fact("as_good", "{option:part}, which would do about as well.")
WAITING_KEEPS = fact("waiting_keeps", "Waiting keeps {what:part}.")
LEAVING_KEEPS = fact("leaving_keeps", "Leaving it keeps {what:part}.")
PLAN_BUILDS_ON_IT = fact("plan_builds_on_it", "The plan builds {card:card} on it.")
PLAN_NEEDS_PLACE = fact("plan_needs_place", "The plan needs that place for {card:card}.")
BASE_FOR = fact("base_for", "{base:card} in play for {card:card} to be built on")
HOME_FOR_TWIN = fact("home_for_twin", "that foundation open for the other copy of {card:card}")
PLACE_FOR = fact("place_for", "{base:card} free for {card:card}, which is still to be drawn")
PLACE_FOR_TWIN = fact(
    "place_for_twin", "{base:card} free in case another copy of {card:card} is drawn"
)
BASE_FREE = fact("base_free", "{base:card} uncovered and free to move")
COLUMN_FREE = fact("column_free", "{target:pile} empty for whatever is drawn")

# What a draw may bring.
CARD = fact("card", "{card:card}")
ANOTHER_CARD = fact("another_card", "another card that fits")
HOPE = fact(
    "hope",
    "Hope for {cards:or}: {count} of the {unseen} unseen cards ({chance:percent}) "
    "can go straight home or onto another card.",
)
NO_HOPE = fact("no_hope", "No unseen card can go straight home or onto another card.")
CARD_TO_COME = fact("card_to_come", "The card to come is {card:card}.")

# The end of a game.
WON = fact("won", "Every card is home.")
LOST = fact("lost", "The game is lost: no way of playing on wins.")
STUCK = fact(
    "stuck", "The game is lost: the stock is empty, and no card can go home or leave the waste."
)
NO_WAY_FOUND = fact("no_way_found", "No progress was found in {count},000 positions.")

# The review of a game.
MISTAKE = fact(
    "mistake",
    "You played {played:part} ({after:percent}). Moving {better:part} kept {before:percent}.",
)
DREW_TOO_SOON = fact(
    "drew_too_soon",
    "You drew a card ({after:percent}). Moving {better:part} kept {before:percent}.",
)
SHOULD_HAVE_DRAWN = fact(
    "should_have_drawn",
    "You played {played:part} ({after:percent}). Drawing kept {before:percent}.",
)
BAD_LUCK = fact(
    "bad_luck",
    "The draw was worth {before:percent} on average, but {card:card} came, "
    "which left {after:percent}.",
)

# A position that no hint is given for.
STOCK_TOO_LARGE = fact(
    "stock_too_large",
    "The position leaves {stock:card/cards} in the stock and {waste} in the waste, but only "
    "{dealt} are dealt to the stock in {variant:text}; {advice:part}.",
)
LIST_HOME = fact(
    "list_foundations",
    "list the cards at home under 'foundations', and every card of the 'columns'",
)
CHECK_LISTS = fact(
    "check_lists", "check that 'foundations' and 'columns' list every card that is there"
)
