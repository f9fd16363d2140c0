"""What hints need to know of a position beyond its cards: is it real, and is anything hidden?"""

from ft_gym._errors import InputError
from ft_gym.game import Game
from ft_gym.rules.positions import Position
from ft_gym.rules.state import HOME_COUNT, STOCK_SIZE, WASTE_SIZE, State, stock_cards
from ft_gym.rules.variants import Rules
from ft_gym.solver.budget import MIN_MEMORY
from ft_gym.solver.solve import solve

_PROOF_POSITIONS = 2000


def check_stock(rules: Rules, state: State) -> None:
    """Refuse a position whose stock is larger than a deal can have left it.

    Every card that a position does not list is taken to be in the stock, so this is how forgotten
    cards show. The position reader lets it pass, because a made-up layout can be played and solved.
    But an agent has never met one, and its confident advice would be about another game.
    """
    stock, waste, dealt = int(state[STOCK_SIZE]), int(state[WASTE_SIZE]), rules.variant.stock
    if stock and stock + waste > dealt:
        drawn = f" and {waste} in the waste" if waste else ""
        advice = (
            "check that 'foundations' and 'columns' list every card that is there"
            if state[HOME_COUNT]
            else "list the cards at home under 'foundations', and every card of the 'columns'"
        )
        raise InputError(
            f"The position leaves {stock} card{'s' * (stock > 1)} in the stock{drawn}, but only "
            f"{dealt} are dealt to the stock in {rules.variant.name}; {advice}."
        )


def nothing_hidden(state: State) -> bool:
    """Whether the stock is empty or holds copies of one card, so that its order is known."""
    return len(set(stock_cards(state).tolist())) <= 1


def proved_lost(rules: Rules, state: State) -> bool:
    """Whether a brief search proves a loss. It is tried only when nothing is hidden."""
    if not nothing_hidden(state):
        return False
    game = Game.starting_at(Position(rules, state, True, None))
    return solve(game, positions=_PROOF_POSITIONS, memory=MIN_MEMORY).verdict == "lost"
