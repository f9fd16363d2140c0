"""`Game`: the rules behind a small checked interface, for people who want no RL."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from ft_gym._errors import InputError
from ft_gym.rules.dealing import dealt
from ft_gym.rules.deals import deal_label, parse_deal
from ft_gym.rules.moves import (
    DRAW,
    MAX_MOVES,
    NO_MOVE,
    apply_move,
    automatic_move,
    list_moves,
    longest_run,
)
from ft_gym.rules.notation import check_move, move_name, parse_move
from ft_gym.rules.positions import Position, read_position, write_position
from ft_gym.rules.state import (
    HOME_COUNT,
    State,
    empty_columns,
    empty_state,
    hide_stock,
    stock_cards,
)
from ft_gym.rules.variants import DEFAULT_VARIANT, Rules, Variant, make_rules


class _Step(NamedTuple):
    """A move with the automatic moves after it, and the state that they lead to."""

    moves: tuple[int, ...]
    state: State


def _settled(state: State, *moves: int) -> _Step:
    """Make `moves` and then the automatic ones, on a copy."""
    state, made = state.copy(), list(moves)
    for move in moves:
        apply_move(state, move)
    while move := automatic_move(state):
        apply_move(state, move)
        made.append(move)
    return _Step(tuple(made), state)


class Game:
    """One game of Forty Thieves or a variant, with unlimited undo and redo.

    >>> game = Game(1)
    >>> game.legal_moves()
    ['7-3', 'd']
    >>> game.play("7-3")
    ['7-3']
    """

    def __init__(
        self,
        deal: int | str,
        variant: str | Variant = DEFAULT_VARIANT,
        *,
        capacity: str | None = None,
        auto_home: str = "off",
    ) -> None:
        house_rules, number = make_rules(variant, capacity, auto_home), parse_deal(deal)
        self._begin(Position(house_rules, dealt(empty_state(house_rules), number), True, number))

    @classmethod
    def from_position(
        cls,
        position: Mapping[str, Any],
        *,
        variant: str | Variant | None = None,
        capacity: str | None = None,
        auto_home: str | None = None,
    ) -> Self:
        """Start from a position; the keywords replace its own rules.

        Without `stock` the game cannot draw until `resample_stock` gives the cards an order.
        """
        return cls.starting_at(
            read_position(position, variant=variant, capacity=capacity, auto_home=auto_home)
        )

    @classmethod
    def starting_at(cls, start: Position) -> Self:
        """Start from a position that `rules.positions.read_position` has already checked."""
        game = cls.__new__(cls)
        game._begin(start)
        return game

    def _begin(self, start: Position) -> None:
        self._start = start
        # States are never changed once they are here, so copies of a game can share them.
        self._steps = [_settled(start.state)]
        self._undone: list[_Step] = []

    @property
    def _state(self) -> State:
        return self._steps[-1].state

    @property
    def state(self) -> State:
        """A copy of the present position, as the array that `rules.state` describes."""
        return self._state.copy()

    @property
    def start(self) -> Position:
        """The position that the game began from, before any automatic move."""
        return self._start._replace(state=self._start.state.copy())

    @property
    def rules(self) -> Rules:
        """The variant and the house rules."""
        return self._start.rules

    @property
    def variant(self) -> Variant:
        return self._start.rules.variant

    @property
    def capacity(self) -> str:
        return self._start.rules.capacity

    @property
    def auto_home(self) -> str:
        return self._start.rules.auto_home

    @property
    def deal(self) -> int | None:
        """The deal number, or the label of the position that the game began from."""
        return self._start.deal

    @property
    def stock_known(self) -> bool:
        """False if the game began from a position that left the stock's order open."""
        return self._start.stock_known

    @property
    def home(self) -> int:
        """How many cards are on the foundations."""
        return int(self._state[HOME_COUNT])

    @property
    def won(self) -> bool:
        return self.home == self.variant.cards

    @property
    def over(self) -> bool:
        """Whether no legal move is left, as after a win."""
        return not self.legal_moves()

    @property
    def line(self) -> list[str]:
        """The moves so far, automatic ones included, which replay under `auto_home="off"`."""
        return [move_name(move) for step in self._steps for move in step.moves]

    def longest_run(self, *, into_empty: bool = False) -> int:
        """How many cards may move at once now, onto a card or into an empty column."""
        spare = max(empty_columns(self._state) - into_empty, 0)
        return min(longest_run(self._state, spare), self.variant.ranks)

    def legal_moves(self) -> list[str]:
        """Every legal move, sorted as strings."""
        moves = np.empty(MAX_MOVES, np.int16)
        return sorted(map(move_name, moves[: list_moves(self._state, moves)].tolist()))

    def play(self, move: str) -> list[str]:
        """Make a move, and return it with the automatic moves that followed.

        An illegal move raises `IllegalMoveError`, which names the rule, and changes nothing.
        """
        code = parse_move(move)
        check_move(self._state, code)
        if code == DRAW and not self.stock_known:
            raise InputError("The stock's order is unknown; resample_stock(seed) gives it one.")
        self._steps.append(_settled(self._state, code))
        self._undone = []
        return [move_name(made) for made in self._steps[-1].moves]

    def play_line(self, line: Iterable[str]) -> None:
        """Make many moves, or none if one is illegal. Automatic moves may be spelled out.

        In a new game the line may start with all the automatic moves that followed the deal. It is
        read that way if it can be, and otherwise as a line from the present position.
        """
        moves = line.replace(",", " ").split() if isinstance(line, str) else list(line)
        opening = self.line if len(self._steps) == 1 else []
        if not opening or [str(move).lower() for move in moves[: len(opening)]] != opening:
            self._follow(moves, [])
            return
        try:
            self._follow(moves, opening)
        except InputError as error:
            try:
                self._follow(moves, [])
            except InputError:
                raise error from None

    def _follow(self, moves: list[str], automatic: list[str]) -> None:
        trial = self.copy()
        for number, move in enumerate(moves, 1):
            try:
                if automatic and move_name(parse_move(move)) == automatic[0]:
                    del automatic[0]
                else:
                    automatic = trial.play(move)[1:]
            except InputError as error:
                raise type(error)(f"Move {number}: {error}") from None
        self._steps, self._undone = trial._steps, trial._undone

    def undo(self) -> bool:
        """Take back the last move and its automatic moves. False if there is none."""
        if len(self._steps) == 1:
            return False
        self._undone.append(self._steps.pop())
        return True

    def redo(self) -> bool:
        """Make the last undone move again. False if there is none."""
        if not self._undone:
            return False
        self._steps.append(self._undone.pop())
        return True

    def copy(self) -> Self:
        """An independent game with the same past and future."""
        game = type(self).__new__(type(self))
        game._start, game._steps, game._undone = self._start, self._steps[:], self._undone[:]
        return game

    __copy__ = copy

    def resample_stock(self, seed: int | None = None) -> Self:
        """A game from this position with the unseen cards shuffled, no past and no deal number.

        The new order depends on the seed and on which cards are unseen, never on the true order.
        """
        return self.starting_at(
            Position(self._start.rules, resampled(self._state, seed), True, None)
        )

    def position(self, *, stock: bool = True) -> dict[str, Any]:
        """The position as a JSON object; `stock=False` leaves out what a player cannot see."""
        position = write_position(self._start.rules, self._state, stock and self.stock_known)
        if stock and self.deal is not None:
            position["deal"] = deal_label(self.deal)
        return position

    def history(self) -> Iterator[tuple[int, State]]:
        """The first state, and then each move, automatic ones included, with the state after it."""
        state = self._start.state
        yield NO_MOVE, state
        for move in (move for step in self._steps for move in step.moves):
            state = state.copy()
            apply_move(state, move)
            yield move, state

    def __repr__(self) -> str:
        return f"<Game {self.variant.name}, deal {self.deal}, {self.home} home>"


def resampled(state: State, seed: int | None) -> State:
    """A copy of `state` whose stock is in a random order that owes nothing to the true one."""
    state = state.copy()
    hide_stock(state)
    np.random.default_rng(seed).shuffle(stock_cards(state))
    return state
